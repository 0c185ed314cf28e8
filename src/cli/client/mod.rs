//! Talks to a server, whether a running one or a private one inside this process.

mod batch_runner;
mod connection;
pub mod failure;
mod options;
mod target;
pub mod transfer;

pub use batch_runner::BatchRunner;
pub use connection::{Client, ServerFlags};
pub use options::{SearchFlags, SolveFlags, read_words, typed_words};
pub use target::{ListFlags, RULES_ARE_FIXED, Target};
