//! The responses of `Solve`, `SolveStream` and `SolvePacked`, whose answers are encoded already.

use std::sync::Arc;

use bytes::BufMut;

use super::{
    Encode,
    fields::{DELIMITED, VARINT, bytes_len, number_len, put_bytes, put_number},
};
use crate::{
    engine::{Answer, word::WordSet},
    error::Error,
    limits,
    service::in_flight::Reservation,
};

/// The words in one streamed response. Even if all are of the greatest length, they take only 1 MiB.
pub const WORDS_PER_RESPONSE: usize = limits::ANSWER_BYTES / limits::WORD_BYTES;

const FIRST_QUERY_INDEX: u8 = 3 << 3 | VARINT;

/// The form that a response's answers take.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum AnswerFormat {
    /// An `Answer` message for each query.
    #[default]
    Messages,
    /// The columns of `SolvePackedResponse`.
    Packed,
    /// The same columns in a `SolveStreamResponse`.
    StreamColumns,
}

/// Encodes the solver's answers to consecutive queries, as fields of a response.
pub trait AnswerWriter: Send {
    /// Makes room for about this many answers, whose words take about this many bytes.
    fn new(format: AnswerFormat, answers: usize, word_bytes: usize) -> Self;
    fn write(&mut self, answer: Answer, words: &WordSet) -> Result<(), Error>;
    /// The bytes so far that count towards the limit of a piece.
    fn size(&self) -> usize;
    fn finish(self) -> Vec<u8>;
}

/// One response.
pub struct Answers {
    pub format: AnswerFormat,
    /// What [`AnswerWriter`]s wrote.
    pub parts: Vec<Vec<u8>>,
    pub version: Arc<str>,
    pub first_query_index: u64,
    /// Covers a unary response until tonic encodes it.
    pub _reservation: Reservation,
}

impl Encode for Answers {
    fn encode(self, out: &mut impl BufMut) {
        self.parts.iter().for_each(|part| out.put_slice(part));
        let version_field = if self.format == AnswerFormat::Packed { 4 } else { 2 };
        put_bytes(version_field << 3 | DELIMITED, self.version.as_bytes(), out);
        if self.first_query_index > 0 {
            put_number(FIRST_QUERY_INDEX, self.first_query_index, out);
        }
    }

    fn len(&self) -> usize {
        let index = if self.first_query_index > 0 { number_len(self.first_query_index) } else { 0 };
        self.parts.iter().map(Vec::len).sum::<usize>() + bytes_len(self.version.len()) + index
    }
}
