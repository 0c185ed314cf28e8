//! Takes the entries that a reader finds: checks and filters them, and counts what is dropped.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use wordladder::{
    Spelling,
    proto::{Alphabet, Rules},
};

use super::{WordFileFlags, Words, flags::RaritySource, sounds};
use crate::cli::input::{
    Strings,
    cells::{respace, trim},
    columns::{Columns, FREQUENCIES, RANKS, WORDS, is_among},
    messages::{Tally, excerpt},
    numbers,
};

const MAX_WORD_BYTES: usize = 1024;
/// This is above the server's 20 million words, since a file may repeat some.
const MAX_ENTRIES: usize = 50_000_000;

/// The refusal to rank by frequencies a file that has none.
#[derive(Debug, thiserror::Error)]
#[error("no column holds frequencies; pass --rarity-from order")]
pub struct NoFrequencies;

/// Builds a list from a reader's entries, and the note that tells the user what became of them.
#[derive(Default)]
pub struct Collector {
    pub flags: WordFileFlags,
    /// Whether this is an exported list, which alone may be empty and brings its own rarities
    /// and rules.
    pub exported: bool,
    pub list: Words,
    pub dropped: Tally,
    unusual: Tally,
    /// How many entries the reader has found, kept or not.
    entries: usize,
    frequencies: Strings,
    /// Whether the numbers are ranks, so that the least is the most common.
    ranked: bool,
    spelling: Spelling,
}

impl Collector {
    pub fn new(flags: WordFileFlags) -> Result<Self> {
        let mut out = Self { flags, ..Self::default() };
        out.set_rules(Rules::default(), Alphabet::default())?;
        Ok(out)
    }

    /// Gives the list the file's own rules and alphabet, and those of the flags.
    pub fn set_rules(&mut self, rules: Rules, alphabet: Alphabet) -> Result<()> {
        (self.list.rules, self.list.alphabet) = self.flags.rules.added_to(rules, alphabet)?;
        self.spelling = self.list.spelling()?;
        Ok(())
    }

    pub fn letter_separator(&self) -> Option<char> {
        self.list.alphabet.separator.chars().next()
    }

    fn has_only_letters(&self, word: &str) -> bool {
        word.split(self.letter_separator().unwrap_or('\n')).all(is_letters)
    }

    /// Picks the column that `--column` names, or the one named for words, or the only `likely` one.
    pub fn word_column(&self, columns: &Columns, likely: &[usize]) -> Result<usize> {
        let advice = "pass --column, --layout lines or --layout words";
        match (&self.flags.column, columns.find(WORDS), likely) {
            (Some(wanted), ..) => columns.get(wanted),
            (_, Some(column), _) | (_, _, &[column]) => Ok(column),
            _ => bail!("no one column holds the words; {advice}; {columns}"),
        }
    }

    /// Picks the column of frequencies in the same way, if `--rarity-from` asks for one.
    pub fn frequency_column(
        &mut self,
        columns: &Columns,
        likely: &[usize],
    ) -> Result<Option<usize>> {
        let advice = "pass --rarity-from COLUMN or --rarity-from order";
        let column = match (&self.flags.rarity_from, columns.find(FREQUENCIES), likely) {
            (None | Some(RaritySource::Order), ..) => return Ok(None),
            (Some(RaritySource::Column(wanted)), ..) => columns.get(wanted)?,
            (_, Some(column), _) | (_, _, &[column]) => column,
            _ => bail!("no one column holds frequencies; {advice}; {columns}"),
        };
        self.ranked = columns.names().get(column).is_some_and(|name| is_among(name, RANKS));
        Ok(Some(column))
    }

    /// Takes the entry on `line` and its frequency, if the file has them.
    pub fn push(&mut self, line: u64, word: &str, frequency: Option<&str>) -> Result<()> {
        self.offer(word, frequency).map(drop).with_context(|| format!("line {line}"))
    }

    /// Takes an entry whose line is not known, and returns whether it was kept.
    pub fn offer(&mut self, word: &str, frequency: Option<&str>) -> Result<bool> {
        self.entries += 1;
        let word = &*respace(trim(word), self.letter_separator().filter(|_| !self.exported));
        // The limit is on the composed word, which is never under a quarter of the size.
        let composed = || word.nfc().map(char::len_utf8).sum::<usize>();
        ensure!(
            word.len() <= MAX_WORD_BYTES
                || word.len() <= 4 * MAX_WORD_BYTES && composed() <= MAX_WORD_BYTES,
            "{} is longer than a word's 1,024 bytes; if it is many words, pass --layout words",
            excerpt(word)
        );
        if let Some(kind) = self.reason_to_skip(word) {
            self.dropped.add(kind, word);
            return Ok(false);
        }
        ensure!(!word.contains(char::is_control), "{} holds a control character", excerpt(word));
        ensure!(self.list.words.len() < MAX_ENTRIES, "a list may have at most 50 million entries");
        if self.flags.wants_frequencies() {
            let frequency = frequency.ok_or(NoFrequencies)?;
            ensure!(numbers::is_number(frequency), "{} is not a number", excerpt(frequency));
            self.frequencies.push_field(frequency);
        }
        if !self.has_only_letters(word) {
            self.unusual.add("word* with a digit, punctuation or a space", word);
        }
        self.list.words.push_field(word);
        Ok(true)
    }

    fn reason_to_skip(&self, word: &str) -> Option<&'static str> {
        let kept_length = || {
            let normal = self.spelling.normalize(word);
            let letters = self.spelling.letters(normal.as_deref().unwrap_or(word)).count();
            self.flags.keep_lengths.iter().any(|lengths| lengths.contains(&letters))
        };
        if word.is_empty() {
            Some("empty cell")
        } else if self.flags.skip_proper_nouns && word.contains(char::is_uppercase) {
            Some("word* with a capital")
        } else if self.flags.skip_non_letters && !self.has_only_letters(word) {
            Some("word* with a non-letter")
        } else if !self.flags.keep_lengths.is_empty() && !kept_length() {
            Some("word* of another length")
        } else {
            None
        }
    }

    /// Sets the rarities, and returns `layout` followed by what was dropped and what looks odd.
    pub fn finish(&mut self, layout: &str) -> Result<String> {
        let (count, Self { dropped, unusual, .. }) = (self.list.words.len(), &*self);
        // A guess may drop two lines of any file, and a quarter of the rest.
        ensure!(
            count == 0 || dropped.maybe_data.saturating_sub(2) * 3 <= self.entries,
            "reading it as {layout} would drop {dropped}, too many to leave to a guess; \
             pass --layout or --column"
        );
        let mut how = format!("{layout}; dropped {dropped}");
        let words = (0..count).map(|at| &self.list.words[at]);
        let likely = sounds::likely_separator(words.clone());
        if let (None, Some(separator)) = (self.letter_separator(), likely) {
            how += &format!(
                "; most words are short pieces, so if each piece is one letter or sound, pass --letter-separator '{separator}'"
            );
        } else if !unusual.is_empty() {
            how += &format!(
                "; kept {unusual}; --skip-non-letters drops such words; --extract can trim them"
            );
        }
        let merged = if self.list.rules.keep_case { 0 } else { merged_by_case(words) };
        if merged > 0 {
            how += &format!("; pass --keep-case to keep apart {merged} that differ only in case");
        }
        match self.flags.rarity_from {
            None => self.list.rarities.resize(count, 0),
            Some(RaritySource::Order) => self.list.rarities = (0..).take(count).collect(),
            Some(_) => self.list.rarities = numbers::rarities(&self.frequencies, self.ranked)?,
        }
        Ok(how)
    }
}

/// How many different entries become another when all are in lower case.
fn merged_by_case<'a>(words: impl Iterator<Item = &'a str> + Clone) -> usize {
    let capitalized = words.clone().filter(|word| word.contains(char::is_uppercase));
    let mut spellings: HashSet<_> = capitalized.collect();
    let lower: HashSet<_> = spellings.iter().map(|word| word.to_lowercase()).collect();
    spellings.extend(words.filter(|word| lower.contains(*word)));
    spellings.len() - lower.len()
}

/// Persian and Indic spelling needs the zero-width joiners, so they count as parts of letters.
pub fn is_letters(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_alphabetic() || is_combining_mark(c) || "\u{200c}\u{200d}".contains(c))
}
