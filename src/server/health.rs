//! The standard gRPC health service.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Status};
use tonic_health::{
    pb::{HealthCheckRequest, HealthCheckResponse, health_check_response, health_server},
    server::HealthService,
};

/// tonic's health service, mended where it departs from the protocol.
pub struct Health(pub HealthService);

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        self.0.check(request).await
    }

    /// tonic fails a watch on an unknown name, but the protocol says to answer it and stay open.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        Ok(Response::new(match self.0.watch(request).await {
            Ok(statuses) => statuses.into_inner().boxed(),
            Err(_) => {
                let status = health_check_response::ServingStatus::ServiceUnknown.into();
                stream::iter([Ok(HealthCheckResponse { status })]).chain(stream::pending()).boxed()
            }
        }))
    }
}
