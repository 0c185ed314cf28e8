//! Closes connections: those that time out, and idle ones that must make room.

use std::{
    net::SocketAddr,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{Instant, sleep, sleep_until},
};
use tokio_util::{
    io::{InspectReader, InspectWriter},
    sync::CancellationToken,
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};

use crate::service::call::Peer;

/// How long a client has for its TLS handshake, and its HTTP/2 preface or first HTTP/1.1 headers.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long each later set of HTTP/1.1 headers may take, from its first byte.
const HEADERS_TIMEOUT: Duration = Duration::from_secs(30);
pub const PING_INTERVAL: Duration = Duration::from_secs(60);
/// This is long because a client paused by a debugger or a blocked event loop cannot answer a ping.
pub const PING_TIMEOUT: Duration = Duration::from_secs(600);
/// Closes the connections that pings do not reach. It is long enough never to overrule a ping, or a
/// load balancer, which keeps an idle connection for up to 10 minutes.
const SILENCE_TIMEOUT: Duration = PING_TIMEOUT.saturating_add(PING_INTERVAL.saturating_mul(2));
/// How long a client has to act on what it was last sent: to hang up, or to send a request.
pub const REACTION_TIME: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A socket, with or without TLS.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

/// The state of one connection, which its socket and its requests both update.
pub struct Activity {
    pub peer: Arc<Peer>,
    state: Mutex<State>,
    /// Cancelled when the connection must make room for a new one.
    serving: CancellationToken,
}

struct State {
    /// The HTTP/1.1 requests that are under way, or `None` if there has never been one.
    http1_requests: Option<TaskTracker>,
    /// When the greeting, or the headers that have begun to arrive, must be complete.
    headers_due: Option<Instant>,
    last_traffic: Instant,
}

impl Activity {
    /// Counts an HTTP/1.1 request as under way until the result and its clones are dropped.
    pub fn begin_http1_request(&self) -> TaskTrackerToken {
        // A client reads one response before it sends the next request.
        self.peer.note_delivered();
        let state = &mut *self.state.lock();
        state.headers_due = None;
        state.http1_requests.get_or_insert_default().token()
    }

    /// Makes `socket` report its traffic here.
    pub fn watch<S: Socket>(self: &Arc<Self>, socket: S) -> impl Socket + use<S> {
        let (reader, writer) = (self.clone(), self.clone());
        let socket = InspectReader::new(socket, move |_: &[u8]| reader.note_read());
        InspectWriter::new(socket, move |_: &[u8]| writer.note_write())
    }

    fn note_read(&self) {
        let (now, state) = (Instant::now(), &mut *self.state.lock());
        state.last_traffic = now;
        if state.http1_requests.as_ref().is_some_and(TaskTracker::is_empty) {
            // hyper parses no headers until it has written the response before them.
            state.headers_due.get_or_insert(now.max(self.peer.delivered_by()) + HEADERS_TIMEOUT);
        }
    }

    fn note_write(&self) {
        let state = &mut *self.state.lock();
        state.last_traffic = Instant::now();
        if state.http1_requests.is_none() {
            // An HTTP/2 server writes nothing until it has read the preface.
            state.headers_due = None;
        }
    }

    /// When the connection is to be closed, unless something happens on it first.
    fn timeout(&self) -> Instant {
        let state = self.state.lock();
        state.headers_due.unwrap_or(state.last_traffic + SILENCE_TIMEOUT)
    }

    /// Runs `serving`, unless the connection is evicted or times out first. The timer is not in the
    /// socket, because hyper does not poll that while it has a request buffered.
    pub async fn while_open<T>(&self, serving: impl Future<Output = T>) -> Option<T> {
        let timed_out = async {
            while Instant::now() < self.timeout() {
                // Traffic can bring the timeout forward, but to no sooner than this.
                sleep_until(self.timeout().min(Instant::now() + HEADERS_TIMEOUT)).await;
            }
        };
        tokio::select! {
            biased;
            served = self.serving.run_until_cancelled(serving) => served,
            () = timed_out => None,
        }
    }
}

/// The activity of all of a listener's connections.
#[derive(Clone, Default)]
pub struct Activities(Arc<Mutex<Vec<Weak<Activity>>>>);

impl Activities {
    /// Adds a connection that has just been accepted.
    pub fn add(&self, address: SocketAddr) -> Arc<Activity> {
        let now = Instant::now();
        let headers_due = Some(now + GREETING_TIMEOUT);
        let state = Mutex::new(State { http1_requests: None, headers_due, last_traffic: now });
        let activity =
            Arc::new(Activity { peer: Peer::new(address), state, serving: Default::default() });
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|activity| activity.strong_count() > 0);
            let room = all.len();
            all.reserve(room);
        }
        all.push(Arc::downgrade(&activity));
        activity
    }

    fn open(&self) -> Vec<Arc<Activity>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Evicts the connection that has been idle for longest, if any is idle.
    pub fn evict_one(&self) {
        let open = self.open().into_iter().filter(|activity| !activity.serving.is_cancelled());
        let idle = open.filter_map(|activity| Some((activity.peer.idle_from()?, activity)));
        if let Some((from, activity)) = idle.min_by_key(|(from, _)| *from)
            && from + REACTION_TIME < Instant::now()
        {
            activity.serving.cancel();
        }
    }

    /// Completes once every client that is still connected has had time to take what it was sent.
    pub async fn delivered(&self) {
        let is_waiting = |activity: &Arc<Activity>| {
            let last_traffic = activity.state.lock().last_traffic;
            Instant::now() < activity.peer.delivered_by().max(last_traffic) + REACTION_TIME
        };
        loop {
            // Sleeping first lets the last statuses be written.
            sleep(POLL_INTERVAL).await;
            if !self.open().iter().any(is_waiting) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_http1_connection_outlasts_a_balancers_and_half_a_request_does_not() {
        let activity = Activities::default().add(([127, 0, 0, 1], 1).into());
        let seconds_left = || (activity.timeout() - Instant::now()).as_secs_f64().round();
        activity.note_read();
        assert_eq!(seconds_left(), 10.0);
        let request = activity.begin_http1_request();
        activity.note_read();
        activity.note_write();
        drop(request);
        assert_eq!(seconds_left(), 720.0);

        activity.note_read();
        let due = activity.timeout();
        assert_eq!(seconds_left(), 30.0);
        activity.note_read();
        assert_eq!(activity.timeout(), due, "more of the headers must not buy more time");
    }
}
