use tonic::{Code, codec::CompressionEncoding};

use crate::harness::*;

#[tokio::test]
async fn repeated_fields_are_counted() {
    let server = start().await;
    let (too_many, word_list) = (vec![String::new(); 100_001], "english".to_owned());
    let filter = Some(WordFilter { avoid: too_many.clone(), max_rarity: None });
    let mut client = server.client();
    for (result, field) in [
        (
            server
                .solve("english", vec![Query::default(); 2_000_000], SolveOptions::default())
                .await
                .map(drop),
            "queries: 2000000",
        ),
        (
            server
                .one(
                    "english",
                    "a",
                    "b",
                    SolveOptions { filter: filter.clone(), ..Default::default() },
                )
                .await
                .map(drop),
            "avoid",
        ),
        (
            client
                .generate_puzzles(GeneratePuzzlesRequest {
                    pick_from: too_many.clone(),
                    ..Default::default()
                })
                .await
                .map(drop),
            "pick_from",
        ),
        (
            client
                .check_ladder(CheckLadderRequest {
                    word_list,
                    words: too_many,
                    ..Default::default()
                })
                .await
                .map(drop),
            "words",
        ),
        (
            client
                .check_ladder(CheckLadderRequest { filter: filter.clone(), ..Default::default() })
                .await
                .map(drop),
            "avoid",
        ),
        (
            client
                .explore(ExploreRequest { filter: filter.clone(), ..Default::default() })
                .await
                .map(drop),
            "avoid",
        ),
        (
            client
                .generate_puzzles(GeneratePuzzlesRequest { filter, ..Default::default() })
                .await
                .map(drop),
            "avoid",
        ),
    ] {
        let message = fails(result, Code::OutOfRange, "LIMIT_EXCEEDED");
        assert!(message.contains(field) && message.contains("100000"), "{message}");
    }
    let most =
        server.solve("english", vec![query("cold", "warm"); 100_000], detail(Detail::Length)).await;
    assert_eq!(most.unwrap().answers.len(), 100_000);
}

#[tokio::test]
async fn no_message_passes_four_mebibytes() {
    let server = start().await;
    let huge = vec![query(&"a".repeat(4 << 20), "b")];
    let request = SolveRequest {
        word_list: "english".into(),
        queries: huge.clone(),
        options: None,
        inline_list: None,
    };
    fails(server.client().solve(request.clone()).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    fails(
        server.client().send_compressed(CompressionEncoding::Zstd).solve(request).await,
        Code::OutOfRange,
        "LIMIT_EXCEEDED",
    );

    let requests = [vec![query("cold", "warm")], huge]
        .map(|queries| batch("english", queries, SolveOptions::default()));
    let mut responses =
        server.client().solve_stream(tokio_stream::iter(requests)).await.unwrap().into_inner();
    assert_eq!(responses.message().await.unwrap().unwrap().answers[0].ladder_length, 5);
    fails(responses.message().await, Code::OutOfRange, "LIMIT_EXCEEDED");

    let line = chain(2000);
    server.register("t", &line).await;
    let answers =
        server.solve("t", vec![query(&line[0], &line[1999]); 300], SolveOptions::default()).await;
    assert!(fails(answers, Code::OutOfRange, "LIMIT_EXCEEDED").contains("SolveStream"));
}

#[tokio::test]
async fn bytes_in_flight_are_bounded_and_small_calls_go_on() {
    let server = start().await;
    // Each stream holds its request for as long as it works on it.
    let mut large = server.heavy_batch().await;
    large.queries[0].begin = "a".repeat(2_000_000);
    let mut streams = tokio::task::JoinSet::new();
    for _ in 0..100 {
        let (requests, mut responses) = server.stream().await;
        requests.send(large.clone()).await.unwrap();
        streams.spawn(async move { responses.message().await });
    }
    let first =
        tokio::time::timeout(std::time::Duration::from_secs(120), streams.join_next()).await;
    let refused = first.expect("256 MiB in flight was never reached").unwrap().unwrap();
    fails(refused, Code::ResourceExhausted, "OVERLOADED");
    assert_eq!(server.length("english", "cold", "warm").await.unwrap(), 5);
    drop(streams);
    eventually(async || server.metric("memory_in_flight_bytes").await == 0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn there_are_at_most_ten_thousand_lists() {
    let server = start().await;
    for n in 1..10_000 {
        server.register(&format!("list-{n}"), &["a"]).await;
    }
    fails(server.upload(parts("one-more", &["a"], true)).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    server.register("list-1", &["b"]).await;
}
