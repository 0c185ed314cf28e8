//! Holds one graph's distances, which every component with that graph shares.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use parking_lot::{Mutex, RwLock};

use crate::{
    engine::{
        distance::{Choice, Plan, Precomputed},
        index::Component,
    },
    scheduler::{turn::Signals, work::Interrupted},
};

/// Building takes about one unit of work for each pair of nodes. Distances are wanted once searches
/// have taken this fraction of that, so a few queries do not start a build that they never repay.
const PAIRS_PER_UNIT_OF_DEMAND: u64 = 16;
/// No component needs more demand than this, which is some seconds of one core.
const MAX_DEMAND_NEEDED: u64 = 2_000_000_000;

/// One graph's distances if they are built, and the demand for them.
pub struct Slot {
    pub nodes: usize,
    /// The size of a copy of the graph.
    graph_bytes: usize,
    precomputed: RwLock<Option<Arc<Precomputed>>>,
    /// The demand in the period that is under way.
    new_demand: AtomicU64,
    /// The demand since the distances were last built or evicted.
    total_demand: AtomicU64,
    /// Only the warmer changes this, under its own lock.
    pub state: Mutex<State>,
}

/// What the warmer knows of a slot.
pub struct State {
    pub phase: Phase,
    /// What pays for this graph, the best first. `None` until a plan has been made.
    pub choices: Option<Vec<Choice>>,
    /// The position of the choice that is built.
    pub built: Option<usize>,
    /// Whether it was evicted since the last review, in which case it may yet be built again.
    pub is_just_evicted: bool,
    /// The demand in the last two whole periods.
    old_demand: [u64; 2],
    /// When the last period with any demand ended, or when the slot was made.
    pub last_used: Instant,
}

pub enum Phase {
    /// No build is under way or waits. A review queues one if something better fits.
    Settled,
    Queued,
    /// The build holds this many bytes.
    Building(Signals, usize),
}

impl State {
    /// The choices that are better than what is built.
    pub fn better_choices(&self) -> Option<&[Choice]> {
        let choices = self.choices.as_deref()?;
        Some(self.built.and_then(|built| choices.get(..built)).unwrap_or(choices))
    }
}

impl Slot {
    pub fn new(component: Component) -> Self {
        let state = State {
            phase: Phase::Queued,
            choices: None,
            built: None,
            is_just_evicted: false,
            old_demand: [0; 2],
            last_used: Instant::now(),
        };
        Self {
            nodes: component.len(),
            graph_bytes: component.copy_bytes(),
            precomputed: RwLock::default(),
            new_demand: 0.into(),
            total_demand: 0.into(),
            state: state.into(),
        }
    }

    pub fn load(&self) -> Option<Arc<Precomputed>> {
        self.precomputed.read().clone()
    }

    pub fn is_cold(&self) -> bool {
        self.precomputed.read().is_none()
    }

    /// Puts in the distances of one of the choices, or takes out those that it has.
    fn store(&self, built: Option<(usize, Precomputed)>) {
        let (choice, precomputed) = built.unzip();
        self.state.lock().built = choice;
        self.total_demand.store(0, Relaxed);
        // The old distances are freed after the lock is released.
        let _old = std::mem::replace(&mut *self.precomputed.write(), precomputed.map(Arc::new));
    }

    /// Ends a build, which had got as far as picking `choice`, and learns from a failure.
    pub fn finish_build(&self, choice: Option<usize>, built: Result<Precomputed, Interrupted>) {
        let mut state = self.state.lock();
        let was_evicted =
            matches!(&state.phase, Phase::Building(it, _) if it.cancel.check().is_err());
        state.phase = Phase::Settled;
        match (built, choice) {
            (Ok(precomputed), Some(choice)) if !was_evicted => {
                drop(state);
                self.store(Some((choice, precomputed)));
            }
            // The forecast was too low. With a higher one, the next try takes a smaller choice or none.
            (Err(Interrupted::OutOfMemory(_)), Some(choice)) => {
                if let Some(Choice { bytes, room, .. }) =
                    state.choices.as_mut().map(|it| &mut it[choice])
                {
                    (*bytes, *room) = (*bytes + *bytes / 2, *room + *room / 2);
                }
                state.phase = Phase::Queued;
            }
            (Err(Interrupted::Overran), _) => {
                state.choices.get_or_insert_default().truncate(choice.unwrap_or(0))
            }
            _ => {}
        }
    }

    /// The bytes that a build takes before it knows what to build, and keeps to its end.
    pub fn working_bytes(&self, threads: usize) -> usize {
        self.graph_bytes + Plan::working_bytes(self.nodes, threads)
    }

    /// The bytes that evicting it would free.
    pub fn held_bytes(&self) -> usize {
        let building =
            if let Phase::Building(_, bytes) = self.state.lock().phase { bytes } else { 0 };
        building + self.load().map_or(0, |precomputed| precomputed.memory())
    }

    /// Drops its distances and cancels its build. Jobs that are reading them keep them to their end.
    pub fn evict(&self) {
        self.store(None);
        let mut state = self.state.lock();
        state.is_just_evicted = true;
        if let Phase::Building(signals, bytes) = &mut state.phase {
            signals.cancel.cancel();
            *bytes = 0;
        }
    }

    /// Returns true if this demand is what makes the slot wanted.
    pub fn add_demand(&self, work: u64) -> bool {
        self.new_demand.fetch_add(work, Relaxed);
        let before = self.total_demand.fetch_add(work, Relaxed);
        (before..before.saturating_add(work)).contains(&self.demand_needed())
    }

    fn demand_needed(&self) -> u64 {
        ((self.nodes as u64).pow(2) / PAIRS_PER_UNIT_OF_DEMAND).min(MAX_DEMAND_NEEDED)
    }

    /// The demand in this period and the last two.
    pub fn recent_demand(&self) -> u64 {
        self.new_demand.load(Relaxed) + self.state.lock().old_demand.iter().sum::<u64>()
    }

    /// Whether it is in use, and enough so that building is the quickest way to answer.
    pub fn is_wanted(&self) -> bool {
        self.total_demand.load(Relaxed) > self.demand_needed() && self.recent_demand() > 0
    }

    /// Whether calls are searching it while its distances are being built.
    pub fn is_awaited(&self) -> bool {
        let is_wanted = |signals: &Signals| signals.is_wanted.load(Relaxed);
        self.is_cold()
            && matches!(&self.state.lock().phase, Phase::Building(it, _) if is_wanted(it))
    }

    pub fn end_period(&self, now: Instant) {
        let (demand, state) = (self.new_demand.swap(0, Relaxed), &mut *self.state.lock());
        state.old_demand = [demand, state.old_demand[0]];
        if demand > 0 {
            state.last_used = now;
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Phase::Building(signals, _) = &self.state.get_mut().phase {
            signals.cancel.cancel();
        }
    }
}
