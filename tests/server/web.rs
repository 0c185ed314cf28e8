use std::{io::Read, sync::Arc, time::Duration};

use base64::{Engine, prelude::*};
use bytes::Bytes;
use flate2::{
    Compression,
    read::{GzDecoder, GzEncoder},
};
use http::Response;
use prost::Message;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use wordladder::{Config, Credentials, Server};

use crate::{harness::*, http_client::*};

const COLD_WARM: &str = r#"{"wordList":"english","queries":[{"begin":"cold","end":"warm"}]}"#;
const GAME: &str = "https://game.example";

fn gzip(plain: impl Read) -> Vec<u8> {
    let mut compressed = Vec::new();
    GzEncoder::new(plain, Compression::fast()).read_to_end(&mut compressed).unwrap();
    compressed
}

fn ladder(response: &Response<Bytes>) -> Value {
    assert_eq!(response.status(), 200, "{response:?}");
    json_of(response)["answers"][0]["ladder"].take()
}

#[tokio::test]
async fn json_is_served_over_both_versions_of_http() {
    let server = start().await;
    let expected = json!(["cold", "cord", "card", "ward", "warm"]);
    let with_charset = [("content-type", "Application/JSON; charset=utf-8")];
    assert_eq!(ladder(&server.post("Solve", &with_charset, COLD_WARM).await), expected);
    assert_eq!(ladder(&server.send_h2(rpc("Solve", &[], COLD_WARM)).await), expected);
    assert_eq!(server.metric("calls_total{code=\"OK\",method=\"Solve\"}").await, 2);
}

#[tokio::test]
async fn json_is_served_over_tls() {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let (credentials, key) = (Credentials::default(), made.signing_key.serialize_pem());
    credentials.set_tls(made.cert.pem().as_bytes(), key.as_bytes(), None).unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let server = Server::new(Config::default()).await.unwrap().with_credentials(credentials);
    tokio::spawn(server.serve(listener, std::future::pending()));

    let mut roots = rustls::RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    #[expect(deprecated, reason = "the server uses ring too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    tls.alpn_protocols = vec![b"http/1.1".to_vec()];
    let socket = TcpStream::connect(address).await.unwrap();
    let socket = tokio_rustls::TlsConnector::from(Arc::new(tls))
        .connect("localhost".try_into().unwrap(), socket)
        .await
        .unwrap();
    assert_eq!(ladder(&exchange(socket, rpc("Solve", &[], COLD_WARM)).await)[4], "warm");
}

#[tokio::test]
async fn a_full_batch_gets_grpcs_answers_in_every_form() {
    let server = start().await;
    let pairs = [("cold", "warm"), ("é\"", "warm"), ("", "x"), ("warm", "warm")].repeat(25_000);
    let queries = pairs.iter().map(|(begin, end)| query(begin, end)).collect();
    let request =
        SolveRequest { word_list: "english".into(), queries, options: None, inline_list: None };
    let expected = server.client().solve(request.clone()).await.unwrap().into_inner();

    let binary = [("content-type", "application/proto"), ("accept-encoding", "br, gzip;q=0")];
    let response = server.post("Solve", &binary, request.encode_to_vec()).await;
    assert_eq!(response.headers()["content-type"], "application/proto");
    assert!(SolveResponse::decode(response.into_body()).unwrap() == expected);

    let queries: Vec<_> =
        pairs.iter().map(|pair| json!({"begin": pair.0, "end": pair.1})).collect();
    let body = gzip(json!({"word_list": "english", "queries": queries}).to_string().as_bytes());
    let compressed = [("content-encoding", "gzip"), ("accept-encoding", "br, gzip")];
    let response = server.post("Solve", &compressed, body).await;
    assert_eq!(response.headers()["content-encoding"], "gzip");
    let reply: Value =
        serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(&response.body()[..])))
            .unwrap();
    let answers = reply["answers"].as_array().unwrap();
    assert_eq!(answers.len(), expected.answers.len());
    for (ours, grpc) in answers.iter().zip(&expected.answers) {
        assert_eq!(ours["outcome"], grpc.outcome().as_str_name());
        assert_eq!(ours.get("ladder").unwrap_or(&json!([])), &json!(grpc.ladder));
    }
    assert_eq!(server.metric("calls_total{code=\"OK\",method=\"Solve\"}").await, 3);
}

#[tokio::test]
async fn a_bad_call_gets_a_connect_error_that_names_the_cause() {
    let server = start().await;
    let absent = server.post("GetWordList", &[], r#"{"name":"absent"}"#).await;
    refused(&absent, 404, "not_found", "LIST_NOT_FOUND");
    for (headers, body, cause) in [
        (&[][..], r#"{"options":{"filtre":{}}}"#, "filtre"),
        (&[("content-type", "application/proto")], "\x12\x7f", "protobuf"),
        (&[("content-encoding", "gzip")], "{}", "gzip"),
    ] {
        let response = server.post("Solve", headers, body).await;
        assert!(refused(&response, 400, "invalid_argument", "BAD_MESSAGE").contains(cause));
    }
    assert_eq!(server.metric("calls_total{code=\"INVALID_ARGUMENT\",method=\"Solve\"}").await, 3);

    let timeout = server.post("Solve", &[("connect-timeout-ms", "5s")], COLD_WARM).await;
    refused(&timeout, 400, "invalid_argument", "BAD_OPTION");
    ladder(&server.post("Solve", &[("connect-timeout-ms", "9999999999")], COLD_WARM).await);
    let brotli = server.post("Solve", &[("content-encoding", "br")], "{}").await;
    assert!(refused(&brotli, 501, "unimplemented", "BAD_MESSAGE").contains("use gzip"));
    for (name, advice) in [("Explore", "gRPC-Web client"), ("RegisterWordList", "a gRPC client")] {
        let response = server.post(name, &[], "{}").await;
        assert!(refused(&response, 501, "unimplemented", "BAD_MESSAGE").contains(advice));
    }
}

#[tokio::test]
async fn a_body_over_a_limit_is_refused() {
    let server = start().await;
    let spaces = vec![b' '; 16 << 20];
    let many = format!(r#"{{"queries":[{}{{}}]}}"#, "{},".repeat(100_000));
    for (headers, body) in [
        (&[][..], spaces.clone()),
        (&[("transfer-encoding", "chunked")], spaces.clone()),
        (&[("content-encoding", "gzip")], gzip(&spaces[..]).repeat(20)),
        (&[], many.into_bytes()),
    ] {
        refused(&server.post("Solve", headers, body).await, 400, "out_of_range", "LIMIT_EXCEEDED");
    }
    let largest = [COLD_WARM.as_bytes(), &spaces].concat()[..4 << 20].to_vec();
    ladder(&server.post("Solve", &[], largest).await);
}

#[tokio::test]
async fn a_client_that_sends_everything_before_it_reads_gets_its_refusal() {
    let server = start().await;
    let mut socket = server.begin_post("", 32 << 20).await;
    socket.write_all(&vec![b' '; 32 << 20]).await.unwrap();
    assert!(read_error(socket).await.contains("LIMIT_EXCEEDED"));
}

#[tokio::test]
async fn the_gate_watches_a_body_that_is_still_arriving() {
    let server = start_with_credentials(tokens(&[], &["reader"]), |config| {
        config.drain_timeout = Duration::from_secs(1);
    })
    .await;
    let token = "authorization: Bearer reader\r\n";
    let anonymous = server.begin_post("", 100).await;
    assert!(read_error(anonymous).await.contains("BAD_TOKEN"));
    let hurried = server.begin_post(&format!("{token}connect-timeout-ms: 50\r\n"), 100).await;
    assert!(read_error(hurried).await.contains("\"DEADLINE\""));

    let mut unfinished = server.begin_post(token, 2 << 20).await;
    unfinished.write_all(&vec![b' '; 1 << 20]).await.unwrap();
    eventually(async || server.metric("memory_in_flight_bytes").await >= 1 << 20).await;
    server.stop.send(()).unwrap();
    assert!(read_error(unfinished).await.contains("SHUTTING_DOWN"));
}

#[tokio::test]
async fn a_body_that_trickles_is_refused() {
    let server = start().await;
    let (mut reader, mut writer) = server.begin_post("", 1000).await.into_split();
    tokio::spawn(async move {
        while writer.write_all(b" ").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    });
    assert!(read_error(&mut reader).await.contains("STREAM_IDLE"));
}

#[tokio::test]
async fn grpc_web_streams_in_binary_and_in_text() {
    let server = start().await;
    let (word_list, word) = ("english".into(), "cold".into());
    let message = ExploreRequest { word_list, word, max_ladder_length: 1, ..Default::default() };
    let framed =
        [&[0, 0, 0, 0, message.encoded_len() as u8][..], &message.encode_to_vec()].concat();
    let binary = [("content-type", "application/grpc-web+proto")];
    let body = server.post("Explore", &binary, framed.clone()).await.into_body();
    let (first, trailers) = body[5..].split_at(body[4].into());
    assert_eq!(ExploreResponse::decode(first).unwrap().words, ["cold"]);
    assert_eq!((trailers[0], &trailers[5..]), (0x80, &b"grpc-status:0\r\n"[..]));

    let text = ["content-type", "accept"].map(|name| (name, "application/grpc-web-text"));
    let encoded = server.post("Explore", &text, BASE64_STANDARD.encode(framed)).await.into_body();
    let decoded = encoded.chunks(4).flat_map(|group| BASE64_STANDARD.decode(group).unwrap());
    assert_eq!(decoded.collect::<Vec<_>>(), body);
}

#[tokio::test]
async fn only_a_named_origin_may_call() {
    let server = start_with(|config| config.allowed_origins = strings(&[GAME])).await;
    server.register("t", &CLASSIC).await;
    let delete = |origin, kind| {
        rpc("DeleteWordList", &[("origin", origin), ("content-type", kind)], "\0\0\0\0\x03\n\x01t")
    };
    for origin in ["null", "http://game.example", "https://game.example.other.example"] {
        for kind in ["application/json", "application/grpc-web", "application/grpc"] {
            let response = server.send_h2(delete(origin, kind)).await;
            refused(&response, 403, "permission_denied", "BAD_ORIGIN");
            assert!(!response.headers().contains_key("access-control-allow-origin"));
        }
    }
    let series = "calls_total{code=\"PERMISSION_DENIED\",method=\"DeleteWordList\"}";
    assert_eq!(server.metric(series).await, 9);
    server.get("t").await.unwrap();

    let asks = [("origin", GAME), ("access-control-request-headers", "authorization")];
    let preflight = server.send(request("OPTIONS", &path("Solve"), &asks, "")).await;
    assert_eq!(preflight.headers()["access-control-allow-headers"], "authorization");
    let allowed = server.send(delete(GAME, "application/grpc-web")).await;
    assert_eq!(allowed.headers()["access-control-allow-origin"], GAME);
    assert_eq!(server.names().await, ["english"]);
}

#[tokio::test]
async fn by_default_no_origin_may_call_and_with_a_star_any_may() {
    for (named, status) in [(&[][..], 403), (&["*"], 200)] {
        let server = start_with(|config| {
            (config.allowed_origins, config.allow_anonymous) = (strings(named), true)
        })
        .await;
        assert_eq!(server.post("Solve", &[("origin", GAME)], COLD_WARM).await.status(), status);
    }
}

#[tokio::test]
async fn probes_need_no_token_and_other_requests_are_told_what_is_wrong() {
    let server = start_with_credentials(tokens(&["admin"], &[]), |_| {}).await;
    let solve = &path("Solve");
    for (verb, path, kind, status) in [
        ("GET", "/healthz", "", 200),
        ("HEAD", "/readyz?verbose", "", 200),
        ("POST", "/healthz", "", 405),
        ("GET", "/", "", 404),
        ("POST", &path("solve"), "application/json", 404),
        ("POST", "/nothing", "application/grpc-web", 404),
        ("GET", solve, "application/json", 405),
        ("POST", solve, "application/x-www-form-urlencoded", 415),
        ("POST", solve, "application/grpc-web+json", 415),
        ("POST", solve, "application/connect+json", 415),
        ("POST", solve, "application/grpc", 415),
        ("POST", solve, "application/json", 401),
    ] {
        let response = server.send(request(verb, path, &[("content-type", kind)], "")).await;
        assert_eq!(response.status(), status, "{verb} {path} {kind}");
    }
}

#[tokio::test]
async fn while_lists_load_a_server_is_live_and_not_ready_and_calls_wait() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let send = move |request| async move {
        exchange(TcpStream::connect(address).await.unwrap(), request).await
    };
    let probe = async |path| send(request("GET", path, &[], "")).await.status();
    let mut early_call = None;
    let load = async |server: &Server| {
        let call =
            early_call.insert(tokio::spawn(send(rpc("GetWordList", &[], r#"{"name":"t"}"#))));
        assert_eq!([probe("/healthz").await, probe("/readyz").await], [200, 503]);
        assert!(!call.is_finished());
        server.load("t", Default::default(), [("cat".to_owned(), 0)]).await.map(drop)
    };
    let server = Server::new(Config::default()).await.unwrap();
    let _running = server.start(listener, load).await.unwrap();
    assert_eq!(probe("/readyz").await, 200);
    assert_eq!(json_of(&early_call.unwrap().await.unwrap())["wordList"]["wordCount"], 1);
}

#[tokio::test]
async fn in_grpc_an_unknown_path_needs_no_token_and_only_a_post_is_a_call() {
    let server = start_with_credentials(tokens(&["admin"], &[]), |_| {}).await;
    let grpc = [("content-type", "application/grpc"), ("authorization", "Bearer admin")];
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
    for (path, code) in
        [("/AWS.ALB/healthcheck", "12"), (&path("Nothing"), "12"), (reflection, "16")]
    {
        let response = server.send_h2(request("POST", path, &grpc[..1], "")).await;
        assert_eq!(response.headers()["grpc-status"], code, "{path}");
    }
    let get = request("GET", &path("ListWordLists"), &grpc, &[0; 5][..]);
    assert_eq!(server.send_h2(get).await.status(), 405);
}

#[tokio::test]
async fn json_is_not_read_past_the_limit_on_an_array() {
    let server = start().await;
    let body =
        |count, end| format!(r#"{{"wordList":"english","queries":[{}{end}"#, "{},".repeat(count));
    let response = server.post("Solve", &[], body(100_001, "not JSON")).await;
    assert!(refused(&response, 400, "out_of_range", "LIMIT_EXCEEDED").starts_with("queries"));
    assert_eq!(server.post("Solve", &[], body(99_999, "{}]}")).await.status(), 200);
}

#[tokio::test]
async fn every_gzip_member_is_read_up_to_a_limit() {
    let server = start().await;
    let zipped = [("content-encoding", "gzip")];
    let members: Vec<_> = COLD_WARM.as_bytes().chunks(10).flat_map(gzip).collect();
    ladder(&server.post("Solve", &zipped, members).await);
    let response = server.post("Solve", &zipped, gzip(&b""[..]).repeat(2000)).await;
    assert!(refused(&response, 400, "invalid_argument", "BAD_MESSAGE").contains("members"));
}
