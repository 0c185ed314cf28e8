//! Joins small requests of a stream into one batch.
//!
//! A request costs some microseconds of its own: its options, its list, and cache misses that a lone
//! query cannot overlap. Requests that have arrived together and differ only in their queries can
//! pay that once. Without this, `cargo bench` loses a third of its rate on requests of 8 queries.

use super::{
    Batch, Decode,
    batch::{QUERIES, usual_query},
    fields::take_field,
};
use crate::error::Error;

/// Past this many queries, a batch's own cost is a small part of the whole.
const MAX_QUERIES: usize = 256;
/// A larger request is not worth copying.
const MAX_REQUEST_BYTES: usize = 16 << 10;

/// The fields of consecutive `SolveStreamRequest`s, still encoded.
#[derive(Default)]
pub struct JoinedRequests {
    queries: Vec<u8>,
    /// Every other field, which is the same in each request.
    settings: Vec<u8>,
    /// How many queries there are up to the end of each request.
    ends: Vec<usize>,
}

impl JoinedRequests {
    /// Adds a request and returns true, unless it is large, unusual or unlike the others. Any fault
    /// in one that is added is in the first too, so joining never makes a good request fail.
    pub fn add(&mut self, request: &[u8]) -> bool {
        let sizes = (self.queries.len(), self.settings.len());
        let end = self.append(request);
        if end.is_none() {
            self.queries.truncate(sizes.0);
            self.settings.truncate(sizes.1);
        }
        self.ends.extend(end);
        end.is_some()
    }

    fn append(&mut self, request: &[u8]) -> Option<usize> {
        let before = self.ends.last().copied().unwrap_or(0);
        let mut rest = Some(request).filter(|it| it.len() <= MAX_REQUEST_BYTES)?;
        let (mut end, mut matched) = (before, 0);
        while !rest.is_empty() && end < MAX_QUERIES {
            if let Some((_, len)) = usual_query(rest) {
                let query = rest.split_off(..len)?;
                self.queries.extend_from_slice(str::from_utf8(query).ok()?.as_bytes());
                end += 1;
            } else {
                let field = take_field(&mut rest).ok().filter(|it| it.number != QUERIES)?.encoded;
                if self.ends.is_empty() {
                    self.settings.extend_from_slice(field);
                }
                self.settings[matched..].strip_prefix(field)?;
                matched += field.len();
            }
        }
        (rest.is_empty() && end > before && matched == self.settings.len()).then_some(end)
    }

    /// Returns the batch, and where in it each request but the last ends.
    pub fn finish(mut self) -> Result<(Batch, Vec<usize>), Error> {
        self.queries.append(&mut self.settings);
        self.ends.pop();
        Ok((Batch::decode(self.queries.into())?, self.ends))
    }
}
