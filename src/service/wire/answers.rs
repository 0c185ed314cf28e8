//! `Answer` messages, written straight from the list's text.
//!
//! The bytes are exactly prost's: fields in order, with defaults left out.

use prost::Message;

use super::{
    AnswerFormat, AnswerWriter,
    fields::{DELIMITED, VARINT, bytes_len, number_len, put_bytes, put_number},
    ladder::{ladder_len, put_ladder},
};
use crate::{
    engine::{Answer, Ladder, LadderList, Unsolved, word::WordSet},
    error::Error,
    limits,
    proto::{self, Outcome},
};

// The key of the response's field, then those of `Answer` and of `Ladder`.
const ANSWERS: u8 = 1 << 3 | DELIMITED;
const OUTCOME: u8 = 1 << 3 | VARINT;
const LADDER_LENGTH: u8 = 2 << 3 | VARINT;
const LADDER: u8 = 3 << 3 | DELIMITED;
const SHORTEST_COUNT: u8 = 4 << 3 | VARINT;
const ALL_LADDERS: u8 = 5 << 3 | DELIMITED;
const TRUNCATED: u8 = 6 << 3 | VARINT;
const LADDER_WORDS: u8 = 1 << 3 | DELIMITED;

/// The bytes of an answer that its ladders may take. The rest is kept for its numbers.
const LADDER_BYTES: usize = limits::ANSWER_BYTES - 32;

/// Encodes the solver's answers as a response's `answers` field.
pub struct MessageWriter {
    bytes: Vec<u8>,
}

impl AnswerWriter for MessageWriter {
    fn new(_: AnswerFormat, answers: usize, word_bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(6 * answers + word_bytes) }
    }

    #[inline(always)]
    fn write(&mut self, answer: Answer, words: &WordSet) -> Result<(), Error> {
        match answer {
            Answer::Unsolved(reason) => self.unsolved(reason),
            Answer::Length(length) => self.start_found(length, 0),
            Answer::Ladder(ladder) => self.ladder(ladder, words),
            Answer::Count { length, count } => {
                self.start_found(length, number_len(count));
                put_number(SHORTEST_COUNT, count, &mut self.bytes);
            }
            Answer::AllLadders { length, count, ladders } => {
                self.all_ladders(length, count, ladders, words)
            }
        }
        Ok(())
    }

    #[inline]
    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

impl MessageWriter {
    fn unsolved(&mut self, reason: Unsolved) {
        let outcome = Outcome::from(reason);
        let error = match reason {
            Unsolved::InvalidBegin(problem) => format!("begin {problem}"),
            Unsolved::InvalidEnd(problem) => format!("end {problem}"),
            _ => return self.bytes.extend_from_slice(&[ANSWERS, 2, OUTCOME, outcome as u8]),
        };
        let answer = proto::Answer { outcome: outcome.into(), error, ..Default::default() };
        put_bytes(ANSWERS, &answer.encode_to_vec(), &mut self.bytes);
    }

    /// Starts an answer that has a ladder of `length` words, and `more` bytes still to come.
    #[inline]
    fn start_found(&mut self, length: u32, more: usize) {
        const FOUND: u8 = Outcome::Found as u8;
        if length < 0x80 && more + 4 < 0x80 {
            let start = [ANSWERS, more as u8 + 4, OUTCOME, FOUND, LADDER_LENGTH, length as u8];
            return self.bytes.extend_from_slice(&start);
        }
        put_number(ANSWERS, (2 + number_len(length.into()) + more) as u64, &mut self.bytes);
        put_number(OUTCOME, FOUND.into(), &mut self.bytes);
        put_number(LADDER_LENGTH, length.into(), &mut self.bytes);
    }

    fn ladder(&mut self, ladder: Ladder, words: &WordSet) {
        let size = ladder_len(ladder, words);
        if size > LADDER_BYTES {
            self.start_found(ladder.length(), 2);
            return put_number(TRUNCATED, 1, &mut self.bytes);
        }
        self.start_found(ladder.length(), size);
        put_ladder(LADDER, ladder, words, &mut self.bytes);
    }

    fn all_ladders(&mut self, length: u32, count: u64, mut ladders: LadderList, words: &WordSet) {
        let (mut written, start) = (0, self.bytes.len());
        put_number(SHORTEST_COUNT, count, &mut self.bytes);
        while let Some(ladder) = ladders.next() {
            let size = ladder_len(ladder, words);
            if self.bytes.len() - start + bytes_len(size) > LADDER_BYTES {
                break;
            }
            put_number(ALL_LADDERS, size as u64, &mut self.bytes);
            put_ladder(LADDER_WORDS, ladder, words, &mut self.bytes);
            written += 1;
        }
        if written < count {
            put_number(TRUNCATED, 1, &mut self.bytes);
        }
        // The answer's size is known only now, and has to come first.
        let size = self.bytes.len() - start;
        self.start_found(length, size);
        self.bytes[start..].rotate_left(size);
    }
}

impl From<Unsolved> for Outcome {
    fn from(reason: Unsolved) -> Self {
        match reason {
            Unsolved::InvalidBegin(_) | Unsolved::InvalidEnd(_) => Self::InvalidWord,
            Unsolved::LengthsDiffer => Self::LengthsDiffer,
            Unsolved::EndNotInList => Self::EndNotInList,
            Unsolved::NoLadder => Self::NoLadder,
        }
    }
}
