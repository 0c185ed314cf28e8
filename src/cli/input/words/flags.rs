//! The flags of every command that reads a list.

use std::{ops::RangeInclusive, path::PathBuf};

use clap::{Args, ValueEnum};
use encoding_rs::Encoding;

use crate::cli::input::{Advice, cells::Separator, text::encoding_named};
use crate::cli::rules::RuleFlags;

/// The flags that say how to read a word file.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Word file")]
pub struct WordFileFlags {
    /// The encoding of input with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding_named, env = "WORDLADDER_ENCODING")]
    pub encoding: Option<&'static Encoding>,
    /// How the file is laid out [default: detected]
    #[arg(long, env = "WORDLADDER_LAYOUT")]
    pub(super) layout: Option<Layout>,
    /// The column or JSON key that holds the words: its name, or its number from 1
    #[arg(long, conflicts_with = "layout", env = "WORDLADDER_COLUMN")]
    pub(super) column: Option<String>,
    /// What separates the cells of a row [default: detected]
    #[arg(long, env = "WORDLADDER_SEPARATOR")]
    pub(super) separator: Option<Separator>,
    /// Take every match of this pattern in each line as a word, or its first group
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    #[arg(conflicts_with_all = ["layout", "column", "separator"], allow_hyphen_values = true)]
    #[arg(env = "WORDLADDER_EXTRACT")]
    pub(super) extract: Option<String>,
    /// Skip this many lines at the top
    #[arg(long, value_name = "N", env = "WORDLADDER_SKIP_LINES")]
    pub(super) skip_lines: Option<u64>,
    /// Skip entries with a capital letter, such as Aaron
    #[arg(long, env = "WORDLADDER_SKIP_PROPER_NOUNS")]
    pub(super) skip_proper_nouns: bool,
    /// Skip entries with anything but letters, such as AA's
    #[arg(long, env = "WORDLADDER_SKIP_NON_LETTERS")]
    pub(super) skip_non_letters: bool,
    /// Keep only words of these lengths, such as 5 or 3-5,8
    #[arg(long, value_name = "LENGTHS", value_delimiter = ',', value_parser = lengths)]
    #[arg(env = "WORDLADDER_KEEP_LENGTHS")]
    pub(super) keep_lengths: Vec<RangeInclusive<usize>>,
    /// Rank the words by `order` in the file, by `frequency`, or by a column's name or number
    #[arg(long, value_name = "SOURCE", value_parser = rarity_source)]
    #[arg(env = "WORDLADDER_RARITY_FROM")]
    pub(super) rarity_from: Option<RaritySource>,
    /// Rank the words by this second file, which --rarity-from then describes
    #[arg(long, value_name = "FILE", env = "WORDLADDER_RARITY_FILE")]
    pub(super) rarity_file: Option<PathBuf>,
    /// These decide what `--keep-lengths` counts as a letter.
    #[arg(skip)]
    pub(super) rules: RuleFlags,
    /// If the file takes only some of these flags, the advice that names those.
    #[arg(skip)]
    pub(super) takes: Option<&'static [Advice]>,
    #[arg(skip)]
    pub may_be_empty: bool,
    /// Whether the words are for a list that has a scale of rarities, which a file's must keep to.
    /// A `rarity` column and an exported list's rarities are then taken as they stand.
    #[arg(skip)]
    pub wants_stated_rarities: bool,
    /// The columns to copy beside each word.
    #[arg(skip)]
    pub keep_columns: Vec<String>,
    /// Whether `--column` may be meant for another file, so that one with no columns ignores it.
    #[arg(skip)]
    pub(super) shares_column: bool,
}

impl WordFileFlags {
    /// Whether any flag is set other than the encoding, which query files share.
    pub fn any(&self) -> bool {
        *self != Self { encoding: self.encoding, ..Self::default() }
    }

    /// The flags for a second file of the same command, which takes only some of these.
    pub fn only(&self, takes: &'static [Advice]) -> Self {
        let column = self.column.clone().filter(|_| takes.contains(&Advice::Column));
        let (encoding, takes) = (self.encoding, Some(takes));
        Self { encoding, column, takes, shares_column: true, ..Self::default() }
    }

    pub fn without_rarities(&self) -> Self {
        Self { rarity_from: None, rarity_file: None, ..self.clone() }
    }

    /// Lets a `--column` that is a name be meant for a second file alone.
    pub fn share_column(&mut self) {
        self.shares_column = self.column.as_ref().is_some_and(|it| it.parse::<usize>().is_err());
    }

    /// Whether a flag says that the file is a table.
    pub(super) fn is_table(&self) -> bool {
        self.column.is_some() || self.separator.is_some()
    }

    pub fn gives_rarities(&self) -> bool {
        self.rarity_from.is_some() || self.rarity_file.is_some()
    }

    pub(super) fn wants_frequencies(&self) -> bool {
        !matches!(self.rarity_from, None | Some(RaritySource::Order))
    }
}

/// A layout that `--layout` can name.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Layout {
    /// Each line is one word, whatever it holds
    Lines,
    /// Each cell of each line is a word
    Words,
    /// The keys of a JSON object
    Keys,
    /// A Hunspell dictionary
    Hunspell,
}

/// What `--rarity-from` ranks the words by.
#[derive(Clone, PartialEq)]
pub enum RaritySource {
    Order,
    /// The column that is named like a frequency, or else the only one of numbers.
    Frequency,
    Column(String),
    /// The default of `--rarity-file`: an exported list's rarities, or frequencies, or else the order.
    Any,
}

/// The flags keep a pattern as text, since a `Regex` cannot be compared.
fn pattern(text: &str) -> Result<String, regex::Error> {
    regex::Regex::new(text).map(|_| text.to_owned())
}

fn rarity_source(text: &str) -> Result<RaritySource, &'static str> {
    match text {
        "" => Err("name order, frequency or a column"),
        "order" => Ok(RaritySource::Order),
        "frequency" => Ok(RaritySource::Frequency),
        column => Ok(RaritySource::Column(column.to_owned())),
    }
}

fn lengths(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    match (least.trim().parse(), most.trim().parse()) {
        (Ok(least), Ok(most)) if least <= most => Ok(least..=most),
        _ => Err("give a length such as 5, or a range such as 3-5"),
    }
}
