//! Gathers raw words, in any order, into a [`WordSet`].

use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use super::{Entry, Rules, SetBuilder, Size, WordError, WordSet, normal_form::word_and_spelling};
use crate::{
    limits::LimitExceeded,
    memory::{Budget, Lease, OutOfMemory},
    scheduler::work::Interrupted,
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
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

impl CollectError {
    pub(super) fn bad_word(position: u64, raw: &str, problem: WordError) -> Self {
        Self::BadWord { position, start: raw.chars().take(32).collect(), problem }
    }
}

/// How many of the given words were left out of a list.
#[derive(Clone, Copy, Default)]
pub struct Dropped {
    pub duplicates: u64,
    pub blanks: u64,
}

/// Where an entry is in the collector's text: its word, and then any other spelling.
struct Record {
    /// The word's first eight bytes, which settle most comparisons without a look at the text.
    head: u64,
    start: u32,
    word_len: u16,
    spelling_len: u16,
    rarity: u32,
}

impl Record {
    #[inline]
    fn entry<'a>(&self, text: &'a str) -> Entry<'a> {
        let (word, rest) = text[self.start as usize..].split_at(self.word_len.into());
        let spelling =
            if self.spelling_len == 0 { word } else { &rest[..self.spelling_len.into()] };
        Entry { word, spelling, rarity: self.rarity }
    }

    #[inline]
    fn word<'a>(&self, text: &'a str) -> &'a [u8] {
        &text.as_bytes()[self.start as usize..][..self.word_len.into()]
    }
}

/// Normalizes words as they arrive, then sorts them and drops the repeats.
pub struct Collector {
    rules: Rules,
    text: Vec<u8>,
    records: Vec<Record>,
    blanks: u64,
    buffers: [String; 2],
    budget: Arc<Budget>,
    lease: Lease,
}

impl Collector {
    pub fn new(rules: Rules, budget: &Arc<Budget>) -> Result<Self, OutOfMemory> {
        let (text, records, blanks, buffers) = Default::default();
        let (lease, budget) = (budget.lease(0)?, budget.clone());
        Ok(Self { rules, text, records, blanks, buffers, budget, lease })
    }

    pub fn add(&mut self, raw: &str, rarity: u32) -> Result<(), CollectError> {
        let entry = match word_and_spelling(raw, &self.rules, &mut self.buffers) {
            Ok((word, spelling)) => Entry { word, spelling, rarity },
            Err(WordError::Blank) => {
                self.blanks += 1;
                return Ok(());
            }
            Err(problem) => {
                let position = self.records.len() as u64 + self.blanks;
                return Err(CollectError::bad_word(position, raw, problem));
            }
        };
        let (word, spelling) = (entry.word.as_bytes(), entry.other_spelling().as_bytes());
        let (start, bytes) = (self.text.len(), word.len() + spelling.len());
        Size { entries: self.records.len() + 1, bytes: start + bytes }.check_limits()?;
        self.lease.reserve(&mut self.records, 1)?;
        self.lease.reserve(&mut self.text, bytes)?;
        let head = (0..8).fold(0, |head, at| head << 8 | u64::from(*word.get(at).unwrap_or(&0)));
        let (word_len, spelling_len) = (word.len() as u16, spelling.len() as u16);
        self.records.push(Record { head, start: start as u32, word_len, spelling_len, rarity });
        self.text.extend_from_slice(word);
        self.text.extend_from_slice(spelling);
        Ok(())
    }

    pub fn finish(self) -> Result<(WordSet, Dropped), OutOfMemory> {
        let Self { rules, text, mut records, blanks, budget, lease: _lease, .. } = self;
        let text = str::from_utf8(&text).expect("only whole words are appended");
        let by_word = |a: &Record, b: &Record| {
            a.head.cmp(&b.head).then_with(|| a.word(text).cmp(b.word(text)))
        };
        let by_spelling = |a: &Record, b: &Record| {
            by_word(a, b).then_with(|| a.entry(text).spelling.cmp(b.entry(text).spelling))
        };
        let sent = records.len();
        records.par_sort_unstable_by(|a, b| by_spelling(a, b).then(a.rarity.cmp(&b.rarity)));
        records.dedup_by(|a, b| by_spelling(a, b).is_eq());
        if rules.keep_spellings {
            for spellings in records.chunk_by_mut(|a, b| by_word(a, b).is_eq()) {
                spellings.sort_by_cached_key(|record| record.entry(text).rank());
            }
        }

        let bytes = records.iter().map(|it| usize::from(it.word_len + it.spelling_len)).sum();
        let mut builder = SetBuilder::new(rules, Size { entries: records.len(), bytes }, &budget)?;
        records.iter().for_each(|record| builder.push(record.entry(text)));
        Ok((builder.finish(None), Dropped { duplicates: (sent - records.len()) as u64, blanks }))
    }
}
