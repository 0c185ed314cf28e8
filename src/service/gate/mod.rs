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
    Context, Service,
    call::{Access, Peer, Requests, Tokens},
    in_flight::{Counted, Reservation},
    method::Method,
};
use crate::{audit::CALLER, error::Error};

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
    pub async fn guard<F: Future<Output = Result<Counted<Response<Body>>, Status>>>(
        &self,
        request: Request<Body>,
        timeout: Option<Duration>,
        handle: impl FnOnce(Context, Request<Body>) -> F,
    ) -> Result<Response<Outbound>, Status> {
        let ((access, mut record), calls) = (self.identify(&request), &self.service.calls);
        let timeout = timeout.or_else(|| grpc_timeout(request.headers()));
        let handled = async {
            let peer = request.extensions().get::<Arc<Peer>>().ok_or(Error::Internal)?;
            let (call, place) = calls.admit(access?, peer, timeout, record.caller.clone())?;
            let handling = async {
                if call.access.method != Method::Health {
                    calls.lists_loaded.wait().await;
                }
                handle(Context { service: self.service.clone(), call: call.clone() }, request).await
            };
            tokio::select! {
                biased;
                done = CALLER.scope(record.caller.clone(), handling) => Ok((done?, call.clone(), place)),
                error = call.interruption() => Err(error.into()),
            }
        };
        let (Counted(response, reservation), call, place) =
            handled.await.inspect_err(|status| record.end(Some(status)))?;
        Ok(response.map(|body| Outbound::new(Counted(body, reservation), call, place, record)))
    }

    /// Records a call that is refused before it comes to [`Gate::guard`], and gives its status.
    pub fn refuse(&self, request: &Request<Body>, error: Error) -> Status {
        let status = Status::from(error);
        self.identify(request).1.end(Some(&status));
        status
    }

    /// Checks a request's token, and starts a record that names it.
    fn identify(&self, request: &Request<Body>) -> (Result<Access, Error>, CallRecord) {
        let method = Method::of(request.uri().path());
        let access = Access::new(self.tokens.clone(), method, request.headers());
        let allowed = access.check();
        let record = CallRecord::start(self.service.clone(), request, &access);
        (allowed.map(|()| access), record)
    }

    /// Makes a gRPC call, through tonic's routes.
    pub async fn grpc(&self, request: Request<Body>) -> Response<Body> {
        let guarded = self.guard(request, None, |cx, request| async move {
            let ((mut head, mut body), method) = (request.into_parts(), cx.call.access.method);
            if method == Method::Unknown {
                return Err(Status::unimplemented("there is no RPC at this path"));
            } else if !method.is_streaming() {
                // The contract's streaming RPCs read their own `Requests`. tonic reads all others.
                body = Requests::new(&mut head.headers, body, cx.call.clone())?.into_body();
            }
            head.extensions.insert(cx);
            let Ok(response) = self.routes.clone().oneshot(Request::from_parts(head, body)).await;
            Ok(Counted(response, Reservation::default()))
        });
        guarded.await.map_or_else(Status::into_http, |response| {
            let (mut head, mut body) = response.into_parts();
            body.record.read_status(&mut head.headers);
            Response::from_parts(head, Body::new(body))
        })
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
