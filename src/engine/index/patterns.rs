//! The DashMap from a pattern, such as h_t, to the words that share it.
//!
//! Most patterns fit only one word (96% of them in Polish), and are left out. A hash only proposes
//! that words share a pattern: their text decides.

use std::sync::Arc;

use dashmap::{DashMap, ReadOnlyView};
use foldhash::fast::RandomState;

use super::{
    difference::Difference,
    lexicon::Lexicon,
    pattern_builder::PatternBuilder,
    split_word::{HashSeed, SplitWord},
};
use crate::{
    engine::{WordId, word::WordSet},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// A pattern's slot in a table that is about two-thirds full.
pub(super) const PATTERN_BYTES: usize = 28;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    letters: u16,
    /// Where the wildcard is. One past the last letter stands for "these letters in any order".
    position: u16,
    /// A pattern whose hash is taken by another moves on to the next free value.
    hash: u32,
}

impl Pattern {
    pub fn new(letters: usize, position: usize, hash: u32) -> Self {
        Self { letters: letters as u16, position: position as u16, hash }
    }

    pub fn next(self) -> Self {
        Self { hash: self.hash.wrapping_add(1), ..self }
    }

    pub fn is_anagram(self) -> bool {
        self.position == self.letters
    }

    /// The fewest words for which it is kept. No lookup of a candidate word could stand in for a
    /// class of anagrams, so all of those stay.
    pub fn min_members(self) -> usize {
        if self.is_anagram() { 1 } else { 2 }
    }
}

/// Where a pattern's words are in the array that holds those of all patterns.
#[derive(Clone, Copy)]
pub(super) struct Members {
    pub start: u32,
    pub len: u32,
}

impl Members {
    #[inline]
    pub fn of(self, all: &[WordId]) -> &[WordId] {
        &all[self.start as usize..][..self.len as usize]
    }
}

pub(super) type Map = DashMap<Pattern, Members, RandomState>;

/// The map of every pattern that two or more words share, read-only once it is filled.
pub struct Patterns {
    pub seed: HashSeed,
    /// An entry with no members is a tombstone. It keeps the way open to a pattern that moved past it.
    map: ReadOnlyView<Pattern, Members, RandomState>,
    members: Vec<WordId>,
}

impl Patterns {
    pub fn build(
        lexicon: &Lexicon,
        seed: HashSeed,
        budget: &Arc<Budget>,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let builder = PatternBuilder::new(lexicon, seed, Default::default(), None, lease);
        for letters in 1..=lexicon.longest() {
            builder.insert_words(lexicon.with_letters(letters), budget, cancel)?;
        }
        let (map, members) = builder.finish();
        Ok(Self { seed, map: map.into_read_only(), members })
    }

    /// The patterns of a later version, which has this `lexicon`.
    pub(super) fn derive(
        &self,
        lexicon: &Lexicon,
        difference: &Difference,
        budget: &Arc<Budget>,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let survivors = self.renumbered(difference, lease)?;
        let builder = PatternBuilder::new(lexicon, self.seed, survivors, Some(difference), lease);
        let mut near = difference.neighborhood();
        near.sort_by_key(|&id| lexicon.letter_count(id));
        for ids in near.chunk_by(|&a, &b| lexicon.letter_count(a) == lexicon.letter_count(b)) {
            builder.insert_words(ids, budget, cancel)?;
        }
        let (map, members) = builder.finish();
        Ok(Self { seed: self.seed, map: map.into_read_only(), members })
    }

    /// Copies the patterns that the survivors still share, with their new ids.
    fn renumbered(
        &self,
        difference: &Difference,
        lease: &mut Lease,
    ) -> Result<(Map, Vec<WordId>), Interrupted> {
        lease.grow(self.map.len() * PATTERN_BYTES)?;
        let (map, mut all) = (self.map.clone().into_inner(), Vec::new());
        // The spare room is for the patterns of the added words.
        lease.reserve(&mut all, self.members.len() + self.members.len() / 16)?;
        map.retain(|pattern, members| {
            let start = all.len();
            all.extend(members.of(&self.members).iter().filter_map(|&id| difference.new_id(id)));
            if all.len() - start < pattern.min_members() {
                all.truncate(start);
            }
            *members = Members { start: start as u32, len: (all.len() - start) as u32 };
            members.len > 0 || self.map.contains_key(&pattern.next())
        });
        map.shrink_to_fit();
        lease.shrink((self.map.len() - map.len()) * PATTERN_BYTES);
        Ok((map, all))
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
        while let Some(members) = self.map.get(&pattern).map(|it| it.of(&self.members)) {
            if members.first().is_some_and(|&first| fits(first)) {
                return members;
            }
            pattern = pattern.next();
        }
        &[]
    }

    /// Sets of words that are all one move apart, each in alphabetical order. No pair is in two.
    pub fn cliques(&self) -> impl Iterator<Item = &[WordId]> {
        self.map.values().filter(|members| members.len > 1).map(|it| it.of(&self.members))
    }
}
