//! Tells cheaply which components may share most of their words, by MinHash (Broder, 1997).

use std::{collections::hash_map::Entry, hash::BuildHasher};

use foldhash::{HashMap, quality::FixedState};

use crate::engine::index::{Component, Index};

/// Two components that share half of their words agree in some part 255 times in 256.
const PARTS: usize = 8;

/// A component's words are split into parts by their hashes, and this has the least hash of each.
///
/// It only suggests where to look for a base, so no answer depends on it.
#[derive(Clone, Copy, Default)]
pub struct Sketch([u64; PARTS]);

impl Sketch {
    pub fn new(index: &Index, component: Component) -> Self {
        let rules = FixedState::default().hash_one(index.words().rules().canonical());
        let (hasher, mut least) = (FixedState::with_seed(rules), [u64::MAX; PARTS]);
        for node in component.nodes() {
            let hash = hasher.hash_one(index.words().bytes(component.word(node)));
            least[hash as usize % PARTS] = hash.min(least[hash as usize % PARTS]);
        }
        Self(least)
    }

    /// The least hash of each part that has any words.
    fn hashes(self) -> impl Iterator<Item = u64> {
        self.0.into_iter().filter(|&hash| hash < u64::MAX)
    }
}

/// Groups sketches into families, by the hashes that they share.
#[derive(Default)]
pub struct Families {
    /// The family of the first sketch that had each hash, and how many sketches have it now.
    by_hash: HashMap<u64, (u64, usize)>,
}

impl Families {
    /// The family that most of a sketch's hashes belong to, if any does.
    pub fn find(&self, sketch: Sketch) -> Option<u64> {
        let votes = Vec::from_iter(sketch.hashes().flat_map(|it| Some(self.by_hash.get(&it)?.0)));
        let count = |family: &u64| votes.iter().filter(|&vote| vote == family).count();
        votes.iter().copied().max_by_key(count)
    }

    pub fn join(&mut self, sketch: Sketch, family: u64) {
        for hash in sketch.hashes() {
            self.by_hash.entry(hash).or_insert((family, 0)).1 += 1;
        }
    }

    pub fn leave(&mut self, sketch: Sketch) {
        for hash in sketch.hashes() {
            if let Entry::Occupied(entry) = self.by_hash.entry(hash).and_modify(|it| it.1 -= 1)
                && entry.get().1 == 0
            {
                entry.remove();
            }
        }
    }
}
