//! The worker threads, and the fair queue that decides whose job each of them runs next.

use std::{
    collections::VecDeque,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// How far past the virtual clock a new call starts. This is small, so that a short call waits for
/// about one slice. It is not zero, so that a flood of new calls still moves the clock forward and
/// cannot starve the old ones.
const ENTRY_DELAY: Duration = Duration::from_micros(50);
/// A slice that seems longer than this had its thread preempted or throttled. Charging that to its
/// owner would make the owner wait until every other had worked for as long.
const MAX_CHARGE: Duration = Duration::from_millis(4);
/// Background warming gets a call's share divided by this.
const BACKGROUND_DIVISOR: u32 = 8;

/// Tells one call from every other.
#[derive(Clone, Copy, PartialEq)]
pub struct CallId(pub u64);

/// Whose share of the workers a job runs on.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Call(CallId),
    /// The building of distances for components that calls are searching. Each of those calls gives it
    /// half of its own share, and it has at least the share of one call.
    WantedWarming,
    BackgroundWarming,
}

/// What a job reports after each slice.
#[derive(Default)]
pub struct Progress {
    pub needs_another_slice: bool,
    /// Whether it searched a component whose distances are being built for that reason.
    pub awaits_warming: bool,
}

/// Runs one slice of some work each time that it is called.
pub type Job = Box<dyn FnMut() -> Progress + Send>;

/// One owner's jobs. They start in order, so that no more of them hold scratch space at one time
/// than there are threads.
struct OwnerQueue {
    owner: Owner,
    jobs: VecDeque<Job>,
    /// The virtual time of the next slice. Each slice adds the time that it took, over its share.
    due: Duration,
    awaits_warming: bool,
}

/// Start-time fair queueing: the next slice goes to the owner that is due first.
#[derive(Default)]
struct FairQueue {
    queues: Vec<OwnerQueue>,
    /// The virtual clock, which is when the latest slice was due.
    now: Duration,
    is_closed: bool,
}

impl FairQueue {
    fn queue_of(&mut self, owner: Owner) -> &mut OwnerQueue {
        let at = self.queues.iter().position(|queue| queue.owner == owner).unwrap_or_else(|| {
            let due = self.now + ENTRY_DELAY;
            self.queues.push(OwnerQueue {
                owner,
                jobs: VecDeque::new(),
                due,
                awaits_warming: false,
            });
            self.queues.len() - 1
        });
        &mut self.queues[at]
    }

    fn next(&mut self) -> Option<(Owner, Job)> {
        // An owner with no jobs is remembered for as long as it is ahead of its share.
        self.queues.retain(|queue| !queue.jobs.is_empty() || queue.due > self.now);
        let waiting = self.queues.iter_mut().filter(|queue| !queue.jobs.is_empty());
        let queue = waiting.min_by_key(|queue| queue.due)?;
        self.now = self.now.max(queue.due);
        Some((queue.owner, queue.jobs.pop_front()?))
    }

    fn charge(&mut self, owner: Owner, took: Duration, awaits_warming: bool) -> &mut OwnerQueue {
        let charge = match owner {
            Owner::Call(_) if awaits_warming => 2 * took,
            Owner::Call(_) => took,
            Owner::WantedWarming => {
                let donors = self.queues.iter().filter(|queue| queue.awaits_warming).count();
                2 * took / donors.max(2) as u32
            }
            Owner::BackgroundWarming => BACKGROUND_DIVISOR * took,
        };
        let queue = self.queue_of(owner);
        queue.due += charge;
        queue.awaits_warming = awaits_warming;
        queue
    }
}

/// A fixed number of threads, shared fairly among the owners that have jobs.
pub struct Scheduler {
    queue: Mutex<FairQueue>,
    has_job: Condvar,
    threads: usize,
}

impl Scheduler {
    /// Starts the threads. They run until [`Scheduler::close`].
    pub fn start(threads: usize) -> io::Result<Arc<Self>> {
        let scheduler =
            Arc::new(Self { queue: Mutex::default(), has_job: Condvar::new(), threads });
        for _ in 0..threads {
            let shared = scheduler.clone();
            let started = thread::Builder::new().name("worker".into()).spawn(move || shared.work());
            started.inspect_err(|_| scheduler.close())?;
        }
        Ok(scheduler)
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The number of jobs that wait for a thread.
    pub fn depth(&self) -> usize {
        self.queue.lock().queues.iter().map(|queue| queue.jobs.len()).sum()
    }

    pub fn push(&self, owner: Owner, job: Job) {
        let mut queue = self.queue.lock();
        if !queue.is_closed {
            queue.queue_of(owner).jobs.push_back(job);
        }
        drop(queue);
        self.has_job.notify_one();
    }

    /// Ends the threads, and drops the jobs that wait and any that come later.
    pub fn close(&self) {
        let closed = FairQueue { is_closed: true, ..FairQueue::default() };
        let _waiting = std::mem::replace(&mut *self.queue.lock(), closed);
        self.has_job.notify_all();
    }

    fn work(&self) {
        let mut queue = self.queue.lock();
        while !queue.is_closed {
            let Some((owner, job)) = queue.next() else {
                self.has_job.wait(&mut queue);
                continue;
            };
            let began = Instant::now();
            let (unfinished, awaits_warming) = MutexGuard::unlocked(&mut queue, || advance(job));
            if queue.is_closed {
                // The job is dropped after the lock is released, and not left in a closed queue.
                return drop(queue);
            }
            let own = queue.charge(owner, began.elapsed().min(MAX_CHARGE), awaits_warming);
            if let Some(job) = unfinished {
                own.jobs.push_front(job);
            }
        }
    }
}

/// Runs one slice. Returns the job if it needs another, and [`Progress::awaits_warming`].
fn advance(mut job: Job) -> (Option<Job>, bool) {
    let progress = catch_unwind(AssertUnwindSafe(&mut job)).unwrap_or_else(|_| {
        #[cfg(feature = "server")]
        tracing::error!("a job panicked, and its call fails");
        Progress::default()
    });
    (progress.needs_another_slice.then_some(job), progress.awaits_warming)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 10,000 equal slices each owner gets. The first `donors` await warming.
    fn shares(owners: &[Owner], donors: usize) -> Vec<usize> {
        let (mut queue, mut slices) = (FairQueue::default(), vec![0; owners.len()]);
        for &owner in owners {
            queue.queue_of(owner).jobs.push_back(Box::new(Progress::default));
        }
        for _ in 0..10_000 {
            let (owner, job) = queue.next().unwrap();
            let at = owners.iter().position(|&other| other == owner).unwrap();
            slices[at] += 1;
            queue.charge(owner, Duration::from_millis(1), at < donors).jobs.push_back(job);
        }
        slices.into_iter().map(|count| (count + 50) / 100).collect()
    }

    #[test]
    fn wanted_warming_runs_on_the_shares_of_the_calls_that_await_it() {
        let calls = [0, 1, 2, 3, 4].map(|id| Owner::Call(CallId(id)));
        let beside = |warming| [&calls[..], &[warming]].concat();
        assert_eq!(shares(&calls, 0), [20; 5]);
        assert_eq!(shares(&beside(Owner::WantedWarming), 4), [10, 10, 10, 10, 20, 40]);
        assert_eq!(shares(&beside(Owner::WantedWarming), 0), [17; 6]);
        assert_eq!(shares(&beside(Owner::BackgroundWarming), 0), [20, 20, 20, 20, 20, 2]);
    }
}
