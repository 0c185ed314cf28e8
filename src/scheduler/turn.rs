//! Lets blocking work share the workers' time, by running only while a worker stands aside for it.
//!
//! Building distances, or the index of an inline list, is ordinary code on threads of its own. Each
//! of those threads queues a job that does nothing but wait for it, so the scheduler decides when
//! it runs, and no more threads are busy than there are workers. A build's priority can thus rise
//! in the middle of it.

use std::{
    panic::resume_unwind,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::scheduler::{
    queue::{CallId, Owner, Scheduler},
    work::{CancelFlag, Interrupted},
};

/// How long a thread keeps its turn while other jobs wait.
const SLICE: Duration = Duration::from_millis(1);
/// A thread is started only if it would get this many pieces, since it needs working memory.
const PIECES_PER_THREAD: usize = 4;

/// What others may tell some work while it runs. Clones share their content.
#[derive(Clone, Default)]
pub struct Signals {
    pub cancel: CancelFlag,
    /// Whether it runs as [`Owner::UrgentWarming`], and not in the background.
    pub is_urgent: Arc<AtomicBool>,
}

/// The call that some work is for, and whose share of the workers it takes.
#[derive(Clone)]
pub struct CallShare {
    pub id: CallId,
    /// Is told the length of each slice that the work has had.
    pub count_time: Arc<dyn Fn(Duration) + Send + Sync>,
}

/// One thread's right to run. The thread calls [`Turn::check`] at least every millisecond or so.
pub struct Turn {
    /// With no scheduler, the thread never waits.
    scheduler: Option<Arc<Scheduler>>,
    threads: usize,
    pub signals: Signals,
    /// With no call, the work is warming.
    call: Option<CallShare>,
    /// When the slice began, and a channel whose closing frees the worker that stands aside.
    held: Option<(Instant, mpsc::Sender<()>)>,
}

impl Turn {
    pub fn on(scheduler: Arc<Scheduler>) -> Self {
        let threads = scheduler.threads();
        Self { scheduler: Some(scheduler), ..Self::unscheduled(threads) }
    }

    /// A turn for one thread that works for a call.
    pub fn for_call(scheduler: Arc<Scheduler>, call: CallShare) -> Self {
        Self { scheduler: Some(scheduler), call: Some(call), ..Self::unscheduled(1) }
    }

    /// A turn for work that has this many threads to itself.
    pub fn unscheduled(threads: usize) -> Self {
        Self { scheduler: None, threads, signals: Signals::default(), call: None, held: None }
    }

    /// Fails if the work is cancelled. If its time is up and other jobs wait, lets them go first.
    pub fn check(&mut self) -> Result<(), Interrupted> {
        self.signals.cancel.check()?;
        let Some(scheduler) = &self.scheduler else { return Ok(()) };
        match &mut self.held {
            Some((began, _)) if began.elapsed() < SLICE => return Ok(()),
            Some((began, _)) if scheduler.depth() == 0 => {
                self.call.iter().for_each(|call| (call.count_time)(began.elapsed()));
                *began = Instant::now();
                return Ok(());
            }
            _ => {}
        }
        let owner = match &self.call {
            Some(call) => Owner::Call(call.id),
            None if self.signals.is_urgent.load(Relaxed) => Owner::UrgentWarming,
            None => Owner::BackgroundWarming,
        };
        let (grant, granted) = mpsc::channel();
        let stand_aside = move || {
            let (held, returned) = mpsc::channel();
            _ = grant.send(held);
            _ = returned.recv();
            false
        };
        // The next turn is asked for first, so that the worker finds it if it is due again.
        scheduler.push(owner, Box::new(stand_aside));
        self.give_up();
        let held = granted.recv().map_err(|_| Interrupted::Cancelled)?;
        self.held = Some((Instant::now(), held));
        Ok(())
    }

    /// Frees the worker until the next [`Turn::check`]. A thread does this before it blocks.
    pub fn give_up(&mut self) {
        if let (Some((began, _)), Some(call)) = (self.held.take(), &self.call) {
            (call.count_time)(began.elapsed());
        }
    }

    /// A turn for one more thread of the same work.
    fn for_helper(&self) -> Self {
        let (scheduler, signals) = (self.scheduler.clone(), self.signals.clone());
        Self { scheduler, threads: 1, signals, call: self.call.clone(), held: None }
    }

    /// How many threads [`Turn::map`] uses for this many pieces.
    pub fn threads_for(&self, pieces: usize) -> usize {
        (pieces / PIECES_PER_THREAD).clamp(1, self.threads)
    }

    /// Does `work` on each piece, on several threads, and returns the results in order. Each thread
    /// has one `S` of working memory.
    pub fn map<P: Send, S: Default, T: Send>(
        &mut self,
        pieces: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(P, &mut S, &mut Self) -> Result<T, Interrupted> + Sync,
    ) -> Result<Vec<T>, Interrupted> {
        let helpers = self.threads_for(pieces.len()) - 1;
        let pieces = Mutex::new(Some(pieces.enumerate()));
        let next_piece = || pieces.lock().as_mut()?.next();
        let take_pieces = |turn: &mut Self| {
            let (mut space, mut results) = (S::default(), Vec::new());
            while let Some((at, piece)) = next_piece() {
                let result = turn.check().and_then(|()| work(piece, &mut space, turn));
                results.push((at, result.inspect_err(|_| *pieces.lock() = None)?));
            }
            Ok::<_, Interrupted>(results)
        };
        let mut results = thread::scope(|scope| {
            // If a thread cannot be started, the others take its pieces.
            let helpers = Vec::from_iter((0..helpers).filter_map(|_| {
                let mut turn = self.for_helper();
                let thread = thread::Builder::new().name("builder".into());
                thread.spawn_scoped(scope, move || take_pieces(&mut turn)).ok()
            }));
            if helpers.is_empty() {
                return take_pieces(self);
            }
            // The helpers may need this turn, so it is given up even if the work panics.
            let held = self.held.take();
            let mut results = take_pieces(&mut Self { held, ..self.for_helper() })?;
            for helper in helpers {
                results.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Ok(results)
        })?;
        self.check()?;
        results.sort_unstable_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
