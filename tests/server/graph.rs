use tonic::{Code, Status, Streaming};

use crate::harness::*;

async fn export(
    api: &Api,
    list: &str,
    letters: u32,
) -> Result<Streaming<ExportGraphResponse>, Status> {
    let request = ExportGraphRequest { word_list: list.into(), letters };
    Ok(api.client().export_graph(request).await?.into_inner())
}

/// Every response, merged into one.
async fn joined(api: &Api, list: &str, letters: u32) -> ExportGraphResponse {
    let (mut parts, mut all) =
        (export(api, list, letters).await.unwrap(), ExportGraphResponse::default());
    while let Some(part) = parts.message().await.unwrap() {
        assert!(part.words.is_empty() || all.edge_sources.is_empty(), "a word came after an edge");
        all.words.extend(part.words);
        all.components.extend(part.components);
        all.edge_sources.extend(part.edge_sources);
        all.edge_targets.extend(part.edge_targets);
        all.version = part.version;
    }
    all
}

#[tokio::test]
async fn one_length_is_numbered_and_divided_into_components_on_its_own() {
    let server = start().await;
    let rules = Rules { add_or_drop_letter: true, ..Rules::default() };
    let list = server.upload(whole("t", "at ate cat cot zoo", &[], rules)).await.unwrap();
    let version = list.word_list.unwrap().version;
    let graph = |words: &[&str], components: &[u32], edges: &[(u32, u32)]| {
        let (edge_sources, edge_targets) = edges.iter().copied().unzip();
        let (words, components, version) = (strings(words), components.to_vec(), version.clone());
        ExportGraphResponse { words, components, edge_sources, edge_targets, version }
    };
    let words = ["at", "ate", "cat", "cot", "zoo"];
    assert_eq!(
        joined(&server, "t", 0).await,
        graph(&words, &[0, 0, 0, 0, 4], &[(0, 1), (0, 2), (2, 3)])
    );
    assert_eq!(joined(&server, "t", 3).await, graph(&words[1..], &[0, 1, 1, 3], &[(1, 2)]));
    assert_eq!(joined(&server, "t", u32::MAX).await, graph(&[], &[], &[]));
    fails(export(&server, "t@0", 0).await, Code::FailedPrecondition, "VERSION_MISMATCH");
}

#[tokio::test]
async fn the_edges_of_a_huge_group_are_made_only_as_they_are_read() {
    let server = start().await;
    let words: Vec<_> = ('\u{4E00}'..).take(20_000).map(String::from).collect();
    server.register("t", &words).await;
    let mut expected = (0..20_000).flat_map(|a| (a + 1..20_000).map(move |b| (a, b)));
    let mut parts = export(&server, "t", 0).await.unwrap();
    let mut read = 0;
    while read < 200_000 {
        let part = parts.message().await.unwrap().unwrap();
        let count = part.edge_sources.len();
        assert!(
            part.edge_sources.into_iter().zip(part.edge_targets).eq(expected.by_ref().take(count))
        );
        read += count;
    }
    drop(parts);
    let cancelled = "calls_total{code=\"CANCELLED\",method=\"ExportGraph\"}";
    eventually(async || server.metric_if_any(cancelled).await == Some(1)).await;
}
