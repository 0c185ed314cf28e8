//! The `AnalyzeWordList` RPC.

use super::{ask, letters, sendable, spell};
use crate::{
    error::Error,
    proto::{AnalyzeWordListRequest, AnalyzeWordListResponse},
    service::{Service, call::Call, wire::Filtered},
};

pub async fn analyze(
    service: &Service,
    request: AnalyzeWordListRequest,
    call: &Call,
) -> Result<AnalyzeWordListResponse, Error> {
    let list = service.list(call, &request.word_list).await?;
    let analysis =
        ask(service, call, &list, Filtered::by_nothing(request), |request, _, mut solver| {
            let AnalyzeWordListRequest { letters: count, find_longest, .. } = request.fields;
            Box::pin(async move { Ok(solver.analyze(letters(count), find_longest).await) })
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
