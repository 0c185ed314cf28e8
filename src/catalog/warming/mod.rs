//! Builds and evicts the distances of every list.
//!
//! `policy` makes every decision, in one function that has no threads, locks or clock. `records` keeps
//! the state that it decides from, and `warmer` acts on its answer. `job` plans or builds, and `report` writes the log.

mod job;
mod policy;
mod records;
mod report;
mod warmer;

pub use warmer::Warmer;
