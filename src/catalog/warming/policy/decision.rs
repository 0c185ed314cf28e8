//! One review of all slots, which decides what is dropped, what is evicted and which jobs start.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;

use super::{
    Action,
    family::{Member, relate},
    state::{Held, Job, Lane, Phase, SlotId, SlotState, Step, Task},
    victims::{Victim, Victims},
};
use crate::engine::distance::SMALL_TABLE_NODES;

/// The lane for edits takes jobs for this many nodes at once, which is a fraction of a second's work.
const EDITED_NODES_AT_ONCE: usize = 1 << 18;

/// The state of the list budget. At most one of `free` and `excess` is above 0.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    pub free: usize,
    /// How far lists and uploads have pushed it over its limit.
    pub excess: usize,
    /// The bytes of distances that have been taken out, and that queries or jobs still read.
    pub releasing: usize,
    pub spare_scratch: usize,
}

/// Drops what nothing needs and gets back within the limit. It then gives each idle lane its next
/// jobs, the busy and the most used slots first.
pub fn make(
    slots: &mut BTreeMap<SlotId, SlotState>,
    memory: Memory,
    threads: usize,
) -> Vec<Action> {
    let (mut actions, mut releasing) = (Vec::new(), memory.releasing);
    let mut members = Vec::from_iter(slots.iter_mut().map(|(&id, state)| Member {
        id,
        state,
        untried_base: None,
        dependent_usage: None,
    }));
    members.chunk_by_mut(|a, b| a.id.family == b.id.family).for_each(relate);
    for member in members.iter_mut().filter(|member| !member.state.is_listed) {
        releasing += release_unlisted(member, &mut actions);
    }

    let mut decision = Decision::new(members, Memory { releasing, ..memory }, actions);
    decision.reserve(memory.excess);
    for (at, best) in decision.candidates(threads) {
        decision.schedule(at, best, threads);
    }

    let mut actions = decision.actions;
    slots.retain(|&id, state| {
        let is_kept = state.is_listed || state.held != Held::Nothing || state.job().is_some();
        actions.extend((!is_kept).then_some(Action::Forget(id)));
        is_kept
    });
    actions
}

/// A slot that no list has keeps only the base, or else the build, that its dependents need. Returns
/// the bytes of the distances that it gives up.
fn release_unlisted(member: &mut Member, actions: &mut Vec<Action>) -> usize {
    let (is_needed, is_base) =
        (member.dependent_usage.is_some(), member.state.built_at().is_some());
    match member.state.phase {
        Phase::Running(job) if is_base || !is_needed => {
            member.state.phase = Phase::Stopping { job, was_evicted: false };
            actions.push(Action::Cancel(member.id));
        }
        Phase::Waiting(_) => member.state.phase = Phase::Due,
        _ => {}
    }
    if member.state.held == Held::Nothing || is_base && is_needed {
        return 0;
    }
    actions.push(Action::Release(member.id));
    member.state.release()
}

/// The memory and the lanes that are left to hand out.
struct Decision<'a> {
    members: Vec<Member<'a>>,
    victims: Victims,
    free: usize,
    /// What will be free once all that has been evicted or cancelled lets go of its memory.
    free_soon: usize,
    /// The nodes of the jobs that each lane has been given. A lane that is running counts as full.
    lanes: HashMap<Lane, usize>,
    /// The lane in which a family is building, by family and size class. It builds one member at a
    /// time, since the others may then need only a patch.
    building: HashMap<(u64, usize), Lane>,
    actions: Vec<Action>,
}

impl<'a> Decision<'a> {
    fn new(members: Vec<Member<'a>>, memory: Memory, actions: Vec<Action>) -> Self {
        let (victims, free) = (Victims::new(&members, memory.spare_scratch), memory.free);
        let (mut lanes, mut building) = (HashMap::default(), HashMap::default());
        let mut free_soon = free + memory.releasing;
        for Member { id, state, .. } in &members {
            let Some(Job { step, lane }) = state.job() else { continue };
            lanes.insert(lane, usize::MAX);
            if step.task.is_building() {
                building.insert((id.family, state.size_class()), lane);
            }
            if let Phase::Stopping { .. } = state.phase {
                free_soon += step.bytes;
            }
        }
        Self { members, victims, free, free_soon, lanes, building, actions }
    }

    /// Sets bytes aside, and evicts as long as those that will be free are too few.
    fn reserve(&mut self, bytes: usize) {
        while self.free_soon < bytes
            && let Some((victim, freed)) = self.victims.pop()
        {
            self.free_soon += freed;
            self.actions.push(match victim {
                Victim::SpareScratch => Action::DropSpareScratch,
                Victim::Slot(at) => {
                    let Member { id, state, .. } = &mut self.members[at];
                    state.release();
                    state.rest();
                    Action::Evict(*id)
                }
            });
        }
        self.free = self.free.saturating_sub(bytes);
        self.free_soon = self.free_soon.saturating_sub(bytes);
    }

    /// The slots that a job would improve, in the order of their turns, each with its best step.
    /// Any other slot that was waiting is done.
    fn candidates(&mut self, threads: usize) -> Vec<(usize, Step)> {
        let mut candidates = Vec::new();
        for (at, Member { state, untried_base, .. }) in self.members.iter_mut().enumerate() {
            if may_start(state) {
                let best = state.steps(*untried_base, threads).next();
                match best {
                    Some(best) => candidates.push((at, best)),
                    None => state.phase = Phase::Done,
                }
            }
        }
        let members = &self.members;
        candidates
            .sort_by_key(|&(at, _)| Reverse((members[at].state.is_busy(), members[at].usage())));
        candidates
    }

    /// Starts the first of a slot's steps that fits, or makes the slot wait for that.
    fn schedule(&mut self, at: usize, best: Step, threads: usize) {
        let member @ Member { id, state, untried_base, .. } = &self.members[at];
        // A slot that came before it may have evicted it.
        if !may_start(state) {
            return;
        }
        let (id, nodes, family) = (*id, state.nodes, (id.family, state.size_class()));
        let family_lane = self.building.get(&family).copied();
        let yielding = self.victims.yielding_to(member.usage());
        let step = state.steps(*untried_base, threads).find(|step| {
            let may_evict = state.is_busy() || !step.task.is_building();
            step.room <= self.free_soon + if may_evict { yielding } else { 0 }
        });

        let Some(step) = step else {
            // The jobs before it may hold memory that it will get, so it is not given up yet.
            let before = [Some(lane_for(state, best.task)), family_lane, Some(build_lane(state))];
            let lane = before.into_iter().flatten().find(|lane| self.lanes.contains_key(lane));
            if state.is_warming() {
                self.members[at].state.phase = lane.map_or(Phase::Done, Phase::Waiting);
            }
            return;
        };
        let lane = lane_for(state, step.task);
        // A lane takes many small jobs at once, so that each does not cost a review. A slot joins
        // them only with its best step, which may fit once they have ended.
        let most_nodes = if lane == Lane::Edits { EDITED_NODES_AT_ONCE } else { SMALL_TABLE_NODES };
        let can_join = |taken: &usize| step == best && taken.saturating_add(nodes) <= most_nodes;
        self.members[at].state.phase = match family_lane.filter(|_| step.task.is_building()) {
            Some(family_lane) => Phase::Waiting(family_lane),
            None if self.lanes.get(&lane).is_none_or(can_join) => {
                *self.lanes.entry(lane).or_default() += nodes;
                self.building.extend(step.task.is_building().then_some((family, lane)));
                self.start(id, Job { step, lane })
            }
            None => Phase::Waiting(lane),
        };
    }

    /// Starts a job if its memory is free now, and otherwise keeps that from the slots after it.
    fn start(&mut self, slot: SlotId, job: Job) -> Phase {
        let is_free = job.step.bytes <= self.free;
        self.reserve(job.step.bytes);
        self.actions.push(if is_free { Action::Start(slot, job) } else { Action::ReviewSoon });
        if is_free { Phase::Running(job) } else { Phase::Waiting(job.lane) }
    }
}

fn may_start(state: &SlotState) -> bool {
    match state.phase {
        Phase::Due | Phase::Waiting(_) | Phase::Done => state.is_listed,
        Phase::Resting => state.is_listed && state.is_busy(),
        Phase::Running(_) | Phase::Stopping { .. } | Phase::Panicked => false,
    }
}

fn lane_for(state: &SlotState, task: Task) -> Lane {
    match task {
        Task::Patch { .. } | Task::Landmarks => Lane::Edits,
        Task::Plan if state.is_busy() && state.size_class() > 0 && state.held == Held::Nothing => {
            Lane::FirstPlans
        }
        Task::Plan | Task::Build(_) => build_lane(state),
    }
}

fn build_lane(state: &SlotState) -> Lane {
    Lane::Builds { size_class: state.size_class(), is_busy: state.is_busy() }
}
