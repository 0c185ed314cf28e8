//! The thread that asks the policy what to do, and does it.

use std::{
    io, mem,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{
    job::{Job, Outcome},
    policy::{self, Action, LANES, Memory},
    records::Records,
    report::JobLog,
    state::SlotState,
};
use crate::{
    catalog::list::List,
    memory::Budget,
    scheduler::{
        queue::Scheduler,
        turn::{Signals, Turn},
    },
};

/// The longest time between two decisions.
const TICK: Duration = Duration::from_secs(1);
/// The same while a slot waits for evicted distances that running jobs still read.
const TICK_WHILE_RELEASING: Duration = Duration::from_millis(5);
/// Demand is counted in periods of this many ticks.
const TICKS_PER_PERIOD: u32 = 4;

/// Looks after the distances of the lists that it is given, until it is dropped.
pub struct Warmer {
    scheduler: Arc<Scheduler>,
    budget: Arc<Budget>,
    pub(super) records: Mutex<Records>,
    /// Whether each lane runs as wanted warming. Its threads read that at every turn.
    hurried: [Arc<AtomicBool>; LANES],
    thread: OnceLock<Thread>,
    /// Wakes whoever waits for a slot, after each decision.
    decided: Notify,
}

impl Warmer {
    pub fn start(scheduler: Arc<Scheduler>, budget: &Arc<Budget>) -> io::Result<Arc<Self>> {
        let (records, hurried, thread, decided) = Default::default();
        let warmer =
            Arc::new(Self { scheduler, budget: budget.clone(), records, hurried, thread, decided });
        let weak = Arc::downgrade(&warmer);
        budget.on_pressure(move || _ = weak.upgrade().map(|warmer| warmer.review()));
        let weak = Arc::downgrade(&warmer);
        let thread = thread::Builder::new().name("warmer".into()).spawn(|| Self::run(weak))?;
        warmer.thread.get_or_init(|| thread.thread().clone());
        Ok(warmer)
    }

    fn run(warmer: Weak<Self>) {
        let (mut last_tick, mut ticks, mut required) = (Instant::now(), 0, 0);
        while let Some(warmer) = warmer.upgrade() {
            let began = Instant::now();
            if began - last_tick >= TICK {
                last_tick = began;
                ticks = (ticks + 1) % TICKS_PER_PERIOD;
                let before = mem::replace(&mut required, warmer.budget.usage().required);
                warmer.set_resting(required > before);
                if ticks == 0 {
                    warmer.records.lock().end_period();
                }
            }
            let pause = if warmer.review() { TICK_WHILE_RELEASING } else { TICK };
            drop(warmer);
            // However many slots there are and however often it is woken, it leaves the lock free.
            thread::sleep(TICK.min(2 * began.elapsed()));
            thread::park_timeout(pause.min(TICK.saturating_sub(last_tick.elapsed())));
        }
    }

    /// Starts to look after a list's distances, before it `replaces` an older version, if any.
    pub fn adopt(&self, list: &Arc<List>, replaces: Option<&List>) {
        self.records.lock().adopt(list, replaces, self.thread.wait(), self.scheduler.threads());
        self.thread.wait().unpark();
    }

    /// Completes once `holds` is true of what the slots say about their warming.
    pub async fn wait_until(&self, holds: impl Fn() -> bool) {
        loop {
            // Made before the check, this misses no decision that comes after it.
            let decided = self.decided.notified();
            if holds() {
                return;
            }
            decided.await;
        }
    }

    /// Holds back the slots that are done while the lists are growing, and frees them after.
    pub fn set_resting(&self, lists_are_growing: bool) {
        for state in self.records.lock().slots.values_mut().map(|record| &mut record.state) {
            state.is_resting = lists_are_growing && (state.is_done || state.is_resting);
        }
    }

    /// Makes one decision and acts on it. Returns whether a slot may be waiting for evicted memory.
    pub fn review(self: &Arc<Self>) -> bool {
        let (records, budget) = (&mut *self.records.lock(), &self.budget);
        let releasing = records.refresh();
        let states = Vec::from_iter(records.slots.values().map(|record| &record.state));
        let needs_room =
            |it: &&SlotState| it.is_wanted() && it.job.is_none() && it.steps().next().is_some();
        if budget.excess() > 0 || states.iter().any(needs_room) {
            records.drop_spare_scratch();
        }
        let memory = Memory { free: budget.available(), excess: budget.excess(), releasing };
        let decision = policy::decide(&states, memory);

        let mut jobs: [Vec<_>; LANES] = Default::default();
        let (bases, generation) = (records.bases_by_family(), records.generation);
        for ((&number, record), &action) in records.slots.iter_mut().zip(&decision.actions) {
            match action {
                Action::Evict => record.evict(),
                Action::Start(step, lane) => {
                    let bases = bases.get(&record.state.family).map_or(&[][..], Vec::as_slice);
                    let job = record.begin((step, lane), (bases, generation), budget);
                    jobs[lane].extend(job.map(|job| (number, job)))
                }
                Action::Leave | Action::Wait => {}
            }
            record.set_done(
                matches!(action, Action::Leave | Action::Evict) && record.state.job.is_none(),
            );
            record.log.iter_mut().for_each(JobLog::announce_if_long);
        }
        drop(bases);
        records.drop_baseless_patches();
        for (lane, jobs) in jobs.into_iter().enumerate() {
            self.hurried[lane].store(decision.hurried[lane], Relaxed);
            let (warmer, builder) = (self.clone(), thread::Builder::new().name("builder".into()));
            if !jobs.is_empty() && builder.spawn(move || warmer.run_lane(lane, jobs)).is_err() {
                let all = records.slots.values_mut();
                for record in all.filter(|it| it.state.job.is_some_and(|job| job.1 == lane)) {
                    record.finish(Outcome::ListGone, &mut records.generation);
                }
            }
        }
        records.publish();
        self.decided.notify_waiters();
        // Evicting may have freed at once what a slot waits for.
        if decision.actions.contains(&Action::Evict) {
            self.thread.wait().unpark();
        }
        releasing > 0 && decision.actions.contains(&Action::Wait)
    }

    /// Runs some jobs in order. Each comes with the number of its slot, whose record outlives it.
    fn run_lane(&self, lane: usize, jobs: Vec<(u64, Job)>) {
        let mut turn = Turn::on(self.scheduler.clone());
        for (number, job) in jobs {
            self.records.lock().slots.entry(number).and_modify(|record| {
                record.log = Some(JobLog::new(record.list.clone(), record.state.nodes, job.name()));
                turn.signals = Signals {
                    cancel: record.cancel.clone(),
                    is_hurried: self.hurried[lane].clone(),
                };
            });
            let outcome = job.run(&mut turn);
            let Records { slots, generation, .. } = &mut *self.records.lock();
            slots.entry(number).and_modify(|record| record.finish(outcome, generation));
        }
        self.thread.wait().unpark();
    }
}
