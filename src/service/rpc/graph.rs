//! `ExportGraph`.

use std::sync::Arc;

use tonic::{Status, body::Body};

use super::{
    WORDS_PER_RESPONSE,
    games::{ask, letters},
};
use crate::{
    catalog::List,
    engine::{Edges, Numbering},
    proto::{ExportGraphRequest, ExportGraphResponse},
    service::{
        Service,
        call::{Buffer, Outbox, Requests, respond},
        wire::Filtered,
    },
};

/// An edge takes at most 8 bytes, so a response is at most 256 KiB.
const EDGES_PER_RESPONSE: usize = 1 << 15;

pub async fn export(service: Arc<Service>, requests: Requests) -> Result<Body, Status> {
    let (request, call) = requests.only::<ExportGraphRequest>().await?;
    let list = service.list(&call, &request.word_list).await?;
    Ok(respond(call, |outbox| async move {
        send(&service, &list, letters(request.letters), &outbox).await
    }))
}

/// Each response is worked out only once the one before it has been taken.
async fn send(
    service: &Service,
    list: &Arc<List>,
    letters: Option<usize>,
    outbox: &Outbox<ExportGraphResponse>,
) -> Result<(), Status> {
    let (index, call) = (&list.index, outbox.call());
    let empty = ExportGraphResponse { version: list.version.to_string(), ..Default::default() };
    call.hold(Buffer::Answers, Numbering::bytes(index, letters))?;
    let numbering =
        ask(service, call, list, Filtered::by_nothing(letters), |letters, _, mut solver| {
            Box::pin(async move { Ok(solver.number_words(letters.fields).await) })
        });
    let numbering = Arc::new(numbering.await?);

    // A graph of no words still gets a response, for its version.
    let word_count = numbering.len(index);
    for first in (0..word_count.max(1)).step_by(WORDS_PER_RESPONSE) {
        let describe = |number| {
            let word = index.words().word(numbering.word(index, number));
            (word.to_owned(), numbering.component(index, number))
        };
        let (words, components) =
            (first..word_count).take(WORDS_PER_RESPONSE).map(describe).unzip();
        outbox.send(ExportGraphResponse { words, components, ..empty.clone() }).await;
    }

    let mut after = None;
    loop {
        call.set_waiting(false);
        let question = Filtered::by_nothing((numbering.clone(), after));
        let edges = ask(service, call, list, question, |question, _, mut solver| {
            let (numbering, after) = &question.fields;
            Box::pin(async move { Ok(solver.edges(numbering, *after, EDGES_PER_RESPONSE).await) })
        });
        let edges = edges.await?;
        after = edges.last();
        if after.is_none() {
            return Ok(());
        }
        let Edges { sources: edge_sources, targets: edge_targets } = edges;
        outbox.send(ExportGraphResponse { edge_sources, edge_targets, ..empty.clone() }).await;
    }
}
