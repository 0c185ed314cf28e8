//! Splits a request body into whole, decompressed messages, and counts the memory that they take.
//!
//! tonic can do the splitting, but it does not count its buffers, and it keeps them at their
//! largest size until the stream ends.

use std::{mem, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use http::HeaderMap;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tonic::{Status, body::Body, metadata::MetadataValue};

use super::Call;
use crate::{
    error::{Error, excerpt},
    limits::{self, at_most},
    scheduler::work::yield_once,
    service::{
        in_flight::{Counted, Reservation},
        wire::{Compression, Decode, PREFIX_BYTES},
    },
};

/// Taking a frame lets the client send more, but only the connection's task can tell it so, and
/// tokio runs that task after this one. After a frame this large, we yield to it first.
const LARGE_FRAME: usize = 16 << 10;

/// A message takes at most this many times the memory of what has arrived of it, so that a client
/// cannot fill the budget with lengths alone.
const GROWTH: usize = 8;

/// Removes `grpc-encoding`, since the messages that are passed on are not compressed.
fn take_encoding(headers: &mut HeaderMap) -> Result<Option<Compression>, Status> {
    const KNOWN: &str = "gzip,deflate,zstd,identity";
    match headers.remove("grpc-encoding").as_ref().map(|name| name.as_bytes()) {
        None | Some(b"identity") => Ok(None),
        Some(b"gzip") => Ok(Some(Compression::Gzip)),
        Some(b"deflate") => Ok(Some(Compression::Deflate)),
        Some(b"zstd") => Ok(Some(Compression::Zstd)),
        Some(other) => {
            let other = excerpt(&String::from_utf8_lossy(other));
            let problem = format!("the encoding {other:?} is not supported: use one of {KNOWN}");
            let mut status = Status::from(Error::Unsupported(problem));
            status.metadata_mut().insert("grpc-accept-encoding", MetadataValue::from_static(KNOWN));
            Err(status)
        }
    }
}

/// The messages of a gRPC request. They end with an error at the first that comes after the call's
/// token has been revoked.
pub struct Requests {
    body: Body,
    call: Arc<Call>,
    max_bytes: usize,
    compression: Option<Compression>,
    /// What is left of the last frame.
    unread: Bytes,
    /// The start of a message that spans frames.
    partial: Vec<u8>,
    /// What [`Requests::take_while`] stopped at, which comes next.
    peeked: Option<Result<Option<Bytes>, Status>>,
    /// Covers the message that is arriving, or else the last one that was read.
    reservation: Reservation,
}

impl Requests {
    pub fn new(headers: &mut HeaderMap, body: Body, call: Arc<Call>) -> Result<Self, Status> {
        let is_rpc = call.access.method.descriptor().is_some();
        Ok(Self {
            body,
            call,
            max_bytes: if is_rpc { limits::MESSAGE_BYTES } else { limits::PROBE_BYTES },
            compression: take_encoding(headers)?,
            unread: Bytes::new(),
            partial: Vec::new(),
            peeked: None,
            reservation: Reservation::default(),
        })
    }

    /// Makes a body for tonic, with a frame for each message. A message stays counted after tonic has
    /// taken it, because tonic keeps it until the request ends.
    pub fn into_body(self) -> Body {
        Body::new(StreamBody::new(stream::try_unfold(self, |mut requests| async move {
            let message = requests.read(true).await?;
            Ok::<_, Status>(message.map(|message| (Frame::data(message), requests)))
        })))
    }

    /// Returns the next message, whose memory is then the caller's to count. The idle timeout runs
    /// meanwhile if the call `is_idle`, having no other work. Safe to cancel.
    pub async fn next(&mut self, is_idle: bool) -> Result<Option<Bytes>, Status> {
        let message = match self.peeked.take() {
            Some(peeked) => peeked,
            None => self.read(is_idle).await,
        };
        self.reservation = Reservation::default();
        Ok(message?.map(|message| message.slice(PREFIX_BYTES..)))
    }

    /// Waits for the next message, and decodes it.
    pub async fn decode_next<T: Decode>(&mut self) -> Result<Option<Counted<T>>, Status> {
        let message = self.next(true).await?.map(T::decode).transpose()?;
        Ok(message.map(|message| self.call.count(message.memory(), message)).transpose()?)
    }

    /// Reads a request that has one message. Any others are ignored, as tonic does.
    pub async fn only<T: Decode>(mut self) -> Result<Counted<T>, Status> {
        let message = self.decode_next().await?.ok_or_else(|| malformed("the request has none"))?;
        while self.next(true).await?.is_some() {}
        Ok(message)
    }

    /// Offers `take` each message that has arrived already, until it refuses one. Never waits.
    pub fn take_while(&mut self, mut take: impl FnMut(&[u8]) -> bool) {
        while self.peeked.is_none()
            && let Some(message) = self.read(false).now_or_never()
        {
            if !matches!(&message, Ok(Some(bytes)) if take(&bytes[PREFIX_BYTES..])) {
                self.peeked = Some(message);
            }
        }
    }

    /// Returns the next message, with its prefix.
    async fn read(&mut self, is_idle: bool) -> Result<Option<Bytes>, Status> {
        loop {
            if let Some(message) = self.take_message()? {
                self.call.access.check()?;
                let message = self.decompress(message)?;
                self.reservation.resize(self.call.budget(), message.len())?;
                return Ok(Some(message));
            }
            let _waiting = is_idle.then(|| self.call.wait_for_client());
            match self.body.frame().await.transpose()? {
                Some(frame) => self.unread = frame.into_data().unwrap_or_default(),
                None if self.partial.is_empty() => return Ok(None),
                None => return Err(malformed("it was cut short").into()),
            }
            if self.unread.len() >= LARGE_FRAME {
                yield_once().await;
            }
        }
    }

    /// Returns the next message if all of it has arrived. One within a frame is not copied.
    fn take_message(&mut self) -> Result<Option<Bytes>, Error> {
        if self.partial.is_empty()
            && let Some(size) = self.size_of(&self.unread)?
            && size <= self.unread.len()
        {
            return Ok(Some(self.unread.split_to(size)));
        }
        loop {
            let size = self.size_of(&self.partial)?;
            let missing = size.unwrap_or(PREFIX_BYTES) - self.partial.len();
            if missing == 0 {
                return Ok(Some(mem::take(&mut self.partial).into()));
            } else if self.unread.is_empty() {
                return Ok(None);
            }
            let arrived = self.unread.split_to(missing.min(self.unread.len()));
            let len = self.partial.len() + arrived.len();
            if len > self.partial.capacity() {
                let capacity = size.unwrap_or(PREFIX_BYTES).min(len * GROWTH);
                self.reservation.resize(self.call.budget(), capacity)?;
                self.partial.reserve_exact(capacity - self.partial.len());
            }
            self.partial.extend_from_slice(&arrived);
        }
    }

    /// The size, with its prefix, of the message that starts with `bytes`, if they are enough to tell.
    fn size_of(&self, bytes: &[u8]) -> Result<Option<usize>, Error> {
        let Some([_, length @ ..]) = bytes.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
        let length = u32::from_be_bytes(*length) as usize;
        at_most(self.max_bytes, "bytes in a message", length)?;
        Ok(Some(PREFIX_BYTES + length))
    }

    fn decompress(&self, message: Bytes) -> Result<Bytes, Error> {
        let compression = match (message[0], self.compression) {
            (0, _) => return Ok(message),
            (1, Some(compression)) => compression,
            (1, None) => return Err(malformed("it is compressed, but there is no grpc-encoding")),
            (flag, _) => return Err(malformed(format!("its compression flag is {flag}"))),
        };
        let mut plain = vec![0; PREFIX_BYTES];
        compression.decompress(&message[PREFIX_BYTES..], self.max_bytes, &mut plain, malformed)?;
        let length = plain.len() - PREFIX_BYTES;
        plain[1..PREFIX_BYTES].copy_from_slice(&(length as u32).to_be_bytes());
        plain.shrink_to_fit();
        Ok(plain.into())
    }
}

fn malformed(problem: impl Into<String>) -> Error {
    Error::BadMessage(problem.into())
}
