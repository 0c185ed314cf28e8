//! Whom a server lets in when all of its places for connections, or for probes, are taken.
#![cfg(unix)]

use std::time::Duration;

use socket2::SockRef;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    time::{sleep, timeout},
};
use tokio_stream::StreamExt;
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::{
    harness::*,
    http_client::{exchange, path, rpc},
    process::{Process, serve},
};

const FILES: usize = 64;
const PLACES: usize = FILES / 4 * 3;
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
const PING: &[u8] = b"\0\0\x08\x06\0\0\0\0\0pingping";
const TOKEN: &str = "authorization: Bearer secret\r\n";

/// Starts a server that has the token `secret`, and no connection yet.
async fn small_server(idle_timeout: &str) -> (Process, String, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let tokens = folder.path().join("admin");
    std::fs::write(&tokens, "secret").unwrap();
    let setup = format!(
        "ulimit -n {FILES}
         export WORDLADDER_ADMIN_TOKEN_FILE={tokens:?} WORDLADDER_IDLE_TIMEOUT={idle_timeout}"
    );
    let (process, api) = serve(&setup, "memory".as_ref()).await;
    (process, api.address, folder)
}

fn post(rpc: &str, headers: &str, body: &str) -> Vec<u8> {
    let (path, length) = (path(rpc), body.len());
    let head = "HTTP/1.1\r\nhost: test\r\ncontent-type: application/json";
    format!("POST {path} {head}\r\ncontent-length: {length}\r\n{headers}\r\n{body}").into()
}

/// Takes every place with a client that sends `bytes` and never reads.
async fn fill(address: &str, bytes: &[u8]) -> Vec<TcpStream> {
    let mut clients = Vec::new();
    for _ in 0..PLACES {
        let socket = TcpSocket::new_v4().unwrap();
        // Small segments keep the server's buffer small too, so that a large response stalls.
        socket.set_recv_buffer_size(4096).unwrap();
        SockRef::from(&socket).set_tcp_mss(536).unwrap();
        clients.push(socket.connect(address.parse().unwrap()).await.unwrap());
    }
    send(&mut clients, bytes).await;
    clients
}

/// A client that has given way cannot send, which is no failure.
async fn send(clients: &mut [TcpStream], bytes: &[u8]) {
    for client in clients {
        let _ = client.write_all(bytes).await;
    }
}

/// The bound only ends a test that would hang.
async fn assert_gets_in(address: &str) {
    let request = rpc("ListWordLists", &[("authorization", "Bearer secret")], "{}");
    let response = exchange(TcpStream::connect(address).await.unwrap(), request);
    let response = timeout(Duration::from_secs(120), response).await.expect("it was locked out");
    assert_eq!(response.status(), 200);
}

#[tokio::test]
async fn traffic_that_is_no_admitted_call_keeps_no_place() {
    let healthz = b"GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n";
    let admitted = post("ListWordLists", TOKEN, "{}");
    for (first, again) in [
        (PREFACE, PING),
        (b"", healthz),
        (b"", &post("ListWordLists", "", "{}")),
        (&admitted, healthz),
    ] {
        let (_process, address, _folder) = small_server("10m").await;
        let mut clients = fill(&address, first).await;
        let chatter = async {
            loop {
                send(&mut clients, again).await;
                sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::select! {
            () = assert_gets_in(&address) => {}
            () = chatter => {}
        }
    }
}

#[tokio::test]
async fn a_health_watch_keeps_no_place() {
    let (_process, address, _folder) = small_server("10m").await;
    let mut watches = Vec::new();
    for _ in 0..PLACES {
        let mut health = HealthClient::new(Api::connect(&address).await.channel);
        watches.push(health.watch(HealthCheckRequest::default()).await.unwrap());
    }
    assert_gets_in(&address).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_client_that_stops_reading_keeps_its_place_only_for_a_time() {
    let ladders =
        r#"{"wordList":"english","words":["cold","","","","","","","","warm"],"maxLadders":5000}"#;
    let request = post("FillLadder", TOKEN, ladders);
    let stall = async |requests| {
        let (_process, address, _folder) = small_server("1s").await;
        let mut clients = fill(&address, &post("ListWordLists", TOKEN, "{}")).await;
        // The end of the greeting's time wakes a connection, which could then notice by chance
        // that its call has ended.
        sleep(Duration::from_secs(11)).await;
        send(&mut clients, &request.repeat(requests)).await;
        for client in &clients {
            eventually(async || client.peek(&mut [0; 2000]).await.unwrap() == 2000).await;
        }
        assert_gets_in(&address).await;
    };
    tokio::join!(stall(1), stall(2));
}

#[tokio::test]
async fn an_admitted_call_keeps_its_place_while_others_come_and_go() {
    let (_process, address, _folder) = small_server("10m").await;
    let (requests, to_send) = tokio::sync::mpsc::channel(1);
    let to_send = bearing("secret", tokio_stream::wrappers::ReceiverStream::new(to_send));
    let stream = Api::connect(&address).await.client().solve_stream(to_send).await;
    let mut crowd = Vec::new();
    for _ in 0..2 * PLACES {
        let mut socket = TcpStream::connect(&address).await.unwrap();
        socket.write_all(PREFACE).await.unwrap();
        socket.read_u8().await.unwrap();
        crowd.push(socket);
    }
    requests.send(batch("english", vec![query("cold", "warm")], Default::default())).await.unwrap();
    let response = stream.unwrap().into_inner().next().await.unwrap().unwrap();
    assert_eq!(response.answers[0].ladder_length, 5);
}

#[tokio::test]
async fn health_watches_are_bounded_and_each_connection_has_a_few_of_its_own() {
    let (server, mut watches, mut refusals) = (start().await, Vec::new(), 0);
    let connect = async || HealthClient::new(Api::connect(&server.address).await.channel);
    for _ in 0..6 {
        let mut health = connect().await;
        for _ in 0..200 {
            match health.watch(HealthCheckRequest::default()).await {
                Ok(watch) => watches.push(watch),
                refused => {
                    fails(refused, Code::ResourceExhausted, "OVERLOADED");
                    refusals += 1;
                }
            }
        }
    }
    assert_eq!((watches.len(), refusals), (1024 + 6 * 4, 152));
    let mut newcomer = connect().await;
    let _watch = newcomer.watch(HealthCheckRequest::default()).await.unwrap();
    newcomer.check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(server.length("english", "cold", "warm").await.unwrap(), 5);
}
