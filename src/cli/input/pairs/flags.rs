//! The flags of a query file, and the columns that they and the usual names pick.

use crate::cli::input::columns::{Columns, WORDS, is_among, is_known};
use crate::cli::input::message::{Result, refuse};
use crate::cli::input::{cells::Separator, numbers::is_number};

/// These name a query's two words, the contract's own first.
const BEGINS: &str = "begin start from source src origin first word1 1word startgene";
const ENDS: &str = "end to target goal finish destination dest dst last second word2 2word endgene";
/// The names of a query's own list. Any may have "word" before it.
const LISTS: &str = "list words set dict dictionary bank vocab vocabulary lexicon";

/// Which columns hold the parts of a query.
#[derive(Default)]
pub struct Picked {
    pub begin: usize,
    pub end: Option<usize>,
    /// The columns that are named like a list of words.
    pub lists: Vec<usize>,
    pub kept: Vec<Option<usize>>,
}

/// The flags that say where a query's two words are.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Query file")]
pub struct PairFlags {
    /// End every query on this word, so that a row need only hold a begin
    #[arg(long, value_name = "WORD", conflicts_with = "end_column")]
    pub(super) end: Option<String>,
    /// The column or JSON key of each begin: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    begin_column: Option<String>,
    /// The column or JSON key of each end: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    end_column: Option<String>,
    /// Read the first row as a pair, even if it looks like a header
    #[arg(long)]
    pub(super) no_header: bool,
    /// Copy these columns or JSON keys to the output: their names, or their numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub keep_columns: Vec<String>,
    /// The list's, which then separates no cells.
    #[arg(skip)]
    pub letter_separator: Option<char>,
}

impl PairFlags {
    pub(super) fn has_columns(&self) -> bool {
        self.begin_column.is_some() || self.end_column.is_some()
    }

    pub(super) fn advice(&self) -> &'static str {
        match self.end {
            Some(_) => "pass --begin-column",
            None => "pass --begin-column and --end-column, or --end WORD for one end",
        }
    }

    /// Says what is wrong with a row that has too few words.
    pub(super) fn lack(&self) -> &'static str {
        match (&self.end, self.letter_separator) {
            (Some(_), _) => "has no word to begin with",
            (_, Some(' ')) => "is not two words with a tab or a comma between them",
            _ => "is not two words",
        }
    }

    /// Picks the begin's column and the end's: as a flag says, or else as their names say, or else
    /// the one of two that a flag leaves. With `--end`, the end has none.
    pub(super) fn pick(&self, all: &Columns) -> Result<Picked> {
        let get = |name: &Option<String>| name.as_ref().map(|it| all.get(it)).transpose();
        let (mut begin, mut end) = (get(&self.begin_column)?, get(&self.end_column)?);
        if all.names.is_empty() && !self.has_columns() && (all.len() == 2 || self.end.is_some()) {
            (begin, end) = (Some(0).filter(|_| all.len() > 0), Some(1));
        }
        let has_two = self.has_columns() && all.len() == 2;
        let other = |it: Option<usize>| it.filter(|_| has_two).map(|it| 1 - it);
        let named = all.find(BEGINS).or(self.end.as_ref().and(all.find(WORDS)));
        let begin = begin.or(named.filter(|_| named != end)).or(other(end));
        let end = end.or(all.find(ENDS).filter(|&it| Some(it) != begin)).or(other(begin));
        let has_end = self.end.is_some() || end.is_some() && end != begin;
        let Some(begin) = begin.filter(|_| has_end) else {
            refuse!("no columns surely hold the words; {}; {all}", self.advice());
        };
        let (lists, kept) = (all.find_all(LISTS), all.get_each(&self.keep_columns));
        Ok(Picked { begin, end: end.filter(|_| self.end.is_none()), lists, kept })
    }

    /// Whether a row is a header. Half of a known pair, as in `id,end`, makes one that is asked about.
    pub(super) fn has_names(
        &self,
        row: &Columns,
        separator: Option<Separator>,
        is_spreadsheet: bool,
    ) -> bool {
        let has = |names| row.names.iter().any(|cell| is_among(cell, names));
        let are_all_known = row.len() > 1 && row.names.iter().all(is_known);
        let is_known = match separator {
            _ if row.names.iter().any(is_number) => false,
            None => is_spreadsheet && (has(BEGINS) || has(WORDS)),
            // Between spaces, "first last" and "word count" are more likely queries.
            Some(Separator::Space) if self.end.is_some() && are_all_known => true,
            Some(Separator::Space) => {
                has("begin start from word1") && has("end goal finish target to word2")
                    || row.find("target") == Some(0) && has("source")
            }
            _ => has(BEGINS) || has(ENDS) || are_all_known || has(WORDS) && self.end.is_some(),
        };
        let flagged = self.begin_column.iter().chain(&self.end_column).chain(&self.keep_columns);
        is_known || flagged.filter(|name| !is_number(name)).any(|name| row.get(name).is_ok())
    }
}
