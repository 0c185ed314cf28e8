//! Reads one column of a table: CSV, TSV, a frequency list, or one word a line.

use std::collections::HashSet;

use super::{Collector, collector::is_letters, flags::RaritySource, plain};
use crate::cli::input::cells::{Separator, Separator::Colon, Separator::Space, unquote};
use crate::cli::input::columns::{Columns, WORDS, is_among, is_known, only};
use crate::cli::input::message::{Advice, Message, Result, excerpt, refuse};
use crate::cli::input::{Strings, lines::trim, numbers::is_number, table::Table};

/// One line in about this many bytes of single words may look like a row, as `2,4-D` does.
const BYTES_PER_ODD_LINE: usize = 1000;

pub fn read(text: &str, is_spreadsheet: bool, out: &mut Collector) -> Result<String> {
    let (letters, is_flagged) = (out.letter_separator(), out.flags.is_table());
    let mut table = Table::new(text, out.flags.separator, letters, is_flagged);
    let (has_cells, is_spaced) = (table.separator.is_some(), table.separator == Some(Space));
    table.find_header(text, |row| has_names(row, is_spaced, is_spreadsheet, out));
    if table.header.is_none() && !has_cells {
        if letters == Some(' ') {
            return plain::sounds(text, out);
        }
        out.flags.column.take_if(|_| out.flags.shares_column);
    }
    let has_numbers = (0..table.columns.len()).any(|column| table.is_numeric(column));
    let is_bare = table.header.is_none() && !is_flagged && !has_numbers;
    let is_named = table.columns.names.iter().all(is_known);
    let layout = match table.sample.len() {
        0 if is_named => {
            for row in table.rows(text) {
                table.split(row, table.separator, &mut Strings::new())?;
            }
            return Ok("a table with no rows".to_owned());
        }
        0 => refuse!([Layout], "it has one row, which may be a header"),
        1 if is_bare && has_cells => plain::every_cell(text, out)?,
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
    let (&Table { separator, ref columns, .. }, first_line) = (table, table.sample[0].0);
    // No stray mark can move a row's first cell.
    let is_safe = out.flags.column.as_deref() == Some("1") && separator != Some(Space);
    let flag = if separator == Some(Space) { Advice::LetterSeparator } else { Advice::Column };
    let ask = |it: Message| Message::new(it.text, &[flag, Advice::SkipLines, Advice::Layout]);
    let check = |cells: &Strings| if is_safe { Ok(()) } else { table.check(cells).map_err(ask) };
    for (line, cells) in &table.sample {
        check(cells).map_err(|it| it.on_line(*line))?;
    }

    let column = word_column(table, out)?;
    let numbers = (table.has_row_numbers().into()..columns.len()).filter(|&it| it != column);
    let numbers = Vec::from_iter(numbers.filter(|&it| table.is_numeric(it)));
    let picked = out.pick(columns, column, &numbers)?;
    let (mut cells, mut odd_lines) = (Strings::new(), text.len() / BYTES_PER_ODD_LINE);
    let has_index = table.header.is_none() && column > 0 && table.is_numeric(0);
    let mut read_row = |line, row: &str| {
        let is_first = line == first_line && table.header.is_none();
        let kind = table.split((line, row), separator, &mut cells)?;
        if let Some(kind) = kind.or((is_first && has_title(table)).then_some("title line")) {
            out.dropped.add(kind, trim(row));
            return Ok(());
        }
        check(&cells)?;
        let is_lone = cells.len() == 1 && out.flags.separator.is_none() && !row.contains('"');
        if is_lone && !is_entry(&cells[0], is_first || columns.len() > 1, &mut odd_lines, out) {
            let row = excerpt(trim(row));
            refuse!([SkipLines, Layout], "{row} may be a word, several or a remark");
        } else if has_index && cells[0].ends_with(':') && !is_number(&cells[0]) {
            // pandas prints `dtype: str` below the numbered rows of a series.
            refuse!("{} is not a numbered row; delete it", excerpt(trim(row)));
        }
        out.push_row(unquote(cells.get(column).unwrap_or_default()), &cells, &picked)
    };
    let mut rows = table.rows(text).filter(|(_, row)| !trim(row).is_empty());
    rows.try_for_each(|(line, row)| read_row(line, row).map_err(|it| it.on_line(line)))?;

    let Some(separator) = separator.map(Separator::name) else {
        return Ok("one word a line".into());
    };
    let name = columns.names.get(column).map_or(String::new(), |it| format!(" ({})", excerpt(it)));
    let rarities = picked.frequency.map(|it| format!(", ranked by column {}", it + 1));
    let rarities = rarities.unwrap_or_default();
    Ok(format!("column {}{name} of a {separator}-separated table{rarities}", column + 1))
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

/// Whether single words have a first line such as `Club Words (2031)`, which no entry is like.
fn has_title(table: &Table) -> bool {
    let (first, mut rest) = (&table.columns.first_values[0], table.values(0).skip(1));
    let is_telling = first.split([' ', '(']).any(|word| word.eq_ignore_ascii_case("words"));
    let is_title = table.separator.is_none() && is_telling && first.contains(' ');
    is_title && !rest.any(|it| it.contains(' '))
}

/// Whether a row of one cell is surely an entry, and not a title, a remark or a row of a table.
fn is_entry(cell: &str, may_be_remark: bool, odd_lines: &mut usize, out: &Collector) -> bool {
    if !cell.contains([' ', ',', ';', '|', ':', '，', '、']) {
        return true;
    }
    let is_prose = may_be_remark || cell.contains(", ") || cell.matches(' ').count() > 4;
    let is_row = Separator::of_line(cell, out.letter_separator()).is_some_and(|it| it != Space)
        || cell.rsplit_once(' ').is_some_and(|(_, last)| is_number(last));
    let is_odd = is_row && *odd_lines == 0;
    *odd_lines = odd_lines.saturating_sub(is_row.into());
    !is_odd && (!is_prose || out.letter_separator().is_some())
}
