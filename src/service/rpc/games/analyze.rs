//! The `AnalyzeWordList` RPC.

use crate::{
    error::Error,
    proto::{AnalyzeWordListRequest, AnalyzeWordListResponse},
    service::{
        Service,
        call::Call,
        in_flight::Counted,
        rpc::ask::{ask, letters, sendable, spell},
    },
};

pub async fn analyze(
    service: &Service,
    request: Counted<AnalyzeWordListRequest>,
    call: &Call,
) -> Result<AnalyzeWordListResponse, Error> {
    let list = service.list(call, &request.word_list).await?;
    let analysis = ask(service, call, &list, request, |request, _, mut solver| {
        Box::pin(
            async move { solver.analyze(letters(request.letters), request.find_longest).await },
        )
    });
    let analysis = analysis.await?;
    sendable(AnalyzeWordListResponse {
        word_count: analysis.words,
        edge_count: analysis.edges,
        component_count: analysis.components,
        isolated_count: analysis.isolated,
        largest_component_size: analysis.largest_component,
        longest_ladder: spell(&list, &analysis.longest_ladder),
        version: list.version.to_string(),
    })
}
