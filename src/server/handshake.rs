//! Makes a connection's TLS handshake, and lets both sides know why a certificate was refused.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::io::{self, AsyncWriteExt};
use tokio_rustls::TlsAcceptor;

use super::{activity::Socket, explain_tls_error};

/// Anyone can offer a bad certificate, so the log has at most one warning in this time.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

/// What one connection needs for its handshake.
pub struct Handshake {
    pub acceptor: TlsAcceptor,
    /// When the server last warned of a certificate. All of its connections share this.
    pub last_warning: Arc<Mutex<Option<Instant>>>,
}

impl Handshake {
    /// Returns the encrypted socket, or `None` if the handshake failed. The caller bounds its time.
    pub async fn run(self, socket: Box<dyn Socket>, peer: SocketAddr) -> Option<Box<dyn Socket>> {
        let (error, mut socket) = match self.acceptor.accept(socket).into_fallible().await {
            Ok(socket) => return Some(Box::new(socket)),
            Err(failure) => failure,
        };
        match explain_tls_error(&error) {
            Some(error) if self.may_warn() => {
                tracing::warn!(%peer, error, "refused a client's certificate");
            }
            _ => tracing::debug!(%peer, %error, "a TLS handshake failed"),
        }
        // In TLS 1.3 the client is already sending requests. To close the socket on those would
        // reset it, and the client might never read the alert that gives the reason.
        socket.shutdown().await.ok()?;
        _ = io::copy(&mut socket, &mut io::sink()).await;
        None
    }

    fn may_warn(&self) -> bool {
        let mut last = self.last_warning.lock();
        let is_due = last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}
