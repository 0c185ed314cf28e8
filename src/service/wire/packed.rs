//! The columns of `SolvePackedResponse` and of `SolveStreamResponse`.

use super::{
    AnswerFormat, AnswerWriter,
    fields::{DELIMITED, put_bytes, put_varint},
    ladder::{ladder_len, put_ladder},
};
use crate::{
    engine::{Answer, word::WordSet},
    error::Error,
    limits::{self, at_most},
};

/// Encodes the solver's answers as a column of lengths and a column of words. Protobuf joins
/// repeated fields, so a response can be made of what several of these wrote.
pub struct PackedWriter {
    lengths: Vec<u8>,
    words: Vec<u8>,
    lengths_key: u8,
    words_key: u8,
}

impl AnswerWriter for PackedWriter {
    fn new(format: AnswerFormat, answers: usize, word_bytes: usize) -> Self {
        let fields = if format == AnswerFormat::Packed { [1, 2] } else { [4, 5] };
        let [lengths_key, words_key] = fields.map(|number| number << 3 | DELIMITED);
        let (lengths, words) = (Vec::with_capacity(answers), Vec::with_capacity(word_bytes));
        Self { lengths, words, lengths_key, words_key }
    }

    #[inline(always)]
    fn write(&mut self, answer: Answer, words: &WordSet) -> Result<(), Error> {
        let length = match answer {
            Answer::Unsolved(_) => 0,
            Answer::Ladder(ladder) => {
                let what = "bytes in one ladder (ask for DETAIL_LENGTH, or use Solve)";
                at_most(limits::ANSWER_BYTES, what, ladder_len(ladder, words))?;
                put_ladder(self.words_key, ladder, words, &mut self.words);
                ladder.length()
            }
            Answer::Length(length)
            | Answer::Count { length, .. }
            | Answer::AllLadders { length, .. } => length,
        };
        match u8::try_from(length) {
            Ok(length @ ..0x80) => self.lengths.push(length),
            _ => put_varint(length.into(), &mut self.lengths),
        }
        Ok(())
    }

    /// Lengths are left out, so that a matrix's rows, which are worked out together, stay together.
    #[inline]
    fn size(&self) -> usize {
        self.words.len()
    }

    fn finish(mut self) -> Vec<u8> {
        put_bytes(self.lengths_key, &self.lengths, &mut self.words);
        self.words
    }
}
