//! The plain HTTP port for operators: metrics, and probes that need no TLS.

use std::{pin::pin, time::Duration};

use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus::{IntCounter, IntGauge, Registry, TextEncoder};
use tokio::{net::TcpListener, time::timeout};
use tokio_stream::StreamExt;
use tonic::body::Body;

use super::accept::{self, Connection};
use crate::service::{Service, web::Web};

const MAX_CONNECTIONS: usize = 16;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Answers one request per connection, within a short timeout.
pub async fn serve(listener: TcpListener, web: Web) {
    let mut connections = pin!(accept::connections(listener, MAX_CONNECTIONS, Default::default()));
    while let Some(Connection { socket, activity, permit }) = connections.next().await {
        let web = web.clone();
        tokio::spawn(timeout(TIMEOUT, async move {
            let (socket, _permit) = (TokioIo::new(activity.watch(socket)), permit);
            let respond = service_fn(|mut request: Request<Incoming>| {
                request.extensions_mut().insert(activity.peer.clone());
                respond(request.map(Body::new), &web)
            });
            let serving = http1::Builder::new().keep_alive(false).serve_connection(socket, respond);
            activity.while_open(serving).await
        }));
    }
}

async fn respond(request: Request<Body>, web: &Web) -> http::Result<Response<Body>> {
    let (status, text) = match request.uri().path() {
        "/healthz" | "/readyz" => return Ok(web.call(request).await?),
        "/metrics" => match report(&web.gate.service) {
            Ok(report) => (StatusCode::OK, report),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        },
        _ => (StatusCode::NOT_FOUND, "metrics are at /metrics\n".to_owned()),
    };
    let response = Response::builder().status(status).header(CONTENT_TYPE, prometheus::TEXT_FORMAT);
    response.body(Body::new(text))
}

/// Renders every metric in Prometheus's text format.
fn report(service: &Service) -> prometheus::Result<String> {
    let (lists, budget, now) = (service.catalog.lists(), &service.catalog.budget, Registry::new());
    let loaded = || lists.iter().filter_map(|(_, list)| list.as_ref());
    let (answering, usage) = (loaded().count(), budget.usage());
    let warming = loaded().filter(|list| list.is_warming()).count();
    let in_flight = service.calls.in_flight.usage().required;
    for (name, help, value) in [
        ("open_calls", "Calls under way.", service.calls.open()),
        ("queue_depth", "Jobs that wait for a worker.", service.calls.scheduler.depth()),
        ("lists", "Lists that answer.", answering),
        ("lists_warming", "Lists whose distances are being precomputed.", warming),
        (
            "cold_words",
            "Words that are in large components with no precomputed distances, over all lists.",
            loaded().map(|list| list.cold_words()).sum(),
        ),
        ("lists_unloaded", "Stored lists that are damaged or do not fit.", lists.len() - answering),
        ("memory_limit_bytes", "The budget for lists, uploads and distances.", budget.limit()),
        ("memory_lists_bytes", "Memory that lists and uploads hold.", usage.own()),
        (
            "memory_distances_bytes",
            "Memory that precomputed distances, their builds and spare scratch space hold.",
            usage.evictable,
        ),
        (
            "memory_in_flight_bytes",
            "Memory that large buffers, paused jobs and edits hold.",
            in_flight,
        ),
    ] {
        let gauge = IntGauge::new(format!("wordladder_{name}"), help)?;
        gauge.set(value.try_into().unwrap_or(i64::MAX));
        now.register(Box::new(gauge))?;
    }
    let store_errors =
        IntCounter::new("wordladder_store_errors_total", "Requests to the store that failed.")?;
    store_errors.inc_by(service.catalog.store_errors());
    now.register(Box::new(store_errors))?;
    TextEncoder::new().encode_to_string(&[service.metrics.registry.gather(), now.gather()].concat())
}
