//! Gathers raw words, in any order, into a [`WordSet`].

use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use super::{Rules, WordError, WordSet, normalize};
use crate::{
    limits::{self, LimitExceeded, at_most},
    memory::{Budget, Lease, OutOfMemory},
};

/// Why a word could not be added to a list.
#[derive(Debug, thiserror::Error)]
pub enum CollectError {
    #[error("word {position} of the list (counting from 0), {start:?}, {problem}")]
    BadWord { position: u64, start: String, problem: WordError },
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// How many of the given words were left out of a list.
#[derive(Clone, Copy, Default)]
pub struct Dropped {
    pub duplicates: u64,
    pub blanks: u64,
}

struct Entry {
    /// The first eight bytes, which settle most comparisons without a look at the text.
    head: u64,
    start: u32,
    len: u32,
    rarity: u32,
}

/// Normalizes words as they arrive, then sorts them and drops the repeats.
pub struct Collector {
    rules: Rules,
    text: Vec<u8>,
    entries: Vec<Entry>,
    blanks: u64,
    buffer: String,
    budget: Arc<Budget>,
    lease: Lease,
}

impl Collector {
    pub fn new(rules: Rules, budget: &Arc<Budget>) -> Result<Self, OutOfMemory> {
        let (text, entries, blanks, buffer) = Default::default();
        let (lease, budget) = (budget.lease(0)?, budget.clone());
        Ok(Self { rules, text, entries, blanks, buffer, budget, lease })
    }

    pub fn add(&mut self, raw: &str, rarity: u32) -> Result<(), CollectError> {
        let word = match normalize(raw, &self.rules, &mut self.buffer) {
            Ok(word) => word.as_bytes(),
            Err(WordError::Blank) => {
                self.blanks += 1;
                return Ok(());
            }
            Err(problem) => {
                let position = self.entries.len() as u64 + self.blanks;
                let start = raw.chars().take(32).collect();
                return Err(CollectError::BadWord { position, start, problem });
            }
        };
        at_most(limits::LIST_WORDS, "words in the list", self.entries.len() + 1)?;
        at_most(limits::LIST_BYTES, "bytes in the list", self.text.len() + word.len())?;
        self.lease.reserve(&mut self.entries, 1)?;
        self.lease.reserve(&mut self.text, word.len())?;
        let head = (0..8).fold(0, |head, at| head << 8 | u64::from(*word.get(at).unwrap_or(&0)));
        let (start, len) = (self.text.len() as u32, word.len() as u32);
        self.entries.push(Entry { head, start, len, rarity });
        self.text.extend_from_slice(word);
        Ok(())
    }

    pub fn finish(mut self) -> Result<(WordSet, Dropped), OutOfMemory> {
        let text = str::from_utf8(&self.text).expect("only whole words are appended");
        let span = |entry: &Entry| entry.start as usize..(entry.start + entry.len) as usize;
        let key = |entry: &Entry| (entry.head, &text.as_bytes()[span(entry)], entry.rarity);
        self.entries
            .par_sort_unstable_by(|a, b| a.head.cmp(&b.head).then_with(|| key(a).cmp(&key(b))));
        let sent = self.entries.len();
        self.entries.dedup_by(|a, b| a.head == b.head && text[span(a)] == text[span(b)]);

        let count = self.entries.len();
        let bytes = self.entries.iter().map(|entry| entry.len as usize).sum();
        let words = self.entries.iter().map(|entry| (&text[span(entry)], entry.rarity));
        let set = WordSet::from_sorted(self.rules, words, (count, bytes), &self.budget)?;
        Ok((set, Dropped { duplicates: (sent - count) as u64, blanks: self.blanks }))
    }
}
