//! Works out a table's header and columns from its first rows.

use std::collections::HashSet;

use crate::cli::input::{
    cells::Separator,
    columns::{Columns, FREQUENCIES, OTHERS, WORDS, is_among},
    numbers::is_number,
    rows::{HEADER_ROWS, Row, is_comment},
};

/// A table's header and columns, as its first rows show them.
pub struct Shape<'a> {
    pub header: Option<&'a Row>,
    /// The last line of the title or the header.
    pub top: u64,
    /// The rows below that.
    pub body: &'a [Row],
    pub width: usize,
    pub numeric: Vec<usize>,
}

/// Whether at least half of a column's filled cells pass `test`.
fn mostly(rows: &[Row], column: usize, test: impl Fn(&str) -> bool) -> bool {
    let filled = rows.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
    let passing = filled.clone().filter(|cell| test(cell)).count();
    passing > 0 && passing * 2 >= filled.count()
}

impl<'a> Shape<'a> {
    /// `wanted` is the column that `--column` names.
    pub fn of(sample: &'a [Row], wanted: Option<&str>) -> Self {
        let mut widths: Vec<_> = sample.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let width =
            widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0]);
        let lower_half = &sample[sample.len() / 2..];
        let numeric = (0..width).filter(|&it| mostly(lower_half, it, is_number)).collect();
        let shape = Self { header: None, top: 0, body: sample, width, numeric };

        let top = &sample[..sample.len().min(HEADER_ROWS)];
        let wanted = wanted.filter(|name| name.parse::<usize>().is_err());
        let named = (0..top.len()).find(|&at| shape.is_named_header(at, wanted));
        // Above columns of numbers, any full row of text is a header.
        let above = top.iter().position(|row| shape.has_numbers(row)).unwrap_or(0);
        let is_header =
            |row: &Row| row.cells.len() == width && row.filled() > 1 && !row.has_number();
        let header = named.or_else(|| top[..above].iter().rposition(is_header));
        let title = top.iter().take_while(|row| shape.is_title(row)).count();
        let (above, body) = sample.split_at(header.map_or(title, |at| at + 1));
        let (header, top) = (header.and(above.last()), above.last().map_or(0, |row| row.line));
        let width = width.max(header.map_or(0, |row| row.cells.len()));
        Self { header, top, body, width, ..shape }
    }

    /// "word" is also a word, so a row that holds it is a header only at the top of a regular table.
    fn is_named_header(&self, at: usize, wanted: Option<&str>) -> bool {
        let (above, row, below) = (&self.body[..at], &self.body[at], &self.body[at + 1..]);
        // A title is narrower than the table, or is a phrase above a lone column.
        let is_title = |it: &Row| {
            let is_narrow = it.filled() < self.width.max(2);
            is_narrow && it.text.contains(' ') || it.filled() < self.width.min(2)
        };
        let is_remark = |it: &Row| is_comment(&it.text) && !is_comment(&row.text);
        let is_data = |it: &&Row| !is_remark(it) && !is_title(it) && self.has_numbers(it);
        let data_above = above.iter().filter(is_data).count();
        // One row of group names may stand above a sure header, and so may anything above a gap.
        let below_gap = above.last().is_some_and(|last| last.line + 1 < row.line);
        if let Some(name) = wanted {
            return (data_above <= 1 || below_gap) && row.columns(true).get(name).is_ok();
        }
        // The text of a definition may hold separators, and the rows of a thesaurus have any width.
        let is_irregular = |it: &&Row| match row.separator {
            Separator::Space => it.cells.len() != row.cells.len(),
            _ => it.cells.len() > row.cells.len() && !it.text.contains(' '),
        };
        let is_regular = below.iter().filter(is_irregular).count() <= 1 + below.len() / 10;
        let above_numbers = !self.has_numbers(row) && row.cells.len() >= self.width;
        let has = |names| row.cells.iter().any(|cell| is_among(cell, names));
        let is_at_top = match has(FREQUENCIES) || has(OTHERS) {
            true => data_above <= usize::from(above_numbers) || below_gap,
            false => data_above == 0 && (is_regular || above_numbers) && !self.is_title(row),
        };
        has(WORDS) && is_at_top && row.filled() >= self.width.min(2) && !row.has_number()
    }

    /// Whether a row has a number wherever the table has a column of them.
    fn has_numbers(&self, row: &Row) -> bool {
        // Spaces inside a word push the later cells to the right.
        let is_spaced = row.separator == Separator::Space;
        let push = if is_spaced { row.cells.len().saturating_sub(self.width) } else { 0 };
        self.numeric.iter().all(|&it| is_number(row.cell(it)) || is_number(row.cell(it + push)))
    }

    /// Whether a row at the top is a line of prose, or a setting such as `sep=;`.
    pub fn is_title(&self, row: &Row) -> bool {
        match row.separator {
            Separator::Space => row.cells.len() > self.width && !self.has_numbers(row),
            _ => row.filled() == 1 && self.width > 1 && row.text.contains([' ', '=']),
        }
    }

    /// Returns as many columns as the widest row has.
    pub fn columns(&self) -> Columns {
        let mut columns = self.header.unwrap_or(&self.body[0]).columns(self.header.is_some());
        let widest = self.body.iter().map(|row| row.cells.len()).fold(self.width, usize::max);
        columns.labels.resize(widest, String::new());
        columns
    }

    /// Returns the columns that hold text.
    pub fn textual(&self) -> Vec<usize> {
        // Spaces inside a word push cells to the right, so there only the usual columns count.
        let pushed = self.body[0].separator == Separator::Space && !self.numeric.is_empty();
        let is_text = |cell: &str| cell.contains(char::is_alphabetic) && !is_number(cell);
        (0..if pushed { self.width } else { self.columns().labels.len() })
            .filter(|column| !self.numeric.contains(column) && mostly(self.body, *column, is_text))
            .collect()
    }

    /// Returns the columns that could hold the words. Of a word and its definition, the word is
    /// the one without spaces. If letters have a separator, the words are where that is.
    pub fn likely(&self, letter_separator: Option<char>) -> Vec<usize> {
        let mut textual = self.textual();
        if let Some(separator) = letter_separator {
            textual.retain(|&it| mostly(self.body, it, |cell| cell.contains(separator)));
            return textual;
        }
        let mut single =
            textual.iter().filter(|&&it| !mostly(self.body, it, |it| it.contains(' ')));
        let (Some(&only), None) = (single.next(), single.next()) else { return textual };
        // What follows a name, as in `New York,NY`, describes it. So does a column that repeats a
        // few values, such as parts of speech.
        let describes = mostly(self.body, textual[0], is_name) || self.repeats(only);
        if only == textual[0] || !describes { vec![only] } else { textual }
    }

    /// Whether a column has each of its values twice or more, on average.
    pub fn repeats(&self, column: usize) -> bool {
        let values: HashSet<_> = self.body.iter().map(|row| row.cell(column)).collect();
        values.len() * 2 <= self.body.len()
    }
}

/// Whether each word of `text` has a capital, and some have small letters too.
pub fn is_name(text: &str) -> bool {
    text.contains(char::is_lowercase)
        && text.split_whitespace().all(|it| it.starts_with(char::is_uppercase))
}
