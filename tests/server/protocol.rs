use std::convert::Infallible;

use bytes::Bytes;
use http_body::Frame;
use http_body_util::{Full, StreamBody};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio_stream::StreamExt;
use tonic::{
    Code, Request, Status, Streaming,
    body::Body,
    client::Grpc,
    codec::{Codec, CompressionEncoding},
};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_prost::ProstCodec;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, ServerReflectionResponse, server_reflection_request::MessageRequest,
    server_reflection_response::MessageResponse,
};
use tower::Service;

use crate::harness::*;

const ENCODINGS: [CompressionEncoding; 3] =
    [CompressionEncoding::Gzip, CompressionEncoding::Deflate, CompressionEncoding::Zstd];
const SERVICE: &str = "wordladder.v1.WordLadderService";

#[tokio::test]
async fn health_is_serving() {
    let server = start().await;
    for (service, encoding) in ["", SERVICE, "readiness"].into_iter().zip(ENCODINGS) {
        let reply = HealthClient::new(server.channel.clone())
            .send_compressed(encoding)
            .check(HealthCheckRequest { service: service.into() })
            .await;
        assert_eq!(reply.unwrap().get_ref().status(), ServingStatus::Serving);
    }
}

#[tokio::test]
async fn a_watch_on_an_unknown_service_is_answered_and_stays_open() {
    let server = start().await;
    let request = HealthCheckRequest { service: "unknown".into() };
    let mut health = HealthClient::new(server.channel.clone());
    assert_eq!(health.check(request.clone()).await.unwrap_err().code(), Code::NotFound);
    let mut watch = health.watch(request).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::ServiceUnknown);
    server.stop.send(()).unwrap();
    fails(watch.message().await, Code::Unavailable, "SHUTTING_DOWN");
}

#[tokio::test]
async fn both_versions_of_reflection_describe_the_service() {
    let server = start().await;
    // The two versions have the same messages.
    for version in ["v1", "v1alpha"] {
        let path = format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
            .parse()
            .unwrap();
        let ask = ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::FileContainingSymbol(SERVICE.into())),
        };
        let mut grpc = Grpc::new(server.channel.clone()).send_compressed(CompressionEncoding::Gzip);
        grpc.ready().await.unwrap();
        let reply: ServerReflectionResponse =
            grpc.unary(Request::new(ask), path, ProstCodec::default()).await.unwrap().into_inner();
        assert!(
            matches!(reply.message_response, Some(MessageResponse::FileDescriptorResponse(_))),
            "{version}"
        );
    }
}

#[tokio::test]
async fn gzip_deflate_and_zstd_are_accepted() {
    let server = start().await;
    for encoding in ENCODINGS {
        let request = SolveRequest {
            word_list: "english".into(),
            queries: vec![query("cold", "warm")],
            options: None,
            inline_list: None,
        };
        let reply = server.client().send_compressed(encoding).solve(request).await.unwrap();
        assert_eq!(reply.get_ref().answers[0].ladder_length, 5);
    }
}

#[tokio::test]
async fn a_word_that_is_not_utf8_fails_its_request() {
    #[derive(prost::Message)]
    struct RawRequest {
        #[prost(bytes, tag = "2")]
        query: Vec<u8>,
    }
    let server = start().await;
    let mut grpc = Grpc::new(server.channel.clone());
    grpc.ready().await.unwrap();
    let (request, path) = (
        RawRequest { query: b"\x0a\x01a\x12\x01\xff".to_vec() },
        format!("/{SERVICE}/Solve").parse().unwrap(),
    );
    let reply =
        grpc.unary::<_, SolveResponse, _>(Request::new(request), path, ProstCodec::default()).await;
    assert!(fails(reply, Code::Internal, "BAD_MESSAGE").contains("the end of query 0"));
}

#[tokio::test]
async fn compressed_streams_give_the_same_answers() {
    let (server, line) = (start().await, chain(5000));
    for encoding in ENCODINGS {
        let mut client = server.client().send_compressed(encoding);
        client.register_word_list(tokio_stream::iter(parts("t", &line, true))).await.unwrap();
        let sizes = [1, 20_000, 0, 3];
        let requests = sizes
            .map(|size| batch("t", vec![query(&line[0], &line[3]); size], detail(Detail::Length)));
        let responses = client.solve_stream(tokio_stream::iter(requests)).await.unwrap();
        let lengths = responses.into_inner().map(|response| {
            response.unwrap().answers.iter().map(|answer| answer.ladder_length).collect()
        });
        assert!(lengths.collect::<Vec<Vec<_>>>().await == sizes.map(|size| vec![4; size]));
        assert_eq!(server.export("t").await.len(), line.len());
        server.delete("t").await.unwrap();
    }
}

/// Calls an RPC with a body that is sent in HTTP/2 frames of `frame_bytes` each.
async fn call_in_frames(
    api: &Api,
    rpc: &str,
    body: &[u8],
    frame_bytes: usize,
) -> Streaming<SolveStreamResponse> {
    let frames: Vec<_> = body.chunks(frame_bytes).map(Bytes::copy_from_slice).collect();
    let frames = tokio_stream::iter(frames).map(|data| Ok::<_, Infallible>(Frame::data(data)));
    let request = http::Request::post(format!("/{SERVICE}/{rpc}"))
        .header("content-type", "application/grpc")
        .body(Body::new(StreamBody::new(frames)));
    let mut channel = api.channel.clone();
    std::future::poll_fn(|cx| channel.poll_ready(cx)).await.unwrap();
    let body = channel.call(request.unwrap()).await.unwrap().into_body();
    let decoder = ProstCodec::<(), _>::default().decoder();
    Streaming::new_response(decoder, body, http::StatusCode::OK, None, None)
}

#[tokio::test]
async fn a_length_prefix_may_be_split_across_frames() {
    let server = start().await;
    let message =
        batch("english", vec![query("cold", "warm")], SolveOptions::default()).encode_to_vec();
    let prefix = |length: usize| [&[0][..], &(length as u32).to_be_bytes()].concat();
    let framed = [prefix(message.len()), message].concat();
    let body = [&framed[..], &framed, &prefix((4 << 20) + 1)].concat();
    for frame_bytes in 1..=body.len() {
        let mut responses = call_in_frames(&server, "SolveStream", &body, frame_bytes).await;
        for _ in 0..2 {
            assert_eq!(responses.message().await.unwrap().unwrap().answers[0].ladder_length, 5);
        }
        let refusal = fails(responses.message().await, Code::OutOfRange, "LIMIT_EXCEEDED");
        assert!(refusal.contains("4194305"), "{refusal}");
    }
}

#[tokio::test]
async fn a_badly_framed_message_is_refused() {
    let server = start().await;
    for (body, cause) in [
        (&b"\0\0\0"[..], "cut short"),
        (b"\0\0\0\0\x02\x0a", "cut short"),
        (b"\x01\0\0\0\0", "no grpc-encoding"),
        (b"\x07\0\0\0\0", "flag is 7"),
        // These have a number where the queries belong, and then where the begins belong.
        (b"\0\0\0\0\x02\x10\x01", "queries"),
        (b"\0\0\0\0\x04\x12\0\x20\x01", "begins"),
    ] {
        let mut responses = call_in_frames(&server, "SolveStream", body, 100).await;
        assert!(fails(responses.message().await, Code::Internal, "BAD_MESSAGE").contains(cause));
    }
}

#[tokio::test]
async fn a_deadline_ends_a_unary_call_and_its_work() {
    let server = start().await;
    let SolveStreamRequest { word_list, queries, options, .. } = server.heavy_batch().await;
    let message = SolveRequest { word_list, queries, options, inline_list: None }.encode_to_vec();
    let body = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    // tonic's channel would enforce the deadline itself, and hide what the server does.
    let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let (executor, socket) = (TokioExecutor::new(), TokioIo::new(socket));
    let (mut client, connection) = http2::handshake(executor, socket).await.unwrap();
    tokio::spawn(connection);
    let request = http::Request::post(format!("http://{}/{SERVICE}/Solve", server.address))
        .header("content-type", "application/grpc")
        .header("grpc-timeout", "500m")
        .body(Full::new(Bytes::from(body)));
    let response = client.send_request(request.unwrap()).await.unwrap();
    let status = Status::from_header_map(response.headers()).unwrap();
    fails(Err::<(), _>(status), Code::DeadlineExceeded, "DEADLINE");
    eventually(async || {
        server.metric("open_calls").await + server.metric("queue_depth").await == 0
    })
    .await;
}
