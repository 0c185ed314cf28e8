//! What calls share with their connection, and the rule for when that gives way to a new one.
//!
//! Only an admitted call keeps a connection in its place, and then, for a bounded time, the delivery
//! of its response. Probes, refused requests and pings keep nothing.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::Instant};
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::limits;

/// The system does not say when written bytes arrive, so they are assumed to travel this slowly.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;
/// Buffers are finite, so nothing that was sent longer ago than this is still on its way.
const MAX_DELIVERY_TIME: Duration = Duration::from_secs(300);

/// The client at the other end of one connection. Each request carries it in its extensions.
pub struct Peer {
    pub address: SocketAddr,
    /// The probes that it may have open, however many other clients have.
    pub(super) probes: Arc<Semaphore>,
    state: Mutex<State>,
}

struct State {
    open_calls: usize,
    /// When even a slow client has all that its admitted calls sent.
    delivered_by: Instant,
}

/// Counts a call as open, and keeps its connection from giving way, until it is dropped.
pub struct Place {
    peer: Arc<Peer>,
    _open: TaskTrackerToken,
}

impl Peer {
    pub fn new(address: SocketAddr) -> Arc<Self> {
        let probes = Arc::new(Semaphore::new(limits::PROBES_PER_CONNECTION));
        let state = Mutex::new(State { open_calls: 0, delivered_by: Instant::now() });
        Arc::new(Self { address, probes, state })
    }

    pub fn delivered_by(&self) -> Instant {
        self.state.lock().delivered_by
    }

    /// From when nothing keeps the connection, or `None` while it has an admitted call.
    pub fn idle_from(&self) -> Option<Instant> {
        let state = self.state.lock();
        (state.open_calls == 0).then_some(state.delivered_by)
    }

    /// Notes that the client has read all that it was sent.
    pub fn note_delivered(&self) {
        let state = &mut *self.state.lock();
        state.delivered_by = state.delivered_by.min(Instant::now());
    }

    pub(super) fn note_sent(&self, bytes: usize) {
        let transfer = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
        let (now, state) = (Instant::now(), &mut *self.state.lock());
        state.delivered_by = (state.delivered_by.max(now) + transfer).min(now + MAX_DELIVERY_TIME);
    }

    pub(super) fn place(self: &Arc<Self>, _open: TaskTrackerToken) -> Place {
        self.state.lock().open_calls += 1;
        Place { peer: self.clone(), _open }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let (now, state) = (Instant::now(), &mut *self.peer.state.lock());
        state.open_calls -= 1;
        state.delivered_by = state.delivered_by.max(now);
    }
}
