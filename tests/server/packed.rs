use prost::Message;
use tonic::{Code, Status, Streaming};

use crate::harness::*;

fn request(
    list: &str,
    begins: &[String],
    ends: &[String],
    options: SolveOptions,
) -> SolvePackedRequest {
    let (begins, ends, options) = (begins.to_vec(), ends.to_vec(), Some(options));
    SolvePackedRequest { word_list: list.into(), begins, ends, matrix: true, options }
}

async fn open(
    server: &Api,
    request: SolvePackedRequest,
) -> Result<Streaming<SolvePackedResponse>, Status> {
    Ok(server.client().solve_packed(request).await?.into_inner())
}

/// Every response, checked to follow on from the one before and to hold whole ladders.
async fn solve(
    server: &Api,
    request: SolvePackedRequest,
) -> Result<Vec<SolvePackedResponse>, Status> {
    let (mut stream, mut responses, mut answered) = (open(server, request).await?, Vec::new(), 0);
    while let Some(response) = stream.message().await? {
        let words = response.ladder_lengths.iter().sum::<u32>() as usize;
        assert!([0, words].contains(&response.ladder_words.len()));
        assert!(response.encoded_len() < 5 << 18 && response.version.len() == 32);
        assert_eq!(response.first_query_index, answered);
        answered += response.ladder_lengths.len() as u64;
        responses.push(response);
    }
    Ok(responses)
}

fn lengths(responses: &[SolvePackedResponse]) -> Vec<u32> {
    responses.iter().flat_map(|response| response.ladder_lengths.clone()).collect()
}

#[tokio::test]
async fn pairs_and_matrices_give_what_solve_gives() {
    let server = start().await;
    let listed = server.export("english").await.into_iter().map(|(word, _)| word);
    let mut words: Vec<_> = listed.filter(|word| word.len() == 4).step_by(30).collect();
    words.extend(strings(&[" COLD", "wxrm", "", "stone", "a\tb"]));
    let filter = Some(WordFilter { avoid: words[..20].to_vec(), max_rarity: Some(40) });
    let (begins, ends): (Vec<_>, Vec<_>) =
        words.iter().flat_map(|begin| words.iter().map(|end| (begin.clone(), end.clone()))).unzip();
    for options in [
        SolveOptions::default(),
        detail(Detail::Length),
        SolveOptions { prefer_common: true, filter: filter.clone(), ..Default::default() },
        SolveOptions { filter, ..detail(Detail::Length) },
        algorithm(Algorithm::BidirectionalBfs),
    ] {
        let queries = begins.iter().zip(&ends).map(|(begin, end)| query(begin, end)).collect();
        let answers = server.solve("english", queries, options.clone()).await.unwrap().answers;
        let pairs = request("english", &begins, &ends, options.clone());
        for request in [
            request("english", &words, &words, options),
            SolvePackedRequest { matrix: false, ..pairs },
        ] {
            let responses = solve(&server, request).await.unwrap();
            assert!(lengths(&responses).into_iter().eq(answers.iter().map(|it| it.ladder_length)));
            let ladders = responses.iter().flat_map(|response| &response.ladder_words);
            assert!(ladders.eq(answers.iter().flat_map(|answer| &answer.ladder)));
        }
    }
}

#[tokio::test]
async fn a_large_matrix_comes_in_order_in_several_responses() {
    let (server, line) = (start().await, chain(900));
    server.register("t", &line).await;
    let responses =
        solve(&server, request("t", &line, &line[..700], detail(Detail::Length))).await.unwrap();
    let expected =
        (0..900_u32).flat_map(|row| (0..700).map(move |column| row.abs_diff(column) + 1));
    assert!(responses.len() > 2 && lengths(&responses).into_iter().eq(expected));
}

#[tokio::test]
async fn an_unread_matrix_waits_and_a_cancelled_one_stops() {
    let server = start().await;
    let words = vec!["cold".to_owned(); 100_000];
    let mut stream =
        open(&server, request("english", &words, &words, detail(Detail::Length))).await.unwrap();
    assert_eq!(stream.message().await.unwrap().unwrap().ladder_lengths[0], 1);
    eventually(async || server.metric("queue_depth").await == 0).await;
    assert!(server.metric("answers_total{outcome=\"OUTCOME_FOUND\"}").await < 20_000_000);
    drop(stream);
    eventually(async || {
        server.metric("open_calls").await + server.metric("memory_in_flight_bytes").await == 0
    })
    .await;
}

#[tokio::test]
async fn an_empty_request_is_answered_and_a_wrong_one_is_named() {
    let (server, words) = (start().await, strings(&["cold", "warm"]));
    for (begins, ends) in [(&words[..], &[][..]), (&[], &words)] {
        let responses =
            solve(&server, request("english", begins, ends, detail(Detail::Length))).await.unwrap();
        assert_eq!((responses.len(), lengths(&responses)), (1, vec![]));
    }
    let plain = request("english", &words, &words[..1], SolveOptions::default());
    let too_many = vec![String::new(); 100_001];
    for (request, code, reason, field) in [
        (
            SolvePackedRequest { matrix: false, ..plain.clone() },
            Code::InvalidArgument,
            "BAD_OPTION",
            "ends",
        ),
        (
            SolvePackedRequest { options: Some(detail(Detail::Count)), ..plain.clone() },
            Code::InvalidArgument,
            "BAD_OPTION",
            "detail",
        ),
        (
            SolvePackedRequest { begins: too_many, ..plain },
            Code::OutOfRange,
            "LIMIT_EXCEEDED",
            "begins",
        ),
    ] {
        assert!(fails(solve(&server, request).await, code, reason).contains(field));
    }
}

#[tokio::test]
async fn a_ladder_too_large_to_send_ends_the_call_after_the_answers_before_it() {
    let server = start().await;
    let line: Vec<_> =
        chain(1100).iter().map(|word| format!("{word}{}", "-".repeat(1000))).collect();
    server.register("t", &line).await;
    let ends = [2, 1099, 3].map(|at| line[at].clone());
    let mut stream =
        open(&server, request("t", &line[..1], &ends, SolveOptions::default())).await.unwrap();
    assert_eq!(stream.message().await.unwrap().unwrap().ladder_lengths, [3]);
    fails(stream.message().await, Code::OutOfRange, "LIMIT_EXCEEDED");
}

fn columns(list: &str, begins: &[String], ends: &[String], wanted: Detail) -> SolveStreamRequest {
    SolveStreamRequest {
        begins: begins.to_vec(),
        ends: ends.to_vec(),
        ..batch(list, Vec::new(), detail(wanted))
    }
}

#[tokio::test]
async fn each_request_of_a_stream_is_answered_in_its_own_form() {
    let (server, line, mut random) = (start().await, chain(300), fastrand::Rng::with_seed(1));
    server.register("t", &line).await;
    let (mut requests, mut expected) = (Vec::new(), Vec::new());
    for size in [3000].into_iter().chain([0, 1, 1, 1, 2, 5].repeat(40)).chain([20_000]) {
        let (is_columns, wants_ladders) =
            (size > 5 || random.bool(), size == 3000 || size <= 5 && random.bool());
        let wanted = if wants_ladders { Detail::Ladder } else { Detail::Length };
        let places = Vec::from_iter((0..size).map(|_| random.usize(..300)));
        let ends = Vec::from_iter(places.iter().map(|&at| line[at].clone()));
        requests.push(if is_columns {
            columns("t", &vec![line[0].clone(); size], &ends, wanted)
        } else {
            batch("t", ends.iter().map(|end| query(&line[0], end)).collect(), detail(wanted))
        });
        expected.push((is_columns, wants_ladders, places));
    }
    let mut responses =
        server.client().solve_stream(tokio_stream::iter(requests)).await.unwrap().into_inner();
    let mut answered = 0;
    for (is_columns, wants_ladders, places) in expected {
        let (mut lengths, mut words, mut parts) = (Vec::new(), Vec::new(), 0);
        while parts == 0 || lengths.len() < places.len() {
            let response = responses.message().await.unwrap().unwrap();
            assert_eq!(response.first_query_index, (answered + lengths.len()) as u64);
            assert!(response.encoded_len() < 5 << 18 && response.version.len() == 32);
            let in_columns = response.ladder_lengths.iter().sum::<u32>() as usize;
            assert!(if is_columns { response.answers.is_empty() } else { in_columns == 0 });
            assert_eq!(response.ladder_words.len(), if wants_ladders { in_columns } else { 0 });
            lengths.extend(
                response.answers.iter().map(|it| it.ladder_length).chain(response.ladder_lengths),
            );
            words.extend(
                response.answers.into_iter().flat_map(|it| it.ladder).chain(response.ladder_words),
            );
            parts += 1;
        }
        assert!(lengths.into_iter().eq(places.iter().map(|&at| at as u32 + 1)));
        assert!(!wants_ladders || words.iter().eq(places.iter().flat_map(|&at| &line[..=at])));
        assert_eq!(parts > 1, places.len() == 3000, "only answers that pass 1 MiB are split");
        answered += places.len();
    }
    assert!(responses.message().await.unwrap().is_none());
}

#[tokio::test]
async fn columns_keep_the_version_of_their_stream_until_it_names_the_list_again() {
    let server = start().await;
    let old = server.register("t", &CLASSIC).await;
    let (requests, mut responses) = server.stream().await;
    let (begins, ends) = (strings(&["HIT", "", "hit"]), strings(&["cog", "cog", "fox"]));
    let mut ask = async |name: &str| {
        requests.send(columns(name, &begins, &ends, Detail::Length)).await.unwrap();
        let response = responses.message().await?.unwrap();
        Ok::<_, Status>((response.ladder_lengths, response.version))
    };
    assert_eq!(ask("t").await.unwrap(), (vec![5, 0, 0], old.clone()));
    let new = server.register("t", &["hot", "hog", "cog"]).await;
    assert_eq!(ask("").await.unwrap(), (vec![5, 0, 0], old.clone()));
    assert_eq!(ask("t").await.unwrap(), (vec![4, 0, 0], new));
    fails(ask(&format!("t@{old}")).await, Code::FailedPrecondition, "VERSION_MISMATCH");
}

#[tokio::test]
async fn wrong_columns_end_a_stream_after_the_answers_before_them() {
    let (server, words) = (start().await, strings(&["cold", "warm"]));
    let line = Vec::from_iter(chain(1100).iter().map(|word| format!("{word}{}", "-".repeat(1000))));
    server.register("long", &line).await;
    let (plain, too_many) =
        (columns("english", &words, &words, Detail::Length), vec![String::new(); 100_001]);
    let (bad, over) = ((Code::InvalidArgument, "BAD_OPTION"), (Code::OutOfRange, "LIMIT_EXCEEDED"));
    let queries = vec![query("cold", "warm")];
    for (request, (code, reason), cause) in [
        (SolveStreamRequest { queries: queries.clone(), ..plain.clone() }, bad, "not both"),
        (SolveStreamRequest { queries, begins: Vec::new(), ..plain.clone() }, bad, "not both"),
        (columns("", &words, &words[..1], Detail::Length), bad, "1 for 2 begins"),
        (columns("", &[], &words, Detail::Length), bad, "2 for 0 begins"),
        (columns("", &words, &words, Detail::Count), bad, "detail"),
        (columns("", &words, &words, Detail::AllLadders), bad, "detail"),
        (columns("", &too_many, &too_many, Detail::Length), over, "begins"),
        (columns("", &words, &too_many, Detail::Length), over, "ends"),
        (columns("long", &line[..1], &line[1099..], Detail::Ladder), over, "one ladder"),
    ] {
        let requests = tokio_stream::iter([plain.clone(), request]);
        let mut responses = server.client().solve_stream(requests).await.unwrap().into_inner();
        assert_eq!(responses.message().await.unwrap().unwrap().ladder_lengths, [1, 1]);
        let mut next = responses.message().await;
        if next.as_ref().is_ok_and(|it| it.as_ref().is_some_and(|it| it.ladder_lengths.is_empty()))
        {
            next = responses.message().await;
        }
        let message = fails(next, code, reason);
        assert!(message.contains(cause), "{message}");
    }
}
