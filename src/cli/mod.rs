//! Parses the command line, runs one command, and turns its result into an exit code.

mod changes;
mod client;
mod commands;
mod credentials;
mod exit;
mod input;
mod output;
mod rules;

use std::process::ExitCode;

use clap::Parser;

use self::{commands::Cli, exit::Exit};

pub fn run() -> ExitCode {
    let command = Cli::parse();
    let result = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(command.run());
        // A private server may still be warming a list that nobody will ask about.
        runtime.shutdown_background();
        result
    });
    let exit = match output::unless_closed(result) {
        Ok(exit) => exit.unwrap_or(Exit::Success),
        Err(error) => {
            output::note(&format!("error: {}", client::failure::describe(&error)));
            Exit::Error
        }
    };
    ExitCode::from(exit as u8)
}
