//! The requests of `Solve`, `SolveStream` and `SolvePacked`, each as a batch of queries.

use std::iter::zip;

use bytes::Bytes;

use super::{
    AnswerFormat, Decode, RawFilter, RawRequest,
    fields::{Path, WholeText, count_at, take_field, text, without, words_at},
    rules::check_alphabet_size,
};
use crate::{
    engine::{
        Matrix,
        word::{RawWords, Span},
    },
    error::Error,
    limits::{self, at_most},
    proto::{InlineWordList, SolveOptions, SolvePackedRequest, SolveRequest, SolveStreamRequest},
};

pub const QUERIES: u32 = 2;
const STREAM_BEGINS: u32 = 4;
const STREAM_ENDS: u32 = 5;
const INLINE_ALPHABET: Path = &[4, 3];
/// Where `begins` and `ends` are.
const STREAM_COLUMNS: [Path; 2] = [&[STREAM_BEGINS], &[STREAM_ENDS]];
const PACKED_COLUMNS: [Path; 2] = [&[2], &[3]];

/// A request's queries, which stay in its buffer, and its other fields.
pub struct Batch {
    pub word_list: String,
    pub options: SolveOptions,
    pub filter: RawFilter,
    pub queries: RawQueries,
    pub format: AnswerFormat,
}

/// The words of a request's queries, as they were sent.
pub enum RawQueries {
    /// Each query's begin and then its end.
    Pairs(RawWords),
    /// The begins, and the ends.
    Matrix(Box<[RawWords; 2]>),
}

impl Decode for Batch {
    fn memory(&self) -> usize {
        let queries = match &self.queries {
            RawQueries::Pairs(words) => words.memory(),
            RawQueries::Matrix(sides) => {
                sides.iter().map(|side| side.memory() + side.len() * Matrix::BYTES_PER_WORD).sum()
            }
        };
        queries + self.filter.avoid.memory()
    }

    fn decode(body: Bytes) -> Result<Self, Error> {
        let (queries, others, format) = if first_format(&body)? != Some(AnswerFormat::StreamColumns)
        {
            let (queries, others) = split_queries(body)?;
            (queries, others, AnswerFormat::Messages)
        } else {
            let (columns, others) = split_columns(&body, STREAM_COLUMNS)?;
            (pair_up(columns)?, others, AnswerFormat::StreamColumns)
        };
        if first_format(&others)?.is_some() {
            let problem = "send either these, or begins and ends, and not both".to_owned();
            return Err(Error::BadOption { field: "queries", problem });
        }
        let RawRequest { fields, filter, .. } = RawRequest::<SolveStreamRequest>::decode(others)?;
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        Ok(Self { word_list, options, filter, queries, format })
    }
}

/// The answers that a `SolveStreamRequest` asks for, by whether a query or a column's word comes
/// first in it. `None` if it has neither.
fn first_format(mut message: &[u8]) -> Result<Option<AnswerFormat>, Error> {
    while !message.is_empty() {
        let field = take_field(&mut message)?;
        match (field.number, field.payload) {
            (QUERIES, Some(_)) => return Ok(Some(AnswerFormat::Messages)),
            (STREAM_BEGINS | STREAM_ENDS, Some(_)) => return Ok(Some(AnswerFormat::StreamColumns)),
            _ => {}
        }
    }
    Ok(None)
}

/// A `SolvePackedRequest`.
pub struct PackedBatch(pub Batch);

impl Decode for PackedBatch {
    fn memory(&self) -> usize {
        self.0.memory()
    }

    fn decode(body: Bytes) -> Result<Self, Error> {
        let (columns, others) = split_columns(&body, PACKED_COLUMNS)?;
        let RawRequest { fields, filter, .. } = RawRequest::<SolvePackedRequest>::decode(others)?;
        let queries =
            if fields.matrix { RawQueries::Matrix(Box::new(columns)) } else { pair_up(columns)? };
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        Ok(Self(Batch { word_list, options, filter, queries, format: AnswerFormat::Packed }))
    }
}

/// A `SolveRequest`, which may bring its own list.
pub struct UnaryBatch {
    pub batch: Batch,
    /// The list's rules and alphabet, and its words.
    pub inline_list: Option<(InlineWordList, RawWords)>,
}

impl Decode for UnaryBatch {
    fn memory(&self) -> usize {
        // The inline words share the buffer of the filter's `avoid`, which the batch counts.
        self.batch.memory()
            + self.inline_list.as_ref().map_or(0, |(_, words)| size_of_val(&*words.spans))
    }

    fn decode(body: Bytes) -> Result<Self, Error> {
        let (queries, others) = split_queries(body)?;
        check_alphabet_size(&others, INLINE_ALPHABET)?;
        let RawRequest { fields, filter, words: [words, _] } =
            RawRequest::<SolveRequest>::decode(others)?;
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        let inline_list = fields.inline_list.map(|list| (list, words));
        let batch = Batch { word_list, options, filter, queries, format: AnswerFormat::Messages };
        Ok(Self { batch, inline_list })
    }
}

/// Returns a request's begins and ends, and a message of its other fields.
fn split_columns(body: &Bytes, paths: [Path; 2]) -> Result<([RawWords; 2], Bytes), Error> {
    let columns = [words_at(body, paths[0], "begins")?, words_at(body, paths[1], "ends")?];
    Ok((columns, without(body, &paths)?.into()))
}

fn pair_up([mut begins, ends]: [RawWords; 2]) -> Result<RawQueries, Error> {
    if begins.len() != ends.len() {
        let (begins, ends) = (begins.len(), ends.len());
        let problem = format!(
            "there are {ends} for {begins} begins; send one for each, or set matrix in SolvePacked"
        );
        return Err(Error::BadOption { field: "ends", problem });
    }
    begins.spans = zip(begins.spans, ends.spans).flat_map(<[_; 2]>::from).collect();
    Ok(RawQueries::Pairs(begins))
}

/// Returns a request's queries, and a message of its other fields.
fn split_queries(body: Bytes) -> Result<(RawQueries, Bytes), Error> {
    let whole = WholeText::of(&body);
    let mut queries = Vec::with_capacity((body.len() / 14).min(limits::REQUEST_ITEMS));
    let (mut rest, mut others) = (&body[..], Vec::with_capacity(128));
    while !rest.is_empty() {
        let words = match usual_query(rest) {
            // The four bytes of keys and lengths are ASCII, so one check covers both words.
            Some((words, len))
                if whole.covers(&rest[..len]) || str::from_utf8(&rest[..len]).is_ok() =>
            {
                rest = &rest[len..];
                words
            }
            _ => {
                let field = take_field(&mut rest)?;
                let Some(query) = field.payload.filter(|_| field.number == QUERIES) else {
                    others.extend_from_slice(field.encoded);
                    continue;
                };
                any_query(query, queries.len())?
            }
        };
        if queries.len() == limits::REQUEST_ITEMS {
            let total = queries.len() + 1 + count_at(rest, &[QUERIES])?;
            at_most(limits::REQUEST_ITEMS, "queries", total)?;
        }
        queries.push(words.map(|word| Span::of(word, &body)));
    }
    let words = RawWords { buffer: body, spans: queries.into_flattened() };
    Ok((RawQueries::Pairs(words), others.into()))
}

/// A short query laid out as every encoder does it, and the bytes that it takes up.
#[inline]
pub fn usual_query(bytes: &[u8]) -> Option<([&[u8]; 2], usize)> {
    let [0x12, len @ ..0x80, rest @ ..] = bytes else { return None };
    let [0x0A, begin_len, rest @ ..] = rest.get(..usize::from(*len))? else { return None };
    let (begin, [0x12, end_len, end @ ..]) = rest.split_at_checked(usize::from(*begin_len))? else {
        return None;
    };
    (end.len() == usize::from(*end_len)).then_some(([begin, end], 2 + usize::from(*len)))
}

fn any_query(mut query: &[u8], position: usize) -> Result<[&[u8]; 2], Error> {
    let mut words = [&query[..0]; 2];
    while !query.is_empty() {
        let field = take_field(&mut query)?;
        let at = field.number as usize - 1;
        if let Some(name) = ["begin", "end"].get(at) {
            words[at] =
                text(field.payload, || format!("the {name} of query {position}"))?.as_bytes();
        }
    }
    Ok(words)
}
