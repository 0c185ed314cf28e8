//! Finds out, for one filter, whether a guided search is quicker than a plain one.
//!
//! Without this, ladders take 1.4 to 2 times as long under a filter that leaves out 40% of the words.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The balance may rise this many searches above zero, and deepening stops this many below it.
const RANGE: i64 = 4;
/// After that, deepening is tried again about once in this many queries.
const RETRY_EVERY: i64 = 256;

/// The work that iterative deepening has saved so far, which all the workers of a request share.
/// It turns negative once a filter leaves out a quarter of the words or so.
#[derive(Default)]
pub struct DeepeningBalance(AtomicI64);

impl DeepeningBalance {
    /// `search_work` is the mean work of a plain search.
    pub fn should_try(&self, search_work: usize) -> bool {
        let is_worth_it = self.0.load(Relaxed) >= -RANGE * search_work as i64;
        if !is_worth_it {
            self.record(search_work as i64 / RETRY_EVERY + 1, search_work);
        }
        is_worth_it
    }

    /// Two workers can lose each other's update, which only delays the verdict.
    pub fn record(&self, saved: i64, search_work: usize) {
        self.0.store((self.0.load(Relaxed) + saved).min(RANGE * search_work as i64), Relaxed);
    }
}
