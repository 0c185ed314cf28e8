//! Tells the operator about a long build, and once about a list that stays cold.

use std::{
    collections::BTreeSet,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use bytesize::ByteSize;

use super::{job::Outcome, state::SlotState};
use crate::catalog::list::List;

const LONG_JOB: Duration = Duration::from_secs(1);
// These are the reasons why a list stays cold.
const MEMORY: &str = "--max-memory leaves no room for its distances, which want at least";
const SHAPE: &str = "no kind of precomputed distances pays for the shape of its graph";
const PANIC: &str = "a build panicked, and the log has the cause";

/// Logs the start and the end of a job, if it turns out to be long.
pub struct JobLog {
    list: String,
    words: usize,
    /// The technique that it builds, or `Plan`, `Patch` or `Landmarks`.
    step: String,
    began: Instant,
    is_announced: bool,
}

impl JobLog {
    pub fn new(list: String, words: usize, step: String) -> Self {
        Self { list, words, step, began: Instant::now(), is_announced: false }
    }

    pub fn announce_if_long(&mut self) {
        if !self.is_announced && self.began.elapsed() > LONG_JOB {
            self.is_announced = true;
            tracing::info!(list = %self.list, words = self.words, step = self.step, "build started");
        }
    }

    pub fn end(mut self, outcome: &Outcome) {
        self.announce_if_long();
        let Self { list, words, step, began, is_announced } = self;
        let result = match outcome {
            Outcome::Interrupted(cause) => cause.to_string(),
            Outcome::Panicked => return tracing::error!(%list, words, step, "build panicked"),
            _ => "done".to_owned(),
        };
        if is_announced {
            let seconds = began.elapsed().as_millis() as f64 / 1000.0;
            tracing::info!(%list, words, step, seconds, result, "build ended");
        }
    }
}

/// Logs a list that has cold words, unless it has been logged since it was last warm. `cold` has the
/// state of each of its cold slots, for which nothing more is being built.
pub fn report_if_cold(list: &List, cold: &[&SlotState]) {
    if !list.was_reported_cold.swap(!cold.is_empty(), Relaxed) && !cold.is_empty() {
        let (cold_words, reason) = (list.cold_words(), reason(cold));
        tracing::warn!(list = %list.name, cold_words, reason, "list stays cold");
    }
}

fn reason(cold: &[&SlotState]) -> String {
    let (mut reasons, mut wanted, mut working) = (BTreeSet::new(), 0, 0);
    for slot in cold {
        match slot.steps().last() {
            _ if slot.has_panicked => _ = reasons.insert(PANIC.to_owned()),
            None => _ = reasons.insert(SHAPE.to_owned()),
            Some(least) => {
                wanted += least.room - slot.working_bytes(least.task);
                working = slot.working_bytes(least.task).max(working);
            }
        }
    }
    let size = ByteSize((wanted + working) as u64);
    reasons.extend((size.0 > 0).then(|| format!("{MEMORY} {size}")));
    Vec::from_iter(reasons).join("; for other words, ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_not_blamed_on_the_shape_of_a_graph() {
        let shapeless = SlotState { choices: Some(Vec::new()), ..SlotState::default() };
        let panicked = SlotState { has_panicked: true, ..shapeless.clone() };
        assert_eq!([reason(&[&panicked]), reason(&[&shapeless])], [PANIC, SHAPE]);
        assert!(reason(&[&SlotState { plan_bytes: 9, ..SlotState::default() }]).ends_with("9 B"));
    }
}
