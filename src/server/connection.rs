//! One accepted socket, which reports its traffic and fails when its [`Activity`] times out.

use std::{
    io::{self, IoSlice},
    net::SocketAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    sync::OwnedSemaphorePermit,
    time::{Sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tonic::transport::server::Connected;

use super::activity::Activity;

/// A socket, with or without TLS.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

/// What is known of a socket before its TLS handshake.
pub struct Client {
    pub address: SocketAddr,
    pub activity: Arc<Activity>,
    /// Its place among the open connections.
    pub _permit: OwnedSemaphorePermit,
    /// Cancelled when the server starts to shut down.
    pub draining: CancellationToken,
}

/// A socket that is ready for HTTP.
pub struct Connection {
    socket: Box<dyn Socket>,
    pub client: Client,
    /// This may fire before the activity's timeout, so that traffic does not have to reset it.
    timer: Pin<Box<Sleep>>,
    is_shut_down: bool,
}

impl Connection {
    pub fn new(socket: impl Socket + 'static, client: Client) -> Self {
        let timer = Box::pin(sleep_until(client.activity.timeout()));
        Self { socket: Box::new(socket), client, timer, is_shut_down: false }
    }

    fn note_write(&self, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        if let Poll::Ready(Ok(bytes)) = written {
            self.client.activity.note_write(bytes);
        }
        written
    }

    fn poll_timeout(&mut self, cx: &mut Context) -> Poll<io::Error> {
        let timeout = self.client.activity.timeout();
        if timeout < self.timer.deadline() {
            self.timer.as_mut().reset(timeout);
        }
        loop {
            ready!(self.timer.as_mut().poll(cx));
            if timeout == self.timer.deadline() {
                return Poll::Ready(io::ErrorKind::TimedOut.into());
            }
            self.timer.as_mut().reset(timeout);
        }
    }
}

/// tonic copies the client's address into the extensions of each request.
impl Connected for Connection {
    type ConnectInfo = SocketAddr;

    fn connect_info(&self) -> SocketAddr {
        self.client.address
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let Poll::Ready(read) = Pin::new(&mut self.socket).poll_read(cx, buf) else {
            return self.poll_timeout(cx).map(Err);
        };
        self.client.activity.note_read();
        Poll::Ready(read)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write(cx, buf);
        self.note_write(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bufs: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write_vectored(cx, bufs);
        self.note_write(written)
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
        while self.client.draining.is_cancelled() {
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
