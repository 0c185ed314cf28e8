//! A streamed response: a task that produces messages, and a queue, bounded in bytes, to the client.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use tokio::sync::{Semaphore, mpsc};
use tokio_stream::Stream;
use tonic::Status;

use super::{call::Call, wire::Encode};
use crate::error::Error;

/// A larger message waits until the queue is empty, and then has it to itself.
const QUEUE_BYTES: usize = 256 << 10;
/// What a queued message takes beyond its encoding.
const MESSAGE_OVERHEAD: usize = 512;

enum Item<T> {
    Message(T, usize),
    End(Result<(), Status>),
}

pub struct Outbox<T> {
    items: mpsc::UnboundedSender<Item<T>>,
    room: Arc<Semaphore>,
    call: Arc<Call>,
}

impl<T: Encode> Outbox<T> {
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Waits for as long as the client does not read.
    pub async fn send(&self, message: T) {
        let weight = (message.len() + MESSAGE_OVERHEAD).min(QUEUE_BYTES);
        let is_full = self.room.available_permits() < weight;
        self.call.set_waiting(is_full);
        if let Ok(room) = self.room.acquire_many(weight as u32).await {
            room.forget();
        }
        self.call.set_waiting(false);
        // If the client has gone, this task is about to be dropped.
        let _ = self.items.send(Item::Message(message, weight));
    }
}

pub struct Responses<T> {
    items: mpsc::UnboundedReceiver<Item<T>>,
    room: Arc<Semaphore>,
}

impl<T: Send + 'static> Responses<T> {
    /// Runs `produce` as a task, because tonic stops polling a stream whose client stops reading,
    /// and deadlines must still end it. The task is dropped as soon as the call is over.
    pub fn produced_by<F>(call: Arc<Call>, produce: impl FnOnce(Outbox<T>) -> F) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        let ((sender, items), room) =
            (mpsc::unbounded_channel(), Arc::new(Semaphore::new(QUEUE_BYTES)));
        let work =
            produce(Outbox { items: sender.clone(), room: room.clone(), call: call.clone() });
        tokio::spawn(async move {
            let ending = tokio::select! {
                biased;
                () = sender.closed() => return,
                error = call.interruption() => {
                    call.abandon();
                    Err(error.into())
                }
                ending = work => ending,
            };
            let _ = sender.send(Item::End(ending));
        });
        Self { items, room }
    }
}

impl<T> Stream for Responses<T> {
    type Item = Result<T, Status>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        Poll::Ready(match ready!(self.items.poll_recv(cx)) {
            Some(Item::Message(message, weight)) => {
                self.room.add_permits(weight);
                Some(Ok(message))
            }
            Some(Item::End(ending)) => ending.err().map(Err),
            // The task panicked, which must not look like the end of the answers.
            None => Some(Err(Error::Internal.into())),
        })
    }
}
