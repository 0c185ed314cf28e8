//! Patches, builds and evicts the distances of every list.
//!
//! `policy` is a state machine that makes every decision. `records` gives it its events and carries
//! out its actions, and `warmer` has the threads and the clock. `job` does the work, and `report`
//! writes the log.

mod job;
mod policy;
mod records;
mod report;
#[cfg(test)]
mod tests;
mod warmer;

pub use policy::SlotId;
pub use warmer::Warmer;
