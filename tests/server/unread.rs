//! Responses that their clients read slowly, or never.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Response;
use http_body_util::BodyExt;
use prost::Message;
use tokio::time::sleep;
use tonic::body::Body;
use tower::ServiceExt;

use crate::{harness::*, http_client::rpc};

/// A request whose answers take over 1 MiB.
fn large() -> SolveRequest {
    SolveRequest {
        word_list: "english".into(),
        queries: vec![query("cold", "warm"); 40_000],
        options: None,
        inline_list: None,
    }
}

/// Calls over HTTP/2, and returns before the response's body is read.
async fn call(server: &Running, method: &str, kind: &str, message: impl Message) -> Response<Body> {
    let mut body = message.encode_to_vec();
    if kind.contains("grpc") {
        body = [&[0][..], &(body.len() as u32).to_be_bytes(), &body].concat();
    }
    if kind.ends_with("text") {
        body = BASE64_STANDARD.encode(body).into();
    }
    let request = rpc(method, &[("content-type", kind), ("accept", kind)], body);
    server.channel.clone().oneshot(request).await.unwrap()
}

#[tokio::test]
async fn an_unread_unary_response_is_counted_until_the_idle_timeout_frees_it() {
    let server = start_with(|config| config.idle_timeout = Duration::from_secs(2)).await;
    for kind in ["application/grpc", "application/grpc-web-text", "application/proto"] {
        let response = call(&server, "Solve", kind, large()).await;
        eventually(async || server.metric("memory_in_flight_bytes").await > 1 << 20).await;
        eventually(async || server.metric("open_calls").await == 0).await;
        assert_eq!(server.metric("memory_in_flight_bytes").await, 0, "{kind}");
        assert!(response.into_body().collect().await.is_err(), "{kind}: it looked complete");
    }
}

#[tokio::test]
async fn a_client_that_reads_slowly_is_not_idle() {
    let server = start_with(|config| config.idle_timeout = Duration::from_secs(2)).await;
    let mut body = call(&server, "Solve", "application/proto", large()).await.into_body();
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let data = frame.unwrap().into_data().unwrap();
        sleep(Duration::from_micros(3 * data.len() as u64)).await;
        bytes.extend(data);
    }
    assert_eq!(SolveResponse::decode(&bytes[..]).unwrap().answers.len(), 40_000);
}

#[tokio::test]
async fn an_unread_stream_in_text_is_counted() {
    let server = start().await;
    let words: Vec<_> = (0..1000).map(|n| format!("{n:a>1000}")).collect();
    server.register("t", &words).await;
    let request = ExportWordListRequest { name: "t".into() };
    let response = call(&server, "ExportWordList", "application/grpc-web-text", request).await;
    eventually(async || server.metric("memory_in_flight_bytes").await > 1_000_000).await;

    let text = response.into_body().collect().await.unwrap().to_bytes();
    let bytes: Vec<_> =
        text.chunks(4).flat_map(|group| BASE64_STANDARD.decode(group).unwrap()).collect();
    let length = u32::from_be_bytes(bytes[1..5].try_into().unwrap()) as usize;
    assert_eq!(ExportWordListResponse::decode(&bytes[5..][..length]).unwrap().words.len(), 1000);
}
