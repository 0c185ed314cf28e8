use tonic::{Code, Request};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::harness::*;

fn with<T>(authorization: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", authorization.parse().unwrap());
    request
}

#[tokio::test]
async fn tokens_decide_who_reads_and_who_changes() {
    let server = start_with(|config| {
        config.admin_tokens = strings(&["old-admin", "new-admin"]);
        config.read_tokens = strings(&["reader"]);
    })
    .await;
    let register = async |who| {
        server
            .client()
            .register_word_list(with(who, tokio_stream::iter(parts("t", &CLASSIC, true))))
            .await
    };
    let get = async |who| {
        server.client().get_word_list(with(who, GetWordListRequest { name: "t".into() })).await
    };
    let delete = async |who| {
        server
            .client()
            .delete_word_list(with(who, DeleteWordListRequest { name: "t".into() }))
            .await
    };

    register("Bearer old-admin").await.unwrap();
    get("bearer reader").await.unwrap();
    let graph = ExportGraphRequest { word_list: "t".into(), letters: 0 };
    server.client().export_graph(with("Bearer reader", graph)).await.unwrap();
    fails(register("Bearer reader").await, Code::PermissionDenied, "READ_ONLY_TOKEN");
    fails(delete("Bearer reader").await, Code::PermissionDenied, "READ_ONLY_TOKEN");
    for wrong in ["Bearer read", "Bearer readers", "Bearer ", "reader", "Basic  reader"] {
        assert!(!fails(get(wrong).await, Code::Unauthenticated, "BAD_TOKEN").contains("read"));
    }
    fails(server.get("t").await, Code::Unauthenticated, "BAD_TOKEN");
    delete("Bearer new-admin").await.unwrap();
    HealthClient::new(server.channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(
        server.metric("calls_total{code=\"PERMISSION_DENIED\",method=\"DeleteWordList\"}").await,
        1
    );
}

#[tokio::test]
async fn credentials_replace_only_the_kinds_of_token_that_they_have() {
    let credentials = wordladder::Credentials::default();
    let server = start_with_credentials(credentials.clone(), |config| {
        (config.admin_tokens, config.read_tokens) = (strings(&["admin"]), strings(&["reader"]));
    })
    .await;
    let accepted = async || {
        let mut accepted = Vec::new();
        for token in ["", "admin", "reader", "new-admin"] {
            let request = with(&format!("Bearer {token}"), ListWordListsRequest::default());
            accepted.extend(server.client().list_word_lists(request).await.map(|_| token));
        }
        accepted
    };
    assert_eq!(accepted().await, ["admin", "reader"]);
    credentials.set_admin_tokens(&[(1, "new-admin".to_owned())]).unwrap();
    assert_eq!(accepted().await, ["reader", "new-admin"]);
}

#[tokio::test]
async fn a_blank_token_is_refused_and_a_health_check_must_be_small() {
    let mut config = wordladder::Config::default();
    config.admin_tokens = strings(&[""]);
    assert!(wordladder::Server::new(config).await.is_err());

    let (server, request) = (start().await, HealthCheckRequest { service: "s".repeat(5000) });
    let mut health = HealthClient::new(server.channel.clone());
    fails(health.check(request.clone()).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    let mut health = health.send_compressed(tonic::codec::CompressionEncoding::Gzip);
    fails(health.check(request).await, Code::OutOfRange, "LIMIT_EXCEEDED");
}

#[tokio::test]
async fn every_rpc_needs_a_token_and_only_changes_need_an_admin() {
    let server = start_with(|config| config.read_tokens = strings(&["reader"])).await;
    let descriptor = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));
    let contract = prost_reflect::DescriptorPool::decode(&descriptor[..]).unwrap();
    let service = contract.services().next().unwrap();
    for rpc in service.methods() {
        let call = async |who| {
            let path = format!("/{}/{}", service.full_name(), rpc.name()).parse().unwrap();
            let mut grpc = tonic::client::Grpc::new(server.channel.clone());
            grpc.ready().await.unwrap();
            let codec = tonic_prost::ProstCodec::<(), ()>::default();
            grpc.unary(with(who, ()), path, codec).await.err().map(|status| status.code())
        };
        let is_change = ["Register", "Edit", "Delete"].iter().any(|v| rpc.name().starts_with(v));
        assert_eq!(call("Bearer wrong").await, Some(Code::Unauthenticated), "{}", rpc.name());
        let is_denied = call("Bearer reader").await == Some(Code::PermissionDenied);
        assert_eq!(is_denied, is_change, "{}", rpc.name());
    }
}
