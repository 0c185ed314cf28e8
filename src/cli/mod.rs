//! Parses the command line, runs one command, and turns its result into an exit code.

mod client;
mod commands;
mod credentials;
mod input;
mod output;
mod rules;

use std::process::ExitCode;

use clap::Parser;

use self::commands::Command;

const EXAMPLES: &str = "\
Examples:
  wordladder solve cold warm                   a ladder in the built-in English list
  wordladder solve chat lion --words mots.txt  a ladder in a list of your own
  wordladder serve                             start a server; then, in another terminal:
  wordladder register french mots.txt
  wordladder batch pairs.csv --list french --format csv > answers.csv

Exit code: 0 on success, 1 when solve or fill finds no ladder or check a fault, 2 on an error.";

/// Solves word ladders, one at a time or in bulk, and serves them over gRPC
#[derive(Parser)]
#[command(name = "wordladder", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// How a command ended. The numbers are the exit codes.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    /// The question was sound, and the answer is no.
    No = 1,
    Error = 2,
}

pub fn run() -> ExitCode {
    let Cli { command } = Cli::parse();
    let result = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(command.run());
        // A private server may still be warming a list that nobody will ask about.
        runtime.shutdown_background();
        result
    });
    let exit = match output::unless_closed(result) {
        Ok(exit) => exit.unwrap_or(Exit::Success),
        Err(error) => {
            output::note(&format!("error: {error:#}"));
            Exit::Error
        }
    };
    ExitCode::from(exit as u8)
}
