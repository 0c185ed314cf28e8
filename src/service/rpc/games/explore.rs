//! The `Explore` RPC.

use tonic::body::Body;

use crate::{
    engine::Word,
    error::Error,
    proto::{ExploreRequest, ExploreResponse},
    service::{
        Context, Counted,
        call::respond,
        rpc::ask::{ask_filtered, find, spell},
        wire::{RawRequest, WORDS_PER_RESPONSE},
    },
};

pub async fn explore(
    cx: &Context,
    request: Counted<RawRequest<ExploreRequest>>,
) -> Result<Body, Error> {
    let explored = ask_filtered(cx, request, |request, list, mut solver| {
        Box::pin(async move {
            let (ExploreRequest { word, max_ladder_length, .. }, mut buffer) =
                (&request.fields, String::new());
            solver.meter.spend(Word::cost(&list.index, word)).await;
            let word = find(list, "word", word, &mut buffer)?;
            let max_length = if *max_ladder_length == 0 { u32::MAX } else { *max_ladder_length };
            let found = solver.explore(word, max_length).await;
            Ok((list.clone(), word.text(&list.index).to_owned(), found))
        })
    });
    let (list, word, found) = explored.await?;
    let found = cx.call.count(size_of_val(&*found), found)?;

    Ok(respond(|outbox| async move {
        let response = |ladder_length, words| ExploreResponse {
            ladder_length,
            words,
            version: list.version.to_string(),
        };
        outbox.send(response(1, vec![word])).await;
        let levels = found.chunk_by(|a, b| a.0 == b.0);
        for part in levels.flat_map(|level| level.chunks(WORDS_PER_RESPONSE)) {
            outbox.send(response(part[0].0, spell(&list, part.iter().map(|(_, id)| id)))).await;
        }
        Ok(())
    }))
}
