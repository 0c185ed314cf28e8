//! What is kept for a component whose distances have been built.

use std::sync::Arc;

use super::{CompactTable, LabelSteps, Labels, StepTable};
use crate::{
    engine::index::{Component, Graph, Snapshot},
    memory::Lease,
};

/// In a smaller component a search costs about as much as finding the two words.
const MIN_NODES: usize = 24;

/// The components that are large enough to gain from distances. They are the first of the graph.
pub fn worthwhile(graph: &Graph) -> impl Iterator<Item = Component<'_>> {
    graph.components().take_while(|component| component.len() >= MIN_NODES)
}

/// A structure that gives the distance between any two words of one component.
pub enum Oracle {
    StepTable(StepTable),
    CompactTable(CompactTable),
    /// The steps are left out where there is no memory for them, or they would take too long to build.
    Labels(Labels, Option<LabelSteps>),
}

/// The distances between all pairs of one component's words.
pub struct Precomputed {
    pub oracle: Oracle,
    /// The mean work of a search there, which any use of the oracle has to beat.
    pub search_work: usize,
    /// Whether asking the oracle about each neighbor along a ladder is quicker than a search.
    pub beats_search: bool,
    /// The words and the graph that it was built for.
    pub snapshot: Snapshot,
    pub(super) lease: Arc<Lease>,
}
