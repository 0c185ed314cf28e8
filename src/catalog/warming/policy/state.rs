//! What the policy keeps for one slot, and what follows from that alone.

use std::ops::RangeInclusive;

use crate::{
    engine::distance::{
        Choice, LandmarkPlan, MAX_TABLE_NODES, Patch, Plan, SMALL_TABLE_NODES, Technique,
    },
    scheduler::work::Interrupted,
};

/// Building takes about one unit of work for each pair of nodes. A slot is busy once searches have
/// taken this fraction of that, so a few queries do not start a build that they never repay.
const PAIRS_PER_UNIT_OF_DEMAND: u64 = 16;
/// No build is taken to cost more work than this, which is about a minute of one core.
const MAX_BUILD_WORK: u64 = 32_000_000_000;
/// Builds take under a second up to the first size, seconds up to the second, and minutes beyond.
const SIZE_CLASSES: [usize; 2] = [SMALL_TABLE_NODES, MAX_TABLE_NODES];
/// Relatives share a forecast if their sizes differ by at most one node in this many.
const NODES_PER_DIFFERENCE: usize = 16;

/// Names a slot. In this order the members of a family are together, the oldest first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct SlotId {
    pub family: u64,
    pub number: u64,
}

impl SlotId {
    pub fn relatives(self) -> RangeInclusive<Self> {
        Self { number: 0, ..self }..=Self { number: u64::MAX, ..self }
    }
}

/// The distances that a slot has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held {
    Nothing,
    Landmarks,
    Patch {
        is_half_full: bool,
    },
    /// Distances of its own, which are a *base* that its relatives may patch. Bases are numbered
    /// from 1, in the order in which they were built.
    Built {
        technique: Technique,
        built_at: u64,
    },
}

/// What is being done about a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// The next review decides.
    Due,
    /// It waits for the jobs in a lane to end, or for evicted memory to be freed.
    Waiting(Lane),
    Running(Job),
    /// Its job is cancelled, but still holds its memory and its lane.
    Stopping {
        job: Job,
        was_evicted: bool,
    },
    /// Nothing would improve it, or nothing fits.
    Done,
    /// It was evicted. Unless it is busy, it gets no job until the lists stop growing, so that one
    /// upload does not evict it again and again.
    Resting,
    /// A job panicked, and it gets no other.
    Panicked,
}

/// Jobs run one after another in each lane, and the lanes run side by side.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Lane {
    /// Patches, and landmarks that are already chosen. An edit waits for these.
    Edits,
    /// The plans of large, busy slots that have nothing, so that their landmarks wait for no build.
    FirstPlans,
    /// All other plans and builds. No slot waits for one that is far larger, or that is idle.
    Builds { size_class: usize, is_busy: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// Patches the nearest of the family's bases, if that is near enough.
    Patch {
        newest_base: u64,
    },
    /// Builds the landmarks that the forecast has.
    Landmarks,
    /// Makes a forecast, and builds landmarks if they shorten searches.
    Plan,
    Build(Technique),
}

impl Task {
    /// Whether it is a step towards a base, which takes too long for an edit to wait for.
    pub fn is_building(self) -> bool {
        matches!(self, Self::Plan | Self::Build(_))
    }
}

/// A task, with the memory that it needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub task: Task,
    /// The bytes that it takes in all.
    pub bytes: usize,
    /// Those of the bytes that are for a snapshot and for planning, and not for the distances.
    pub working_bytes: usize,
    /// How much memory must be there for it to be chosen, which is at least `bytes`.
    pub room: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    pub step: Step,
    pub lane: Lane,
}

/// What a [`Plan`] found that can be built.
#[derive(Clone)]
pub struct Forecast {
    /// The size of the component that it was made for.
    pub nodes: usize,
    /// The techniques that are faster than searching, the best first.
    pub choices: Vec<Choice>,
    /// `None` if landmarks do not shorten searches.
    pub landmarks: Option<LandmarkPlan>,
}

impl Forecast {
    /// Whether a relative of this size may use it. A small one is too quick to plan to be left cold
    /// because of another's shape.
    pub(super) fn serves(&self, nodes: usize) -> bool {
        self.nodes.abs_diff(nodes) <= self.nodes / NODES_PER_DIFFERENCE
            && (nodes > SMALL_TABLE_NODES || !self.choices.is_empty())
    }

    /// A build that ran out of memory is tried again only with more. One that overran is given up,
    /// and so are the lesser techniques, which begin with the same work.
    pub(super) fn after_failure(mut self, failed: Technique, cause: &Interrupted) -> Self {
        if let Interrupted::Overran = cause {
            self.choices.retain(|choice| choice.technique < failed);
        } else if let Some(choice) = self.choices.iter_mut().find(|it| it.technique == failed) {
            choice.bytes += choice.bytes / 2;
            choice.room += choice.room / 2;
        }
        self
    }
}

#[derive(Clone)]
pub struct SlotState {
    pub nodes: usize,
    /// The size of the copy of its component that every job works from.
    pub(super) snapshot_bytes: usize,
    /// The peak size of a patch for it, which doubles whenever that proves too little.
    pub(super) patch_bytes: usize,
    /// `None` until it or a relative has been planned.
    pub forecast: Option<Forecast>,
    /// Whether some list has it.
    pub is_listed: bool,
    pub phase: Phase,
    pub(super) held: Held,
    pub(super) held_bytes: usize,
    /// The number of the base that it last patched, or else that the slot which it replaced did.
    pub(super) base: Option<u64>,
    /// The number of the newest base that its family had when it last looked for one to patch.
    pub(super) bases_tried_at: u64,
    /// The demand since it was last built or evicted.
    pub(super) demand: u64,
    /// The demand in the period that is under way, and in the two before.
    pub(super) recent_demand: [u64; 3],
    /// The work on the queries that patches of `base` have left to a search.
    pub(super) unsettled: u64,
    /// The tick at which it was last listed or asked about.
    pub(super) used_at: u64,
}

impl SlotState {
    pub fn new(nodes: usize, snapshot_bytes: usize) -> Self {
        Self {
            nodes,
            snapshot_bytes,
            patch_bytes: Patch::usual_bytes(nodes),
            forecast: None,
            is_listed: true,
            phase: Phase::Due,
            held: Held::Nothing,
            held_bytes: 0,
            base: None,
            bases_tried_at: 0,
            demand: 0,
            recent_demand: [0; 3],
            unsettled: 0,
            used_at: 0,
        }
    }

    fn build_work(&self) -> u64 {
        (self.nodes as u64).pow(2).min(MAX_BUILD_WORK)
    }

    /// The further demand after which building is quicker than staying cold.
    pub fn demand_until_build(&self) -> u64 {
        (self.build_work() / PAIRS_PER_UNIT_OF_DEMAND).saturating_sub(self.demand)
    }

    /// Its *usage* is its demand in the last two or three periods.
    pub(super) fn usage(&self) -> u64 {
        self.recent_demand.iter().sum()
    }

    /// A *busy* slot is in use, and has been searched enough to repay a build.
    pub fn is_busy(&self) -> bool {
        self.demand_until_build() == 0 && self.usage() > 0
    }

    pub(super) fn is_cold(&self) -> bool {
        matches!(self.held, Held::Nothing | Held::Landmarks)
    }

    pub(super) fn built_at(&self) -> Option<u64> {
        if let Held::Built { built_at, .. } = self.held { Some(built_at) } else { None }
    }

    pub(super) fn patched_base(&self) -> Option<u64> {
        self.base.filter(|_| matches!(self.held, Held::Patch { .. }))
    }

    pub(super) fn size_class(&self) -> usize {
        SIZE_CLASSES.partition_point(|&size| size < self.nodes)
    }

    pub(super) fn job(&self) -> Option<Job> {
        if let Phase::Running(job) | Phase::Stopping { job, .. } = self.phase {
            Some(job)
        } else {
            None
        }
    }

    /// The lane that it runs in or waits for.
    pub fn lane(&self) -> Option<Lane> {
        if let Phase::Waiting(lane) = self.phase { Some(lane) } else { Some(self.job()?.lane) }
    }

    /// Whether some list has it, and it has a job or waits for one.
    pub fn is_warming(&self) -> bool {
        self.is_listed && !matches!(self.phase, Phase::Done | Phase::Resting | Phase::Panicked)
    }

    /// Whether it is cold, or its patch is in use and has cost as much in searches as a build would.
    /// A busy slot is also built before further edits can outgrow its patch and leave it cold.
    pub(super) fn needs_build(&self) -> bool {
        match self.held {
            Held::Nothing | Held::Landmarks => true,
            Held::Patch { is_half_full: true } if self.is_busy() => true,
            Held::Patch { .. } => self.usage() > 0 && self.unsettled >= self.build_work(),
            Held::Built { .. } => false,
        }
    }

    /// The steps that would improve it, in the order of preference. `untried_base` is the number of
    /// its family's newest base, if it should try to patch that.
    pub fn steps(&self, untried_base: Option<u64>, threads: usize) -> impl Iterator<Item = Step> {
        let step = move |task: Task, bytes, room| {
            let plan_bytes = task.is_building().then(|| Plan::working_bytes(self.nodes, threads));
            let working_bytes = self.snapshot_bytes + plan_bytes.unwrap_or(0);
            Step { task, bytes: working_bytes + bytes, working_bytes, room: working_bytes + room }
        };
        let patch = untried_base.map(|newest_base| (Task::Patch { newest_base }, self.patch_bytes));
        let preparation = match &self.forecast {
            None if self.needs_build() => Some(Task::Plan),
            Some(it) if it.landmarks.is_some() && self.held == Held::Nothing => {
                Some(Task::Landmarks)
            }
            _ => None,
        };
        let preparation = preparation.map(|task| (task, Plan::landmark_bytes(self.nodes)));
        let is_better = |choice: &&Choice| match self.held {
            Held::Built { technique, .. } => choice.technique < technique,
            _ => self.needs_build(),
        };
        let choices = self.forecast.iter().flat_map(|it| &it.choices).take_while(is_better);
        let builds = choices.map(move |it| step(Task::Build(it.technique), it.bytes, it.room));
        let first_steps = patch.into_iter().chain(preparation);
        first_steps.map(move |(task, bytes)| step(task, bytes, bytes)).chain(builds)
    }

    /// Takes out its distances, so that it looks for a base again. Returns the bytes that this frees.
    pub(super) fn release(&mut self) -> usize {
        (self.held, self.bases_tried_at) = (Held::Nothing, 0);
        std::mem::take(&mut self.held_bytes)
    }

    /// Stops its job, or else makes it rest. Only new demand makes it busy again.
    pub(super) fn rest(&mut self) {
        self.demand = 0;
        self.phase = match self.phase {
            Phase::Running(job) | Phase::Stopping { job, .. } => {
                Phase::Stopping { job, was_evicted: true }
            }
            Phase::Panicked => Phase::Panicked,
            _ => Phase::Resting,
        };
    }
}
