//! Reads one column of a table: CSV, TSV, a frequency list, or one word a line.

use std::collections::HashSet;

use super::{Collector, collector::is_letters, flags::RaritySource, plain};
use crate::cli::input::cells::{Separator::*, WIDE_COMMAS, is_punctuation, unquote};
use crate::cli::input::columns::{Columns, WORDS, is_among, is_known, only};
use crate::cli::input::message::{Advice, Message, Result, excerpt, refuse};
use crate::cli::input::numbers::{is_missing, is_number};
use crate::cli::input::{Strings, cells::Separator, lines::trim, table::Table};

pub fn read(text: &str, is_spreadsheet: bool, out: &mut Collector) -> Result<String> {
    let (letters, is_flagged) = (out.letter_separator(), out.flags.is_table());
    let mut table = Table::new(text, out.flags.separator, letters, is_flagged);
    let (has_cells, is_spaced) = (table.separator.is_some(), table.separator == Some(Space));
    table.find_header(text, |row| has_names(row, is_spaced, is_spreadsheet, out));
    table.kept = table.columns.get_each(&out.flags.keep_columns);
    if table.header.is_none() && !has_cells {
        if letters == Some(' ') {
            return plain::sounds(text, out);
        }
        out.flags.column.take_if(|_| out.flags.shares_column);
    }
    let has_numbers = (0..table.columns.len()).any(|column| table.is_numeric(column));
    let is_bare = table.header.is_none() && !is_flagged && !has_numbers;
    let has_bullets = is_spaced && (0..table.columns.len()).any(|it| table.is_punctuation(it));
    let is_named = table.columns.names.iter().all(is_known);
    let layout = match table.sample.len() {
        0 if !is_named => refuse!([Layout], "it has one row, which may be a header"),
        1 if is_bare && has_cells && !has_bullets => plain::every_cell(text, out)?,
        _ => read_column(text, &table, out)?,
    };
    let last = out.list.words.iter().next_back().unwrap_or_default();
    let is_total = ["Total", "TOTAL", "Grand Total"].contains(&last);
    if has_numbers && (is_total || last == "total" && table.header.is_some()) {
        refuse!("its last row may hold totals; delete it, or move it up if {last} is a word");
    } else if table.header.is_some() || out.list.words.is_empty() {
        return Ok(layout);
    }
    // Above a lone column, a header shows only by its name or by quotation marks.
    let first = Vec::from_iter(&table.columns.first_values).join(" ");
    let is_odd = is_among(&first, WORDS) || text.starts_with('"');
    let may_be_header = has_cells || is_spreadsheet || is_odd;
    out.first_row = (may_be_header && table.sample.len() > 1).then(|| excerpt(&first));
    match markup(&out.list.words, is_bare).filter(|_| !is_flagged) {
        Some(word) => refuse!("{} looks like markup or source code", excerpt(word)),
        None => Ok(layout),
    }
}

/// Finds a word that is syntax. A list may hold the odd symbol, so it counts only at either end of
/// a bare list or in a fifth of it, and beside numbers only in every row.
fn markup(words: &Strings, is_bare: bool) -> Option<&str> {
    let has =
        |word: &str, marks: &str| word.trim_start_matches('=').contains(|c| marks.contains(c));
    let top = Vec::from_iter(words.iter().take(500));
    let marked = Vec::from_iter(top.iter().copied().filter(|it| has(it, "<>[]{}(=@/\\\"")));
    let is_common = marked.len() * if is_bare { 5 } else { 1 } >= top.len();
    let mut ends = words.iter().take(1).chain(words.iter().next_back());
    let end = ends.find(|it| is_bare && has(it, "<[]{}()=\""));
    end.or(marked.first().copied().filter(|_| is_common))
}

/// A name such as `word` is also a word, so it shows a header only where nothing speaks against that.
fn has_names(row: &Columns, is_spaced: bool, is_spreadsheet: bool, out: &Collector) -> bool {
    let mut flagged = Vec::from_iter(out.flags.column.iter().chain(&out.flags.keep_columns));
    if let Some(RaritySource::Column(name)) = &out.flags.rarity_from {
        flagged.push(name);
    }
    let is_known = match Vec::from_iter(row.names.iter().filter(|cell| !cell.is_empty()))[..] {
        [lone] => is_spreadsheet && is_among(lone, WORDS),
        _ if is_spaced => row.names.iter().all(is_known),
        _ => row.names.iter().any(is_known) && !row.names.iter().any(is_number),
    };
    is_known || flagged.iter().any(|name| !is_number(name) && row.get(name).is_ok())
}

fn read_column(text: &str, table: &Table, out: &mut Collector) -> Result<String> {
    let (&Table { separator, ref columns, .. }, flags) = (table, &out.flags);
    let has_fields = separator == Some(Colon) || columns.first_values.get(1) == Some("=");
    let is_plain = columns.names.iter().all(is_known) && !repeats(table, 0);
    // Under any separator, the names of a record's fields come round again in the same order.
    let names = || columns.names.iter().take(1).chain(table.values(0));
    let period = names().skip(1).position(|it| Some(it) == columns.names.get(0)).unwrap_or(0) + 1;
    let recur = (2..=names().count() / 2).contains(&period)
        && names().zip(names().skip(period)).all(|(a, b)| a == b);
    if (has_fields && !is_plain || recur) && flags.separator.is_none() {
        refuse!("each line may be one field of a record; {columns}");
    }
    // No stray mark can move a row's first cell, though it can move the others.
    let named = flags.column.as_ref().map_or(columns.find(WORDS), |it| columns.get(it).ok());
    let has_numbers = flags.wants_frequencies() || out.rarity_column(columns).is_some();
    let needs_others = has_numbers || !flags.keep_columns.is_empty();
    let may_be_first = named.unwrap_or(0) == 0 && separator != Some(Space) && !needs_others;
    let is_safe = may_be_first && flags.column.is_some();
    let ask = |it: Message| advised(it.text, table, may_be_first && table.is_textual(0));
    let check = |cells: &Strings| if is_safe { Ok(()) } else { table.check(cells).map_err(ask) };
    for (line, cells) in &table.sample {
        check(cells).map_err(|it| it.on_line(*line))?;
    }

    let column = word_column(table, out)?;
    let numbers = (table.has_row_numbers().into()..columns.len()).filter(|&it| it != column);
    let numbers = Vec::from_iter(numbers.filter(|&it| table.is_numeric(it)));
    let picked = out.pick(columns, column, &numbers)?;
    let mut cells = Strings::new();
    let first_line = table.sample.first().map(|it| it.0).filter(|_| table.header.is_none());
    let has_lead = table.header.is_none() && separator == Some(Space) && !table.is_textual(0);
    let mut read_row = |line, row: &str| {
        let is_first = Some(line) == first_line;
        let kind = table.split((line, row), separator, &mut cells)?;
        if let Some(kind) = kind.or((is_first && has_title(table)).then_some("title line")) {
            out.dropped.add(kind, trim(row));
            return Ok(());
        }
        check(&cells)?;
        let is_lone = cells.len() == 1 && out.flags.separator.is_none() && !row.contains('"');
        if is_lone && !is_entry(&cells[0], is_first || columns.len() > 1, out.letter_separator()) {
            let text = format!("{} may be a word, several or a remark", excerpt(trim(row)));
            return Err(advised(text, table, false));
        } else if has_lead && cells[0].starts_with(char::is_alphabetic) && !is_missing(&cells[0]) {
            // pandas prints `dtype: str` below the numbered rows of a series.
            refuse!("{} lacks the number or the bullet of the other rows", excerpt(trim(row)));
        }
        out.push_row(unquote(cells.get(column).unwrap_or_default()), &cells, &picked)
    };
    let mut rows = table.rows(text).filter(|(_, row)| !trim(row).is_empty());
    rows.try_for_each(|(line, row)| read_row(line, row).map_err(|it| it.on_line(line)))?;

    let Some(separator) = separator.map(Separator::name) else {
        return Ok("one word a line".into());
    };
    let name = columns.names.get(column).map_or(String::new(), |it| format!(" ({})", excerpt(it)));
    let verb = if out.rarity_column(columns).is_some() { "rated" } else { "ranked" };
    let rarities = picked.frequency.map(|it| format!(", {verb} by column {}", it + 1));
    let rarities = rarities.unwrap_or_default();
    Ok(format!("column {}{name} of a {separator}-separated table{rarities}", column + 1))
}

/// Gives a refusal the flags that could read the table. Only a pattern reads uneven rows of markup.
fn advised(text: String, table: &Table, has_column: bool) -> Message {
    let (first, rows) = (&table.columns.first_values, &table.sample);
    let is_markup = first.get(0).is_some_and(|it| it.contains(['<', '>', '[', '{', '=', '@']));
    let is_open = table.header.is_none() && !is_markup;
    let is_ragged = |(_, cells): &(u64, Strings)| cells.len() != first.len();
    let has_bullets = rows.last().is_some_and(|(_, cells)| is_punctuation(&cells[0]));
    let is_odd = first.len() == 1 && first[0].contains(' ') || has_bullets && table.is_textual(0);
    let has_title = is_odd || rows[rows.len() / 2..].iter().all(is_ragged);
    let has_only_words = is_open && !has_bullets && (0..first.len()).all(|it| table.is_textual(it));
    let has_sounds = table.separator == Some(Space) && table.mostly(1, |it| it.chars().count() < 4);
    Message::new(text, &[])
        .advise(Advice::Column, has_column && !(is_markup && rows.iter().any(is_ragged)))
        .advise(Advice::SkipLines, is_open && has_title)
        .advise(Advice::Layout, has_only_words)
        .advise(Advice::LetterSeparator, has_only_words && has_sounds)
}

/// Picks the column that a flag names, or the one with a known name, or with no header the first
/// that is not numbers. Where another could as well hold the words, it asks.
fn word_column(table: &Table, out: &Collector) -> Result<usize> {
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
        _ if columns.len() <= 1 => Some(0),
        _ if letters.is_some() => only(&textual),
        _ => unnamed_column(table, &textual),
    };
    let refusal = format!("no column surely holds the words; {columns}");
    column.ok_or_else(|| advised(refusal, table, true))
}

/// Whether the rows have at least twice as many values in a column as there are different ones.
fn repeats(table: &Table, column: usize) -> bool {
    table.values(column).collect::<HashSet<_>>().len() * 2 <= table.sample.len()
}

/// Picks the first of the `textual` columns of a table with no header, if that is certain.
fn unnamed_column(table: &Table, textual: &[usize]) -> Option<usize> {
    let (&first, others) = textual.split_first()?;
    let numeric = Vec::from_iter((0..table.columns.len()).filter(|&it| table.is_numeric(it)));
    let defines = |it| table.mostly(it, |it| it.contains(' ')) && table.mostly(first, is_letters);
    // A tag repeats a few values, as the `n` does in `word 90 n`.
    let is_tag = |it| repeats(table, it) && numeric.iter().any(|count| (first..it).contains(count));
    let is_code =
        |cell: &str| cell.len() > 1 && cell.starts_with('0') && cell.parse::<u64>().is_ok();
    let has_codes = numeric.iter().any(|&it| it < first && table.values(it).any(is_code));
    let has_name = table.columns.first_values.iter().any(|it| is_among(it, "word"));
    // With no numbers, spaces may be those of phrases. With numbers, `word,2019` may be a header.
    let (is_spaced, is_last) = (table.separator == Some(Space), first + 1 == table.columns.len());
    let is_table = if numeric.is_empty() { !is_spaced || is_last } else { is_spaced || !has_name };
    let is_sure = is_table && !has_codes && !repeats(table, first);
    (is_sure && others.iter().all(|&it| defines(it) || is_tag(it))).then_some(first)
}

/// Whether single words have a first line such as `Club Words (2031)`, which no entry is like.
fn has_title(table: &Table) -> bool {
    let (first, mut rest) = (&table.columns.first_values[0], table.values(0).skip(1));
    let is_telling = first.split([' ', '(']).any(|word| word.eq_ignore_ascii_case("words"));
    let is_title = table.separator.is_none() && is_telling && first.contains(' ');
    is_title && !rest.any(|it| it.contains(' '))
}

/// Whether a row of one cell is surely an entry, and not a title, a remark or a row of a table.
fn is_entry(cell: &str, may_be_remark: bool, letters: Option<char>) -> bool {
    // The commas among the numbers that start a name such as `2,4-D` separate nothing.
    let cell = cell.split_once('-').filter(|it| is_number(it.0)).map_or(cell, |it| it.1);
    if !cell.contains([' ', ',', ';', '|', ':']) && !cell.contains(WIDE_COMMAS) {
        return true;
    }
    let is_prose = letters.is_none() && (may_be_remark || cell.matches(' ').count() > 4);
    let has_count = cell.rsplit_once(' ').is_some_and(|(_, last)| is_number(last));
    !is_prose && !has_count && Separator::of_line(cell, letters).is_none_or(|it| it == Space)
}
