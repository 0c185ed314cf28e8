//! The RPCs that games use, one to a file, and what their handlers share.

mod analyze;
mod check;
mod explore;
mod fill;
mod puzzles;

use std::sync::Arc;

pub use analyze::analyze;
pub use check::check;
pub use explore::explore;
pub use fill::fill;
use futures_util::future::BoxFuture;
use prost::Message;
pub use puzzles::generate;

use crate::{
    catalog::{Checkout, List},
    engine::{Solver, Word, WordId},
    error::{Error, excerpt},
    limits::{LIMITS, at_most},
    service::{Service, call::Call, wire::Filtered},
};

/// Answers a request about a list, with a solver for that list and the request's filter.
type Answerer<R, T> =
    for<'a> fn(&'a Filtered<R>, &'a List, Solver<'a>) -> BoxFuture<'a, Result<T, Error>>;

/// Runs `answer` on the workers, unless it is so quick that it ends on this thread.
pub async fn ask<R: Send + Sync + 'static, T: Send + 'static>(
    service: &Service,
    call: &Call,
    list: &Arc<List>,
    request: Filtered<R>,
    answer: Answerer<R, T>,
) -> Result<T, Error> {
    let job =
        service.workers.run(call, (list.clone(), request), move |(list, request), mut meter| {
            Box::pin(async move {
                let filter = request.filter.resolve(&list.index, &mut meter).await;
                let mut checkout = Checkout::new(list);
                answer(request, list, checkout.solver(&filter, meter)).await
            })
        });
    job.await?
}

fn find<'a>(
    list: &List,
    field: &str,
    raw: &'a str,
    buffer: &'a mut String,
) -> Result<Word<'a>, Error> {
    Word::find(&list.index, raw, buffer)
        .map_err(|problem| Error::BadWord(format!("{field}: {:?} {problem}", excerpt(raw))))
}

fn find_end(list: &List, raw: &str) -> Result<WordId, Error> {
    find(list, "end", raw, &mut String::new())?
        .id()
        .ok_or_else(|| Error::EndNotInList(excerpt(raw)))
}

pub fn letters(field: u32) -> Option<usize> {
    (field > 0).then_some(field as usize)
}

fn spell<'a>(list: &List, ids: impl IntoIterator<Item = &'a WordId>) -> Vec<String> {
    ids.into_iter().map(|&id| list.index.words().word(id).to_owned()).collect()
}

fn sendable<M: Message>(response: M) -> Result<M, Error> {
    at_most(LIMITS.message_bytes, "bytes in the response", response.encoded_len())?;
    Ok(response)
}
