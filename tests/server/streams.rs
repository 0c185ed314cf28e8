use std::time::Duration;

use prost::Message;
use tokio::{task::JoinSet, time::timeout};
use tokio_stream::StreamExt;
use tonic::{Code, Request};

use crate::harness::*;

#[tokio::test]
async fn a_stream_keeps_its_version_until_it_names_the_list_again() {
    let server = start().await;
    let old = server.register("t", &CLASSIC).await;
    let (requests, mut responses) = server.stream().await;
    let mut ask = async |name| {
        requests
            .send(batch(name, vec![query("hit", "cog")], SolveOptions::default()))
            .await
            .unwrap();
        let response = responses.message().await.unwrap().unwrap();
        (response.answers[0].ladder_length, response.version)
    };
    assert_eq!(ask("t").await, (5, old.clone()));
    let new = server.register("t", &["hot", "hog", "cog"]).await;
    assert_eq!([ask("").await, ask("t").await], [(5, old), (4, new.clone())]);
    server.delete("t").await.unwrap();
    assert_eq!(ask("").await, (4, new));
}

#[tokio::test]
async fn answers_keep_their_order_and_come_before_a_failure() {
    let (server, line) = (start().await, chain(1000));
    server.register("t", &line).await;
    // Cheap and dear requests by turns, so that pieces finish out of order and stop short.
    let (mut random, mut expected, mut requests) =
        (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for size in [3000, 0, 1, 20_000, 700, 5, 129, 2000] {
        let (reach, options) = if size % 1000 == 0 && size < 20_000 {
            (1000, Detail::Ladder)
        } else {
            (4, Detail::Length)
        };
        let ends: Vec<_> = (0..size).map(|_| random.usize(..reach)).collect();
        requests.push(batch(
            "t",
            ends.iter().map(|&end| query(&line[0], &line[end])).collect(),
            detail(options),
        ));
        expected.extend(ends.iter().map(|&end| end as u32 + 1));
    }
    requests.push(batch("missing", Vec::new(), SolveOptions::default()));

    let mut responses =
        server.client().solve_stream(tokio_stream::iter(requests)).await.unwrap().into_inner();
    let (mut lengths, mut sizes) = (Vec::new(), Vec::new());
    while lengths.len() < expected.len() {
        let response = responses.message().await.unwrap().unwrap();
        assert_eq!(response.first_query_index, lengths.len() as u64);
        assert!(response.encoded_len() < 5 << 18);
        sizes.push(response.answers.len());
        lengths.extend(response.answers.iter().map(|answer| answer.ladder_length));
    }
    assert!(lengths == expected);
    assert!(
        sizes[0] < 3000 && sizes.windows(6).any(|run| run == [0, 1, 20_000, 700, 5, 129]),
        "{sizes:?}"
    );
    fails(responses.message().await, Code::NotFound, "LIST_NOT_FOUND");
}

#[tokio::test]
async fn an_answered_stream_has_no_bytes_in_flight() {
    let server = start().await;
    let (requests, mut responses) = server.stream().await;
    let queries = vec![query("cold", "warm"); 20_000];
    requests.send(batch("english", queries, SolveOptions::default())).await.unwrap();
    assert_eq!(responses.message().await.unwrap().unwrap().answers.len(), 20_000);
    eventually(async || server.metric("memory_in_flight_bytes").await == 0).await;
    assert_eq!(server.metric("open_calls").await, 1);
}

#[tokio::test]
async fn small_requests_that_arrive_together_each_get_their_own_response() {
    let (server, line) = (start().await, chain(400));
    server.register("t", &line).await;
    server.register("first", &line[..1]).await;
    let (mut random, mut requests, mut expected) = (fastrand::Rng::with_seed(3), vec![], vec![]);
    for _ in 0..60 {
        let list = random.choice(["t", "t", "first"]).unwrap();
        let wanted = random.choice([Detail::Length, Detail::Ladder]).unwrap();
        for _ in 0..random.choice([1, 2, 300]).unwrap() {
            let size = random.choice([0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 5]).unwrap();
            let ends: Vec<_> = (0..size).map(|_| random.usize(1..400)).collect();
            let queries = ends.iter().map(|&end| query(&line[0], &line[end])).collect();
            requests.push(batch(list, queries, detail(wanted)));
            let lengths = ends.iter().map(|&end| if list == "t" { end + 1 } else { 0 });
            let words = |length| if wanted == Detail::Ladder { length } else { 0 };
            expected.push(Vec::from_iter(lengths.map(|length| (length, words(length)))));
        }
    }
    requests.push(batch(
        "t",
        vec![query("a", "b")],
        SolveOptions { detail: 99, ..Default::default() },
    ));

    let mut responses =
        server.client().solve_stream(tokio_stream::iter(requests)).await.unwrap().into_inner();
    let mut answered = 0;
    for expected in expected {
        let response = responses.message().await.unwrap().unwrap();
        let got = response.answers.iter().map(|it| (it.ladder_length as usize, it.ladder.len()));
        assert_eq!((response.first_query_index, Vec::from_iter(got)), (answered, expected));
        answered += response.answers.len() as u64;
    }
    fails(responses.message().await, Code::InvalidArgument, "BAD_OPTION");
}

#[tokio::test]
async fn the_first_request_must_name_a_list() {
    let server = start().await;
    let (requests, mut responses) = server.stream().await;
    requests.send(SolveStreamRequest::default()).await.unwrap();
    fails(responses.message().await, Code::InvalidArgument, "BAD_NAME");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn many_streams_stalled_on_tiny_messages_keep_their_connection() {
    let server = start().await;
    server.register("t", &["a", "b"]).await;
    let mut streams = JoinSet::new();
    for (requests, responses) in
        tokio_stream::iter(0..24).then(|_| server.stream()).collect::<Vec<_>>().await
    {
        streams.spawn(async move {
            let mut sent = 0;
            let next = |sent| SolveStreamRequest {
                word_list: if sent == 0 { "t" } else { "" }.into(),
                queries: vec![query("a", "b")],
                ..Default::default()
            };
            while timeout(Duration::from_secs(2), requests.send(next(sent))).await.is_ok() {
                sent += 1;
                assert!(sent < 1_000_000, "the server never stopped reading");
                // Each message then goes in a frame of its own.
                tokio::task::yield_now().await;
            }
            (sent, responses)
        });
    }
    let stalled = streams.join_all().await;
    assert_eq!(server.length("t", "a", "b").await.unwrap(), 2);
    for (sent, responses) in stalled {
        assert_eq!(
            responses.fold(0, |count, response| count + response.unwrap().answers.len()).await,
            sent
        );
    }
}

#[tokio::test]
async fn a_heavy_stream_lets_others_by_and_stops_when_cancelled() {
    let server = start().await;
    let (requests, responses) = server.stream().await;
    requests.send(server.heavy_batch().await).await.unwrap();
    eventually(async || server.metric("queue_depth").await > 0).await;
    let others = server.solve(
        "english",
        vec![query("cold", "warm"); 1000],
        algorithm(Algorithm::BidirectionalBfs),
    );
    assert_eq!(others.await.unwrap().answers.len(), 1000);
    assert!(
        server.metric("answers_total{outcome=\"OUTCOME_FOUND\"}").await < 50_000,
        "the heavy batch went first"
    );

    drop((requests, responses));
    eventually(async || {
        server.metric("open_calls").await + server.metric("queue_depth").await == 0
    })
    .await;
    assert_eq!(server.metric("calls_total{code=\"CANCELLED\",method=\"SolveStream\"}").await, 1);
    assert!(
        server.metric("answers_total{outcome=\"OUTCOME_FOUND\"}").await < 50_000,
        "the heavy batch was finished"
    );
}

#[tokio::test]
async fn a_deadline_ends_a_stream_that_has_begun() {
    let server = start().await;
    let mut request = Request::new(tokio_stream::iter([server.heavy_batch().await]));
    request.set_timeout(Duration::from_secs(2));
    let responses = server.client().solve_stream(request).await.unwrap().into_inner();
    fails(
        responses.collect::<Result<Vec<_>, _>>().await.map(drop),
        Code::DeadlineExceeded,
        "DEADLINE",
    );
    eventually(async || server.metric("queue_depth").await == 0).await;
}

#[tokio::test]
async fn only_a_client_that_neither_sends_nor_reads_is_idle() {
    let server = start_with(|config| config.idle_timeout = Duration::from_secs(1)).await;
    let (_silent, mut responses) = server.stream().await;
    let (working, mut slow) = server.stream().await;
    working.send(server.heavy_batch().await).await.unwrap();
    fails(responses.message().await, Code::DeadlineExceeded, "STREAM_IDLE");

    let upload =
        tokio_stream::iter(parts("t", &CLASSIC, false)).take(2).chain(tokio_stream::pending());
    fails(server.client().register_word_list(upload).await, Code::DeadlineExceeded, "STREAM_IDLE");
    assert!(
        !matches!(timeout(Duration::from_millis(100), slow.message()).await, Ok(Err(_))),
        "waiting for the server is not idling"
    );
    drop((working, slow));

    let (unread, responses) = server.stream().await;
    while unread
        .send(batch("english", vec![query("cold", "warm"); 5000], SolveOptions::default()))
        .await
        .is_ok()
    {
        if timeout(Duration::from_secs(4), unread.reserve()).await.is_err() {
            break;
        }
    }
    eventually(async || server.metric("open_calls").await == 0).await;
    drop(unread);
    fails(
        responses.collect::<Result<Vec<_>, _>>().await.map(drop),
        Code::DeadlineExceeded,
        "STREAM_IDLE",
    );
}
