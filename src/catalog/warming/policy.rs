//! Decides what is built and what is evicted, from the state of the slots and the free memory.

use std::cmp::Reverse;

use crate::engine::distance::{Choice, MAX_TABLE_NODES, SMALL_TABLE_NODES};

/// Building takes about one unit of work for each pair of nodes. Distances are wanted once searches
/// have taken this fraction of that, so a few queries do not start a build that they never repay.
const PAIRS_PER_UNIT_OF_DEMAND: u64 = 16;
/// No component needs more demand than this, which is some seconds of one core.
const MAX_DEMAND_NEEDED: u64 = 2_000_000_000;
/// Distances give way only to others that have this many times the demand of all that are evicted
/// for them. So two busy lists do not evict each other in turn.
const DEMAND_MARGIN: u64 = 2;
/// Builds take under a second up to the first size, seconds up to the second, and minutes beyond.
const LANE_SIZES: [usize; 2] = [SMALL_TABLE_NODES, MAX_TABLE_NODES];
/// A *lane* runs one job at a time. Each size has one lane for wanted distances and one for the
/// rest, so that no component waits for one that is far larger or that nobody asks about.
pub const LANES: usize = 2 * (LANE_SIZES.len() + 1);

/// What is known about one slot.
#[derive(Clone, Default)]
pub struct SlotState {
    pub nodes: usize,
    /// What any job for it takes, besides the distances that it builds.
    pub working_bytes: usize,
    /// What pays for its graph, the best first. `None` until a plan has been made.
    pub choices: Option<Vec<Choice>>,
    /// The position of the choice that is built.
    pub built: Option<usize>,
    /// What its distances and its job hold, which evicting it would free.
    pub held_bytes: usize,
    /// The lane that has a job for it.
    pub lane: Option<usize>,
    /// Whether the last decision gave it no job, and none to wait for.
    pub is_settled: bool,
    /// Whether the lists are growing, or it has just been evicted. It then gets no job unless it is
    /// wanted, so that an upload does not evict it again and again.
    pub is_resting: bool,
    pub has_panicked: bool,
    /// The demand since it was last built or evicted.
    pub demand: u64,
    /// The demand in the period that is under way, and in the two before.
    pub recent_demand: [u64; 3],
    /// How many periods have ended since it had any demand.
    pub idle_periods: u32,
}

impl SlotState {
    /// The further demand after which building is the quickest way to answer.
    pub fn demand_lacking(&self) -> u64 {
        let needed = (self.nodes as u64).pow(2) / PAIRS_PER_UNIT_OF_DEMAND;
        needed.min(MAX_DEMAND_NEEDED).saturating_sub(self.demand)
    }

    fn usage(&self) -> u64 {
        self.recent_demand.iter().sum()
    }

    pub fn is_wanted(&self) -> bool {
        self.demand_lacking() == 0 && self.usage() > 0
    }

    /// The steps that would improve it, the best first.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let working = self.working_bytes;
        let plan = Step { choice: None, room: working, bytes: working };
        let better =
            self.choices.iter().flatten().enumerate().take(self.built.unwrap_or(usize::MAX));
        let build = move |(at, it): (usize, &Choice)| Step {
            choice: Some(at),
            room: working + it.room,
            bytes: working + it.bytes,
        };
        self.choices.is_none().then_some(plan).into_iter().chain(better.map(build))
    }
}

/// What one job does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The position of the choice to build. With none, the job makes the plan that finds the choices.
    pub choice: Option<usize>,
    /// The memory that must be there for it, and how much of that it takes.
    pub room: usize,
    pub bytes: usize,
}

/// The state of the list budget. At most one of `free` and `excess` is above 0.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    pub free: usize,
    /// How far lists and uploads have pushed it over its limit.
    pub excess: usize,
    /// What was evicted already, and running jobs have yet to let go of.
    pub releasing: usize,
}

/// What to do about one slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Leave,
    Evict,
    /// It gets a job once its lane is idle, or once evicted memory has been released.
    Wait,
    Start(Step, usize),
}

pub struct Decision {
    /// There is one for each slot. A start names its lane.
    pub actions: Vec<Action>,
    /// The lanes that a wanted slot is in or waits for, which get a larger share of the workers.
    pub hurried: [bool; LANES],
}

/// Gets back within the limit, and then gives each idle lane its next jobs. Wanted slots go first,
/// and may evict others that are used far less. The rest take only what is free, in their order.
pub fn decide(slots: &[&SlotState], memory: Memory) -> Decision {
    let mut busy_lanes = [false; LANES];
    slots.iter().filter_map(|slot| slot.lane).for_each(|lane| busy_lanes[lane] = true);
    let (mut actions, mut hurried) = (vec![Action::Leave; slots.len()], [false; LANES]);
    let mut victims = Victims::new(slots);
    // `coming` is what will be free once everything that is evicted has been released.
    let (mut free, mut coming) = (memory.free, memory.free + memory.releasing);
    coming += victims.evict(memory.excess.saturating_sub(coming), &mut actions);
    coming = coming.saturating_sub(memory.excess);

    let (mut order, mut lane_nodes) = (Vec::from_iter(0..slots.len()), [0; LANES]);
    order.sort_by_key(|&at| Reverse(slots[at].is_wanted().then(|| slots[at].usage())));
    for (at, slot) in order.into_iter().map(|at| (at, slots[at])) {
        let is_wanted = slot.is_wanted();
        if let Some(lane) = slot.lane {
            hurried[lane] |= is_wanted;
            continue;
        }
        let is_skipped =
            slot.has_panicked || slot.is_resting && !is_wanted || actions[at] == Action::Evict;
        let Some(best) = slot.steps().next().filter(|_| !is_skipped) else { continue };
        let room = coming + if is_wanted { victims.yielding_to(slot.usage()) } else { 0 };
        let step = slot.steps().find(|step| step.room <= room);

        let lane =
            2 * LANE_SIZES.partition_point(|&size| size < slot.nodes) + usize::from(is_wanted);
        // A lane takes many small jobs at once, so that each does not cost a decision.
        let can_join = step == Some(best) && lane_nodes[lane] + slot.nodes <= SMALL_TABLE_NODES;
        if busy_lanes[lane] || lane_nodes[lane] > 0 && !can_join {
            // The jobs before it hold memory that it may yet get.
            if step.is_some() || !slot.is_settled {
                actions[at] = Action::Wait;
                hurried[lane] |= is_wanted;
            }
        } else if let Some(step) = step {
            coming += victims.evict(step.bytes.saturating_sub(coming), &mut actions);
            actions[at] = if step.bytes <= free { Action::Start(step, lane) } else { Action::Wait };
            hurried[lane] |= is_wanted;
            // What a slot waits for is kept from those after it.
            (free, coming) = (free.saturating_sub(step.bytes), coming - step.bytes);
            lane_nodes[lane] += slot.nodes;
        }
    }
    Decision { actions, hurried }
}

/// The slots that hold memory, in the order of eviction: the least used first, and of those the
/// longest unused.
struct Victims {
    slots: Vec<usize>,
    /// The usage and the bytes of the first 0, 1, 2... of them together.
    totals: Vec<(u64, usize)>,
    evicted: usize,
}

impl Victims {
    fn new(all: &[&SlotState]) -> Self {
        let mut slots = Vec::from_iter((0..all.len()).filter(|&at| all[at].held_bytes > 0));
        slots.sort_by_key(|&at| (all[at].usage(), Reverse(all[at].idle_periods)));
        let mut totals = vec![(0, 0)];
        for &at in &slots {
            let (usage, bytes) = totals[totals.len() - 1];
            totals.push((usage + all[at].usage(), bytes + all[at].held_bytes));
        }
        Self { slots, totals, evicted: 0 }
    }

    /// The bytes that would give way to a slot with this usage, which is never among them itself.
    fn yielding_to(&self, usage: u64) -> usize {
        let rest = &self.totals[self.evicted..];
        let count = rest.partition_point(|it| it.0 - rest[0].0 < usage.div_ceil(DEMAND_MARGIN));
        rest[count - 1].1 - rest[0].1
    }

    /// Evicts until `bytes` are freed or nothing is left, and returns how many were.
    fn evict(&mut self, bytes: usize, actions: &mut [Action]) -> usize {
        let before = self.totals[self.evicted].1;
        while self.totals[self.evicted].1 - before < bytes && self.evicted < self.slots.len() {
            actions[self.slots[self.evicted]] = Action::Evict;
            self.evicted += 1;
        }
        self.totals[self.evicted].1 - before
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::distance::Technique;

    /// A planned slot of 40 words, which is wanted from a demand of 100. Its choices take 50 and 10
    /// bytes, and the first needs room for 200.
    fn cold(demand: u64) -> SlotState {
        let choice = |(bytes, room)| Choice { technique: Technique::Labels, bytes, room };
        let choices = Some([(50, 200), (10, 10)].map(choice).into());
        SlotState {
            nodes: 40,
            choices,
            demand,
            recent_demand: [0, demand, 0],
            ..Default::default()
        }
    }

    fn warm(demand: u64) -> SlotState {
        SlotState { built: Some(0), held_bytes: 6, ..cold(demand) }
    }

    /// Spells each action: `-`, `evict`, `wait`, `plan`, or the position of the choice to build.
    fn actions(slots: &[SlotState], [free, excess, releasing]: [usize; 3]) -> String {
        let decision = decide(&Vec::from_iter(slots), Memory { free, excess, releasing });
        let spell = |action: &Action| match action {
            Action::Leave => "-".to_owned(),
            Action::Start(step, _) => step.choice.map_or("plan".to_owned(), |it| it.to_string()),
            other => format!("{other:?}").to_lowercase(),
        };
        Vec::from_iter(decision.actions.iter().map(spell)).join(" ")
    }

    #[test]
    fn each_slot_gets_the_best_step_that_fits_and_the_wanted_go_first() {
        let unplanned = SlotState { choices: None, ..cold(0) };
        let lesser = SlotState { built: Some(1), ..warm(0) };
        assert_eq!(actions(&[unplanned, lesser.clone(), warm(0)], [200, 0, 0]), "plan 0 -");
        assert_eq!(actions(&[lesser], [199, 0, 0]), "-");
        assert_eq!(actions(&[cold(99), cold(100)], [200, 0, 0]), "1 0");
        let resting = |demand| SlotState { is_resting: true, ..cold(demand) };
        let panicked = SlotState { has_panicked: true, ..cold(500) };
        assert_eq!(actions(&[resting(0), resting(100), panicked], [100, 0, 0]), "- 1 -");
    }

    #[test]
    fn a_new_slot_is_not_given_up_while_the_jobs_before_it_hold_memory() {
        let settled = SlotState { is_settled: true, ..cold(0) };
        assert_eq!(actions(&[cold(0), cold(0), settled], [15, 0, 0]), "1 wait -");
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
        let slots = [warm(900), SlotState { lane: Some(1), held_bytes: 6, ..cold(500) }, warm(0)];
        assert_eq!(actions(&slots, [0, 100, 0]), "evict evict evict");
        assert_eq!(actions(&slots, [0, 7, 0]), "- evict evict");
        assert_eq!(actions(&slots, [0, 7, 6]), "- - evict");
    }

    #[test]
    fn no_slot_waits_for_a_larger_one_and_a_wanted_one_hurries_its_lane() {
        let large = |lane| SlotState { nodes: 50_000, lane, ..cold(0) };
        let slots = [large(Some(4)), large(None), cold(0), cold(100)];
        assert_eq!(actions(&slots, [99, 0, 0]), "- wait 1 1");
        let decision = decide(&slots.each_ref(), Memory { free: 99, ..Memory::default() });
        assert_eq!(decision.hurried, [false, true, false, false, false, false]);
    }
}
