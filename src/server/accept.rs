//! Accepts a bounded number of connections.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use async_fn_stream::fn_stream;
use futures_util::Stream;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};

use super::activity::{Activities, Activity};
use crate::limits;

/// How long to wait before trying again to accept a connection, or to make room for one.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A client's connection.
pub struct Connection {
    pub socket: TcpStream,
    pub activity: Arc<Activity>,
    /// Its place among the open connections.
    pub permit: OwnedSemaphorePermit,
}

/// The limit on connections, lowered if need be to leave a quarter of the process's files to the
/// store and the rest.
pub fn max_connections() -> usize {
    #[cfg(unix)]
    if let Some(files) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return (files - files / 4).min(limits::CONNECTIONS as u64) as usize;
    }
    limits::CONNECTIONS
}

/// Past `max_open`, each new connection takes the place of an idle one, or waits until it can.
/// Dropping the stream closes the listener at once.
pub fn connections(
    listener: TcpListener,
    max_open: usize,
    activities: Activities,
) -> impl Stream<Item = Connection> {
    let permits = Arc::new(Semaphore::new(max_open));
    fn_stream(move |accepted| async move {
        loop {
            let (socket, address) = next_socket(&listener).await;
            let permit = loop {
                if permits.available_permits() == 0 {
                    activities.evict_one();
                }
                if let Ok(permit) = timeout(RETRY_INTERVAL, permits.clone().acquire_owned()).await {
                    break permit.expect("the semaphore is never closed");
                }
            };
            accepted.emit(Connection { socket, activity: activities.add(address), permit }).await;
        }
    })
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
