//! The body of a request that holds one message and does not come from a gRPC client.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::{
    runtime::Handle,
    time::{Instant, Sleep, sleep_until, timeout},
};
use tonic::{Status, body::Body};

use crate::error::Error;

/// A body is refused once it is this far behind `MIN_BYTES_PER_SECOND`, or silent for this long.
const MAX_DELAY: Duration = Duration::from_secs(10);
/// Slower than the slowest mobile network.
const MIN_BYTES_PER_SECOND: f64 = 4096.0;
/// How long the rest of a refused body is read and thrown away.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// A body that fails if it comes too slowly, and is [`discard`]ed if it is dropped unfinished.
pub struct PacedBody {
    /// `None` once it has ended or failed.
    body: Option<Body>,
    /// When more must have come. Each byte that arrives moves this a little later. It is set
    /// by the first read, since the call may have had to wait for the lists to load.
    deadline: Option<Instant>,
    /// Made only if there is a wait, which most bodies never cause.
    timer: Option<Pin<Box<Sleep>>>,
}

impl PacedBody {
    pub fn wrap(body: Body) -> Body {
        Body::new(Self { body: Some(body), deadline: None, timer: None })
    }
}

impl http_body::Body for PacedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body, deadline, timer } = &mut *self;
        let Some(unfinished) = body else { return Poll::Ready(None) };
        let deadline = deadline.get_or_insert_with(|| Instant::now() + MAX_DELAY);
        let Poll::Ready(frame) = Pin::new(unfinished).poll_frame(cx) else {
            let timer = timer.get_or_insert_with(|| Box::pin(sleep_until(*deadline)));
            timer.as_mut().reset(*deadline);
            ready!(timer.as_mut().poll(cx));
            *body = None;
            return Poll::Ready(Some(Err(Error::SlowBody.into())));
        };
        if let Some(Ok(frame)) = &frame {
            let bytes = frame.data_ref().map_or(0, Bytes::len);
            let earned = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
            *deadline = (*deadline + earned).min(Instant::now() + MAX_DELAY);
        } else {
            *body = None;
        }
        Poll::Ready(frame)
    }
}

impl Drop for PacedBody {
    fn drop(&mut self) {
        if let Some(unfinished) = self.body.take() {
            discard(unfinished);
        }
    }
}

/// Reads the rest of a refused request, and keeps none of it. Many HTTP clients send everything
/// before they read, and if the connection were closed on them they would never see the error.
pub fn discard(mut body: Body) {
    if let (false, Ok(runtime)) = (http_body::Body::is_end_stream(&body), Handle::try_current()) {
        let reading = async move { while let Some(Ok(_)) = body.frame().await {} };
        runtime.spawn(timeout(DISCARD_TIMEOUT, reading));
    }
}
