//! Writes results to standard output, and notes and progress to standard error.

pub mod answers;
pub mod dot;
pub mod escape;
pub mod ladder;
mod notes;
pub mod progress;
mod records;
mod stdout;

pub use notes::{counted, note};
pub use records::{Format, FormatFlag, LadderFormat, Records, Value};
pub use stdout::{OutputError, Stdout, print, stdout, unless_closed};
