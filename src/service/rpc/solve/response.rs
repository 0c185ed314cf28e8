//! Gathers a call's encoded answers into responses.

use std::{collections::VecDeque, mem, sync::Arc};

use super::request::EncodedAnswers;
use crate::{
    error::Error,
    limits,
    service::{
        call::Outbox,
        wire::{AnswerFormat, Answers, take_field},
    },
};

/// A packed response goes out at this size, so that the client decodes while the workers go on.
const PACKED_BYTES: usize = 64 << 10;

/// The answers that a call's next response will hold.
#[derive(Default)]
pub struct ResponseBuilder {
    format: AnswerFormat,
    parts: Vec<Vec<u8>>,
    pub bytes: usize,
    first_query_index: u64,
    answered: u64,
    /// The positions in the stream where one joined request ends and the next begins.
    splits: VecDeque<u64>,
}

impl ResponseBuilder {
    pub fn new(format: AnswerFormat) -> Self {
        Self { format, ..Self::default() }
    }

    /// Each request gets responses of its own, even where several were answered as one.
    pub fn split_at(&mut self, positions: impl Iterator<Item = u64>) {
        self.splits.extend(positions);
    }

    /// Adds answers to a stream, and sends each response that is then complete.
    pub async fn add(
        &mut self,
        mut encoded: EncodedAnswers,
        outbox: &Outbox<Answers>,
    ) -> Result<(), Error> {
        if self.bytes > 0 && self.bytes + encoded.bytes.len() > limits::ANSWER_BYTES {
            outbox.send(self.take(encoded.version.clone())).await;
        }
        let (mut rest, end) = (&encoded.bytes[..], self.answered + encoded.answered as u64);
        while let Some(split) = self.splits.pop_front_if(|split| *split <= end) {
            // Each answer is one field.
            let (start, count) = (rest, (split - self.answered) as usize);
            (0..count).try_for_each(|_| take_field(&mut rest).map(drop))?;
            self.append(start[..start.len() - rest.len()].to_vec(), count);
            outbox.send(self.take(encoded.version.clone())).await;
        }
        encoded.bytes.drain(..encoded.bytes.len() - rest.len());
        self.append(encoded.bytes, (end - self.answered) as usize);
        let is_full = self.format == AnswerFormat::Packed && self.bytes >= PACKED_BYTES;
        if is_full || encoded.ends_request || encoded.failure.is_some() {
            outbox.send(self.take(encoded.version)).await;
        }
        encoded.failure.map_or(Ok(()), |error| Err(*error))
    }

    pub fn append(&mut self, mut bytes: Vec<u8>, answered: usize) {
        // Buffers are counted by their length, so one that is kept must not be mostly spare room.
        if bytes.capacity() > 2 * bytes.len() + 256 {
            bytes.shrink_to_fit();
        }
        self.bytes += bytes.len();
        self.answered += answered as u64;
        self.parts.push(bytes);
    }

    pub fn take(&mut self, version: Arc<str>) -> Answers {
        let first_query_index = mem::replace(&mut self.first_query_index, self.answered);
        self.bytes = 0;
        Answers {
            format: self.format,
            parts: mem::take(&mut self.parts),
            version,
            first_query_index,
            _reservation: Default::default(),
        }
    }
}
