//! The warmer's record of one slot: what it holds, and the job that it has.

use std::{
    mem,
    sync::{Arc, Weak, atomic::Ordering::Relaxed},
};

use super::{
    job::{Job, Outcome, Work},
    report::JobLog,
    state::{Held, SlotState, Step, Task},
};
use crate::{
    catalog::{list::Content, sketch::Sketch, slot::Slot},
    engine::distance::{ComponentDistances, LandmarkPlan, Plan, Precomputed},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// Some slot's own distances, with that slot's number.
pub type Base = (u64, Arc<Precomputed>);

#[derive(Default)]
pub struct Record {
    pub slot: Weak<Slot>,
    /// The indexes that have its graph, each with the component's number there.
    pub sources: Vec<(Weak<Content>, u32)>,
    pub sketch: Sketch,
    /// The name of the last list that brought it, for the log.
    pub list: String,
    pub state: SlotState,
    /// Its own distances, which outlive the slot if its family needs them.
    pub built: Option<Arc<Precomputed>>,
    /// The flag that cancels its job, if it has one.
    pub cancel: CancelFlag,
    pub log: Option<JobLog>,
    /// It is kept only from the job that makes it to the decision that follows.
    plan: Option<Box<Plan>>,
    /// It is `None` unless a plan has found that a floor pays.
    pub floor: Option<LandmarkPlan>,
    /// The bases that its job chooses from, and the generation of the newest.
    candidates: (Vec<Base>, u64),
    /// What pays for the distances that it holds.
    lease: Weak<Lease>,
    /// The same for distances that were taken out while some job was reading them.
    retired: Vec<Weak<Lease>>,
    /// The slot's total demand when it was last read.
    pub demand_seen: u64,
}

impl Record {
    /// Reads the slot's demand, or notes that it is gone.
    pub fn refresh(&mut self) {
        self.sources.retain(|(content, _)| content.strong_count() > 0);
        let state = &mut self.state;
        if let Some(slot) = self.slot.upgrade() {
            let total = slot.demand.total.load(Relaxed);
            let new = total - mem::replace(&mut self.demand_seen, total);
            state.demand += new;
            state.recent_demand[0] += new;
            state.unsettled += slot.demand.unsettled.swap(0, Relaxed);
        } else {
            state.is_orphan = true;
            if state.is_base() {
                self.cancel.cancel();
            } else {
                state.held = Held::Nothing;
            }
        }
        (state.has_plan, state.floor_pays) = (self.plan.is_some(), self.floor.is_some());
    }

    /// Counts what it holds. Returns the bytes that were taken from it and that some job still holds.
    pub fn count_bytes(&mut self) -> usize {
        self.retired.retain(|lease| lease.strong_count() > 0);
        let bytes = |lease: &Weak<Lease>| lease.upgrade().map_or(0, |lease| lease.bytes());
        let (mut held, mut releasing) = (bytes(&self.lease), self.retired.iter().map(bytes).sum());
        let counter = if self.cancel.check().is_ok() { &mut held } else { &mut releasing };
        *counter += self.state.job.map_or(0, |(step, _)| step.bytes);
        self.state.held_bytes = held;
        releasing
    }

    /// Takes the memory for a job. Returns `None` if an upload has just taken it. `bases` are those
    /// of its family after `generation` builds.
    pub fn begin(
        &mut self,
        (step, lane): (Step, usize),
        (bases, generation): (&[Base], u64),
        budget: &Arc<Budget>,
    ) -> Option<Job> {
        let working = budget.evictable_lease(self.state.working_bytes(step.task)).ok()?;
        let lease = budget.evictable_lease(step.bytes - working.bytes()).ok()?;
        let work = match step.task {
            Task::Patch => {
                self.candidates = (bases.to_vec(), generation);
                Work::Patch(bases.iter().map(|(_, base)| base.clone()).collect())
            }
            Task::Landmarks => Work::Landmarks(self.floor.clone()?),
            Task::Plan => Work::Plan,
            Task::Build(at) => {
                Work::Build(self.state.choices.as_ref()?[at].technique, self.plan.take())
            }
        };
        (self.cancel, self.state.job) = (CancelFlag::default(), Some((step, lane)));
        Some(Job { source: self.sources.last().cloned().unwrap_or_default(), working, lease, work })
    }

    /// Keeps what a job made, or learns from its failure. A build raises `generation`.
    pub fn finish(&mut self, outcome: Outcome, generation: &mut u64) {
        self.log.take().into_iter().for_each(|log| log.end(&outcome));
        let (task, (bases, tried)) = (self.state.task(), mem::take(&mut self.candidates));
        let state = &mut self.state;
        state.job = None;
        match (outcome, task, &mut state.choices) {
            (Outcome::Panicked, ..) => state.has_panicked = true,
            (Outcome::ListGone, ..) => {}
            _ if self.cancel.check().is_err() => state.rest(),
            (Outcome::Patched(patch), ..) => {
                state.generation = tried;
                let Some(patch) = patch else { return };
                let base = bases.iter().find(|it| Arc::ptr_eq(&it.1, &patch.base)).map(|it| it.0);
                state.is_patch_half_full = patch.is_half_full;
                if mem::replace(&mut state.base, base) != base {
                    state.unsettled = 0;
                }
                self.hold(Held::Patch, Some(ComponentDistances::Patched(patch.into())));
            }
            (Outcome::Landmarks(floor), ..) => {
                self.hold(Held::Landmarks, Some(ComponentDistances::Landmarks(floor.into())))
            }
            (Outcome::Planned(plan, floor), _, choices) => {
                (*choices, state.planned_nodes) = (Some(plan.choices.clone()), state.nodes);
                (self.floor, self.plan) = (floor.as_ref().map(|it| it.plan.clone()), Some(plan));
                if let (Held::Nothing | Held::Landmarks, Some(floor)) = (state.held, floor) {
                    self.hold(Held::Landmarks, Some(ComponentDistances::Landmarks(floor.into())));
                }
            }
            (Outcome::Built(built), Some(Task::Build(at)), _) => {
                *generation += 1;
                (state.generation, state.demand) = (*generation, 0);
                self.hold(Held::Built(at), Some(ComponentDistances::Built(built.into())));
            }
            // The forecast was too low. With a higher one, the next try takes a smaller choice or none.
            (
                Outcome::Interrupted(Interrupted::OutOfMemory(_)),
                Some(Task::Build(at)),
                Some(choices),
            ) => {
                choices[at].bytes += choices[at].bytes / 2;
                choices[at].room += choices[at].room / 2;
            }
            (Outcome::Interrupted(Interrupted::OutOfMemory(_)), Some(Task::Patch), _) => {
                state.patch_bytes *= 2;
            }
            (Outcome::Interrupted(Interrupted::Overran), Some(Task::Build(at)), Some(choices)) => {
                choices.truncate(at);
            }
            _ => state.rest(),
        }
    }

    /// Says whether it now has no job, and none to wait for. It drops a plan that no job has taken.
    pub fn set_done(&mut self, is_done: bool) {
        (self.state.is_done, self.plan) = (is_done, None);
    }

    /// Cancels its job, and takes out its distances. Jobs that are reading those keep them to their end.
    pub fn evict(&mut self) {
        tracing::debug!(words = self.state.nodes, "evicted distances");
        self.cancel.cancel();
        self.state.rest();
        self.go_cold();
    }

    /// Takes out its distances, so that it looks for a base again.
    pub fn go_cold(&mut self) {
        self.state.generation = 0;
        self.hold(Held::Nothing, None);
    }

    fn hold(&mut self, held: Held, known: Option<ComponentDistances>) {
        let lease = known.as_ref().map_or_else(Weak::new, |known| Arc::downgrade(known.lease()));
        self.retired.push(mem::replace(&mut self.lease, lease));
        self.built = if let Some(ComponentDistances::Built(built)) = &known {
            Some(built.clone())
        } else {
            None
        };
        self.state.held = held;
        if let Some(slot) = self.slot.upgrade() {
            // The old distances may be large, so they are freed after the lock is.
            let _old = mem::replace(&mut *slot.known.write(), known);
        }
    }
}
