//! Admits calls and bounds them: their number, deadlines, idle timeouts, revocation and shutdown.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, SetOnce},
    time::{Instant, sleep_until, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Access, Peer, Place, blocking::BlockingThreads};
use crate::{
    audit::{Caller, Usage},
    error::Error,
    limits,
    memory::Budget,
    name::{ListName, split_version},
    scheduler::queue::{CallId, Scheduler},
    service::in_flight::{Counted, Reservation},
};

/// The longest that a timer runs, so that no duration overflows an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
const MAX_IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// The workers, the limits and the shutdown state that all calls share.
pub struct Calls {
    pub scheduler: Arc<Scheduler>,
    pub(super) blocking_threads: BlockingThreads,
    max_open: usize,
    /// Counts the open calls. It is closed when the drain starts, which takes no lock to see.
    open: TaskTracker,
    /// The probes that connections may have open beyond their own few.
    probes: Arc<Semaphore>,
    next_id: AtomicU64,
    /// The in-flight budget, which covers large buffers and the scratch space of paused jobs.
    pub in_flight: Arc<Budget>,
    idle_timeout: Duration,
    /// Set once the lists of the start have loaded. Only health is answered before that.
    pub lists_loaded: SetOnce<()>,
    /// The intake of new connections and requests, which is cancelled when the drain starts.
    pub intake: CancellationToken,
    /// The calls that remain after the drain, health watches included, are cancelled with this.
    remaining: CancellationToken,
}

impl Calls {
    pub fn new(
        scheduler: Arc<Scheduler>,
        max_open: usize,
        max_in_flight: usize,
        idle_timeout: Duration,
    ) -> Arc<Self> {
        Arc::new(Self {
            blocking_threads: BlockingThreads::new(scheduler.threads()),
            scheduler,
            max_open,
            open: TaskTracker::new(),
            probes: Arc::new(Semaphore::new(limits::SHARED_PROBES)),
            next_id: AtomicU64::new(0),
            in_flight: Budget::new(max_in_flight),
            idle_timeout: idle_timeout.min(MAX_TIMEOUT),
            lists_loaded: SetOnce::new(),
            intake: CancellationToken::new(),
            remaining: CancellationToken::new(),
        })
    }

    pub fn open(&self) -> usize {
        self.open.len()
    }

    /// A probe gets no place among the open calls, and no drain waits for it. Each connection has a
    /// few probes of its own, so that other clients cannot make it fail a health check.
    pub fn admit(
        self: &Arc<Self>,
        access: Access,
        peer: &Arc<Peer>,
        timeout: Option<Duration>,
        caller: Option<Arc<Caller>>,
    ) -> Result<(Arc<Call>, Option<Place>), Error> {
        let (place, kind) = if access.method.is_probe() {
            let take = |probes: &Arc<Semaphore>| probes.clone().try_acquire_owned().ok();
            let full = || Error::Overloaded(format!("{} health watches", limits::SHARED_PROBES));
            let _permit = take(&peer.probes).or_else(|| take(&self.probes)).ok_or_else(full)?;
            (None, Kind::Probe { _permit })
        } else {
            let token = self.open.token();
            if self.open.is_closed() {
                return Err(Error::ShuttingDown);
            } else if self.open() > self.max_open {
                return Err(Error::Overloaded(format!("{} open calls", self.max_open)));
            }
            (Some(peer.place(token)), Kind::Rpc(peer.clone()))
        };
        let call = Call {
            calls: self.clone(),
            access,
            kind,
            caller,
            id: CallId(self.next_id.fetch_add(1, Relaxed)),
            deadline: Instant::now()
                + timeout.map_or(MAX_TIMEOUT, |timeout| timeout.min(MAX_TIMEOUT)),
            waits: AtomicU32::new(0),
            was_active: AtomicBool::new(false),
        };
        Ok((Arc::new(call), place))
    }

    /// Refuses new calls, waits at most `limit` for the open ones, and then ends them.
    pub async fn drain(&self, limit: Duration) {
        self.open.close();
        self.intake.cancel();
        let _ = timeout(limit, self.open.wait()).await;
        self.remaining.cancel();
    }
}

impl Drop for Calls {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}

enum Kind {
    Rpc(Arc<Peer>),
    /// A probe counts for as long as the transport keeps it, even after it has been interrupted.
    Probe {
        _permit: OwnedSemaphorePermit,
    },
}

/// Lets a call's idle timeout run until it is dropped.
pub struct Waiting(Arc<Call>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.waits.fetch_sub(1, Relaxed);
    }
}

/// One admitted call.
pub struct Call {
    pub(super) calls: Arc<Calls>,
    pub access: Access,
    kind: Kind,
    pub(super) id: CallId,
    /// `None` if nothing about this call is logged.
    pub(super) caller: Option<Arc<Caller>>,
    pub deadline: Instant,
    /// How many [`Waiting`] guards it has.
    waits: AtomicU32,
    /// Whether a wait has begun since the last check for idleness. A flag spares each message a
    /// reading of the clock.
    was_active: AtomicBool,
}

impl Call {
    /// The in-flight budget.
    pub fn budget(&self) -> &Arc<Budget> {
        &self.calls.in_flight
    }

    /// Counts `bytes` as in flight for as long as `value` lives, or fails if the budget is full.
    pub fn count<T>(&self, bytes: usize, value: T) -> Result<Counted<T>, Error> {
        let mut reservation = Reservation::default();
        reservation.resize(self.budget(), bytes)?;
        Ok(Counted(value, reservation))
    }

    /// Begins a wait for the client to send or to read, with the whole idle timeout before it.
    pub fn wait_for_client(self: &Arc<Self>) -> Waiting {
        self.was_active.store(true, Relaxed);
        self.waits.fetch_add(1, Relaxed);
        Waiting(self.clone())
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

    /// Notes that the transport has taken part of the response.
    pub fn note_sent(&self, bytes: usize) {
        if let Kind::Rpc(peer) = &self.kind {
            peer.note_sent(bytes);
        }
    }

    pub fn is_draining(&self) -> bool {
        self.calls.open.is_closed()
    }

    pub async fn drain_started(&self) {
        self.calls.intake.cancelled().await;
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
                } else if self.was_active.swap(false, Relaxed) || self.waits.load(Relaxed) == 0 {
                    idle_since = now;
                } else if now - idle_since >= idle_timeout {
                    return Error::StreamIdle(idle_timeout);
                }
            }
        };
        tokio::select! {
            biased;
            () = self.calls.remaining.cancelled() => Error::ShuttingDown,
            error = self.access.revocation() => error,
            error = timers => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::method::Method;

    impl Calls {
        pub fn with_one_worker(max_open: usize, max_in_flight: usize) -> Arc<Self> {
            Self::new(Scheduler::start(1).unwrap(), max_open, max_in_flight, MAX_TIMEOUT)
        }

        /// Admits a call on a connection of its own.
        pub fn admit_alone(
            self: &Arc<Self>,
            method: Method,
        ) -> Result<(Arc<Call>, Option<Place>), Error> {
            let access = Access::new(Arc::default(), method, &Default::default());
            self.admit(access, &Peer::new(([127, 0, 0, 1], 1).into()), None, None)
        }
    }

    #[test]
    fn calls_and_their_buffers_are_bounded_until_their_guards_are_dropped() {
        let calls = Calls::with_one_worker(2, 3 << 20);
        let [(first, place), (second, _place)] =
            [(); 2].map(|()| calls.admit_alone(Method::Rpc(0)).unwrap());
        assert!(matches!(calls.admit_alone(Method::Rpc(0)), Err(Error::Overloaded(_))));
        assert!(calls.admit_alone(Method::Health).is_ok(), "health takes no place");

        let mut buffer = Reservation::default();
        [2, 1, 3, 3]
            .into_iter()
            .try_for_each(|mib| buffer.resize(first.budget(), mib << 20))
            .unwrap();
        assert!(matches!(second.count(1 << 20, ()), Err(Error::Overloaded(_))));
        second.count(limits::UNCOUNTED_BYTES, ()).unwrap();
        drop((buffer, place));
        second.count(3 << 20, ()).unwrap();
        assert_eq!(calls.open(), 1);
    }
}
