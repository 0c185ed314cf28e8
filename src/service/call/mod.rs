//! Admits calls and bounds them: deadlines, idle timeouts, buffered bytes and shutdown.

mod outbox;
mod peer;
mod requests;
mod workers;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use bytesize::ByteSize;
pub use outbox::{Outbox, respond};
use parking_lot::Mutex;
use peer::KeepOpen;
pub use peer::Peer;
pub use requests::Requests;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, SetOnce},
    time::{Instant, sleep_until, timeout},
};
use tokio_util::{
    sync::CancellationToken,
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};
pub use workers::{QueryWorkers, Task};

use super::{method::Method, wire::Decode};
use crate::{
    audit::{Caller, Usage},
    error::Error,
    limits::LIMITS,
    memory::{Budget, Lease, OutOfMemory},
    name::{ListName, split_version},
    scheduler::queue::CallId,
};

/// The longest that a timer runs, so that no duration overflows an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
const MAX_IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// The limits and the shutdown state that all calls share.
pub struct Calls {
    max_open: usize,
    /// Counts the open calls. It is closed when the drain starts, which takes no lock to see.
    open: TaskTracker,
    /// The probes that connections may have open beyond their own few.
    probes: Arc<Semaphore>,
    next_id: AtomicU64,
    /// The in-flight budget, which pays for large buffers and for the scratch space of paused jobs.
    pub in_flight: Arc<Budget>,
    idle_timeout: Duration,
    /// Set once the lists of the start have loaded. Only health is answered before that.
    pub lists_loaded: SetOnce<()>,
    /// Cancelled when the drain starts.
    pub draining: CancellationToken,
    /// Cancelled after the drain, to end the remaining calls, health watches included.
    pub halt: CancellationToken,
}

impl Calls {
    pub fn new(max_open: usize, max_in_flight: usize, idle_timeout: Duration) -> Arc<Self> {
        Arc::new(Self {
            max_open,
            open: TaskTracker::new(),
            probes: Arc::new(Semaphore::new(LIMITS.shared_probes)),
            next_id: AtomicU64::new(0),
            in_flight: Budget::new(max_in_flight),
            idle_timeout: idle_timeout.min(MAX_TIMEOUT),
            lists_loaded: SetOnce::new(),
            draining: CancellationToken::new(),
            halt: CancellationToken::new(),
        })
    }

    pub fn open(&self) -> usize {
        self.open.len()
    }

    /// A probe is not among the open calls, and no drain waits for it. Each connection has a few
    /// probes of its own, so that other clients cannot make it fail a health check.
    pub fn admit(
        self: &Arc<Self>,
        method: Method,
        peer: &Arc<Peer>,
        timeout: Option<Duration>,
        caller: Option<Arc<Caller>>,
    ) -> Result<Arc<Call>, Error> {
        let (_place, kind) = if method.is_probe() {
            let take = |probes: &Arc<Semaphore>| probes.clone().try_acquire_owned().ok();
            let full = || Error::Overloaded(format!("{} health watches", LIMITS.shared_probes));
            let _permit = take(&peer.probes).or_else(|| take(&self.probes)).ok_or_else(full)?;
            (None, Kind::Probe { _permit })
        } else {
            let token = self.open.token();
            if self.open.is_closed() {
                return Err(Error::ShuttingDown);
            } else if self.open() > self.max_open {
                return Err(Error::Overloaded(format!("{} open calls", self.max_open)));
            }
            (Some((token, peer.keep_open())), Kind::Rpc(peer.clone()))
        };
        Ok(Arc::new(Call {
            calls: self.clone(),
            kind,
            caller,
            id: CallId(self.next_id.fetch_add(1, Relaxed)),
            deadline: Instant::now()
                + timeout.map_or(MAX_TIMEOUT, |timeout| timeout.min(MAX_TIMEOUT)),
            waiting: AtomicBool::new(false),
            was_active: AtomicBool::new(false),
            held: Mutex::new(Held { _place, ..Held::default() }),
            holds_any: AtomicBool::new(false),
        }))
    }

    /// Refuses new calls, waits at most `limit` for the open ones, and then ends them.
    pub async fn drain(&self, limit: Duration) {
        self.open.close();
        self.draining.cancel();
        let _ = timeout(limit, self.open.wait()).await;
        self.halt.cancel();
    }
}

/// The places where a call's bytes wait.
#[derive(Clone, Copy)]
pub enum Buffer {
    /// The message that is arriving.
    Request,
    /// Requests that are not yet answered.
    Decoded,
    /// Results that wait for their turn in a response.
    Answers,
    /// A unary response, until the last of it has been handed to the transport.
    Response,
}

enum Kind {
    Rpc(Arc<Peer>),
    /// A probe counts for as long as the transport keeps it, even after it has been abandoned.
    Probe {
        _permit: OwnedSemaphorePermit,
    },
}

/// A call's place among the open calls and on its connection, and its part of the in-flight budget.
#[derive(Default)]
struct Held {
    _place: Option<(TaskTrackerToken, KeepOpen)>,
    bytes: [usize; 4],
    lease: Option<Lease>,
}

/// Part of a response that the transport has not yet written.
struct CountedBytes {
    data: Bytes,
    _lease: Lease,
}

impl AsRef<[u8]> for CountedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

/// One admitted call. Dropping it frees its place and its share of the bytes in flight.
pub struct Call {
    calls: Arc<Calls>,
    kind: Kind,
    id: CallId,
    /// `None` if nothing about this call is logged.
    caller: Option<Arc<Caller>>,
    pub deadline: Instant,
    /// Whether the server is waiting for the client to send or to read.
    waiting: AtomicBool,
    /// Whether the client has read or written, or a wait has begun, since the last check for
    /// idleness. A flag spares each message a reading of the clock.
    was_active: AtomicBool,
    held: Mutex<Held>,
    /// False while no buffer is large, so that small messages do not take the lock.
    holds_any: AtomicBool,
}

impl Call {
    /// Counts what a buffer now holds against the in-flight budget, or fails if that is full.
    #[inline]
    pub fn hold(&self, buffer: Buffer, bytes: usize) -> Result<(), Error> {
        match bytes > LIMITS.uncounted_bytes {
            true => self.resize(buffer, bytes),
            false if self.holds_any.load(Relaxed) => self.resize(buffer, 0),
            false => Ok(()),
        }
    }

    /// Counts a call's one request until the call ends.
    pub fn hold_request<T: Decode>(&self, request: T) -> Result<T, Error> {
        self.hold(Buffer::Decoded, request.memory()).map(|()| request)
    }

    pub fn release(&self, buffer: Buffer) {
        self.hold(buffer, 0).expect("only growth can be refused");
    }

    fn resize(&self, buffer: Buffer, new: usize) -> Result<(), Error> {
        let held = &mut *self.held.lock();
        let old = held.bytes[buffer as usize];
        match &mut held.lease {
            _ if new == old => return Ok(()),
            Some(lease) if new < old => lease.shrink(old - new),
            Some(lease) => lease.grow(new - old).map_err(overloaded)?,
            None => held.lease = Some(self.calls.in_flight.lease(new).map_err(overloaded)?),
        }
        held.bytes[buffer as usize] = new;
        self.holds_any.store(held.bytes != [0; 4], Relaxed);
        Ok(())
    }

    /// Keeps a large frame of a stream counted until the result is dropped, even after the call.
    pub fn hold_until_sent(&self, data: Bytes) -> Result<Bytes, Error> {
        if data.len() <= LIMITS.uncounted_bytes {
            return Ok(data);
        }
        let _lease = self.calls.in_flight.lease(data.len()).map_err(overloaded)?;
        Ok(Bytes::from_owner(CountedBytes { data, _lease }))
    }

    /// Frees the place and the buffers of a call that has nothing more to do, which hyper may keep
    /// for ever if the client does not read.
    pub fn abandon(&self) {
        *self.held.lock() = Held::default();
    }

    /// Adds to what the access log will say, if there is one.
    pub fn log_usage(&self, update: impl FnOnce(&mut Usage)) {
        if let Some(caller) = &self.caller {
            update(&mut caller.usage.lock());
        }
    }

    /// Names the list in the access log, if `reference` holds a valid name and is the first that does.
    pub fn log_list(&self, reference: &str) {
        let name = || ListName::parse(split_version(reference).0).ok();
        self.log_usage(|usage| usage.list = usage.list.take().or_else(name));
    }

    pub fn set_waiting(&self, waiting: bool) {
        if waiting && !self.waiting.load(Relaxed) {
            self.touch();
        }
        self.waiting.store(waiting, Relaxed);
    }

    /// Restarts the idle timeout.
    pub fn touch(&self) {
        self.was_active.store(true, Relaxed);
    }

    /// Notes that the transport has taken part of the response.
    pub fn note_sent(&self, bytes: usize) {
        self.touch();
        if let Kind::Rpc(peer) = &self.kind {
            peer.note_sent(bytes);
        }
    }

    pub fn is_draining(&self) -> bool {
        self.calls.open.is_closed()
    }

    pub async fn draining(&self) {
        self.calls.draining.cancelled().await;
    }

    /// Completes when the call must end, with the reason.
    pub async fn interruption(&self) -> Error {
        let idle_timeout = self.calls.idle_timeout;
        let check_interval = (idle_timeout / 10).min(MAX_IDLE_CHECK_INTERVAL);
        let timers = async {
            let mut idle_since = Instant::now();
            loop {
                sleep_until(self.deadline.min(Instant::now() + check_interval)).await;
                let now = Instant::now();
                if now >= self.deadline {
                    return Error::Deadline;
                } else if self.was_active.swap(false, Relaxed) || !self.waiting.load(Relaxed) {
                    idle_since = now;
                } else if now - idle_since >= idle_timeout {
                    return Error::StreamIdle(idle_timeout);
                }
            }
        };
        self.calls.halt.run_until_cancelled(timers).await.unwrap_or(Error::ShuttingDown)
    }
}

/// The error for bytes that do not fit in the in-flight budget.
fn overloaded(OutOfMemory { limit, .. }: OutOfMemory) -> Error {
    Error::Overloaded(format!("{} in flight", ByteSize(limit as u64)))
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Calls {
        /// Admits a call on a connection of its own.
        pub(super) fn admit_alone(self: &Arc<Self>, method: Method) -> Result<Arc<Call>, Error> {
            self.admit(method, &Peer::new(([127, 0, 0, 1], 1).into()), None, None)
        }
    }

    #[test]
    fn calls_and_their_buffers_are_bounded_together() {
        let calls = Calls::new(2, 3 << 20, MAX_TIMEOUT);
        let [first, second] = [(); 2].map(|()| calls.admit_alone(Method::Rpc(0)).unwrap());
        assert!(matches!(calls.admit_alone(Method::Rpc(0)), Err(Error::Overloaded(_))));
        assert!(calls.admit_alone(Method::Health).is_ok(), "health is never refused");

        (0..3).try_for_each(|_| first.hold(Buffer::Request, 2 << 20)).unwrap();
        assert!(matches!(second.hold(Buffer::Response, 2 << 20), Err(Error::Overloaded(_))));
        second.hold(Buffer::Request, LIMITS.uncounted_bytes).unwrap();
        drop(first);
        second.hold(Buffer::Response, 2 << 20).unwrap();
        assert_eq!(calls.open(), 1);
    }
}
