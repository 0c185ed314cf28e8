//! One accepted socket, which reports its traffic to its [`Activity`].

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    sync::OwnedSemaphorePermit,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::activity::Activity;

/// A socket, with or without TLS.
trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

/// A client's connection.
pub struct Connection {
    socket: Box<dyn Socket>,
    pub activity: Arc<Activity>,
    /// Cancelled when the drain starts.
    pub intake: CancellationToken,
    /// Its place among the open connections.
    _permit: OwnedSemaphorePermit,
    is_shut_down: bool,
}

impl Connection {
    pub fn new(
        socket: TcpStream,
        activity: Arc<Activity>,
        intake: CancellationToken,
        _permit: OwnedSemaphorePermit,
    ) -> Self {
        Self { socket: Box::new(socket), activity, intake, _permit, is_shut_down: false }
    }

    /// Does the TLS handshake. Returns `None` if that fails, or if the connection must close first.
    pub async fn with_tls(self, tls: TlsAcceptor) -> Option<Self> {
        let handshake = self.intake.run_until_cancelled(tls.accept(self.socket));
        let peer = self.activity.peer.address;
        let log = |error: &io::Error| tracing::debug!(%peer, %error, "a TLS handshake failed");
        let socket = self.activity.while_open(handshake).await??.inspect_err(log).ok()?;
        Some(Self { socket: Box::new(socket), ..self })
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let read = ready!(Pin::new(&mut self.socket).poll_read(cx, buf));
        self.activity.note_read();
        Poll::Ready(read)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, buf: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bufs: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.socket).poll_write_vectored(cx, bufs))?;
        self.activity.note_write();
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    /// During a drain, this also waits for the client to hang up. If a socket is closed and the
    /// client then sends anything, the reset destroys whatever had not yet been delivered.
    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        if !self.is_shut_down {
            ready!(Pin::new(&mut self.socket).poll_shutdown(cx))?;
            self.is_shut_down = true;
        }
        while self.intake.is_cancelled() {
            let mut bytes = [0; 4096];
            let mut ignored = ReadBuf::new(&mut bytes);
            let read = ready!(Pin::new(&mut self.socket).poll_read(cx, &mut ignored));
            if read.is_err() || ignored.filled().is_empty() {
                break;
            }
        }
        Poll::Ready(Ok(()))
    }
}
