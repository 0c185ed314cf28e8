//! What every call passes through before its handler: access, admission, deadlines and metrics.

mod access;
mod inbound;
mod outbound;
mod record;

use std::{sync::Arc, time::Duration};

pub use access::{Access, Role, Tokens};
use http::{HeaderMap, Request, Response};
use inbound::Inbound;
pub use outbound::Outbound;
use record::CallRecord;
use tonic::{Status, body::Body, service::Routes};
use tower::ServiceExt;

use super::{
    Service,
    call::{Call, Peer},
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
    /// is recorded. After a success, the caller has to tell the record how the call ends.
    pub fn guard<T, H, F>(
        &self,
        request: Request<Body>,
        timeout: Option<Duration>,
        handle: H,
    ) -> impl Future<Output = Result<(T, Arc<Call>, CallRecord), Status>> + use<T, H, F>
    where
        H: FnOnce(Request<Body>, Arc<Call>, Access) -> F,
        F: Future<Output = Result<T, Status>>,
    {
        let (mut access, service) = (self.access(&request), self.service.clone());
        let allowed = access.check();
        let mut record = CallRecord::start(service.clone(), &request, &access);
        let (method, timeout) =
            (access.method, timeout.or_else(|| grpc_timeout(request.headers())));
        async move {
            let handled = async {
                allowed?;
                let peer = request.extensions().get::<Arc<Peer>>().ok_or(Error::Internal)?;
                let call = service.calls.admit(method, peer, timeout, record.caller.clone())?;
                let handling = async {
                    if method != Method::Health {
                        service.calls.lists_loaded.wait().await;
                    }
                    handle(request, call.clone(), access).await
                };
                tokio::select! {
                    biased;
                    done = Caller::scope(record.caller.clone(), handling) => Ok((done?, call.clone())),
                    error = call.interruption() => Err(error.into()),
                }
            };
            let (done, call) = handled.await.inspect_err(|status| record.end(Some(status)))?;
            Ok((done, call, record))
        }
    }

    /// Records a call that is refused before it comes to [`Gate::guard`], and gives its status.
    pub fn refuse(&self, request: &Request<Body>, error: Error) -> Status {
        let (status, mut access) = (Status::from(error), self.access(request));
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
        let guarded = self.guard(request, None, |request, call, access| async move {
            let (mut head, body) = request.into_parts();
            if access.method == Method::Unknown {
                return Err(Status::unimplemented("there is no RPC at this path"));
            }
            let body = Inbound::new(&mut head.headers, body, call.clone(), access)?;
            head.extensions.insert(call);
            let Ok(response) = routes.oneshot(Request::from_parts(head, body)).await;
            Ok(response)
        });
        async move {
            guarded.await.map_or_else(Status::into_http, |(mut response, call, mut record)| {
                record.read_status(response.headers_mut());
                response.map(|body| Body::new(Outbound::new(body, call, record)))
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
