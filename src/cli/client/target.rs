//! Picks the list that a query command asks, and starts a private server if none is named.

use std::{
    env, future, mem,
    net::Ipv4Addr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use tokio::net::TcpListener;
use tonic::transport::Endpoint;
use wordladder::{
    Config, Credentials, Server, Spelling,
    proto::{Alphabet, Rules, WordList},
};

use super::{Client, ServerFlags, connection, transfer};
use crate::cli::{
    input::{Advice, words::WordFileFlags},
    output::ladder,
    rules::RuleFlags,
};

const BUILT_IN: &str = "english";
pub const RULES_ARE_FIXED: &str = "a server's list keeps the rules that it was registered with; pass rule flags to `wordladder register`";

/// The flags that say which list to ask.
#[derive(Args)]
pub struct ListFlags {
    /// Ask a running server about this list, as NAME or NAME@VERSION [default: english]
    #[arg(long, value_name = "NAME", help_heading = "List")]
    list: Option<String>,
    /// Use the words in this file, with no server; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "list", help_heading = "List")]
    words: Option<PathBuf>,
    #[command(flatten)]
    pub rules: RuleFlags,
    #[command(flatten)]
    pub file: WordFileFlags,
    #[command(flatten)]
    server: ServerFlags,
}

/// A connected client, and the name of the list to ask on its server.
pub struct Target {
    pub client: Client,
    pub list: String,
    pub described: WordList,
}

impl Target {
    /// The list as NAME@VERSION, so that several calls cannot mix two versions.
    pub fn pinned(&self) -> String {
        format!("{}@{}", self.described.name, self.described.version)
    }

    /// The flags under which a file of the list's words is read.
    pub fn rule_flags(&self) -> RuleFlags {
        RuleFlags::spelling_of(self.described.clone())
    }
}

impl ListFlags {
    pub async fn open(&self) -> Result<Target> {
        let (mut client, list) = self.connect().await?;
        let described = transfer::describe(&mut client, &list).await?;
        ladder::mark_letters_of(described.clone());
        Ok(Target { client, list, described })
    }

    /// Whether the list is a running server's, which keeps the rules that it was registered with.
    pub fn is_remote(&self) -> bool {
        self.words.is_none() && (self.list.is_some() || self.server.server.is_some())
    }

    /// Returns the flags for a file of words to ask about. With `--words`, they are that file's, and
    /// only `--column` and `--encoding` serve both.
    pub fn take_file_flags(&mut self, path: &Path) -> WordFileFlags {
        match &self.words {
            None if !self.file.gives_rarities() => mem::take(&mut self.file),
            Some(list) if list == path => self.file.clone(),
            _ => {
                self.file.share_column();
                self.file.only(&[Advice::Column, Advice::Encoding])
            }
        }
    }

    async fn connect(&self) -> Result<(Client, String)> {
        let list = self.list.clone().unwrap_or_else(|| BUILT_IN.to_owned());
        let address = &self.server.server;
        let words = match &self.words {
            Some(path) => {
                // `--words` overrides WORDLADDER_SERVER, but it conflicts with `--server`.
                ensure!(
                    address.is_none() || *address == env::var("WORDLADDER_SERVER").ok(),
                    "--words needs no --server; to put a file on a server, use `wordladder register`"
                );
                Some(transfer::read_file(path, &self.file, self.rules.clone())?)
            }
            None => {
                ensure!(!self.file.any(), "the flags for a word file need --words FILE");
                None
            }
        };
        if self.is_remote() {
            ensure!(!self.rules.any(), RULES_ARE_FIXED);
            return Ok((self.server.connect().await?, list));
        }

        let Some(words) = words else {
            let (rules, alphabet) = self.rules.added_to(Rules::default(), Alphabet::default())?;
            let client = private_server(Some(Spelling::new(rules, alphabet)?)).await?;
            return Ok((client, list));
        };
        let mut client = private_server(None).await?;
        let list = "words".to_owned();
        transfer::upload(&mut client, &list, words, false).await?;
        Ok((client, list))
    }
}

/// Starts a server inside this process, for as long as that lives.
/// Its token keeps the machine's other users out.
async fn private_server(english: Option<Spelling>) -> Result<Client> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    let token = format!("{:032x}", u128::from_ne_bytes(secret));
    let (mut config, credentials) = (Config::default(), Credentials::default());
    credentials.set_admin_tokens(&[(1, token.clone())])?;
    config.english = english;
    let server = Server::new(config).await?.with_credentials(credentials);
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
    let endpoint = Endpoint::from_shared(format!("http://{}", listener.local_addr()?))?;
    tokio::spawn(server.serve(listener, future::pending()));
    connection::connect(endpoint, Some(&token)).await
}
