//! Joins the policy to the lists: tells it what has happened, and carries out its actions.

use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc, Weak,
        atomic::Ordering::{Relaxed, Release},
    },
    thread::Thread,
};

use foldhash::{HashMap, HashSet};

use super::{
    job::{Product, ReadyJob, Work},
    policy::{Action, Event, Job, Lane, Memory, Outcome, Policy, SlotId, Task},
    report::{JobLog, report_if_cold},
};
use crate::{
    catalog::{list::List, sketch::Families, slot::Slot},
    engine::{
        distance::{ComponentDistances, Demand, Plan},
        index::Snapshot,
    },
    memory::{Budget, Lease},
    scheduler::turn::Signals,
};

/// The real things behind one slot of the policy.
struct Record {
    slot: Arc<Slot>,
    /// The lists that have the slot, each with the component's number there.
    lists: Vec<(Weak<List>, u32)>,
    /// These reach its job, if it has one.
    signals: Signals,
    log: Option<JobLog>,
    /// It is kept only from the job that makes it to the review that follows.
    plan: Option<Box<Plan>>,
}

/// What a review leaves for the warmer's threads to do.
#[derive(Default)]
pub struct Review {
    pub jobs: HashMap<Lane, Vec<(SlotId, ReadyJob)>>,
    pub is_needed_again_soon: bool,
}

/// A list may be dropped in any method here, under the warmer's lock. So nothing that a list owns,
/// such as its loan, may call the warmer when it is dropped.
pub struct Records {
    pub policy: Policy,
    /// It has the same keys as the policy's slots.
    records: BTreeMap<SlotId, Record>,
    /// Every list that has been indexed for a name. Streams may hold some that no longer have it.
    lists: Vec<Weak<List>>,
    families: Families,
    next_number: u64,
    /// The memory reservations of distances that have been taken out, and may still have readers.
    releasing: Vec<Weak<Lease>>,
    budget: Arc<Budget>,
}

impl Records {
    pub fn new(budget: Arc<Budget>, threads: usize) -> Self {
        let (records, lists, families, next_number, releasing) = Default::default();
        let policy = Policy::new(threads);
        Self { policy, records, lists, families, next_number, releasing, budget }
    }

    /// Takes in a list's slots. Each new one replaces the largest of its family in the `old` version.
    pub fn adopt(&mut self, list: &Arc<List>, old: Option<&List>, warmer: &Thread) {
        self.read_slots();
        let old_slots = old.iter().flat_map(|old| old.slots.iter().rev().flat_map(|it| it.id()));
        let replaced = HashMap::from_iter(old_slots.map(|id| (id.family, id)));
        self.lists.push(Arc::downgrade(list));
        for (component, slot) in (0..).zip(&list.slots) {
            let &(id, _) = slot.watcher.get_or_init(|| {
                self.next_number += 1;
                let family = self.families.find(slot.sketch).unwrap_or(self.next_number);
                (SlotId { family, number: self.next_number }, warmer.clone())
            });
            let record = self.records.entry(id).or_insert_with(|| {
                self.families.join(slot.sketch, id.family);
                let (lists, signals, log, plan) = Default::default();
                Record { slot: slot.clone(), lists, signals, log, plan }
            });
            record.lists.push((Arc::downgrade(list), component));
            if record.lists.len() == 1 {
                let component = list.index.graph.component(component);
                self.handle(Event::Listed {
                    slot: id,
                    nodes: slot.nodes,
                    snapshot_bytes: Snapshot::bytes(&list.index, component),
                    replaces: replaced.get(&id.family).copied(),
                });
            }
        }
    }

    /// Tells the policy of the slots' demand, and of the slots that have lost their last list.
    fn read_slots(&mut self) {
        self.lists.retain(|list| list.strong_count() > 0);
        let mut events = Vec::new();
        for (&id, Record { slot, lists, .. }) in &mut self.records {
            if let Some(Demand { total, unsettled }) = slot.take_demand() {
                let (total, unsettled) = (total.into_inner(), unsettled.into_inner());
                events.push(Event::Queried { slot: id, total, unsettled });
            }
            let was_listed = !lists.is_empty();
            lists.retain(|(list, _)| list.strong_count() > 0);
            if was_listed && lists.is_empty() {
                events.push(Event::Unlisted(id));
            }
        }
        events.into_iter().for_each(|event| _ = self.handle(event));
    }

    /// Has the policy make one decision, and publishes the result.
    pub fn review(&mut self) -> Review {
        self.read_slots();
        self.releasing.retain(|lease| lease.strong_count() > 0);
        // Lists of one version share their scratch space.
        let contents = self.live_lists().map(|list| (Arc::as_ptr(&list.content), list));
        let contents = HashMap::from_iter(contents).into_values();
        // What is releasing is read first. If it is freed meanwhile, too little is evicted and not too much.
        let memory = Memory {
            releasing: self.releasing.iter().flat_map(Weak::upgrade).map(|it| it.bytes()).sum(),
            spare_scratch: contents.map(|list| list.spare_scratch_bytes()).sum(),
            free: self.budget.available(),
            excess: self.budget.excess(),
        };
        let review = self.handle(Event::Review(memory));
        self.records.values_mut().for_each(|record| record.plan = None);
        self.publish();
        review
    }

    pub fn handle(&mut self, event: Event) -> Review {
        self.handle_with(event, None)
    }

    /// Gives the policy an event, and carries out its actions. `made` is what a job has just made.
    fn handle_with(&mut self, event: Event, mut made: Option<ComponentDistances>) -> Review {
        let mut review = Review::default();
        for action in self.policy.handle(event) {
            match action {
                Action::Start(id, job) => match self.prepare(id, job) {
                    Some(ready) => review.jobs.entry(job.lane).or_default().push((id, ready)),
                    None => {
                        self.finish(id, Product::nothing(Outcome::NotStarted));
                        review.is_needed_again_soon = true;
                    }
                },
                Action::Keep(id) => self.set_distances(id, made.take()),
                Action::Evict(id) => {
                    tracing::debug!(words = self.records[&id].slot.nodes, "evicted distances");
                    self.records[&id].signals.cancel.cancel();
                    self.set_distances(id, None);
                }
                Action::Cancel(id) => self.records[&id].signals.cancel.cancel(),
                Action::Release(id) => self.set_distances(id, None),
                Action::Forget(id) => {
                    self.families.leave(self.records[&id].slot.sketch);
                    self.records.remove(&id);
                }
                Action::DropSpareScratch => {
                    self.live_lists().for_each(|list| list.spare_scratch.lock().clear());
                }
                Action::ReviewSoon => review.is_needed_again_soon = true,
            }
        }
        review
    }

    /// All distances leave their slots here, so that each is counted until its last reader ends.
    fn set_distances(&mut self, id: SlotId, distances: Option<ComponentDistances>) {
        let old = mem::replace(&mut *self.records[&id].slot.distances.write(), distances);
        self.releasing.extend(old.map(|old| Arc::downgrade(old.lease())));
    }

    /// Gathers what a job needs. Returns `None` if an upload has just taken its memory.
    fn prepare(&mut self, id: SlotId, Job { step, .. }: Job) -> Option<ReadyJob> {
        let working = self.budget.evictable_lease(step.working_bytes).ok()?;
        let lease = self.budget.evictable_lease(step.bytes - step.working_bytes).ok()?;
        let work = match step.task {
            Task::Patch { .. } => {
                let (bases, numbers) = (self.policy.bases(id))
                    .filter_map(|(base, number)| Some((self.records[&base].slot.base()?, number)))
                    .unzip();
                Work::Patch(bases, numbers)
            }
            Task::Landmarks => {
                Work::Landmarks(self.policy.slots()[&id].forecast.as_ref()?.landmarks.clone()?)
            }
            Task::Plan => Work::Plan,
            Task::Build(technique) => Work::Build(technique, self.record(id).plan.take()),
        };
        self.record(id).signals = Signals::default();
        Some(ReadyJob { working, lease, work })
    }

    /// Gives a job whose turn has come a list that has its component, with the component's number
    /// there, and its signals. Returns `None` if no list has the component any more.
    pub fn begin(&mut self, id: SlotId, job: &ReadyJob) -> Option<(Arc<List>, u32, Signals)> {
        let Record { slot, lists, signals, log, .. } = self.record(id);
        let (list, number) = lists.iter().rev().find_map(|it| Some((it.0.upgrade()?, it.1)))?;
        *log = Some(JobLog::new(list.name.to_string(), slot.nodes, job.name()));
        Some((list, number, signals.clone()))
    }

    pub fn finish(&mut self, id: SlotId, Product { outcome, distances, plan }: Product) {
        let record = self.record(id);
        record.plan = plan;
        if let Some(log) = record.log.take() {
            log.end(&outcome);
        }
        let bytes = distances.as_ref().map_or(0, |distances| distances.lease().bytes());
        self.handle_with(Event::Finished { slot: id, outcome, bytes }, distances);
    }

    /// Tells each slot and each job its state. The log comes first, so that a caller who sees that
    /// warming has ended finds the reason for any cold words there.
    fn publish(&mut self) {
        self.live_lists().for_each(|list| report_if_cold(&list, &self.policy));
        let states = self.policy.slots().values();
        let busy_lanes = states.clone().filter(|it| it.is_busy()).flat_map(|it| it.lane());
        let urgent_lanes = HashSet::from_iter(busy_lanes.chain([Lane::Edits]));
        for (state, Record { slot, signals, log, .. }) in states.zip(self.records.values_mut()) {
            if let Some(lane) = state.lane() {
                signals.is_urgent.store(urgent_lanes.contains(&lane), Relaxed);
            }
            log.iter_mut().for_each(JobLog::announce_if_long);
            slot.wake_at.store(state.demand_until_build(), Relaxed);
            slot.is_patching.store(state.lane() == Some(Lane::Edits), Release);
            slot.is_warming.store(state.is_warming(), Release);
        }
    }

    fn live_lists(&self) -> impl Iterator<Item = Arc<List>> {
        self.lists.iter().flat_map(Weak::upgrade)
    }

    fn record(&mut self, id: SlotId) -> &mut Record {
        self.records.get_mut(&id).expect("a slot has a record until the policy forgets it")
    }
}
