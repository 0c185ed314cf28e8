//! Reads the files that users bring. Nothing here knows of a server.

mod cells;
mod columns;
pub mod credentials;
mod decoder;
#[cfg(test)]
mod jumble;
mod messages;
mod numbers;
pub mod queries;
mod rows;
mod source;
pub mod words;

pub use decoder::EncodingFlag;
pub use messages::{advise, without_flags};
pub use source::Source;

/// Many short strings in one buffer, since a `String` each would triple a large list's memory.
pub type Strings = csv::StringRecord;
