//! Hands a call's work to the worker threads, a slice at a time.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::Call;
use crate::{
    audit::Caller,
    error::Error,
    scheduler::{
        queue::{Owner, Scheduler},
        work::{WorkMeter, within_one_slice},
    },
    service::in_flight::overloaded,
};

/// The work that a job does before it pauses for the next job: a millisecond or two.
const SLICE: u64 = 1_000_000;
/// The work tried on the calling thread: about the cost of a handover to a worker and back.
const SLICE_IN_PLACE: u64 = 32_000;

/// Runs jobs for calls. The worker threads exit when it is dropped.
pub struct QueryWorkers {
    pub scheduler: Arc<Scheduler>,
}

/// A job's result. Dropping this cancels the job at its next pause.
pub struct Task<T>(oneshot::Receiver<Result<T, Error>>);

impl<T> Task<T> {
    pub async fn join(&mut self) -> Result<T, Error> {
        (&mut self.0).await.map_err(|_| Error::Internal)?
    }
}

impl QueryWorkers {
    /// Queues a job on the share of `call`.
    pub fn spawn<F>(
        &self,
        call: &Call,
        start: impl FnOnce(WorkMeter) -> F + Send + 'static,
    ) -> Task<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let report = Arc::new(AtomicUsize::new(0));
        let meter = WorkMeter::new(SLICE).reporting_to(report.clone());
        let mut work = Box::pin(async { start(meter).await });
        let (mut sender, budget) = (Some(sender), call.budget());
        let mut lease = budget.lease(0).expect("nothing always fits");
        // However large its list, one call on every thread takes no more than half of the budget.
        let max_counted = budget.limit() / (2 * self.scheduler.threads());
        let caller = call.caller.clone();
        let job = move || {
            let Some(result) = sender.take().filter(|sender| !sender.is_closed()) else {
                return false;
            };
            // Only so many jobs run at once, but any number can be paused, so those are counted.
            match timed_slice(caller.as_deref(), work.as_mut()) {
                Some(done) => drop(result.send(Ok(done))),
                None => match lease.grow(report.load(Relaxed).min(max_counted) - lease.bytes()) {
                    Ok(()) => sender = Some(result),
                    Err(full) => drop(result.send(Err(overloaded(full)))),
                },
            }
            sender.is_some()
        };
        self.scheduler.push(Owner::Call(call.id), Box::new(job));
        Task(receiver)
    }

    /// Does a few microseconds of `work` on this thread. `None` if that did not finish it.
    pub fn in_place<F: Future>(
        call: &Call,
        work: impl FnOnce(WorkMeter) -> F,
    ) -> Option<F::Output> {
        let slice = || timed_slice(call.caller.as_deref(), work(WorkMeter::new(SLICE_IN_PLACE)));
        catch_unwind(AssertUnwindSafe(slice)).ok()?
    }

    /// Does `work` on this thread if it is small, and otherwise starts it again on a worker.
    pub async fn run<I: Send + Sync + 'static, T: Send + 'static>(
        &self,
        call: &Call,
        input: I,
        work: impl Fn(&I, WorkMeter) -> BoxFuture<'_, T> + Send + 'static,
    ) -> Result<T, Error> {
        match Self::in_place(call, |meter| work(&input, meter)) {
            Some(done) => Ok(done),
            None => self.spawn(call, |meter| async move { work(&input, meter).await }).join().await,
        }
    }
}

/// Runs one slice of `work`, and adds its time to what the log will say about `caller`.
fn timed_slice<T>(caller: Option<&Caller>, work: impl Future<Output = T>) -> Option<T> {
    let timer = caller.map(|caller| (caller, Instant::now()));
    let done = within_one_slice(work);
    if let Some((caller, began)) = timer {
        caller.usage.lock().worker_time += began.elapsed();
    }
    done
}

impl Drop for QueryWorkers {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::service::{call::Calls, method::Method};

    /// One worker, and calls that may have 100 bytes in flight.
    fn one_worker() -> (QueryWorkers, Arc<Calls>) {
        (
            QueryWorkers { scheduler: Scheduler::start(1).unwrap() },
            Calls::new(100, 100, Duration::MAX),
        )
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let (workers, calls) = one_worker();
        let call = &calls.admit_alone(Method::Rpc(0)).unwrap().0;
        let failed = workers.run(call, (), |(), _| Box::pin(async { panic!("on purpose") })).await;
        assert!(matches!(failed, Err::<(), _>(Error::Internal)));
        assert_eq!(workers.spawn(call, |_| async { 7 }).join().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn paused_jobs_share_a_budget_for_their_scratch_space() {
        let (workers, calls) = one_worker();
        let job = async |bytes, slices| {
            let work = move |mut meter: WorkMeter| async move {
                meter.hold(bytes);
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            };
            workers.spawn(&calls.admit_alone(Method::Rpc(0)).unwrap().0, work).join().await
        };
        let _taken = calls.in_flight.lease(60).unwrap();
        job(40, 3).await.unwrap();
        assert!(matches!(job(41, 3).await, Err(Error::Overloaded(_))));
        job(1000, 0).await.expect("a job that never pauses is not counted");
    }

    #[tokio::test]
    async fn calls_take_turns_however_many_endless_jobs_they_queue() {
        let (workers, calls) = one_worker();
        let (report, mut started) = tokio::sync::mpsc::unbounded_channel();
        let spawn = |call: &Call, number: usize, slices: u64| {
            let report = report.clone();
            workers.spawn(call, move |mut meter| async move {
                report.send(number).unwrap();
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            })
        };
        let calls = [(); 51].map(|()| calls.admit_alone(Method::Rpc(0)).unwrap().0);
        let endless = Vec::from_iter(
            calls[1..].iter().map(|call| [0, 1, 2].map(|n| spawn(call, n, u64::MAX))),
        );
        for _ in 0..50 {
            assert_eq!(started.recv().await, Some(0), "a call's second job overtook its first");
        }
        spawn(&calls[0], 7, 10).join().await.unwrap();
        assert_eq!((started.len(), started.recv().await), (1, Some(7)));

        drop((endless, report));
        while started.recv().await.is_some() {}
        assert_eq!(workers.scheduler.depth(), 0);
    }
}
