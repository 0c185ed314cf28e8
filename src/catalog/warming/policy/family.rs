//! What follows for each slot from its relatives. It is worked out anew for every decision.
//!
//! A *family* is a set of slots that seem to share many words, such as the versions of one component
//! and its copies in other lists. A slot's *dependents* are the relatives that patch its base, or
//! that wait to. A slot that no list has is kept only for as long as it has dependents.

use foldhash::HashMap;

use super::state::{Phase, SlotId, SlotState};

/// A slot, seen as a member of its family.
pub struct Member<'a> {
    pub id: SlotId,
    pub state: &'a mut SlotState,
    /// The number of the family's newest base, if this slot should try to patch it.
    pub untried_base: Option<u64>,
    /// The usage of its dependents, or `None` if it has none.
    pub dependent_usage: Option<u64>,
}

impl Member<'_> {
    /// Its own usage and that of its dependents.
    pub fn usage(&self) -> u64 {
        self.state.usage() + self.dependent_usage.unwrap_or(0)
    }
}

/// Works out `untried_base` and `dependent_usage` for the members of one family.
pub fn relate(family: &mut [Member]) {
    let newest_base = family.iter().filter_map(|member| member.state.built_at()).max();
    let (mut usage_by_base, mut awaiting_patch, mut awaiting_build) =
        (HashMap::default(), None, None);
    for Member { state, untried_base, .. } in family.iter_mut().filter(|it| it.state.is_listed) {
        let has_patch = state.patched_base().is_some();
        if has_patch {
            *usage_by_base.entry(state.base).or_default() += state.usage();
        }
        // An idle patch keeps the base that it has.
        let seeks_base = state.is_cold() || has_patch && state.usage() > 0;
        *untried_base = newest_base.filter(|&newest| seeks_base && newest > state.bases_tried_at);
        let may_wait = !matches!(state.phase, Phase::Done | Phase::Panicked);
        // A slot that had no room for a patch tries again once it is in use.
        if untried_base.is_some() && (may_wait || state.phase == Phase::Done && state.usage() > 0) {
            *awaiting_patch.get_or_insert(0) += state.usage();
        }
        if may_wait && state.needs_build() {
            *awaiting_build.get_or_insert(0) += state.usage();
        }
    }
    for Member { state, dependent_usage, .. } in family {
        let is_building = state.job().is_some_and(|job| job.step.task.is_building());
        *dependent_usage = match state.built_at() {
            base @ Some(_) => usage_by_base.get(&base).copied().max(awaiting_patch),
            // Under steady edits a build outlasts its version, and the later versions wait for it.
            None => awaiting_build.filter(|_| is_building && !state.is_listed),
        };
    }
}
