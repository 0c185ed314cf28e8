//! `SolvePackedRequest`, and the columns of `SolvePackedResponse`.

use std::iter::zip;

use bytes::Bytes;

use super::{
    AnswerWriter, Batch, Decode, RawQueries, RawRequest,
    fields::{DELIMITED, Path, put_bytes, put_varint, without, words_at},
    ladder::{ladder_len, put_ladder},
};
use crate::{
    engine::{Answer, word::WordSet},
    error::Error,
    limits::{LIMITS, at_most},
    proto::SolvePackedRequest,
};

const BEGINS: Path = &[2];
const ENDS: Path = &[3];

// The keys of the response's fields.
const LADDER_LENGTHS: u8 = 1 << 3 | DELIMITED;
const LADDER_WORDS: u8 = 2 << 3 | DELIMITED;

/// A `SolvePackedRequest`, in the same form as any other batch of queries.
pub struct PackedBatch(pub Batch);

impl Decode for PackedBatch {
    fn memory(&self) -> usize {
        self.0.memory()
    }

    fn decode(body: Bytes) -> Result<Self, Error> {
        let (mut begins, ends) =
            (words_at(&body, BEGINS, "begins")?, words_at(&body, ENDS, "ends")?);
        let others = without(&body, &[BEGINS, ENDS])?;
        let RawRequest { fields, filter, .. } =
            RawRequest::<SolvePackedRequest>::decode(others.into())?;
        let queries = if fields.matrix {
            RawQueries::Matrix(Box::new([begins, ends]))
        } else if begins.len() == ends.len() {
            begins.spans = zip(begins.spans, ends.spans).flat_map(<[_; 2]>::from).collect();
            RawQueries::Pairs(begins)
        } else {
            let (begins, ends) = (begins.len(), ends.len());
            let problem =
                format!("there are {ends} for {begins} begins; send one for each, or set matrix");
            return Err(Error::BadOption { field: "ends", problem });
        };
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        Ok(Self(Batch { word_list, options, filter, queries }))
    }
}

/// Encodes the solver's answers as a column of lengths and a column of words. Protobuf joins
/// repeated fields, so a response can be made of what several of these wrote.
pub struct PackedWriter {
    lengths: Vec<u8>,
    words: Vec<u8>,
}

impl AnswerWriter for PackedWriter {
    fn new(answers: usize, word_bytes: usize) -> Self {
        Self { lengths: Vec::with_capacity(answers), words: Vec::with_capacity(word_bytes) }
    }

    #[inline(always)]
    fn write(&mut self, answer: Answer, words: &WordSet) -> Result<(), Error> {
        let length = match answer {
            Answer::Unsolved(_) => 0,
            Answer::Ladder(ladder) => {
                let what = "bytes in one ladder (ask for DETAIL_LENGTH, or use Solve)";
                at_most(LIMITS.answer_bytes, what, ladder_len(ladder, words))?;
                put_ladder(LADDER_WORDS, ladder, words, &mut self.words);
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
        put_bytes(LADDER_LENGTHS, &self.lengths, &mut self.words);
        self.words
    }
}
