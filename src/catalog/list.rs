//! One version of a named list, as calls hold it.

use std::{
    ops::Deref,
    sync::{Arc, atomic::AtomicBool},
};

use parking_lot::Mutex;

use super::{slot::Slot, warming::DistanceWarmer, workspace::Space};
use crate::{
    engine::{
        distance::{DistanceSource, Precomputed},
        index::Index,
    },
    memory::Lease,
    name::ListName,
};

/// A name for some [`Content`].
pub struct List {
    pub name: ListName,
    pub(super) content: Arc<Content>,
    /// Whether the log has said that it stays cold, since it was last warm.
    pub(super) was_reported_cold: AtomicBool,
}

impl List {
    pub(super) fn new(name: &ListName, content: Arc<Content>) -> Arc<Self> {
        Arc::new(Self { name: name.clone(), content, was_reported_cold: false.into() })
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
    #[expect(clippy::vec_box, reason = "a space is large, and is moved for every job")]
    pub(super) spare_space: Mutex<Vec<Box<Space>>>,
    pub(super) warmer: Arc<DistanceWarmer>,
    /// Pays for the slots.
    pub(super) _lease: Lease,
}

impl Content {
    /// Gives each slot once, with the number of one component that uses it.
    pub(super) fn distinct_slots(&self) -> impl Iterator<Item = (u32, &Arc<Slot>)> {
        self.distinct.iter().map(|&component| (component, &self.slots[component as usize]))
    }

    pub fn is_warming(&self) -> bool {
        self.warmer.is_warming(self.distinct_slots().map(|(_, slot)| &**slot))
    }

    /// The words of the components that have a slot but no distances.
    pub fn cold_words(&self) -> usize {
        self.slots.iter().filter(|slot| slot.is_cold()).map(|slot| slot.nodes).sum()
    }

    /// The bytes of the index and the distances, whether or not other lists share them.
    pub fn memory(&self) -> usize {
        let distances = self.distinct_slots().filter_map(|(_, slot)| slot.load());
        self.index.memory() + distances.map(|distances| distances.memory()).sum::<usize>()
    }
}

impl DistanceSource for Content {
    fn component_count(&self) -> usize {
        self.slots.len()
    }

    fn load(&self, component: u32) -> Option<Arc<Precomputed>> {
        self.slots[component as usize].load()
    }
}
