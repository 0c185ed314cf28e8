//! Counts failed store requests, and keeps an outage from flooding the log.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::store::Unavailable;

/// At most one failure is logged in this time.
const LOG_INTERVAL: Duration = Duration::from_secs(60);
/// The store counts as back after this long with no failure, which is more than one poll.
const RECOVERY_TIME: Duration = Duration::from_secs(2);

/// The record of a store's failures.
#[derive(Default)]
pub struct StoreErrors(Mutex<Record>);

#[derive(Default)]
struct Record {
    count: u64,
    failed_at: Option<Instant>,
    logged_at: Option<Instant>,
    /// Whether the last line that was logged about the store is a failure.
    is_logged_as_down: bool,
}

impl StoreErrors {
    pub fn count(&self) -> u64 {
        self.0.lock().count
    }

    pub fn record(&self, error: &Unavailable) {
        let record = &mut *self.0.lock();
        record.count += 1;
        record.failed_at = Some(Instant::now());
        if record.logged_at.is_none_or(|at| at.elapsed() >= LOG_INTERVAL) {
            (record.logged_at, record.is_logged_as_down) = (record.failed_at, true);
            let store_errors = record.count;
            tracing::error!(%error, store_errors, "a store request failed; loaded lists keep answering");
        }
    }

    /// Notes that a listing succeeded, and logs the end of an outage.
    pub fn record_success(&self) {
        let record = &mut *self.0.lock();
        if record.is_logged_as_down
            && record.failed_at.is_some_and(|at| at.elapsed() >= RECOVERY_TIME)
        {
            record.is_logged_as_down = false;
            tracing::info!(store_errors = record.count, "the store is back");
        }
    }
}
