//! The `delete` command, which removes a list from a server.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use wordladder::proto::DeleteWordListRequest;

use crate::cli::{
    client::ServerFlags,
    output::{self, escape},
};

/// Remove a list from a server
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder delete french")]
pub struct Delete {
    /// The list, as NAME or NAME@VERSION
    name: String,
    #[command(flatten)]
    server: ServerFlags,
}

impl Delete {
    pub(super) async fn run(self) -> Result<()> {
        let request = DeleteWordListRequest { name: self.name.clone() };
        self.server.connect().await?.delete_word_list(request).await?;
        Ok(output::print(|out| writeln!(out, "deleted {}", escape::text(&self.name)))?)
    }
}
