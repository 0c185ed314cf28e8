//! Reads the files that users bring. Nothing here knows of a server.

mod cells;
pub mod credentials;
mod decoder;
mod fault;
pub mod queries;
mod source;
mod strings;
pub mod words;

pub use decoder::EncodingFlag;
pub use fault::{Fault, InputError};
pub use source::Source;
pub use strings::Strings;
