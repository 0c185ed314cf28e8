//! What becomes of each kind of open call when its token is revoked.

use http_body_util::BodyExt;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::ServiceExt;

use crate::{
    harness::*,
    http_client::{read_error, rpc},
};

async fn open_calls(server: &Running, count: u64) {
    eventually(async || server.metric("open_calls").await == count).await;
}

#[tokio::test]
async fn an_idle_stream_ends_as_soon_as_its_token_will_not_do() {
    let request = batch("english", vec![query("cold", "warm")], SolveOptions::default());
    for (before, admins, readers, goes_on) in [
        (&["old"][..], &["new", "old"][..], &[][..], true),
        (&["old"], &["new"], &["old"], true),
        (&["old"], &["new"], &[], false),
        (&["old"], &[], &[], false),
        (&[], &["new"], &[], false),
    ] {
        let credentials = tokens(before, &[]);
        let server = start_with_credentials(credentials.clone(), |_| {}).await;
        let (requests, to_send) = mpsc::channel(1);
        let stream =
            server.client().solve_stream(bearing("old", ReceiverStream::new(to_send))).await;
        let mut responses = stream.unwrap().into_inner();
        requests.send(request.clone()).await.unwrap();
        responses.message().await.unwrap();

        credentials.set_tokens(Some(&numbered(admins)), Some(&numbered(readers))).unwrap();
        if goes_on {
            requests.send(request.clone()).await.unwrap();
            assert_eq!(responses.message().await.unwrap().unwrap().answers[0].ladder_length, 5);
        } else {
            open_calls(&server, 0).await;
            fails(responses.message().await, Code::Unauthenticated, "BAD_TOKEN");
        }
    }
}

#[tokio::test]
async fn an_upload_ends_once_its_token_is_revoked_or_may_only_read() {
    for (readers, code, reason) in [
        (&[][..], Code::Unauthenticated, "BAD_TOKEN"),
        (&["old"], Code::PermissionDenied, "READ_ONLY_TOKEN"),
    ] {
        for commits in [false, true] {
            let credentials = tokens(&["old"], readers);
            let server = start_with_credentials(credentials.clone(), |_| {}).await;
            let ((sender, to_send), mut client) = (mpsc::channel(1), server.client());
            let revoke = async {
                let [first, words, commit] = parts("t", &CLASSIC, true).try_into().unwrap();
                sender.send(first).await.unwrap();
                sender.send(words).await.unwrap();
                open_calls(&server, 1).await;
                credentials.set_admin_tokens(&numbered(&["new"])).unwrap();
                if commits {
                    // The upload may have ended already.
                    let _ = sender.send(commit).await;
                }
            };
            let upload = client.register_word_list(bearing("old", ReceiverStream::new(to_send)));
            fails(tokio::join!(upload, revoke).0, code, reason);
            assert_eq!(server.metric("lists").await, 1);
        }
    }
}

#[tokio::test]
async fn a_call_ends_in_the_middle_of_its_work_or_of_its_body() {
    let credentials = tokens(&[], &[]);
    let server = start_with_credentials(credentials.clone(), |_| {}).await;
    let SolveStreamRequest { word_list, queries, options, .. } = server.heavy_batch().await;
    let heavy = SolveRequest { word_list, queries, options, inline_list: None };
    credentials.set_read_tokens(&numbered(&["old"])).unwrap();

    let unsent = server.begin_post("authorization: Bearer old\r\n", 2).await;
    let headers = [("content-type", "application/proto"), ("authorization", "Bearer old")];
    let mut client = server.client();
    let revoke = async {
        open_calls(&server, 3).await;
        credentials.set_read_tokens(&[]).unwrap();
    };
    let connect = server.post("Solve", &headers, heavy.encode_to_vec());
    let (grpc, connect, ()) = tokio::join!(client.solve(bearing("old", heavy)), connect, revoke);
    fails(grpc, Code::Unauthenticated, "BAD_TOKEN");
    assert_eq!(connect.status(), 401);
    assert!(read_error(unsent).await.contains("BAD_TOKEN"));
}

#[tokio::test]
async fn a_response_ends_unfinished_even_if_nobody_is_reading_it() {
    let credentials = tokens(&[], &[]);
    let server = start_with_credentials(credentials.clone(), |_| {}).await;
    server.register("t", &Vec::from_iter((0..5000).map(|n| format!("{n:a>1000}")))).await;
    credentials.set_read_tokens(&numbered(&["old"])).unwrap();

    let (words, mut client) = (vec!["cold".to_owned(); 50_000], server.client());
    let (word_list, begins, ends) = ("english".to_owned(), words.clone(), words);
    let options = Some(detail(Detail::Length));
    let matrix = SolvePackedRequest { word_list, begins, ends, options, matrix: true };
    let matrix = client.solve_packed(bearing("old", matrix)).await.unwrap().into_inner();
    let list = ExportWordListRequest { name: "t".into() };
    let export = client.export_word_list(bearing("old", list.clone())).await.unwrap().into_inner();
    let call = async |method, kind, body: Vec<u8>| {
        let request = rpc(method, &[("content-type", kind), ("authorization", "Bearer old")], body);
        server.channel.clone().oneshot(request).await.unwrap().into_body()
    };
    let framed = [&[0, 0, 0, 0, list.encoded_len() as u8], &list.encode_to_vec()[..]].concat();
    let web = call("ExportWordList", "application/grpc-web", framed).await;
    let (word_list, queries) = ("english".into(), vec![query("cold", "warm"); 40_000]);
    let large = SolveRequest { word_list, queries, ..Default::default() };
    let unary = call("Solve", "application/proto", large.encode_to_vec()).await;
    let mut health = HealthClient::new(server.channel.clone());
    let mut watch = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    watch.message().await.unwrap();
    open_calls(&server, 4).await;

    credentials.set_read_tokens(&[]).unwrap();
    open_calls(&server, 0).await;
    let matrix = matrix.map(|part| part.map(drop)).collect::<Result<(), _>>().await;
    let export = export.map(|part| part.map(drop)).collect::<Result<(), _>>().await;
    fails(matrix, Code::Unauthenticated, "BAD_TOKEN");
    fails(export, Code::Unauthenticated, "BAD_TOKEN");
    let web = web.collect().await.unwrap().to_bytes();
    assert!(web.len() < 5_000_000 && String::from_utf8_lossy(&web).contains("grpc-status:16"));
    assert!(unary.collect().await.is_err(), "it looked complete");
    // A health watch needs no token, so it lasts until the shutdown.
    server.stop.send(()).unwrap();
    assert!(watch.message().await.unwrap().is_some());
}
