//! The fixed pool of threads that answers queries, a slice of one job at a time.

use std::{
    cell::Cell,
    collections::VecDeque,
    future::poll_fn,
    io,
    ops::{Deref, DerefMut},
    panic::{AssertUnwindSafe, catch_unwind},
    pin::{Pin, pin},
    sync::Arc,
    task::Poll,
    thread,
};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use crate::{
    error::Error,
    pace::{Pace, within_one_slice},
    search::{Block, Ladders, Scratch},
    word::WordId,
};

/// A millisecond or two: what one job can keep the next waiting.
const SLICE: u64 = 1_000_000;
/// About what handing a job to another thread and back would cost by itself.
const SLICE_IN_PLACE: u64 = 32_000;
/// A paused job holds scratch space, so only so many may be under way for each thread.
const PAUSED_A_THREAD: usize = 16;

type Job = Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Default)]
struct Queues {
    fresh: VecDeque<Job>,
    paused: VecDeque<Job>,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    ready: Condvar,
}

pub struct Workers {
    shared: Arc<Shared>,
    count: usize,
}

/// A job's result. Dropping this cancels the job at its next pause.
pub struct Task<T>(oneshot::Receiver<T>);

impl<T> Task<T> {
    pub async fn join(&mut self) -> Result<T, Error> {
        (&mut self.0).await.map_err(|_| Error::Internal)
    }
}

impl Workers {
    pub fn start(count: usize) -> io::Result<Self> {
        let workers = Self { shared: Arc::default(), count };
        for _ in 0..count {
            let shared = workers.shared.clone();
            thread::Builder::new()
                .name("worker".to_owned())
                .spawn(move || shared.work(count * PAUSED_A_THREAD))?;
        }
        Ok(workers)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn queue_depth(&self) -> usize {
        let queues = self.shared.queues.lock();
        queues.fresh.len() + queues.paused.len()
    }

    pub fn spawn<F>(&self, work: impl FnOnce(Pace) -> F) -> Task<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (work, (sender, receiver)) = (work(Pace::new(SLICE)), oneshot::channel());
        let job = async move {
            let mut work = pin!(work);
            let unless_cancelled = poll_fn(|cx| {
                if sender.is_closed() {
                    Poll::Ready(None)
                } else {
                    work.as_mut().poll(cx).map(Some)
                }
            });
            if let Some(done) = unless_cancelled.await {
                let _ = sender.send(done);
            }
        };
        self.shared.queues.lock().fresh.push_back(Box::pin(job));
        self.shared.ready.notify_one();
        Task(receiver)
    }

    /// Does a few microseconds of `work` on this thread. `None` if that did not finish it.
    pub fn in_place<F: Future>(work: impl FnOnce(Pace) -> F) -> Option<F::Output> {
        catch_unwind(AssertUnwindSafe(|| within_one_slice(work(Pace::new(SLICE_IN_PLACE))))).ok()?
    }

    /// For work that is usually small: in place if it is, and otherwise afresh on a worker.
    pub async fn run<F>(&self, work: impl Fn(Pace) -> F) -> Result<F::Output, Error>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        match Self::in_place(&work) {
            Some(done) => Ok(done),
            None => self.spawn(work).join().await,
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.queues.lock().closed = true;
        self.shared.ready.notify_all();
    }
}

impl Shared {
    /// Takes fresh and paused jobs by turns, so that neither kind can starve the other.
    fn work(&self, most_paused: usize) {
        let (mut fresh_first, mut unfinished) = (true, None);
        loop {
            let mut queues = self.queues.lock();
            queues.paused.extend(unfinished.take());
            self.ready.wait_while(&mut queues, |queues| {
                !queues.closed && queues.fresh.is_empty() && queues.paused.is_empty()
            });
            let take_fresh = !queues.fresh.is_empty()
                && (queues.paused.is_empty() || fresh_first && queues.paused.len() < most_paused);
            let job = if take_fresh { queues.fresh.pop_front() } else { queues.paused.pop_front() };
            let Some(mut job) = job.filter(|_| !queues.closed) else { return };
            drop(queues);
            fresh_first = !take_fresh;
            match catch_unwind(AssertUnwindSafe(|| within_one_slice(job.as_mut()))) {
                Ok(Some(())) => {}
                Ok(None) => unfinished = Some(job),
                Err(_) => tracing::error!("a job panicked, and its call fails"),
            }
        }
    }
}

/// Everything that answering allocates, kept from one job to the next.
#[derive(Default)]
pub struct Tools {
    pub scratch: Scratch,
    pub block: Block,
    pub ladders: Ladders,
    pub ladder: Vec<WordId>,
    pub begin: String,
    pub end: String,
}

thread_local! {
    static IDLE_TOOLS: Cell<Option<Box<Tools>>> = const { Cell::new(None) };
}

/// This thread's tools, or new ones if a paused job has them. They go to the thread that drops this.
pub struct Borrowed(Option<Box<Tools>>);

impl Tools {
    pub fn borrow() -> Borrowed {
        Borrowed(Some(IDLE_TOOLS.take().unwrap_or_default()))
    }
}

impl Deref for Borrowed {
    type Target = Tools;

    fn deref(&self) -> &Tools {
        self.0.as_ref().expect("held until dropped")
    }
}

impl DerefMut for Borrowed {
    fn deref_mut(&mut self) -> &mut Tools {
        self.0.as_mut().expect("held until dropped")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // A thread that is ending has no slot left, and no use for them.
        let _ = IDLE_TOOLS.try_with(|idle| idle.set(self.0.take()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn endless(mut pace: Pace, _held: oneshot::Sender<()>) {
        loop {
            pace.spend(1000).await;
        }
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let workers = Workers::start(1).unwrap();
        let failed = workers.run(|_| async { panic!("on purpose") }).await;
        assert!(matches!(failed, Err::<(), _>(Error::Internal)));
        assert_eq!(workers.spawn(|_| async { 7 }).join().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn an_endless_job_lets_others_by_and_ends_with_its_task() {
        let (workers, (held, released)) = (Workers::start(1).unwrap(), oneshot::channel());
        let task = workers.spawn(|pace| endless(pace, held));
        assert_eq!(workers.spawn(|_| async { 7 }).join().await.unwrap(), 7);
        drop(task);
        assert!(released.await.is_err());
    }
}
