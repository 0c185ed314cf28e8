//! The DashMap from a pattern, such as h_t, to the words that share it.
//!
//! Most patterns fit only one word (96% of them in Polish), and are left out. A hash only proposes
//! that words share a pattern: their text decides.

use std::sync::Arc;

use dashmap::{DashMap, Entry, ReadOnlyView};
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    lexicon::Lexicon,
    split_word::{HashSeed, SplitWord},
};
use crate::{
    engine::{WordId, word::WordSet},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// Letters hashed by one task.
const BLOCK: usize = 1 << 15;
/// A pattern's slot in a table that is two-thirds full, and its allocation's rounding.
const PATTERN_BYTES: usize = 44;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pattern {
    letters: u16,
    /// Where the wildcard is. One past the last letter stands for "these letters in any order".
    position: u16,
    /// A pattern whose hash is taken by another moves on to the next free value.
    hash: u32,
}

impl Pattern {
    fn new(letters: usize, position: usize, hash: u32) -> Self {
        Self { letters: letters as u16, position: position as u16, hash }
    }

    fn next(self) -> Self {
        Self { hash: self.hash.wrapping_add(1), ..self }
    }
}

type Map = DashMap<Pattern, Box<[WordId]>, RandomState>;

/// The map of every pattern that two or more words share, read-only once it is filled.
pub struct Patterns {
    pub seed: HashSeed,
    map: ReadOnlyView<Pattern, Box<[WordId]>, RandomState>,
}

impl Patterns {
    pub fn build(
        lexicon: &Lexicon,
        seed: HashSeed,
        budget: &Arc<Budget>,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let builder =
            MapBuilder { words: &lexicon.words, map: Map::default(), lease: Mutex::new(lease) };
        // One length at a time, so that only its hashes are in memory.
        for letters in 1..=lexicon.longest() {
            let ids = lexicon.with_letters(letters);
            let columns = letters + usize::from(lexicon.words.rules().anagram);
            if ids.is_empty() {
                continue;
            }
            let _hashes = budget.lease(ids.len() * columns * size_of::<u32>())?;
            let blocks = ids.par_chunks(BLOCK / columns);
            let blocks: Vec<_> =
                blocks.map(|ids| hash_block(&lexicon.words, ids, columns, seed)).collect();
            (0..columns).into_par_iter().try_for_each(|position| {
                cancel.check()?;
                let _candidates = budget.lease(ids.len() * 16)?;
                let column = blocks.iter().flat_map(|block| {
                    let rows = block.len() / columns;
                    block[position * rows..][..rows].iter().copied()
                });
                builder.insert_column(ids, column, letters, position)
            })?;
        }
        Ok(Self { seed, map: builder.map.into_read_only() })
    }

    /// The words with any one letter in place of the letters `from..to` of `word`, if there are
    /// at least two.
    pub fn sharing(
        &self,
        words: &WordSet,
        word: &str,
        split: &SplitWord,
        from: usize,
        to: usize,
    ) -> &[WordId] {
        let letters = split.len() + 1 - (to - from);
        let pattern = Pattern::new(letters, from, split.pattern_hash(from, to, self.seed));
        let fixed = split.around(word, from, to);
        self.find(pattern, |id| words.alphabet().around(words.word(id), from) == fixed)
    }

    /// The words with the same letters as `word`, in a list whose rules allow anagrams.
    pub fn anagrams(&self, words: &WordSet, word: &str, split: &SplitWord) -> &[WordId] {
        let pattern = Pattern::new(split.len(), split.len(), split.anagram_hash(self.seed));
        let sorted = |word| words.alphabet().sorted_letters(word);
        self.find(pattern, |id| words.word(id) == word || sorted(words.word(id)) == sorted(word))
    }

    fn find(&self, mut pattern: Pattern, fits: impl Fn(WordId) -> bool) -> &[WordId] {
        while let Some(members) = self.map.get(&pattern) {
            if fits(members[0]) {
                return members;
            }
            pattern = pattern.next();
        }
        &[]
    }

    /// Sets of words that are all one move apart, each in alphabetical order. No pair is in two.
    pub fn cliques(&self) -> impl Iterator<Item = &[WordId]> {
        self.map.values().map(|members| &**members).filter(|members| members.len() > 1)
    }
}

impl Drop for Patterns {
    /// A large map is freed on a thread of its own, because the last holder of a list is often a
    /// query, which must not wait for a million deallocations.
    fn drop(&mut self) {
        if self.map.len() > 1 << 14 {
            let map = std::mem::replace(&mut self.map, Map::default().into_read_only());
            // If no thread can be had, the closure and the map are dropped here.
            let _ = std::thread::Builder::new().spawn(move || drop(map));
        }
    }
}

/// Every pattern hash of these words, a position at a time.
fn hash_block(words: &WordSet, ids: &[WordId], columns: usize, seed: HashSeed) -> Vec<u32> {
    let mut hashes = vec![0; ids.len() * columns];
    let mut split = SplitWord::default();
    for (row, &id) in ids.iter().enumerate() {
        split.set(words.word(id), words.alphabet(), seed);
        for at in 0..split.len() {
            hashes[at * ids.len() + row] = split.pattern_hash(at, at + 1, seed);
        }
        if columns > split.len() {
            hashes[split.len() * ids.len() + row] = split.anagram_hash(seed);
        }
    }
    hashes
}

/// What the threads that fill the map share.
struct MapBuilder<'a> {
    words: &'a WordSet,
    map: Map,
    lease: Mutex<&'a mut Lease>,
}

impl MapBuilder<'_> {
    fn insert_column(
        &self,
        ids: &[WordId],
        hashes: impl Iterator<Item = u32> + Clone,
        letters: usize,
        position: usize,
    ) -> Result<(), Interrupted> {
        // No lookup of a candidate word could stand in for an anagram class, so all of them stay.
        let is_anagram = position == letters;
        let repeats = (!is_anagram).then(|| RepeatFilter::among(hashes.clone(), ids.len()));
        let mut candidates = Vec::new();
        let mut ids = ids.iter();
        hashes.for_each(|hash| {
            let id = ids
                .next()
                .filter(|_| repeats.as_ref().is_none_or(|repeats| repeats.may_hold(hash)));
            candidates.extend(id.map(|&id| u64::from(hash) << 32 | u64::from(id.0)));
        });
        candidates.sort_unstable();
        let runs = candidates
            .chunk_by(|a, b| a >> 32 == b >> 32)
            .filter(|run| is_anagram || run.len() > 1);
        self.lease.lock().grow(runs.clone().map(|run| PATTERN_BYTES + 4 * run.len()).sum())?;

        let (words, alphabet) = (self.words, self.words.alphabet());
        let sorted_letters = |id| alphabet.sorted_letters(words.word(id));
        let other_letters = |id| alphabet.around(words.word(id), position);
        for run in runs {
            let pattern = Pattern::new(letters, position, (run[0] >> 32) as u32);
            let members = run.iter().map(|&candidate| WordId(candidate as u32)).collect();
            if is_anagram {
                self.insert_alike(pattern, members, 1, sorted_letters);
            } else {
                self.insert_alike(pattern, members, 2, other_letters);
            }
        }
        Ok(())
    }

    /// Splits words of one hash by their true pattern, and keeps each set of at least `min_size`.
    fn insert_alike<K: Eq>(
        &self,
        mut pattern: Pattern,
        mut members: Vec<WordId>,
        min_size: usize,
        key: impl Fn(WordId) -> K,
    ) {
        while members.len() >= min_size {
            let mut others = Vec::new();
            if members.len() > 1 {
                let first = key(members[0]);
                others.extend(members.extract_if(1.., |id| key(*id) != first));
            }
            while members.len() >= min_size {
                match self.map.entry(pattern) {
                    Entry::Vacant(slot) => drop(slot.insert(std::mem::take(&mut members).into())),
                    Entry::Occupied(_) => pattern = pattern.next(),
                }
            }
            members = others;
        }
    }
}

/// A filter, small enough for the processor's cache, that passes every hash that occurs twice and
/// few others. Each slot is two bits: seen, and seen again.
struct RepeatFilter(Vec<u64>);

impl RepeatFilter {
    fn among(hashes: impl Iterator<Item = u32>, count: usize) -> Self {
        let mut filter = Self(vec![0; count / 2 + 1]);
        hashes.for_each(|hash| {
            let (at, seen) = filter.slot(hash);
            filter.0[at] |= seen | (filter.0[at] & seen) << 1;
        });
        filter
    }

    fn may_hold(&self, hash: u32) -> bool {
        let (at, seen) = self.slot(hash);
        self.0[at] & seen << 1 != 0
    }

    fn slot(&self, hash: u32) -> (usize, u64) {
        (((u64::from(hash) * self.0.len() as u64) >> 32) as usize, 1 << (hash % 32 * 2))
    }
}
