//! Puts the service together, and loads its lists.

mod accept;
mod activity;
mod certificates;
mod config;
mod credentials;
mod handshake;
mod health;
mod running;
mod scrape;
mod transport;

use std::{pin::pin, sync::Arc};

pub use certificates::explain_tls_error;
pub use config::Config;
pub use credentials::Credentials;
pub use running::Running;
use tokio::{net::TcpListener, sync::OnceCell};

use crate::{
    catalog::Catalog,
    dictionary::english_words,
    engine::word::given_rules::Spelling,
    limits, machine,
    memory::Budget,
    proto,
    scheduler::queue::Scheduler,
    service::{Service, call::Calls, metrics::Metrics, rpc::lists, web::Origins},
    setup_error::{Error, failed},
    store::Store,
};

const MIN_BYTES_IN_FLIGHT: usize = 256 << 20;

/// A word ladder server that is ready to listen.
///
/// ```
/// use wordladder::proto::{Query, SolveRequest, word_ladder_service_client::WordLadderServiceClient};
/// use wordladder::{Config, Server};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
/// let address = format!("http://{}", listener.local_addr()?);
/// tokio::spawn(Server::new(Config::default()).await?.serve(listener, std::future::pending()));
///
/// let request = SolveRequest {
///     word_list: "english".into(),
///     queries: vec![Query { begin: "cold".into(), end: "warm".into(), ..Default::default() }],
///     ..Default::default()
/// };
/// let response = WordLadderServiceClient::connect(address).await?.solve(request).await?;
/// assert_eq!(response.get_ref().answers[0].ladder, ["cold", "cord", "card", "ward", "warm"]);
/// # Ok(())
/// # }
/// ```
pub struct Server {
    config: Config,
    service: Arc<Service>,
    credentials: Credentials,
    origins: Arc<Origins>,
    metrics: Option<TcpListener>,
    /// Set after the first try to load the stored lists.
    store_tried: OnceCell<()>,
}

impl Server {
    /// Opens the store, and indexes the built-in list `english`.
    pub async fn new(config: Config) -> Result<Self, Error> {
        let origins = Arc::new(Origins::new(&config.allowed_origins).map_err(Error)?);
        let (threads, memory) =
            (machine::thread_count(config.workers), machine::memory_limit(config.max_memory));
        let open = if config.create_store { Store::open_or_create } else { Store::open };
        let store =
            open(&config.store).map_err(failed(format!("use the store {:?}", config.store)))?;
        let max_connections = accept::max_connections();
        tracing::info!(
            store = store.location,
            workers = threads,
            max_memory = memory,
            max_connections,
            "starting"
        );
        let in_flight = (memory / 4).max(MIN_BYTES_IN_FLIGHT);
        let scheduler = Scheduler::start(threads).map_err(failed("start threads"))?;
        let calls = Calls::new(scheduler.clone(), limits::CALLS, in_flight, config.idle_timeout);
        let service = Arc::new(Service {
            catalog: Catalog::new(
                store,
                Budget::purging(memory),
                calls.in_flight.clone(),
                scheduler,
            )
            .map_err(failed("start threads"))?,
            calls,
            metrics: Metrics::new().map_err(failed("set up metrics"))?,
            access_log: config.access_log,
        });
        if let Some(spelling) = config.english.clone() {
            lists::load(&service, "english", spelling, english_words())
                .await
                .map_err(failed("load the built-in list"))?;
        }
        let (credentials, metrics, store_tried) = Default::default();
        Ok(Self { config, service, credentials, origins, metrics, store_tried })
    }

    async fn load_stored_lists(&self) {
        self.store_tried.get_or_init(|| self.service.catalog.load_stored_lists()).await;
    }

    /// Adds a list, from words and their rarities, that is read-only and is not stored.
    pub async fn load(
        &self,
        name: &str,
        spelling: Spelling,
        words: impl IntoIterator<Item = (String, u32)> + Send + 'static,
    ) -> Result<proto::RegisterWordListResponse, Error> {
        // The stored lists come first, so that this list cannot take their memory.
        self.load_stored_lists().await;
        lists::load(&self.service, name, spelling, words)
            .await
            .map_err(failed(format!("load the list {name:?}")))
    }

    /// Also serves Prometheus metrics, at `/metrics` on this listener, with `/healthz` and `/readyz`.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics: Some(listener), ..self }
    }

    /// Uses these tokens and TLS settings, which can change while the server runs.
    #[must_use]
    pub fn with_credentials(self, credentials: Credentials) -> Self {
        Self { credentials, ..self }
    }

    /// Does [`Server::start`] and then [`Running::serve_until`]. A shutdown while the lists are still
    /// loading ends it at once.
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send,
    ) -> Result<(), Error> {
        let mut shutdown = pin!(shutdown);
        let started: Result<_, Error> = tokio::select! {
            biased;
            started = self.start(listener, async |_| Ok(())) => started,
            () = &mut shutdown => return Ok(()),
        };
        // This future is often spawned, and its result never read.
        let running = started.inspect_err(|error| tracing::error!(%error, "cannot serve"))?;
        running.serve_until(shutdown).await;
        Ok(())
    }
}
