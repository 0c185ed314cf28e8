//! A streamed response, written as a future that sends messages. It runs only while HTTP/2 wants
//! another message, so a client that does not read pauses it, and nothing queues up.

use std::{panic::AssertUnwindSafe, task::Poll};

use async_fn_stream::{TryStreamEmitter, try_fn_stream};
use bytes::{BufMut, Bytes};
use futures_util::{FutureExt, StreamExt, stream};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::task::coop;
use tonic::{Status, body::Body};

use crate::{
    error::Error,
    service::{
        status::trailers,
        wire::{Encode, PREFIX_BYTES},
    },
};

/// Messages that are ready together share a frame, until it is this large.
const FRAME_BYTES: usize = 32 << 10;

/// Where a handler sends the messages of a streamed response.
pub struct Outbox<T>(TryStreamEmitter<T, Status>);

impl<T> Outbox<T> {
    /// Waits for as long as the client does not read.
    pub async fn send(&self, message: T) {
        // A stream that always has more must still let the thread's other tasks run.
        coop::consume_budget().await;
        self.0.emit(message).await;
    }
}

/// Makes a response's body from a future that sends its messages. A client can leave that future
/// unpolled at any `await`, so it must never hold, or queue for, a lock that other calls need.
/// The body keeps no buffer between frames.
pub fn respond<T, F>(produce: impl FnOnce(Outbox<T>) -> F) -> Body
where
    T: Encode + Send + 'static,
    F: Future<Output = Result<(), Status>> + Send + 'static,
{
    let mut producer = Box::pin(try_fn_stream(|emitter| {
        let handler = AssertUnwindSafe(produce(Outbox(emitter)));
        handler.catch_unwind().map(|ended| ended.unwrap_or_else(|_| Err(Error::Internal.into())))
    }));
    // The producer's status waits in `ending` while its last messages are sent.
    let (mut ending, mut has_ended) = (None, false);
    Body::new(StreamBody::new(stream::poll_fn(move |cx| {
        if has_ended {
            return Poll::Ready(None);
        }
        let mut frame = Vec::new();
        while ending.is_none()
            && frame.len() < FRAME_BYTES
            && let Poll::Ready(next) = producer.poll_next_unpin(cx)
        {
            match next {
                Some(Ok(message)) => {
                    let length = message.len();
                    frame.reserve(PREFIX_BYTES + length);
                    frame.put_u8(0);
                    frame.put_u32(length as u32);
                    message.encode(&mut frame);
                }
                Some(Err(status)) => ending = Some(status),
                None => ending = Some(Status::ok("")),
            }
        }
        if !frame.is_empty() {
            return Poll::Ready(Some(Ok::<_, Status>(Frame::data(Bytes::from(frame)))));
        }
        let Some(status) = &ending else { return Poll::Pending };
        has_ended = true;
        Poll::Ready(Some(Ok(Frame::trailers(trailers(status)))))
    })))
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;
    use tonic::Code;

    use super::*;

    #[tokio::test]
    async fn a_panic_does_not_look_like_the_end_of_the_answers() {
        let body = respond(|outbox| async move {
            outbox.send(7_u32).await;
            panic!("on purpose")
        });
        let body = body.collect().await.unwrap();
        let status = Status::from_header_map(body.trailers().unwrap()).unwrap();
        assert_eq!(status.code(), Code::Internal);
        assert_eq!(body.to_bytes(), [0, 0, 0, 0, 2, 8, 7][..]);
    }
}
