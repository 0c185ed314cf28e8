//! Finds words by their text or their length, and knows the list's letters.

use std::hash::BuildHasher;

use foldhash::{HashSet, fast::RandomState};
use hashbrown::HashTable;
use rayon::prelude::*;

use super::rows::Rows;
use crate::{
    memory::{Lease, OutOfMemory},
    word::{WordId, WordSet, letter_count, letters},
};

pub struct Lexicon {
    pub words: WordSet,
    hasher: RandomState,
    by_text: HashTable<WordId>,
    letter_counts: Vec<u16>,
    by_letter_count: Rows,
    alphabet: Vec<Box<str>>,
}

impl Lexicon {
    pub fn build(words: WordSet, lease: &mut Lease) -> Result<Self, OutOfMemory> {
        let hasher = RandomState::default();
        lease.grow((words.len() * 8 / 7 + 1).next_power_of_two() * (size_of::<WordId>() + 1))?;
        let mut letter_counts = lease.filled(0, words.len())?;
        let (by_text, alphabet) = rayon::join(
            || {
                let hash = |&id: &WordId| {
                    let (len, padded) = words.padded(id);
                    short_key(len, padded).map_or_else(
                        || hasher.hash_one(words.bytes(id)),
                        |key| hasher.hash_one(key),
                    )
                };
                let mut by_text = HashTable::with_capacity(words.len());
                for id in words.ids() {
                    by_text.insert_unique(hash(&id), id, hash);
                }
                by_text
            },
            || {
                let counts = letter_counts.par_iter_mut().zip(words.ids());
                counts.for_each(|(count, id)| *count = letter_count(words.word(id)) as u16);
                alphabet(&words, &letter_counts, lease)
            },
        );
        let longest = letter_counts.iter().max().map_or(0, |&count| usize::from(count));
        let by_letter_count = Rows::build(longest + 1, lease, |rows| {
            words.ids().for_each(|id| rows.push(letter_counts[id as usize].into(), id));
        })?;
        Ok(Self { words, hasher, by_text, letter_counts, by_letter_count, alphabet: alphabet? })
    }

    pub fn find(&self, text: &[u8]) -> Option<WordId> {
        let mut padded = [0; 16];
        if let Some(start) = padded[..15].get_mut(..text.len()) {
            start.copy_from_slice(text);
            return self.find_short(short_key(text.len(), &padded)?);
        }
        self.by_text.find(self.hasher.hash_one(text), |&id| self.words.bytes(id) == text).copied()
    }

    /// Finds the first `len` bytes of `buffer`. Whatever follows them saves a copy.
    #[inline]
    pub fn find_at_start(&self, buffer: &[u8], len: usize) -> Option<WordId> {
        match buffer.first_chunk().and_then(|padded| short_key(len, padded)) {
            Some(key) => self.find_short(key),
            None => self.find(&buffer[..len]),
        }
    }

    #[inline]
    fn find_short(&self, key: u128) -> Option<WordId> {
        let is_it = |&id: &WordId| {
            let (len, padded) = self.words.padded(id);
            short_key(len, padded) == Some(key)
        };
        self.by_text.find(self.hasher.hash_one(key), is_it).copied()
    }

    #[inline]
    pub fn letter_count(&self, id: WordId) -> usize {
        self.letter_counts[id as usize].into()
    }

    pub fn longest(&self) -> usize {
        self.by_letter_count.len() - 1
    }

    /// The words of this many letters, alphabetically.
    pub fn with_letters(&self, count: usize) -> &[WordId] {
        if count <= self.longest() { self.by_letter_count.row(count as u32) } else { &[] }
    }

    pub fn alphabet(&self) -> &[Box<str>] {
        &self.alphabet
    }
}

/// A word of up to 15 bytes and its length as one number, which hashes and compares with no loop.
#[inline]
fn short_key(len: usize, padded: &[u8; 16]) -> Option<u128> {
    static MASKS: [u128; 16] = {
        let (mut masks, mut len) = ([0; 16], 0);
        while len < 16 {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    Some(u128::from_le_bytes(*padded) & MASKS.get(len)? | (len as u128) << 120)
}

fn alphabet(
    words: &WordSet,
    letter_counts: &[u16],
    lease: &mut Lease,
) -> Result<Vec<Box<str>>, OutOfMemory> {
    // Nearly every letter is one character, and a flag for each is far quicker than hashing.
    let mut is_letter = Vec::new();
    let mut clusters = HashSet::default();
    let cost = |letter: &str| letter.len() + 3 * size_of::<Box<str>>();
    for (id, &count) in words.ids().zip(letter_counts) {
        let word = words.word(id);
        if word.len() == usize::from(count) || word.chars().count() == usize::from(count) {
            for c in word.chars().map(|c| c as usize) {
                if c >= is_letter.len() {
                    is_letter.resize(c + 1, false);
                }
                is_letter[c] = true;
            }
        } else {
            for letter in letters(word).filter(|&letter| clusters.insert(letter)) {
                lease.grow(cost(letter))?;
            }
        }
    }
    let mut alphabet: Vec<Box<str>> = clusters.into_iter().map(Box::from).collect();
    for c in ('\0'..=char::MAX).take_while(|&c| (c as usize) < is_letter.len()) {
        if is_letter[c as usize] {
            let letter = c.to_string();
            lease.grow(cost(&letter))?;
            alphabet.push(letter.into());
        }
    }
    alphabet.sort_unstable();
    alphabet.dedup();
    Ok(alphabet)
}
