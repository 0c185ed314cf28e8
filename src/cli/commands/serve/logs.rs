//! Sets up the server's log on standard error.

use std::{env, io, str::FromStr};

use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::{
    filter::{Targets, filter_fn},
    fmt,
    prelude::*,
};

/// How each line of the log is written.
#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(format: LogFormat) {
    let levels = env::var("RUST_LOG").unwrap_or_default();
    let directives = levels.split(',').map(str::trim).filter(|it| !it.is_empty());
    let (valid, invalid): (Vec<_>, Vec<_>) =
        directives.partition(|it| Targets::from_str(it).is_ok());
    let filter = Targets::from_str(&valid.join(",")).ok().filter(|_| !valid.is_empty());
    // h2 logs every frame, so a library's debug lines appear only if RUST_LOG names the library.
    let named = valid.concat();
    let quiet_libraries = filter_fn(move |event| {
        let origin = event.target().split("::").next().unwrap_or_default();
        *event.level() <= Level::INFO || origin == "wordladder" || named.contains(origin)
    });
    let lines = fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let has_color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let lines = match format {
        LogFormat::Text => lines.with_ansi(has_color).boxed(),
        LogFormat::Json => lines.json().boxed(),
    };
    let filter = filter.unwrap_or_else(|| Targets::new().with_default(Level::INFO));
    tracing_subscriber::registry().with(lines).with(quiet_libraries).with(filter).init();
    for directive in invalid {
        tracing::warn!(directive, "ignoring a part of RUST_LOG that is not LEVEL or TARGET=LEVEL");
    }
}
