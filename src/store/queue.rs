//! Limits how many store requests run at once, and times each from when it starts. Time spent
//! behind our own requests is not the store's fault, and never counts against it.

use std::time::Duration;

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use super::object::Cause;

const SLOTS: usize = 16;
/// The most requests that run at once: lookups, transfers and one listing.
pub const MAX_REQUESTS: usize = 2 * SLOTS + 1;

/// The error for a store request that failed or timed out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the store could not {0}")]
pub struct Unavailable(String);

/// The slots that requests wait for. Lookups have their own, so that no transfer delays them.
pub struct RequestQueue {
    lookups: Semaphore,
    transfers: Semaphore,
    timed_out: Notify,
}

impl RequestQueue {
    pub fn new() -> Self {
        let [lookups, transfers] = [SLOTS; 2].map(Semaphore::new);
        Self { lookups, transfers, timed_out: Notify::new() }
    }

    pub async fn lookup_slot(&self) -> Result<SemaphorePermit<'_>, Unavailable> {
        self.wait_for(&self.lookups).await
    }

    pub async fn transfer_slot(&self) -> Result<SemaphorePermit<'_>, Unavailable> {
        self.wait_for(&self.transfers).await
    }

    /// When a running request times out, those that wait fail with it. Otherwise a crowd would
    /// learn of a hung store a few at a time.
    async fn wait_for<'a>(&self, slots: &'a Semaphore) -> Result<SemaphorePermit<'a>, Unavailable> {
        tokio::select! {
            biased;
            () = self.timed_out.notified() => {
                Err(Unavailable("be reached: an earlier request got no answer".to_owned()))
            }
            slot = slots.acquire() => Ok(slot.expect("the semaphore is never closed")),
        }
    }

    /// Runs a request under a timeout. `action` completes the sentence "the store could not".
    pub async fn run_now<T>(
        &self,
        action: &str,
        timeout: Duration,
        request: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Unavailable> {
        let result = tokio::time::timeout(timeout, request).await.unwrap_or_else(|_| {
            self.timed_out.notify_waiters();
            Err(format!("no answer in {} s", timeout.as_secs()).into())
        });
        result.map_err(|cause| {
            let cause = cause.to_string().replace(char::is_control, "");
            Unavailable(format!("{action}: {cause:.400}"))
        })
    }
}
