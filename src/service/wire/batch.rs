//! `SolveRequest` and `SolveStreamRequest`, which differ only in the inline list.

use bytes::Bytes;

use super::{
    Decode, RawFilter, RawRequest,
    fields::{Path, count_at, take_field, text},
    rules::check_alphabet_size,
};
use crate::{
    engine::{
        Matrix,
        word::{RawWords, Span},
    },
    error::Error,
    limits::{LIMITS, at_most},
    proto::{InlineWordList, SolveOptions, SolveRequest, SolveStreamRequest},
};

pub const QUERIES: u32 = 2;
const INLINE_ALPHABET: Path = &[4, 3];

/// A request's queries, which stay in its buffer, and its other fields.
pub struct Batch {
    pub word_list: String,
    pub options: SolveOptions,
    pub filter: RawFilter,
    pub queries: RawQueries,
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
        let (queries, others) = split_queries(body)?;
        let RawRequest { fields, filter, .. } = RawRequest::<SolveStreamRequest>::decode(others)?;
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        Ok(Self { word_list, options, filter, queries })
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
        let RawRequest { fields, filter, words } = RawRequest::<SolveRequest>::decode(others)?;
        let (word_list, options) = (fields.word_list, fields.options.unwrap_or_default());
        let inline_list = fields.inline_list.map(|list| (list, words));
        Ok(Self { batch: Batch { word_list, options, filter, queries }, inline_list })
    }
}

/// Returns a request's queries, and a message of its other fields.
fn split_queries(body: Bytes) -> Result<(RawQueries, Bytes), Error> {
    // In a request that is all ASCII, so is every word.
    let is_ascii = body.is_ascii();
    let mut queries = Vec::with_capacity((body.len() / 14).min(LIMITS.request_items));
    let (mut rest, mut others) = (&body[..], Vec::with_capacity(128));
    while !rest.is_empty() {
        let words = match usual_query(rest) {
            // The four bytes of keys and lengths are ASCII, so one check covers both words.
            Some((words, len)) if is_ascii || str::from_utf8(&rest[..len]).is_ok() => {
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
        if queries.len() == LIMITS.request_items {
            at_most(
                LIMITS.request_items,
                "queries",
                queries.len() + 1 + count_at(rest, &[QUERIES])?,
            )?;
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
