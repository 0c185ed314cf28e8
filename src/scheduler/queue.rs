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
    /// The building of distances that calls are waiting for. It has as large a share as all the calls
    /// together, and at least that of two.
    UrgentWarming,
    BackgroundWarming,
}

/// Runs one slice of some work each time that it is called, and returns whether it needs another.
pub type Job = Box<dyn FnMut() -> bool + Send>;

/// One owner's jobs. They start in order, so that no more of them hold scratch space at one time
/// than there are threads.
struct OwnerQueue {
    owner: Owner,
    jobs: VecDeque<Job>,
    /// The virtual time of the next slice. Each slice adds the time that it took, over its share.
    due: Duration,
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
            self.queues.push(OwnerQueue { owner, jobs: VecDeque::new(), due });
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

    fn charge(&mut self, owner: Owner, took: Duration) -> &mut OwnerQueue {
        let charge = match owner {
            Owner::Call(_) => took,
            Owner::UrgentWarming => {
                let calls = self.queues.iter().filter(|it| matches!(it.owner, Owner::Call(_)));
                took / calls.count().max(2) as u32
            }
            Owner::BackgroundWarming => BACKGROUND_DIVISOR * took,
        };
        let queue = self.queue_of(owner);
        queue.due += charge;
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
            let unfinished = MutexGuard::unlocked(&mut queue, || advance(job));
            if queue.is_closed {
                // The job is dropped after the lock is released, and not left in a closed queue.
                return drop(queue);
            }
            let own = queue.charge(owner, began.elapsed().min(MAX_CHARGE));
            if let Some(job) = unfinished {
                own.jobs.push_front(job);
            }
        }
    }
}

/// Runs one slice, and returns the job if it needs another.
fn advance(mut job: Job) -> Option<Job> {
    let result = catch_unwind(AssertUnwindSafe(&mut job));
    #[cfg(feature = "server")]
    let result = result.inspect_err(|_| tracing::error!("a job panicked, and its call fails"));
    result.unwrap_or(false).then_some(job)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The percentage of 10,000 equal slices that each owner gets.
    fn shares(owners: &[Owner]) -> Vec<usize> {
        let (mut queue, mut slices) = (FairQueue::default(), vec![0; owners.len()]);
        for &owner in owners {
            queue.queue_of(owner).jobs.push_back(Box::new(|| true));
        }
        for _ in 0..10_000 {
            let (owner, job) = queue.next().unwrap();
            slices[owners.iter().position(|&other| other == owner).unwrap()] += 1;
            queue.charge(owner, Duration::from_millis(1)).jobs.push_back(job);
        }
        slices.into_iter().map(|count| (count + 50) / 100).collect()
    }

    #[test]
    fn wanted_warming_gets_half_of_the_workers_and_other_warming_little() {
        let calls = [0, 1, 2, 3, 4].map(|id| Owner::Call(CallId(id)));
        let beside = |count, warming| shares(&[&calls[..count], &[warming]].concat());
        assert_eq!(shares(&calls), [20; 5]);
        assert_eq!(beside(5, Owner::UrgentWarming), [10, 10, 10, 10, 10, 50]);
        assert_eq!(beside(1, Owner::UrgentWarming), [33, 67]);
        assert_eq!(beside(5, Owner::BackgroundWarming), [20, 20, 20, 20, 20, 2]);
    }
}
