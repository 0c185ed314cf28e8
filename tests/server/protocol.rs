use tonic::{Code, Request, client::Grpc, codec::CompressionEncoding};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_prost::ProstCodec;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, ServerReflectionResponse, server_reflection_request::MessageRequest,
    server_reflection_response::MessageResponse,
};

use crate::harness::*;

const SERVICE: &str = "wordladder.v1.WordLadderService";

#[tokio::test]
async fn health_is_serving() {
    let server = start().await;
    for service in ["", SERVICE] {
        let reply = HealthClient::new(server.channel.clone())
            .check(HealthCheckRequest { service: service.into() })
            .await;
        assert_eq!(reply.unwrap().get_ref().status(), ServingStatus::Serving);
    }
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
        let mut grpc = Grpc::new(server.channel.clone());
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
async fn gzip_and_zstd_are_accepted() {
    let server = start().await;
    for encoding in [CompressionEncoding::Gzip, CompressionEncoding::Zstd] {
        let request = SolveRequest {
            word_list: "english".into(),
            queries: vec![query("cold", "warm")],
            options: None,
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
