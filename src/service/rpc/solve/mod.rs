//! `Solve`, `SolveStream` and `SolvePacked`, which share one pipeline.

mod options;
mod pipeline;
mod request;
mod response;

use std::{pin::pin, sync::Arc};

use bytes::Bytes;
use bytesize::ByteSize;
pub use options::max_ladders;
use pipeline::Pipeline;
use response::ResponseBuilder;
use tonic::{Status, body::Body};

use crate::{
    catalog::List,
    engine::word::RawWords,
    error::Error,
    limits::{LIMITS, at_most},
    proto::InlineWordList,
    service::{
        Service,
        call::{Buffer, Call, Outbox, Requests, respond},
        wire::{
            AnswerFormat, Answers, Batch, Decode, JoinedRequests, PackedBatch, UnaryBatch,
            bytes_len, rules,
        },
    },
};

pub async fn solve(service: &Service, request: UnaryBatch, call: &Call) -> Result<Answers, Error> {
    let UnaryBatch { batch, inline_list } = request;
    let mut pipeline = Pipeline::new(service, call, AnswerFormat::Messages);
    if let Some((list, words)) = inline_list {
        if !batch.word_list.is_empty() {
            let problem = "set either this or word_list, and not both".to_owned();
            return Err(Error::BadOption { field: "inline_list", problem });
        }
        pipeline.list = Some(Box::pin(index_inline(service, list, words)).await?);
    }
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

/// An inline list counts as in flight, so a caller who may only read cannot evict any distances.
async fn index_inline(
    service: &Service,
    list: InlineWordList,
    words: RawWords,
) -> Result<Arc<List>, Error> {
    let rules =
        rules::from_wire(list.rules.unwrap_or_default(), list.alphabet.unwrap_or_default())?;
    let indexed = service.catalog.index_for_one_call(words, rules, service.calls.in_flight.clone());
    indexed.await.map_err(|error| match error {
        Error::OutOfMemory(full) => {
            Error::Overloaded(format!("{} in flight", ByteSize(full.limit as u64)))
        }
        other => other,
    })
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
