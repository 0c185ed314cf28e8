//! What the indexing of inline lists takes from other calls.

use crate::{
    edits::{adding, edit},
    harness::*,
};

/// Words of two letters and of many lengths, each with dozens of neighbors.
pub fn dense_words(count: u32) -> Vec<String> {
    (0..count).map(|n| format!("{n:b}")).collect()
}

/// A request that only has these words indexed.
pub fn inline(words: Vec<String>) -> SolveRequest {
    let rules = Some(Rules { add_or_drop_letter: true, anagram: true, ..Rules::default() });
    let inline_list = Some(InlineWordList { words, rules, alphabet: None });
    SolveRequest { inline_list, ..Default::default() }
}

#[tokio::test]
async fn large_inline_lists_hold_up_nothing_else_that_indexes() {
    let server = start().await;
    let (request, mut large) = (inline(dense_words(50_000)), tokio::task::JoinSet::new());
    for (mut client, request) in vec![(server.client(), request); 24] {
        large.spawn(async move { client.solve(request).await.map(drop) });
    }
    eventually(async || server.metric("memory_in_flight_bytes").await > 40 << 20).await;
    server.client().solve(inline(dense_words(4))).await.unwrap();
    server.register("t", &["cat"]).await;
    edit(&server, adding("t", "cot")).await.unwrap();
    assert!(server.metric("open_calls").await > 14, "the small calls waited for the large ones");
    // If they were all indexed at once, the first to end would be refused for want of memory.
    large.join_next().await.unwrap().unwrap().unwrap();
    drop(large);
    eventually(async || server.metric("memory_in_flight_bytes").await == 0).await;
}
