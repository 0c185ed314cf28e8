//! Matrices: every begin with every end.

use std::{
    ops::{ControlFlow, Range},
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize},
    },
};

use super::{Answer, Detail, Question, Solver, Unsolved, Word, query::searchable};
use crate::{
    engine::{
        Algorithm, WordId,
        distance::FAR,
        index::Index,
        search::{
            EndRow, Line, ManyToMany, SEARCHES_PER_TREE, Shared, UNKNOWN, WORK_PER_NODE,
            searches_together,
        },
        word::{RawWords, WordError},
    },
    scheduler::work::WorkMeter,
};

/// Lengths are worked out for a band of whole rows at a time, of up to this many cells.
const BAND_CELLS: usize = 1 << 18;
/// This many ladders take far longer than the search that they share, and fit a response.
const LADDER_CELLS: usize = 2048;

/// About how many times quicker precomputed distances make a pair under a light filter.
pub(super) const GUIDED_SPEEDUP: usize = 8;

/// A word of a matrix, normalized and looked up once.
pub(super) enum MatrixWord {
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
    pub(super) begins: Vec<MatrixWord>,
    pub(super) ends: Vec<MatrixWord>,
    pub(super) columns: LinesByComponent,
    /// This stays empty unless the caller has found memory for what [`Solver::plan_end_rows`] gave.
    pub end_rows: EndRows,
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
        Self { begins, ends, columns, end_rows: EndRows::default() }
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

    pub(super) fn shared(&self, query: usize) -> Shared<'_> {
        match self.end_rows.get(query % self.ends.len()) {
            Some(row) => Shared::End(row),
            None if self.ends.len() >= SEARCHES_PER_TREE => Shared::Begin,
            None => Shared::Nothing,
        }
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

/// The distances from some of a matrix's ends, where searching from the ends is the cheaper way.
#[derive(Default)]
pub struct EndRows {
    /// A row for each column of the matrix, or no rows if no end is worth a search.
    pub(super) rows: Vec<OnceLock<EndRow>>,
    /// The columns to search from, and how many of them some piece has started on.
    pub(super) planned: Vec<usize>,
    pub(super) started: AtomicUsize,
    pub(super) is_done: AtomicBool,
    pub(super) bytes: usize,
}

impl EndRows {
    /// The bytes that it will hold once every search is made.
    pub fn memory(&self) -> usize {
        self.bytes
    }

    #[inline]
    fn get(&self, column: usize) -> Option<&EndRow> {
        self.rows.get(column)?.get()
    }
}

/// The listed words of one side of a matrix, sorted by component and then by node.
pub(super) struct LinesByComponent {
    components: Vec<u32>,
    lines: Vec<Line>,
}

impl LinesByComponent {
    /// `stride` is how far apart the cells of one word and the next are.
    pub fn new(index: &Index, words: &[MatrixWord], stride: usize) -> Self {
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
    pub fn components(&self) -> impl Iterator<Item = u32> {
        self.components.chunk_by(PartialEq::eq).map(|same| same[0])
    }

    pub fn of(&self, component: u32) -> &[Line] {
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
                        let shared = matrix.shared(range.start + answered);
                        let answer = self.answer(pair(begin, end), Detail::Length, shared).await;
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
                self.component_cells(matrix, number, sides, &mut cells).await;
            }
        }
        cells
    }

    /// Fills in the cells where some rows and columns of one component cross.
    async fn component_cells(
        &mut self,
        matrix: &Matrix,
        number: u32,
        sides @ [rows, columns]: [&[Line]; 2],
        cells: &mut [u32],
    ) {
        if matrix.end_rows.get(columns[0].offset).is_some() {
            for column in columns {
                let to_end =
                    matrix.end_rows.get(column.offset).expect("a component has all or none");
                let beyond = if to_end.is_complete { 0 } else { UNKNOWN };
                for row in rows {
                    let moves = to_end.moves[row.node];
                    cells[row.offset + column.offset] =
                        if moves < FAR { u32::from(moves) + 1 } else { beyond };
                }
                self.meter.spend(2 * rows.len()).await;
            }
            return;
        }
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
