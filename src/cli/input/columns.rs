//! Finds a column of a table or a key of a JSON record, by the names that people give them.

use std::fmt;

use super::Strings;
use super::message::{Result, excerpt, refuse};

/// No table or record is looked at beyond this many columns.
pub const MAX_COLUMNS: usize = 4096;

// The first name of each list is the usual one, which wins over the others.
pub const WORDS: &str = "word words wordlist spelling headword term token entry lemma mot mots \
                         ortho wort woord palabra palavra parola słowo слово 단어 単語 词语";
pub const FREQUENCIES: &str = "frequency freq count counts occurrences zipf rarity rank";
/// The frequencies in which small numbers are the common words.
pub const RANKS: &str = "rarity rank";
/// Names that show a row to be a header, though nothing is read from their columns.
const OTHERS: &str =
    "definition definitions meaning description gloss note notes translation pos partofspeech";

/// Removes a header's case and punctuation, so that `Begin word` and `beginWord` are one name.
fn plain_name(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphanumeric()).take(64).flat_map(char::to_lowercase).collect()
}

/// Whether a cell is one of `names`, with or without "word" before or after it.
pub fn is_among(cell: &str, names: &str) -> bool {
    let cell = plain_name(cell);
    let rest = cell.strip_prefix("word").or(cell.strip_suffix("word"));
    names.split(' ').any(|name| name == cell || Some(name) == rest)
}

/// Whether a cell could be in the header of a word file.
pub fn is_known(cell: &str) -> bool {
    [WORDS, FREQUENCIES, OTHERS].iter().any(|names| is_among(cell, names))
}

/// The columns of a table or of a JSON record. They display as a list, for a refusal.
#[derive(Default)]
pub struct Columns {
    /// There are no names where there is no header.
    pub names: Strings,
    pub first_values: Strings,
}

impl Columns {
    pub fn len(&self) -> usize {
        self.names.len().max(self.first_values.len())
    }

    fn named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&at| is_wanted(&self.names[at])).collect()
    }

    /// Finds the columns with any of `names`, in the order of those.
    pub fn find_all(&self, names: &str) -> Vec<usize> {
        names.split(' ').flat_map(|name| self.named(|cell| is_among(cell, name))).collect()
    }

    /// Finds the one column with the first of `names`, or else the one with any of them.
    pub fn find(&self, names: &str) -> Option<usize> {
        only(&self.find_all(names.split(' ').next()?)).or_else(|| only(&self.find_all(names)))
    }

    /// Finds the column that a flag asks for, by its number from 1 or by its name.
    pub fn get(&self, wanted: &str) -> Result<usize> {
        let number = wanted.parse().ok().filter(|number| (1..=self.len()).contains(number));
        let column = number.map(|it| it - 1).or_else(|| only(&self.named(|name| name == wanted)));
        match column.or_else(|| only(&self.named(|name| plain_name(name) == plain_name(wanted)))) {
            Some(column) => Ok(column),
            None => refuse!("there is no column {}, or there are two; {self}", excerpt(wanted)),
        }
    }

    /// Finds the columns to keep, which a later record may lack.
    pub fn get_each(&self, wanted: &[String]) -> Vec<Option<usize>> {
        wanted.iter().map(|name| self.get(name).ok()).collect()
    }

    pub fn require(&self, wanted: &[String]) -> Result<()> {
        wanted.iter().try_for_each(|name| self.get(name).map(drop))
    }
}

pub fn only(columns: &[usize]) -> Option<usize> {
    columns.first().copied().filter(|first| columns.iter().all(|other| other == first))
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let describe = |at: usize| {
            let parts = [&self.names, &self.first_values].map(|it| it.get(at).map(excerpt));
            format!("{} {}", at + 1, Vec::from_iter(parts.into_iter().flatten()).join(": "))
        };
        let listed = Vec::from_iter((0..self.len().min(64)).map(describe)).join(", ");
        write!(f, "the columns are {listed}{}", if self.len() > 64 { ", ..." } else { "" })
    }
}
