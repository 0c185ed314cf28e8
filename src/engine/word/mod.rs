//! Words: their normal form, their letters, the moves between them, sets of them, and edits.

mod alphabet;
mod char_forms;
mod collect;
mod draft;
mod edit;
#[cfg(test)]
mod edit_tests;
pub mod given_rules;
mod letters;
mod normal_form;
mod raw;
mod set;
mod set_builder;
#[cfg(test)]
mod tests;
mod texts;

pub use alphabet::{Alphabet, WordError};
pub use char_forms::{CharForms, QuickNormalizer, ShortWord};
pub use collect::{CollectError, Collector, Dropped};
pub use draft::Draft;
pub use edit::{Change, Edit, Effect};
pub use letters::is_move;
pub use normal_form::{Rules, normalize};
pub use raw::{RawWords, Span};
pub use set::{Digest, Entry, Size, WordSet};
pub use set_builder::SetBuilder;
