//! What every call passes through before its handler: access, admission, deadlines and metrics.

mod outbound;
mod record;

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, Request, Response};
use outbound::Outbound;
use record::CallRecord;
use tonic::{Status, body::Body, service::Routes};
use tower::ServiceExt;

use super::{
    Service,
    call::{Access, Call, Peer, Requests, Tokens},
    in_flight::{Counted, Reservation},
    method::Method,
};
use crate::{audit::Caller, error::Error};

/// What stands before tonic's routes, and before the handlers that Connect calls.
#[derive(Clone)]
pub struct Gate {
    pub service: Arc<Service>,
    pub tokens: Arc<Tokens>,
    pub routes: Routes,
}

impl Gate {
    /// Checks the token, admits the call, and runs `handle` within the call's deadline. A failure
    /// is recorded. After a success, the caller has to tell the body's record how the call ends.
    pub fn guard<H, F>(
        &self,
        request: Request<Body>,
        timeout: Option<Duration>,
        handle: H,
    ) -> impl Future<Output = Result<Response<Outbound>, Status>> + use<H, F>
    where
        H: FnOnce(Request<Body>, Arc<Call>) -> F,
        F: Future<Output = Result<Counted<Response<Body>>, Status>>,
    {
        let (access, service) = (self.access(&request), self.service.clone());
        let allowed = access.check();
        let mut record = CallRecord::start(service.clone(), &request, &access);
        let timeout = timeout.or_else(|| grpc_timeout(request.headers()));
        async move {
            let handled = async {
                allowed?;
                let peer = request.extensions().get::<Arc<Peer>>().ok_or(Error::Internal)?;
                let (call, place) =
                    service.calls.admit(access, peer, timeout, record.caller.clone())?;
                let handling = async {
                    if call.access.method != Method::Health {
                        service.calls.lists_loaded.wait().await;
                    }
                    handle(request, call.clone()).await
                };
                tokio::select! {
                    biased;
                    done = Caller::scope(record.caller.clone(), handling) => Ok((done?, call.clone(), place)),
                    error = call.interruption() => Err(error.into()),
                }
            };
            let (Counted(response, reservation), call, place) =
                handled.await.inspect_err(|status| record.end(Some(status)))?;
            Ok(response.map(|body| Outbound::new(Counted(body, reservation), call, place, record)))
        }
    }

    /// Records a call that is refused before it comes to [`Gate::guard`], and gives its status.
    pub fn refuse(&self, request: &Request<Body>, error: Error) -> Status {
        let (status, access) = (Status::from(error), self.access(request));
        // The check finds the token, for the log.
        let _ = access.check();
        CallRecord::start(self.service.clone(), request, &access).end(Some(&status));
        status
    }

    fn access(&self, request: &Request<Body>) -> Access {
        Access::new(self.tokens.clone(), Method::of(request.uri().path()), request.headers())
    }

    /// Makes a gRPC call, through tonic's routes.
    pub fn grpc(&self, request: Request<Body>) -> impl Future<Output = Response<Body>> + use<> {
        let routes = self.routes.clone();
        let guarded = self.guard(request, None, |request, call| async move {
            let ((mut head, mut body), method) = (request.into_parts(), call.access.method);
            if method == Method::Unknown {
                return Err(Status::unimplemented("there is no RPC at this path"));
            } else if !method.is_streaming() {
                // The contract's streaming RPCs read their own `Requests`. tonic reads all others.
                body = Requests::new(&mut head.headers, body, call.clone())?.into_body();
            }
            head.extensions.insert(call);
            let Ok(response) = routes.oneshot(Request::from_parts(head, body)).await;
            Ok(Counted(response, Reservation::default()))
        });
        async move {
            guarded.await.map_or_else(Status::into_http, |response| {
                let (mut head, mut body) = response.into_parts();
                body.record.read_status(&mut head.headers);
                Response::from_parts(head, Body::new(body))
            })
        }
    }
}

/// Parses `grpc-timeout`, for which tonic has no public function.
fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}
