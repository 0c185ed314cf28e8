use tokio::net::TcpListener;
use tonic::{Code, Request};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use wordladder::{Config, Credentials, Server};

use crate::harness::*;

fn with<T>(authorization: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", authorization.parse().unwrap());
    request
}

#[tokio::test]
async fn tokens_decide_who_reads_and_who_changes() {
    let credentials = tokens(&["old-admin", "new-admin"], &["reader"]);
    let server = start_with_credentials(credentials, |_| {}).await;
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
async fn a_server_is_open_to_everyone_only_on_purpose() {
    for (credentials, allow_anonymous, starts) in [
        (Credentials::default(), false, false),
        (Credentials::default(), true, true),
        (tokens(&[], &["reader"]), false, true),
    ] {
        let mut config = Config::default();
        config.allowed_origins = strings(&["https://game.example", " * "]);
        (config.allow_anonymous, config.english) = (allow_anonymous, None);
        let server = Server::new(config).await.unwrap().with_credentials(credentials);
        let served = server.serve(TcpListener::bind("127.0.0.1:0").await.unwrap(), async {}).await;
        let refusal = served.err().map(|error| error.to_string());
        assert_eq!(refusal.is_none(), starts);
        assert!(refusal.is_none_or(|it| it.contains("Config::allow_anonymous")));
    }
}

#[tokio::test]
async fn no_change_of_tokens_and_no_option_opens_a_server_that_has_some() {
    let credentials = tokens(&["admin"], &[]);
    let server = start_with_credentials(credentials.clone(), |it| it.allow_anonymous = true).await;
    assert!(credentials.set_admin_tokens(&numbered(&[" "])).is_err());
    fails(server.get("english").await, Code::Unauthenticated, "BAD_TOKEN");
    let request = bearing("admin", ListWordListsRequest::default());
    server.client().list_word_lists(request).await.unwrap();
    credentials.set_admin_tokens(&[]).unwrap();
    fails(server.get("english").await, Code::Unauthenticated, "BAD_TOKEN");
}

#[tokio::test]
async fn a_health_check_must_be_small() {
    let (server, request) = (start().await, HealthCheckRequest { service: "s".repeat(5000) });
    let mut health = HealthClient::new(server.channel.clone());
    fails(health.check(request.clone()).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    let mut health = health.send_compressed(tonic::codec::CompressionEncoding::Gzip);
    fails(health.check(request).await, Code::OutOfRange, "LIMIT_EXCEEDED");
}

#[tokio::test]
async fn every_rpc_needs_a_token_and_only_changes_need_an_admin() {
    let server = start_with_credentials(tokens(&[], &["reader"]), |_| {}).await;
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
