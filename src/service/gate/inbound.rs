//! Watches a request's bytes go by, to refuse a message from its length, before it is buffered.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Frame;
use tonic::{Status, body::Body};

use super::Method;
use crate::{
    error::Error,
    limits::{LIMITS, at_most},
    service::call::{Buffer, Call},
};

/// Taking a frame makes room for the client to send more, but only the connection's task can say so,
/// and tokio runs that after this one. It goes first if the frame is this large.
const LARGE_FRAME: usize = 16 << 10;

pub struct Inbound {
    body: Body,
    call: Arc<Call>,
    method: Method,
    /// A gRPC message starts with a compression flag and a 32-bit length.
    prefix: [u8; 5],
    prefix_len: usize,
    message_left: usize,
    /// Kept back while the whole messages that came before it are delivered.
    refusal: Option<Error>,
    large_frame: Option<Frame<Bytes>>,
}

impl Inbound {
    pub fn new(body: Body, call: Arc<Call>, method: Method) -> Self {
        let (prefix, prefix_len, message_left, refusal, large_frame) = Default::default();
        Self { body, call, method, prefix, prefix_len, message_left, refusal, large_frame }
    }

    /// Cuts `data` off inside the prefix of the first message that is refused.
    fn screen(&mut self, data: &mut Bytes) {
        let mut at = 0;
        loop {
            let skipped = self.message_left.min(data.len() - at);
            (self.message_left, at) = (self.message_left - skipped, at + skipped);
            let Some(&byte) = data.get(at) else { return };
            self.prefix[self.prefix_len] = byte;
            self.prefix_len = (self.prefix_len + 1) % self.prefix.len();
            if self.prefix_len == 0 {
                let [_, length @ ..] = self.prefix;
                self.message_left = u32::from_be_bytes(length) as usize;
                let most =
                    if self.method.is_own() { LIMITS.message_bytes } else { LIMITS.probe_bytes };
                let fits = at_most(most, "bytes in a message", self.message_left);
                self.refusal = fits
                    .map_err(Error::from)
                    .and_then(|()| self.call.hold(Buffer::Request, self.message_left))
                    .err();
                if self.refusal.is_some() {
                    return data.truncate(at);
                }
            }
            at += 1;
        }
    }
}

impl http_body::Body for Inbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if let Some(frame) = self.large_frame.take() {
            return Poll::Ready(Some(Ok(frame)));
        }
        if let Some(refusal) = &self.refusal {
            return Poll::Ready(Some(Err(refusal.clone().into())));
        }
        let polled = Pin::new(&mut self.body).poll_frame(cx);
        if !self.method.reads_ahead() {
            self.call.set_waiting(polled.is_pending());
        }
        let mut frame = ready!(polled);
        if let Some(data) = frame.as_mut().and_then(|frame| frame.as_mut().ok()?.data_mut()) {
            self.call.touch();
            self.screen(data);
            if data.len() >= LARGE_FRAME {
                self.large_frame = frame.and_then(Result::ok);
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
        }
        Poll::Ready(frame)
    }
}
