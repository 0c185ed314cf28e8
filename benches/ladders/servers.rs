//! The servers under test, each a process of its own on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tokio_stream::StreamExt;
use tonic::transport::Channel;
use wordladder::proto::{word_ladder_service_client::WordLadderServiceClient, *};

use crate::wire::Client;

pub struct Running {
    pub address: String,
    pub client: Client,
    process: Child,
}

impl Running {
    pub async fn wordladder(file: Option<&str>, flags: &[&str]) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wordladder"));
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--store", "memory"])
            .args(flags)
            .env("RUST_LOG", "warn");
        Self::start(command.args(file.map(|file| format!("--load=file={file}")))).await
    }

    /// This program again, in the role that `main` knows by `flag`.
    pub async fn ceiling(flag: &str) -> Result<Self> {
        Self::start(Command::new(std::env::current_exe()?).arg(flag)).await
    }

    async fn start(command: &mut Command) -> Result<Self> {
        let (mut process, mut line) = (command.stdout(Stdio::piped()).spawn()?, String::new());
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut line)?;
        let address = line
            .trim()
            .strip_prefix("listening on ")
            .context("the server did not start")?
            .to_owned();
        Ok(Self { client: Client::connect(&address).await?, address, process })
    }

    pub fn api(&self) -> WordLadderServiceClient<Channel> {
        WordLadderServiceClient::new(self.client.channel.clone())
    }

    /// Waits until no list is warming, and returns how long that took and the size of `name`.
    pub async fn warm(&self, name: &str) -> Result<(Duration, u64)> {
        let began = Instant::now();
        loop {
            let lists = self
                .api()
                .list_word_lists(ListWordListsRequest::default())
                .await?
                .into_inner()
                .word_lists;
            if lists.iter().all(|list| !list.warming) {
                return Ok((
                    began.elapsed(),
                    lists
                        .iter()
                        .find(|list| list.name == name)
                        .context("no such list")?
                        .index_bytes,
                ));
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub async fn words(&self, name: &str) -> Result<Vec<String>> {
        let parts = self
            .api()
            .export_word_list(ExportWordListRequest { name: name.to_owned() })
            .await?
            .into_inner();
        Ok(parts
            .collect::<Result<Vec<_>, _>>()
            .await?
            .into_iter()
            .flat_map(|part| part.words)
            .collect())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
