//! The warmer's records of lists, slots and lanes, which are what the policy decides from.

use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc, Weak,
        atomic::{
            AtomicBool,
            Ordering::{Relaxed, Release},
        },
    },
};

use super::{
    job::{Job, Outcome},
    policy::{LANES, SlotState, Start, Step},
    report::{JobLog, report_if_cold},
};
use crate::{
    catalog::{list::List, slot::Slot},
    engine::distance::{Plan, Precomputed},
    memory::Budget,
    scheduler::work::{CancelFlag, Interrupted},
};

/// The warmer's record of one slot.
#[derive(Default)]
pub struct Entry {
    pub slot: Weak<Slot>,
    /// Lists that have its graph, each with the component's number there.
    pub users: Vec<(Weak<List>, u32)>,
    pub state: SlotState,
    plan: Option<Arc<Plan>>,
    /// The slot's demand when it was last read.
    demand_seen: u64,
    /// The flag that cancels its job, and the bytes that the job was given.
    pub job: Option<(CancelFlag, usize)>,
}

#[derive(Default)]
pub struct Lane {
    pub is_busy: bool,
    pub is_hurried: Arc<AtomicBool>,
    /// The log of the job that is running.
    pub log: Option<JobLog>,
}

#[derive(Default)]
pub struct Books {
    /// Every list that has had a name. Streams may hold some that no longer do.
    pub lists: Vec<Weak<List>>,
    /// The slots by their numbers, which rise in the order of their arrival.
    pub entries: BTreeMap<u64, Entry>,
    pub next_number: u64,
    pub lanes: [Lane; LANES],
    /// Distances that were evicted while some job was reading them.
    pub evicted: Vec<Weak<Precomputed>>,
}

impl Books {
    /// Forgets what is gone, and reads each slot's demand and size. Returns the bytes that were
    /// evicted, or belong to a slot that is gone, and that a job still holds.
    pub fn catch_up(&mut self) -> usize {
        self.lists.retain(|list| list.strong_count() > 0);
        self.evicted.retain(|distances| distances.strong_count() > 0);
        let mut releasing =
            self.evicted.iter().filter_map(Weak::upgrade).map(|it| it.memory()).sum();
        self.entries.retain(|_, Entry { slot, users, state, demand_seen, job, .. }| {
            users.retain(|(list, _)| list.strong_count() > 0);
            // A lane is idle while it has jobs only if its thread could not be started.
            if state.lane.take_if(|lane| !self.lanes[*lane].is_busy).is_some() {
                *job = None;
            }
            let slot = slot.upgrade();
            let new =
                slot.as_ref().map_or(*demand_seen, |it| it.demand.load(Relaxed)) - *demand_seen;
            (*demand_seen, state.demand) = (*demand_seen + new, state.demand + new);
            state.recent_demand[0] += new;
            state.held_bytes = slot.as_ref().and_then(|it| it.load()).map_or(0, |it| it.memory());
            match job {
                Some((cancel, bytes)) if slot.is_some() && cancel.check().is_ok() => {
                    state.held_bytes += *bytes
                }
                Some((cancel, bytes)) => {
                    cancel.cancel();
                    releasing += *bytes;
                }
                None => {}
            }
            slot.is_some() || job.is_some()
        });
        releasing
    }

    /// Tells each slot whether it is warming. The log comes first, so that a caller who sees that
    /// warming has ended finds the reason for any cold words there.
    pub fn publish(&self, is_warming: &[bool]) {
        let settled =
            self.entries.iter().zip(is_warming).filter(|(it, is)| !**is && !it.1.state.is_resting);
        let settled =
            BTreeMap::from_iter(settled.map(|((number, entry), _)| (number, &entry.state)));
        for list in self.lists.iter().filter_map(Weak::upgrade) {
            let cold = list.distinct_slots().filter(|(_, slot)| slot.is_cold());
            let cold: Option<Vec<_>> =
                cold.map(|(_, slot)| settled.get(&slot.watcher.get()?.0).copied()).collect();
            cold.inspect(|cold| report_if_cold(&list, cold));
        }
        for (entry, &is_warming) in self.entries.values().zip(is_warming) {
            let Some(slot) = entry.slot.upgrade() else { continue };
            let lacking = entry.state.demand_lacking();
            let wake_at = lacking.checked_sub(1).filter(|_| entry.state.built != Some(0));
            slot.wake_at.store(wake_at.map_or(u64::MAX, |more| entry.demand_seen + more), Relaxed);
            slot.is_warming.store(is_warming, Release);
        }
    }

    pub fn end_period(&mut self) {
        self.drop_spare_scratch();
        for SlotState { recent_demand, idle_periods, .. } in
            self.entries.values_mut().map(|it| &mut it.state)
        {
            *idle_periods = if recent_demand[0] > 0 { 0 } else { idle_periods.saturating_add(1) };
            *recent_demand = [0, recent_demand[0], recent_demand[1]];
        }
    }

    pub fn drop_spare_scratch(&self) {
        self.lists
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|list| list.spare_scratch.lock().clear());
    }
}

impl Entry {
    /// Takes the memory for a job. Returns `None` if an upload has just taken it, or no list is left.
    pub fn begin(&mut self, start: &Start, budget: &Arc<Budget>) -> Option<(Job, CancelFlag)> {
        let mut users = self.users.iter().rev();
        let (list, component) = users.find_map(|(list, at)| Some((list.upgrade()?, *at)))?;
        let working = budget.evictable_lease(self.state.working_bytes).ok()?;
        let mut build = None;
        if let (Step::Build(choice), Some(plan)) = (start.step, &self.plan) {
            let lease = budget.evictable_lease(start.bytes - working.bytes()).ok()?;
            build = Some((plan.clone(), plan.choices[choice].technique, lease));
        }
        let cancel = CancelFlag::default();
        (self.job, self.state.lane) = (Some((cancel.clone(), start.bytes)), Some(start.lane));
        Some((Job { list, component, working, build }, cancel))
    }

    /// Keeps what a job made, or learns from its failure.
    pub fn finish(&mut self, step: Step, outcome: Outcome) {
        let was_evicted = self.job.take().is_some_and(|(cancel, _)| cancel.check().is_err());
        self.state.lane = None;
        match (outcome, step, &mut self.state.choices) {
            (Outcome::Planned(plan), _, choices) => {
                *choices = Some(plan.choices.clone());
                self.plan = Some(plan.into());
            }
            (Outcome::Built(distances), Step::Build(choice), _) if !was_evicted => {
                self.replace(Some((choice, distances)));
            }
            // The forecast was too low. With a higher one, the next try takes a smaller choice or none.
            (Outcome::Interrupted(Interrupted::OutOfMemory(_)), Step::Build(at), Some(choices)) => {
                choices[at].bytes += choices[at].bytes / 2;
                choices[at].room += choices[at].room / 2;
            }
            (Outcome::Interrupted(Interrupted::Overran), Step::Build(at), Some(choices)) => {
                choices.truncate(at)
            }
            (Outcome::Panicked, ..) => self.state.has_panicked = true,
            _ => (self.state.is_resting, self.state.demand) = (true, 0),
        }
    }

    /// Cancels its job, and takes out its distances. Jobs that are reading those keep them to their end.
    pub fn evict(&mut self) -> Option<Arc<Precomputed>> {
        tracing::debug!(
            words = self.state.nodes,
            bytes = self.state.held_bytes,
            "evicted distances"
        );
        self.job.iter().for_each(|(cancel, _)| cancel.cancel());
        self.replace(None)
    }

    fn replace(&mut self, built: Option<(usize, Precomputed)>) -> Option<Arc<Precomputed>> {
        let (choice, distances) = built.unzip();
        (self.state.built, self.state.demand, self.state.is_resting) = (choice, 0, true);
        mem::replace(&mut *self.slot.upgrade()?.distances.write(), distances.map(Arc::new))
    }
}
