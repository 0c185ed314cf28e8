//! Decides which distances are built next, and with what memory.
//!
//! Builds run in *lanes*, one at a time in each. Components are divided by size, so that none waits
//! for one far larger, and each size has one lane for wanted distances and one for the background.

use std::{
    cell::OnceCell,
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Weak, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use parking_lot::{Mutex, MutexGuard};

use super::{
    cold_report::report_if_cold,
    eviction::EvictionOrder,
    list::{Content, List},
    slot::{Phase, Slot},
};
use crate::{
    engine::distance::{MAX_TABLE_NODES, Plan, Precomputed, SMALL_TABLE_NODES},
    memory::{Budget, Lease},
    scheduler::{
        queue::Scheduler,
        turn::{Signals, Turn},
        work::Interrupted,
    },
};

/// Builds take under a second up to the first size, seconds up to the second, and minutes beyond.
const LANE_SIZES: [usize; 2] = [SMALL_TABLE_NODES, MAX_TABLE_NODES];
/// Demand is counted in periods of this length. It is forgotten after two whole ones.
const DEMAND_PERIOD: Duration = Duration::from_secs(4);
/// How long a build waits for running jobs to let go of what was evicted for it.
const EVICTION_WAIT: Duration = Duration::from_secs(2);
const EVICTION_POLL: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Lane {
    /// Components whose slots were queued. Others may have built them since.
    queue: VecDeque<(Weak<Content>, u32)>,
    has_thread: bool,
    /// The signals of the build that its thread started last.
    running: Signals,
}

/// What the warmer's lock guards, besides the state of every slot.
struct Agenda {
    /// Every list that has had a name. Streams may hold some that no longer do.
    lists: Vec<Weak<List>>,
    lanes: [Lane; 2 * (LANE_SIZES.len() + 1)],
    period_began: Instant,
}

impl Agenda {
    fn lists(&self) -> impl Iterator<Item = Arc<List>> {
        self.lists.iter().filter_map(Weak::upgrade)
    }

    /// Gives each slot of any list once, with one list and one component that use it.
    fn slots(&self) -> Vec<(Arc<Slot>, Arc<Content>, u32)> {
        let (mut contents, mut seen, mut slots) =
            (HashSet::default(), HashSet::default(), Vec::new());
        for list in self.lists().filter(|list| contents.insert(list.version.clone())) {
            let new = list.distinct_slots().filter(|(_, slot)| seen.insert(Arc::as_ptr(slot)));
            slots.extend(
                new.map(|(component, slot)| (slot.clone(), list.content.clone(), component)),
            );
        }
        slots
    }

    /// Returns the bytes that it freed.
    fn drop_spare_space(&self) -> usize {
        self.lists().map(|list| list.drop_spare_space()).sum()
    }

    fn eviction_order(&self) -> EvictionOrder {
        EvictionOrder::new(self.slots().into_iter().map(|(slot, ..)| slot))
    }
}

/// Builds and evicts the distances of every list.
pub struct DistanceWarmer {
    scheduler: Arc<Scheduler>,
    pub budget: Arc<Budget>,
    agenda: Mutex<Agenda>,
}

impl DistanceWarmer {
    pub fn new(scheduler: Arc<Scheduler>, budget: &Arc<Budget>) -> Arc<Self> {
        let agenda =
            Agenda { lists: Vec::new(), lanes: Default::default(), period_began: Instant::now() };
        let warmer = Arc::new(Self { scheduler, budget: budget.clone(), agenda: agenda.into() });
        let weak = Arc::downgrade(&warmer);
        budget.on_pressure(move |bytes| weak.upgrade().iter().for_each(|it| it.evict(bytes)));
        warmer
    }

    /// Starts to look after a list's distances.
    pub fn adopt(self: &Arc<Self>, list: &Arc<List>) {
        let mut agenda = self.agenda.lock();
        agenda.lists.push(Arc::downgrade(list));
        for (component, _) in list.distinct_slots() {
            self.enqueue(&mut agenda, &list.content, component);
        }
        report_if_cold(list, self.scheduler.threads());
    }

    /// Puts a component first, now that there is demand for it.
    pub fn promote(self: &Arc<Self>, content: &Arc<Content>, component: u32) {
        let mut agenda = self.agenda.lock();
        self.reconsider(&agenda, &content.slots[component as usize], &OnceCell::new());
        self.enqueue(&mut agenda, content, component);
    }

    /// Catches up with changes in demand and in free memory. It is called about once a second.
    /// While `lists_are_growing`, only what is wanted is built again, since more may be evicted.
    pub fn review(self: &Arc<Self>, lists_are_growing: bool) {
        let (mut agenda, now) = (self.agenda.lock(), Instant::now());
        agenda.lists.retain(|list| list.strong_count() > 0);
        agenda.lanes.iter_mut().for_each(|lane| lane.queue.clear());
        let (slots, order) = (agenda.slots(), OnceCell::new());
        if now - agenda.period_began >= DEMAND_PERIOD {
            agenda.period_began = now;
            slots.iter().for_each(|(slot, ..)| slot.end_period(now));
            agenda.drop_spare_space();
        }
        for (slot, ..) in &slots {
            if !lists_are_growing || slot.is_wanted() {
                slot.state.lock().is_just_evicted = false;
                self.reconsider(&agenda, slot, &order);
            }
        }
        for (_, content, component) in &slots {
            self.enqueue(&mut agenda, content, *component);
        }
        self.report_cold_lists(&agenda);
    }

    /// Whether any of these is being built or waits to be.
    pub fn is_warming<'a>(&self, mut slots: impl Iterator<Item = &'a Slot>) -> bool {
        // A lane holds the lock from the end of its last build until it has logged the cold lists.
        let _agenda = self.agenda.lock();
        slots.any(|slot| !matches!(slot.state.lock().phase, Phase::Settled))
    }

    /// Frees `bytes` for a list or an upload.
    pub fn evict(&self, bytes: usize) {
        let agenda = self.agenda.lock();
        let (spare, order) = (agenda.drop_spare_space(), agenda.eviction_order());
        order.evict(bytes.saturating_sub(spare + self.being_freed(&order)), None);
    }

    /// The bytes that were evicted already, and that running jobs and builds have yet to let go of.
    fn being_freed(&self, order: &EvictionOrder) -> usize {
        self.budget.usage().evictable.saturating_sub(order.held_bytes())
    }

    fn report_cold_lists(&self, agenda: &Agenda) {
        agenda.lists().for_each(|list| report_if_cold(&list, self.scheduler.threads()));
    }

    /// Gives a running build its priority, or queues a slot for which something better now fits.
    fn reconsider(&self, agenda: &Agenda, slot: &Slot, order: &OnceCell<EvictionOrder>) {
        let (is_wanted, state) = (slot.is_wanted(), slot.state.lock());
        let least_room = match (&state.phase, state.better_choices()) {
            (Phase::Building(signals, _), _) => return signals.is_wanted.store(is_wanted, Relaxed),
            (Phase::Queued, _) | (_, Some([])) => return,
            (_, Some([.., smallest])) => smallest.room,
            (_, None) => 0,
        };
        drop(state);
        let needed = slot.working_bytes(self.scheduler.threads()) + least_room;
        let missing = needed.saturating_sub(self.budget.available());
        let evictable = || order.get_or_init(|| agenda.eviction_order()).evictable_bytes(slot);
        if missing == 0 || is_wanted && missing <= evictable() {
            slot.state.lock().phase = Phase::Queued;
        }
    }

    /// Adds a component to its lane, if its slot is queued.
    fn enqueue(self: &Arc<Self>, agenda: &mut Agenda, content: &Arc<Content>, component: u32) {
        let slot = &content.slots[component as usize];
        if !matches!(slot.state.lock().phase, Phase::Queued) {
            return;
        }
        let size = LANE_SIZES.partition_point(|&size| size < slot.nodes);
        let number = 2 * size + usize::from(slot.is_wanted());
        let (lane, warmer) = (&mut agenda.lanes[number], self.clone());
        // A build that is in the way of a wanted one is hurried, even if nobody wants it any more.
        lane.running.is_wanted.fetch_or(number % 2 == 1, Relaxed);
        lane.queue.push_back((Arc::downgrade(content), component));
        // If no thread can be started, the next review tries again.
        lane.has_thread = lane.has_thread
            || thread::Builder::new()
                .name("warmer".into())
                .spawn(move || warmer.run_lane(number))
                .is_ok();
    }

    fn run_lane(&self, number: usize) {
        let (mut turn, mut agenda) = (Turn::on(self.scheduler.clone()), self.agenda.lock());
        while let Some((content, component)) = agenda.lanes[number].queue.pop_front() {
            let Some(content) = content.upgrade() else { continue };
            let slot = &content.slots[component as usize];
            if !matches!(slot.state.lock().phase, Phase::Queued) {
                continue;
            }
            turn.signals = Signals::default();
            turn.signals.is_wanted.store(slot.is_wanted(), Relaxed);
            agenda.lanes[number].running = turn.signals.clone();
            slot.state.lock().phase = Phase::Building(turn.signals.clone(), 0);

            let (slot, mut choice) = (Arc::downgrade(slot), None);
            let build = || self.build(content, component, &mut choice, &mut turn);
            let built = MutexGuard::unlocked(&mut agenda, || catch_unwind(AssertUnwindSafe(build)));
            let built = built.unwrap_or_else(|_| {
                tracing::error!("warming panicked; that component stays cold");
                Err(Interrupted::Overran)
            });
            slot.upgrade().inspect(|slot| slot.finish_build(choice, built));
        }
        agenda.lanes[number].has_thread = false;
        self.report_cold_lists(&agenda);
    }

    /// Builds the best of a component's choices that fits, and sets `choice` to its position.
    /// It works on a copy of the graph, so that a long build keeps no replaced list in memory.
    fn build(
        &self,
        content: Arc<Content>,
        component: u32,
        choice: &mut Option<usize>,
        turn: &mut Turn,
    ) -> Result<Precomputed, Interrupted> {
        let slot = content.slots[component as usize].clone();
        let working = slot.working_bytes(self.scheduler.threads());
        let (_, _working) = self.reserve(&slot, [(working, working)], turn)?;
        turn.check()?;
        let graph = content.index.graph.component(component).copy();
        let weak_slot = Arc::downgrade(&slot);
        drop((content, slot));

        let plan = Plan::make(graph.component(), turn)?;
        let slot = weak_slot.upgrade().ok_or(Interrupted::Cancelled)?;
        let better = {
            let mut state = slot.state.lock();
            state.choices.get_or_insert_with(|| plan.choices.clone());
            state.better_choices().unwrap_or_default().to_vec()
        };
        let (at, lease) = self.reserve(&slot, better.iter().map(|it| (it.room, it.bytes)), turn)?;
        drop(slot);
        *choice = Some(at);
        plan.build(better[at].technique, graph.component(), lease, turn)
    }

    /// Each of `sizes` is the room that must be there, and the bytes to take. This takes the first
    /// that fits, evicting others if the slot is wanted, and returns its position with the lease.
    fn reserve(
        &self,
        slot: &Slot,
        sizes: impl IntoIterator<Item = (usize, usize)>,
        turn: &mut Turn,
    ) -> Result<(usize, Lease), Interrupted> {
        let agenda = self.agenda.lock();
        if slot.is_wanted() {
            agenda.drop_spare_space();
        }
        let (free, order) = (self.budget.available(), OnceCell::new());
        let order = || order.get_or_init(|| agenda.eviction_order());
        let fits =
            |room| room <= free || slot.is_wanted() && room - free <= order().evictable_bytes(slot);
        let mut sizes = sizes.into_iter().enumerate();
        let (at, (_, bytes)) =
            sizes.find(|(_, (room, _))| fits(*room)).ok_or(Interrupted::Cancelled)?;
        if bytes > free {
            order().evict(bytes - free, Some(slot));
        }
        let mut lease = self.budget.evictable_lease(bytes);
        drop(agenda);
        let began = Instant::now();
        while lease.is_err() && began.elapsed() < EVICTION_WAIT {
            turn.give_up();
            thread::sleep(EVICTION_POLL);
            lease = self.budget.evictable_lease(bytes);
        }
        let lease = lease.map_err(|_| Interrupted::Cancelled)?;
        if let Phase::Building(_, held) = &mut slot.state.lock().phase {
            *held += bytes;
        }
        Ok((at, lease))
    }
}
