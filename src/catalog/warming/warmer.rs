//! The thread that asks the policy what to do, and does it.

use std::{
    io, mem,
    sync::{Arc, OnceLock, Weak, atomic::Ordering::Relaxed},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    books::Books,
    job::Job,
    policy::{self, Memory, Step},
    report::JobLog,
};
use crate::{
    catalog::list::List,
    engine::distance::Plan,
    memory::Budget,
    scheduler::{
        queue::Scheduler,
        turn::{Signals, Turn},
        work::CancelFlag,
    },
};

/// The longest time between two decisions.
const TICK: Duration = Duration::from_secs(1);
/// The same while running jobs still read distances that were evicted.
const TICK_WHILE_RELEASING: Duration = Duration::from_millis(5);
/// Demand is counted in periods of this many ticks.
const TICKS_PER_PERIOD: u32 = 4;

/// Looks after the distances of the lists that it is given, until it is dropped.
pub struct Warmer {
    scheduler: Arc<Scheduler>,
    budget: Arc<Budget>,
    books: Mutex<Books>,
    thread: OnceLock<Thread>,
}

impl Warmer {
    pub fn start(scheduler: Arc<Scheduler>, budget: &Arc<Budget>) -> io::Result<Arc<Self>> {
        let (books, thread) = Default::default();
        let warmer = Arc::new(Self { scheduler, budget: budget.clone(), books, thread });
        let [for_budget, for_thread] = [(); 2].map(|()| Arc::downgrade(&warmer));
        budget.on_pressure(move || _ = for_budget.upgrade().map(|it| it.review()));
        let thread =
            thread::Builder::new().name("warmer".into()).spawn(|| Self::run(for_thread))?;
        warmer.thread.get_or_init(|| thread.thread().clone());
        Ok(warmer)
    }

    fn run(warmer: Weak<Self>) {
        let (mut last_tick, mut ticks, mut required) = (Instant::now(), 0, 0);
        while let Some(warmer) = warmer.upgrade() {
            if last_tick.elapsed() >= TICK {
                (last_tick, ticks) = (Instant::now(), (ticks + 1) % TICKS_PER_PERIOD);
                if ticks == 0 {
                    warmer.books.lock().end_period();
                }
                let before = mem::replace(&mut required, warmer.budget.usage().required);
                if required <= before {
                    warmer.end_rest();
                }
            }
            let pause = if warmer.review() { TICK_WHILE_RELEASING } else { TICK };
            drop(warmer);
            thread::park_timeout(pause.min(TICK.saturating_sub(last_tick.elapsed())));
        }
    }

    fn thread(&self) -> &Thread {
        self.thread.wait()
    }

    /// Starts to look after a list's distances.
    pub fn adopt(&self, list: &Arc<List>) {
        let Books { lists, entries, next_number, .. } = &mut *self.books.lock();
        lists.push(Arc::downgrade(list));
        for (component, slot) in list.distinct_slots() {
            *next_number += 1;
            let (number, _) = slot.watcher.get_or_init(|| (*next_number, self.thread().clone()));
            let entry = entries.entry(*number).or_default();
            entry.users.push((Arc::downgrade(list), component));
            (entry.slot, entry.state.nodes) = (Arc::downgrade(slot), slot.nodes);
            entry.state.working_bytes = list.index.graph.component(component).copy_bytes()
                + Plan::working_bytes(slot.nodes, self.scheduler.threads());
        }
        self.thread().unpark();
    }

    /// Lets every slot have a job again, now that the lists have stopped growing.
    pub fn end_rest(&self) {
        self.books.lock().entries.values_mut().for_each(|entry| entry.state.is_resting = false);
    }

    /// Makes one decision and acts on it. Returns whether evicted memory is still to be released.
    pub fn review(self: &Arc<Self>) -> bool {
        let books = &mut *self.books.lock();
        if self.budget.excess() > 0 {
            books.drop_spare_scratch();
        }
        let releasing = books.catch_up();
        let memory =
            Memory { free: self.budget.available(), excess: self.budget.excess(), releasing };
        let Books { entries, lanes, evicted, .. } = books;
        let states = Vec::from_iter(entries.values().map(|entry| &entry.state));
        let decision = policy::decide(&states, memory, lanes.each_ref().map(|lane| lane.is_busy));

        let mut entries = Vec::from_iter(entries.iter_mut());
        for &at in &decision.evict {
            evicted.extend(entries[at].1.evict().as_ref().map(Arc::downgrade));
        }
        let mut is_warming = Vec::from_iter(entries.iter().map(|it| it.1.job.is_some()));
        let chosen = decision.start.iter().map(|start| &start.slot).chain(&decision.waiting);
        chosen.for_each(|&at| is_warming[at] = true);
        for (number, lane) in lanes.iter_mut().enumerate() {
            lane.is_hurried.store(decision.hurried[number], Relaxed);
            lane.log.iter_mut().for_each(JobLog::announce_if_long);
            let starts = decision.start.iter().filter(|start| start.lane == number);
            let jobs = Vec::from_iter(starts.filter_map(|start| {
                let (slot, entry) = &mut entries[start.slot];
                entry
                    .begin(start, &self.budget)
                    .map(|(job, cancel)| (**slot, start.step, job, cancel))
            }));
            if !jobs.is_empty() {
                let (warmer, thread) =
                    (self.clone(), thread::Builder::new().name("builder".into()));
                lane.is_busy = thread.spawn(move || warmer.run_lane(number, jobs)).is_ok();
            }
        }
        books.publish(&is_warming);
        // Evicting may have freed what a slot waits for.
        if !decision.evict.is_empty() {
            self.thread().unpark();
        }
        releasing > 0
    }

    fn run_lane(&self, lane: usize, jobs: Vec<(u64, Step, Job, CancelFlag)>) {
        let mut turn = Turn::on(self.scheduler.clone());
        for (slot, step, job, cancel) in jobs {
            let name = job.build.as_ref().map_or("Plan".to_owned(), |it| format!("{:?}", it.1));
            let log = JobLog::new(&job.list, job.list.slots[job.component as usize].nodes, name);
            let mut books = self.books.lock();
            books.lanes[lane].log = Some(log);
            turn.signals = Signals { cancel, is_wanted: books.lanes[lane].is_hurried.clone() };
            drop(books);
            let outcome = job.run(&mut turn);
            let books = &mut *self.books.lock();
            books.lanes[lane].log.take().into_iter().for_each(|log| log.end(&outcome));
            books.entries.entry(slot).and_modify(|entry| entry.finish(step, outcome));
        }
        self.books.lock().lanes[lane].is_busy = false;
        self.thread().unpark();
    }
}
