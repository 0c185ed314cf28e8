//! Speaks HTTP/2 and HTTP/1.1, which share one port.

use std::{
    pin::{Pin, pin},
    sync::Arc,
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, future::BoxFuture};
use http::{Request, Version};
use http_body_util::BodyExt;
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{conn::auto::Builder, graceful::GracefulConnection},
};
use tokio::{io, sync::Mutex, task::JoinSet};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use tonic::body::Body;
use tower::BoxError;

use super::{
    Credentials,
    accept::Connection,
    activity::{Activity, PING_INTERVAL, PING_TIMEOUT, Socket},
    handshake::Handshake,
};
use crate::{limits, service::web::Web};

/// h2 closes a connection whose unread small frames, at 256 bytes each, pass half of its window.
/// The largest window there is covers every stream of a connection, all stalled on the smallest
/// request that holds a query, which is 13 bytes. A stream's window still takes a batch of 8,192.
const CONNECTION_WINDOW: u32 = (1 << 31) - 1;
const STREAM_WINDOW: u32 = 192 << 10;
const _: () = assert!(
    STREAM_WINDOW / 13 * (256 - 13) * limits::STREAMS_PER_CONNECTION <= CONNECTION_WINDOW / 2
);

/// The streams that a client may have reset, or broken, before the server has dealt with them.
const MAX_RESETS: usize = 1024;
/// The size of an HTTP/1.1 connection's buffers, and so of a request's headers. An idle connection
/// keeps them.
const HTTP1_BUFFER_BYTES: usize = 32 << 10;
/// What an HTTP/2 stream may have waiting for a socket that is full, outside the in-flight budget.
const HTTP2_BUFFER_BYTES: usize = 128 << 10;

/// Serves until the drain starts. Then it drops `connections`, sends GOAWAY on those that are open,
/// and returns when they have closed.
pub async fn serve(
    connections: impl Stream<Item = Connection>,
    web: Web,
    credentials: Credentials,
    intake: CancellationToken,
) {
    let (http, mut open) = (Arc::new(http_settings()), JoinSet::new());
    let last_warning = Arc::default();
    let accepting = connections.take_until(intake.cancelled()).for_each(|connection| {
        while open.try_join_next().is_some() {}
        let handshake = |acceptor| Handshake { acceptor, last_warning: Arc::clone(&last_warning) };
        // A token of its own spares each connection a lock that all would share.
        let (tls, intake) = (credentials.tls_acceptor().map(handshake), intake.child_token());
        open.spawn(serve_connection(connection, tls, http.clone(), web.clone().into(), intake));
        std::future::ready(())
    });
    accepting.await;
    while open.join_next().await.is_some() {}
}

fn http_settings() -> Builder<TokioExecutor> {
    let mut http = Builder::new(TokioExecutor::new());
    // hyper's timeout for headers would also run between requests, so `Activity` has its own.
    http.http1().max_buf_size(HTTP1_BUFFER_BYTES).header_read_timeout(None);
    http.http2()
        .timer(TokioTimer::new())
        .initial_connection_window_size(CONNECTION_WINDOW)
        .initial_stream_window_size(STREAM_WINDOW)
        .max_frame_size(STREAM_WINDOW)
        .max_concurrent_streams(limits::STREAMS_PER_CONNECTION)
        .max_local_error_reset_streams(MAX_RESETS)
        .max_pending_accept_reset_streams(MAX_RESETS)
        .keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT)
        .max_send_buf_size(HTTP2_BUFFER_BYTES);
    http
}

/// Serves one connection. An eviction or a timeout closes it at once, and the drain once its
/// requests have ended.
async fn serve_connection(
    Connection { socket, activity, permit: _permit }: Connection,
    tls: Option<Handshake>,
    http: Arc<Builder<TokioExecutor>>,
    web: Arc<Web>,
    intake: CancellationToken,
) -> Option<()> {
    let mut socket: Box<dyn Socket> = Box::new(socket);
    if let Some(tls) = tls {
        let handshake = Box::pin(tls.run(socket, activity.peer.address));
        socket = activity.while_open(intake.run_until_cancelled(handshake)).await???;
    }
    // hyper must own what it serves, so it gets a guard, and the socket outlasts it.
    let socket = Arc::new(Mutex::new(socket));
    let lent = activity.watch(Pin::new(socket.clone().lock_owned().await));
    let serving = serve_requests(&http, lent, activity.clone(), web, intake.clone());
    if let Err(error) = activity.while_open(serving).await? {
        tracing::debug!(%error, "a connection failed");
    } else if intake.is_cancelled() {
        // The client hangs up first. If a socket is closed and the client then sends anything,
        // the reset destroys whatever had not yet been delivered.
        activity.while_open(io::copy(&mut *socket.lock().await, &mut io::sink())).await;
    }
    Some(())
}

/// Answers requests until the client hangs up, or until the drain has started and they have ended.
fn serve_requests(
    http: &Builder<TokioExecutor>,
    socket: impl Socket + 'static,
    activity: Arc<Activity>,
    web: Arc<Web>,
    intake: CancellationToken,
) -> BoxFuture<'static, Result<(), BoxError>> {
    let service = service_fn(move |mut request: Request<Incoming>| {
        let is_http1 = request.version() < Version::HTTP_2;
        let open = is_http1.then(|| activity.begin_http1_request());
        request.extensions_mut().insert(activity.peer.clone());
        let web = web.clone();
        // Nothing begins until hyper polls this. So a burst of requests takes little memory while it
        // waits, and no call is admitted behind an unread response, where no timer could end it.
        async move {
            let response = web.call(request.map(|body| keeping(open.clone(), body))).await;
            response.map(|response| response.map(|body| keeping(open, body)))
        }
    });
    let serving = http.serve_connection(TokioIo::new(socket), service).into_owned();
    Box::pin(until_drained(serving, intake))
}

async fn until_drained<C: GracefulConnection>(
    serving: C,
    intake: CancellationToken,
) -> Result<(), C::Error> {
    let mut serving = pin!(serving);
    if let Some(served) = intake.run_until_cancelled(serving.as_mut()).await {
        return served;
    }
    serving.as_mut().graceful_shutdown();
    serving.await
}

/// Keeps a request open for as long as one of its bodies lives. A refused request's body is still
/// read after the response has gone.
fn keeping<B>(open: Option<TaskTrackerToken>, body: B) -> Body
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    let Some(open) = open else { return Body::new(body) };
    // The closure owns `open`, and is dropped with the body.
    Body::new(body.map_err(move |error| {
        let _ = &open;
        error
    }))
}
