//! Watches a response go out, to account for its bytes and to record how the call ended.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Frame;
use tonic::{Status, body::Body};

use super::record::CallRecord;
use crate::{
    error::Error,
    service::{call::Call, status::trailers},
};

type Interruption = Pin<Box<dyn Future<Output = Error> + Send>>;

/// A response body that counts its large frames as in flight, and records the call's status.
pub struct Outbound {
    /// `None` once the response has been cut short.
    body: Option<Body>,
    call: Arc<Call>,
    record: CallRecord,
    /// For health and reflection streams, whose handlers know nothing of shutdown or idleness.
    interruption: Option<Interruption>,
}

impl Outbound {
    pub fn new(body: Body, call: Arc<Call>, record: CallRecord) -> Self {
        let interruption = record.method.descriptor().is_none().then(|| call.clone());
        let interruption = interruption
            .map(|call| Box::pin(async move { call.interruption().await }) as Interruption);
        Self { body: Some(body), call, record, interruption }
    }

    fn cut_short(&mut self, error: Error) -> Frame<Bytes> {
        self.body = None;
        Frame::trailers(trailers(&error.into()))
    }
}

impl http_body::Body for Outbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Some(body) = &mut self.body else { return Poll::Ready(None) };
        let mut frame = match (Pin::new(body).poll_frame(cx)?, &mut self.interruption) {
            (Poll::Ready(Some(frame)), _) => frame,
            (Poll::Ready(None), _) => return Poll::Ready(None),
            (Poll::Pending, None) => return Poll::Pending,
            (Poll::Pending, Some(interruption)) => {
                let error = ready!(interruption.as_mut().poll(cx));
                self.cut_short(error)
            }
        };
        self.call.touch();
        if let Some(data) = frame.data_mut() {
            match self.call.hold_until_sent(std::mem::take(data)) {
                Ok(held) => *data = held,
                Err(error) => frame = self.cut_short(error),
            }
        }
        if let Some(trailers) = frame.trailers_mut() {
            self.record.read_status(trailers);
        }
        Poll::Ready(Some(Ok(frame)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Body::is_end_stream)
    }
}
