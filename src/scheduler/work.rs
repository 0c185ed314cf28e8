//! Cooperative scheduling: lets a long search pause so that other calls can run.
//!
//! A search is a future that waits for nothing: it is pending only when it has used up a slice of
//! work. Whoever polls it may then run something else, or drop it to cancel it. Indexing and
//! warming have threads of their own, and watch a [`CancelFlag`] instead.

use std::{
    future::poll_fn,
    mem,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    task::{Context, Poll, Waker},
};

use crate::memory::OutOfMemory;

/// The work of putting a node in a heap or taking one out.
pub const HEAP_WORK: usize = 24;

/// Counts work in units of one edge followed, which is a nanosecond or two.
pub struct WorkMeter {
    slice: u64,
    spent: u64,
    pause_at: u64,
    /// Where it counts the bytes of scratch space that it holds while it is paused.
    report: Option<Arc<AtomicUsize>>,
}

impl WorkMeter {
    pub fn new(slice: u64) -> Self {
        Self { slice, spent: 0, pause_at: slice, report: None }
    }

    pub fn reporting_to(self, report: Arc<AtomicUsize>) -> Self {
        Self { report: Some(report), ..self }
    }

    /// Counts scratch space against the in-flight budget, for whenever the work is paused.
    pub fn hold(&self, bytes: usize) {
        self.report.iter().for_each(|report| _ = report.fetch_add(bytes, Ordering::Relaxed));
    }

    pub fn unlimited() -> Self {
        Self::new(u64::MAX)
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Whether half of the slice is used. Work stops between queries then, because a pause inside
    /// one would keep its scratch space allocated.
    pub fn is_half_spent(&self) -> bool {
        self.spent > self.slice / 2
    }

    /// Counts work that the next [`WorkMeter::spend`] will pause for.
    pub fn charge(&mut self, work: usize) {
        self.spent += work as u64;
    }

    /// Counts work, and pauses if that uses up the slice.
    pub async fn spend(&mut self, work: usize) {
        self.charge(work);
        self.pause_if_due().await;
    }

    pub async fn pause_if_due(&mut self) {
        if self.spent > self.pause_at {
            self.pause_at = self.spent + self.slice;
            yield_once().await;
        }
    }
}

/// Is pending once, and asks at once to be polled again.
pub fn yield_once() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    poll_fn(move |cx| {
        if mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Runs metered work for one slice, and abandons it if that is not enough.
pub fn within_one_slice<T>(work: impl Future<Output = T>) -> Option<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(done) => Some(done),
        Poll::Pending => None,
    }
}

/// Runs metered work to its end on this thread.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Some(done) = within_one_slice(work.as_mut()) {
            return done;
        }
    }
}

/// Tells work on another thread to stop. Clones share one flag.
#[derive(Clone, Default)]
pub struct CancelFlag {
    is_set: Arc<AtomicBool>,
    pause: Option<Arc<Pause>>,
}

/// Blocks until the work may go on, or fails if it may not.
type Pause = dyn Fn() -> Result<(), Interrupted> + Send + Sync;

impl CancelFlag {
    /// The same flag, whose every check also calls `pause`. Work that knows only how to be
    /// cancelled can thus be made to take turns.
    pub fn pausing(self, pause: Arc<Pause>) -> Self {
        Self { pause: Some(pause), ..self }
    }

    pub fn cancel(&self) {
        self.is_set.store(true, Ordering::Relaxed);
    }

    /// Returns a guard that sets the flag when it is dropped.
    pub fn on_drop(&self) -> impl Drop + use<> {
        struct Guard(CancelFlag);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.cancel();
            }
        }
        Guard(self.clone())
    }

    #[inline]
    pub fn check(&self) -> Result<(), Interrupted> {
        if self.is_set.load(Ordering::Relaxed) {
            return Err(Interrupted::Cancelled);
        }
        self.pause.as_ref().map_or(Ok(()), |pause| pause())
    }
}

/// Why an index or a precomputation was left unfinished.
#[derive(Debug, thiserror::Error)]
pub enum Interrupted {
    #[error("the work was stopped")]
    Cancelled,
    #[error("the work took far more than was forecast")]
    Overran,
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}
