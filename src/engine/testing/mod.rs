//! Lists for the engine's tests to work on.

mod fixture;
mod reference;

use std::sync::Arc;

use fastrand::Rng;
pub use fixture::{Fixture, TextFilter, Warmth, variant};
pub use reference::Reference;

use crate::{
    engine::{
        WordId,
        index::{HashSeed, Index},
        word::{Alphabet, Collector, Rules, WordSet},
    },
    memory::{Budget, Lease},
    scheduler::work::CancelFlag,
};

pub fn budget() -> Arc<Budget> {
    Budget::new(4 << 30)
}

pub fn lease() -> Lease {
    budget().lease(0).unwrap()
}

/// Spaces separate the digraphs, and the folds, which are written as `ß=ss`.
pub fn alphabet(digraphs: &str, folds: &str, turkic_case: bool) -> Alphabet {
    let folds = folds.split_whitespace().map(|fold| fold.split_once('=').unwrap());
    let folds = folds.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    Alphabet::new(digraphs.split_whitespace().map(str::to_owned).collect(), folds, turkic_case)
        .unwrap()
}

pub fn word_set<'a>(words: impl IntoIterator<Item = (&'a str, u32)>, rules: Rules) -> WordSet {
    let mut collector = Collector::new(rules, &budget()).unwrap();
    words.into_iter().for_each(|(word, rarity)| collector.add(word, rarity).unwrap());
    collector.finish().unwrap().0
}

pub fn index(words: &[String], rules: Rules) -> Index {
    rated_index(words.iter().map(|word| (word.as_str(), 0)), rules)
}

pub fn rated_index<'a>(words: impl IntoIterator<Item = (&'a str, u32)>, rules: Rules) -> Index {
    build(word_set(words, rules), HashSeed::random())
}

fn build(words: WordSet, seed: HashSeed) -> Index {
    Index::build(words, seed, &budget(), &CancelFlag::default()).unwrap()
}

pub fn texts(index: &Index, ids: &[WordId]) -> Vec<String> {
    ids.iter().map(|&id| index.words().word(id).to_owned()).collect()
}

pub fn han(n: u32) -> char {
    char::from_u32(0x4E00 + n).unwrap()
}

/// Each word is one move from the next, and from no other.
pub fn chain(count: u32) -> Vec<String> {
    (0..count).map(|n| format!("{}{}", han(n.div_ceil(2)), han(n / 2))).collect()
}

/// Every word of this length over these letters.
pub fn every_word(letters: &str, length: usize) -> Vec<String> {
    (0..length).fold(vec![String::new()], |words, _| {
        words.iter().flat_map(|word| letters.chars().map(move |c| format!("{word}{c}"))).collect()
    })
}

/// A small random list, with the engine's index of it and the reference's.
pub struct Sample {
    pub index: Index,
    pub reference: Reference,
    pub random: Rng,
    letters: Vec<String>,
    separator: String,
    longest: usize,
}

impl Sample {
    /// Seeds go through every pairing of rules and scripts, and of every 60, 20 have
    /// digraphs and 20 a separator. Some force all hashes to collide.
    pub fn new(seed: u64) -> Self {
        // These digraphs overlap, so a move can change how the rest of a word splits.
        let alphabet = match (seed / 20 % 3, seed / 4 % 5) {
            (0, _) => Alphabet::default(),
            (2, script) => {
                alphabet("", "", false).with_separator([" ", "·"][script as usize % 2]).unwrap()
            }
            (_, 0) => alphabet("ab bc *c", "ä=a ı=b", true),
            (_, 1) => alphabet("aa aab bab", "ä=a", false),
            _ => alphabet("ee eé eक 가가 x🇦 xx 一丁", "", false),
        };
        let rules = Rules {
            add_or_drop_letter: seed & 1 > 0,
            anagram: seed & 2 > 0,
            alphabet,
            ..Rules::default()
        };
        let spaced = |letters: &str| letters.split(' ').map(str::to_owned).collect();
        let (mut letters, longest, count): (Vec<String>, _, _) = match seed / 4 % 5 {
            0 => (spaced("a b c *"), 4, 120),
            1 => (spaced("a b"), 7, 110),
            2 => (spaced("e é 가 क का 👩‍👩‍👧"), 3, 80),
            // Flag halves pair up, so a move can change how its neighbors split into letters.
            3 => (spaced("🇦 🇧 x"), 6, 100),
            // Enough letters for patterns that are kept as groups.
            _ => ((0..48).map(|n| han(n).to_string()).collect(), 2, 60),
        };
        let separator = rules.alphabet.separator().map(String::from).unwrap_or_default();
        if !separator.is_empty() {
            // Without the separator, this letter would be the first two.
            letters.push(letters[..2].concat());
        }
        let mut random = Rng::with_seed(seed);
        let mut words: Vec<_> = (0..count)
            .map(|_| random_word(&letters, longest, &mut random).join(&separator))
            .collect();
        if letters.len() > 32 {
            for (fixed, letter) in letters[..2]
                .iter()
                .flat_map(|fixed| letters.iter().map(move |letter| (fixed, letter)))
            {
                let pair =
                    [format!("{fixed}{separator}{letter}"), format!("{letter}{separator}{fixed}")];
                words.extend(pair.into_iter().filter(|_| random.u8(..8) > 0));
            }
        }
        for (key, value) in rules.alphabet.folds() {
            words
                .iter_mut()
                .step_by(3)
                .for_each(|word| *word = word.replace(value, &key.to_uppercase()));
        }
        let words: Vec<_> = words.iter().map(|word| (word.as_str(), random.u32(..4))).collect();
        let hashing =
            if seed.is_multiple_of(7) { HashSeed::colliding() } else { HashSeed::random() };
        let index = build(word_set(words.clone(), rules.clone()), hashing);
        let reference = Reference::new(&words, rules);
        Self { index, reference, random, letters, separator, longest }
    }

    /// The same words in a list that keeps spellings, where some have several and some have capitals.
    pub fn spelled_index(&mut self) -> Index {
        let rules = Rules { keep_spellings: true, ..self.reference.rules.clone() };
        let mut spellings = Vec::new();
        for word in self.reference.rarities.keys() {
            let all = [word.clone(), word.to_uppercase(), word.replacen('a', "A", 1)];
            let some = all.into_iter().map(|spelling| (spelling, self.random.u32(..6)));
            spellings.extend(some.filter(|(_, rarity)| *rarity < 4));
        }
        rated_index(spellings.iter().map(|(spelling, rarity)| (&**spelling, *rarity)), rules)
    }

    pub fn listed(&mut self) -> String {
        self.random.choice(self.reference.rarities.keys()).unwrap().clone()
    }

    /// As often as not, one that is not in the list.
    pub fn any_word(&mut self) -> String {
        if self.random.bool() {
            self.listed()
        } else {
            random_word(&self.letters, self.longest + 1, &mut self.random).join(&self.separator)
        }
    }

    /// Words to avoid and a greatest rarity. Half of the time there are neither.
    pub fn filter(&mut self) -> TextFilter {
        if self.random.bool() {
            return (Vec::new(), None);
        }
        (
            (0..self.random.u32(..12)).map(|_| self.any_word()).collect(),
            self.random.bool().then_some(2),
        )
    }
}

fn random_word<'a>(letters: &'a [String], longest: usize, random: &mut Rng) -> Vec<&'a str> {
    let length = random.usize(1..=longest).max(random.usize(1..=longest));
    (0..length).map(|_| random.choice(letters).unwrap().as_str()).collect()
}

/// Damages some bytes a little: changes, inserts, removes or repeats a few, or cuts them short.
pub fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.u8(1..4) {
        let at = random.usize(..=bytes.len());
        let span = at..bytes.len().min(at + random.usize(1..6));
        let byte =
            random.choice([0, 1, 0x0A, 0x12, 0x7F, 0x80, 0xFF, random.clone().u8(..)]).unwrap();
        match random.u8(..9) {
            0..3 => bytes[span].iter_mut().take(1).for_each(|old| *old = byte),
            3..5 => bytes.insert(at, byte),
            5..7 => drop(bytes.drain(span)),
            7 => bytes.extend_from_within(span),
            _ => bytes.truncate(at),
        }
    }
}
