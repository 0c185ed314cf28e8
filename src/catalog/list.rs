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

/// The warmer then frees the distances that no other list needs.
impl Drop for List {
    fn drop(&mut self) {
        self.slots.first().inspect(|slot| slot.wake_warmer());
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
        let (version, spare_scratch) = (index.words().version().into(), Mutex::default());
        Ok(Self { version, index, slots, spare_scratch, budget, _lease })
    }

    pub(super) fn spare_scratch_bytes(&self) -> usize {
        self.spare_scratch.lock().iter().flat_map(|it| &it.lease).map(Lease::bytes).sum()
    }

    pub fn is_warming(&self) -> bool {
        self.slots.iter().any(|slot| slot.is_warming.load(Acquire))
    }

    pub(super) fn is_patching(&self) -> bool {
        self.slots.iter().any(|slot| slot.is_patching.load(Acquire))
    }

    /// The words of the components that have a slot, but no distances or only landmarks.
    pub fn cold_words(&self) -> usize {
        self.slots.iter().filter(|slot| slot.is_cold()).map(|slot| slot.nodes).sum()
    }

    /// The bytes of the index and the distances, whether or not other lists share them.
    pub fn memory(&self) -> usize {
        let distances = self.slots.iter().filter_map(|slot| slot.load());
        self.index.memory() + distances.map(|it| it.memory()).sum::<usize>()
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
