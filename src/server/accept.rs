//! Accepts a bounded number of connections, and does their TLS handshakes.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use async_fn_stream::fn_stream;
use futures_util::{Stream, StreamExt};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Credentials,
    activity::Activities,
    connection::{Client, Connection},
};
use crate::limits::LIMITS;

/// How long to wait before trying again to accept a connection, or to make room for one.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The limit on connections, lowered if need be to leave a quarter of the process's files to the
/// store and the rest.
pub fn max_connections() -> usize {
    #[cfg(unix)]
    if let Some(files) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return (files - files / 4).min(LIMITS.connections as u64) as usize;
    }
    LIMITS.connections
}

/// How a listener's connections are accepted.
#[derive(Default)]
pub struct Acceptor {
    pub max_open: usize,
    /// If these hold a certificate when a client connects, it gets a TLS handshake.
    pub credentials: Credentials,
    pub activities: Activities,
    pub draining: CancellationToken,
}

impl Acceptor {
    /// Dropping the stream closes the listener at once.
    pub fn connections(self, listener: TcpListener) -> impl Stream<Item = Connection> {
        fn_stream(move |accepted| async move {
            let (mut sockets, mut handshakes) = (pin!(self.sockets(listener)), JoinSet::new());
            loop {
                let (socket, client) = tokio::select! {
                    Some(next) = sockets.next() => next,
                    Some(handshake) = handshakes.join_next() => {
                        if let Ok(Some(connection)) = handshake {
                            accepted.emit(connection).await;
                        }
                        continue;
                    }
                };
                let Some(tls) = self.credentials.tls_acceptor() else {
                    accepted.emit(Connection::new(socket, client)).await;
                    continue;
                };
                handshakes.spawn(async move {
                    let socket = client.activity.while_open(tls.accept(socket)).await?;
                    let log = |error: &io::Error| {
                        let peer = client.activity.peer.address;
                        tracing::debug!(%peer, %error, "a TLS handshake failed");
                    };
                    Some(Connection::new(socket.inspect_err(log).ok()?, client))
                });
            }
        })
    }

    /// Past `max_open`, each new socket takes the place of an idle one, or waits until it can.
    fn sockets(&self, listener: TcpListener) -> impl Stream<Item = (TcpStream, Client)> {
        let permits = Arc::new(Semaphore::new(self.max_open));
        futures_util::stream::unfold((listener, permits), move |(listener, permits)| async move {
            let (socket, address) = next_socket(&listener).await;
            let _permit = loop {
                if permits.available_permits() == 0 {
                    self.activities.evict_one();
                }
                if let Ok(permit) = timeout(RETRY_INTERVAL, permits.clone().acquire_owned()).await {
                    break permit.expect("the semaphore is never closed");
                }
            };
            let (activity, draining) = (self.activities.add(address), self.draining.clone());
            Some(((socket, Client { activity, _permit, draining }), (listener, permits)))
        })
    }
}

async fn next_socket(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            // A listener on `[::]` gives an IPv4 client's address in an IPv6 form.
            Ok((socket, peer)) if socket.set_nodelay(true).is_ok() => {
                return (socket, (peer.ip().to_canonical(), peer.port()).into());
            }
            // The usual cause is a lack of file descriptors, so wait before retrying.
            Err(error) if error.kind() != io::ErrorKind::ConnectionAborted => {
                tracing::warn!(%error, "could not accept a connection");
                sleep(RETRY_INTERVAL).await;
            }
            // The client has already gone.
            _ => {}
        }
    }
}
