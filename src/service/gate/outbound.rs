//! Hands a response to the transport a part at a time, ends it if its call is interrupted, and
//! records how the call ended.

use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Frame;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tonic::{Status, body::Body};

use super::record::CallRecord;
use crate::{
    error::Error,
    service::{
        call::{Buffer, Call},
        status::trailers,
    },
};

/// The most that the transport is given at once, so that what a client does not read stays here,
/// where it is counted. It is a multiple of 3, so that gRPC-Web's base64 needs no padding inside.
const PART_BYTES: usize = 48 << 10;

/// A response's body, whose large frames count as in flight.
pub struct Outbound {
    unsent: Arc<Mutex<Unsent>>,
    call: Arc<Call>,
    record: CallRecord,
    is_unary: bool,
    /// A task, because an interruption must free the call even while nothing polls its response.
    watchdog: JoinSet<Error>,
    has_ended: bool,
}

/// What the transport has not yet been given.
struct Unsent {
    /// What is left of the last frame.
    rest: Bytes,
    /// The frames after that one, or `None` once the call has been interrupted.
    body: Option<Body>,
}

impl Outbound {
    pub fn new(body: Body, call: Arc<Call>, record: CallRecord) -> Self {
        let is_unary = record.method.descriptor().is_some() && !record.method.is_streaming();
        let unsent = Arc::new(Mutex::new(Unsent { rest: Bytes::new(), body: Some(body) }));
        let watchdog = JoinSet::new();
        let mut outbound = Self { unsent, call, record, is_unary, watchdog, has_ended: false };
        if !is_unary {
            outbound.start_watchdog();
        }
        outbound
    }

    fn start_watchdog(&mut self) {
        let (unsent, call, is_unary) = (self.unsent.clone(), self.call.clone(), self.is_unary);
        // A health watch holds nothing, and must still get the status that it has been sent.
        let drops_body = self.record.method.descriptor().is_some();
        self.watchdog.spawn(async move {
            let error = call.interruption().await;
            let mut unsent = unsent.lock();
            unsent.body.take_if(|_| drops_body);
            // A stream's message is finished, so that the status after it can be read.
            if is_unary {
                unsent.rest = Bytes::new();
            }
            call.abandon();
            error
        });
    }

    /// Counts a frame for as long as the client may leave it unread.
    fn hold(&mut self, data: Bytes) -> Result<Bytes, Error> {
        if !self.is_unary {
            return self.call.hold_until_sent(data);
        }
        if data.len() <= PART_BYTES {
            self.call.abandon();
        } else {
            self.call.hold(Buffer::Response, data.len())?;
            self.call.set_waiting(true);
            self.start_watchdog();
        }
        Ok(data)
    }

    fn next_part(&self, rest: &mut Bytes) -> Bytes {
        if !self.is_unary || self.watchdog.is_empty() {
            return if rest.len() > PART_BYTES {
                rest.split_to(PART_BYTES)
            } else {
                mem::take(rest)
            };
        }
        // A slice would keep the whole response in memory after the watchdog had dropped it.
        Bytes::copy_from_slice(&rest.split_to(rest.len().min(PART_BYTES)))
    }

    fn poll_part(&mut self, cx: &mut Context) -> Poll<Result<Option<Frame<Bytes>>, Status>> {
        let unsent = self.unsent.clone();
        let Unsent { rest, body } = &mut *unsent.lock();
        while rest.is_empty() {
            let next = |body| http_body::Body::poll_frame(Pin::new(body), cx);
            let Poll::Ready(frame) = body.as_mut().map_or(Poll::Pending, next) else {
                let joined = ready!(self.watchdog.poll_join_next(cx));
                let error = joined.map_or(Error::Internal, |it| it.unwrap_or_else(Error::from));
                let status = Status::from(error);
                self.record.end(Some(&status));
                // Half of a message cannot be followed by a status, so the transport resets it.
                let last = Frame::trailers(trailers(&status));
                return Poll::Ready(if self.is_unary { Err(status) } else { Ok(Some(last)) });
            };
            match frame.transpose()?.map(Frame::into_data) {
                None => return Poll::Ready(Ok(None)),
                Some(Err(trailers)) => return Poll::Ready(Ok(Some(trailers))),
                Some(Ok(data)) => match self.hold(data) {
                    Ok(data) => *rest = data,
                    Err(full) => {
                        return Poll::Ready(Ok(Some(Frame::trailers(trailers(&full.into())))));
                    }
                },
            }
        }
        let part = self.next_part(rest);
        self.call.note_sent(part.len());
        Poll::Ready(Ok(Some(Frame::data(part))))
    }
}

impl http_body::Body for Outbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let mut frame = ready!(self.poll_part(cx))?;
        if let Some(trailers) = frame.as_mut().and_then(Frame::trailers_mut) {
            self.record.read_status(trailers);
            self.has_ended = true;
            // The client may never take the trailers.
            *self.unsent.lock() = Unsent { rest: Bytes::new(), body: None };
            self.call.abandon();
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        let Unsent { rest, body } = &*self.unsent.lock();
        self.has_ended || rest.is_empty() && body.as_ref().is_some_and(Body::is_end_stream)
    }
}
