//! Hands a call's work to the worker threads, a slice at a time.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use tokio::{sync::oneshot, task};

use super::call::overloaded;
use crate::{
    error::Error,
    memory::Budget,
    scheduler::{Owner, Progress, Scheduler},
    work::{JobReport, WorkMeter, within_one_slice},
};

/// The work that a job does before it pauses for the next job: a millisecond or two.
const SLICE: u64 = 1_000_000;
/// The work tried on the calling thread: about the cost of a handover to a worker and back.
const SLICE_IN_PLACE: u64 = 32_000;

/// Runs jobs for calls. The worker threads exit when it is dropped.
pub struct Workers {
    pub scheduler: Arc<Scheduler>,
    /// Pays for the scratch space of paused jobs.
    budget: Arc<Budget>,
}

/// A job's result. Dropping this cancels the job at its next pause.
pub struct Task<T>(oneshot::Receiver<Result<T, Error>>);

impl<T> Task<T> {
    pub async fn join(&mut self) -> Result<T, Error> {
        (&mut self.0).await.map_err(|_| Error::Internal)?
    }
}

impl Workers {
    pub fn new(scheduler: Arc<Scheduler>, budget: Arc<Budget>) -> Self {
        Self { scheduler, budget }
    }

    /// Queues a job for the current call.
    pub fn spawn<F>(&self, start: impl FnOnce(WorkMeter) -> F + Send + 'static) -> Task<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let report = Arc::new(JobReport::default());
        let meter = WorkMeter::new(SLICE).reporting_to(report.clone());
        let mut work = Box::pin(async { start(meter).await });
        let (mut sender, mut lease) =
            (Some(sender), self.budget.lease(0).expect("nothing always fits"));
        // However large its list, one call on every thread takes no more than half of the budget.
        let max_counted = self.budget.limit() / (2 * self.scheduler.threads());
        let job = move || {
            let Some(result) = sender.take().filter(|sender| !sender.is_closed()) else {
                return Progress::default();
            };
            // Only so many jobs run at once, but any number can be paused, so those are counted.
            match within_one_slice(work.as_mut()) {
                Some(done) => drop(result.send(Ok(done))),
                None => match lease
                    .grow(report.held_bytes.load(Relaxed).min(max_counted) - lease.bytes())
                {
                    Ok(()) => sender = Some(result),
                    Err(full) => drop(result.send(Err(overloaded(full)))),
                },
            }
            let awaits_warming = report.awaits_warming.load(Relaxed);
            Progress { needs_another_slice: sender.is_some(), awaits_warming }
        };
        self.scheduler.push(Owner::Call(task::try_id()), Box::new(job));
        Task(receiver)
    }

    /// Does a few microseconds of `work` on this thread. `None` if that did not finish it.
    pub fn in_place<F: Future>(work: impl FnOnce(WorkMeter) -> F) -> Option<F::Output> {
        catch_unwind(AssertUnwindSafe(|| within_one_slice(work(WorkMeter::new(SLICE_IN_PLACE)))))
            .ok()?
    }

    /// For work that is usually small: in place if it is, and otherwise afresh on a worker.
    pub async fn run<F>(
        &self,
        work: impl Fn(WorkMeter) -> F + Send + 'static,
    ) -> Result<F::Output, Error>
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
        self.scheduler.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_worker(budget: Arc<Budget>) -> Workers {
        Workers::new(Scheduler::start(1).unwrap(), budget)
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let workers = one_worker(Budget::new(100));
        let failed = workers.run(|_| async { panic!("on purpose") }).await;
        assert!(matches!(failed, Err::<(), _>(Error::Internal)));
        assert_eq!(workers.spawn(|_| async { 7 }).join().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn paused_jobs_share_a_budget_for_their_scratch_space() {
        let budget = Budget::new(100);
        let workers = one_worker(budget.clone());
        let job = |bytes, slices| {
            move |mut meter: WorkMeter| async move {
                meter.hold(bytes);
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            }
        };
        let _taken = budget.lease(60).unwrap();
        workers.spawn(job(40, 3)).join().await.unwrap();
        assert!(matches!(workers.spawn(job(41, 3)).join().await, Err(Error::Overloaded(_))));
        workers.spawn(job(1000, 0)).join().await.expect("a job that never pauses is not counted");
    }

    #[tokio::test]
    async fn calls_take_turns_however_many_endless_jobs_they_queue() {
        let workers = Arc::new(one_worker(Budget::new(100)));
        let (report, mut started) = tokio::sync::mpsc::unbounded_channel();
        let spawn = move |workers: &Workers, number: usize, slices: u64| {
            let report = report.clone();
            workers.spawn(move |mut meter| async move {
                report.send(number).unwrap();
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            })
        };
        let mut endless = Vec::new();
        for _ in 0..50 {
            let (workers, spawn) = (workers.clone(), spawn.clone());
            let call = async move { [0, 1, 2].map(|number| spawn(&workers, number, u64::MAX)) };
            endless.push(tokio::spawn(call).await.unwrap());
        }
        for _ in 0..50 {
            assert_eq!(started.recv().await, Some(0), "a call's second job overtook its first");
        }
        spawn(&workers, 7, 10).join().await.unwrap();
        assert_eq!((started.len(), started.recv().await), (1, Some(7)));

        drop((endless, spawn));
        while started.recv().await.is_some() {}
        assert_eq!(workers.scheduler.depth(), 0);
    }
}
