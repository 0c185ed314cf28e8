//! The warmer's records of lists and slots, which are what the policy decides from.

use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc, Weak,
        atomic::Ordering::{Relaxed, Release},
    },
};

use super::{
    job::{Job, Outcome},
    policy::{SlotState, Step},
    report::{JobLog, report_if_cold},
};
use crate::{
    catalog::{
        list::{Content, List},
        slot::Slot,
    },
    engine::distance::{Plan, Precomputed},
    memory::Budget,
    scheduler::work::{CancelFlag, Interrupted},
};

#[derive(Default)]
pub struct Records {
    /// Every list that has had a name. Streams may hold some that no longer do.
    pub lists: Vec<Weak<List>>,
    /// The slots by their numbers, which rise in the order of their arrival.
    pub slots: BTreeMap<u64, Record>,
    pub next_number: u64,
}

/// The warmer's record of one slot.
#[derive(Default)]
pub struct Record {
    pub slot: Weak<Slot>,
    /// The indexes that have its graph, each with the component's number there.
    pub sources: Vec<(Weak<Content>, u32)>,
    /// The name of the last list that brought it, for the log.
    pub list: String,
    pub state: SlotState,
    /// The flag that cancels its job, if it has one.
    pub cancel: CancelFlag,
    /// The step of that job.
    step: Option<Step>,
    pub log: Option<JobLog>,
    /// It is kept only from the job that makes it to the build that follows.
    plan: Option<Plan>,
    /// Distances that were taken out while some job was reading them.
    retired: Vec<Weak<Precomputed>>,
    /// The slot's demand when it was last read.
    demand_seen: u64,
}

impl Records {
    /// Brings every record up to date. Returns the bytes that jobs have yet to let go of.
    pub fn refresh(&mut self) -> usize {
        self.lists.retain(|list| list.strong_count() > 0);
        self.slots.retain(|_, record| record.slot.strong_count() > 0 || record.step.is_some());
        self.slots.values_mut().map(Record::refresh).sum()
    }

    /// Tells each slot whether it is warming. The log comes first, so that a caller who sees that
    /// warming has ended finds the reason for any cold words there.
    pub fn publish(&self) {
        let settled = |slot: &Slot| {
            let state = &self.slots.get(&slot.watcher.get()?.0)?.state;
            (state.is_settled && !state.is_resting).then_some(state)
        };
        for list in self.lists.iter().filter_map(Weak::upgrade) {
            let cold = list.distinct_slots().filter(|(_, slot)| slot.is_cold());
            if let Some(states) = cold.map(|(_, slot)| settled(slot)).collect::<Option<Vec<_>>>() {
                report_if_cold(&list, &states);
            }
        }
        for Record { slot, state, demand_seen, .. } in self.slots.values() {
            let Some(slot) = slot.upgrade() else { continue };
            let can_improve = state.steps().next().is_some();
            slot.wake_at
                .store(if can_improve { demand_seen + state.demand_lacking() } else { 0 }, Relaxed);
            slot.is_warming.store(!state.is_settled, Release);
        }
    }

    pub fn end_period(&mut self) {
        self.drop_spare_scratch();
        for state in self.slots.values_mut().map(|record| &mut record.state) {
            let [now, before, _] = state.recent_demand;
            state.idle_periods = if now > 0 { 0 } else { state.idle_periods.saturating_add(1) };
            state.recent_demand = [0, now, before];
        }
    }

    pub fn drop_spare_scratch(&self) {
        for list in self.lists.iter().filter_map(Weak::upgrade) {
            list.spare_scratch.lock().clear();
        }
    }
}

impl Record {
    /// Reads the slot's demand and size, or cancels its job if it is gone. Returns the bytes that
    /// were taken from it and that some job still holds.
    fn refresh(&mut self) -> usize {
        self.sources.retain(|(content, _)| content.strong_count() > 0);
        self.retired.retain(|distances| distances.strong_count() > 0);
        self.state.held_bytes = 0;
        if let Some(slot) = self.slot.upgrade() {
            let total = slot.demand.load(Relaxed);
            let new = total - mem::replace(&mut self.demand_seen, total);
            self.state.demand += new;
            self.state.recent_demand[0] += new;
            self.state.held_bytes = slot.load().map_or(0, |distances| distances.memory());
        } else {
            self.cancel.cancel();
        }
        let mut releasing =
            self.retired.iter().filter_map(Weak::upgrade).map(|it| it.memory()).sum();
        let counter =
            if self.cancel.check().is_ok() { &mut self.state.held_bytes } else { &mut releasing };
        *counter += self.step.map_or(0, |step| step.bytes);
        releasing
    }

    /// Takes the memory for a job. Returns `None` if an upload has just taken it, or no list is left.
    pub fn begin(&mut self, step: Step, lane: usize, budget: &Arc<Budget>) -> Option<Job> {
        let (content, component) = self.sources.last()?.clone();
        let working = budget.evictable_lease(self.state.working_bytes).ok()?;
        let lease = budget.evictable_lease(step.bytes - working.bytes()).ok()?;
        let choice = step.choice.zip(self.state.choices.as_ref());
        let build = choice.map(|(at, choices)| (choices[at].technique, lease));
        self.cancel = CancelFlag::default();
        (self.step, self.state.lane) = (Some(step), Some(lane));
        Some(Job { content, component, working, plan: self.plan.take(), build })
    }

    /// Keeps what a job made, or learns from its failure.
    pub fn finish(&mut self, outcome: Outcome) {
        self.log.take().into_iter().for_each(|log| log.end(&outcome));
        self.state.lane = None;
        match (outcome, self.step.take().and_then(|it| it.choice), &mut self.state.choices) {
            (Outcome::Planned(plan), _, choices) => {
                *choices = Some(plan.choices.clone());
                self.plan = Some(plan);
            }
            (Outcome::Built(distances), built, _) if self.cancel.check().is_ok() => {
                self.replace(built, Some(distances));
            }
            // The forecast was too low. With a higher one, the next try takes a smaller choice or none.
            (Outcome::Interrupted(Interrupted::OutOfMemory(_)), Some(at), Some(choices)) => {
                choices[at].bytes += choices[at].bytes / 2;
                choices[at].room += choices[at].room / 2;
            }
            (Outcome::Interrupted(Interrupted::Overran), Some(at), Some(choices)) => {
                choices.truncate(at);
            }
            (Outcome::Panicked, ..) => self.state.has_panicked = true,
            (Outcome::Orphaned, ..) => {}
            _ => (self.state.is_resting, self.state.demand) = (true, 0),
        }
    }

    /// Says whether it now has no job, and none to wait for.
    pub fn set_settled(&mut self, is_settled: bool) {
        self.state.is_settled = is_settled;
        self.plan.take_if(|_| is_settled);
    }

    /// Cancels its job, and takes out its distances. Jobs that are reading those keep them to their end.
    pub fn evict(&mut self) {
        tracing::debug!(words = self.state.nodes, "evicted distances");
        self.cancel.cancel();
        self.state.is_resting = true;
        self.replace(None, None);
    }

    fn replace(&mut self, built: Option<usize>, distances: Option<Precomputed>) {
        (self.state.built, self.state.demand) = (built, 0);
        let Some(slot) = self.slot.upgrade() else { return };
        let old = mem::replace(&mut *slot.distances.write(), distances.map(Arc::new));
        self.retired.extend(old.as_ref().map(Arc::downgrade));
    }
}
