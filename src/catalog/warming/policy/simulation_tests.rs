//! Runs the policy through seeded uploads, edits, queries, failed builds and shortages of memory.
//!
//! The simulated server keeps its own count of memory, from the actions alone.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::{
    engine::distance::{Choice, LandmarkPlan, Patch, Plan, SMALL_TABLE_NODES, Technique},
    memory::OutOfMemory,
};

const MIB: usize = 1 << 20;
const THREADS: usize = 2;
const STEPS_PER_TICK: u64 = 10;
/// A patch takes this many edits.
const MAX_EDITS: u64 = 40;
/// The demand that makes any slot busy at once.
const HEAVY_DEMAND: u64 = 1 << 32;

/// One version of a component, with the truth about it that the policy has to find out.
#[derive(Clone, Copy)]
struct Component {
    nodes: usize,
    /// How many edits it is from the first version.
    edits: u64,
    /// What a build takes, as a percentage of its forecast.
    peak_percent: usize,
    overruns: bool,
}

impl Component {
    fn choices(self) -> [Choice; 2] {
        let (best, least) = match self.nodes {
            ..=SMALL_TABLE_NODES => (2 * self.nodes.pow(2), self.nodes.pow(2) / 3),
            _ => (2000 * self.nodes, 900 * self.nodes),
        };
        [
            Choice { technique: Technique::CompactTable, bytes: best, room: 4 * best },
            Choice { technique: Technique::Labels, bytes: least, room: least },
        ]
    }

    fn peak(self, technique: Technique) -> usize {
        let choice = self.choices().into_iter().find(|it| it.technique == technique);
        choice.unwrap().bytes * self.peak_percent / 100
    }

    /// Whether its least technique fits for sure, at its highest forecast and beside a few patches.
    fn fits(self, room: usize) -> bool {
        let working = Plan::working_bytes(self.nodes, THREADS) + 4 * Patch::usual_bytes(self.nodes);
        !self.overruns && self.peak(Technique::Labels) * 3 / 2 + working <= room
    }
}

struct RunningJob {
    slot: SlotId,
    job: Job,
    /// The number of each base that it may patch, with the edits of that version.
    bases: Vec<(u64, u64)>,
    steps_left: u32,
    is_cancelled: bool,
}

struct Server {
    policy: Policy,
    random: Rng,
    limit: usize,
    now: u64,
    /// Every slot that there has been.
    components: BTreeMap<SlotId, Component>,
    lists: Vec<Vec<SlotId>>,
    upload_bytes: usize,
    spare_scratch: usize,
    distances: BTreeMap<SlotId, usize>,
    /// The number of the base that each patch was really made from.
    patched_bases: BTreeMap<SlotId, u64>,
    /// Distances that were taken out, each as the step at which its last reader ends and its bytes.
    still_read: Vec<(u64, usize)>,
    /// The jobs of a lane are in the order in which they run.
    jobs: Vec<RunningJob>,
    /// Whether a job may panic, or fail to start.
    has_mishaps: bool,
    /// How many jobs have started and how many slots have been evicted.
    starts: usize,
    evictions: usize,
}

impl Server {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            policy: Policy::new(THREADS),
            limit: random.usize(40..600) * MIB,
            random,
            now: 0,
            components: BTreeMap::new(),
            lists: Vec::new(),
            upload_bytes: 0,
            spare_scratch: 0,
            distances: BTreeMap::new(),
            patched_bases: BTreeMap::new(),
            still_read: Vec::new(),
            jobs: Vec::new(),
            has_mishaps: true,
            starts: 0,
            evictions: 0,
        }
    }

    fn required(&self) -> usize {
        self.lists.len() * 2 * MIB + self.upload_bytes
    }

    /// What will still be used when all readers and all cancelled jobs have ended.
    fn lasting(&self) -> usize {
        let jobs = self.jobs.iter().filter(|it| !it.is_cancelled).map(|it| it.job.step.bytes);
        let distances = self.distances.values().sum::<usize>();
        self.required() + self.spare_scratch + distances + jobs.sum::<usize>()
    }

    fn releasing(&self) -> usize {
        self.still_read.iter().map(|(_, bytes)| bytes).sum()
    }

    fn used(&self) -> usize {
        let cancelled = self.jobs.iter().filter(|it| it.is_cancelled).map(|it| it.job.step.bytes);
        self.lasting() + self.releasing() + cancelled.sum::<usize>()
    }

    fn free(&self) -> usize {
        self.limit.saturating_sub(self.used())
    }

    fn add_slot(&mut self, component: Component, replaces: Option<SlotId>) -> SlotId {
        let number = self.components.len() as u64;
        let slot = SlotId { family: replaces.map_or(number, |old| old.family), number };
        self.components.insert(slot, component);
        self.send(Event::Listed { slot, nodes: component.nodes, snapshot_bytes: 0, replaces });
        slot
    }

    fn upload(&mut self) {
        let mut slots = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            let component = Component {
                nodes: self.random.choice([300, 3000, 6000, 20_000, 80_000]).unwrap(),
                edits: 0,
                peak_percent: self.random.choice([80, 100, 100, 190]).unwrap(),
                overruns: self.random.u8(..10) == 0,
            };
            slots.push(self.add_slot(component, None));
        }
        self.lists.push(slots);
    }

    /// Adds a list in which the first component of another has changed.
    fn copy(&mut self, list: usize, edits: u64) {
        let mut slots = self.lists[list].clone();
        let old = self.components[&slots[0]];
        slots[0] = self.add_slot(Component { edits: old.edits + edits, ..old }, Some(slots[0]));
        self.lists.push(slots);
    }

    /// The new version waits up to `patience` steps for its patch or its landmarks.
    fn edit(&mut self, list: usize, edits: u64, patience: u64) {
        self.copy(list, edits);
        self.review();
        let (slot, deadline) = (self.lists[self.lists.len() - 1][0], self.now + patience);
        while self.policy.slots[&slot].lane() == Some(Lane::Edits) && self.now < deadline {
            self.step();
        }
        self.delete(list);
    }

    /// Edits a list, and brings back its old version before the policy has had a review.
    fn edit_and_undo(&mut self, list: usize, edits: u64) {
        let old = self.lists[list].clone();
        self.edit(list, edits, STEPS_PER_TICK);
        if !self.lists.iter().any(|slots| slots.contains(&old[0])) {
            let (nodes, replaces) = (self.components[&old[0]].nodes, Some(self.lists[list][0]));
            self.send(Event::Listed { slot: old[0], nodes, snapshot_bytes: 0, replaces });
        }
        self.lists.push(old);
        self.delete(list);
    }

    /// The last list takes the place of this one.
    fn delete(&mut self, list: usize) {
        for slot in self.lists.swap_remove(list) {
            if !self.lists.iter().any(|slots| slots.contains(&slot)) {
                self.send(Event::Unlisted(slot));
            }
        }
    }

    fn query(&mut self, list: usize, total: u64) {
        let slot = self.lists[list][0];
        self.send(Event::Queried { slot, total, unsettled: total / 1000 });
    }

    fn do_something(&mut self) {
        if self.lists.is_empty() {
            return self.upload();
        }
        let (list, edits) = (self.random.usize(..self.lists.len()), self.random.u64(1..30));
        let (room, demand) = (self.limit - self.required(), HEAVY_DEMAND >> self.random.u8(..24));
        // An edit holds two versions for a moment, and there is always room for that.
        let has_room = room > 6 * MIB;
        match self.random.u8(..40) {
            0 if has_room => self.upload(),
            1 if has_room => self.copy(list, edits),
            2 => self.edit(list, edits, 0),
            3..6 => self.edit(list, edits, STEPS_PER_TICK),
            6 => self.delete(list),
            7 if has_room => self.upload_bytes += self.random.usize(..room - 4 * MIB),
            8 => self.upload_bytes = 0,
            9 => self.spare_scratch += self.free().min(5 * MIB),
            10..20 => self.query(list, demand),
            20 | 21 => self.edit_and_undo(list, edits),
            _ => {}
        }
    }

    /// A tenth of a second passes.
    fn step(&mut self) {
        self.now += 1;
        self.still_read.retain(|&(end, _)| end > self.now);
        let mut lanes = Vec::new();
        for job in &mut self.jobs {
            if !lanes.contains(&job.job.lane) {
                lanes.push(job.job.lane);
                job.steps_left = if job.is_cancelled { 0 } else { job.steps_left - 1 };
            }
        }
        for job in Vec::from_iter(self.jobs.extract_if(.., |job| job.steps_left == 0)) {
            let (outcome, bytes) = self.outcome(&job);
            let slot = job.slot;
            let base = if let Outcome::Patched { base, .. } = outcome { Some(base) } else { None };
            for action in self.policy.handle(Event::Finished { slot, outcome, bytes }) {
                if action == Action::Keep(slot) {
                    assert!(!job.is_cancelled);
                    self.take_out(slot);
                    self.distances.insert(slot, bytes);
                    self.patched_bases.extend(base.map(|base| (slot, base)));
                } else {
                    self.act(action);
                }
            }
        }
        if self.now.is_multiple_of(STEPS_PER_TICK) {
            self.send(Event::Tick { list_bytes: self.required() });
        }
        self.review();
    }

    /// How a job ends, and the bytes of the distances that it makes.
    fn outcome(&mut self, RunningJob { slot, job, bases, .. }: &RunningJob) -> (Outcome, usize) {
        let component @ Component { nodes, edits, overruns, .. } = self.components[slot];
        let landmark_bytes = Plan::landmark_bytes(nodes) / 2;
        match job.step.task {
            _ if self.has_mishaps && self.random.u8(..50) == 0 => (Outcome::Panicked, 0),
            _ if self.has_mishaps && self.random.u8(..50) == 0 => (Outcome::NotStarted, 0),
            Task::Patch { .. } => match bases.iter().map(|it| (it.1.abs_diff(edits), it.0)).min() {
                Some((changes @ ..=MAX_EDITS, base)) => {
                    let is_half_full = 2 * changes > MAX_EDITS;
                    (Outcome::Patched { base, is_half_full }, Patch::usual_bytes(nodes) / 2)
                }
                _ => (Outcome::NoBase, 0),
            },
            Task::Landmarks => (Outcome::Landmarks, landmark_bytes),
            Task::Plan => {
                let plan = LandmarkPlan { words: [].into(), helps_ladders: true };
                let (choices, landmarks) =
                    (component.choices().into(), (landmark_bytes > 0).then_some(plan));
                (Outcome::Planned(Forecast { nodes, choices, landmarks }), landmark_bytes)
            }
            Task::Build(Technique::Labels) if overruns => {
                (Outcome::Interrupted(Interrupted::Overran), 0)
            }
            Task::Build(technique) => {
                let (wanted, limit) = (component.peak(technique), self.limit);
                let reserved = job.step.bytes - job.step.working_bytes;
                if wanted <= reserved || wanted + job.step.working_bytes <= self.free() {
                    (Outcome::Built, wanted)
                } else {
                    (Outcome::Interrupted(OutOfMemory { wanted, limit }.into()), 0)
                }
            }
        }
    }

    fn take_out(&mut self, slot: SlotId) {
        let end = self.now + self.random.u64(..4);
        self.patched_bases.remove(&slot);
        self.still_read.extend(self.distances.remove(&slot).map(|bytes| (end, bytes)));
    }

    fn cancel(&mut self, slot: SlotId) {
        self.jobs.iter_mut().filter(|job| job.slot == slot).for_each(|job| job.is_cancelled = true);
    }

    fn send(&mut self, event: Event) {
        self.policy.handle(event).into_iter().for_each(|action| self.act(action));
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Start(slot, job) => {
                assert!(job.step.bytes <= self.free(), "a job starts with no memory for it");
                assert!(self.jobs.iter().all(|other| other.slot != slot));
                let with_edits = |(base, number)| (number, self.components[&base].edits);
                let bases = self.policy.bases(slot).map(with_edits).collect();
                let steps_left = match job.step.task {
                    Task::Patch { .. } | Task::Landmarks => 1,
                    Task::Plan => 4,
                    Task::Build(_) => 2 + self.components[&slot].nodes as u32 / 4000,
                };
                self.jobs.push(RunningJob { slot, job, bases, steps_left, is_cancelled: false });
                self.starts += 1;
            }
            Action::Evict(slot) => {
                self.cancel(slot);
                self.take_out(slot);
                self.evictions += 1;
            }
            Action::Cancel(slot) => self.cancel(slot),
            Action::Release(slot) => self.take_out(slot),
            Action::Forget(slot) => {
                let has_job = self.jobs.iter().any(|job| job.slot == slot);
                assert!(!has_job && !self.distances.contains_key(&slot));
            }
            Action::DropSpareScratch => self.spare_scratch = 0,
            Action::Keep(_) => panic!("no job has just ended"),
            Action::ReviewSoon => {}
        }
    }

    /// Checks that each eviction is needed, and that together they regain the limit.
    fn review(&mut self) {
        let memory = Memory {
            free: self.free(),
            excess: self.used().saturating_sub(self.limit),
            releasing: self.releasing(),
            spare_scratch: self.spare_scratch,
        };
        let actions = self.policy.handle(Event::Review(memory));
        for (at, &action) in actions.iter().enumerate() {
            if let Action::Evict(_) = action {
                let needed = self.lasting() + self.promised_bytes(&actions, at);
                assert!(needed > self.limit, "more is evicted than is needed");
                assert_eq!(self.spare_scratch, 0, "distances are evicted before scratch space");
            }
            self.act(action);
        }
        assert!(self.lasting() <= self.limit, "the limit is not regained");
        for (&slot, state) in &self.policy.slots {
            let base = self.patched_bases.get(&slot).copied();
            assert_eq!(state.patched_base(), base, "a patch has lost track of its base");
            let is_held = |base| self.policy.bases(slot).any(|(_, number)| number == base);
            assert!(base.is_none_or(is_held), "a patch outlives its base");
        }
    }

    /// The most memory that a review has promised to jobs, apart from those that started before
    /// its action `at`. Each `ReviewSoon` is for one slot that waits for memory.
    fn promised_bytes(&self, actions: &[Action], at: usize) -> usize {
        let started = actions[at..].iter().map(|action| match action {
            Action::Start(_, job) => job.step.bytes,
            _ => 0,
        });
        let waiting = self.policy.slots.values().filter(|it| matches!(it.phase, Phase::Waiting(_)));
        let largest_step = |it: &SlotState| it.steps(Some(0), THREADS).map(|step| step.bytes).max();
        let mut largest_steps = Vec::from_iter(waiting.flat_map(largest_step));
        largest_steps.sort_unstable();
        let promises = actions.iter().filter(|&&action| action == Action::ReviewSoon).count();
        started.chain(largest_steps.into_iter().rev().take(promises)).sum()
    }

    /// Asks about one list and no other, and returns whether its component gets warm and stays so.
    fn warms_under_demand(&mut self, is_edited: bool) -> bool {
        let mut steps_warm = 0;
        (0..600).any(|_| {
            self.query(0, HEAVY_DEMAND);
            self.step();
            let is_cold = self.policy.slots[&self.lists[0][0]].is_cold();
            steps_warm = if is_cold { 0 } else { steps_warm + 1 };
            if is_edited {
                self.edit(0, 1, STEPS_PER_TICK);
            }
            steps_warm == 15
        })
    }

    fn comes_to_rest(&mut self) -> bool {
        (0..1000).for_each(|_| self.step());
        let before = (self.starts, self.evictions);
        (0..100).for_each(|_| self.step());
        let is_warming = self.policy.slots.values().any(SlotState::is_warming);
        before == (self.starts, self.evictions) && self.jobs.is_empty() && !is_warming
    }
}

#[test]
fn the_limit_holds_the_busy_get_warm_and_an_idle_server_rests() {
    let (mut evictions, mut fitting) = (0, 0);
    for seed in 0..100 {
        let mut server = Server::new(seed);
        for _ in 0..500 {
            server.do_something();
            server.step();
        }
        evictions += server.evictions;

        // The edit makes a version that has not panicked.
        server.has_mishaps = false;
        if !server.lists.is_empty() {
            server.edit(0, 1, STEPS_PER_TICK);
            if server.components[&server.lists[0][0]].fits(server.limit - server.required()) {
                assert!(server.warms_under_demand(seed % 2 == 0), "seed {seed}: it stays cold");
                fitting += 1;
            }
        }
        assert!(server.comes_to_rest(), "seed {seed}: it does not come to rest");

        while !server.lists.is_empty() {
            server.delete(0);
        }
        server.review();
        assert!(server.policy.slots.is_empty() && server.distances.is_empty(), "seed {seed}");
    }
    assert!(evictions > 500 && fitting > 40, "thin samples: {evictions} evictions, {fitting} fit");
}

#[test]
fn a_stream_of_edits_does_not_put_off_the_first_build_of_an_idle_list() {
    for nodes in [3000, 80_000] {
        let mut server = Server { limit: 1000 * MIB, has_mishaps: false, ..Server::new(0) };
        let component = Component { nodes, edits: 0, peak_percent: 100, overruns: false };
        let slot = server.add_slot(component, None);
        server.lists.push(vec![slot]);
        // No version lasts as long as a plan takes.
        for _ in 0..40 {
            server.edit(0, 1, STEPS_PER_TICK);
            server.step();
        }
        assert!(server.policy.builds > 0, "{nodes} nodes");
    }
}
