//! The gRPC service. Only this layer knows the wire.
//!
//! A request goes through the folders in this order, and each imports only those after it: `web`
//! picks the protocol, `gate` admits the call, `rpc` has its handler, `call` bounds its time and
//! memory, and `wire` reads and writes its messages. The files beside this one serve them all.

pub mod call;
pub mod gate;
mod in_flight;
pub mod method;
pub mod metrics;
pub mod rpc;
mod status;
pub mod web;
pub mod wire;

use std::sync::Arc;

use call::{Call, Calls};
use in_flight::Counted;
use metrics::Metrics;

use crate::{
    catalog::{Catalog, List},
    error::Error,
};

/// The name in gRPC health whose status also waits for the stored lists.
pub const READINESS: &str = "readiness";

/// The state that every handler shares.
pub struct Service {
    pub catalog: Arc<Catalog>,
    pub calls: Arc<Calls>,
    pub metrics: Metrics,
    /// Whether every call is logged.
    pub access_log: bool,
}

/// What a handler is given: the service, and the call that it answers.
#[derive(Clone)]
pub struct Context {
    service: Arc<Service>,
    call: Arc<Call>,
}

impl Context {
    /// Finds the list that the call asks for, as `name` or `name@version`.
    async fn list(&self, reference: &str) -> Result<Arc<List>, Error> {
        self.call.log_list(reference);
        self.service.catalog.get(reference).await
    }
}
