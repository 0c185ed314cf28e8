//! Serves plain HTTP clients and browsers on the gRPC port. Calls in the Connect protocol and in
//! gRPC-Web meet the same gate and the same handlers as those in gRPC.

mod body;
mod connect;
mod encoding;
mod errors;
mod json;
mod origins;

use std::{convert::Infallible, future::ready, sync::Arc};

use body::{discard, paced, whole_response};
use encoding::Format;
use futures_util::{FutureExt, future::BoxFuture};
use http::{HeaderValue, Request, Response, StatusCode, Version, header};
pub use origins::Origins;
use prost_reflect::MethodDescriptor;
use tonic::body::Body;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_web::GrpcWebLayer;
use tower::{Layer, Service, service_fn};

use super::{READINESS, gate::Gate, method::Method};

const CONTENT_TYPES: &str = "send the content type application/json, application/proto, \
    application/grpc-web or, over HTTP/2, application/grpc";

type Reply<'a> = BoxFuture<'a, Result<Response<Body>, Infallible>>;

/// What every request meets first. It checks a request's origin and picks its protocol.
#[derive(Clone)]
pub struct Web {
    pub gate: Gate,
    pub origins: Arc<Origins>,
}

impl Web {
    pub fn call(&self, request: Request<Body>) -> Reply<'_> {
        let origin = request.headers().get(header::ORIGIN);
        match origin.map(|origin| self.origins.check(origin)) {
            None => self.route(request),
            Some(Ok(())) => {
                let routes = service_fn(|request| self.route(request));
                Box::pin(origins::cors().layer(routes).call(request))
            }
            Some(Err(error)) => {
                let response = errors::response(&self.gate.refuse(&request, error));
                answer(request, response)
            }
        }
    }

    fn route(&self, request: Request<Body>) -> Reply<'_> {
        let protocol = Protocol::of(&request);
        if protocol == Some(Protocol::Grpc) && request.method() == http::Method::POST {
            return Box::pin(self.gate.grpc(request).map(Ok));
        }
        let response = match (request.uri().path(), request.method().as_str()) {
            ("/healthz", "GET" | "HEAD") => return Box::pin(probe(&self.gate, "", request)),
            ("/readyz", "GET" | "HEAD") => return Box::pin(probe(&self.gate, READINESS, request)),
            ("/healthz" | "/readyz", _) => only_allows("GET, HEAD"),
            (path, verb) => match (Method::of(path), protocol) {
                (Method::Reflection | Method::Unknown, _) => {
                    text(StatusCode::NOT_FOUND, "there is nothing at this path")
                }
                _ if verb != "POST" => only_allows("POST"),
                (method, Some(Protocol::GrpcWeb)) => return self.grpc_web(method, request),
                (method, protocol) => match (method.descriptor(), protocol) {
                    (Some(_), Some(Protocol::Connect(format))) => {
                        return Box::pin(connect::call(&self.gate, format, request).map(Ok));
                    }
                    (Some(rpc), Some(Protocol::ConnectStream(kind))) if method.is_streaming() => {
                        let status = self.gate.refuse(&request, connect::not_unary(rpc));
                        errors::end_of_stream(&status, kind)
                    }
                    _ => text(StatusCode::UNSUPPORTED_MEDIA_TYPE, CONTENT_TYPES),
                },
            },
        };
        answer(request, response)
    }

    fn grpc_web(&self, method: Method, request: Request<Body>) -> Reply<'_> {
        // A stream of requests may pause, as it may in gRPC.
        let may_pause = method.descriptor().is_some_and(MethodDescriptor::is_client_streaming);
        let gate = service_fn(|request: Request<Body>| {
            let request = if may_pause { request } else { request.map(paced) };
            self.gate.grpc(request).map(Ok::<_, Infallible>)
        });
        Box::pin(GrpcWebLayer::new().layer(gate).call(request))
    }
}

/// How a request is spoken, as its content type tells.
#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Grpc,
    GrpcWeb,
    Connect(Format),
    /// Connect's streaming form, with its content type. It is known only in order to be refused.
    ConnectStream(&'static str),
}

impl Protocol {
    fn of(request: &Request<Body>) -> Option<Self> {
        let content_type = request.headers().get(header::CONTENT_TYPE)?.to_str().ok()?;
        let is_grpc = content_type
            .strip_prefix("application/grpc")
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', ';']));
        if is_grpc {
            return (request.version() == Version::HTTP_2).then_some(Self::Grpc);
        }
        let media_type = content_type.split(';').next()?.trim().to_ascii_lowercase();
        match media_type.as_str() {
            "application/json" => Some(Self::Connect(Format::Json)),
            "application/proto" => Some(Self::Connect(Format::Proto)),
            "application/connect+json" => Some(Self::ConnectStream("application/connect+json")),
            "application/connect+proto" => Some(Self::ConnectStream("application/connect+proto")),
            // tonic-web takes these only as they are spelled here, with no parameter.
            _ => match content_type.strip_prefix("application/grpc-web")? {
                "" | "+proto" | "-text" | "-text+proto" => Some(Self::GrpcWeb),
                _ => None,
            },
        }
    }
}

/// Answers a request whose body is of no use.
fn answer(request: Request<Body>, response: Response<Body>) -> Reply<'static> {
    discard(request.into_body());
    Box::pin(ready(Ok(response)))
}

/// Asks the gRPC health service about `name`, so that the two kinds of probe cannot disagree.
async fn probe(
    gate: &Gate,
    name: &str,
    request: Request<Body>,
) -> Result<Response<Body>, Infallible> {
    let mut question = tonic::Request::new(HealthCheckRequest { service: name.to_owned() });
    *question.extensions_mut() = request.into_parts().0.extensions;
    let gate = service_fn(|request| gate.grpc(request).map(Ok::<_, Infallible>));
    Ok(match HealthClient::new(gate).check(question).await.map(|reply| reply.get_ref().status()) {
        Ok(ServingStatus::Serving) => text(StatusCode::OK, "ok"),
        _ => text(StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
    })
}

fn only_allows(verbs: &'static str) -> Response<Body> {
    let mut response = text(StatusCode::METHOD_NOT_ALLOWED, &format!("this path takes {verbs}"));
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(verbs));
    response
}

fn text(status: StatusCode, line: &str) -> Response<Body> {
    let mut response = whole_response("text/plain; charset=utf-8", format!("{line}\n"));
    *response.status_mut() = status;
    response
}
