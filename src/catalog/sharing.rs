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
use sha2::{Digest, Sha256};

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

/// Every index in memory by the digest of its words, and every slot by that of its component's.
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
        let similar = similar.filter(|it| it.index.words().rules() == index.words().rules());
        let slots = (0..worthwhile(&index.graph).count() as u32).into_par_iter().map(|number| {
            let component = index.graph.component(number);
            let new = || {
                let (nodes, sketch) = (component.len(), Sketch::new(&index, component));
                Slot { nodes, sketch, ..Slot::default() }
            };
            let kept = similar.and_then(|similar| unchanged_slot(similar, &index, component));
            kept.unwrap_or_else(|| self.slots.get_or_insert(digest(&index, component), new))
        });
        let (digest, slots) = (*index.words().digest(), slots.collect());
        let content = Content::new(index, slots, budget)?;
        Ok(self.contents.get_or_insert(digest, || content))
    }
}

/// The SHA-256 of a component's rules and words, which decide its graph. Components with only the
/// same graph do not share a slot, because a patch finds its base by the words.
fn digest(index: &Index, component: Component) -> [u8; 32] {
    let mut hasher = Sha256::new_with_prefix(Sha256::digest(index.words().rules().canonical()));
    for word in words(index, component) {
        hasher.update((word.len() as u32).to_le_bytes());
        hasher.update(word);
    }
    hasher.finalize().into()
}

/// The slot of the component in `old` that has exactly this one's words. Both have the same rules.
fn unchanged_slot(old: &Content, index: &Index, component: Component) -> Option<Arc<Slot>> {
    let first_word = old.index.lexicon.find(words(index, component).next()?)?;
    let number = old.index.graph.place(first_word).component;
    let slot = old.slots.get(number as usize).filter(|slot| slot.nodes == component.len())?;
    let old_words = words(&old.index, old.index.graph.component(number));
    old_words.eq(words(index, component)).then(|| slot.clone())
}

fn words<'a>(index: &'a Index, component: Component<'a>) -> impl Iterator<Item = &'a [u8]> {
    component.nodes().map(move |node| index.words().bytes(component.word(node)))
}
