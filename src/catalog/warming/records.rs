//! The warmer's records of all lists and slots, and of the families that the slots form.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::Ordering::{Relaxed, Release},
    },
    thread::Thread,
};

use foldhash::HashMap;

use super::{
    record::{Base, Record},
    report::report_if_cold,
    state::{Held, SlotState, Task, update_families},
};
use crate::{
    catalog::{list::List, sketch::Sketch, slot::Slot},
    engine::{
        distance::{Patch, Plan, SMALL_TABLE_NODES},
        index::Snapshot,
    },
};

/// Relatives share a plan if their sizes differ by at most one node in this many.
const NODES_PER_DIFFERENCE: usize = 16;

#[derive(Default)]
pub struct Records {
    /// Every list that has been indexed for a name. Streams may hold some that no longer have it.
    lists: Vec<Weak<List>>,
    /// The slots by their numbers, which rise in the order of their arrival.
    pub slots: BTreeMap<u64, Record>,
    next_number: u64,
    /// The family of each hash in a slot's sketch.
    families: HashMap<u64, u64>,
    /// How many builds have ended.
    pub generation: u64,
}

impl Records {
    /// Makes a record of each new slot of a list. Such a slot takes over the demand of its
    /// *predecessor*, the largest of its family in the version that the list `replaces`.
    pub fn adopt(
        &mut self,
        list: &Arc<List>,
        replaces: Option<&List>,
        warmer: &Thread,
        threads: usize,
    ) {
        let mut predecessors = HashMap::default();
        for state in replaces.iter().flat_map(|old| &old.slots).filter_map(|it| self.state_of(it)) {
            predecessors.entry(state.family).or_insert_with(|| state.clone());
        }
        self.lists.push(Arc::downgrade(list));
        for (number, slot) in list.distinct_slots() {
            let component = list.index.graph.component(number);
            if slot.watcher.set((self.next_number, warmer.clone())).is_ok() {
                let family = self.join_family(slot.sketch);
                let SlotState { demand, unsettled, recent_demand, base, .. } =
                    predecessors.get(&family).cloned().unwrap_or_default();
                let record = self.slots.entry(self.next_number).or_default();
                (record.slot, record.sketch) = (Arc::downgrade(slot), slot.sketch);
                record.state = SlotState {
                    number: self.next_number,
                    family,
                    nodes: slot.nodes,
                    snapshot_bytes: Snapshot::bytes(&list.index, component),
                    plan_bytes: Plan::working_bytes(slot.nodes, threads),
                    patch_bytes: Patch::usual_bytes(slot.nodes),
                    demand,
                    unsettled,
                    recent_demand,
                    base,
                    ..SlotState::default()
                };
                self.next_number += 1;
            }
            let record = slot.watcher.get().and_then(|(at, _)| self.slots.get_mut(at));
            let (record, source) = (
                record.expect("a slot has a record while it lives"),
                Arc::downgrade(&list.content),
            );
            if !record.sources.iter().any(|(known, _)| known.ptr_eq(&source)) {
                record.sources.push((source, number));
            }
            record.list = list.name.to_string();
        }
    }

    /// Returns the family that most of a sketch's hashes belong to, or else a new one.
    fn join_family(&mut self, sketch: Sketch) -> u64 {
        let votes =
            Vec::from_iter(sketch.hashes().filter_map(|hash| self.families.get(&hash).copied()));
        let count = |family: &&u64| votes.iter().filter(|vote| vote == family).count();
        let family = *votes.iter().max_by_key(count).unwrap_or(&self.next_number);
        sketch.hashes().for_each(|hash| _ = self.families.entry(hash).or_insert(family));
        family
    }

    fn state_of(&self, slot: &Slot) -> Option<&SlotState> {
        Some(&self.slots.get(&slot.watcher.get()?.0)?.state)
    }

    /// Brings every record up to date, and drops the orphans that nothing needs. Returns the bytes
    /// that jobs have yet to let go of.
    pub fn refresh(&mut self) -> usize {
        self.lists.retain(|list| list.strong_count() > 0);
        self.share_plans();
        self.slots.values_mut().for_each(Record::refresh);
        self.drop_baseless_patches();
        update_families(&mut Vec::from_iter(
            self.slots.values_mut().map(|record| &mut record.state),
        ));
        self.slots.retain(|_, record| {
            let is_needed = !record.state.is_orphan || record.state.dependent_usage.is_some();
            if !is_needed {
                record.cancel.cancel();
            }
            is_needed || record.state.job.is_some()
        });
        self.slots.values_mut().map(Record::count_bytes).sum()
    }

    /// Gives a large slot the choices and the hubs of a relative of about its size. Planning takes
    /// a second or more, which steady edits would spend again and again.
    fn share_plans(&mut self) {
        let planned = self.slots.values().filter(|it| it.state.planned_nodes > SMALL_TABLE_NODES);
        let plans = HashMap::from_iter(planned.map(|Record { state, floor, .. }| {
            (state.family, (state.planned_nodes, state.choices.clone(), floor.clone()))
        }));
        for Record { state, floor, .. } in self.slots.values_mut() {
            if let (None, Some(plan @ (nodes, ..))) = (&state.choices, plans.get(&state.family))
                && nodes.abs_diff(state.nodes) <= nodes / NODES_PER_DIFFERENCE
            {
                (state.planned_nodes, state.choices, *floor) = plan.clone();
            }
        }
    }

    /// Takes out each patch whose base has been evicted or built again, so that its memory is freed.
    pub fn drop_baseless_patches(&mut self) {
        let bases = self.slots.values().map(|record| &record.state).filter(|it| it.is_base());
        let generations = HashMap::from_iter(bases.map(|base| (base.number, base.generation)));
        for record in self.slots.values_mut().filter(|record| record.state.held == Held::Patch) {
            let built = record.state.base.and_then(|base| generations.get(&base));
            if built.is_none_or(|&built| built > record.state.generation) {
                (record.state.is_done, record.state.is_resting) = (false, built.is_none());
                record.go_cold();
            }
        }
    }

    pub fn bases_by_family(&self) -> HashMap<u64, Vec<Base>> {
        let mut bases = HashMap::<_, Vec<_>>::default();
        for Record { state, built, .. } in self.slots.values() {
            if let Some(built) = built {
                bases.entry(state.family).or_default().push((state.number, built.clone()));
            }
        }
        bases
    }

    /// Tells each slot whether it is warming. The log comes first, so that a caller who sees that
    /// warming has ended finds the reason for any cold words there.
    pub fn publish(&self) {
        for list in self.lists.iter().filter_map(Weak::upgrade) {
            let cold = list.distinct_slots().filter(|(_, slot)| slot.is_cold());
            let states =
                cold.map(|(_, slot)| self.state_of(slot).filter(|it| it.is_done && !it.is_resting));
            if let Some(states) = states.collect::<Option<Vec<_>>>() {
                report_if_cold(&list, &states);
            }
        }
        for Record { slot, state, demand_seen, .. } in self.slots.values() {
            let Some(slot) = slot.upgrade() else { continue };
            let next = state.steps().next().map(|step| step.task);
            slot.wake_at.store(next.map_or(0, |_| demand_seen + state.demand_lacking()), Relaxed);
            let is_patching = !state.is_done && state.task().or(next).is_some_and(Task::is_quick);
            slot.is_patching.store(is_patching, Release);
            slot.is_warming.store(!state.is_done, Release);
        }
    }

    pub fn end_period(&mut self) {
        self.drop_spare_scratch();
        self.families.clear();
        for Record { state, sketch, .. } in self.slots.values_mut() {
            sketch.hashes().for_each(|hash| _ = self.families.entry(hash).or_insert(state.family));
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
