//! `ExportGraph`.

use std::sync::Arc;

use tonic::Status;

use super::{Service, WORDS_PER_RESPONSE, call::Buffer, outbox::Outbox};
use crate::{
    catalog::{List, Workspace},
    engine::{Edges, Filter, Numbering},
    proto::ExportGraphResponse,
};

/// An edge takes at most 8 bytes, so a response is at most 256 KiB.
const EDGES_PER_RESPONSE: usize = 1 << 15;

impl Service {
    /// Each response is worked out only once the one before it has been taken.
    pub async fn send_graph(
        &self,
        list: Arc<List>,
        letters: Option<usize>,
        outbox: &Outbox<ExportGraphResponse>,
    ) -> Result<(), Status> {
        let index = &list.index;
        let empty = ExportGraphResponse { version: list.version.to_string(), ..Default::default() };
        outbox.call().hold(Buffer::Answers, Numbering::bytes(index, letters))?;
        let numbering = Arc::new(self.number_words(&list, letters).await?);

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
            outbox.call().set_waiting(false);
            let edges = self.edges(&list, &numbering, after).await?;
            after = edges.last();
            if after.is_none() {
                return Ok(());
            }
            let Edges { sources: edge_sources, targets: edge_targets } = edges;
            outbox.send(ExportGraphResponse { edge_sources, edge_targets, ..empty.clone() }).await;
        }
    }

    async fn number_words(
        &self,
        list: &Arc<List>,
        letters: Option<usize>,
    ) -> Result<Numbering, Status> {
        let list = list.clone();
        let mut task = self.workers.spawn(move |meter| async move {
            Workspace::new(&list).solver(&Filter::default(), meter).number_words(letters).await
        });
        Ok(task.join().await?)
    }

    async fn edges(
        &self,
        list: &Arc<List>,
        numbering: &Arc<Numbering>,
        after: Option<(u32, u32)>,
    ) -> Result<Edges, Status> {
        let (list, numbering) = (list.clone(), numbering.clone());
        let mut task = self.workers.spawn(move |meter| async move {
            let (mut workspace, filter) = (Workspace::new(&list), Filter::default());
            workspace.solver(&filter, meter).edges(&numbering, after, EDGES_PER_RESPONSE).await
        });
        Ok(task.join().await?)
    }
}
