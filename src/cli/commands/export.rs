//! The `export` command, which writes out a server's list.

use anyhow::Result;
use clap::Args;

use crate::cli::{
    client::{ServerFlags, transfer},
    output::{self, export},
};

/// Write a server's list, in a form that `register` reads back to the same version
#[derive(Args)]
#[command(after_help = "\
The form is one word a line where that loses nothing, and otherwise JSON with rules and rarities.

Examples:
  wordladder export french > french.txt
  wordladder export english | wordladder register mine - --anagram")]
pub struct Export {
    /// The list, as NAME or NAME@VERSION
    name: String,
    #[command(flatten)]
    server: ServerFlags,
}

impl Export {
    pub(super) async fn run(self) -> Result<()> {
        let list = transfer::download(&mut self.server.connect().await?, &self.name).await?;
        Ok(output::print(|out| export::write(out, &list))?)
    }
}
