//! Talks to a server, whether a running one or a private one inside this process.

mod connection;
mod failure;
mod job;
mod options;
mod target;
pub mod transfer;

pub use connection::{Client, ServerFlags, identity};
pub use failure::CallError;
pub use job::Job;
pub use options::{FilterFlags, SolveFlags};
pub use target::{ListFlags, Target};
