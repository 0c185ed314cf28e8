//! Finds the index or the distances that are in memory already, so that none is built twice.
//!
//! Both are found by a SHA-256, because clients choose the words and must not be able to make two
//! things collide. Nothing is kept alive from here: it lives while some list has it.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{list::Content, slot::Slot, warming::DistanceWarmer};
use crate::{
    engine::{distance::worthwhile, index::Index, word::WordSet},
    memory::{Budget, OutOfMemory},
};

/// The size of a slot, with its entries in the maps here and in the warmer's queues.
const BYTES_PER_SLOT: usize = 2 * size_of::<Slot>() + 256;

/// Shared values by digest.
struct WeakMap<T>(Mutex<HashMap<[u8; 32], Weak<T>>>);

impl<T> WeakMap<T> {
    fn get_or_insert(&self, digest: [u8; 32], make: impl FnOnce() -> T) -> Arc<T> {
        let mut map = self.0.lock();
        // The dead are cleared out whenever the map would otherwise grow.
        if map.len() == map.capacity() {
            map.retain(|_, value| value.strong_count() > 0);
            let live = map.len();
            map.reserve(live);
        }
        let entry = map.entry(digest).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let value = Arc::new(make());
            *entry = Arc::downgrade(&value);
            value
        })
    }
}

/// Every index in memory by the digest of its words, and every slot by that of its graph.
pub struct Sharing {
    contents: WeakMap<Content>,
    slots: WeakMap<Slot>,
    warmer: Arc<DistanceWarmer>,
}

impl Sharing {
    pub fn new(warmer: Arc<DistanceWarmer>) -> Self {
        Self { contents: WeakMap(Mutex::default()), slots: WeakMap(Mutex::default()), warmer }
    }

    pub fn find(&self, words: &WordSet) -> Option<Arc<Content>> {
        self.contents.0.lock().get(words.digest())?.upgrade()
    }

    /// Gives a new index the slots of its components. Uses the rayon pool that it is called in.
    pub fn add(&self, index: Index, budget: &Arc<Budget>) -> Result<Arc<Content>, OutOfMemory> {
        let slots = (0..worthwhile(&index.graph).count() as u32).into_par_iter().map(|number| {
            let component = index.graph.component(number);
            self.slots.get_or_insert(component.digest(), || Slot::new(component))
        });
        let (digest, slots) = (*index.words().digest(), slots.collect());
        let content = self.content(index, slots, budget)?;
        Ok(self.contents.get_or_insert(digest, || content))
    }

    /// Joins an index to the slots of its first components. No other list can find the result.
    pub fn content(
        &self,
        index: Index,
        slots: Vec<Arc<Slot>>,
        budget: &Arc<Budget>,
    ) -> Result<Content, OutOfMemory> {
        let _lease = budget.lease(slots.len() * BYTES_PER_SLOT)?;
        let mut seen = foldhash::HashSet::default();
        let is_new = |&number: &u32| seen.insert(Arc::as_ptr(&slots[number as usize]));
        let distinct = (0..slots.len() as u32).filter(is_new).collect();
        let (version, warmer) = (index.words().version().into(), self.warmer.clone());
        Ok(Content {
            version,
            index,
            slots,
            distinct,
            spare_space: Mutex::default(),
            warmer,
            _lease,
        })
    }
}
