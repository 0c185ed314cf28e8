//! Matrices: every begin with every end.

use std::ops::{ControlFlow, Range};

use super::{Answer, Detail, Question, Solver, Unsolved, Word, query::searchable};
use crate::{
    engine::{
        Algorithm, WordId,
        index::Index,
        search::{Line, ManyToMany, SEARCHES_PER_TREE, UNKNOWN, WORK_PER_NODE, searches_together},
        word::{RawWords, WordError},
    },
    scheduler::work::WorkMeter,
};

/// Lengths are worked out for a band of whole rows at a time, of up to this many cells.
const BAND_CELLS: usize = 1 << 18;
/// This many ladders take far longer than the search that they share, and fit a response.
const LADDER_CELLS: usize = 2048;

/// About how many times quicker precomputed distances make a pair under a light filter.
const GUIDED_SPEEDUP: usize = 8;

/// A word of a matrix, normalized and looked up once.
enum MatrixWord {
    Listed(WordId),
    Unlisted(Box<str>),
    Invalid(WordError),
}

impl MatrixWord {
    #[inline]
    fn word(&self) -> Result<Word<'_>, WordError> {
        match self {
            Self::Listed(id) => Ok(Word::Listed(*id)),
            Self::Unlisted(text) => Ok(Word::Unlisted(text)),
            Self::Invalid(problem) => Err(*problem),
        }
    }
}

/// The queries of the first begin with each end, then of the second begin, and so on.
pub struct Matrix {
    begins: Vec<MatrixWord>,
    ends: Vec<MatrixWord>,
    columns: LinesByComponent,
}

impl Matrix {
    /// The most memory that a matrix takes for each word, besides the text of an unlisted one.
    pub const BYTES_PER_WORD: usize =
        size_of::<MatrixWord>() + size_of::<Line>() + size_of::<u32>();

    pub async fn resolve(index: &Index, sides: [&RawWords; 2], meter: &mut WorkMeter) -> Self {
        let [mut begins, mut ends] = sides.map(|side| Vec::with_capacity(side.len()));
        for (raw, resolved) in [(sides[0], &mut begins), (sides[1], &mut ends)] {
            let keep = |word: Result<Word, WordError>| {
                resolved.push(match word {
                    Ok(Word::Listed(id)) => MatrixWord::Listed(id),
                    Ok(Word::Unlisted(text)) => MatrixWord::Unlisted(text.into()),
                    Err(problem) => MatrixWord::Invalid(problem),
                })
            };
            Word::find_all(index, raw, meter, keep).await;
        }
        meter.spend(32 * ends.len()).await;
        let columns = LinesByComponent::new(index, &ends, 1);
        Self { begins, ends, columns }
    }

    pub fn len(&self) -> usize {
        self.begins.len().saturating_mul(self.ends.len())
    }

    /// How many queries to ask for at a time, where they share their work.
    pub(super) fn batch_size(&self, question: Question) -> Option<usize> {
        let columns = self.ends.len().max(1);
        match question.detail {
            _ if question.algorithm != Algorithm::Fastest => None,
            // The techniques for many rows take 128 or 256 at a time.
            Detail::Length => Some((1 << (BAND_CELLS / columns).max(1).ilog2()) * columns),
            Detail::FirstLadder | Detail::CommonLadder => Some(LADDER_CELLS),
            _ => None,
        }
    }

    /// Whether it has enough ends to repay a whole search from each begin.
    pub(super) fn is_wide(&self) -> bool {
        self.ends.len() >= SEARCHES_PER_TREE
    }

    #[inline]
    pub(super) fn words(&self, query: usize) -> Result<[Word<'_>; 2], Unsolved> {
        pair(&self.begins[query / self.ends.len()], &self.ends[query % self.ends.len()])
    }
}

#[inline]
fn pair<'a>(begin: &'a MatrixWord, end: &'a MatrixWord) -> Result<[Word<'a>; 2], Unsolved> {
    Ok([begin.word().map_err(Unsolved::InvalidBegin)?, end.word().map_err(Unsolved::InvalidEnd)?])
}

/// The listed words of one side of a matrix, sorted by component and then by node.
struct LinesByComponent {
    components: Vec<u32>,
    lines: Vec<Line>,
}

impl LinesByComponent {
    /// `stride` is how far apart the cells of one word and the next are.
    fn new(index: &Index, words: &[MatrixWord], stride: usize) -> Self {
        let mut placed = Vec::with_capacity(words.len());
        for (at, word) in words.iter().enumerate() {
            if let MatrixWord::Listed(id) = word {
                let place = index.graph.place(*id);
                placed.push((place.component, Line { node: place.node, offset: at * stride }));
            }
        }
        placed.sort_unstable_by_key(|(component, line)| (*component, line.node));
        let (components, lines) = placed.into_iter().unzip();
        Self { components, lines }
    }

    /// The components that have any lines, from the largest down.
    fn components(&self) -> impl Iterator<Item = u32> {
        self.components.chunk_by(PartialEq::eq).map(|same| same[0])
    }

    fn of(&self, component: u32) -> &[Line] {
        let before = |limit| self.components.partition_point(|&other| other < limit);
        &self.lines[before(component)..before(component + 1)]
    }
}

impl Solver<'_> {
    /// Works out the lengths of the rows that `range` touches together, then writes its part.
    pub(super) async fn matrix_lengths(
        &mut self,
        matrix: &Matrix,
        range: Range<usize>,
        mut write: impl FnMut(Answer) -> ControlFlow<()>,
    ) -> usize {
        let (index, width) = (self.searcher.index, matrix.ends.len());
        let begins = &matrix.begins[range.start / width..range.end.div_ceil(width)];
        let cells = self.band(matrix, begins).await;
        let (mut first_column, mut answered) = (range.start % width, 0);
        for (begin, row) in begins.iter().zip(cells.chunks(width)) {
            let columns = matrix.ends.iter().zip(row).skip(std::mem::take(&mut first_column));
            for (end, &length) in columns.take(range.len() - answered) {
                let flow = match length {
                    UNKNOWN => {
                        self.meter.spend(32).await;
                        let words = pair(begin, end);
                        let answer = self.answer(words, Detail::Length, matrix.is_wide()).await;
                        write(answer.unwrap_or_else(Answer::Unsolved))
                    }
                    0 => {
                        let end = pair(begin, end).and_then(|[a, b]| searchable(index, a, b));
                        write(Answer::Unsolved(end.err().unwrap_or(Unsolved::NoLadder)))
                    }
                    _ => write(Answer::Length(length)),
                };
                answered += 1;
                if flow.is_break() {
                    return answered;
                }
            }
            self.meter.spend(2 * width).await;
        }
        answered
    }

    /// The cells of these begins' rows.
    async fn band(&mut self, matrix: &Matrix, begins: &[MatrixWord]) -> Vec<u32> {
        let (index, width) = (self.searcher.index, matrix.ends.len());
        let mut cells = vec![0; begins.len() * width];
        for (begin, row) in begins.iter().zip(cells.chunks_mut(width)) {
            if let MatrixWord::Unlisted(_) = begin {
                row.fill(UNKNOWN);
            }
        }
        let rows = LinesByComponent::new(index, begins, width);
        // Components come from the largest down, and only one is worked on at a time.
        let largest =
            rows.components.first().map_or(0, |&number| index.graph.component(number).len());
        self.meter.hold(size_of_val(&*cells) + ManyToMany::memory(largest));
        self.meter.spend(32 * begins.len()).await;
        for number in rows.components() {
            let sides = [rows.of(number), matrix.columns.of(number)];
            if !sides[1].is_empty() {
                self.component_cells(number, sides, &mut cells).await;
            }
        }
        cells
    }

    /// Fills in the cells where some rows and columns of one component cross.
    async fn component_cells(
        &mut self,
        number: u32,
        sides @ [rows, columns]: [&[Line]; 2],
        cells: &mut [u32],
    ) {
        let (index, distances) = (self.searcher.index, self.searcher.distances);
        let component = index.graph.component(number);
        let (together, alone) =
            (searches_together(rows.len().min(columns.len())), rows.len() * columns.len());
        let searches = alone.min(together * SEARCHES_PER_TREE);
        let (warm, mut pairs) = (distances.of(number), ManyToMany::new(component, sides, cells));
        distances.count_demand(
            number,
            (searches * WORK_PER_NODE * component.len() / SEARCHES_PER_TREE) as u64,
        );
        let guided_work = warm.map(|(it, _)| it.search_work / GUIDED_SPEEDUP);
        if let Some((precomputed, patch)) = warm.filter(|_| self.filter.is_empty()) {
            let unknown = pairs.read((&precomputed.oracle, patch), &mut self.meter).await;
            let pair_work = precomputed.search_work / 2 + 1;
            if pairs.is_quicker_by_pairs(unknown, Some(pair_work)) {
                return;
            }
            distances.count_unsettled(number, (together * WORK_PER_NODE * component.len()) as u64);
        } else if pairs.is_quicker_by_pairs(alone, guided_work) {
            return pairs.leave_to_pairs();
        }
        let filter = self.filter.except([None; 2]);
        let allowed = |node| filter.allows(index.words(), component.word(node));
        pairs.search(allowed, &mut self.scratch.search.bfs.from_begin, &mut self.meter).await
    }
}
