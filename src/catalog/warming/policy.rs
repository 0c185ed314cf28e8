//! Decides what is built and what is evicted, from the state of the slots and the free memory.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::state::{Held, SlotState, Step, Task};
use crate::engine::distance::{MAX_TABLE_NODES, SMALL_TABLE_NODES};

/// Distances give way only to others that have this many times the demand of all that are evicted
/// for them. So two busy lists do not evict each other in turn.
const DEMAND_MARGIN: u64 = 2;
/// Builds take under a second up to the first size, seconds up to the second, and minutes beyond.
const LANE_SIZES: [usize; 2] = [SMALL_TABLE_NODES, MAX_TABLE_NODES];
/// A *lane* runs one job at a time. Each size has one lane for wanted distances and one for the
/// rest, so that no component waits for one that is far larger or that nobody asks about.
const BUILD_LANES: usize = 2 * (LANE_SIZES.len() + 1);
/// Quick tasks wait for no build, and always run as wanted work.
const PATCH_LANE: usize = BUILD_LANES;
/// Nor does the floor of a large, wanted slot wait for a build.
const FLOOR_LANE: usize = BUILD_LANES + 1;
pub const LANES: usize = BUILD_LANES + 2;
/// The patch lane takes jobs for this many nodes at once, which is a fraction of a second's work.
const PATCHED_NODES: usize = 1 << 18;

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

/// Gets back within the limit, and then gives each idle lane its next jobs, the most used slots first.
/// A quick task, or any task of a wanted slot, may evict others that are used far less.
/// A family builds one member at a time, since the others may then need only a patch.
pub fn decide(slots: &[&SlotState], memory: Memory) -> Decision {
    let (mut busy_lanes, mut family_lanes) = ([false; LANES], HashMap::default());
    for (slot, (step, lane)) in slots.iter().filter_map(|slot| Some((slot, slot.job?))) {
        busy_lanes[lane] = true;
        family_lanes.extend(family_key(slot, step.task).map(|key| (key, lane)));
    }
    let (mut actions, mut hurried) = (vec![Action::Leave; slots.len()], [false; LANES]);
    let mut victims = Victims::new(slots);
    // `coming` is what will be free once everything that is evicted has been released.
    let (mut free, mut coming) = (memory.free, memory.free + memory.releasing);
    coming += victims.evict(memory.excess.saturating_sub(coming), &mut actions);
    coming = coming.saturating_sub(memory.excess);

    let (mut order, mut lane_nodes) = (Vec::from_iter(0..slots.len()), [0; LANES]);
    order.sort_by_key(|&at| Reverse((slots[at].is_wanted(), slots[at].usage())));
    for (at, slot) in order.into_iter().map(|at| (at, slots[at])) {
        let is_wanted = slot.is_wanted();
        if let Some((_, lane)) = slot.job {
            hurried[lane] |= is_wanted;
            continue;
        }
        let is_skipped =
            slot.has_panicked || slot.is_resting && !is_wanted || actions[at] == Action::Evict;
        let Some(best) = slot.steps().next().filter(|_| !is_skipped) else { continue };
        let yielding = victims.yielding_to(slot.usage());
        let step = slot.steps().find(|step| {
            step.room <= coming + if is_wanted || step.task.is_quick() { yielding } else { 0 }
        });

        // A slot for which nothing fits waits behind the jobs that may be holding its memory.
        let is_behind_patches =
            best.task.is_quick() && (busy_lanes[PATCH_LANE] || lane_nodes[PATCH_LANE] > 0);
        let task =
            step.map_or(if is_behind_patches { best.task } else { Task::Build(0) }, |it| it.task);
        let (lane, key) = (lane_for(slot, task), family_key(slot, task));
        let family_lane = key.and_then(|key| family_lanes.get(&key));
        // A lane takes many small jobs at once, so that each does not cost a decision.
        let most_nodes = if lane == PATCH_LANE { PATCHED_NODES } else { SMALL_TABLE_NODES };
        let can_join = step == Some(best) && lane_nodes[lane] + slot.nodes <= most_nodes;
        if family_lane.is_some() || busy_lanes[lane] || lane_nodes[lane] > 0 && !can_join {
            // The jobs before it hold memory that it may yet get.
            if step.is_some() || !slot.is_done {
                actions[at] = Action::Wait;
                hurried[*family_lane.unwrap_or(&lane)] |= is_wanted;
            }
        } else if let Some(step) = step {
            coming += victims.evict(step.bytes.saturating_sub(coming), &mut actions);
            actions[at] = if step.bytes <= free { Action::Start(step, lane) } else { Action::Wait };
            hurried[lane] |= is_wanted;
            // What a slot waits for is kept from those after it.
            (free, coming) = (free.saturating_sub(step.bytes), coming - step.bytes);
            lane_nodes[lane] += slot.nodes;
            family_lanes.extend(key.map(|key| (key, lane)));
        }
    }
    hurried[PATCH_LANE] = true;
    Decision { actions, hurried }
}

fn size_class(slot: &SlotState) -> usize {
    LANE_SIZES.partition_point(|&size| size < slot.nodes)
}

/// Slots with the same key run their tasks one at a time.
fn family_key(slot: &SlotState, task: Task) -> Option<(u64, usize)> {
    (!task.is_quick()).then(|| (slot.family, size_class(slot)))
}

fn lane_for(slot: &SlotState, task: Task) -> usize {
    let (size, is_wanted) = (size_class(slot), slot.is_wanted());
    match task {
        Task::Patch | Task::Landmarks => PATCH_LANE,
        Task::Plan if is_wanted && size > 0 && slot.held == Held::Nothing => FLOOR_LANE,
        _ => 2 * size + usize::from(is_wanted),
    }
}

/// The slots that hold memory, in the order of eviction: the least used first, and of those the
/// longest unused. A base counts the usage of its patches, and goes after them.
struct Victims {
    slots: Vec<usize>,
    /// The usage and the bytes of the first 0, 1, 2... of them together.
    totals: Vec<(u64, usize)>,
    evicted: usize,
}

impl Victims {
    fn new(all: &[&SlotState]) -> Self {
        let mut slots = Vec::from_iter((0..all.len()).filter(|&at| all[at].held_bytes > 0));
        slots.sort_by_key(|&at| {
            let slot = all[at];
            (slot.usage(), slot.dependent_usage.is_some(), Reverse(slot.idle_periods))
        });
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
        rest[count.saturating_sub(1)].1 - rest[0].1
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
