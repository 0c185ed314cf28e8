//! Tells the operator, once, about a list that stays cold, and why.

use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;

use super::{list::List, slot::Phase};

/// Logs a list that has cold words and that nothing more is being built for.
pub fn report_if_cold(list: &List, threads: usize) {
    let (mut suits_no_technique, mut wanted_bytes, mut working_bytes) = (false, 0, 0);
    for (_, slot) in list.distinct_slots().filter(|(_, slot)| slot.is_cold()) {
        let state = slot.state.lock();
        match state.choices.as_deref() {
            _ if state.is_just_evicted || !matches!(state.phase, Phase::Settled) => return,
            Some([]) => suits_no_technique = true,
            choices => {
                wanted_bytes += choices.and_then(<[_]>::last).map_or(0, |smallest| smallest.room);
                working_bytes = slot.working_bytes(threads).max(working_bytes);
            }
        }
    }
    let is_cold = suits_no_technique || working_bytes > 0;
    if list.was_reported_cold.swap(is_cold, Relaxed) || !is_cold {
        return;
    }
    let wanted = ByteSize((wanted_bytes + working_bytes) as u64);
    let memory =
        format!("--max-memory leaves no room for its distances, which want at least {wanted}");
    let shape = "no kind of precomputed distances pays for the shape of its graph";
    let reason = match (working_bytes > 0, suits_no_technique) {
        (true, true) => format!("{memory}; for the other words, {shape}"),
        (true, false) => memory,
        (false, _) => shape.to_owned(),
    };
    tracing::warn!(list = %list.name, cold_words = list.cold_words(), reason, "list stays cold");
}
