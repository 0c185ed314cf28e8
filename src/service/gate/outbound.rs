//! Hands a response to the transport a part at a time, ends it if its call is interrupted, and
//! records how the call ended.

use std::{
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
    limits,
    service::{
        call::{Call, Place, Waiting},
        in_flight::{Counted, Reservation},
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
    pub record: CallRecord,
    is_unary: bool,
    /// A task, because an interruption must free the call even while nothing polls its response.
    watchdog: JoinSet<Error>,
    /// Lasts from when the transport is given a part until it asks for the next.
    waiting: Option<Waiting>,
    has_ended: bool,
}

/// What the transport has not yet been given, and what the call holds for it. hyper may keep an
/// [`Outbound`] for ever if the client does not read, so these are dropped as soon as they can be.
#[derive(Default)]
struct Unsent {
    /// What is left of the last frame.
    rest: Bytes,
    /// The frames after that one, or `None` once the call has been interrupted.
    body: Option<Body>,
    /// Covers a unary response. Each frame of a stream carries its own reservation.
    reservation: Reservation,
    place: Option<Place>,
}

impl Outbound {
    pub fn new(
        Counted(body, reservation): Counted<Body>,
        call: Arc<Call>,
        place: Option<Place>,
        record: CallRecord,
    ) -> Self {
        let method = call.access.method;
        let is_unary = method.descriptor().is_some() && !method.is_streaming();
        let unsent = Unsent { rest: Bytes::new(), body: Some(body), reservation, place };
        let unsent = Arc::new(Mutex::new(unsent));
        let (watchdog, waiting) = (JoinSet::new(), (!is_unary).then(|| call.wait_for_client()));
        let mut outbound =
            Self { unsent, call, record, is_unary, watchdog, waiting, has_ended: false };
        if !is_unary {
            outbound.start_watchdog();
        }
        outbound
    }

    fn start_watchdog(&mut self) {
        let (unsent, call, is_unary) = (self.unsent.clone(), self.call.clone(), self.is_unary);
        self.watchdog.spawn(async move {
            let error = call.interruption().await;
            let mut unsent = unsent.lock();
            if is_unary {
                *unsent = Unsent::default();
            } else {
                // A stream's message is finished, so that the status after it can be read. A health
                // watch holds nothing, and must still get the status that it has been sent.
                unsent.body.take_if(|_| call.access.method.descriptor().is_some());
                unsent.place = None;
            }
            error
        });
    }

    /// Makes `data` the frame to send, and counts it for as long as the client may leave it unread.
    fn accept(&mut self, mut data: Bytes, unsent: &mut Unsent) -> Result<(), Error> {
        if self.is_unary {
            unsent.reservation.resize(self.call.budget(), data.len())?;
            // A response of one part is handed over at once, which leaves the call nothing to do.
            if data.len() <= PART_BYTES {
                unsent.place = None;
            } else {
                self.start_watchdog();
            }
        } else if data.len() > limits::UNCOUNTED_BYTES {
            data = Bytes::from_owner(self.call.count(data.len(), data)?);
        }
        unsent.rest = data;
        Ok(())
    }

    fn poll_part(&mut self, cx: &mut Context) -> Poll<Result<Option<Frame<Bytes>>, Status>> {
        self.waiting = None;
        let unsent = self.unsent.clone();
        let unsent = &mut *unsent.lock();
        while unsent.rest.is_empty() {
            let next = |body| http_body::Body::poll_frame(Pin::new(body), cx);
            let Poll::Ready(frame) = unsent.body.as_mut().map_or(Poll::Pending, next) else {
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
                Some(Ok(data)) => {
                    if let Err(full) = self.accept(data, unsent) {
                        return Poll::Ready(Ok(Some(Frame::trailers(trailers(&full.into())))));
                    }
                }
            }
        }
        let mut part = unsent.rest.split_to(unsent.rest.len().min(PART_BYTES));
        if !self.watchdog.is_empty() {
            self.waiting = Some(self.call.wait_for_client());
            if self.is_unary {
                // A slice would keep the whole response in memory after the watchdog had dropped it.
                part = Bytes::copy_from_slice(&part);
            }
        }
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
            *self.unsent.lock() = Unsent::default();
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        let Unsent { rest, body, .. } = &*self.unsent.lock();
        self.has_ended || rest.is_empty() && body.as_ref().is_some_and(Body::is_end_stream)
    }
}
