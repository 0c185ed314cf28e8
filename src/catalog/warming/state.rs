//! What the policy knows about one slot, and what follows from the other slots of its family.
//!
//! A *family* is a set of slots that seem to share many words, such as the versions of one component
//! and its copies in other lists. Any member's own distances are a *base* that the others may patch.
//! An *orphan* is a slot that no list has any more. It stays for as long as its family needs it.

use foldhash::HashMap;

use crate::engine::distance::{Choice, Plan};

/// Building takes about one unit of work for each pair of nodes. A cold slot is wanted once searches
/// have taken this fraction of that, so a few queries do not start a build that they never repay.
const PAIRS_PER_UNIT_OF_DEMAND: u64 = 16;
/// No build is taken to cost more work than this, which is about a minute of one core.
const MAX_BUILD_WORK: u64 = 32_000_000_000;

/// What a slot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Held {
    #[default]
    Nothing,
    Landmarks,
    Patch,
    /// Its own distances, by the position of their choice.
    Built(usize),
}

/// What one job does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// Patches the family's nearest base, if that is near enough.
    Patch,
    /// Builds a floor on the hubs that a plan has found.
    Landmarks,
    /// Finds the choices, and gives a slot that holds nothing a floor if that pays.
    Plan,
    /// Builds the choice at this position.
    Build(usize),
}

impl Task {
    /// Whether it needs no plan, and so is quick enough for an edit to wait for.
    pub fn is_quick(self) -> bool {
        matches!(self, Self::Patch | Self::Landmarks)
    }
}

/// A task, with the memory that must be there for it and how much of that it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub task: Task,
    pub room: usize,
    pub bytes: usize,
}

/// What is known about one slot.
#[derive(Clone, Default)]
pub struct SlotState {
    pub number: u64,
    pub family: u64,
    pub is_orphan: bool,
    pub nodes: usize,
    /// What any job for it takes, besides the distances that it builds.
    pub snapshot_bytes: usize,
    /// What a job that plans or builds takes on top of that.
    pub plan_bytes: usize,
    /// The forecast size of a patch, at the peak of its build.
    pub patch_bytes: usize,
    /// What pays for its graph, the best first. `None` until it or a relative has been planned.
    pub choices: Option<Vec<Choice>>,
    /// The size of the component that the choices were found for.
    pub planned_nodes: usize,
    pub floor_pays: bool,
    /// Whether its patch has over half of the rows that one may have.
    pub is_patch_half_full: bool,
    /// Whether a plan has just been made, from which even an orphan can be built.
    pub has_plan: bool,
    pub held: Held,
    /// What its distances and its job hold, which evicting it would free.
    pub held_bytes: usize,
    /// The number of the slot that it patches, or that its predecessor did.
    pub base: Option<u64>,
    /// How many builds there had been when its own ended, or else when it last looked for a base.
    pub generation: u64,
    /// The step that it has a job for, and that job's lane.
    pub job: Option<(Step, usize)>,
    /// Whether the last decision gave it no job, and none to wait for.
    pub is_done: bool,
    /// Whether the lists are growing, or it has just been evicted. It then gets no job unless it is
    /// wanted, so that an upload does not evict it again and again.
    pub is_resting: bool,
    pub has_panicked: bool,
    /// The demand since it was last built or evicted.
    pub demand: u64,
    /// The work on the queries that patches of its present base have not settled.
    pub unsettled: u64,
    /// The demand in the period that is under way, and in the two before.
    pub recent_demand: [u64; 3],
    /// How many periods have ended since it had any demand.
    pub idle_periods: u32,
    /// Whether it should look for a base, since its family has one that it has not tried.
    pub has_untried_base: bool,
    /// The usage of the slots that patch it or wait for it, if there are any.
    pub dependent_usage: Option<u64>,
}

impl SlotState {
    fn build_work(&self) -> u64 {
        (self.nodes as u64).pow(2).min(MAX_BUILD_WORK)
    }

    /// The further demand after which building is quicker than staying cold.
    pub fn demand_lacking(&self) -> u64 {
        (self.build_work() / PAIRS_PER_UNIT_OF_DEMAND).saturating_sub(self.demand)
    }

    fn own_usage(&self) -> u64 {
        self.recent_demand.iter().sum()
    }

    pub fn usage(&self) -> u64 {
        self.own_usage() + self.dependent_usage.unwrap_or(0)
    }

    pub fn is_wanted(&self) -> bool {
        self.demand_lacking() == 0 && self.usage() > 0
    }

    /// Makes it rest and forget its demand, so that only new demand makes it wanted again.
    pub fn rest(&mut self) {
        (self.is_resting, self.demand) = (true, 0);
    }

    pub fn is_base(&self) -> bool {
        matches!(self.held, Held::Built(_))
    }

    pub fn task(&self) -> Option<Task> {
        self.job.map(|(step, _)| step.task)
    }

    /// What a job takes, besides the distances that it builds.
    pub fn working_bytes(&self, task: Task) -> usize {
        self.snapshot_bytes + if task.is_quick() { 0 } else { self.plan_bytes }
    }

    /// Whether it is cold, or its patch is in use and has cost as much in searches as a build would.
    /// A wanted slot is also built before further edits can outgrow its patch and leave it cold.
    fn needs_build(&self) -> bool {
        match self.held {
            Held::Nothing | Held::Landmarks => true,
            Held::Patch if self.is_patch_half_full && self.is_wanted() => true,
            Held::Patch => self.own_usage() > 0 && self.unsettled >= self.build_work(),
            Held::Built(_) => false,
        }
    }

    /// Whether it would try a new base. An idle patch keeps the one that it has.
    fn seeks_base(&self) -> bool {
        !self.is_orphan && !self.is_base() && (self.held != Held::Patch || self.own_usage() > 0)
    }

    /// The steps that would improve it, the best first.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let step = |task, room, bytes| {
            let working = self.working_bytes(task);
            Step { task, room: working + room, bytes: working + bytes }
        };
        let better_choices = match self.held {
            _ if self.is_orphan && !self.has_plan => 0,
            Held::Built(at) => at,
            _ if self.needs_build() => usize::MAX,
            _ => 0,
        };
        let lacks_floor = self.floor_pays && self.held == Held::Nothing && !self.is_orphan;
        let lacks_plan = better_choices > 0 && self.choices.is_none();
        let floor_bytes = Plan::landmark_bytes(self.nodes);
        let first_steps = [
            (self.has_untried_base, Task::Patch, self.patch_bytes),
            (lacks_floor, Task::Landmarks, floor_bytes),
            (lacks_plan, Task::Plan, floor_bytes),
        ];
        let first_steps = first_steps.into_iter().filter(|(is_needed, ..)| *is_needed);
        let choices = self.choices.iter().flatten().enumerate().take(better_choices);
        let builds = choices.map(move |(at, it)| step(Task::Build(at), it.room, it.bytes));
        first_steps.map(move |(_, task, bytes)| step(task, bytes, bytes)).chain(builds)
    }
}

/// Sets each slot's `has_untried_base` and `dependent_usage`. An orphan with no dependents can go.
pub fn update_families(slots: &mut [&mut SlotState]) {
    let (mut newest_bases, mut patches) = (HashMap::default(), HashMap::default());
    for slot in slots.iter() {
        if slot.is_base() {
            let newest = newest_bases.entry(slot.family).or_default();
            *newest = slot.generation.max(*newest);
        } else if let (Held::Patch, Some(base)) = (slot.held, slot.base) {
            *patches.entry(base).or_default() += slot.own_usage();
        }
    }
    // Under steady edits a build outlasts its version, and the later versions wait to patch it.
    let (mut awaiting_patch, mut awaiting_build) = (HashMap::default(), HashMap::default());
    for slot in slots.iter_mut() {
        let is_new = |&newest: &u64| newest > slot.generation;
        slot.has_untried_base =
            slot.seeks_base() && newest_bases.get(&slot.family).is_some_and(is_new);
        let may_wait = !slot.is_orphan && !slot.is_done;
        if may_wait && slot.has_untried_base {
            *awaiting_patch.entry(slot.family).or_default() += slot.own_usage();
        }
        if may_wait && slot.needs_build() {
            *awaiting_build.entry(slot.family).or_default() += slot.own_usage();
        }
    }
    for slot in slots {
        let is_becoming_base = slot.has_plan || slot.task().is_some_and(|task| !task.is_quick());
        let awaiting = if slot.is_base() {
            awaiting_patch.get(&slot.family)
        } else {
            awaiting_build.get(&slot.family).filter(|_| slot.is_orphan && is_becoming_base)
        };
        slot.dependent_usage = patches.get(&slot.number).max(awaiting).copied();
    }
}
