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
        queue::Owner,
        work::{WorkMeter, within_one_slice},
    },
    service::in_flight::overloaded,
};

/// The work that a job does before it pauses for the next job: a millisecond or two.
const SLICE: u64 = 1_000_000;
/// The work tried on the calling thread: about the cost of a handover to a worker and back.
const SLICE_IN_PLACE: u64 = 32_000;

/// A job's result. Dropping this cancels the job at its next pause.
pub struct Task<T>(oneshot::Receiver<Result<T, Error>>);

impl<T> Task<T> {
    pub async fn join(&mut self) -> Result<T, Error> {
        (&mut self.0).await.map_err(|_| Error::Internal)?
    }
}

impl Call {
    /// Queues a job on this call's share of the workers.
    pub fn spawn<F>(&self, start: impl FnOnce(WorkMeter) -> F + Send + 'static) -> Task<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let report = Arc::new(AtomicUsize::new(0));
        let meter = WorkMeter::new(SLICE).reporting_to(report.clone());
        let mut work = Box::pin(async { start(meter).await });
        let (mut sender, budget) = (Some(sender), self.budget());
        let mut lease = budget.lease(0).expect("nothing always fits");
        // However large its list, one call on every thread takes no more than half of the budget.
        let max_counted = budget.limit() / (2 * self.calls.scheduler.threads());
        let caller = self.caller.clone();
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
        self.calls.scheduler.push(Owner::Call(self.id), Box::new(job));
        Task(receiver)
    }

    /// Does a few microseconds of `work` on this thread. `None` if that did not finish it.
    pub fn in_place<F: Future>(&self, work: impl FnOnce(WorkMeter) -> F) -> Option<F::Output> {
        let slice = || timed_slice(self.caller.as_deref(), work(WorkMeter::new(SLICE_IN_PLACE)));
        catch_unwind(AssertUnwindSafe(slice)).ok()?
    }

    /// Does `work` on this thread if it is small, and otherwise starts it again on a worker.
    pub async fn run<I: Send + Sync + 'static, T: Send + 'static>(
        &self,
        input: I,
        work: impl Fn(&I, WorkMeter) -> BoxFuture<'_, T> + Send + 'static,
    ) -> Result<T, Error> {
        match self.in_place(|meter| work(&input, meter)) {
            Some(done) => Ok(done),
            None => self.spawn(|meter| async move { work(&input, meter).await }).join().await,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::{call::Calls, method::Method};

    #[tokio::test]
    async fn a_panic_fails_its_own_job_only() {
        let calls = Calls::with_one_worker(100, 100);
        let call = &calls.admit_alone(Method::Rpc(0)).unwrap().0;
        let failed = call.run((), |(), _| Box::pin(async { panic!("on purpose") })).await;
        assert!(matches!(failed, Err::<(), _>(Error::Internal)));
        assert_eq!(call.spawn(|_| async { 7 }).join().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn paused_jobs_share_a_budget_for_their_scratch_space() {
        let calls = Calls::with_one_worker(100, 100);
        let job = async |bytes, slices| {
            let work = move |mut meter: WorkMeter| async move {
                meter.hold(bytes);
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            };
            calls.admit_alone(Method::Rpc(0)).unwrap().0.spawn(work).join().await
        };
        let _taken = calls.in_flight.lease(60).unwrap();
        job(40, 3).await.unwrap();
        assert!(matches!(job(41, 3).await, Err(Error::Overloaded(_))));
        job(1000, 0).await.expect("a job that never pauses is not counted");
    }

    #[tokio::test]
    async fn calls_take_turns_however_many_endless_jobs_they_queue() {
        let calls = Calls::with_one_worker(100, 100);
        let (report, mut started) = tokio::sync::mpsc::unbounded_channel();
        let spawn = |call: &Call, number: usize, slices: u64| {
            let report = report.clone();
            call.spawn(move |mut meter| async move {
                report.send(number).unwrap();
                for _ in 0..slices {
                    meter.spend(SLICE as usize + 1).await;
                }
            })
        };
        let open = [(); 51].map(|()| calls.admit_alone(Method::Rpc(0)).unwrap().0);
        let endless = Vec::from_iter(
            open[1..].iter().map(|call| [0, 1, 2].map(|n| spawn(call, n, u64::MAX))),
        );
        for _ in 0..50 {
            assert_eq!(started.recv().await, Some(0), "a call's second job overtook its first");
        }
        spawn(&open[0], 7, 10).join().await.unwrap();
        assert_eq!((started.len(), started.recv().await), (1, Some(7)));

        drop((endless, report));
        while started.recv().await.is_some() {}
        assert_eq!(calls.scheduler.depth(), 0);
    }
}
