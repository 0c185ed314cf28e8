//! What each connection is doing, which decides when it may be closed.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

/// How long a client has for its TLS handshake, and its HTTP/2 preface or first HTTP/1.1 headers.
pub const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long each later set of HTTP/1.1 headers may take, from its first byte.
const HEADERS_TIMEOUT: Duration = Duration::from_secs(30);
pub const PING_INTERVAL: Duration = Duration::from_secs(60);
/// This is long because a client paused by a debugger or a blocked event loop cannot answer a ping.
pub const PING_TIMEOUT: Duration = Duration::from_secs(600);
/// Closes the connections that pings do not reach. It is long enough never to overrule a ping, or a
/// load balancer, which keeps an idle connection for up to 10 minutes.
const SILENCE_TIMEOUT: Duration = PING_TIMEOUT.saturating_add(PING_INTERVAL.saturating_mul(2));
/// The system does not say when written bytes arrive, so they are assumed to travel this slowly.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;
/// Socket buffers are finite, so nothing that was written longer ago than this is still on its way.
const MAX_DELIVERY_TIME: Duration = Duration::from_secs(300);
/// How long a client has to act on what it was last sent: to hang up, or to send a request.
pub const REACTION_TIME: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The state of one connection, which its socket and its requests both update.
pub struct Activity {
    state: Mutex<State>,
    /// Cancelled when the connection must make room for a new one.
    pub evicted: CancellationToken,
}

struct State {
    open_requests: usize,
    is_http1: bool,
    /// When the greeting, or the headers that have begun to arrive, must be complete.
    headers_due: Option<Instant>,
    last_traffic: Instant,
    /// When even a slow client has all that was written.
    delivered_by: Instant,
}

/// Counts a request as open until it is dropped.
pub struct OpenRequest(Arc<Activity>);

impl Activity {
    pub fn begin_request(self: &Arc<Self>, is_http1: bool) -> OpenRequest {
        let state = &mut *self.state.lock();
        state.open_requests += 1;
        (state.is_http1, state.headers_due) = (is_http1, None);
        if is_http1 {
            // The client has read the response before this one.
            state.delivered_by = state.last_traffic;
        }
        OpenRequest(self.clone())
    }

    pub fn note_read(&self) {
        let state = &mut *self.state.lock();
        state.last_traffic = Instant::now();
        if state.is_http1 && state.open_requests == 0 {
            state.headers_due.get_or_insert(state.last_traffic + HEADERS_TIMEOUT);
        }
    }

    pub fn note_write(&self, bytes: usize) {
        let (state, now) = (&mut *self.state.lock(), Instant::now());
        let transfer = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
        state.last_traffic = now;
        state.delivered_by = (state.delivered_by.max(now) + transfer).min(now + MAX_DELIVERY_TIME);
        if !state.is_http1 {
            // An HTTP/2 server writes nothing until it has read the preface.
            state.headers_due = None;
        }
    }

    /// When the connection is to be closed, unless something happens on it first.
    pub fn timeout(&self) -> Instant {
        let state = self.state.lock();
        state.headers_due.unwrap_or(state.last_traffic + SILENCE_TIMEOUT)
    }

    /// Since when the connection has had no request and nothing on its way, if that is so now.
    fn idle_since(&self) -> Option<Instant> {
        let State { open_requests, delivered_by, .. } = *self.state.lock();
        (open_requests == 0 && delivered_by + REACTION_TIME < Instant::now())
            .then_some(delivered_by)
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let state = &mut *self.0.state.lock();
        state.open_requests -= 1;
        // The end of the response may not have been written yet.
        state.delivered_by = state.delivered_by.max(Instant::now());
    }
}

/// The activity of all of a listener's connections.
#[derive(Clone, Default)]
pub struct Activities(Arc<Mutex<Vec<Weak<Activity>>>>);

impl Activities {
    /// Adds a connection that has just been accepted.
    pub fn add(&self) -> Arc<Activity> {
        let now = Instant::now();
        let state = Mutex::new(State {
            open_requests: 0,
            is_http1: false,
            headers_due: Some(now + GREETING_TIMEOUT),
            last_traffic: now,
            delivered_by: now,
        });
        let (activity, mut all) =
            (Arc::new(Activity { state, evicted: Default::default() }), self.0.lock());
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
        let open = self.open();
        let idle = open.iter().filter_map(|activity| Some((activity.idle_since()?, activity)));
        let idle = idle.filter(|(_, activity)| !activity.evicted.is_cancelled());
        if let Some((_, activity)) = idle.min_by_key(|(since, _)| *since) {
            activity.evicted.cancel();
        }
    }

    /// Completes once every client that is still connected has had time to take what it was sent.
    pub async fn delivered(&self) {
        let is_waiting = |activity: &Arc<Activity>| {
            Instant::now() < activity.state.lock().delivered_by + REACTION_TIME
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
        let activity = Activities::default().add();
        let seconds_left = || (activity.timeout() - Instant::now()).as_secs_f64().round();
        activity.note_read();
        assert_eq!(seconds_left(), 10.0);
        let request = activity.begin_request(true);
        activity.note_read();
        activity.note_write(100);
        drop(request);
        assert_eq!(seconds_left(), 720.0);

        activity.note_read();
        let due = activity.timeout();
        assert_eq!(seconds_left(), 30.0);
        activity.note_read();
        assert_eq!(activity.timeout(), due, "more of the headers must not buy more time");
    }
}
