//! Runs a call's blocking work, such as indexing, on the call's share of the workers.

use std::{array, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Call;
use crate::{
    error::Error,
    scheduler::{
        pool::BlockingPool,
        turn::{CallShare, Turn},
        work::CancelFlag,
    },
};

/// The threads of blocking jobs. A job holds its thread and its working memory while it is paused,
/// so only a few of each size may be under way.
pub struct BlockingThreads {
    /// The places for jobs, by their size in powers of four, so that none waits for much larger ones.
    size_classes: [Arc<Semaphore>; 12],
    /// Starting a thread would take longer than a small job. Each is a pool of one, in which rayon's
    /// parallel loops stay on the thread that has the turn.
    idle: Mutex<Vec<BlockingPool>>,
}

impl BlockingThreads {
    pub fn new(jobs_per_class: usize) -> Self {
        let size_classes = array::from_fn(|_| Arc::new(Semaphore::new(jobs_per_class)));
        Self { size_classes, idle: Mutex::default() }
    }

    async fn admit(&self, size: usize) -> OwnedSemaphorePermit {
        let class = (size.max(1).ilog(4) as usize).min(self.size_classes.len() - 1);
        let places = self.size_classes[class].clone();
        places.acquire_owned().await.expect("the semaphore is never closed")
    }

    async fn run<T: Send + 'static>(
        &self,
        size: usize,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let place = self.admit(size).await;
        let idle = self.idle.lock().pop();
        let thread = idle.map_or_else(|| BlockingPool::new("call", 1), Ok);
        let thread = thread.map_err(|_| Error::Overloaded("threads".to_owned()))?;
        // If this future is dropped, the job keeps its place until it has stopped.
        let (done, _place) = thread.run(|| (job(), place)).await.ok_or(Error::Internal)?;
        self.idle.lock().push(thread);
        Ok(done)
    }
}

impl Call {
    /// Runs blocking `work`, whose input has `size` bytes. It pauses for other jobs when it checks
    /// its flag, which is set if this future is dropped.
    pub async fn run_blocking<T: Send + 'static>(
        &self,
        size: usize,
        work: impl FnOnce(&CancelFlag) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let caller = self.caller.clone();
        let count_time =
            Arc::new(move |time| caller.iter().for_each(|it| it.usage.lock().worker_time += time));
        let share = CallShare { id: self.id, count_time };
        let turn = Arc::new(Mutex::new(Turn::for_call(self.calls.scheduler.clone(), share)));
        let cancel = CancelFlag::default();
        let _waiting = cancel.on_drop();
        let job = move || {
            let checked = turn.clone();
            let cancel = cancel.pausing(Arc::new(move || checked.lock().check()));
            let done = cancel.check().map_err(Error::from).and_then(|()| work(&cancel));
            turn.lock().give_up();
            done
        };
        self.calls.blocking_threads.run(size, job).await?
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::sync::oneshot;

    use super::*;
    use crate::service::{call::Calls, method::Method};

    #[tokio::test]
    async fn endless_blocking_work_shares_the_only_worker_and_ends_with_its_future() {
        let calls = Calls::with_one_worker(100, 100);
        let [(one, _), (two, _)] = [(); 2].map(|()| calls.admit_alone(Method::Rpc(0)).unwrap());
        let (started, has_started) = oneshot::channel();
        let endless = one.run_blocking::<()>(1000, |cancel| {
            started.send(()).unwrap();
            loop {
                cancel.check()?;
            }
        });
        let others = async {
            has_started.await.unwrap();
            two.spawn(|_| async {}).join().await.unwrap();
            two.run_blocking(10, |_| Ok(())).await.unwrap();
            assert!(
                calls.blocking_threads.admit(1023).now_or_never().is_none(),
                "its class is full"
            );
        };
        tokio::select! {
            _ = endless => panic!("it ended"),
            () = others => {}
        }
        // Each of these needs the place that the one before it had.
        let failed = two.run_blocking::<()>(1000, |_| panic!("on purpose")).await;
        assert!(matches!(failed, Err(Error::Internal)));
        assert_eq!(two.run_blocking(1000, |_| Ok(7)).await.unwrap(), 7);
    }
}
