use std::time::Duration;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::sleep,
};
use tokio_stream::StreamExt;
use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::harness::*;

#[tokio::test]
async fn a_drain_answers_what_was_accepted_and_refuses_the_rest() {
    let server = start_with(|config| config.drain_timeout = Duration::from_secs(600)).await;
    let mut watch = HealthClient::new(server.channel.clone())
        .watch(HealthCheckRequest::default())
        .await
        .unwrap()
        .into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    let ((_idle, mut waiting), (requests, mut responses)) =
        (server.stream().await, server.stream().await);
    // More answers than the buffers hold, so the drain lasts until they are read.
    let line = chain(1000);
    server.register("t", &line).await;
    requests
        .send(batch("t", vec![query(&line[0], &line[999]); 2000], SolveOptions::default()))
        .await
        .unwrap();
    let mut answered = responses.message().await.unwrap().unwrap().answers.len();

    server.stop.send(()).unwrap();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    fails(waiting.message().await, Code::Unavailable, "SHUTTING_DOWN");
    // The client has been sent GOAWAY, so it tries a new connection, and finds the port closed.
    eventually(async || {
        let status = server.api.get("t").await.unwrap_err();
        format!("{status:?}").contains("ConnectionRefused")
    })
    .await;
    while answered < 2000 {
        answered += responses.message().await.unwrap().unwrap().answers.len();
    }
    fails(responses.message().await, Code::Unavailable, "SHUTTING_DOWN");
    fails(watch.message().await, Code::Unavailable, "SHUTTING_DOWN");
    server.served.await.unwrap();
}

#[tokio::test]
async fn the_drain_timeout_ends_work_that_would_go_on() {
    let server = start_with(|config| config.drain_timeout = Duration::from_secs(1)).await;
    let (requests, responses) = server.stream().await;
    requests.send(server.heavy_batch().await).await.unwrap();
    eventually(async || server.metric("queue_depth").await > 0).await;
    server.stop.send(()).unwrap();
    fails(
        responses.collect::<Result<Vec<_>, _>>().await.map(drop),
        Code::Unavailable,
        "SHUTTING_DOWN",
    );
    server.served.await.unwrap();
}

#[tokio::test]
async fn a_drain_waits_for_a_response_to_be_delivered() {
    let server = start_with(|config| config.drain_timeout = Duration::from_secs(600)).await;
    let queries = vec![r#"{"begin":"cold","end":"warm"}"#; 5000].join(",");
    let body = format!(r#"{{"wordList":"english","queries":[{queries}]}}"#);
    let mut socket = server.begin_post("", body.len()).await;
    socket.write_all(body.as_bytes()).await.unwrap();
    socket.readable().await.unwrap();
    server.stop.send(()).unwrap();

    // The response waits in the system's buffers. Sending to a closed socket would destroy it.
    sleep(Duration::from_millis(1500)).await;
    socket.write_all(b"\r\n").await.unwrap();
    assert!(!server.served.is_finished());
    let mut response = String::new();
    socket.read_to_string(&mut response).await.unwrap();
    assert_eq!(response.matches("\"warm\"").count(), 5000);
    drop(socket);
    server.served.await.unwrap();
}

#[tokio::test]
async fn a_client_that_ignores_the_drain_does_not_hold_it_up() {
    let server = start_with(|config| config.drain_timeout = Duration::from_secs(600)).await;
    let mut socket = server.begin_post("", 0).await;
    socket.read_u8().await.unwrap();
    server.stop.send(()).unwrap();
    eventually(async || server.served.is_finished()).await;
}
