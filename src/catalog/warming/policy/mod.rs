//! The warmer's state machine. It takes events and gives actions, with no thread, lock or clock.
//!
//! `state` says what is kept for each slot, and `family` what follows from a slot's relatives.
//! `decision` hands out jobs and memory, which it may take from the `victims`.

mod decision;
mod family;
#[cfg(test)]
mod simulation_tests;
mod state;
#[cfg(test)]
mod tests;
mod victims;

use std::{collections::BTreeMap, mem};

pub use decision::Memory;
use state::Held;
pub use state::{Forecast, Job, Lane, Phase, SlotId, SlotState, Task};

use crate::scheduler::work::Interrupted;

/// Recent demand is counted in periods of this many ticks.
const TICKS_PER_PERIOD: u64 = 4;
/// An upload is taken to be under way if the lists grow by this much in a tick. Edits add far less.
const UPLOAD_BYTES_PER_TICK: usize = 1 << 20;

pub enum Event {
    /// A list has a slot that no list had. The slot takes over the demand of the one that it `replaces`.
    Listed { slot: SlotId, nodes: usize, snapshot_bytes: usize, replaces: Option<SlotId> },
    /// No list has the slot any more.
    Unlisted(SlotId),
    /// Queries have added this much to a slot's [`Demand`](crate::engine::distance::Demand).
    Queried { slot: SlotId, total: u64, unsettled: u64 },
    /// A slot's job has ended, and made distances of this many bytes.
    Finished { slot: SlotId, outcome: Outcome, bytes: usize },
    /// A second has passed. Lists and uploads now take this many bytes.
    Tick { list_bytes: usize },
    /// The lists have stopped growing, so what they evicted may be built again.
    Resume,
    /// It is time to decide what is evicted and which jobs start.
    Review(Memory),
}

/// How a job ended.
pub enum Outcome {
    Patched {
        base: u64,
        is_half_full: bool,
    },
    /// Every base differs too much to be patched.
    NoBase,
    Landmarks,
    /// The job also made the landmarks that the forecast has, if any.
    Planned(Forecast),
    Built,
    /// Its list, its memory or its thread was not there.
    NotStarted,
    Interrupted(Interrupted),
    Panicked,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Start(SlotId, Job),
    /// Give the slot the distances that its job has just made.
    Keep(SlotId),
    /// Cancel the slot's job and take out its distances, because their memory is needed.
    Evict(SlotId),
    /// Cancel the slot's job, which nothing needs.
    Cancel(SlotId),
    /// Take out the slot's distances, which nothing needs.
    Release(SlotId),
    /// The slot has no list, no distances and no job, and its state is gone.
    Forget(SlotId),
    DropSpareScratch,
    /// A slot waits for memory that is about to be freed.
    ReviewSoon,
}

/// The state of all warming.
#[derive(Default)]
pub struct Policy {
    slots: BTreeMap<SlotId, SlotState>,
    /// How many threads a job may use.
    pub threads: usize,
    /// How many builds have ended, which is also the number of the newest base.
    builds: u64,
    ticks: u64,
    /// What lists and uploads took at the last tick.
    list_bytes: usize,
}

impl Policy {
    pub fn new(threads: usize) -> Self {
        Self { threads, ..Self::default() }
    }

    pub fn slots(&self) -> &BTreeMap<SlotId, SlotState> {
        &self.slots
    }

    /// The members of a slot's family that have a base, each with the number of that base.
    pub fn bases(&self, slot: SlotId) -> impl Iterator<Item = (SlotId, u64)> {
        self.slots.range(slot.relatives()).filter_map(|(&id, state)| Some((id, state.built_at()?)))
    }

    pub fn handle(&mut self, event: Event) -> Vec<Action> {
        match event {
            Event::Listed { slot, nodes, snapshot_bytes, replaces } => {
                self.list(slot, SlotState::new(nodes, snapshot_bytes), replaces)
            }
            Event::Unlisted(slot) => self.state(slot).is_listed = false,
            Event::Queried { slot, total, unsettled } => {
                let now = self.ticks;
                let state = self.state(slot);
                state.demand += total;
                state.recent_demand[0] += total;
                state.unsettled += unsettled;
                state.used_at = now;
            }
            Event::Finished { slot, outcome, bytes } => return self.finish(slot, outcome, bytes),
            Event::Tick { list_bytes } => return self.tick(list_bytes),
            Event::Resume => self.resume(),
            Event::Review(memory) => return decision::make(&mut self.slots, memory, self.threads),
        }
        Vec::new()
    }

    fn state(&mut self, slot: SlotId) -> &mut SlotState {
        self.slots.get_mut(&slot).expect("no event names a slot that has been forgotten")
    }

    /// A slot that an edit brings back may still have its state, and keeps its distances and its job.
    fn list(&mut self, slot: SlotId, mut new: SlotState, replaces: Option<SlotId>) {
        let relatives = self.slots.range(slot.relatives()).rev();
        let mut forecasts = relatives.filter_map(|(_, relative)| relative.forecast.as_ref());
        new.forecast = forecasts.find(|forecast| forecast.serves(new.nodes)).cloned();
        let replaced = replaces.map(|replaced| self.slots[&replaced].clone());
        let state = self.slots.entry(slot).or_insert(new);
        (state.is_listed, state.used_at) = (true, self.ticks);
        if let Some(SlotState { demand, recent_demand, unsettled, base, .. }) = replaced {
            (state.demand, state.recent_demand) = (demand, recent_demand);
            if state.patched_base().is_none() {
                (state.unsettled, state.base) = (unsettled, base);
            }
        }
    }

    /// Keeps what a job made, or learns from its failure.
    fn finish(&mut self, slot: SlotId, outcome: Outcome, bytes: usize) -> Vec<Action> {
        let has_lost_base = matches!(outcome, Outcome::Patched { base, .. }
            if self.bases(slot).all(|(_, number)| number != base));
        let next_base = self.builds + 1;
        let state = self.state(slot);
        let Phase::Running(job) = state.phase else {
            let was_evicted = matches!(state.phase, Phase::Stopping { was_evicted: true, .. });
            state.phase = if was_evicted { Phase::Resting } else { Phase::Due };
            return Vec::new();
        };
        state.phase = Phase::Due;
        match (outcome, job.step.task) {
            _ if has_lost_base => {}
            (Outcome::NotStarted, _) => state.phase = Phase::Waiting(job.lane),
            (Outcome::Panicked, _) => state.phase = Phase::Panicked,
            (Outcome::NoBase, Task::Patch { newest_base }) => state.bases_tried_at = newest_base,
            (Outcome::Patched { base, is_half_full }, Task::Patch { newest_base }) => {
                if state.base.replace(base) != Some(base) {
                    state.unsettled = 0;
                }
                state.bases_tried_at = newest_base;
                return self.keep(slot, Held::Patch { is_half_full }, bytes);
            }
            (Outcome::Landmarks, _) => return self.keep(slot, Held::Landmarks, bytes),
            (Outcome::Planned(forecast), _) => {
                let keeps_landmarks = forecast.landmarks.is_some() && state.is_cold();
                self.set_forecast(slot, forecast);
                if keeps_landmarks {
                    return self.keep(slot, Held::Landmarks, bytes);
                }
            }
            (Outcome::Built, Task::Build(technique)) => {
                state.demand = 0;
                self.builds = next_base;
                return self.keep(slot, Held::Built { technique, built_at: next_base }, bytes);
            }
            (Outcome::Interrupted(Interrupted::OutOfMemory(_)), Task::Patch { .. }) => {
                state.patch_bytes *= 2;
            }
            (Outcome::Interrupted(Interrupted::Cancelled), _) => state.rest(),
            (Outcome::Interrupted(cause), Task::Build(technique)) => {
                let forecast = state.forecast.clone().expect("a build is chosen from a forecast");
                self.set_forecast(slot, forecast.after_failure(technique, &cause));
            }
            _ => state.rest(),
        }
        Vec::new()
    }

    /// Gives a slot new distances. If they replace a base, its patches go, since they would keep it
    /// in memory.
    fn keep(&mut self, slot: SlotId, held: Held, bytes: usize) -> Vec<Action> {
        let (state, mut actions) = (self.state(slot), vec![Action::Keep(slot)]);
        let old_base = state.built_at();
        (state.held, state.held_bytes) = (held, bytes);
        if old_base.is_none() {
            return actions;
        }
        for (&id, relative) in self.slots.range_mut(slot.relatives()) {
            if relative.patched_base() == old_base {
                relative.release();
                actions.push(Action::Release(id));
                if relative.phase == Phase::Done {
                    relative.phase = Phase::Due;
                }
            }
        }
        actions
    }

    /// Gives a forecast to a slot, and to its relatives that are newer or have none. Under steady
    /// edits a job outlasts its version, and the later versions must not start again from nothing.
    fn set_forecast(&mut self, slot: SlotId, forecast: Forecast) {
        for (&id, relative) in self.slots.range_mut(slot.relatives()) {
            if (id >= slot || relative.forecast.is_none()) && forecast.serves(relative.nodes) {
                relative.forecast = Some(forecast.clone());
            }
        }
        self.state(slot).forecast = Some(forecast);
    }

    fn tick(&mut self, list_bytes: usize) -> Vec<Action> {
        let before = mem::replace(&mut self.list_bytes, list_bytes);
        if list_bytes.saturating_sub(before) < UPLOAD_BYTES_PER_TICK {
            self.resume();
        }
        self.ticks += 1;
        if !self.ticks.is_multiple_of(TICKS_PER_PERIOD) {
            return Vec::new();
        }
        for state in self.slots.values_mut() {
            let [now, before, _] = state.recent_demand;
            state.recent_demand = [0, now, before];
        }
        vec![Action::DropSpareScratch]
    }

    fn resume(&mut self) {
        for state in self.slots.values_mut().filter(|state| state.phase == Phase::Resting) {
            state.phase = Phase::Due;
        }
    }
}
