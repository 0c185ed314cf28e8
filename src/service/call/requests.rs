//! The messages of a streaming call's request, as its handler reads them.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::BodyExt;
use tonic::{Status, body::Body};

use super::{Buffer, Call};
use crate::{
    error::Error,
    service::wire::{Decode, PREFIX_BYTES},
};

/// A request's body, which the gate has split into one frame for each message.
pub struct Requests {
    body: Body,
    pub call: Arc<Call>,
    /// What [`Requests::take_while`] stopped at, which comes next.
    peeked: Option<Result<Option<Bytes>, Status>>,
}

impl Requests {
    pub fn new(mut request: http::Request<Body>) -> Result<Self, Error> {
        let call = request.extensions_mut().remove().ok_or(Error::Internal)?;
        Ok(Self { body: request.into_body(), call, peeked: None })
    }

    /// Returns the next message, whose memory is then the caller's to count. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        let message = match self.peeked.take() {
            Some(peeked) => peeked,
            None => self.read().await,
        };
        self.call.release(Buffer::Request);
        message
    }

    /// Reads a request that has one message, and counts that. Any others are ignored, as tonic does.
    pub async fn only<T: Decode>(mut self) -> Result<(T, Arc<Call>), Status> {
        let missing = || Error::BadMessage("the request has none".to_owned());
        let message = T::decode(self.next().await?.ok_or_else(missing)?)?;
        let message = self.call.hold_request(message)?;
        while self.next().await?.is_some() {}
        Ok((message, self.call))
    }

    /// Offers `take` each message that has arrived already, until it refuses one. Never waits.
    pub fn take_while(&mut self, mut take: impl FnMut(&[u8]) -> bool) {
        while self.peeked.is_none()
            && let Some(message) = self.read().now_or_never()
        {
            if !matches!(&message, Ok(Some(bytes)) if take(bytes)) {
                self.peeked = Some(message);
            }
        }
    }

    async fn read(&mut self) -> Result<Option<Bytes>, Status> {
        let frame = self.body.frame().await.transpose()?;
        Ok(frame.and_then(|frame| frame.into_data().ok()).map(|data| data.slice(PREFIX_BYTES..)))
    }
}
