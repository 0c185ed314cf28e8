//! Single decisions, from states that are set by hand. Sizes are in GiB, beside which the working
//! memory of a job is nothing.

use super::{
    state::{Held, Step},
    *,
};
use crate::engine::distance::{Choice, LandmarkPlan, Technique};

const GIB: usize = 1 << 30;
const TECHNIQUES: [Technique; 2] = [Technique::LabelsWithSteps, Technique::Labels];

impl Policy {
    /// Gives a job to a slot that has a base and no job, and returns whether it did.
    pub fn pretend_to_rebuild(&mut self, slot: SlotId) -> bool {
        let state = self.state(slot);
        let (Held::Built { technique, .. }, None) = (state.held, state.job()) else { return false };
        state.phase = building(technique, 0, false);
        true
    }
}

fn building(technique: Technique, size_class: usize, is_busy: bool) -> Phase {
    let step = Step { task: Task::Build(technique), bytes: 0, working_bytes: 0, room: 0 };
    Phase::Running(Job { step, lane: Lane::Builds { size_class, is_busy } })
}

/// A planned slot of 40 words, which is busy from a demand of 100. Its choices take 50 and 10 GiB,
/// and the first needs room for 200.
fn cold(demand: u64) -> SlotState {
    let sizes = TECHNIQUES.into_iter().zip([(50 * GIB, 200 * GIB), (10 * GIB, 10 * GIB)]);
    let choices = sizes.map(|(technique, (bytes, room))| Choice { technique, bytes, room });
    let forecast = Some(Forecast { nodes: 40, choices: choices.collect(), landmarks: None });
    SlotState { forecast, demand, recent_demand: [0, demand, 0], ..SlotState::new(40, 0) }
}

fn built(choice: usize, built_at: u64, demand: u64) -> SlotState {
    let held = Held::Built { technique: TECHNIQUES[choice], built_at };
    SlotState { held, held_bytes: 6 * GIB, used_at: 9, ..cold(demand) }
}

fn warm(demand: u64) -> SlotState {
    built(0, 99, demand)
}

fn base(demand: u64) -> SlotState {
    built(0, 1, demand)
}

/// A patch of [`base`]. A build would take 1,600 units of work.
fn patched(demand: u64, unsettled: u64) -> SlotState {
    let (held, base) = (Held::Patch { is_half_full: false }, Some(1));
    SlotState { held, held_bytes: GIB, base, bases_tried_at: 1, unsettled, ..cold(demand) }
}

fn unlisted(state: SlotState) -> SlotState {
    SlotState { is_listed: false, ..state }
}

fn in_phase(phase: Phase, state: SlotState) -> SlotState {
    SlotState { phase, ..state }
}

/// Reviews some families, and spells what happens to each slot: `-`, `evict`, `forget`, `cancel`,
/// `wait`, `patch`, `landmarks`, `plan`, or the position of the choice that is built.
fn review(families: &[&[SlotState]], [free, excess, releasing]: [usize; 3]) -> String {
    let mut policy = Policy::new(1);
    for (family, members) in (0..).zip(families) {
        let ids = (0..).map(|number| SlotId { family, number });
        policy.slots.extend(ids.zip(members.iter().cloned()));
    }
    let ids = Vec::from_iter(policy.slots.keys().copied());
    let actions = policy.handle(Event::Review(Memory {
        free: free * GIB + free.min(1) * GIB / 2,
        excess: excess * GIB,
        releasing: releasing * GIB,
        spare_scratch: 0,
    }));
    let spell = |id: SlotId| {
        let acted = actions.iter().find_map(|&action| match action {
            Action::Start(slot, job) if slot == id => Some(match job.step.task {
                Task::Patch { .. } => "patch",
                Task::Landmarks => "landmarks",
                Task::Plan => "plan",
                Task::Build(Technique::LabelsWithSteps) => "0",
                Task::Build(_) => "1",
            }),
            Action::Evict(slot) if slot == id => Some("evict"),
            Action::Cancel(slot) if slot == id => Some("cancel"),
            Action::Forget(slot) if slot == id => Some("forget"),
            _ => None,
        });
        let is_waiting = || matches!(policy.slots[&id].phase, Phase::Waiting(_));
        acted.unwrap_or_else(|| if is_waiting() { "wait" } else { "-" })
    };
    Vec::from_iter(ids.into_iter().map(spell)).join(" ")
}

fn strangers(slots: &[SlotState], memory: [usize; 3]) -> String {
    review(&Vec::from_iter(slots.chunks(1)), memory)
}

fn family(slots: &[SlotState]) -> String {
    review(&[slots], [999, 0, 0])
}

#[test]
fn each_slot_gets_the_best_step_that_fits_and_the_busy_go_first() {
    let unplanned = SlotState { forecast: None, ..cold(0) };
    assert_eq!(strangers(&[unplanned, built(1, 1, 0), warm(0)], [200, 0, 0]), "plan 0 -");
    assert_eq!(strangers(&[built(1, 1, 0)], [199, 0, 0]), "-");
    assert_eq!(strangers(&[cold(99), cold(100)], [200, 0, 0]), "1 0");
    let resting = |demand| in_phase(Phase::Resting, cold(demand));
    let panicked = in_phase(Phase::Panicked, cold(500));
    assert_eq!(strangers(&[resting(0), resting(100), panicked], [100, 0, 0]), "- 1 -");
}

#[test]
fn a_new_slot_is_not_given_up_while_the_jobs_before_it_hold_memory() {
    let done = in_phase(Phase::Done, cold(0));
    assert_eq!(strangers(&[cold(0), cold(0), done], [15, 0, 0]), "1 wait -");
    assert_eq!(strangers(&[cold(0), cold(0)], [200, 0, 0]), "0 wait");
}

#[test]
fn only_the_idle_and_the_far_less_used_give_way_and_their_memory_is_kept() {
    let long_idle = SlotState { used_at: 0, ..warm(0) };
    let slots = [cold(0), cold(1000), warm(300), warm(0), long_idle, warm(900)];
    assert_eq!(strangers(&slots, [0, 0, 0]), "- wait - evict evict -");
    assert_eq!(strangers(&slots, [4, 0, 0]), "- wait - - evict -");
    assert_eq!(strangers(&slots[..3], [6, 0, 6]), "- wait -");
    assert_eq!(strangers(&slots[..3], [12, 0, 0]), "- 1 -");
    assert_eq!(strangers(&[cold(1000), warm(300), warm(300)], [0, 0, 0]), "- - -");
}

#[test]
fn everything_gives_way_to_a_list_but_nothing_twice() {
    let slots = [warm(900), in_phase(building(TECHNIQUES[0], 0, true), built(1, 1, 500)), warm(0)];
    assert_eq!(strangers(&slots, [0, 100, 0]), "evict evict evict");
    assert_eq!(strangers(&slots, [0, 7, 0]), "- evict evict");
    assert_eq!(strangers(&slots, [0, 7, 6]), "- - evict");
    assert_eq!(strangers(&[unlisted(base(0)), warm(0)], [0, 6, 0]), "forget -");
}

#[test]
fn no_slot_waits_for_a_larger_one_or_an_idle_one() {
    let large = |demand| SlotState { nodes: 50_000, ..cold(demand) };
    let running = in_phase(building(TECHNIQUES[0], 2, false), large(0));
    assert_eq!(strangers(&[running, large(0), cold(0), large(1 << 40)], [99, 0, 0]), "- wait 1 1");
}

#[test]
fn a_family_builds_one_member_and_the_rest_patch_it() {
    assert_eq!(review(&[&[cold(0), cold(0)], &[cold(0)]], [999, 0, 0]), "0 wait 0");
    assert_eq!(family(&[base(0), cold(0), cold(100)]), "- patch patch");
    let too_different = SlotState { bases_tried_at: 1, ..cold(0) };
    assert_eq!(family(&[base(0), too_different]), "- 0");
}

#[test]
fn a_patch_gives_way_to_a_build_only_while_its_searches_would_repay_one() {
    let slots = [base(0), patched(9999, 1599), patched(0, 9999), patched(100, 1600)];
    assert_eq!(family(&slots), "- - - 0");
    let held = Held::Patch { is_half_full: true };
    let half_full = |demand| SlotState { held, ..patched(demand, 0) };
    assert_eq!(family(&[base(0), half_full(99), half_full(100)]), "- - 0");
    assert_eq!(family(&[base(0), patched(0, 0), patched(1, 0), built(0, 2, 0)]), "- - patch -");
}

#[test]
fn a_base_is_used_as_much_as_its_patches_and_is_evicted_after_them() {
    let families = [&[unlisted(base(0)), patched(500, 0), patched(0, 0)][..], &[warm(100)]];
    assert_eq!(review(&families, [0, 7, 0]), "- - evict evict");
    assert_eq!(review(&families, [0, 8, 0]), "- evict evict evict");
}

#[test]
fn a_slot_that_no_list_has_stays_while_another_patches_it_or_waits_for_it() {
    let old = || unlisted(base(0));
    assert_eq!(family(&[old(), patched(0, 0)]), "- -");
    assert_eq!(family(&[old(), cold(0)]), "- patch");
    assert_eq!(family(&[old(), in_phase(Phase::Resting, cold(0))]), "- -");
    assert_eq!(family(&[old(), warm(0)]), "forget -");
    assert_eq!(strangers(&[old(), cold(0)], [999, 0, 0]), "forget 0");
    let running = || unlisted(in_phase(building(TECHNIQUES[0], 0, false), cold(0)));
    assert_eq!(family(&[running(), cold(0)]), "- wait");
    assert_eq!(family(&[running(), base(0)]), "cancel -");
}

#[test]
fn a_slot_gets_its_landmarks_while_a_build_runs() {
    let mut large = SlotState { nodes: 50_000, ..cold(1 << 40) };
    let landmarks = LandmarkPlan { words: [].into(), helps_ladders: true };
    large.forecast.as_mut().unwrap().landmarks = Some(landmarks);
    let running = unlisted(in_phase(building(TECHNIQUES[0], 2, true), large.clone()));
    let unplanned = SlotState { forecast: None, ..large.clone() };
    let relatives = [running, large, unplanned.clone()];
    assert_eq!(review(&[&relatives, &[unplanned]], [999, 0, 0]), "- landmarks wait plan");
    // With no room they wait, which keeps the build from being cancelled.
    assert_eq!(review(&[&relatives], [0, 0, 0]), "- wait wait");
}

#[test]
fn a_patch_that_is_in_use_evicts_idle_distances_but_not_its_base() {
    let edited = |demand| SlotState { patch_bytes: 5 * GIB, ..cold(demand) };
    assert_eq!(review(&[&[base(0), edited(1)], &[warm(0)]], [0, 0, 0]), "- wait evict");
    assert_eq!(review(&[&[base(0), edited(0)], &[warm(0)]], [0, 0, 0]), "- - -");
    assert_eq!(review(&[&[base(0), edited(0), edited(1)]], [5, 0, 0]), "- wait patch");
}

#[test]
fn a_slot_that_had_no_room_does_not_evict_the_base_that_it_will_patch() {
    let copy = in_phase(Phase::Done, SlotState { patch_bytes: GIB, ..cold(1) });
    assert_eq!(review(&[&[base(0), copy], &[warm(0)]], [0, 0, 0]), "- wait evict");
}

#[test]
fn a_slot_that_comes_back_while_its_job_stops_is_still_warming() {
    let (mut policy, slot) = (Policy::new(1), SlotId { family: 0, number: 0 });
    policy.slots.insert(slot, unlisted(in_phase(building(TECHNIQUES[0], 0, false), cold(0))));
    assert_eq!(policy.handle(Event::Review(Memory::default())), [Action::Cancel(slot)]);
    policy.handle(Event::Listed { slot, nodes: 40, snapshot_bytes: 0, replaces: None });
    let outcome = Outcome::Interrupted(Interrupted::Cancelled);
    policy.handle(Event::Finished { slot, outcome, bytes: 0 });
    assert!(policy.slots[&slot].is_warming());
}
