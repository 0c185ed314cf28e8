//! The policy's decisions, with no threads and no clock.

use std::sync::Arc;

use super::{Warmer, job::Outcome, policy::*, records::Records, state::*};
use crate::{
    catalog::List,
    engine::distance::{Choice, Forced, Technique},
};

impl Warmer {
    /// Builds again, with another technique, whatever distances of its own a list has.
    pub fn force(&self, list: &List, technique: Forced) {
        let Records { slots, generation, .. } = &mut *self.records.lock();
        for (slot, built) in list.slots.iter().zip(technique.build(&list.index)) {
            let record = slots.get_mut(&slot.watcher.get().unwrap().0).unwrap();
            if record.state.is_base() && record.state.job.is_none() {
                record.state.job = job(0);
                record.finish(Outcome::Built(Arc::into_inner(built).unwrap().into()), generation);
            }
        }
    }
}

/// A planned slot of 40 words, which is wanted from a demand of 100. Its choices take 50 and 10
/// bytes, and the first needs room for 200.
fn cold(demand: u64) -> SlotState {
    let choice = |(bytes, room)| Choice { technique: Technique::Labels, bytes, room };
    let choices = Some([(50, 200), (10, 10)].map(choice).into());
    SlotState { nodes: 40, choices, demand, recent_demand: [0, demand, 0], ..Default::default() }
}

fn warm(demand: u64) -> SlotState {
    SlotState { held: Held::Built(0), held_bytes: 6, ..cold(demand) }
}

fn job(lane: usize) -> Option<(Step, usize)> {
    Some((Step { task: Task::Build(0), room: 0, bytes: 0 }, lane))
}

/// Numbers the slots from 0. Each is a family of its own, unless it has been put in one.
fn related(slots: &[SlotState]) -> Vec<SlotState> {
    let mut slots = slots.to_vec();
    for (number, slot) in (0..).zip(&mut slots) {
        (slot.number, slot.family) = (number, if slot.family == KIN { KIN } else { number });
    }
    update_families(&mut Vec::from_iter(&mut slots));
    slots
}

const KIN: u64 = 99;

fn kin(slot: SlotState) -> SlotState {
    SlotState { family: KIN, ..slot }
}

fn base(demand: u64) -> SlotState {
    SlotState { generation: 1, ..kin(warm(demand)) }
}

/// A patch of slot 0. A build would take 1,600 units of work.
fn patched(demand: u64, unsettled: u64) -> SlotState {
    SlotState { held: Held::Patch, base: Some(0), held_bytes: 1, unsettled, ..base(demand) }
}

fn orphan(slot: SlotState) -> SlotState {
    SlotState { is_orphan: true, ..slot }
}

/// Spells each action: `-`, `evict`, `wait`, `patch`, `plan`, or the position of the choice to build.
fn actions(slots: &[SlotState], [free, excess, releasing]: [usize; 3]) -> String {
    let decision = decide(&Vec::from_iter(&related(slots)), Memory { free, excess, releasing });
    let spell = |action: &Action| match action {
        Action::Leave => "-".to_owned(),
        Action::Start(Step { task: Task::Build(at), .. }, _) => at.to_string(),
        Action::Start(step, _) => format!("{:?}", step.task).to_lowercase(),
        other => format!("{other:?}").to_lowercase(),
    };
    Vec::from_iter(decision.actions.iter().map(spell)).join(" ")
}

fn hurried_builds(slots: &[SlotState]) -> Vec<usize> {
    let decision =
        decide(&Vec::from_iter(&related(slots)), Memory { free: 99, ..Memory::default() });
    (0..6).filter(|&lane| decision.hurried[lane]).collect()
}

#[test]
fn each_slot_gets_the_best_step_that_fits_and_the_wanted_go_first() {
    let unplanned = SlotState { choices: None, ..cold(0) };
    let lesser = SlotState { held: Held::Built(1), ..warm(0) };
    assert_eq!(actions(&[unplanned, lesser.clone(), warm(0)], [200, 0, 0]), "plan 0 -");
    assert_eq!(actions(&[lesser], [199, 0, 0]), "-");
    assert_eq!(actions(&[cold(99), cold(100)], [200, 0, 0]), "1 0");
    let resting = |demand| SlotState { is_resting: true, ..cold(demand) };
    let panicked = SlotState { has_panicked: true, ..cold(500) };
    assert_eq!(actions(&[resting(0), resting(100), panicked], [100, 0, 0]), "- 1 -");
}

#[test]
fn a_new_slot_is_not_given_up_while_the_jobs_before_it_hold_memory() {
    let done = SlotState { is_done: true, ..cold(0) };
    assert_eq!(actions(&[cold(0), cold(0), done], [15, 0, 0]), "1 wait -");
    assert_eq!(actions(&[cold(0), cold(0)], [200, 0, 0]), "0 wait");
}

#[test]
fn only_the_idle_and_the_far_less_used_give_way_and_their_memory_is_kept() {
    let long_idle = SlotState { idle_periods: 9, ..warm(0) };
    let slots = [cold(0), cold(1000), warm(300), warm(0), long_idle, warm(900)];
    assert_eq!(actions(&slots, [0, 0, 0]), "- wait - evict evict -");
    assert_eq!(actions(&slots, [4, 0, 0]), "- wait - - evict -");
    assert_eq!(actions(&slots[..3], [6, 0, 6]), "- wait -");
    assert_eq!(actions(&slots[..3], [12, 0, 0]), "- 1 -");
    assert_eq!(actions(&[cold(1000), warm(300), warm(300)], [0, 0, 0]), "- - -");
}

#[test]
fn everything_gives_way_to_a_list_but_nothing_twice() {
    let slots = [warm(900), SlotState { job: job(1), held_bytes: 6, ..cold(500) }, warm(0)];
    assert_eq!(actions(&slots, [0, 100, 0]), "evict evict evict");
    assert_eq!(actions(&slots, [0, 7, 0]), "- evict evict");
    assert_eq!(actions(&slots, [0, 7, 6]), "- - evict");
}

#[test]
fn no_slot_waits_for_a_larger_one_and_a_wanted_one_hurries_its_lane() {
    let large = |job| SlotState { nodes: 50_000, job, ..cold(0) };
    let slots = [large(job(4)), large(None), cold(0), cold(100)];
    assert_eq!(actions(&slots, [99, 0, 0]), "- wait 1 1");
    assert_eq!(hurried_builds(&slots), [1]);
}

#[test]
fn a_family_builds_one_member_and_the_rest_patch_it() {
    assert_eq!(actions(&[kin(cold(0)), kin(cold(0)), cold(0)], [999, 0, 0]), "0 wait 0");
    assert_eq!(actions(&[base(0), kin(cold(0)), kin(cold(100))], [999, 0, 0]), "- patch patch");
    let too_different = SlotState { generation: 1, ..kin(cold(0)) };
    assert_eq!(actions(&[base(0), too_different], [999, 0, 0]), "- 0");
}

#[test]
fn a_patch_gives_way_to_a_build_only_while_its_searches_would_repay_one() {
    let patches = [patched(9999, 1599), patched(0, 9999), patched(100, 1600)];
    assert_eq!(actions(&[&[base(0)], &patches[..]].concat(), [999, 0, 0]), "- - - 0");
    let half_full = |demand| SlotState { is_patch_half_full: true, ..patched(demand, 0) };
    assert_eq!(actions(&[base(0), half_full(99), half_full(100)], [999, 0, 0]), "- - 0");
    let newer = SlotState { generation: 2, ..base(0) };
    assert_eq!(
        actions(&[base(0), patched(0, 0), patched(1, 0), newer], [999, 0, 0]),
        "- - patch -"
    );
}

#[test]
fn a_base_is_used_as_much_as_its_patches_and_is_evicted_after_them() {
    let slots = [orphan(base(0)), patched(500, 0), patched(0, 0), warm(100)];
    assert_eq!(actions(&slots, [0, 7, 0]), "- - evict evict");
    assert_eq!(actions(&slots, [0, 8, 0]), "- evict evict evict");
}

#[test]
fn an_orphan_stays_while_a_slot_patches_it_or_waits_for_it() {
    let is_needed = |slots: [SlotState; 2]| related(&slots)[0].dependent_usage.is_some();
    let building = orphan(SlotState { job: job(0), ..kin(cold(0)) });
    assert!(
        is_needed([orphan(base(0)), patched(0, 0)]) && is_needed([orphan(base(0)), kin(cold(0))])
    );
    assert!(!is_needed([orphan(base(0)), base(0)]) && !is_needed([orphan(base(0)), cold(0)]));
    assert!(is_needed([building.clone(), kin(cold(0))]) && !is_needed([building.clone(), base(0)]));
    assert_eq!(hurried_builds(&[building, kin(cold(100))]), [0]);
    let planned = orphan(SlotState { has_plan: true, ..kin(cold(0)) });
    assert_eq!(actions(&[planned, kin(cold(0))], [999, 0, 0]), "0 wait");
}

#[test]
fn a_slot_gets_its_floor_while_a_build_runs() {
    let large = |job| SlotState { nodes: 50_000, job, floor_pays: true, ..kin(cold(1 << 40)) };
    let unplanned = SlotState { choices: None, floor_pays: false, ..large(None) };
    let stranger = SlotState { family: 0, ..unplanned.clone() };
    let slots = [orphan(large(job(5))), large(None), unplanned, stranger];
    assert_eq!(actions(&slots, [1 << 30, 0, 0]), "- floor wait plan");
    // With no room they wait, which keeps the orphan's build from being cancelled.
    assert_eq!(actions(&slots[..3], [0, 0, 0]), "- wait wait");
}

#[test]
fn a_patch_that_is_in_use_evicts_idle_distances_but_not_its_base() {
    let edited = |demand| SlotState { patch_bytes: 5, plan_bytes: 99, ..kin(cold(demand)) };
    assert_eq!(actions(&[base(0), edited(1), warm(0)], [0, 0, 0]), "- wait evict");
    assert_eq!(actions(&[base(0), edited(0), warm(0)], [0, 0, 0]), "- - -");
    assert_eq!(actions(&[base(0), edited(0), edited(1)], [5, 0, 0]), "- wait patch");
}
