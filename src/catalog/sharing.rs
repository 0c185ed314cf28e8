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

use super::{list::Content, sketch::Sketch, slot::Slot};
use crate::{
    engine::{
        distance::worthwhile,
        index::{Component, Index},
        word::WordSet,
    },
    memory::{Budget, OutOfMemory},
};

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
}

impl Sharing {
    pub fn new() -> Self {
        Self { contents: WeakMap(Mutex::default()), slots: WeakMap(Mutex::default()) }
    }

    pub fn find(&self, words: &WordSet) -> Option<Arc<Content>> {
        self.contents.0.lock().get(words.digest())?.upgrade()
    }

    /// Gives a new index the slots of its components. Most of them are those of any `similar`
    /// index, where they are quicker to find. Uses the rayon pool that it is called in.
    pub fn add(
        &self,
        index: Index,
        similar: Option<&Content>,
        budget: &Arc<Budget>,
    ) -> Result<Arc<Content>, OutOfMemory> {
        let slots = (0..worthwhile(&index.graph).count() as u32).into_par_iter().map(|number| {
            let component = index.graph.component(number);
            let new = || Slot::new(component.len(), Sketch::new(&index, component));
            let kept = similar.and_then(|similar| unchanged_slot(similar, &index, component));
            kept.unwrap_or_else(|| self.slots.get_or_insert(component.digest(), new))
        });
        let (digest, slots) = (*index.words().digest(), slots.collect());
        let content = Content::new(index, slots, budget)?;
        Ok(self.contents.get_or_insert(digest, || content))
    }
}

/// The slot of the component in `old` that has this one's first word, if it has the same graph.
fn unchanged_slot(old: &Content, index: &Index, component: Component) -> Option<Arc<Slot>> {
    let first_word = index.words().bytes(component.word(component.nodes().next()?));
    let number = old.index.graph.place(old.index.lexicon.find(first_word)?).component;
    let slot = old.slots.get(number as usize)?;
    old.index.graph.component(number).has_same_graph(component).then(|| slot.clone())
}
