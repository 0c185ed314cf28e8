//! Reads each row of a query file: as a row of its table, or as a line that stands alone.

use std::borrow::Cow;

use super::flags::{PairFlags, Picked};
use super::record::{self, is_statement};
use crate::cli::input::json::{Record, cell, is_json, string};
use crate::cli::input::lines::{content, is_comment, trim};
use crate::cli::input::message::{Message, Result, excerpt, refuse};
use crate::cli::input::{Strings, cells::Separator, columns::Columns, table::Table};

/// A header, or the text of a problem, is looked for in this many lines.
const TOP_LINES: usize = 100;

/// What a sound row holds.
pub enum Parsed<'a> {
    /// A begin and an end, and their own list if they bring one.
    Pair([Cow<'a, str>; 2], Option<Strings>),
    /// It holds no query, and the note on skipped lines calls it this.
    Skipped(&'static str),
}

/// How a query file holds its pairs.
#[derive(Default)]
pub struct Layout {
    pub has_rows: bool,
    /// What the user should know of it.
    pub note: Option<String>,
    table: Table,
    /// With no header and no column flag, each line stands alone, and has its own separator.
    picked: Option<Picked>,
    /// Among statements of the problem, a line such as `Output: 5` is a remark.
    has_statements: bool,
    /// The keys, the width and the columns of the last record, which the next most likely shares.
    last_record: (Vec<String>, usize, Picked),
    cells: Strings,
}

impl Layout {
    /// Looks at the lines that have arrived.
    pub fn of(text: &str, flags: &PairFlags, is_spreadsheet: bool) -> Result<Self> {
        let first = content(text).next().map_or("", |(_, line)| line);
        let has_statements = content(text).take(TOP_LINES).any(|(_, line)| is_statement(line));
        let check_kept =
            |all: &Columns| flags.keep_columns.iter().try_for_each(|it| all.get(it).map(drop));
        if is_json(first) || has_statements {
            record::refuse_document(first, text)?;
            Record::parse(first).map_or(Ok(()), |record| check_kept(&record.columns()))?;
            return Ok(Self { has_rows: true, has_statements, ..Self::default() });
        }
        let mut table = Table::new(text, None, flags.letter_separator, flags.has_columns());
        let separator = table.separator;
        if !flags.no_header {
            table.find_header(text, |row| flags.has_names(row, separator, is_spreadsheet));
        }
        let (columns, has_rows) = (&table.columns, !table.sample.is_empty());
        // Codes such as `1234` and `12ab` are words, so only a number of another length is odd.
        let is_uneven = table.values(0).zip(table.values(1)).any(|(a, b)| a.len() != b.len());
        let is_odd = |number, word| is_uneven && table.is_numeric(number) && table.is_textual(word);
        let (advice, denial) = (flags.advice(), "--no-header reads it as a pair");
        let (mut picked, mut note) = (None, None);
        if table.has_row_names && table.is_textual(0) && !flags.has_columns() {
            refuse!("every row has more cells than the header; {advice}; {columns}");
        } else if let Some(line) = table.header {
            let ask =
                |it| Message::new(format!("line {line} seems a header, and {it}; {denial}"), &[]);
            picked = Some(flags.pick(columns).map_err(ask)?);
            note = Some(format!("took line {line} as the header; {denial}"));
        } else if has_rows && flags.has_columns() {
            picked = Some(flags.pick(columns)?);
        } else if is_odd(0, 1) || is_odd(1, 0) && flags.end.is_none() {
            refuse!("one column is numbers; {advice}; {columns}");
        } else if flags.end.is_some() && columns.len() > 1 {
            note = Some(format!("took one begin from each line, its first cell; {columns}"));
        } else if flags.end.is_none() && separator.is_none() && table.sample.len() > 1 {
            note = Some("if each line is a begin, pass --end WORD".to_owned());
        }
        has_rows.then(|| check_kept(columns)).transpose()?;
        Ok(Self { has_rows, note, table, picked, ..Self::default() })
    }

    /// Reads a row, and puts its cells for `--keep-columns` in `kept`. An error says why it holds no query.
    pub fn parse<'a>(
        &'a mut self,
        (line, row): (u64, &'a str),
        flags: &'a PairFlags,
        kept: &mut Vec<String>,
    ) -> Result<Parsed<'a>> {
        let text = trim(row);
        if self.table.header.is_none() && !is_comment(text) {
            self.has_statements |= is_statement(text);
            if is_json(text) || self.has_statements && is_statement(text) {
                return self.parse_record(text, flags, kept);
            } else if self.has_statements && text.contains([':', '：']) {
                return Ok(Parsed::Skipped("remark"));
            } else if line <= TOP_LINES as u64
                && let Some(mut late) = Self::of_late_header(row, flags)
            {
                late.table.header = Some(line);
                *self = late;
            }
        }
        let Self { table, picked, cells, .. } = self;
        let own = || Separator::of_line(text, flags.letter_separator);
        let (row, separator) =
            if picked.is_some() { (row, table.separator) } else { (text, own()) };
        if let Some(kind) = table.split((line, row), separator, cells)? {
            return Ok(Parsed::Skipped(kind));
        }
        let cell = |at: usize| cells.get(at).filter(|cell| !cell.is_empty());
        let mut keep = |all: &[Option<usize>]| {
            kept.extend(all.iter().map(|at| at.and_then(cell).unwrap_or_default().to_owned()))
        };
        let (begin, end, list) = if let Some(picked) = picked {
            keep(&picked.kept);
            table.check(cells)?;
            let lists =
                picked.lists.iter().filter_map(|&at| Some((&table.columns.names[at], cell(at)?)));
            (cell(picked.begin), picked.end.and_then(cell), record::own_list(lists)?)
        } else {
            keep(&flags.kept(&table.columns));
            let mut filled = cells.iter().filter(|cell| !cell.is_empty());
            let (begin, end) = (filled.next(), filled.next());
            if flags.end.is_none() && filled.next().is_some() {
                let all = Columns { first_values: cells.clone(), ..Columns::default() };
                refuse!("{} is not two words; {}; {all}", excerpt(text), flags.advice());
            }
            (begin, end, None)
        };
        match begin.zip(flags.end.as_deref().or(end)) {
            Some((begin, end)) => Ok(Parsed::Pair([begin.into(), end.into()], list)),
            None if flags.end.is_some() => refuse!("{} has no word to begin with", excerpt(text)),
            None if flags.letter_separator == Some(' ') => {
                refuse!("{} is not two words with a tab or a comma between them", excerpt(text))
            }
            None => refuse!("{} is not two words", excerpt(text)),
        }
    }

    /// On a slow pipe, a title has been answered by the time that its header comes.
    fn of_late_header(row: &str, flags: &PairFlags) -> Option<Self> {
        let late = Self::of(row, flags, false).ok()?;
        let has = |names| late.table.columns.find(names).is_some();
        (has("begin start") && has("end goal target")).then_some(late)
    }

    fn parse_record<'a>(
        &mut self,
        line: &'a str,
        flags: &'a PairFlags,
        kept: &mut Vec<String>,
    ) -> Result<Parsed<'a>> {
        let record = if is_json(line) { Record::parse(line)? } else { record::statement(line)? };
        let Record { keys, values } = &record;
        let (last_keys, width, picked) = &mut self.last_record;
        if keys != last_keys || values.len() != *width || values.is_empty() {
            *picked = flags.pick(&record.columns())?;
            (*last_keys, *width) = (keys.iter().map(|&key| key.into()).collect(), values.len());
        }
        kept.extend(picked.kept.iter().map(|at| cell(at.map_or("", |at| values[at])).into()));
        let word = |at: usize| match string(values[at]) {
            Some(word) => Ok(word),
            None => refuse!("{} is not a word", excerpt(values[at])),
        };
        let end = picked.end.map_or(Ok(flags.end.as_deref().unwrap_or_default().into()), word)?;
        let list = record::own_list(picked.lists.iter().map(|&at| (keys[at], values[at])))?;
        let begin = word(picked.begin)?;
        if list.is_none() && !is_json(line) {
            refuse!("{} has no wordList on the same line", excerpt(line));
        } else if list.is_none() {
            record::refuse_unnamed_list(&record, &picked.kept, &begin)?;
        }
        Ok(Parsed::Pair([begin, end], list))
    }
}
