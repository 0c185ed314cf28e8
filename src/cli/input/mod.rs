//! Reads the files that users bring: what is certain is read, and the rest is asked about.
//!
//! Word lists, words to measure and pairs take one path. `text` turns bytes into text, `lines` and
//! `cells` turn that into rows, `table` finds the header, and `columns` finds a column by its name.
//! `json` gives a record the same named columns. Nothing here knows of a server.

mod cells;
mod columns;
mod json;
mod lines;
mod message;
mod numbers;
pub mod pairs;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod text;
pub mod words;

pub use lines::lines;
pub use message::{Advice, excerpt};
pub use source::Source;
pub use text::Text;

/// Many short strings in one buffer, since a `String` each would triple a large list's memory.
pub type Strings = csv::StringRecord;
