//! The `AnalyzeWordList` RPC.

use std::sync::Arc;

use super::{ResolvedRequest, letters, sendable, spell};
use crate::{
    catalog::Workspace,
    error::Error,
    proto,
    service::{Service, wire::Filtered},
    work::WorkMeter,
};

impl Service {
    pub async fn analyze(
        &self,
        request: proto::AnalyzeWordListRequest,
    ) -> Result<proto::AnalyzeWordListResponse, Error> {
        let request = Filtered { fields: request, ..Default::default() };
        let resolved = self.resolve(request, |request| &request.word_list).await?;
        sendable(self.workers.spawn(move |meter| analyze(resolved, meter)).join().await?)
    }
}

async fn analyze(
    resolved: Arc<ResolvedRequest<proto::AnalyzeWordListRequest>>,
    meter: WorkMeter,
) -> proto::AnalyzeWordListResponse {
    let ResolvedRequest { list, filter, request, .. } = &*resolved;
    let mut workspace = Workspace::new(list);
    let analysis = workspace
        .solver(filter, meter)
        .analyze(letters(request.letters), request.find_longest)
        .await;
    proto::AnalyzeWordListResponse {
        word_count: analysis.words,
        edge_count: analysis.edges,
        component_count: analysis.components,
        isolated_count: analysis.isolated,
        largest_component_size: analysis.largest_component,
        longest_ladder: spell(list, &analysis.longest_ladder),
        version: list.version.to_string(),
    }
}
