//! Tells the operator about a long build, and once about a list that stays cold.

use std::{
    collections::BTreeSet,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use bytesize::ByteSize;

use super::policy::{Outcome, Phase, Policy, SlotState};
use crate::catalog::list::List;

const LONG_JOB: Duration = Duration::from_secs(1);
// These are the reasons why a list stays cold.
const MEMORY: &str = "--max-memory leaves no room for its distances, which want at least";
const SHAPE: &str =
    "no kind of precomputed distances is faster than searching a graph of its shape";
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

/// Logs a list that has cold words for which nothing more will be built, unless it has been logged
/// since it was last warm.
pub fn report_if_cold(list: &List, policy: &Policy) {
    let cold = list.slots.iter().filter(|slot| slot.is_cold()).map(|slot| {
        let state = &policy.slots()[&slot.id()?];
        matches!(state.phase, Phase::Done | Phase::Panicked).then_some(state)
    });
    let Some(cold) = cold.collect::<Option<Vec<_>>>() else { return };
    if !list.was_reported_cold.swap(!cold.is_empty(), Relaxed) && !cold.is_empty() {
        let (cold_words, reason) = (list.cold_words(), reason(&cold, policy.threads));
        tracing::warn!(list = %list.name, cold_words, reason, "list stays cold");
    }
}

fn reason(cold: &[&SlotState], threads: usize) -> String {
    let (mut reasons, mut kept_bytes, mut working_bytes) = (BTreeSet::new(), 0, 0);
    for state in cold {
        match state.steps(None, threads).last() {
            _ if state.phase == Phase::Panicked => _ = reasons.insert(PANIC.to_owned()),
            None => _ = reasons.insert(SHAPE.to_owned()),
            Some(least) => {
                kept_bytes += least.room - least.working_bytes;
                working_bytes = least.working_bytes.max(working_bytes);
            }
        }
    }
    let size = ByteSize((kept_bytes + working_bytes) as u64);
    reasons.extend((size.0 > 0).then(|| format!("{MEMORY} {size}")));
    Vec::from_iter(reasons).join("; for other words, ")
}

#[cfg(test)]
mod tests {
    use super::{super::policy::Forecast, *};

    #[test]
    fn a_panic_is_not_blamed_on_the_shape_of_a_graph() {
        let unplanned = SlotState::new(0, 9);
        let (mut shapeless, mut panicked) = (unplanned.clone(), unplanned.clone());
        shapeless.forecast = Some(Forecast { nodes: 0, choices: Vec::new(), landmarks: None });
        (panicked.forecast, panicked.phase) = (shapeless.forecast.clone(), Phase::Panicked);
        assert_eq!([reason(&[&panicked], 1), reason(&[&shapeless], 1)], [PANIC, SHAPE]);
        assert!(reason(&[&unplanned], 1).ends_with(" 9 B"));
    }
}
