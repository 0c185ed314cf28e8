//! What a list's language counts as one letter, and as the same letter.

use std::{collections::BTreeMap, iter};

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::limits::{self, LimitExceeded, at_most};

/// A value can join the character beside it into another key, as a lone accent does, so folding is
/// repeated. A word that still changes on the last of this many passes is invalid.
pub const MAX_FOLD_PASSES: usize = 4;

/// Splits words into letters, and folds them. In the default, each grapheme cluster is a letter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alphabet {
    /// Runs of characters that are one letter, in order and without repeats.
    digraphs: Vec<String>,
    folds: BTreeMap<String, String>,
    turkic_case: bool,
    /// If there is one, a letter is whatever stands between two of these, and there are no digraphs.
    pub(super) separator: Option<char>,
    /// The bytes in the longest of the [`Alphabet::strings`].
    longest: usize,
}

/// Why a text is not a valid word.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum WordError {
    #[error("is blank")]
    Blank,
    #[error("is {0} bytes long, over the limit of {limit}", limit = limits::WORD_BYTES)]
    TooLong(usize),
    #[error("holds the control character U+{:04X}", u32::from(*.0))]
    Control(char),
    #[error("keeps changing under the folds of the list's alphabet")]
    EndlessFolds,
}

impl Alphabet {
    /// Checks only the sizes. An alphabet from a client must pass [`Alphabet::check`] too.
    pub fn new(
        mut digraphs: Vec<String>,
        folds: BTreeMap<String, String>,
        turkic_case: bool,
    ) -> Result<Self, LimitExceeded> {
        digraphs.sort_unstable();
        digraphs.dedup();
        digraphs.shrink_to_fit();
        at_most(limits::ALPHABET_ENTRIES, "letters in the alphabet", digraphs.len())?;
        at_most(limits::ALPHABET_ENTRIES, "folds in the alphabet", folds.len())?;
        let alphabet = Self { digraphs, folds, turkic_case, ..Self::default() };
        let longest = alphabet.strings().map(str::len).max().unwrap_or(0);
        at_most(limits::LETTER_BYTES, "bytes in a string of the alphabet", longest)?;
        Ok(Self { longest, ..alphabet })
    }

    pub fn digraphs(&self) -> &[String] {
        &self.digraphs
    }

    pub fn folds(&self) -> &BTreeMap<String, String> {
        &self.folds
    }

    pub fn turkic_case(&self) -> bool {
        self.turkic_case
    }

    pub fn separator(&self) -> Option<char> {
        self.separator
    }

    /// The bytes between one letter of a word and the next.
    #[inline]
    pub fn gap(&self) -> usize {
        self.separator.map_or(0, char::len_utf8)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.digraphs.is_empty()
            && self.folds.is_empty()
            && !self.turkic_case
            && self.separator.is_none()
    }

    /// The digraphs, then each fold's key and value.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        let folds = self.folds.iter().flat_map(|(key, value)| [key, value]);
        self.digraphs.iter().chain(folds).map(String::as_str)
    }

    /// Whether `word` needs no splitting, because each of its bytes is a letter.
    #[inline]
    pub fn is_bytewise(&self, word: &str) -> bool {
        self.digraphs.is_empty() && self.separator.is_none() && word.is_ascii()
    }

    /// About the most work that it takes to normalize `text` or to split it. A digraph is compared,
    /// and a fold is written, for each character.
    #[inline]
    pub fn work(&self, text: &str) -> usize {
        let is_plain = self.folds.is_empty() && self.is_bytewise(text);
        text.len() * if is_plain { 1 } else { 8 * self.longest.max(1) }
    }

    /// The first letter of `word`, and the rest from the next letter on.
    #[inline]
    pub fn split_first<'a>(&self, word: &'a str) -> Option<(&'a str, &'a str)> {
        if let Some(separator) = self.separator {
            return word.split_once(separator).or((!word.is_empty()).then_some((word, "")));
        }
        let len = if self.digraphs.is_empty() { cluster_len(word) } else { self.letter_len(word) };
        (len > 0).then(|| word.split_at(len))
    }

    /// The length of the longest digraph that starts `word` and ends on a whole cluster, or else
    /// of the first cluster.
    #[inline(never)]
    fn letter_len(&self, word: &str) -> usize {
        let mut cluster_end = cluster_len(word);
        // `matching` holds the digraphs that start with the bytes so far, and the shortest is first.
        let (mut len, mut matching) = (cluster_end, &self.digraphs[..]);
        for (at, byte) in word.bytes().enumerate() {
            let compare = |digraph: &String| digraph.as_bytes().get(at).cmp(&Some(&byte));
            if matching.first().is_some_and(|first| compare(first).is_lt()) {
                matching = &matching[matching.partition_point(|it| compare(it).is_lt())..];
            }
            if matching.last().is_some_and(|last| compare(last).is_gt()) {
                matching = &matching[..matching.partition_point(|it| compare(it).is_le())];
            }
            let Some(shortest) = matching.first() else { break };
            if shortest.len() == at + 1 {
                while cluster_end < shortest.len() {
                    cluster_end += cluster_len(&word[cluster_end..]);
                }
                if cluster_end == shortest.len() {
                    len = cluster_end;
                }
            }
        }
        len
    }

    /// Replaces the clusters of `word` that have a fold, and puts the result in NFC.
    pub(super) fn fold(&self, word: &mut String) -> Result<(), WordError> {
        for _ in 0..MAX_FOLD_PASSES {
            if !self.folds_any(word) {
                return Ok(());
            }
            // Folds can make a word 32 times longer, so one that is far too long is not finished.
            let mut folded = String::new();
            for cluster in clusters(word) {
                folded.push_str(self.folds.get(cluster).map_or(cluster, String::as_str));
                if folded.len() > 4 * limits::WORD_BYTES {
                    return Err(WordError::TooLong(folded.len().max(word.len())));
                }
            }
            word.clear();
            word.extend(folded.nfc());
        }
        Err(WordError::EndlessFolds)
    }

    /// Trims each letter of `word`, and joins those that are not empty by one separator. Returns
    /// `None` if that would change nothing.
    #[inline]
    pub(super) fn rejoined(&self, word: &str) -> Option<String> {
        let separator = self.separator.filter(|_| !word.is_empty())?;
        let is_tidy =
            |letter: &str| !letter.is_empty() && letter.trim_matches(is_padding) == letter;
        (!word.split(separator).all(is_tidy)).then(|| {
            let mut joined = String::new();
            let letters = word.split(separator).map(|letter| letter.trim_matches(is_padding));
            self.join(letters, &mut joined);
            joined
        })
    }

    /// Sets `word` to those of `parts` that are not empty, with any separator between them.
    pub fn join<'a>(&self, parts: impl IntoIterator<Item = &'a str>, word: &mut String) {
        word.clear();
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            word.extend(self.separator.filter(|_| !word.is_empty()));
            word.push_str(part);
        }
    }

    #[inline]
    pub(super) fn folds_any(&self, word: &str) -> bool {
        !self.folds.is_empty() && clusters(word).any(|cluster| self.folds.contains_key(cluster))
    }
}

pub(super) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}

/// Two such characters in a row are always two clusters.
fn stands_alone(c: char) -> bool {
    matches!(c, ' '..='\u{2FF}' | '\u{370}'..='\u{482}' | '\u{4E00}'..='\u{9FFF}' | '가'..='힣')
}

/// The length of the first grapheme cluster, or 0 if `text` is empty.
#[inline]
pub(super) fn cluster_len(text: &str) -> usize {
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if stands_alone(first) && chars.next().is_none_or(stands_alone) => {
            first.len_utf8()
        }
        _ => text.graphemes(true).next().map_or(0, str::len),
    }
}

fn clusters(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let (cluster, rest) = text.split_at(cluster_len(text));
        text = rest;
        (!cluster.is_empty()).then_some(cluster)
    })
}
