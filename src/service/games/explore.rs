//! The `Explore` RPC.

use std::sync::Arc;

use tonic::{Response, Status};

use super::{ResolvedRequest, find, spell};
use crate::{
    catalog::Workspace,
    engine::WordId,
    error::Error,
    proto,
    service::{
        Service, WORDS_PER_RESPONSE,
        call::{Buffer, Call},
        outbox::Responses,
        wire::Filtered,
    },
    work::WorkMeter,
};

impl Service {
    pub async fn explore_word(
        &self,
        request: Filtered<proto::ExploreRequest>,
        call: Arc<Call>,
    ) -> Result<Response<Responses<proto::ExploreResponse>>, Error> {
        let resolved = self.resolve(request, |request| &request.word_list).await?;
        let list = resolved.list.clone();
        let (word, found) =
            self.workers.spawn(move |meter| explore(resolved, meter)).join().await??;
        call.hold(Buffer::Answers, size_of_val(&*found))?;

        Ok(Responses::produced_by(call, |outbox| async move {
            let version = || list.version.to_string();
            let response = |ladder_length, words| proto::ExploreResponse {
                ladder_length,
                words,
                version: version(),
            };
            outbox.send(response(1, vec![word])).await;
            let levels = found.chunk_by(|a, b| a.0 == b.0);
            for part in levels.flat_map(|level| level.chunks(WORDS_PER_RESPONSE)) {
                outbox.send(response(part[0].0, spell(&list, part.iter().map(|(_, id)| id)))).await;
            }
            Ok::<_, Status>(())
        }))
    }
}

/// Returns the word in normal form, and the words that it reaches.
async fn explore(
    resolved: Arc<ResolvedRequest<proto::ExploreRequest>>,
    meter: WorkMeter,
) -> Result<(String, Vec<(u32, WordId)>), Error> {
    let (ResolvedRequest { list, filter, request, .. }, mut buffer) = (&*resolved, String::new());
    let word = find(list, "word", &request.word, &mut buffer)?;
    let max_length =
        if request.max_ladder_length == 0 { u32::MAX } else { request.max_ladder_length };
    let found = Workspace::new(list).solver(filter, meter).explore(word, max_length).await;
    Ok((word.text(&list.index).to_owned(), found))
}
