//! What bounds one call, and all of them together: deadlines, idleness, buffers and shutdown.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytesize::ByteSize;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{
    error::Error,
    limits::LIMITS,
    memory::{Budget, Lease},
};

/// The furthest that a timer is set, so that no duration overflows an `Instant`.
const DISTANT: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Calls {
    most: usize,
    open: AtomicUsize,
    /// Bytes in flight, which are apart from the lists' budget.
    pub buffers: Arc<Budget>,
    idle_timeout: Duration,
    /// Set with `draining`, to be read for each message without a lock.
    is_draining: AtomicBool,
    draining: CancellationToken,
    /// Ends whatever the drain left, health watches included.
    pub halt: CancellationToken,
}

impl Calls {
    pub fn new(most: usize, buffer_bytes: usize, idle_timeout: Duration) -> Arc<Self> {
        let (open, is_draining, draining, halt) = Default::default();
        let (buffers, idle_timeout) = (Budget::new(buffer_bytes), idle_timeout.min(DISTANT));
        Arc::new(Self { most, open, buffers, idle_timeout, is_draining, draining, halt })
    }

    pub fn open(&self) -> usize {
        self.open.load(Relaxed)
    }

    /// A health check is not `counted`: it is never refused, and no drain waits for it.
    pub fn admit(
        self: &Arc<Self>,
        timeout: Option<Duration>,
        counted: bool,
    ) -> Result<Arc<Call>, Error> {
        let began = Instant::now();
        let position = self.open.fetch_add(counted.into(), Relaxed);
        let (waiting, active_at, held, has_held) = Default::default();
        let deadline = began + timeout.map_or(DISTANT, |timeout| timeout.min(DISTANT));
        let call = Call {
            calls: self.clone(),
            counted: counted.into(),
            began,
            deadline,
            waiting,
            active_at,
            held,
            has_held,
        };
        if counted && call.is_draining() {
            Err(Error::ShuttingDown)
        } else if counted && position >= self.most {
            Err(Error::Overloaded(format!("{} open calls", self.most)))
        } else {
            Ok(Arc::new(call))
        }
    }

    /// Refuses new calls, and waits for the open ones for at most `timeout`.
    pub async fn drain(&self, timeout: Duration) {
        self.is_draining.store(true, Relaxed);
        self.draining.cancel();
        let deadline = Instant::now() + timeout.min(DISTANT);
        while self.open() > 0 && Instant::now() < deadline {
            sleep(Duration::from_millis(5)).await;
        }
        self.halt.cancel();
    }
}

/// The places where a call's bytes wait. The first and the last are tonic's, which never shrink.
#[derive(Clone, Copy)]
pub enum Buffer {
    Request,
    Decoded,
    Answers,
    Response,
}

#[derive(Default)]
struct Held {
    bytes: [usize; 4],
    lease: Option<Lease>,
}

pub struct Call {
    calls: Arc<Calls>,
    counted: AtomicBool,
    began: Instant,
    deadline: Instant,
    /// Whether the next step is the client's.
    waiting: AtomicBool,
    /// Microseconds from `began` to the client's last read or write, or to the start of the wait.
    active_at: AtomicU64,
    held: Mutex<Held>,
    /// Spares a call of small messages the lock.
    has_held: AtomicBool,
}

impl Call {
    /// Records what a buffer holds, unless that would take more than all calls may have together.
    pub fn hold(&self, buffer: Buffer, bytes: usize) -> Result<(), Error> {
        let new = if bytes > LIMITS.free_call_bytes { bytes } else { 0 };
        if new == 0 && !self.has_held.load(Relaxed) {
            return Ok(());
        }
        self.has_held.store(true, Relaxed);
        let (held, budget) = (&mut *self.held.lock(), &self.calls.buffers);
        let old = held.bytes[buffer as usize];
        if new == old || new < old && matches!(buffer, Buffer::Request | Buffer::Response) {
            return Ok(());
        }
        let full = |_| Error::Overloaded(format!("{} in flight", ByteSize(budget.limit() as u64)));
        match &mut held.lease {
            Some(lease) if new < old => lease.shrink(old - new),
            Some(lease) => lease.grow(new - old).map_err(full)?,
            None => held.lease = Some(budget.lease(new).map_err(full)?),
        }
        held.bytes[buffer as usize] = new;
        Ok(())
    }

    /// Gives up the place of a call that was interrupted. Its last responses may lie unread for
    /// ever, as hyper offers a handler no way to take them back, so those stay counted.
    pub fn abandon(&self) {
        self.calls.open.fetch_sub(self.counted.swap(false, Relaxed).into(), Relaxed);
        let Held { bytes, lease } = &mut *self.held.lock();
        if let Some(lease) = lease {
            lease.shrink(bytes[..Buffer::Response as usize].iter_mut().map(std::mem::take).sum());
        }
    }

    pub fn set_waiting(&self, waiting: bool) {
        if waiting && !self.waiting.load(Relaxed) {
            self.touch();
        }
        self.waiting.store(waiting, Relaxed);
    }

    pub fn touch(&self) {
        self.active_at.store(self.began.elapsed().as_micros() as u64, Relaxed);
    }

    pub fn is_draining(&self) -> bool {
        self.calls.is_draining.load(Relaxed)
    }

    pub async fn draining(&self) {
        self.calls.draining.cancelled().await;
    }

    /// Completes when the call must end, with the reason.
    pub async fn interruption(&self) -> Error {
        let idle_timeout = self.calls.idle_timeout;
        let idle_at =
            || self.began + Duration::from_micros(self.active_at.load(Relaxed)) + idle_timeout;
        let timers = async {
            loop {
                sleep_until(self.deadline.min(idle_at())).await;
                match Instant::now() {
                    now if now >= self.deadline => return Error::Deadline,
                    _ if !self.waiting.load(Relaxed) => self.touch(),
                    now if now >= idle_at() => return Error::StreamIdle(idle_timeout),
                    _ => {}
                }
            }
        };
        self.calls.halt.run_until_cancelled(timers).await.unwrap_or(Error::ShuttingDown)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.abandon();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_and_their_buffers_are_bounded_together() {
        let calls = Calls::new(2, 3 << 20, DISTANT);
        let [first, second] = [(); 2].map(|()| calls.admit(None, true).unwrap());
        assert!(matches!(calls.admit(None, true), Err(Error::Overloaded(_))));
        assert!(calls.admit(None, false).is_ok(), "health is never refused");

        (0..3).try_for_each(|_| first.hold(Buffer::Request, 2 << 20)).unwrap();
        assert!(matches!(second.hold(Buffer::Response, 2 << 20), Err(Error::Overloaded(_))));
        second.hold(Buffer::Request, LIMITS.free_call_bytes).unwrap();
        drop(first);
        second.hold(Buffer::Response, 2 << 20).unwrap();
        assert_eq!(calls.open(), 1);
    }
}
