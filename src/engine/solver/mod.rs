//! The one entry point for questions about a list.
//!
//! Each kind of question adds its method to [`Solver`] in a file of its own, here or in `puzzle`.

mod answer;
pub mod graph;
pub mod matrix;
pub mod measure;
pub mod pairs;
#[cfg(test)]
mod tests;

pub use answer::{Answer, Detail, Ladder, LadderList, Question};

use super::{
    Filter, Unsolved, Word, WordId,
    distance::Distances,
    index::Index,
    query,
    search::{Algorithm, LadderDag, SearchBuffers, Searcher},
};
use crate::scheduler::work::WorkMeter;

/// Working memory that one solver after another reuses. It grows to the largest component searched.
#[derive(Default)]
pub struct Scratch {
    pub(super) search: SearchBuffers,
    pub(super) dag: LadderDag,
    pub(super) ladder: Vec<WordId>,
    /// The size of the largest component of any list that it has served.
    nodes: usize,
}

impl Scratch {
    /// Two searches take 16 bytes for each node, and labels or counts of ladders about as much.
    const BYTES_PER_NODE: usize = 32;

    /// About the most bytes that it holds, or will while it serves the same lists.
    pub fn memory(&self) -> usize {
        let searches = self.search.tree.memory() + self.search.dijkstra.memory();
        self.nodes * Self::BYTES_PER_NODE + self.dag.memory() + searches
    }
}

/// Answers questions about one list under one filter. It alone chooses how.
///
/// Its methods are futures that pause whenever the meter's slice is spent.
pub struct Solver<'a> {
    pub(super) searcher: Searcher<'a>,
    pub(super) filter: &'a Filter,
    pub(super) scratch: &'a mut Scratch,
    pub meter: WorkMeter,
}

impl<'a> Solver<'a> {
    pub fn new(
        index: &'a Index,
        distances: Distances<'a>,
        filter: &'a Filter,
        scratch: &'a mut Scratch,
        meter: WorkMeter,
    ) -> Self {
        let searcher =
            Searcher { index, distances, algorithm: Algorithm::Fastest, shares_begin: false };
        scratch.search.forget();
        let largest = index.graph.components().next().map_or(0, |largest| largest.len());
        scratch.nodes = scratch.nodes.max(largest);
        meter.hold(scratch.memory());
        Self { searcher, filter, scratch, meter }
    }
}
