//! Writes results to standard output, and notes and progress to standard error.

pub mod answers;
pub mod dot;
pub mod escape;
pub mod ladder;
pub mod progress;
mod records;
mod streams;

pub use records::{Format, FormatFlag, Records, Value};
pub use streams::{OutputError, Stdout, counted, first_few, note, print, stdout, unless_closed};
