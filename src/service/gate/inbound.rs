//! Splits a request body into whole, decompressed messages, and counts the memory that they take.
//!
//! tonic can do the splitting, but it does not count its buffers, and it keeps them at their
//! largest size until the stream ends.

use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use tonic::{Status, body::Body, metadata::MetadataValue};

use super::Access;
use crate::{
    error::{Error, excerpt},
    limits::{LIMITS, at_most},
    service::{
        call::{Buffer, Call},
        wire::{Compression, PREFIX_BYTES},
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

/// A body that yields one frame for each of a request's messages, with its prefix. It fails at the
/// first message that comes after the call's token has been revoked.
pub struct Inbound {
    body: Body,
    call: Arc<Call>,
    access: Access,
    max_bytes: usize,
    compression: Option<Compression>,
    /// Whether the handler may be working while it also waits for the next message.
    is_bidirectional: bool,
    /// What is left of the last frame.
    unread: Bytes,
    /// The start of a message that spans frames.
    partial: Vec<u8>,
}

impl Inbound {
    pub fn new(
        headers: &mut HeaderMap,
        body: Body,
        call: Arc<Call>,
        access: Access,
    ) -> Result<Self, Status> {
        let rpc = access.method.descriptor();
        Ok(Self {
            body,
            call,
            access,
            max_bytes: if rpc.is_some() { LIMITS.message_bytes } else { LIMITS.probe_bytes },
            compression: take_encoding(headers)?,
            is_bidirectional: rpc
                .is_some_and(|rpc| rpc.is_client_streaming() && rpc.is_server_streaming()),
            unread: Bytes::new(),
            partial: Vec::new(),
        })
    }

    /// The message counts as in flight until the handler releases it, or until this is dropped.
    fn poll_message(&mut self, cx: &mut Context) -> Poll<Result<Option<Bytes>, Status>> {
        loop {
            if let Some(message) = self.take_message()? {
                self.access.check()?;
                let message = self.decompress(message)?;
                self.call.hold(Buffer::Request, message.len())?;
                return Poll::Ready(Ok(Some(message)));
            }
            let polled = http_body::Body::poll_frame(Pin::new(&mut self.body), cx);
            if !self.is_bidirectional {
                self.call.set_waiting(polled.is_pending());
            }
            match ready!(polled).transpose()? {
                Some(frame) => self.unread = frame.into_data().unwrap_or_default(),
                None if self.partial.is_empty() => return Poll::Ready(Ok(None)),
                None => return Poll::Ready(Err(malformed("it was cut short").into())),
            }
            self.call.touch();
            if self.unread.len() >= LARGE_FRAME {
                cx.waker().wake_by_ref();
                return Poll::Pending;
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
                self.call.hold(Buffer::Request, capacity)?;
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
        compression.decompress(&message[PREFIX_BYTES..], self.max_bytes, &mut plain)?;
        let length = plain.len() - PREFIX_BYTES;
        plain[1..PREFIX_BYTES].copy_from_slice(&(length as u32).to_be_bytes());
        plain.shrink_to_fit();
        Ok(plain.into())
    }
}

fn malformed(problem: impl Into<String>) -> Error {
    Error::BadMessage(problem.into())
}

impl Drop for Inbound {
    fn drop(&mut self) {
        self.call.release(Buffer::Request);
    }
}

impl http_body::Body for Inbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        self.poll_message(cx).map(Result::transpose).map_ok(Frame::data)
    }
}
