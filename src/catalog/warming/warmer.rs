//! The threads that review the slots and run their jobs.

use std::{
    io,
    sync::{Arc, OnceLock, Weak},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{
    job::{Product, ReadyJob},
    policy::{Event, Lane, Outcome, SlotId},
    records::Records,
};
use crate::{
    catalog::list::List,
    memory::Budget,
    scheduler::{queue::Scheduler, turn::Turn},
};

/// The longest time between two reviews.
const TICK: Duration = Duration::from_secs(1);
/// The time between two reviews while a slot waits for evicted distances that jobs still read.
const RETRY_TIME: Duration = Duration::from_millis(5);

/// Looks after the distances of the lists that it is given, until it is dropped.
pub struct Warmer {
    scheduler: Arc<Scheduler>,
    budget: Arc<Budget>,
    pub(super) records: Mutex<Records>,
    thread: OnceLock<Thread>,
    /// Wakes whoever waits for a slot, after each review.
    reviewed: Notify,
}

impl Warmer {
    pub fn start(scheduler: Arc<Scheduler>, budget: &Arc<Budget>) -> io::Result<Arc<Self>> {
        let records = Records::new(budget.clone(), scheduler.threads()).into();
        let (thread, reviewed) = Default::default();
        let warmer =
            Arc::new(Self { scheduler, budget: budget.clone(), records, thread, reviewed });
        let weak = Arc::downgrade(&warmer);
        budget.on_pressure(move || _ = weak.upgrade().map(|warmer| warmer.review_now()));
        let weak = Arc::downgrade(&warmer);
        let thread = thread::Builder::new().name("warmer".into()).spawn(|| Self::run(weak))?;
        warmer.thread.get_or_init(|| thread.thread().clone());
        Ok(warmer)
    }

    fn run(warmer: Weak<Self>) {
        let mut last_tick = Instant::now();
        while let Some(warmer) = warmer.upgrade() {
            let began = Instant::now();
            if began - last_tick >= TICK {
                last_tick = began;
                let list_bytes = warmer.budget.usage().required;
                warmer.records.lock().handle(Event::Tick { list_bytes });
            }
            let pause = if warmer.review() { RETRY_TIME } else { TICK };
            drop(warmer);
            // However often it is woken, this thread holds the lock for at most a third of the time.
            thread::sleep(TICK.min(2 * began.elapsed()));
            thread::park_timeout(pause.min(TICK.saturating_sub(last_tick.elapsed())));
        }
    }

    /// Starts to look after a list's distances, before it `replaces` an older version, if any.
    pub fn adopt(self: &Arc<Self>, list: &Arc<List>, replaces: Option<&List>) {
        self.records.lock().adopt(list, replaces, self.thread.wait());
        self.review_now();
    }

    /// Starts again on what was evicted, without waiting to see that the lists have stopped growing.
    pub fn resume(self: &Arc<Self>) {
        self.records.lock().handle(Event::Resume);
        self.review_now();
    }

    /// Completes once `holds` is true of what the slots say about their warming.
    pub async fn wait_until(&self, holds: impl Fn() -> bool) {
        loop {
            // Made before the check, this misses no review that comes after it.
            let reviewed = self.reviewed.notified();
            if holds() {
                return;
            }
            reviewed.await;
        }
    }

    /// Reviews on the calling thread, for a caller that must not wait for the warmer's own.
    fn review_now(self: &Arc<Self>) {
        if self.review() {
            self.thread.wait().unpark();
        }
    }

    /// Makes one decision and starts its jobs. Returns whether another should follow soon.
    fn review(self: &Arc<Self>) -> bool {
        let mut records = self.records.lock();
        let review = records.review();
        for (lane, jobs) in review.jobs {
            let (warmer, slots) = (self.clone(), Vec::from_iter(jobs.iter().map(|(id, _)| *id)));
            let builder = thread::Builder::new().name("builder".into());
            if builder.spawn(move || warmer.run_lane(lane, jobs)).is_err() {
                for slot in slots {
                    records.finish(slot, Product::nothing(Outcome::NotStarted));
                }
            }
        }
        drop(records);
        self.reviewed.notify_waiters();
        review.is_needed_again_soon
    }

    fn run_lane(self: Arc<Self>, lane: Lane, jobs: Vec<(SlotId, ReadyJob)>) {
        let mut turn = Turn::on(self.scheduler.clone());
        for (slot, job) in jobs {
            let begun = self.records.lock().begin(slot, &job);
            let product = match begun {
                Some((list, component, signals)) => {
                    turn.signals = signals;
                    job.run(list, component, &mut turn)
                }
                None => {
                    drop(job);
                    Product::nothing(Outcome::NotStarted)
                }
            };
            self.records.lock().finish(slot, product);
        }
        drop(turn);
        if lane == Lane::Edits { self.review_now() } else { self.thread.wait().unpark() }
    }
}
