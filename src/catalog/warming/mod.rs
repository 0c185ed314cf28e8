//! Patches, builds and evicts the distances of every list.
//!
//! `policy` makes every decision from each slot's `state`, and neither has threads, locks or a clock.
//! `records` keeps a `record` of each slot, and `warmer` acts on the decision. `job` does the work,
//! and `report` writes the log.

mod job;
mod policy;
mod record;
mod records;
mod report;
mod state;
#[cfg(test)]
mod tests;
mod warmer;

pub use warmer::Warmer;
