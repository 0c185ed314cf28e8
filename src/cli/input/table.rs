//! Finds a table's separator and header from its first rows, and holds every row to them.

use std::iter;

use super::Strings;
use super::cells::{Separator, Separator::Space, Separator::Tab, is_punctuation};
use super::columns::{Columns, MAX_COLUMNS};
use super::lines::{before_comment, content, is_comment, is_rule, is_tag, lines, trim};
use super::message::{Result, excerpt, refuse};
use super::numbers::{is_missing, is_number};

/// This many rows show what each column holds.
const SAMPLE_ROWS: usize = 500;
/// The sample ends early where rows are so long that they have taken this much.
const SAMPLE_BYTES: usize = 1 << 20;

/// The layout of a table. One word a line is a table with no separator.
#[derive(Default)]
pub struct Table {
    pub separator: Option<Separator>,
    /// The header's line. What stands above it is a title.
    pub header: Option<u64>,
    /// Whether each row starts with a name that the header has no cell for, as in R and pandas.
    pub has_row_names: bool,
    pub columns: Columns,
    /// The first rows of data, each with its line.
    pub sample: Vec<(u64, Strings)>,
    /// The columns that are copied to the output, and so never end in a comment.
    pub kept: Vec<Option<usize>>,
    /// Under a header or a flag, a line such as `#1,cat` is a row, and not a comment.
    has_tags: bool,
}

impl Table {
    /// Looks at the start of `text`, which has no header until [`Table::find_header`] finds one.
    /// `is_flagged` says that a flag makes it a table.
    pub fn new(
        text: &str,
        separator: Option<Separator>,
        letters: Option<char>,
        is_flagged: bool,
    ) -> Self {
        // Comments have no vote, unless the flag makes rows of them and there are no others.
        let are_all_tags = is_flagged && content(text).next().is_none();
        let voters = lines(text).filter(|it| !is_comment(it.1) || are_all_tags && is_tag(it.1));
        let voters = Vec::from_iter(voters.map(|it| before_comment(it.1)).take(SAMPLE_ROWS));
        let separator = separator.or_else(|| Separator::of_lines(&voters, letters));
        let mut table = Self { separator, has_tags: is_flagged, ..Self::default() };
        table.take_sample(text);
        table
    }

    fn take_sample(&mut self, text: &str) {
        let (mut cells, mut bytes) = (Strings::new(), 0);
        let rows = self.rows(text).filter_map(|row| {
            let is_data = matches!(self.split(row, self.separator, &mut cells), Ok(None));
            is_data.then(|| (row.0, cells.iter().take(MAX_COLUMNS).collect()))
        });
        let has_room = |(_, cells): &(u64, Strings)| {
            bytes += cells.as_slice().len();
            bytes - cells.as_slice().len() < SAMPLE_BYTES
        };
        self.sample = rows.take(SAMPLE_ROWS).take_while(has_room).collect();
        self.columns.first_values = self.sample.first().map(|it| it.1.clone()).unwrap_or_default();
    }

    /// Takes for the header a row at the top that `has_names`, or else a first row that is unlike the rest.
    pub fn find_header(&mut self, text: &str, has_names: impl Fn(&Columns) -> bool) {
        // A header may start with `#`, as `#,word` does.
        let mut all = Self { separator: self.separator, has_tags: true, ..Self::default() };
        all.take_sample(text);
        let named =
            |names: &Strings| has_names(&Columns { names: names.clone(), ..Columns::default() });
        let at = all.sample.iter().take(30).position(|(_, cells)| named(cells));
        let named = at.filter(|&at| all.has_title_above(at)).map(|at| &all.sample[at]);
        let is_underlined = |line| text.lines().nth(line as usize).map(trim).is_some_and(is_rule);
        let first = self.sample.first();
        let unnamed = first.filter(|(line, _)| is_underlined(*line) || self.first_row_stands_out());
        if let Some((line, names)) = named.or(unnamed).cloned() {
            (self.header, self.columns.names, self.has_tags) = (Some(line), names, true);
            self.take_sample(text);
            self.has_row_names = has_row_names(&self.columns.names, &self.sample);
            let row_name = self.has_row_names.then_some("");
            self.columns.names = row_name.into_iter().chain(&self.columns.names).collect();
        }
    }

    /// Whether the rows above one are a title: lone cells above a wider row, or one row above a gap.
    fn has_title_above(&self, at: usize) -> bool {
        let is_lone = |row: &(u64, Strings)| row.1.iter().filter(|it| !it.is_empty()).count() == 1;
        let (above, row) = (&self.sample[..at], &self.sample[at]);
        match above {
            [] => true,
            [title] if title.0 + 1 < row.0 => true,
            _ => above.iter().all(is_lone) && !is_lone(row) && self.separator != Some(Space),
        }
    }

    /// Whether the first row has text above a column of numbers, or an empty cell above row numbers,
    /// or no cell above row names, or the names that pandas and R make up: 0, 1 and V1, V2.
    fn first_row_stands_out(&self) -> bool {
        let [(_, first), rest @ ..] = &self.sample[..] else { return false };
        let corner = first.iter().take_while(|cell| cell.is_empty()).count();
        let is_name = |at: usize| at < corner || !is_number(&first[at]) && !is_missing(&first[at]);
        let is_numbered = first.iter().skip(corner).zip(0..).all(|(it, at)| it == at.to_string());
        let is_lettered = first.iter().skip(corner).zip(1..).all(|(it, at)| it == format!("V{at}"));
        (is_numbered || is_lettered && first.len() > 1)
            && (0..first.len()).any(|at| self.is_textual(at))
            || (0..first.len()).any(|at| is_name(at) && mostly(rest, at, is_number))
            || has_row_names(first, rest) && mostly(rest, 0, is_number)
    }

    /// Whether more than half of the values in a column pass `test`.
    pub fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        mostly(&self.sample, column, test)
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.mostly(column, is_number)
    }

    /// Whether a column has the same punctuation in every row, such as a bullet.
    pub fn is_punctuation(&self, column: usize) -> bool {
        let first = self.values(column).next().unwrap_or_default();
        is_punctuation(first) && self.values(column).all(|cell| cell == first)
    }

    pub fn is_textual(&self, column: usize) -> bool {
        let is_filled = self.values(column).any(|cell| !cell.is_empty());
        is_filled && !self.is_numeric(column) && !self.is_punctuation(column)
    }

    /// Whether the first column only counts the rows, from 0 or from 1.
    pub fn has_row_numbers(&self) -> bool {
        let numbers = || self.values(0).map(|cell| cell.trim_end_matches('.').parse().ok());
        (0..2).any(|first| numbers().zip(first..).all(|(number, at)| number == Some(at)))
    }

    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().filter_map(move |(_, cells)| cells.get(column))
    }

    /// Returns the row that `text` starts with. A quotation mark in a comment opens no cell.
    pub fn first_row<'a>(&self, text: &'a str) -> &'a str {
        self.separator.filter(|_| !text.starts_with("# ")).unwrap_or(Tab).row(text)
    }

    /// Cuts `text` into rows, each with its first line's number. Blank lines are rows too.
    pub fn rows<'a>(&self, mut text: &'a str) -> impl Iterator<Item = (u64, &'a str)> {
        let mut line = 1;
        iter::from_fn(move || {
            let row = (!text.is_empty()).then(|| (line, self.first_row(text)))?;
            pass_row(row.1, &mut text, &mut line);
            Some(row)
        })
    }

    /// Fills `cells` with those of a row. If it holds no data, returns what a note calls it.
    pub fn split(
        &self,
        (line, row): (u64, &str),
        separator: Option<Separator>,
        cells: &mut Strings,
    ) -> Result<Option<&'static str>> {
        let text = trim(row);
        let kind = match self.header {
            _ if text.is_empty() => "blank line",
            Some(header) if line == header => "header",
            _ if is_comment(text) && !(self.has_tags && is_tag(text)) => "comment line",
            Some(header) if line < header => "title line",
            _ => {
                // In a table a leading tab is an empty cell, and elsewhere it is padding.
                let (row, at) = separator.map_or((text, Tab), |it| (row, it));
                let entry = before_comment(row);
                at.split(entry, cells)?;
                // It was no comment if the row is short without it, or if it starts in a kept cell.
                let is_cut =
                    |len| len < self.columns.names.len() || self.kept.contains(&Some(len - 1));
                if entry.len() < row.len() && at != Space && is_cut(cells.len()) {
                    at.split(row, cells)?;
                }
                let names = self.columns.names.iter().skip(self.has_row_names.into());
                match cells.len() {
                    _ if cells.as_slice().is_empty() => "empty row",
                    1 if separator.is_some() && is_comment(text) => "comment line",
                    2.. if cells.iter().eq(names) => "header",
                    _ => return Ok(None),
                }
            }
        };
        Ok(Some(kind))
    }

    /// Refuses a row whose cells may have moved: one with more than the header, or else than the
    /// first row. Fewer are refused where it is not known which are missing, or a quote is cut.
    pub fn check(&self, cells: &Strings) -> Result<()> {
        let Columns { names, first_values } = &self.columns;
        let width = if self.header.is_some() { names.len() } else { first_values.len() };
        let is_cut = || cells.as_slice().matches('"').count() % 2 == 1;
        let is_strict = self.has_row_names || self.separator == Some(Space);
        let count = match cells.len() {
            len if len > width && cells.iter().skip(width).any(|it| !it.is_empty()) => "more",
            len if len < width && (is_strict || is_cut()) => "fewer",
            _ => return Ok(()),
        };
        let (start, columns) = (excerpt(&cells[0]), &self.columns);
        refuse!("the row of {start} has {count} cells than the first; {columns}")
    }
}

/// Moves `text`, and the number of its first line, past the `row` that it starts with.
#[inline]
pub fn pass_row(row: &str, text: &mut &str, line: &mut u64) {
    *line += 1 + row.bytes().filter(|&byte| byte == b'\n').count() as u64;
    *text = text.get(row.len() + 1..).unwrap_or_default();
}

fn mostly(rows: &[(u64, Strings)], column: usize, test: impl Fn(&str) -> bool) -> bool {
    let values = rows.iter().filter_map(|row| row.1.get(column)).filter(|cell| !is_missing(cell));
    values.clone().filter(|cell| test(cell)).count() * 2 > values.count()
}

/// Whether every row has one cell more than the header, and not just a separator at its end.
fn has_row_names(header: &Strings, rows: &[(u64, Strings)]) -> bool {
    let has_one_more = rows.iter().all(|(_, cells)| cells.len() == header.len() + 1);
    has_one_more && rows.iter().any(|(_, cells)| !cells[header.len()].is_empty())
}
