//! `Solve`, `SolveStream` and `SolvePacked`, which share one pipeline.

mod options;
mod pipeline;
mod request;
mod response;

use std::{pin::pin, sync::Arc};

use bytes::Bytes;
pub use options::max_ladders;
use pipeline::Pipeline;
use response::ResponseBuilder;
use tonic::{Status, body::Body};

use crate::{
    error::Error,
    limits::{LIMITS, at_most},
    service::{
        Service,
        call::{Buffer, Call, Outbox, Requests, respond},
        wire::{AnswerFormat, Answers, Batch, Decode, JoinedRequests, PackedBatch, bytes_len},
    },
};

pub async fn solve(service: &Service, batch: Batch, call: &Call) -> Result<Answers, Error> {
    let mut pipeline = Pipeline::new(service, call, AnswerFormat::Messages);
    let mut response = ResponseBuilder::new(AnswerFormat::Messages);
    pipeline.push(batch).await?;
    loop {
        let ready = pipeline.next().await?.ok_or(Error::Internal)?;
        response.append(ready.bytes, ready.answered);
        let size = response.bytes + bytes_len(ready.version.len());
        let what = "bytes of answers to one Solve (SolveStream has no such limit)";
        at_most(LIMITS.message_bytes, what, size)?;
        call.hold(Buffer::Response, size)?;
        if ready.ends_request {
            return Ok(response.take(ready.version));
        }
    }
}

pub async fn solve_packed(service: Arc<Service>, requests: Requests) -> Result<Body, Status> {
    let (PackedBatch(batch), call) = requests.only().await?;
    Ok(respond(call, |outbox| async move {
        let mut pipeline = Pipeline::new(&service, outbox.call(), AnswerFormat::Packed);
        let mut response = ResponseBuilder::new(AnswerFormat::Packed);
        pipeline.push(batch).await?;
        while let Some(ready) = pipeline.next().await? {
            response.add(ready, &outbox).await?;
            outbox.call().set_waiting(false);
        }
        Ok(())
    }))
}

pub fn solve_stream(service: Arc<Service>, requests: Requests) -> Body {
    respond(requests.call.clone(), |outbox| async move {
        answer_each(&service, requests, &outbox).await
    })
}

async fn answer_each(
    service: &Service,
    mut requests: Requests,
    outbox: &Outbox<Answers>,
) -> Result<(), Status> {
    let call = outbox.call();
    let mut pipeline = Pipeline::new(service, call, AnswerFormat::Messages);
    let mut response = ResponseBuilder::new(AnswerFormat::Messages);
    let mut draining = pin!(call.draining());
    // How the stream ends, once that is known. What was accepted before is answered first.
    let mut ending = None;
    loop {
        if pipeline.is_empty()
            && let Some(ending) = ending
        {
            return ending;
        }
        call.set_waiting(pipeline.is_empty());
        tokio::select! {
            biased;
            ready = pipeline.next(), if !pipeline.is_empty() => {
                if let Some(ready) = ready? {
                    response.add(ready, outbox).await?;
                }
            }
            request = requests.next(), if ending.is_none() && pipeline.has_room() && !call.is_draining() => {
                call.set_waiting(false);
                ending = match request {
                    Ok(Some(request)) => {
                        let accepted = accept(request, &mut requests, &mut pipeline, &mut response);
                        accepted.await.err().map(|error| Err(error.into()))
                    }
                    Ok(None) => Some(Ok(())),
                    Err(status) => Some(Err(status)),
                };
            }
            () = &mut draining, if ending.is_none() => ending = Some(Err(Error::ShuttingDown.into())),
        }
    }
}

/// Hands the pipeline a request, together with any like it that have arrived too.
async fn accept(
    request: Bytes,
    requests: &mut Requests,
    pipeline: &mut Pipeline<'_>,
    response: &mut ResponseBuilder,
) -> Result<(), Error> {
    let mut joined = JoinedRequests::default();
    let (batch, request_ends) = if joined.add(&request) {
        requests.take_while(|next| joined.add(next));
        joined.finish()?
    } else {
        (Batch::decode(request)?, Vec::new())
    };
    response.split_at(request_ends.into_iter().map(|end| pipeline.accepted + end as u64));
    pipeline.push(batch).await
}
