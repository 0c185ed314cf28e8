//! Picks the column of a table that holds the words, where that is certain.

use std::collections::HashSet;

use super::{Collector, collector::is_letters};
use crate::cli::input::cells::Separator::{Colon, Space};
use crate::cli::input::columns::{WORDS, is_among, only};
use crate::cli::input::message::{Advice, Message, Result};
use crate::cli::input::{numbers::is_number, table::Table};

/// Picks the column that a flag names, or the one with a known name, or with no header the first
/// that is not numbers. Where another could as well hold the words, it asks.
pub fn word_column(table: &Table, out: &Collector) -> Result<usize> {
    let (columns, letters) = (&table.columns, out.letter_separator());
    let mut textual = Vec::from_iter((0..columns.len()).filter(|&it| table.is_textual(it)));
    // pandas prints the name of an index above rows that start with that index.
    let has_index = table.has_row_names && textual.first() == Some(&0);
    let is_spelled =
        |&column: &usize| letters.is_some_and(|it| table.mostly(column, |cell| cell.contains(it)));
    if textual.iter().any(is_spelled) {
        textual.retain(is_spelled);
    }
    let is_likely = |it: &usize| textual.contains(it) || table.values(*it).all(str::is_empty);
    let column = match (&out.flags.column, table.header) {
        (Some(name), _) => {
            Some(columns.get(name)?).filter(|it| !has_index || is_number(name) || is_likely(it))
        }
        _ if table.separator == Some(Colon) && !out.flags.is_table() => None,
        (_, Some(_)) => columns.find(WORDS).filter(|it| is_likely(it) && !has_index),
        _ if columns.len() == 1 => Some(0),
        _ if letters.is_some() => only(&textual),
        _ => unnamed_column(table, &textual),
    };
    let may_be_title = table.header.is_some() && columns.len() > 1;
    let other = if may_be_title { Advice::SkipLines } else { Advice::Layout };
    let refusal = format!("no column surely holds the words; {columns}");
    let advice = [Advice::Column, other, Advice::LetterSeparator];
    let count = if table.separator == Some(Space) && table.header.is_none() { 3 } else { 2 };
    column.ok_or_else(|| Message::new(refusal, &advice[..count]))
}

/// Picks the first of the `textual` columns of a table with no header, if that is certain.
fn unnamed_column(table: &Table, textual: &[usize]) -> Option<usize> {
    let (&first, others) = textual.split_first()?;
    let numeric = Vec::from_iter((0..table.columns.len()).filter(|&it| table.is_numeric(it)));
    let repeats = |it| table.values(it).collect::<HashSet<_>>().len() * 2 <= table.sample.len();
    let describes_first = |&it: &usize| {
        let is_definition =
            table.mostly(it, |it| it.contains(' ')) && table.mostly(first, is_letters);
        // A tag repeats a few values, as the `n` does in `word 90 n`.
        is_definition || repeats(it) && numeric.iter().any(|count| (first..it).contains(count))
    };
    let is_code =
        |cell: &str| cell.len() > 1 && cell.starts_with('0') && cell.parse::<u64>().is_ok();
    let has_codes = numeric.iter().any(|&it| it < first && table.values(it).any(is_code));
    let has_name = table.columns.first_values.iter().any(|it| is_among(it, "word"));
    // With no numbers, spaces may be those of phrases. With numbers, `word,2019` may be a header.
    let is_table = match table.separator {
        separator if numeric.is_empty() => separator != Some(Space),
        separator => separator == Some(Space) || !has_name,
    };
    let is_sure = is_table && !has_codes && !repeats(first) && others.iter().all(describes_first);
    is_sure.then_some(first)
}
