//! A streamed response, written as a future that sends messages. It runs only while HTTP/2 wants
//! another message, so a client that does not read pauses it, and nothing queues up.

use std::{
    panic::AssertUnwindSafe,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use async_fn_stream::{TryStreamEmitter, try_fn_stream};
use bytes::{BufMut, Bytes};
use futures_util::{FutureExt, stream::BoxStream};
use http_body::Frame;
use tokio::task::coop;
use tonic::{Status, body::Body};

use super::Call;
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
pub struct Outbox<T> {
    emitter: TryStreamEmitter<T, Status>,
    call: Arc<Call>,
}

impl<T> Outbox<T> {
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Waits for as long as the client does not read.
    pub async fn send(&self, message: T) {
        // A stream that always has more must still let the thread's other tasks run.
        coop::consume_budget().await;
        self.call.set_waiting(true);
        self.emitter.emit(message).await;
    }
}

/// Makes a response's body from a future that sends its messages. A client can leave that future
/// unpolled at any `await`, so it must never hold, or queue for, a lock that other calls need.
pub fn respond<T, F>(call: Arc<Call>, produce: impl FnOnce(Outbox<T>) -> F) -> Body
where
    T: Encode + Send + 'static,
    F: Future<Output = Result<(), Status>> + Send + 'static,
{
    let producer = Box::pin(try_fn_stream(|emitter| {
        let handler = AssertUnwindSafe(produce(Outbox { emitter, call }));
        handler.catch_unwind().map(|ended| ended.unwrap_or_else(|_| Err(Error::Internal.into())))
    }));
    Body::new(MessageBody { producer, ending: None, has_ended: false })
}

/// The body of a streamed response. It keeps no buffer between frames.
struct MessageBody<T> {
    producer: BoxStream<'static, Result<T, Status>>,
    /// The producer's status, which waits here while its last messages are sent.
    ending: Option<Status>,
    has_ended: bool,
}

impl<T: Encode> MessageBody<T> {
    /// Runs the producer until it has to wait, ends or has filled a frame.
    fn encode_ready_messages(&mut self, cx: &mut Context) -> Vec<u8> {
        let mut frame = Vec::new();
        while self.ending.is_none()
            && frame.len() < FRAME_BYTES
            && let Poll::Ready(next) = self.producer.as_mut().poll_next(cx)
        {
            match next {
                Some(Ok(message)) => {
                    let length = message.len();
                    frame.reserve(PREFIX_BYTES + length);
                    frame.put_u8(0);
                    frame.put_u32(length as u32);
                    message.encode(&mut frame);
                }
                Some(Err(status)) => self.ending = Some(status),
                None => self.ending = Some(Status::ok("")),
            }
        }
        frame
    }
}

impl<T: Encode> http_body::Body for MessageBody<T> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let frame = self.encode_ready_messages(cx);
        if !frame.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(frame.into()))));
        }
        let Some(status) = self.ending.take() else { return Poll::Pending };
        self.has_ended = true;
        Poll::Ready(Some(Ok(Frame::trailers(trailers(&status)))))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use http_body_util::BodyExt;
    use tonic::Code;

    use super::*;
    use crate::service::{call::Calls, method::Method};

    #[tokio::test]
    async fn a_panic_does_not_look_like_the_end_of_the_answers() {
        let call = Calls::new(1, 0, Duration::MAX).admit_alone(Method::Rpc(0)).unwrap();
        let body = respond(call, |outbox| async move {
            outbox.send(7_u32).await;
            panic!("on purpose")
        });
        let body = body.collect().await.unwrap();
        let status = Status::from_header_map(body.trailers().unwrap()).unwrap();
        assert_eq!(status.code(), Code::Internal);
        assert_eq!(body.to_bytes(), [0, 0, 0, 0, 2, 8, 7][..]);
    }
}
