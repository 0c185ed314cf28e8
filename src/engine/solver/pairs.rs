//! Answers queries, each a begin and an end.

use std::ops::{ControlFlow, Range};

use super::{
    Answer, Detail, Ladder, LadderList, Question, Scratch, Solver, Unsolved, Word, matrix::Matrix,
    query::searchable,
};
use crate::engine::{
    WordId,
    index::Index,
    search::{Algorithm, BLOCK, BlockNeed, BlockResult, Need, RatedGraph, Searcher},
    word::RawWords,
    word_finder::WordFinder,
};

/// The work of finding a query's two words and writing an answer.
const QUERY_WORK: usize = 24;

/// The queries of one request, numbered from 0.
pub enum Queries {
    /// Each query's begin and then its end.
    Pairs(RawWords),
    Matrix(Box<Matrix>),
}

impl Queries {
    pub fn len(&self) -> usize {
        match self {
            Self::Pairs(words) => words.len() / 2,
            Self::Matrix(matrix) => matrix.len(),
        }
    }

    /// How many to ask the solver for at a time, if they share their work and fewer would waste it.
    pub fn batch_size(&self, question: Question) -> Option<usize> {
        if let Self::Matrix(matrix) = self { matrix.batch_size(question) } else { None }
    }

    /// Sets `ids` to those of the words from query `first` on, as far as they are quick to find.
    /// Returns the work of normalizing them.
    #[inline]
    fn find_ids(
        &self,
        index: &Index,
        finder: &mut WordFinder,
        first: usize,
        ids: &mut [[Option<WordId>; 2]],
    ) -> usize {
        match self {
            Self::Pairs(words) => finder.find(index, words, 2 * first, ids.as_flattened_mut()),
            Self::Matrix(matrix) => {
                for (query, ids) in (first..).zip(ids) {
                    *ids = matrix.words(query).map_or([None; 2], |words| words.map(Word::id));
                }
                0
            }
        }
    }
}

impl Solver<'_> {
    /// Gives `write` the answers to the queries in `range`, in order, and returns how many it gave.
    ///
    /// It answers at least one. It stops when `write` breaks. Unless the queries share their work,
    /// it also stops once half of the slice is spent, since that frees the scratch space and a
    /// pause does not.
    pub async fn solve(
        &mut self,
        queries: &Queries,
        range: Range<usize>,
        question: Question,
        mut write: impl FnMut(Answer) -> ControlFlow<()>,
    ) -> usize {
        let (index, Question { detail, algorithm }) = (self.searcher.index, question);
        let shares_work = queries.batch_size(question).is_some();
        self.searcher.algorithm = algorithm;
        if let Queries::Matrix(matrix) = queries
            && shares_work
            && !range.is_empty()
            && detail == Detail::Length
        {
            return Box::pin(self.matrix_lengths(matrix, range, write)).await;
        }
        let shares_begin = shares_work && matches!(queries, Queries::Matrix(it) if it.is_wide());

        let by_block = matches!(detail, Detail::Length | Detail::FirstLadder)
            && algorithm == Algorithm::Fastest;
        let wanted = match self.filter.few_words().filter(|_| detail == Detail::Length) {
            Some([]) => BlockNeed::Lengths,
            Some(avoided) => BlockNeed::LengthsAvoiding(avoided),
            None => BlockNeed::Ladders,
        };
        let (mut pairs, mut buffers) = ([[None; 2]; BLOCK], Default::default());
        let mut finder = WordFinder::default();
        for first in range.clone().step_by(BLOCK) {
            let pairs = &mut pairs[..BLOCK.min(range.end - first)];
            self.meter.charge(queries.find_ids(index, &mut finder, first, pairs));
            if by_block {
                let Searcher { index, distances, .. } = self.searcher;
                let (block, wants) = (&mut self.scratch.search.block, (wanted, !shares_work));
                block.look_up(&index.graph, distances, pairs, wants, &mut self.meter);
                if shares_work {
                    self.meter.pause_if_due().await;
                }
            }
            let mut done = 0;
            while done < pairs.len() {
                // What the block has worked out is written even if the slice is spent.
                let (mut written, mut flow) = match by_block {
                    true => self.write_known(pairs, done, detail, &mut write),
                    false => (0, ControlFlow::Continue(())),
                };
                if written == 0 {
                    self.meter.pause_if_due().await;
                    let words =
                        self.resolve(queries, first + done, pairs[done], &mut buffers).await;
                    let answer = self.answer(words, detail, shares_begin).await;
                    flow = write(answer.unwrap_or_else(Answer::Unsolved));
                    written = 1;
                }
                done += written;
                self.meter.charge(written * QUERY_WORK);
                if flow.is_break() || !shares_work && self.meter.is_half_spent() {
                    return first + done - range.start;
                }
            }
        }
        range.len()
    }

    /// Writes the block's answers from `first` up to a query that it lacks, and returns how many.
    /// This is the hottest loop, and it is quicker outside an `async` function.
    #[inline(never)]
    fn write_known(
        &self,
        pairs: &[[Option<WordId>; 2]],
        first: usize,
        detail: Detail,
        write: &mut impl FnMut(Answer) -> ControlFlow<()>,
    ) -> (usize, ControlFlow<()>) {
        for (written, &ids) in pairs[first..].iter().enumerate() {
            let Some(answer) = self.answer_from_block(first + written, ids, detail) else {
                return (written, ControlFlow::Continue(()));
            };
            if write(answer).is_break() {
                return (written + 1, ControlFlow::Break(()));
            }
        }
        (pairs.len() - first, ControlFlow::Continue(()))
    }

    #[inline(always)]
    fn answer_from_block(
        &self,
        offset: usize,
        ids: [Option<WordId>; 2],
        detail: Detail,
    ) -> Option<Answer<'_>> {
        let is_allowed = |&id| self.filter.except(ids).allows(self.searcher.index.words(), id);
        Some(match self.scratch.search.block.get(offset)? {
            // The first ladder of the whole list is also the first under a filter that allows it.
            BlockResult::Found { ladder, .. }
                if !self.filter.is_empty() && !ladder.iter().all(is_allowed) =>
            {
                return None;
            }
            BlockResult::Found { length, .. } if detail == Detail::Length => Answer::Length(length),
            BlockResult::Found { ladder, .. } => {
                Answer::Ladder(Ladder { unlisted_begin: None, listed: ladder })
            }
            BlockResult::Disconnected => {
                let words = ids.map(|id| id.map(Word::Listed));
                let reason = searchable(self.searcher.index, words[0]?, words[1]?).err();
                Answer::Unsolved(reason.unwrap_or(Unsolved::NoLadder))
            }
        })
    }

    /// Normalizes those of a query's words that have no id yet.
    async fn resolve<'q>(
        &mut self,
        queries: &'q Queries,
        query: usize,
        ids: [Option<WordId>; 2],
        buffers: &'q mut [String; 2],
    ) -> Result<[Word<'q>; 2], Unsolved> {
        if let [Some(begin), Some(end)] = ids {
            return Ok([begin, end].map(Word::Listed));
        }
        let (begin, end) = match queries {
            Queries::Pairs(words) => (words.get(2 * query), words.get(2 * query + 1)),
            Queries::Matrix(matrix) => return matrix.words(query),
        };
        let (index, [begin_buffer, end_buffer]) = (self.searcher.index, buffers);
        self.meter.spend(Word::cost(index, begin) + Word::cost(index, end)).await;
        Ok([
            Word::find(index, begin, begin_buffer).map_err(Unsolved::InvalidBegin)?,
            Word::find(index, end, end_buffer).map_err(Unsolved::InvalidEnd)?,
        ])
    }

    pub(super) async fn answer<'s>(
        &'s mut self,
        words: Result<[Word<'s>; 2], Unsolved>,
        detail: Detail,
        shares_begin: bool,
    ) -> Result<Answer<'s>, Unsolved> {
        let [begin, end] = words?;
        let end = searchable(self.searcher.index, begin, end)?;
        if detail == Detail::CommonestOfAnyLength {
            let ladder = self.commonest_ladder((begin, end)).await;
            return ladder.map(Answer::Ladder).ok_or(Unsolved::NoLadder);
        }
        let Self { searcher, filter, scratch: Scratch { search, dag, ladder, .. }, meter } = self;
        let need = match detail {
            Detail::Length => Need::Length,
            Detail::FirstLadder => Need::FirstLadder,
            _ => Need::Ladders,
        };
        let filter = filter.except([begin.id(), Some(end)]);
        let searcher = Searcher { shares_begin, ..*searcher };
        let route = searcher.route((begin, end), filter, need, search, meter).await;
        let route = route.ok_or(Unsolved::NoLadder)?;

        let (length, unlisted_begin) = (route.length(), begin.unlisted());
        if need == Need::Ladders {
            dag.build(&route, meter).await;
        }
        Ok(match detail {
            Detail::Length => Answer::Length(length),
            Detail::FirstLadder => {
                route.first_ladder(ladder, meter);
                Answer::Ladder(Ladder { unlisted_begin, listed: ladder })
            }
            Detail::CommonestOfAnyLength => unreachable!("it is answered with no route, above"),
            Detail::CommonLadder => {
                dag.cheapest(|id| searcher.index.words().rarity(id).into(), ladder);
                Answer::Ladder(Ladder { unlisted_begin, listed: ladder })
            }
            Detail::Count => Answer::Count { length, count: dag.count() },
            Detail::AllLadders { max } => {
                let count = dag.count();
                let remaining = count.min(max.into());
                meter.charge(8 * remaining as usize * length as usize);
                let ladders = LadderList { unlisted_begin, paths: dag.paths(), remaining };
                Answer::AllLadders { length, count, ladders }
            }
        })
    }

    /// Finds the ladder of the most common words, however long. Precomputed distances count
    /// moves and not rarities, so this always searches.
    async fn commonest_ladder<'s>(
        &'s mut self,
        (begin, end): (Word<'s>, WordId),
    ) -> Option<Ladder<'s>> {
        let Self { searcher, filter, scratch: Scratch { search, ladder, .. }, meter } = self;
        let (index, filter) = (searcher.index, filter.except([begin.id(), Some(end)]));
        let (words, end) = (index.words(), index.graph.place(end));
        search.find_starts(index, begin, end.component, filter, meter).await;
        let graph = RatedGraph {
            component: index.graph.component(end.component),
            rarity: |id| filter.allows(words, id).then(|| words.rarity(id)),
        };
        search.dijkstra.search(&graph, (&search.starts, end.node), ladder, meter).await?;
        Some(Ladder { unlisted_begin: begin.unlisted(), listed: ladder })
    }
}
