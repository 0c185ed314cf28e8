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
mod landmarks;
mod patch;
mod pins;
mod plan;
mod precomputed;
mod rows;
mod step_table;
#[cfg(test)]
mod tests;

pub use compact_table::{CompactRow, CompactTable};
pub use label_batch::LabelBatch;
pub use label_steps::LabelSteps;
pub use labels::{LabelScratch, Labels, LabelsToEnd};
pub use landmarks::{LandmarkPlan, Landmarks};
pub use patch::{Effect, Patch};
pub use pins::{ComponentDistances, Demand, DistanceSource, Distances, Pins};
pub use plan::{Choice, MAX_TABLE_NODES, Plan, SMALL_TABLE_NODES, Technique};
pub use precomputed::{Oracle, Precomputed, worthwhile};
pub use rows::{FAR, MAX_KNOWN};
pub use step_table::StepTable;
#[cfg(test)]
pub use tests::Forced;
