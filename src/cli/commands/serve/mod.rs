//! `wordladder serve`: turns flags and signals into a running server.

mod access;
mod logs;
mod process;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::PathBuf,
    time::Duration,
};

use access::AccessFlags;
use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::{Args, builder::BoolishValueParser};
use logs::LogFormat;
use process::StopSignals;
use tokio::net::TcpListener;
use wordladder::{Config, Server, Spelling};

use super::duration::duration;
use crate::cli::{
    input::words::{self, WordFileFlags},
    output::escape,
    rules::RuleFlags,
};

const DEFAULT_STORE: &str = "./wordladder-data";

/// Start a server
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder serve
  wordladder serve --load french=mots.txt --store memory
  wordladder serve --listen 0.0.0.0:50051 --store s3://bucket/lists \\
      --tls-cert cert.pem --tls-key key.pem --admin-token-file admin.txt")]
pub struct Serve {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051", env = "WORDLADDER_LISTEN")]
    listen: String,
    /// Serve a word file as a read-only list; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file, env = "WORDLADDER_LOAD")]
    load: Vec<(String, PathBuf)>,
    /// Threads that answer queries [default: one for each core]
    #[arg(long, value_name = "N", env = "WORDLADDER_WORKERS")]
    workers: Option<NonZeroUsize>,
    /// Where registered lists are kept: a folder that exists, s3://BUCKET/PREFIX or memory [default: ./wordladder-data, made when needed]
    #[arg(long, env = "WORDLADDER_STORE")]
    store: Option<String>,
    /// Memory for lists, uploads and precomputation, such as 2GiB [default: half of what there is]
    #[arg(long, value_name = "SIZE", env = "WORDLADDER_MAX_MEMORY")]
    max_memory: Option<ByteSize>,
    /// End a call whose client neither sends nor reads for this long [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = duration, env = "WORDLADDER_IDLE_TIMEOUT")]
    idle_timeout: Option<Duration>,
    /// At shutdown, finish accepted work and exit within this time [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration, env = "WORDLADDER_DRAIN_TIMEOUT")]
    drain_timeout: Option<Duration>,
    /// Report readiness only once the first warming has ended
    #[arg(long, env = "WORDLADDER_READY_WHEN_WARM", value_parser = BoolishValueParser::new())]
    ready_when_warm: bool,
    /// Serve Prometheus metrics, /healthz and /readyz here, in plain HTTP
    #[arg(long, value_name = "ADDR", env = "WORDLADDER_METRICS_LISTEN")]
    metrics_listen: Option<String>,
    /// How to write logs to standard error; RUST_LOG sets their level
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "WORDLADDER_LOG_FORMAT")]
    log_format: LogFormat,
    /// Log every call, not only changes to lists
    #[arg(long, env = "WORDLADDER_ACCESS_LOG", value_parser = BoolishValueParser::new())]
    access_log: bool,
    /// Exit when standard input closes, so that the Python package's private server ends with its owner
    #[arg(long, hide = true)]
    until_stdin_closes: bool,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    file: WordFileFlags,
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) =
        text.split_once('=').ok_or("give a name and a file, as in french=mots.txt")?;
    Ok((name.to_owned(), file.into()))
}

impl Serve {
    pub(super) async fn run(self) -> Result<()> {
        ensure!(
            !self.load.is_empty() || !(self.rules.any() || self.file.any()),
            "the flags for rules and word files need --load NAME=FILE"
        );
        logs::start(self.log_format);
        if self.until_stdin_closes {
            process::exit_when_stdin_closes();
        }
        let signals = StopSignals::watch().context("cannot watch for signals")?;
        // What can fail at once comes before the lists, which can take a while.
        let (config, credentials) = (self.config()?, self.access.read()?);
        #[cfg(unix)]
        {
            let (files, credentials) = (self.access.clone(), credentials.clone());
            process::on_hangup(move || files.reload(&credentials))
                .context("cannot watch for signals")?;
            process::raise_file_limit();
        }
        let listener = bind(&self.listen, "--listen").await?;
        let metrics = match &self.metrics_listen {
            Some(address) => Some(bind(address, "--metrics-listen").await?),
            None => None,
        };
        let mut server = Server::new(config).await?.with_credentials(credentials);
        if let Some(metrics) = metrics {
            server = server.with_metrics(metrics);
        }
        let address = listener.local_addr()?;
        let running = server.start(listener, async |server| self.load_files(server).await).await?;
        let stop = signals.next();
        // A server is of use even if nobody reads its standard output.
        let _ = writeln!(io::stdout(), "listening on {address}");
        running.serve_until(stop).await;
        Ok(())
    }

    async fn load_files(&self, server: &Server) -> Result<()> {
        for (name, path) in &self.load {
            let (list, notes) = words::read(path, &self.file, self.rules.clone())?;
            notes.iter().for_each(|note| tracing::info!("{}", escape::text(note)));
            let spelling = Spelling::new(list.rules, list.alphabet.clone())?;
            let loading = server.load(name, spelling, list.into_entries());
            loading.await.with_context(|| format!("cannot load {}", path.display()))?;
        }
        Ok(())
    }

    fn config(&self) -> Result<Config> {
        let mut config = Config::default();
        config.access_log = self.access_log;
        config.allowed_origins.clone_from(&self.access.allow_origin);
        config.allow_anonymous = self.access.allow_anonymous;
        config.ready_when_warm = self.ready_when_warm;
        config.workers = self.workers;
        config.store = self.store.as_deref().unwrap_or(DEFAULT_STORE).to_owned();
        config.create_store = self.store.is_none();
        config.max_memory = self.max_memory.map(|size| size.as_u64());
        config.idle_timeout = self.idle_timeout.unwrap_or(config.idle_timeout);
        config.drain_timeout = self.drain_timeout.unwrap_or(config.drain_timeout);
        ensure!(!config.idle_timeout.is_zero(), "--idle-timeout 0 would end every stream at once");
        Ok(config)
    }
}

async fn bind(address: &str, flag: &str) -> Result<TcpListener> {
    let bound = TcpListener::bind(address).await;
    bound.with_context(|| format!("cannot listen on {address} ({flag} HOST:PORT names another)"))
}
