//! One version of a named list, as calls hold it.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Acquire},
    },
};

use parking_lot::Mutex;

use super::slot::Slot;
use crate::{
    engine::{
        Scratch,
        distance::{ComponentDistances, DistanceSource, Pins},
        index::Index,
    },
    memory::{Budget, Lease, Loan, OutOfMemory},
    name::ListName,
};

/// The size of a slot, with its entries in the maps that find it and in the warmer's records.
const BYTES_PER_SLOT: usize = 1024;

/// A name for some [`Content`].
pub struct List {
    pub name: ListName,
    pub(super) content: Arc<Content>,
    /// Whether the log has said that it stays cold, since it was last warm.
    pub(super) was_reported_cold: AtomicBool,
    /// Covers the version that replaces this one. It comes last, so that it ends after the content is freed.
    pub(super) loan: OnceLock<Loan>,
}

impl List {
    pub(super) fn new(name: &ListName, content: Arc<Content>) -> Arc<Self> {
        let (was_reported_cold, loan) = Default::default();
        Arc::new(Self { name: name.clone(), content, was_reported_cold, loan })
    }
}

impl Deref for List {
    type Target = Content;

    fn deref(&self) -> &Content {
        &self.content
    }
}

/// The index of some words, and their distances. All lists with the same version share one.
pub struct Content {
    pub version: Arc<str>,
    pub index: Index,
    /// The slot of each component that is large enough to gain from distances, by its number.
    pub(super) slots: Vec<Arc<Slot>>,
    /// The components whose graphs differ from those of all before them.
    pub(super) distinct: Vec<u32>,
    /// Scratch space that is too large for a thread to keep. It is dropped every few seconds, and
    /// before any distances are evicted.
    #[expect(clippy::vec_box, reason = "each is large, and is moved for every job")]
    pub(super) spare_scratch: Mutex<Vec<Box<PooledScratch>>>,
    /// The budget that spare scratch space counts against.
    pub(super) budget: Arc<Budget>,
    /// The memory reservation of the slots.
    pub(super) _lease: Lease,
}

/// Scratch space that one job after another reuses.
#[derive(Default)]
pub(super) struct PooledScratch {
    pub scratch: Scratch,
    pub pins: Pins,
    /// Its memory reservation, from when a list first keeps it.
    pub lease: Option<Lease>,
}

impl Content {
    /// Joins an index to the slots of its first components.
    pub(super) fn new(
        index: Index,
        slots: Vec<Arc<Slot>>,
        budget: &Arc<Budget>,
    ) -> Result<Self, OutOfMemory> {
        let (_lease, budget) = (budget.lease(slots.len() * BYTES_PER_SLOT)?, budget.clone());
        let mut seen = foldhash::HashSet::default();
        let is_new = |&number: &u32| seen.insert(Arc::as_ptr(&slots[number as usize]));
        let distinct = (0..slots.len() as u32).filter(is_new).collect();
        let (version, spare_scratch) = (index.words().version().into(), Mutex::default());
        Ok(Self { version, index, slots, distinct, spare_scratch, budget, _lease })
    }

    /// Gives each slot once, with the number of one component that uses it.
    pub(super) fn distinct_slots(&self) -> impl Iterator<Item = (u32, &Arc<Slot>)> {
        self.distinct.iter().map(|&component| (component, &self.slots[component as usize]))
    }

    pub fn is_warming(&self) -> bool {
        self.distinct_slots().any(|(_, slot)| slot.is_warming.load(Acquire))
    }

    pub(super) fn is_patching(&self) -> bool {
        self.distinct_slots().any(|(_, slot)| slot.is_patching.load(Acquire))
    }

    /// The words of the components that have a slot, but no distances or only landmarks.
    pub fn cold_words(&self) -> usize {
        self.slots.iter().filter(|slot| slot.is_cold()).map(|slot| slot.nodes).sum()
    }

    /// The bytes of the index and the distances, whether or not other lists share them.
    pub fn memory(&self) -> usize {
        let known = self.distinct_slots().filter_map(|(_, slot)| slot.load());
        self.index.memory() + known.map(|known| known.memory()).sum::<usize>()
    }
}

impl DistanceSource for Content {
    fn component_count(&self) -> usize {
        self.slots.len()
    }

    fn load(&self, component: u32) -> Option<ComponentDistances> {
        self.slots[component as usize].load()
    }
}
