//! Starts a server inside this process, for a command that names none.

use std::{future, net::Ipv4Addr};

use anyhow::{Context, Result, anyhow};
use tokio::net::TcpListener;
use tonic::transport::Endpoint;
use wordladder::{Config, Credentials, Server, Spelling};

use super::{Client, connection};

/// Starts a server that lives as long as the process. Its token keeps the machine's other
/// users out.
pub async fn start(english: Option<Spelling>) -> Result<Client> {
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
