//! The server's protobuf codec. Words in bulk are borrowed from the request and copied straight
//! into the response; everything else is prost's.
//!
//! prost makes a `String` for each word. In `cargo bench`, a server that only decodes with prost and
//! looks nothing up (the ceiling) is slower than this one is at answering.

#[cfg(any(test, fuzzing))]
pub mod against_prost;
mod answers;
mod batch;
mod codec;
mod compression;
pub mod fields;
mod joined;
mod ladder;
mod packed;
mod raw_request;
mod response;
pub mod rules;
#[cfg(test)]
pub mod tests;
mod upload;

pub use answers::MessageWriter;
pub use batch::{Batch, PackedBatch, RawQueries, UnaryBatch};
pub use codec::{Codec, Decode, Encode, PREFIX_BYTES};
pub use compression::Compression;
pub use fields::{bytes_len, take_field};
pub use joined::JoinedRequests;
pub use ladder::ladder_len;
pub use packed::PackedWriter;
pub use raw_request::{HasWords, RawFilter, RawRequest};
pub use response::{AnswerFormat, AnswerWriter, Answers, WORDS_PER_RESPONSE};
pub use upload::UploadPart;
