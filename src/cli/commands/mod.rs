//! The commands. Each has one file, with its flags, its call and its output.

mod analyze;
mod batch;
mod check;
mod completions;
mod delete;
mod diff;
mod duration;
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

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  wordladder solve cold warm                   a ladder in the built-in English list
  wordladder solve chat lion --words mots.txt  a ladder in a list of your own
  wordladder serve                             start a server; then, in another terminal:
  wordladder register french mots.txt
  wordladder batch pairs.csv --list french --format csv > answers.csv

Exit code: 0 on success, 1 for no ladder (solve, fill), a fault (check) or a change (diff), 2 on an error.";

/// Solves word ladders, one at a time or in bulk, and serves them over gRPC
#[derive(Parser)]
#[command(name = "wordladder", version, after_help = EXAMPLES, mut_subcommands(shorten_help))]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Leaves the flags that most commands share out of `-h`, so that a command's own fit on a screen.
fn shorten_help(command: clap::Command) -> clap::Command {
    command.mut_args(|flag| {
        let is_shared = matches!(flag.get_help_heading(), Some("Rules" | "Word file" | "Server"));
        flag.hide_short_help(is_shared)
    })
}

/// A command and its flags, as parsed from the command line.
#[derive(Subcommand)]
enum Command {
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
    Diff(diff::Diff),
    Lists(lists::Lists),
    Export(export::Export),
    Delete(delete::Delete),
    Completions(completions::Completions),
}

impl Cli {
    pub async fn run(self) -> Result<Exit> {
        let done = match self.command {
            Command::Serve(command) => command.run().await,
            Command::Solve(command) => return command.run().await,
            Command::Batch(command) => return command.run().await,
            Command::Matrix(command) => command.run().await,
            Command::Explore(command) => command.run().await,
            Command::Check(command) => return command.run().await,
            Command::Fill(command) => return command.run().await,
            Command::Puzzles(command) => command.run().await,
            Command::Analyze(command) => command.run().await,
            Command::Measure(command) => command.run().await,
            Command::Graph(command) => command.run().await,
            Command::Register(command) => command.run().await,
            Command::Edit(command) => command.run().await,
            Command::Diff(command) => return command.run().await,
            Command::Lists(command) => command.run().await,
            Command::Export(command) => command.run().await,
            Command::Delete(command) => command.run().await,
            Command::Completions(command) => command.run(Self::command()),
        };
        done.map(|()| Exit::Success)
    }
}
