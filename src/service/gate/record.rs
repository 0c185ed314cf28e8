//! Reports how each call ended, to the metrics and to the log.

use std::{sync::Arc, time::Instant};

use http::{HeaderMap, Request};
use tonic::{Code, Status};

use crate::{
    audit::Caller,
    service::{
        Service,
        call::{Access, Peer},
        method::Method,
        metrics::code_name,
        status::explain,
    },
};

/// Reports a call when dropped. A call that sent no status counts as cancelled.
pub struct CallRecord {
    service: Arc<Service>,
    method: Method,
    /// `None` if nothing about this call can be logged, which spares it the work.
    pub caller: Option<Arc<Caller>>,
    began: Instant,
    code: Code,
}

impl CallRecord {
    pub fn start<B>(service: Arc<Service>, request: &Request<B>, access: &Access) -> Self {
        let method = access.method;
        let caller = (service.access_log || method.needs_admin()).then(|| {
            Arc::new(Caller {
                method: method.name(),
                peer: request.extensions().get::<Arc<Peer>>().map(|peer| peer.address),
                token: access.token.get().map(ToString::to_string),
                trace_id: trace_id(request.headers()).map(str::to_owned),
                usage: Default::default(),
            })
        });
        Self { service, method, caller, began: Instant::now(), code: Code::Cancelled }
    }

    /// Notes how the call ended.
    pub fn end(&mut self, failure: Option<&Status>) {
        self.code = failure.map_or(Code::Ok, Status::code);
        if let Some(error) = failure.map(Status::message) {
            let (method, code) = (self.method.name(), code_name(self.code));
            tracing::debug!(method, code, error, "call failed");
        }
    }

    /// Notes the status in these headers or trailers, if any, and adds an error reason if missing.
    pub fn read_status(&mut self, headers: &mut HeaderMap) {
        let Some(code) = headers.get(Status::GRPC_STATUS) else { return };
        let failure = (code != "0").then(|| Status::from_header_map(headers)).flatten();
        self.end(failure.as_ref());
        if let Some(explained) = failure.as_ref().and_then(explain) {
            _ = explained.add_header(headers);
        }
    }
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        let duration = self.began.elapsed();
        self.service.metrics.count_call(self.method, self.code, duration);
        if let Some(caller) = self.caller.as_ref().filter(|_| self.service.access_log) {
            caller.log_call(&code_name(self.code), duration);
        }
    }
}

/// The trace's id in a W3C `traceparent` header, if it is well formed.
fn trace_id(headers: &HeaderMap) -> Option<&str> {
    let id = headers.get("traceparent")?.to_str().ok()?.split('-').nth(1)?;
    (id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}
