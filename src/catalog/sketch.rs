//! Tells cheaply which components may share most of their words, by MinHash (Broder, 1997).

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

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
    pub fn hashes(self) -> impl Iterator<Item = u64> {
        self.0.into_iter().filter(|&hash| hash < u64::MAX)
    }
}
