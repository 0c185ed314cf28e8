//! A server's time on its port: it answers probes, then calls, and then drains.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::{
    net::TcpListener,
    task::{JoinSet, spawn_blocking},
    time::{sleep, timeout},
};
use tonic::service::Routes;
use tonic_health::{
    ServingStatus::{NotServing, Serving},
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};

use super::{
    Config, Error, Server, accept,
    activity::{Activities, REACTION_TIME},
    failed,
    health::Health,
    scrape, transport,
};
use crate::service::{READINESS, Service, gate::Gate, method::CONTRACT, rpc, web::Web};

/// A server that is answering on its port. Dropping it closes every connection at once.
#[must_use = "dropping it stops the server"]
pub struct Running {
    service: Arc<Service>,
    config: Config,
    health: HealthReporter,
    activities: Activities,
    tasks: JoinSet<()>,
}

impl Server {
    /// Answers health checks at once, loads the stored lists, and runs `load`, which may add more
    /// with [`Server::load`]. Calls and readiness wait until this returns.
    ///
    /// It fails if the server would be open to everyone, unless [`Config::allow_anonymous`] is set.
    /// A bucket that cannot be reached is logged and tried again, and is not an error here.
    pub async fn start<E: From<Error>>(
        mut self,
        listener: TcpListener,
        load: impl AsyncFnOnce(&Self) -> Result<(), E>,
    ) -> Result<Running, E> {
        if !self.config.allow_anonymous {
            let address = listener.local_addr().map_err(failed("listen"))?;
            self.credentials.check_exposure(address, &self.origins)?;
        }
        let (health, mut tasks) = (HealthReporter::new(), JoinSet::new());
        health.set_service_status(rpc::SERVICE_NAME, Serving).await;
        health.set_service_status(READINESS, NotServing).await;
        let (service, tokens) = (self.service.clone(), self.credentials.tokens.clone());
        let gate = Gate { service, tokens, routes: routes(&health)? };
        let web = Web { gate, origins: self.origins.clone() };
        if let Some(listener) = self.metrics.take() {
            tracing::info!(address = %listener.local_addr().map_err(failed("listen"))?, "serving metrics");
            tasks.spawn(scrape::serve(listener, web.clone()));
        }
        let (Service { catalog, calls, .. }, activities) = (&*self.service, Activities::default());
        let accepted = accept::connections(listener, accept::max_connections(), activities.clone());
        tasks.spawn(transport::serve(
            accepted,
            web,
            self.credentials.clone(),
            calls.intake.clone(),
        ));

        self.load_stored_lists().await;
        load(&self).await?;
        if catalog.is_ready() && !self.config.ready_when_warm {
            health.set_service_status(READINESS, Serving).await;
        }
        tasks.spawn(catalog.clone().poll_store());
        tasks.spawn(return_freed_memory());
        let _ = calls.lists_loaded.set(());
        Ok(Running { service: self.service, config: self.config, health, activities, tasks })
    }
}

impl Running {
    /// Serves until `shutdown` completes. Then it closes the listener, tells clients to go
    /// elsewhere, drains the open calls and returns, all within
    /// [`Config::drain_timeout`](crate::Config::drain_timeout).
    pub async fn serve_until(mut self, shutdown: impl Future<Output = ()>) {
        let (Service { catalog, calls, .. }, config) = (&*self.service, &self.config);
        let ready = async {
            catalog.ready().await;
            if config.ready_when_warm {
                catalog.warmed().await;
            }
        };
        let mut shutdown = pin!(shutdown);
        tokio::select! {
            () = ready => {
                self.health.set_service_status(READINESS, Serving).await;
                shutdown.await;
            }
            () = &mut shutdown => {}
        }
        for name in ["", rpc::SERVICE_NAME, READINESS] {
            self.health.set_service_status(name, NotServing).await;
        }
        tracing::info!(open_calls = calls.open(), "shutting down");
        // Calls are ended early enough to send their statuses, and the wait for those ends early
        // enough for the process to exit.
        let reserve = REACTION_TIME.min(config.drain_timeout / 2);
        let drain = async {
            calls.drain(config.drain_timeout - reserve).await;
            self.activities.delivered().await;
        };
        let _ = timeout(config.drain_timeout - reserve / 2, drain).await;
        self.tasks.shutdown().await;
    }
}

/// mimalloc returns freed memory to the system only in the course of other work, so without this a
/// server that fell idle would stay at its largest size.
async fn return_freed_memory() {
    loop {
        sleep(Duration::from_secs(1)).await;
        let _ = spawn_blocking(|| mimalloc::collect(false)).await;
    }
}

fn routes(health: &HealthReporter) -> Result<Routes, Error> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(CONTRACT)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let routes = rpc::routes()
        .add_service(HealthServer::new(Health(HealthService::from_health_reporter(health.clone()))))
        .add_service(reflection().build_v1().map_err(failed("set up reflection"))?)
        .add_service(reflection().build_v1alpha().map_err(failed("set up reflection"))?);
    Ok(routes.prepare())
}
