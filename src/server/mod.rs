//! Puts the service together, and loads its lists.

mod accept;
mod activity;
mod config;
mod connection;
mod credentials;
mod health;
mod running;
mod scrape;
mod spelling;
mod transport;

use std::{fmt::Display, pin::pin, sync::Arc};

pub use config::Config;
pub use credentials::Credentials;
pub use running::Running;
pub use spelling::Spelling;
use tokio::{net::TcpListener, sync::OnceCell};

use crate::{
    catalog::Catalog,
    limits::LIMITS,
    memory::Budget,
    proto,
    scheduler::queue::Scheduler,
    service::{
        Service,
        call::{Calls, QueryWorkers},
        metrics::Metrics,
        rpc::lists,
        web::Origins,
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

/// A word ladder server that is ready to listen.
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
            let spelling = (rules, config.english_alphabet.clone());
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
        // The stored lists come first, so that this list cannot take their memory.
        self.load_stored_lists().await;
        lists::load(&self.service, name, (rules, alphabet), words)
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
        let mut running = Running::listen(
            self.service.clone(),
            self.config.clone(),
            self.credentials.clone(),
            self.origins.clone(),
            listener,
            self.metrics.take(),
        )
        .await?;
        self.load_stored_lists().await;
        load(&self).await?;
        running.answer_calls().await;
        Ok(running)
    }
}
