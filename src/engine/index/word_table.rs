//! Finds a word's id from its text, in one cache line for a short word.
//!
//! A general hash table reads four: its control bytes, the id, where the word starts, and the word.
//! Here a slot holds the id and, as its key, the whole of a short word or the hash of a long one.

use std::{hash::BuildHasher, hint::select_unpredictable, iter::zip};

use foldhash::fast::RandomState;
use prefetch_index::prefetch_index;

use super::difference::{Difference, REMOVED};
use crate::{
    engine::{WordId, word::WordSet},
    memory::{Lease, OutOfMemory},
};

/// A key is this many bytes of text, then a byte that is their number plus one, or [`LONG`].
const SHORT: usize = 11;
const LONG: u128 = 0xFF << (8 * SHORT);
const KEY_BITS: usize = 8 * (SHORT + 1);
const KEY_MASK: u128 = (1 << KEY_BITS) - 1;
/// This many lookups are started together, so that their cache misses overlap.
const LOOKUP_BATCH: usize = 32;
/// A table may have one slot too many or too few for this many words, and so be 47% to 53% full.
const WORDS_PER_DRIFT: usize = 8;

/// A hash table from the text of each word of a list to its id.
pub struct WordTable {
    hasher: RandomState,
    /// Open addressing, half full. Zero is an empty slot.
    slots: Vec<u128>,
}

/// A buffer that starts with a word, and the word's length. When the buffer goes on past the word,
/// its key is one fixed-size read instead of a loop.
pub type PaddedText<'a> = (&'a [u8], usize);

impl WordTable {
    pub fn empty(word_count: usize, lease: &mut Lease) -> Result<Self, OutOfMemory> {
        Ok(Self { hasher: RandomState::default(), slots: lease.filled(0, 2 * word_count + 1)? })
    }

    pub fn fill(&mut self, words: &WordSet) {
        for id in words.ids() {
            self.insert(self.key((words.bytes(id), words.bytes(id).len())), id);
        }
    }

    /// The table of a later version, which has `words` in place of `old_words`. Unless their number
    /// has drifted far from what the table was made for, the survivors keep their slots.
    pub fn derive(
        &self,
        (old_words, words): (&WordSet, &WordSet),
        difference: &Difference,
        lease: &mut Lease,
    ) -> Result<Self, OutOfMemory> {
        if self.slots.len().abs_diff(2 * words.len() + 1) > words.len() / WORDS_PER_DRIFT {
            let mut table = Self::empty(words.len(), lease)?;
            table.fill(words);
            return Ok(table);
        }
        let renumbered = self.slots.iter().map(|&slot| {
            let id = difference.new_id(WordId((slot >> KEY_BITS) as u32)).unwrap_or(REMOVED);
            // Half of the slots are empty, so a branch here would often be mispredicted.
            select_unpredictable(slot == 0, 0, u128::from(id.0) << KEY_BITS | slot & KEY_MASK)
        });
        lease.grow(size_of_val(&*self.slots))?;
        let mut table = Self { hasher: self.hasher.clone(), slots: renumbered.collect() };
        for word in difference.removed.iter().map(|&id| old_words.bytes(id)) {
            table.remove(u128::from(REMOVED.0) << KEY_BITS | table.key((word, word.len())));
        }
        for &id in &difference.added {
            table.insert(table.key((words.bytes(id), words.bytes(id).len())), id);
        }
        Ok(table)
    }

    /// Takes out a slot that is in the table, and moves back those after it that a search would
    /// otherwise no longer reach (Knuth's Algorithm R).
    fn remove(&mut self, slot: u128) {
        let mut gap = self.home(slot & KEY_MASK);
        while self.slots[gap] != slot {
            gap = self.after(gap);
        }
        let (mut at, len) = (self.after(gap), self.slots.len());
        while self.slots[at] != 0 {
            let steps_from = |start| (at + len - start) % len;
            if steps_from(self.home(self.slots[at] & KEY_MASK)) >= steps_from(gap) {
                (self.slots[gap], gap) = (self.slots[at], at);
            }
            at = self.after(at);
        }
        self.slots[gap] = 0;
    }

    #[inline]
    fn insert(&mut self, key: u128, id: WordId) {
        let mut at = self.home(key);
        while self.slots[at] != 0 {
            at = self.after(at);
        }
        self.slots[at] = u128::from(id.0) << KEY_BITS | key;
    }

    pub fn find(&self, words: &WordSet, text: &[u8]) -> Option<WordId> {
        let key = self.key((text, text.len()));
        self.probe(key, self.home(key), |id| words.bytes(id) == text)
    }

    /// Finds what the parts spell together. `buffer` is for joining long ones, and those with a separator.
    #[inline]
    pub fn find_joined(
        &self,
        words: &WordSet,
        parts: [&str; 3],
        buffer: &mut String,
    ) -> Option<WordId> {
        let len = parts.iter().map(|part| part.len()).sum();
        if len > SHORT || words.alphabet().separator().is_some() {
            words.alphabet().join(parts, buffer);
            return self.find(words, buffer.as_bytes());
        }
        let key =
            short_key(parts.iter().rfold(0, |rest, part| prepend(part.as_bytes(), rest)), len);
        self.probe(key, self.home(key), |_| true)
    }

    /// Sets each of `ids` to the id of the text at its position.
    #[inline]
    pub fn find_each<'a>(
        &self,
        words: &WordSet,
        text: impl Fn(usize) -> PaddedText<'a>,
        ids: &mut [Option<WordId>],
    ) {
        let mut keys = [(0, 0); LOOKUP_BATCH];
        for (first, ids) in zip((0..).step_by(LOOKUP_BATCH), ids.chunks_mut(LOOKUP_BATCH)) {
            let keys = &mut keys[..ids.len()];
            for (at, (key, home)) in zip(first.., &mut *keys) {
                *key = self.key(text(at));
                *home = self.home(*key);
                prefetch_index(&self.slots, *home);
            }
            for (at, (id, &(key, home))) in zip(first.., zip(ids, &*keys)) {
                // Looking at two slots with no branch leaves few lookups to mispredict.
                let is_elsewhere = (self.slots[home] & KEY_MASK != key) & (self.slots[home] != 0);
                let at_or_next = select_unpredictable(is_elsewhere, self.after(home), home);
                *id =
                    self.probe(key, at_or_next, |id| words.bytes(id) == &text(at).0[..text(at).1]);
            }
        }
    }

    #[inline]
    fn key(&self, (buffer, len): PaddedText) -> u128 {
        match buffer.first_chunk() {
            _ if len > SHORT => LONG | u128::from(self.hasher.hash_one(&buffer[..len])),
            Some(padded) => short_key(u128::from_le_bytes(*padded) & ((1 << (8 * len)) - 1), len),
            None => short_key(prepend(&buffer[..len], 0), len),
        }
    }

    #[inline]
    fn home(&self, key: u128) -> usize {
        ((u128::from(self.hasher.hash_one(key)) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// `matches` is asked only about a long word, whose key could be another's too.
    #[inline]
    fn probe(&self, key: u128, mut at: usize, matches: impl Fn(WordId) -> bool) -> Option<WordId> {
        loop {
            let (slot, id) = (self.slots[at], WordId((self.slots[at] >> KEY_BITS) as u32));
            if slot & KEY_MASK == key && (key < LONG || matches(id)) {
                return Some(id);
            } else if slot == 0 {
                return None;
            }
            at = self.after(at);
        }
    }
}

#[inline]
fn prepend(bytes: &[u8], rest: u128) -> u128 {
    bytes.iter().rfold(rest, |rest, &byte| rest << 8 | u128::from(byte))
}

#[inline]
fn short_key(text: u128, len: usize) -> u128 {
    text | (len as u128 + 1) << (8 * SHORT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{testing, word::Rules};

    #[test]
    fn every_way_of_finding_agrees_with_a_scan() {
        let random = &mut fastrand::Rng::with_seed(1);
        let texts: Vec<String> = (0..600)
            .map(|n| (0..n % 20).map(|_| random.choice(['a', 'a', 'a', 'b']).unwrap()).collect())
            .collect();
        let words =
            testing::word_set(texts[..300].iter().map(|text| (text.as_str(), 0)), Rules::default());
        let mut table =
            WordTable::empty(words.len(), &mut testing::budget().lease(0).unwrap()).unwrap();
        table.fill(&words);
        let followed: Vec<_> =
            texts.iter().map(|text| format!("{text}{}", "b".repeat(random.usize(..20)))).collect();
        let mut ids = vec![None; texts.len()];
        table.find_each(&words, |at| (followed[at].as_bytes(), texts[at].len()), &mut ids);
        for (text, id) in zip(&texts, ids) {
            let (before, after) = text.split_at(text.len() / 2);
            let found = [
                id,
                table.find(&words, text.as_bytes()),
                table.find_joined(&words, [before, "", after], &mut String::new()),
            ];
            assert_eq!(found, [words.ids().find(|&id| words.word(id) == text); 3], "{text}");
            assert_eq!(table.find(&words, format!("{text}\0").as_bytes()), None);
        }
    }
}
