//! Words: their normal form, their letters, the moves between them, and sets of them.

mod alphabet;
mod collect;
mod letters;
mod normal_form;
mod raw;
mod set;
pub mod spelling;
#[cfg(test)]
mod tests;

pub use alphabet::{Alphabet, WordError};
pub use collect::{CollectError, Collector, Dropped};
pub use letters::is_move;
pub use normal_form::{Rules, normalize};
pub use raw::{RawWords, Span};
pub use set::{Digest, WordSet};
