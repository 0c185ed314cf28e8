//! The bodies of requests and responses that hold one message, for clients that do not speak gRPC.

use std::{mem, time::Duration};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderValue, Response, header};
use http_body_util::{BodyExt, Full, StreamBody};
use tokio::{
    runtime::Handle,
    time::{Instant, timeout, timeout_at},
};
use tonic::body::Body;

use crate::error::Error;

/// A body is refused once it is this far behind `MIN_BYTES_PER_SECOND`, or silent for this long.
const MAX_DELAY: Duration = Duration::from_secs(10);
/// Slower than the slowest mobile network.
const MIN_BYTES_PER_SECOND: f64 = 4096.0;
/// How long the rest of a refused body is read and thrown away.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// Makes a body fail if it comes too slowly. If it is dropped unfinished, it is [`discard`]ed.
pub fn paced(body: Body) -> Body {
    let next = |(mut body, due): (DiscardOnDrop, Option<Instant>)| async move {
        // The time starts at the first read, since the call may have waited for the lists to load.
        let due = due.unwrap_or_else(|| Instant::now() + MAX_DELAY);
        let frame = timeout_at(due, body.0.frame()).await;
        let frame = frame.unwrap_or_else(|_| Some(Err(Error::SlowBody.into())));
        let Some(Ok(frame)) = frame else {
            // A body that has ended or failed has no rest to discard.
            drop(mem::take(&mut body.0));
            return frame.transpose().map(|_| None);
        };
        let bytes = frame.data_ref().map_or(0, Bytes::len);
        let earned = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
        Ok(Some((frame, (body, Some((due + earned).min(Instant::now() + MAX_DELAY))))))
    };
    Body::new(StreamBody::new(stream::try_unfold((DiscardOnDrop(body), None), next)))
}

struct DiscardOnDrop(Body);

impl Drop for DiscardOnDrop {
    fn drop(&mut self) {
        discard(mem::take(&mut self.0));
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

pub fn whole_response(content_type: &'static str, body: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(Body::new(Full::new(body.into())));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
