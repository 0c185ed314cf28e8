//! Searches a matrix from its ends, where those are the shorter side.
//!
//! Answers go out by begin, a few rows at a time, so a search from an end is of use to every piece
//! of the matrix. The pieces share out those searches, and the matrix keeps the results.

use std::sync::{OnceLock, atomic::Ordering};

use super::{
    Detail, Question, Solver,
    matrix::{EndRows, GUIDED_SPEEDUP, LinesByComponent, Matrix, MatrixWord},
};
use crate::engine::search::{EndRow, SEARCHES_PER_TREE, WORK_PER_NODE, searches_together};

impl Solver<'_> {
    /// Picks the ends to search from, as far as `max_bytes` goes. It makes no search yet.
    pub async fn plan_end_rows(
        &mut self,
        matrix: &Matrix,
        question: Question,
        max_bytes: usize,
    ) -> EndRows {
        let (index, width) = (self.searcher.index, matrix.ends.len());
        let is_tall = matrix.begins.len() > width && width > 0;
        let Some(piece) = matrix.batch_size(question).filter(|_| is_tall) else {
            return EndRows::default();
        };
        self.meter.spend(32 * matrix.begins.len()).await;
        let rows = LinesByComponent::new(index, &matrix.begins, width);
        let unlisted =
            matrix.begins.iter().filter(|it| matches!(it, MatrixWord::Unlisted(_))).count();
        let (mut planned, mut bytes) = (Vec::new(), width * (size_of::<OnceLock<EndRow>>() + 8));
        for number in matrix.columns.components() {
            let (columns, nodes) = (matrix.columns.of(number), index.graph.component(number).len());
            let begins = rows.of(number).len() + unlisted;
            // Each way is costed in whole searches. Lengths can share them within a band of rows.
            let by_begins = match question.detail {
                Detail::Length => {
                    let bands = matrix.len().div_ceil(piece);
                    let sources = rows.of(number).len().div_ceil(bands).min(columns.len());
                    bands * searches_together(sources) + unlisted
                }
                _ => begins,
            };
            let by_pairs = match self.searcher.distances.of(number) {
                Some(_) if self.filter.is_empty() => 0,
                Some((known, _)) => {
                    begins * known.search_work / (GUIDED_SPEEDUP * WORK_PER_NODE * nodes)
                        * columns.len()
                }
                None => begins * columns.len() / SEARCHES_PER_TREE,
            };
            if columns.len() < by_begins.min(by_pairs) && bytes + columns.len() * nodes <= max_bytes
            {
                bytes += columns.len() * nodes;
                planned.extend(columns.iter().map(|column| column.offset));
            }
        }
        if planned.is_empty() {
            return EndRows::default();
        }
        let rows = (0..width).map(|_| OnceLock::new()).collect();
        EndRows { rows, planned, bytes, ..EndRows::default() }
    }

    /// Makes the planned searches that no other piece has started, and then any that are not done,
    /// since a job must not wait for another.
    pub(super) async fn search_from_ends(&mut self, matrix: &Matrix, detail: Detail) {
        let EndRows { rows, planned, started, is_done, .. } = &matrix.end_rows;
        if is_done.load(Ordering::Acquire) {
            return;
        }
        let (index, filter) = (self.searcher.index, self.filter.except([None; 2]));
        let not_started =
            std::iter::from_fn(|| planned.get(started.fetch_add(1, Ordering::Relaxed)));
        for &column in not_started.chain(planned) {
            if let (MatrixWord::Listed(id), None) = (&matrix.ends[column], rows[column].get()) {
                let end = index.graph.place(*id);
                let component = index.graph.component(end.component);
                let allowed = |node| filter.allows(index.words(), component.word(node));
                let (rules, bfs) =
                    ((allowed, detail == Detail::Length), &mut self.scratch.search.bfs.from_end);
                _ = rows[column]
                    .set(EndRow::search((component, end.node), rules, bfs, &mut self.meter).await);
                self.searcher
                    .distances
                    .count_demand(end.component, (WORK_PER_NODE * component.len()) as u64);
            }
        }
        is_done.store(true, Ordering::Release);
    }
}
