//! Named threads that async code can hand blocking work to.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::sync::oneshot;

/// A thread pool with a queue of its own. Tokio has one queue for all blocking work, in which a
/// crowd of uploads would make a healthy disk look slow.
pub struct BlockingPool(ThreadPool);

impl BlockingPool {
    pub fn new(name: &'static str, threads: usize) -> Result<Self, ThreadPoolBuildError> {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        // Without a handler, rayon would abort the process. The panic hook logs the cause.
        builder.thread_name(|_| name.to_owned()).panic_handler(drop).build().map(Self)
    }

    /// Returns `None` if `work` panics. Work is skipped if nobody waits for it when its turn comes.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (sender, receiver) = oneshot::channel();
        self.0.spawn_fifo(move || {
            if !sender.is_closed() {
                let _ = sender.send(work());
            }
        });
        receiver.await.ok()
    }
}
