//! Breadth-first search done ahead of time.
//!
//! Distances are kept in bytes. A pair that is over [`MAX_KNOWN`] moves apart may read as unknown,
//! and is then searched for like any pair in a cold component.

mod band;
mod compact_table;
mod hubs;
mod label_batch;
mod label_build;
mod label_steps;
mod labels;
mod pins;
mod plan;
mod rows;
mod step_table;
#[cfg(test)]
mod tests;

pub use compact_table::{CompactRow, CompactTable};
pub use label_batch::LabelBatch;
pub use label_steps::LabelSteps;
pub use labels::{LabelScratch, Labels, LabelsToEnd};
pub use pins::{DistanceSource, Distances, Pins};
pub use plan::{Choice, MAX_TABLE_NODES, Plan, SMALL_TABLE_NODES, Technique};
pub use step_table::StepTable;
#[cfg(test)]
pub use tests::Forced;

use crate::{
    engine::index::{Component, Graph},
    memory::Lease,
};

/// The distance that stands for "too far to tell".
pub const FAR: u8 = u8::MAX;
/// No distance up to this one reads as [`FAR`]. A few beyond it do, and a few do not.
pub const MAX_KNOWN: u8 = 250;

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

/// What is known ahead of time about one component's graph, whichever words make it up.
pub struct Precomputed {
    pub oracle: Oracle,
    /// The mean work of a search there, which any use of the oracle has to beat.
    pub search_work: usize,
    /// Whether asking the oracle about each neighbor along a ladder is quicker than a search.
    pub beats_search: bool,
    lease: Lease,
}

impl Precomputed {
    pub fn memory(&self) -> usize {
        self.lease.bytes()
    }
}
