//! Reads one column of a table: CSV, TSV or a frequency list.

use std::iter;

use anyhow::{Context, Result, bail, ensure};

use super::{Collector, shape::Shape};
use crate::cli::input::{
    Strings,
    cells::{Separator, Splitter, unquote},
    columns::{WORDS, is_among, is_known},
    messages::excerpt,
    numbers::{self, is_number},
    rows::{Row, drop_comment, is_comment, lines, raw_lines},
};

/// This many rows decide what each column holds.
const SAMPLE_ROWS: usize = 500;
/// A quoted cell that runs on for longer has lost its closing mark.
const MAX_CELL_LINES: usize = 100;

pub fn read(text: &str, separator: Separator, out: &mut Collector) -> Result<String> {
    let flags = out.flags.clone();
    let flagged = flags.column.is_some() || flags.separator.is_some();
    let sample = sample(text, separator, flagged)?;
    let shape = Shape::of(&sample, flags.column.as_deref());
    let Some(first) = shape.body.first() else { return Ok("a table with no rows".to_owned()) };
    let columns = shape.columns();
    let column = out.word_column(&columns, &shape.likely(out.letter_separator()));
    let column = column.with_context(|| format!("line {}", first.line))?;
    let has_keys = separator == Separator::Colon && !flagged && shape.repeats(column);
    ensure!(!has_keys, "the text before each colon repeats, as the keys of records do");
    let frequency = out.frequency_column(&columns, &shape.numeric)?;
    let is_spaced = separator == Separator::Space;
    let joins_words = is_spaced && column < shape.width && shape.textual() == [column];
    let is_named = flags.column.is_some() || columns.find(WORDS).is_some();
    let totals = line_of_totals(text, &shape);

    for row in rows(text, separator) {
        let row = row?;
        row.trailing_comment.iter().for_each(|it| out.dropped.add("comment* after an entry", it));
        lines(&row.text).skip(1).for_each(|it| out.dropped.add("line* inside a quoted cell", it.1));
        let extra = row.cells.len().saturating_sub(shape.width);
        let is_text =
            |it: usize| row.cell(it).contains(char::is_alphabetic) && !is_number(row.cell(it));
        let has_text_for_number = || shape.numeric.iter().any(|&it| it > 0 && is_text(it));
        // Under a header or a flag, a line that fits the table is a row, whatever it starts with.
        let is_declared = shape.header.map_or(flagged, |header| row.line > header.line);
        let fits = || row.filled() >= shape.width.min(2) && extra == 0 && !has_text_for_number();
        // A lone column's name may well be one of its words too.
        let is_header = |it: &Row| it.line == row.line || it.cells == row.cells && shape.width > 1;
        if shape.header.is_some_and(is_header) {
            out.dropped.add("header", &row.text);
        } else if is_comment(&row.text) && !(is_declared && fits()) {
            drop_comment(&row.text, &mut out.dropped);
        } else if row.cells.is_empty() {
            out.dropped.add("empty row", "");
        } else if row.line <= shape.top {
            out.dropped.add("title line", &row.text);
            out.dropped.maybe_data += usize::from(row.filled() > 1 && !shape.is_title(&row));
        } else if totals == Some(row.line) {
            out.dropped.add("row* of totals", &row.text);
        } else if row.cell(column).is_empty() && !is_named {
            out.dropped.add_maybe_data("row* with nothing in that column", &row.text);
        } else if joins_words && extra > 0 {
            let frequency = frequency.map(|it| row.cell(if it > column { it + extra } else { it }));
            out.push(row.line, &row.cells[column..=column + extra].join(" "), frequency)?;
        } else if extra > 0
            && !row.cell(column).is_empty()
            && if is_spaced { is_text(column) && has_text_for_number() } else { column > 0 }
        {
            // A stray separator may have moved the word, or cut it in two.
            let (line, row) = (row.line, excerpt(&row.text));
            bail!(
                "line {line}: {row} has more cells than the other rows; quote the cell that holds a separator; {columns}"
            );
        } else {
            out.push(row.line, unquote(row.cell(column)), frequency.map(|it| row.cell(it)))?;
        }
    }
    let describe = |column: usize| match columns.names().get(column) {
        Some(name) => format!("column {} ({})", column + 1, excerpt(name)),
        None => format!("column {}", column + 1),
    };
    let rarities = frequency.map(|it| format!(", with rarities from {}", describe(it)));
    let (column, separator) = (describe(column), separator.name());
    Ok(format!("{column} of a {separator}-separated table{}", rarities.unwrap_or_default()))
}

/// Whether a file with one line of content is a table, since that line is a header or a row such
/// as `cat,5`, and so not a line of words.
pub fn has_lone_row(text: &str, separator: Separator) -> bool {
    let sample = sample(text, separator, false).unwrap_or_default();
    sample.first().filter(|row| row.cells.len() < 8).is_some_and(|row| {
        let names_words = row.cells.iter().any(|it| is_among(it, WORDS));
        let is_header = sample.len() > 1 && (separator != Separator::Space || names_words);
        is_header || row.has_number() || row.cells.iter().all(|it| is_known(it))
    })
}

/// Returns every row of `text` but the blank ones. A quoted cell may span lines.
fn rows(text: &str, separator: Separator) -> impl Iterator<Item = Result<Row>> {
    let (mut splitter, mut lines) = (Splitter::default(), raw_lines(text));
    iter::from_fn(move || {
        let (line, first) = lines.next()?;
        let (mut whole, mut ahead) = (first.to_owned(), lines.clone());
        for _ in 0..MAX_CELL_LINES {
            if let Ok(row) = Row::new(line, &whole, separator, &mut splitter) {
                lines = ahead;
                return Some(Ok(row));
            }
            let Some((_, next)) = ahead.next() else { break };
            whole.extend(["\n", next]);
        }
        // A comment may leave a quotation mark open, as a row with tabs may.
        let separator = if is_comment(first.trim()) { Separator::Tab } else { separator };
        Some(Row::new(line, first, separator, &mut splitter).context(format!("line {line}")))
    })
}

/// Returns the first rows that are content.
fn sample(text: &str, separator: Separator, flagged: bool) -> Result<Vec<Row>> {
    let mut expects_rows = flagged;
    let content = rows(text, separator).filter(|row| {
        let is_content = row.as_ref().map_or(true, |row| row.is_content(expects_rows));
        expects_rows |= is_content;
        is_content
    });
    content.take(SAMPLE_ROWS).collect()
}

/// "Total" is a word too, so its row must also be the last, and hold the sum of a column.
fn line_of_totals(text: &str, shape: &Shape) -> Option<u64> {
    let is_data = |it: &(u64, &str)| !is_comment(it.1) && it.1.contains(char::is_alphanumeric);
    let (line, last) = lines(text).filter(is_data).last()?;
    let separator = shape.body[0].separator;
    let last = Row::new(line, last, separator, &mut Splitter::default()).ok()?;
    let adds_up = |&column: &usize| {
        let body = rows(text, separator).flatten();
        let body = body.filter(|row| row.line > shape.top && !is_comment(&row.text));
        let cells: Strings =
            body.map(|row| row.cell(column).to_owned()).filter(|it| is_number(it)).collect();
        let values = numbers::values(&cells).unwrap_or_default();
        values.split_last().is_some_and(|(total, parts)| {
            parts.len() > 1 && (parts.iter().sum::<f64>() - total).abs() <= total.abs() * 1e-6
        })
    };
    let has_label = last.cells.iter().any(|cell| is_among(cell, "total grandtotal sum"));
    (has_label && shape.numeric.iter().take(8).any(adds_up)).then_some(line)
}
