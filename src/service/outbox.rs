//! A streamed response, written as a future that sends messages. It runs only while HTTP/2 wants
//! another message, so a client that does not read pauses it, and nothing queues up.

use std::{
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use parking_lot::Mutex;
use tokio::task::{JoinSet, coop};
use tokio_stream::Stream;
use tonic::Status;

use super::call::Call;
use crate::error::Error;

type Producer = Pin<Box<dyn Future<Output = Result<(), Status>> + Send>>;

pub struct Outbox<T> {
    message: Arc<Mutex<Option<T>>>,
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
        let mut message = Some(message);
        // No waker is needed: `Responses` returns the message, and is polled again for the next.
        poll_fn(|_| match message.take() {
            Some(message) => {
                *self.message.lock() = Some(message);
                Poll::Pending
            }
            None => Poll::Ready(()),
        })
        .await;
    }
}

pub struct Responses<T> {
    message: Arc<Mutex<Option<T>>>,
    /// `None` once the call has ended or been interrupted.
    producer: Arc<Mutex<Option<Producer>>>,
    /// A task, because a deadline must free the producer even while nothing polls it.
    watchdog: JoinSet<Error>,
}

impl<T> Responses<T> {
    /// A client can leave the producer unpolled at any `await`, so it must never hold, or queue
    /// for, a lock that other calls need.
    pub fn produced_by<F>(call: Arc<Call>, produce: impl FnOnce(Outbox<T>) -> F) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        let message = Arc::<Mutex<_>>::default();
        let producer: Producer =
            Box::pin(produce(Outbox { message: message.clone(), call: call.clone() }));
        let (producer, mut watchdog) = (Arc::new(Mutex::new(Some(producer))), JoinSet::new());
        let watched = producer.clone();
        watchdog.spawn(async move {
            let error = call.interruption().await;
            watched.lock().take();
            call.abandon();
            error
        });
        Self { message, producer, watchdog }
    }
}

impl<T> Stream for Responses<T> {
    type Item = Result<T, Status>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        let mut producer = self.producer.lock();
        if let Some(running) = &mut *producer {
            let polled = catch_unwind(AssertUnwindSafe(|| running.as_mut().poll(cx)));
            if let Poll::Ready(ending) =
                polled.unwrap_or_else(|_| Poll::Ready(Err(Error::Internal.into())))
            {
                *producer = None;
                return Poll::Ready(ending.err().map(Err));
            }
        }
        drop(producer);
        if let Some(message) = self.message.lock().take() {
            return Poll::Ready(Some(Ok(message)));
        }
        let interrupted = self.watchdog.poll_join_next(cx);
        interrupted.map(|error| Some(Err(error?.unwrap_or_else(Error::from).into())))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio_stream::StreamExt;
    use tonic::Code;

    use super::*;
    use crate::service::call::Calls;

    #[tokio::test]
    async fn a_panic_does_not_look_like_the_end_of_the_answers() {
        let call = Calls::new(1, 0, Duration::MAX).admit(None, true).unwrap();
        let mut responses = Responses::produced_by(call, |outbox| async move {
            outbox.send(7).await;
            panic!("on purpose")
        });
        assert_eq!(responses.next().await.unwrap().unwrap(), 7);
        assert_eq!(responses.next().await.unwrap().unwrap_err().code(), Code::Internal);
    }
}
