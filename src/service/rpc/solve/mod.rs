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
    catalog::{Catalog, List},
    error::Error,
    limits::{self, at_most},
    service::{
        Context,
        call::{Outbox, Requests, respond},
        in_flight::{Counted, Reservation, overloaded},
        wire::{
            AnswerFormat, Answers, Batch, Decode, JoinedRequests, PackedBatch, UnaryBatch,
            bytes_len, rules,
        },
    },
};

pub async fn solve(cx: &Context, request: Counted<UnaryBatch>) -> Result<Answers, Error> {
    let (batch, inline_list) = index_inline_list(cx, request).await?;
    let mut pipeline = Pipeline::new(cx, inline_list);
    let mut reservation = Reservation::default();
    let mut response = ResponseBuilder::new(AnswerFormat::Messages);
    pipeline.push(batch).await?;
    loop {
        let ready = pipeline.next().await?.ok_or(Error::Internal)?;
        response.append(ready.bytes, ready.answered);
        let size = response.bytes + bytes_len(ready.version.len());
        let what = "bytes of answers to one Solve (SolveStream has no such limit)";
        at_most(limits::MESSAGE_BYTES, what, size)?;
        reservation.resize(cx.call.budget(), size)?;
        if ready.ends_request {
            return Ok(Answers { _reservation: reservation, ..response.take(ready.version) });
        }
    }
}

/// Returns a request's batch, which is then the pipeline's to count, and its list if it brings one.
/// That list counts as in flight, so a caller who may only read cannot evict any distances.
async fn index_inline_list(
    cx: &Context,
    Counted(UnaryBatch { batch, inline_list }, _reservation): Counted<UnaryBatch>,
) -> Result<(Batch, Option<Arc<List>>), Error> {
    let Some((list, words)) = inline_list else { return Ok((batch, None)) };
    if !batch.word_list.is_empty() {
        let problem = "set either this or word_list, and not both".to_owned();
        return Err(Error::BadOption { field: "inline_list", problem });
    }
    let rules =
        rules::from_wire(list.rules.unwrap_or_default(), list.alphabet.unwrap_or_default())?;
    let size = words.spans.iter().map(|word| word.len as usize + 1).sum();
    let budget = cx.call.budget().clone();
    let indexed = cx.call.run_blocking(size, move |cancel| {
        Catalog::index_for_one_call(&words, rules, &budget, cancel)
    });
    match Box::pin(indexed).await {
        Err(Error::OutOfMemory(full)) => Err(overloaded(full)),
        list => Ok((batch, Some(list?))),
    }
}

pub fn solve_packed(cx: Context, request: Counted<PackedBatch>) -> Body {
    respond(|outbox| async move {
        let mut pipeline = Pipeline::new(&cx, None);
        let mut response = ResponseBuilder::new(AnswerFormat::Packed);
        pipeline.push(request.into_inner().0).await?;
        while let Some(ready) = pipeline.next().await? {
            response.add(ready, &outbox).await?;
        }
        Ok(())
    })
}

pub async fn solve_stream(
    cx: Context,
    mut requests: Requests,
    outbox: Outbox<Answers>,
) -> Result<(), Status> {
    let mut pipeline = Pipeline::new(&cx, None);
    let mut response = ResponseBuilder::new(AnswerFormat::Messages);
    let mut draining = pin!(cx.call.drain_started());
    // How the stream ends, once that is known. What was accepted before is answered first.
    let mut ending = None;
    loop {
        let is_idle = pipeline.is_empty();
        if is_idle && let Some(ending) = ending {
            return ending;
        }
        tokio::select! {
            biased;
            ready = pipeline.next(), if !is_idle => {
                if let Some(ready) = ready? {
                    response.add(ready, &outbox).await?;
                }
            }
            request = requests.next(is_idle), if ending.is_none() && pipeline.has_room() && !cx.call.is_draining() => {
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
