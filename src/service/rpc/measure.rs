//! `MeasureWords`.

use std::{pin::pin, sync::Arc};

use futures_util::{StreamExt, stream};
use tonic::body::Body;

use super::ask::ask;
use crate::{
    engine::{Measures, WordId},
    error::Error,
    proto::{MeasureWordsRequest, MeasureWordsResponse},
    service::{
        Context, Counted,
        call::respond,
        wire::{RawRequest, WORDS_PER_RESPONSE},
    },
};

/// The words that one job measures. Their searches are made 256 at a time in each component, so a
/// larger piece fills its batches better. It also takes longer to give its first figures.
const MIN_PIECE: usize = 256;
const MAX_PIECE: usize = 1 << 14;
/// There are this many pieces for each worker, if they can be, so that the workers end together.
const PIECES_PER_WORKER: usize = 3;

pub async fn measure(
    cx: Context,
    request: Counted<RawRequest<MeasureWordsRequest>>,
) -> Result<Body, Error> {
    let MeasureWordsRequest { ref word_list, all_words, max_ladder_length, .. } = request.fields;
    if all_words && request.words[0].len() > 0 {
        let problem = "it cannot be used with words".to_owned();
        return Err(Error::BadOption { field: "all_words", problem });
    }
    let list = cx.list(word_list).await?;
    let count = if all_words { list.index.words().len() } else { request.words[0].len() };
    let request = Arc::new(request);
    let max_length = if max_ladder_length == 0 { u32::MAX } else { max_ladder_length };
    let threads = cx.service.calls.scheduler.threads();
    let even_share = count.div_ceil(PIECES_PER_WORKER * threads);
    let piece = even_share.next_multiple_of(MIN_PIECE).clamp(MIN_PIECE, MAX_PIECE);
    // This many pieces may have their figures in memory at once.
    let window = cx.call.count((threads + 1) * piece * size_of::<Measures>(), threads + 1)?;

    Ok(respond(move |outbox| async move {
        let empty =
            MeasureWordsResponse { version: list.version.to_string(), ..Default::default() };
        let jobs = stream::iter((0..count).step_by(piece)).map(|first| {
            let question = (request.clone(), first..count.min(first + piece), max_length);
            ask(&cx, &list, question, |(request, range, max_length), _, mut solver| {
                let words = (!request.fields.all_words).then_some(&request.words[0]);
                Box::pin(async move { solver.measure(words, range.clone(), *max_length).await })
            })
        });
        let (mut pieces, mut ids) = (pin!(jobs.buffered(*window)), WordId::up_to(count));
        while let Some(piece) = pieces.next().await {
            for part in piece?.chunks(WORDS_PER_RESPONSE) {
                let mut response = empty.clone();
                for (measures, id) in part.iter().zip(&mut ids) {
                    let word = all_words.then(|| list.index.words().shown(id).to_owned());
                    response.words.extend(word);
                    response.neighbor_counts.push(measures.neighbors);
                    response.reach_counts.push(measures.reach);
                    response.longest_lengths.push(measures.longest_length);
                    response.move_sums.push(measures.move_sum);
                }
                cx.call.log_usage(|usage| usage.queries += part.len() as u64);
                outbox.send(response).await;
            }
        }
        if count == 0 {
            outbox.send(empty).await;
        }
        Ok(())
    }))
}
