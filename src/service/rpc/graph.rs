//! `ExportGraph`.

use std::sync::Arc;

use tonic::body::Body;

use super::ask::{ask, letters};
use crate::{
    engine::{Edges, Numbering},
    error::Error,
    proto::{ExportGraphRequest, ExportGraphResponse},
    service::{Context, Counted, call::respond, wire::WORDS_PER_RESPONSE},
};

/// An edge takes at most 8 bytes, so a response is at most 256 KiB.
const EDGES_PER_RESPONSE: usize = 1 << 15;

/// Each response is worked out only once the one before it has been taken.
pub async fn export(cx: Context, request: Counted<ExportGraphRequest>) -> Result<Body, Error> {
    let (list, letters) = (cx.list(&request.word_list).await?, letters(request.letters));
    Ok(respond(move |outbox| async move {
        let index = &list.index;
        let empty = ExportGraphResponse { version: list.version.to_string(), ..Default::default() };
        let _numbering_bytes = cx.call.count(Numbering::bytes(index, letters), ())?;
        let numbering = ask(&cx, &list, letters, |letters, _, mut solver| {
            Box::pin(async move { solver.number_words(*letters).await })
        });
        let numbering = Arc::new(numbering.await?);

        // A graph of no words still gets a response, for its version.
        let word_count = numbering.len(index);
        for first in (0..word_count.max(1)).step_by(WORDS_PER_RESPONSE) {
            let describe = |number| {
                let word = index.words().shown(numbering.word(index, number));
                (word.to_owned(), numbering.component(index, number))
            };
            let (words, components) =
                (first..word_count).take(WORDS_PER_RESPONSE).map(describe).unzip();
            outbox.send(ExportGraphResponse { words, components, ..empty.clone() }).await;
        }

        let mut after = None;
        loop {
            let question = (numbering.clone(), after);
            let edges = ask(&cx, &list, question, |(numbering, after), _, mut solver| {
                Box::pin(async move { solver.edges(numbering, *after, EDGES_PER_RESPONSE).await })
            });
            let edges = edges.await?;
            after = edges.last();
            if after.is_none() {
                return Ok(());
            }
            let Edges { sources: edge_sources, targets: edge_targets } = edges;
            outbox.send(ExportGraphResponse { edge_sources, edge_targets, ..empty.clone() }).await;
        }
    }))
}
