//! The standard gRPC health service.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Status};
use tonic_health::{
    ServingStatus,
    pb::{HealthCheckRequest, HealthCheckResponse, health_check_response, health_server},
    server::{HealthReporter, HealthService},
};

use crate::service::{READINESS, rpc::SERVICE_NAME};

/// tonic's health service, with the names that this server reports on.
#[derive(Clone)]
pub struct Health(HealthReporter);

impl Health {
    /// Starts as live, and not ready.
    pub async fn new() -> Self {
        let reporter = HealthReporter::new();
        reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
        reporter.set_service_status(READINESS, ServingStatus::NotServing).await;
        Self(reporter)
    }

    pub async fn report_ready(&self) {
        self.0.set_service_status(READINESS, ServingStatus::Serving).await;
    }

    pub async fn report_stopping(&self) {
        for name in ["", SERVICE_NAME, READINESS] {
            self.0.set_service_status(name, ServingStatus::NotServing).await;
        }
    }

    fn service(&self) -> HealthService {
        HealthService::from_health_reporter(self.0.clone())
    }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        self.service().check(request).await
    }

    /// tonic fails a watch on an unknown name, but the protocol says to answer it and stay open.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        Ok(Response::new(match self.service().watch(request).await {
            Ok(statuses) => statuses.into_inner().boxed(),
            Err(_) => {
                let status = health_check_response::ServingStatus::ServiceUnknown.into();
                stream::iter([Ok(HealthCheckResponse { status })]).chain(stream::pending()).boxed()
            }
        }))
    }
}
