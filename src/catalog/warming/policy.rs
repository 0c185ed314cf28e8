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
    /// Whether it has just been built or evicted. It then gets no job unless it is wanted, so that
    /// an upload that is still growing does not evict it again and again.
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

    fn is_wanted(&self) -> bool {
        self.demand_lacking() == 0 && self.usage() > 0
    }

    /// The steps that would improve it, the best first. Each comes with the room that must be there,
    /// and the bytes that it takes.
    pub fn steps(&self) -> Vec<(Step, usize, usize)> {
        let working = self.working_bytes;
        let Some(choices) = &self.choices else { return vec![(Step::Plan, working, working)] };
        let better = choices.iter().enumerate().take(self.built.unwrap_or(usize::MAX));
        better.map(|(at, it)| (Step::Build(at), working + it.room, working + it.bytes)).collect()
    }
}

/// What a job does. A plan finds the choices, and a build makes the one at this position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Plan,
    Build(usize),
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

/// A job to start, for the slot at a position.
#[derive(Debug, PartialEq)]
pub struct Start {
    pub slot: usize,
    pub step: Step,
    pub bytes: usize,
    pub lane: usize,
}

/// What to do now. Slots are named by their positions.
#[derive(Default)]
pub struct Decision {
    pub evict: Vec<usize>,
    pub start: Vec<Start>,
    /// The slots that will get a job once a lane is idle, or evicted memory is released.
    pub waiting: Vec<usize>,
    /// The lanes that a wanted slot is in or waits for, which get a larger share of the workers.
    pub hurried: [bool; LANES],
}

/// Gets back within the limit, and then gives each idle lane its next jobs. Wanted slots go first,
/// and may evict others that are used far less. The rest take only what is free, in their order.
pub fn decide(slots: &[&SlotState], memory: Memory, busy_lanes: [bool; LANES]) -> Decision {
    let mut decision = Decision::default();
    // The last of these is evicted first: the least used, and of those the longest unused.
    let mut victims = Vec::from_iter((0..slots.len()).filter(|&at| slots[at].held_bytes > 0));
    victims.sort_by_key(|&at| (Reverse(slots[at].usage()), slots[at].idle_periods));
    // `soon` is what will be free once everything that is evicted has been released.
    let (mut free, mut soon) = (memory.free, memory.free + memory.releasing);
    while soon < memory.excess
        && let Some(victim) = victims.pop()
    {
        soon += slots[victim].held_bytes;
        decision.evict.push(victim);
    }
    soon = soon.saturating_sub(memory.excess);

    let (mut order, mut lane_nodes) = (Vec::from_iter(0..slots.len()), [0; LANES]);
    order.sort_by_key(|&at| Reverse(slots[at].is_wanted().then(|| slots[at].usage())));
    for at in order {
        let (slot, is_wanted) = (slots[at], slots[at].is_wanted());
        if let Some(lane) = slot.lane {
            decision.hurried[lane] |= is_wanted;
            continue;
        }
        let steps = slot.steps();
        let is_left = slot.has_panicked || slot.is_resting && !is_wanted;
        if is_left || steps.is_empty() || decision.evict.contains(&at) {
            continue;
        }
        let yielding = if is_wanted { giving_way(at, slots, &victims) } else { Vec::new() };
        let evictable: usize = yielding.iter().map(|&victim| slots[victim].held_bytes).sum();
        let Some(&(step, _, bytes)) = steps.iter().find(|step| step.1 <= soon + evictable) else {
            continue;
        };
        let lane =
            2 * LANE_SIZES.partition_point(|&size| size < slot.nodes) + usize::from(is_wanted);
        decision.hurried[lane] |= is_wanted;
        // A lane takes many small jobs at once, so that each does not cost a decision.
        let has_room = lane_nodes[lane] == 0 || lane_nodes[lane] + slot.nodes <= SMALL_TABLE_NODES;
        if busy_lanes[lane] || !has_room {
            decision.waiting.push(at);
            continue;
        }
        for victim in yielding {
            if soon < bytes {
                soon += slots[victim].held_bytes;
                victims.retain(|&other| other != victim);
                decision.evict.push(victim);
            }
        }
        match bytes <= free {
            true => decision.start.push(Start { slot: at, step, bytes, lane }),
            false => decision.waiting.push(at),
        }
        // What a slot waits for is kept from those after it.
        (free, soon) = (free.saturating_sub(bytes), soon - bytes);
        lane_nodes[lane] += slot.nodes;
    }
    decision
}

/// The victims that would give way to a wanted slot, the first to go first.
fn giving_way(claimant: usize, slots: &[&SlotState], victims: &[usize]) -> Vec<usize> {
    let (limit, mut usage) = (slots[claimant].usage().div_ceil(DEMAND_MARGIN), 0);
    let others = victims.iter().rev().copied().filter(|&victim| victim != claimant);
    let is_used_less = |&victim: &usize| {
        usage += slots[victim].usage();
        usage < limit
    };
    others.take_while(is_used_less).collect()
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

    fn with(slots: &[SlotState], memory: Memory) -> Decision {
        decide(&Vec::from_iter(slots), memory, [false; LANES])
    }

    fn starts(slots: &[SlotState], free: usize) -> Vec<(usize, Step)> {
        let decision = with(slots, Memory { free, ..Memory::default() });
        decision.start.iter().map(|start| (start.slot, start.step)).collect()
    }

    #[test]
    fn each_slot_gets_the_best_step_that_fits_and_the_wanted_go_first() {
        let unplanned = SlotState { choices: None, ..cold(0) };
        let lesser = SlotState { built: Some(1), ..warm(0) };
        assert_eq!(
            starts(&[unplanned, lesser.clone(), warm(0)], 200),
            [(0, Step::Plan), (1, Step::Build(0))]
        );
        assert_eq!(starts(&[lesser], 199), []);
        assert_eq!(starts(&[cold(99), cold(100)], 200), [(1, Step::Build(0)), (0, Step::Build(1))]);
        let resting = |demand| SlotState { is_resting: true, ..cold(demand) };
        let panicked = SlotState { has_panicked: true, ..cold(500) };
        assert_eq!(starts(&[resting(0), resting(100), panicked], 100), [(1, Step::Build(1))]);
    }

    #[test]
    fn only_the_idle_and_the_far_less_used_give_way_and_their_memory_is_kept() {
        let long_idle = SlotState { idle_periods: 9, ..warm(0) };
        let slots = [cold(0), cold(1000), warm(300), long_idle, warm(0), warm(900)];
        let first = with(&slots, Memory::default());
        assert_eq!((first.evict, first.waiting, first.start), (vec![3, 4], vec![1], vec![]));
        let next = with(&slots[..3], Memory { free: 6, releasing: 6, excess: 0 });
        assert_eq!((next.evict, next.waiting, next.start), (vec![], vec![1], vec![]));
        assert_eq!(starts(&slots[..3], 12), [(1, Step::Build(1))]);
        let as_busy = with(&[cold(1000), warm(300), warm(300)], Memory::default());
        assert_eq!((as_busy.evict, as_busy.waiting), (vec![], vec![]));
    }

    #[test]
    fn everything_gives_way_to_a_list_but_nothing_twice() {
        let building = SlotState { lane: Some(1), held_bytes: 6, ..cold(500) };
        let slots = [warm(900), building, warm(0)];
        let evicted = |excess, releasing| with(&slots, Memory { free: 0, excess, releasing }).evict;
        assert_eq!([evicted(7, 0), evicted(7, 6), evicted(7, 7)], [&[2, 1][..], &[2], &[]]);
        assert_eq!(evicted(100, 0), [2, 1, 0]);
    }

    #[test]
    fn no_slot_waits_for_a_larger_one_and_a_wanted_one_hurries_its_lane() {
        let large = |lane| SlotState { nodes: 50_000, lane, ..cold(0) };
        let slots = [large(Some(4)), large(None), cold(0), cold(100)];
        let busy = [false, true, false, false, true, false];
        let decision = decide(&slots.each_ref(), Memory { free: 99, ..Memory::default() }, busy);
        assert_eq!(decision.start, [Start { slot: 2, step: Step::Build(1), bytes: 10, lane: 0 }]);
        assert_eq!(decision.waiting, [3, 1]);
        assert_eq!(decision.hurried, [false, true, false, false, false, false]);
    }
}
