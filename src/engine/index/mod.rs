//! One immutable list, ready to search: its words, its patterns and its graph.

mod csr;
mod derive;
mod difference;
mod graph;
mod lexicon;
pub mod moves;
mod pattern_builder;
mod patterns;
mod snapshot;
mod splice;
mod split_word;
#[cfg(test)]
mod tests;
mod word_table;

use std::sync::Arc;

pub use graph::{Component, Graph, Place};
pub use lexicon::Lexicon;
use parking_lot::Mutex;
use patterns::Patterns;
use rayon::prelude::*;
pub use snapshot::Snapshot;
pub use split_word::HashSeed;
use split_word::SplitWord;

use crate::{
    engine::{WordId, word::WordSet},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// Everything that is built from a list's words before it can answer.
pub struct Index {
    pub lexicon: Lexicon,
    patterns: Patterns,
    pub graph: Graph,
    lease: Lease,
}

impl Index {
    /// Uses every thread of the rayon pool that it is called in.
    pub fn build(
        words: WordSet,
        seed: HashSeed,
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let mut lease = budget.lease(0)?;
        let lexicon = Lexicon::build(words, &mut lease, cancel)?;
        let patterns = Patterns::build(&lexicon, seed, budget, &mut lease, cancel)?;

        let mut temporary = budget.lease(0)?;
        let lengths = (2..=lexicon.longest()).filter(|it| !lexicon.with_letters(it - 1).is_empty());
        let longer_words = lengths.map(|letters| lexicon.with_letters(letters));
        let pairs = drop_pairs(&lexicon, longer_words, seed, &mut temporary, cancel)?;
        let mut cliques = Vec::new();
        for clique in patterns.cliques() {
            temporary.reserve(&mut cliques, 1)?;
            cliques.push(clique);
        }
        let graph =
            Graph::build(lexicon.words.len(), &cliques, &pairs, budget, &mut lease, cancel)?;
        Ok(Self { lexicon, patterns, graph, lease })
    }

    #[inline]
    pub fn words(&self) -> &WordSet {
        &self.lexicon.words
    }

    pub fn memory(&self) -> usize {
        self.lease.bytes() + self.words().memory()
    }
}

/// Pairs each of these words with those that dropping one letter gives, if the rules allow that move.
fn drop_pairs<'a>(
    lexicon: &Lexicon,
    words: impl IntoIterator<Item = &'a [WordId]>,
    seed: HashSeed,
    lease: &mut Lease,
    cancel: &CancelFlag,
) -> Result<Vec<[WordId; 2]>, Interrupted> {
    if !lexicon.words.rules().add_or_drop_letter {
        return Ok(Vec::new());
    }
    let shared = Mutex::new((Vec::new(), lease));
    let chunks = Vec::from_iter(words.into_iter().flat_map(|ids| ids.chunks(1024)));
    chunks.into_par_iter().try_for_each(|ids| {
        let (mut split, mut buffer, mut pairs) = (SplitWord::default(), String::new(), Vec::new());
        for &id in ids {
            let word = lexicon.words.word(id);
            split.set(word, lexicon.words.alphabet(), seed);
            for at in 0..split.len() {
                cancel.check()?;
                let shorter = lexicon.without_letter(word, &split, at, &mut buffer);
                pairs.extend(shorter.map(|shorter| [id, shorter]));
            }
        }
        // Dropping either "a" of "aab" gives the same word, and that is one edge.
        pairs.sort_unstable();
        pairs.dedup();
        let (all, lease) = &mut *shared.lock();
        lease.reserve(all, pairs.len())?;
        all.extend(pairs);
        Ok::<_, Interrupted>(())
    })?;
    Ok(shared.into_inner().0)
}
