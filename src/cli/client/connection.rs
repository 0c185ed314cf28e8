//! Connects to a server, with TLS and a token if asked.

use std::{
    error::Error,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Uri},
};
use wordladder::{explain_tls_error, proto::word_ladder_service_client::WordLadderServiceClient};

use super::failure::root_cause;
use crate::cli::{
    credentials::{certificates, client_certificate_flaw, no_token, private_key, tokens},
    output,
};

const DEFAULT_ADDRESS: &str = "127.0.0.1:50051";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Pings find a server that vanished without closing its connections.
const KEEPALIVE: Duration = Duration::from_secs(20);
/// h2 drops a connection whose unread small frames outgrow a share of this window.
const CONNECTION_WINDOW: u32 = 64 << 20;
/// This leaves room for a few of the largest responses.
const STREAM_WINDOW: u32 = 4 << 20;

/// The generated gRPC client, with a token attached.
pub type Client = WordLadderServiceClient<InterceptedService<Channel, BearerToken>>;

/// The flags that say how to reach a server.
#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ServerFlags {
    /// The server's address; https:// turns TLS on [default: 127.0.0.1:50051]
    #[arg(long, value_name = "ADDR", env = "WORDLADDER_SERVER")]
    pub(super) server: Option<String>,
    /// Send the first token in this file
    #[arg(long, value_name = "FILE", env = "WORDLADDER_TOKEN_FILE")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust these PEM certificates instead of the system's
    #[arg(long, value_name = "FILE", env = "WORDLADDER_TLS_CA")]
    tls_ca: Option<PathBuf>,
    /// Use TLS, and expect this name in the server's certificate
    #[arg(long, value_name = "NAME", env = "WORDLADDER_TLS_NAME")]
    tls_name: Option<String>,
    /// Use mutual TLS, with this PEM certificate
    #[arg(long, value_name = "FILE", env = "WORDLADDER_CLIENT_CERT", requires = "client_key")]
    client_cert: Option<PathBuf>,
    /// The PEM key of --client-cert
    #[arg(long, value_name = "FILE", env = "WORDLADDER_CLIENT_KEY", requires = "client_cert")]
    client_key: Option<PathBuf>,
}

impl ServerFlags {
    pub async fn connect(&self) -> Result<Client> {
        let address = self.server.as_deref().unwrap_or(DEFAULT_ADDRESS);
        let endpoint = self.endpoint(address)?;
        let token = self.token_file.as_deref().map(first_token).transpose()?;
        connect(endpoint, token.as_deref()).await
    }

    fn endpoint(&self, address: &str) -> Result<Endpoint> {
        let flagged =
            self.tls_ca.is_some() || self.tls_name.is_some() || self.client_cert.is_some();
        let (tls, authority) = match address.split_once("://") {
            None => (flagged, address),
            Some(("https", authority)) => (true, authority),
            Some(("http", authority)) if !flagged => (false, authority),
            Some(("http", _)) => {
                bail!("{address} has no TLS, which other flags ask for; use https://")
            }
            Some(_) => bail!("{address} is not an address; give HOST:PORT or https://HOST:PORT"),
        };
        let endpoint =
            Endpoint::from_shared(format!("{}://{authority}", if tls { "https" } else { "http" }))
                .ok()
                .filter(|endpoint| is_whole(endpoint.uri(), address.contains("://")))
                .with_context(|| format!("\"{address}\" is not an address; give HOST:PORT"))?;
        if !tls {
            return Ok(endpoint);
        }
        let mut config = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        config = match &self.tls_ca {
            Some(path) => config.ca_certificate(Certificate::from_pem(certificates(path)?)),
            None => config.with_native_roots(),
        };
        // A certificate names an IPv6 address without its brackets.
        let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        config = config.domain_name(self.tls_name.as_deref().unwrap_or(host));
        let cannot_set_up =
            |error: tonic::transport::Error| anyhow!("cannot set up TLS: {}", root_cause(&error));
        let (Some(cert), Some(key)) = (&self.client_cert, &self.client_key) else {
            return endpoint.tls_config(config).map_err(cannot_set_up);
        };
        let (chain, name) = (certificates(cert)?, cert.display());
        let config = config.identity(Identity::from_pem(&chain, private_key(key)?));
        let endpoint =
            endpoint.tls_config(config).map_err(|error| match explain_tls_error(&error) {
                Some(problem) => anyhow!("{name}: {problem}"),
                None => cannot_set_up(error),
            })?;
        // A proxy may accept what the server would not, so the call is still tried.
        if let Some(flaw) = client_certificate_flaw(&chain) {
            output::note(&format!("warning: {name}: {flaw}"));
        }
        Ok(endpoint)
    }
}

fn first_token(path: &Path) -> Result<String> {
    let first = tokens(path)?.into_iter().next();
    first.map(|(_, token)| token).ok_or_else(|| no_token(path))
}

/// A resolver would take a bare `50051` for the host 0.0.195.131, and a missing port for 80.
fn is_whole(address: &Uri, has_default_port: bool) -> bool {
    let is_host = |host: &str| !host.bytes().all(|byte| byte.is_ascii_digit());
    address.host().is_some_and(is_host) && (has_default_port || address.port().is_some())
}

/// The channel reconnects by itself on the first call after a break.
pub(super) async fn connect(endpoint: Endpoint, token: Option<&str>) -> Result<Client> {
    let endpoint = endpoint
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .initial_stream_window_size(STREAM_WINDOW);
    let channel = endpoint.connect().await.map_err(|error| {
        let address = endpoint.uri().authority().map_or("", |it| it.as_str());
        let cause = root_cause(&error);
        if let Some(problem) = explain_tls_error(&error) {
            anyhow!("cannot trust the server at {address}: {problem} (--tls-ca and --tls-name say what to trust)")
        } else if found_no_server(cause) {
            anyhow!("no server at {address} ({cause}); start one with `wordladder serve`, or name another with --server")
        } else {
            anyhow!("cannot connect to {address}: {cause}; check the address, whether it uses TLS, --tls-ca and --tls-name")
        }
    })?;
    let header = token.map(|token| AsciiMetadataValue::try_from(format!("Bearer {token}")));
    let mut header = header.transpose()?;
    header.iter_mut().for_each(|header| header.set_sensitive(true));
    Ok(WordLadderServiceClient::with_interceptor(channel, BearerToken(header)))
}

/// Whether the name lookup or the TCP connection failed, rather than a handshake with some server.
fn found_no_server(cause: &(dyn Error + 'static)) -> bool {
    use ErrorKind::{ConnectionReset, InvalidData, Other, TimedOut, UnexpectedEof};
    cause.downcast_ref::<io::Error>().is_some_and(|error| {
        !matches!(error.kind(), ConnectionReset | InvalidData | Other | TimedOut | UnexpectedEof)
    })
}

/// Adds the user's token, if there is one, to every request.
#[derive(Clone)]
pub struct BearerToken(Option<AsciiMetadataValue>);

impl Interceptor for BearerToken {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        server: ServerFlags,
    }

    #[test]
    fn an_address_needs_a_host_and_a_port() {
        let flags = Flags::parse_from([""]).server;
        for address in [
            "50051",
            ":50051",
            "1:50051",
            "http://50051",
            "localhost",
            "grpc://a:1",
            "a:b",
            "httpd",
        ] {
            let error = flags.endpoint(address).unwrap_err();
            assert!(error.to_string().contains("give HOST:PORT"), "{address}: {error}");
        }
        for address in ["localhost:1", "127.0.0.1:1", "[::1]:1", "http://localhost"] {
            assert!(flags.endpoint(address).is_ok(), "{address}");
        }
    }
}
