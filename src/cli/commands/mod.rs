//! The commands. Each has one file, with its flags, its call and its output.

mod analyze;
mod batch;
mod check;
mod completions;
mod delete;
mod edit;
mod explore;
mod export;
mod fill;
mod graph;
mod lists;
mod matrix;
mod measure;
mod puzzles;
mod register;
mod serve;
mod solve;

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;

use super::Exit;

/// A command and its flags, as parsed from the command line.
#[derive(Subcommand)]
pub enum Command {
    Serve(serve::Serve),
    Solve(solve::Solve),
    Batch(batch::Batch),
    Matrix(matrix::Matrix),
    Explore(explore::Explore),
    Check(check::Check),
    Fill(fill::Fill),
    Puzzles(puzzles::Puzzles),
    Analyze(analyze::Analyze),
    Measure(measure::Measure),
    Graph(graph::Graph),
    Register(register::Register),
    Edit(edit::Edit),
    Lists(lists::Lists),
    Export(export::Export),
    Delete(delete::Delete),
    Completions(completions::Completions),
}

impl Command {
    pub(super) async fn run(self) -> Result<Exit> {
        match self {
            Self::Serve(command) => command.run().await,
            Self::Solve(command) => command.run().await,
            Self::Batch(command) => command.run().await,
            Self::Matrix(command) => command.run().await,
            Self::Explore(command) => command.run().await,
            Self::Check(command) => command.run().await,
            Self::Fill(command) => command.run().await,
            Self::Puzzles(command) => command.run().await,
            Self::Analyze(command) => command.run().await,
            Self::Measure(command) => command.run().await,
            Self::Graph(command) => command.run().await,
            Self::Register(command) => command.run().await,
            Self::Edit(command) => command.run().await,
            Self::Lists(command) => command.run().await,
            Self::Export(command) => command.run().await,
            Self::Delete(command) => command.run().await,
            Self::Completions(command) => command.run(),
        }
    }
}

/// Parses a flag's duration: `10` seconds, `500ms` or `5m`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    // A deadline much further off would overflow the clock.
    let century = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    duration.map(|it| it.min(century)).ok_or("give seconds, or a time such as 500ms, 10s or 5m")
}
