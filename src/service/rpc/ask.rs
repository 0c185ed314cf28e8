//! Puts one question to a list's solver, and carries words between the wire and the list.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use prost::Message;

use crate::{
    catalog::{Checkout, List},
    engine::{Filter, Solver, Word, WordId},
    error::{Error, excerpt},
    limits::{self, at_most},
    service::{
        Context, Counted,
        wire::{HasWords, RawRequest},
    },
};

/// Answers a question about a list, with a solver for that list.
type Answerer<Q, T> = for<'a> fn(&'a Q, &'a Arc<List>, Solver<'a>) -> BoxFuture<'a, T>;

/// Runs `answer` on the workers, unless it is so quick that it ends on this thread.
pub async fn ask<Q: Send + Sync + 'static, T: Send + 'static>(
    cx: &Context,
    list: &Arc<List>,
    question: Q,
    answer: Answerer<Q, T>,
) -> Result<T, Error> {
    let job = cx.call.run((list.clone(), question), move |(list, question), meter| {
        Box::pin(async move {
            let (filter, mut checkout) = (Filter::default(), Checkout::new(list));
            answer(question, list, checkout.solver(&filter, meter)).await
        })
    });
    job.await
}

/// As [`ask`], on the list that a request names, and with the words that pass its filter.
pub async fn ask_filtered<M: HasWords + 'static, T: Send + 'static>(
    cx: &Context,
    request: Counted<RawRequest<M>>,
    answer: Answerer<RawRequest<M>, Result<T, Error>>,
) -> Result<T, Error> {
    let list = cx.list(request.fields.word_list()).await?;
    let job = cx.call.run((list, request), move |(list, request), mut meter| {
        Box::pin(async move {
            let filter = request.filter.resolve(&list.index, &mut meter).await;
            let mut checkout = Checkout::new(list);
            answer(request, list, checkout.solver(&filter, meter)).await
        })
    });
    job.await?
}

pub fn find<'a>(
    list: &List,
    field: &str,
    raw: &'a str,
    buffer: &'a mut String,
) -> Result<Word<'a>, Error> {
    Word::find(&list.index, raw, buffer)
        .map_err(|problem| Error::BadWord(format!("{field}: {:?} {problem}", excerpt(raw))))
}

pub fn find_end(list: &List, raw: &str) -> Result<WordId, Error> {
    find(list, "end", raw, &mut String::new())?
        .id()
        .ok_or_else(|| Error::EndNotInList(excerpt(raw)))
}

pub fn letters(field: u32) -> Option<usize> {
    (field > 0).then_some(field as usize)
}

pub fn spell<'a>(list: &List, ids: impl IntoIterator<Item = &'a WordId>) -> Vec<String> {
    ids.into_iter().map(|&id| list.index.words().shown(id).to_owned()).collect()
}

pub fn sendable<M: Message>(response: M) -> Result<M, Error> {
    at_most(limits::MESSAGE_BYTES, "bytes in the response", response.encoded_len())?;
    Ok(response)
}
