//! The `AnalyzeWordList` RPC.

use crate::{
    error::Error,
    proto::{AnalyzeWordListRequest, AnalyzeWordListResponse},
    service::{
        Context, Counted,
        rpc::ask::{ask, letters, sendable, spell},
    },
};

pub async fn analyze(
    cx: &Context,
    request: Counted<AnalyzeWordListRequest>,
) -> Result<AnalyzeWordListResponse, Error> {
    let list = cx.list(&request.word_list).await?;
    let analysis = ask(cx, &list, request, |request, _, mut solver| {
        let AnalyzeWordListRequest { letters: count, find_longest, .. } = **request;
        Box::pin(async move { solver.analyze(letters(count), find_longest).await })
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
