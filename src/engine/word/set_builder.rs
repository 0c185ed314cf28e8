//! Makes a [`WordSet`] from entries that are in order, and from runs of another set's words.

use std::{ops::Range, sync::Arc};

use sha2::{Digest as _, Sha256};

use super::{Digest, Entry, Rules, Size, WordSet, texts::Texts};
use crate::memory::{Budget, OutOfMemory};

/// A set that is being filled, in alphabetical order.
pub struct SetBuilder(WordSet);

impl SetBuilder {
    /// `size` is exactly that of the entries that will be added.
    pub fn new(rules: Rules, size: Size, budget: &Arc<Budget>) -> Result<Self, OutOfMemory> {
        // Either table may need room for every entry. `finish` gives back what is not used.
        let spelled = if rules.keep_spellings { size } else { Size::default() };
        let [words, spellings] = [size, spelled].map(|it| Texts::memory_for(it.entries, it.bytes));
        let others = other_memory(&rules, spelled.entries + 1);
        let lease = budget.lease(words + spellings + others)?;
        let [words, spellings] =
            [size, spelled].map(|it| Texts::with_capacity(it.entries, it.bytes));
        let spelling_starts = Vec::with_capacity(spelled.entries + 1);
        let (max_rarity, digest) = Default::default();
        Ok(Self(WordSet {
            rules,
            words,
            spellings,
            spelling_starts,
            size,
            max_rarity,
            digest,
            lease,
        }))
    }

    /// Adds the next word, or the next spelling of the last one.
    #[inline]
    pub fn push(&mut self, Entry { word, spelling, rarity }: Entry) {
        let WordSet { rules, words, spellings, spelling_starts, .. } = &mut self.0;
        if !rules.keep_spellings {
            return words.push(word, rarity);
        }
        match words.len().checked_sub(1).filter(|&last| words.text(last) == word) {
            None => {
                words.push(word, rarity);
                spelling_starts.push(spellings.len() as u32);
                if spelling == word {
                    return;
                }
            }
            // Until now, the word was its own only spelling.
            Some(last) if spelling_starts[last] as usize == spellings.len() => {
                spellings.push(word, words.rarities()[last]);
            }
            Some(_) => {}
        }
        spellings.push(spelling, rarity);
    }

    /// Adds a run of the words of a set that has the same rules, with all their spellings.
    pub fn extend_from(&mut self, other: &WordSet, ids: Range<usize>) {
        let WordSet { rules, words, spellings, spelling_starts, .. } = &mut self.0;
        words.extend_from(&other.words, ids.clone());
        if rules.keep_spellings {
            let (from, to) = (other.spelling_starts[ids.start], spellings.len() as u32);
            let rows = from as usize..other.spelling_starts[ids.end] as usize;
            spelling_starts.extend(other.spelling_starts[ids].iter().map(|it| it - from + to));
            spellings.extend_from(&other.spellings, rows);
        }
    }

    /// Works out the digest, unless the caller has `known` it from the set's canonical form.
    pub fn finish(self, known: Option<Digest>) -> WordSet {
        let mut set = self.0;
        if set.rules.keep_spellings {
            set.spelling_starts.push(set.spellings.len() as u32);
        }
        set.spelling_starts.shrink_to_fit();
        let tables = set.words.finish() + set.spellings.finish();
        let memory = tables + other_memory(&set.rules, set.spelling_starts.len());
        set.lease.shrink(set.lease.bytes() - memory);
        let highest = |texts: &Texts| texts.rarities().iter().copied().max().unwrap_or(0);
        set.max_rarity = highest(&set.words).max(highest(&set.spellings));
        set.digest = known.unwrap_or_else(|| {
            let mut hash = Sha256::new();
            set.canonical(|part| hash.update(part));
            hash.finalize().into()
        });
        set
    }
}

/// The memory of a set's alphabet and of its `spelling_starts`.
fn other_memory(rules: &Rules, spelling_starts: usize) -> usize {
    let alphabet = rules.alphabet.strings().map(|it| it.len() + size_of::<String>());
    alphabet.sum::<usize>() + spelling_starts * size_of::<u32>()
}
