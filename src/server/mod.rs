//! Puts the service together, serves it, and shuts it down.

mod accept;
mod activity;
mod config;
mod connection;
mod credentials;
mod health;
mod scrape;
mod spelling;
mod transport;

use std::{fmt::Display, sync::Arc, time::Duration};

use accept::Acceptor;
use activity::{Activities, REACTION_TIME};
pub use config::Config;
pub use credentials::Credentials;
use health::Health;
pub use spelling::Spelling;
use tokio::{
    net::TcpListener,
    task::{JoinSet, spawn_blocking},
    time::{sleep, timeout},
};
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use transport::Transport;

use crate::{
    catalog::Catalog,
    limits::LIMITS,
    memory::Budget,
    proto,
    scheduler::Scheduler,
    service::{
        Service,
        call::{Calls, QueryWorkers},
        gate::{Access, Gate, Role, Tokens},
        method::CONTRACT,
        metrics::Metrics,
        rpc::{self, lists},
        web::{Origins, Web},
    },
    store::Store,
};

const MIN_BYTES_IN_FLIGHT: usize = 256 << 20;

/// Why a list could not be loaded, or a server could not start or go on serving.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub fn failed<E: Display>(to: impl Display) -> impl FnOnce(E) -> Error {
    move |cause| Error(format!("cannot {to}: {cause}"))
}

/// The built-in list, with each word's SCOWL size as its rarity.
pub fn english_words() -> impl Iterator<Item = (&'static str, u32)> {
    let lines =
        include_str!("../../data/english.tsv").lines().filter_map(|line| line.split_once('\t'));
    lines.filter_map(|(word, size)| Some((word, size.parse().ok()?)))
}

/// A word ladder server that has its lists and is ready to listen.
pub struct Server {
    service: Arc<Service>,
    transport: Transport,
    /// The tokens of the [`Config`].
    configured: Arc<Tokens>,
    credentials: Credentials,
    origins: Arc<Origins>,
    metrics: Option<TcpListener>,
    drain_timeout: Duration,
    ready_when_warm: bool,
}

impl Server {
    /// Indexes the built-in list `english` and every list in the store.
    ///
    /// A bucket that cannot be reached is logged and tried again, and is not an error here.
    pub async fn new(config: Config) -> Result<Self, Error> {
        let credentials = Credentials::default();
        for (role, tokens) in
            [(Role::Admin, &config.admin_tokens), (Role::Read, &config.read_tokens)]
        {
            if !tokens.is_empty() {
                credentials.set_tokens(role, &(1..).zip(tokens.clone()).collect::<Vec<_>>())?;
            }
        }
        let origins = Arc::new(Origins::new(&config.allowed_origins).map_err(Error)?);
        let transport = Transport::new(config.tls.clone())?;
        let (threads, memory) = (config.worker_count(), config.memory_limit());
        let store = Store::open(&config.store)
            .map_err(failed(format!("use the store {:?}", config.store)))?;
        let max_connections = accept::max_connections();
        tracing::info!(
            store = store.location,
            workers = threads,
            max_memory = memory,
            max_connections,
            "starting"
        );
        let in_flight = (memory / 4).max(MIN_BYTES_IN_FLIGHT);
        let calls = Calls::new(LIMITS.calls, in_flight, config.idle_timeout);
        let scheduler = Scheduler::start(threads).map_err(failed("start threads"))?;
        let service = Arc::new(Service {
            workers: QueryWorkers { scheduler: scheduler.clone() },
            catalog: Catalog::new(store, Budget::purging(memory), scheduler)
                .map_err(failed("start threads"))?,
            calls,
            metrics: Metrics::new().map_err(failed("set up metrics"))?,
            access_log: config.access_log,
        });
        if let Some(rules) = config.english_rules {
            lists::load(&service, "english", (rules, config.english_alphabet), english_words())
                .await
                .map_err(failed("load the built-in list"))?;
        }
        service.catalog.load_stored_lists().await;
        Ok(Self {
            service,
            transport,
            configured: credentials.tokens,
            credentials: Credentials::default(),
            origins,
            metrics: None,
            drain_timeout: config.drain_timeout,
            ready_when_warm: config.ready_when_warm,
        })
    }

    /// Adds a list, from words and their rarities, that is read-only and is not stored.
    pub async fn load(
        &self,
        name: &str,
        rules: proto::Rules,
        words: impl IntoIterator<Item = (String, u32)> + Send + 'static,
    ) -> Result<proto::RegisterWordListResponse, Error> {
        self.load_with_alphabet(name, rules, proto::Alphabet::default(), words).await
    }

    /// As [`Server::load`], for a list that has an alphabet.
    pub async fn load_with_alphabet(
        &self,
        name: &str,
        rules: proto::Rules,
        alphabet: proto::Alphabet,
        words: impl IntoIterator<Item = (String, u32)> + Send + 'static,
    ) -> Result<proto::RegisterWordListResponse, Error> {
        lists::load(&self.service, name, (rules, alphabet), words)
            .await
            .map_err(failed(format!("load the list {name:?}")))
    }

    /// Also serves Prometheus metrics, at `/metrics` on this listener.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics: Some(listener), ..self }
    }

    /// Uses credentials that can change while the server runs. Their admin tokens replace those of
    /// the [`Config`], and their read tokens likewise; while they have none of a kind, the
    /// [`Config`]'s are required. If [`Config::tls`] was set, it is used instead of their TLS settings.
    #[must_use]
    pub fn with_credentials(self, credentials: Credentials) -> Self {
        Self { credentials, ..self }
    }

    /// Serves until `shutdown` completes. Then it closes the listener, tells clients to go
    /// elsewhere, drains the open calls and returns, all within [`Config::drain_timeout`].
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send,
    ) -> Result<(), Error> {
        let Self {
            service,
            transport,
            configured,
            credentials,
            origins,
            metrics,
            drain_timeout,
            ready_when_warm,
        } = self;
        let address = listener.local_addr().map_err(failed("listen"))?;
        let access = Access { replaceable: credentials.tokens.clone(), configured };
        if access.is_open() && !address.ip().to_canonical().is_loopback() {
            tracing::warn!(%address, "listening beyond loopback with no token: whoever can connect can change the lists");
        }
        let mut background = JoinSet::new();
        background.spawn(service.catalog.clone().poll_store());
        background.spawn(service.catalog.clone().review_distances());
        background.spawn(return_freed_memory());
        if let Some(listener) = metrics {
            tracing::info!(address = %listener.local_addr().map_err(failed("listen"))?, "serving metrics");
            background.spawn(scrape::serve(listener, service.clone()));
        }

        let ready = async {
            service.catalog.ready().await;
            if ready_when_warm {
                service.catalog.warmed().await;
            }
        };
        let health = Health::new(service.catalog.is_ready() && !ready_when_warm).await;
        let routes = routes(&service, health.clone())?;
        let gate = Gate { service: service.clone(), access: Arc::new(access), routes };
        let web = Web { gate, origins };
        let (activities, draining) = (Activities::default(), &service.calls.draining);
        let acceptor = Acceptor {
            max_open: accept::max_connections(),
            credentials: match transport {
                Transport::Hyper => credentials,
                Transport::Tonic(_) => Credentials::default(),
            },
            activities: activities.clone(),
            draining: draining.clone(),
        };
        let shut_down = async {
            health.report_until(ready, shutdown).await;
            tracing::info!(open_calls = service.calls.open(), "shutting down");
            // Calls are ended early enough to send their statuses, and the wait for those ends early
            // enough for the process to exit.
            let reserve = REACTION_TIME.min(drain_timeout / 2);
            let drain = async {
                service.calls.drain(drain_timeout - reserve).await;
                activities.delivered().await;
            };
            let _ = timeout(drain_timeout - reserve / 2, drain).await;
        };
        tokio::select! {
            served = transport.serve(acceptor.connections(listener), web, draining) => served,
            () = shut_down => Ok(()),
        }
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

fn routes(service: &Arc<Service>, health: Health) -> Result<Routes, Error> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(CONTRACT)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let routes = rpc::routes(service)
        .add_service(HealthServer::new(health))
        .add_service(reflection().build_v1().map_err(failed("set up reflection"))?)
        .add_service(reflection().build_v1alpha().map_err(failed("set up reflection"))?);
    Ok(routes.prepare())
}
