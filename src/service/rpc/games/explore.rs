//! The `Explore` RPC.

use tonic::{Status, body::Body};

use super::{ask, find, spell};
use crate::{
    engine::Word,
    proto::{ExploreRequest, ExploreResponse},
    service::{
        Service,
        call::{Buffer, Requests, respond},
        rpc::WORDS_PER_RESPONSE,
        wire::Filtered,
    },
};

pub async fn explore(service: &Service, requests: Requests) -> Result<Body, Status> {
    let (request, call) = requests.only::<Filtered<ExploreRequest>>().await?;
    let list = service.list(&call, &request.fields.word_list).await?;
    let explored = ask(service, &call, &list, request, |request, list, mut solver| {
        Box::pin(async move {
            let (ExploreRequest { word, max_ladder_length, .. }, mut buffer) =
                (&request.fields, String::new());
            solver.meter.spend(Word::cost(&list.index, word)).await;
            let word = find(list, "word", word, &mut buffer)?;
            let max_length = if *max_ladder_length == 0 { u32::MAX } else { *max_ladder_length };
            Ok((word.text(&list.index).to_owned(), solver.explore(word, max_length).await))
        })
    });
    let (word, found) = explored.await?;
    call.hold(Buffer::Answers, size_of_val(&*found))?;

    Ok(respond(call, |outbox| async move {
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
