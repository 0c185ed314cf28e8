//! A word split into letters, with running hashes from both ends, so that the hash of any of its
//! patterns costs one multiplication however long the word is.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::engine::word::Alphabet;

/// The key of the pattern hash. It is random for each list, so that nobody can prepare words whose hashes collide.
#[derive(Clone, Copy)]
pub struct HashSeed([u64; 3]);

impl HashSeed {
    pub fn random() -> Self {
        let random = std::hash::RandomState::new();
        Self([0, 1, 2].map(|n| random.hash_one(n) | 1))
    }

    /// Gives every pattern the same hash.
    #[cfg(test)]
    pub fn colliding() -> Self {
        Self([0; 3])
    }

    #[inline]
    fn mix(self, state: u64, value: u64) -> u64 {
        let product = u128::from(state ^ value) * u128::from(self.0[2]);
        (product >> 64) as u64 ^ product as u64
    }
}

/// The letter boundaries and prefix and suffix hashes of one word at a time.
#[derive(Default)]
pub struct SplitWord {
    /// Each has one entry more than the word has letters: entry `n` is about the cut before letter `n`.
    cuts: Vec<usize>,
    before: Vec<u64>,
    after: Vec<u64>,
    codes: Vec<u64>,
    /// The bytes of the separator, which is taken to follow the last letter too.
    gap: usize,
}

impl SplitWord {
    pub fn set(&mut self, word: &str, alphabet: &Alphabet, seed: HashSeed) {
        self.codes.clear();
        self.cuts.clear();
        self.gap = alphabet.gap();
        if alphabet.is_bytewise(word) {
            self.codes.extend(word.bytes().map(u64::from));
            self.cuts.extend(0..=word.len());
        } else {
            self.cuts.push(0);
            for letter in alphabet.split(word) {
                self.cuts.push(self.cuts[self.codes.len()] + letter.len() + self.gap);
                self.codes.push(match letter.len() {
                    ..=8 => letter.bytes().fold(0, |code, byte| code << 8 | u64::from(byte)),
                    _ => FixedState::with_seed(seed.0[0]).hash_one(letter),
                });
            }
        }
        let count = self.codes.len();
        self.before.resize(count + 1, 0);
        self.after.resize(count + 1, 0);
        let [mut before, mut after, _] = seed.0;
        (self.before[0], self.after[count]) = (before, after);
        for (front, back) in (0..count).zip((0..count).rev()) {
            (before, after) =
                (seed.mix(before, self.codes[front]), seed.mix(after, self.codes[back]));
            (self.before[front + 1], self.after[back]) = (before, after);
        }
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// The text of `word` before letter `from`, and from letter `to` on, with no separator at the cuts.
    pub fn around<'a>(&self, word: &'a str, from: usize, to: usize) -> (&'a str, &'a str) {
        let before = &word[..self.cuts[from].saturating_sub(self.gap)];
        (before, word.get(self.cuts[to]..).unwrap_or_default())
    }

    /// The hash of the pattern that has one wildcard in place of the letters `from..to`.
    #[inline]
    pub fn pattern_hash(&self, from: usize, to: usize, seed: HashSeed) -> u32 {
        seed.mix(self.before[from], self.after[to]) as u32
    }

    /// The same for every order of the same letters.
    pub fn anagram_hash(&self, seed: HashSeed) -> u32 {
        let scrambled =
            self.codes.iter().map(|&code| seed.mix(seed.mix(seed.0[0], code), seed.0[1]));
        scrambled.fold(0, u64::wrapping_add) as u32
    }
}
