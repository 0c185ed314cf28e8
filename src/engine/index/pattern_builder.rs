//! Finds the patterns that words share, and fills the DashMap with them from several threads.

use std::sync::Arc;

use dashmap::Entry;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    difference::Difference,
    lexicon::Lexicon,
    patterns::{Map, Members, PATTERN_BYTES, Pattern},
    split_word::{HashSeed, SplitWord},
};
use crate::{
    engine::{WordId, word::WordSet},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// Letters hashed by one task.
const BLOCK: usize = 1 << 15;

/// What the threads that fill the map share.
pub(super) struct PatternBuilder<'a> {
    lexicon: &'a Lexicon,
    seed: HashSeed,
    map: Map,
    /// The members of all patterns, and the memory reservation for them and the map.
    members: Mutex<(Vec<WordId>, &'a mut Lease)>,
    /// If there is one, only the patterns of its added words are inserted.
    difference: Option<&'a Difference>,
}

impl<'a> PatternBuilder<'a> {
    /// Starts from some patterns and their members, which `lease` covers.
    pub fn new(
        lexicon: &'a Lexicon,
        seed: HashSeed,
        (map, members): (Map, Vec<WordId>),
        difference: Option<&'a Difference>,
        lease: &'a mut Lease,
    ) -> Self {
        Self { lexicon, seed, map, members: Mutex::new((members, lease)), difference }
    }

    pub fn finish(self) -> (Map, Vec<WordId>) {
        let (mut members, lease) = self.members.into_inner();
        lease.shrink((members.capacity() - members.len()) * size_of::<WordId>());
        members.shrink_to_fit();
        (self.map, members)
    }

    /// Inserts the patterns that these words share. They are in order and all of one length, so
    /// that only the hashes of one length are in memory at a time.
    pub fn insert_words(
        &self,
        ids: &[WordId],
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<(), Interrupted> {
        let Some(letters) = ids.first().map(|&id| self.lexicon.letter_count(id)) else {
            return Ok(());
        };
        let words = &self.lexicon.words;
        let columns = letters + usize::from(words.rules().anagram);
        let _hashes = budget.lease(ids.len() * columns * size_of::<u32>())?;
        let blocks = ids.par_chunks(BLOCK / columns);
        let blocks: Vec<_> = blocks.map(|ids| hash_block(words, ids, columns, self.seed)).collect();
        (0..columns).into_par_iter().try_for_each(|position| {
            cancel.check()?;
            let _candidates = budget.lease(ids.len() * 16)?;
            let column = blocks.iter().flat_map(|block| {
                let rows = block.len() / columns;
                block[position * rows..][..rows].iter().copied()
            });
            let candidates = candidates(ids, column, position == letters);
            let alphabet = words.alphabet();
            let pattern = |hash| Pattern::new(letters, position, hash);
            if position == letters {
                self.insert_column(&candidates, pattern, |id| {
                    alphabet.sorted_letters(words.word(id))
                })
            } else {
                self.insert_column(&candidates, pattern, |id| {
                    alphabet.around(words.word(id), position)
                })
            }
        })
    }

    /// Splits the words of each hash by their true pattern, which is `text`, and inserts each set
    /// that is large enough.
    fn insert_column<T: Eq>(
        &self,
        candidates: &[u64],
        pattern: impl Fn(u32) -> Pattern,
        text: impl Fn(WordId) -> T,
    ) -> Result<(), Interrupted> {
        let (mut found, mut members, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for run in candidates.chunk_by(|a, b| a >> 32 == b >> 32) {
            let pattern = pattern((run[0] >> 32) as u32);
            rest.clear();
            rest.extend(run.iter().map(|&candidate| WordId(candidate as u32)));
            while rest.len() >= pattern.min_members() {
                let (start, first) = (members.len(), (rest.len() > 1).then(|| text(rest[0])));
                members.push(rest.remove(0));
                members.extend(rest.extract_if(.., |&mut id| Some(text(id)) == first));
                let alike = &members[start..];
                if alike.len() >= pattern.min_members() && self.is_wanted(alike) {
                    found.push((pattern, Members { start: start as u32, len: alike.len() as u32 }));
                } else {
                    members.truncate(start);
                }
            }
        }

        let offset = {
            let (all, lease) = &mut *self.members.lock();
            lease.grow(found.len() * PATTERN_BYTES)?;
            lease.reserve(all, members.len())?;
            all.extend_from_slice(&members);
            (all.len() - members.len()) as u32
        };
        for (pattern, own) in found {
            let is_same = |id| text(id) == text(own.of(&members)[0]);
            self.insert(pattern, Members { start: own.start + offset, ..own }, is_same);
        }
        Ok(())
    }

    fn is_wanted(&self, members: &[WordId]) -> bool {
        self.difference.is_none_or(|it| members.iter().any(|&id| it.is_added(id)))
    }

    /// Takes the place of the same pattern, which had fewer members, or else the first free place.
    fn insert(&self, mut pattern: Pattern, members: Members, is_same: impl Fn(WordId) -> bool) {
        loop {
            match self.map.entry(pattern) {
                Entry::Vacant(slot) => return drop(slot.insert(members)),
                Entry::Occupied(mut slot) => {
                    let first = slot.get().of(&self.members.lock().0).first().copied();
                    if first.is_some_and(&is_same) {
                        *slot.get_mut() = members;
                        return;
                    }
                }
            }
            pattern = pattern.next();
        }
    }
}

/// Sorts words by their hashes, as the hash above the id in one number. Unless `keep_all` is set, it
/// leaves out most of those whose hash no other word has.
fn candidates(
    ids: &[WordId],
    hashes: impl Iterator<Item = u32> + Clone,
    keep_all: bool,
) -> Vec<u64> {
    let repeats = (!keep_all).then(|| RepeatFilter::among(hashes.clone(), ids.len()));
    let (mut candidates, mut ids) = (Vec::new(), ids.iter());
    hashes.for_each(|hash| {
        let id = ids.next().filter(|_| repeats.as_ref().is_none_or(|it| it.may_hold(hash)));
        candidates.extend(id.map(|&id| u64::from(hash) << 32 | u64::from(id.0)));
    });
    candidates.sort_unstable();
    candidates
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
