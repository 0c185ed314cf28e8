//! Reads each row of a query file: as a row of its table, as a record, or as a line that stands alone.

use super::flags::{PairFlags, Picked};
use super::problem::{self, is_statement};
use super::template::Template;
use crate::cli::input::cells::{Separator, first_line, is_punctuation, unquote};
use crate::cli::input::columns::{Columns, only};
use crate::cli::input::json::{Record, is_json, word};
use crate::cli::input::lines::{content, is_comment, trim};
use crate::cli::input::message::{Result, excerpt, refuse};
use crate::cli::input::{Strings, numbers::is_number, table::Table};

/// A header, or the text of a problem, is looked for in this many lines.
const TOP_LINES: usize = 100;
/// The two words of a row take at most this much, so that the rows of a read fit one request.
const MAX_PAIR_BYTES: usize = 64 << 10;
const STATEMENT: &str = r#"beginWord = "hit", endWord = "cog", wordList = [...]"#;

/// What a sound row holds.
pub enum Parsed<'a> {
    /// A begin and an end, and their own list if they bring one.
    Pair([&'a str; 2], Option<Strings>),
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
    picked: Picked,
    /// With no header and no column flag, each line stands alone, and has its own separator.
    is_table: bool,
    /// Among statements of the problem, a line such as `Output: 5` is a remark.
    has_statements: bool,
    /// The columns of the last record, which the next most likely shares.
    last_record: (Columns, Picked),
    /// It is made below the top of the file, where no header can come any more.
    template: Option<Template>,
    cells: Strings,
}

impl Layout {
    /// Looks at the lines that have arrived.
    pub fn of(text: &str, flags: &PairFlags, is_spreadsheet: bool) -> Result<Self> {
        let first = content(text).next().map_or("", |(_, line)| line);
        let has_statements = content(text).take(TOP_LINES).any(|(_, line)| is_statement(line));
        if is_json(first) || has_statements {
            refuse_document(first, text, flags)?;
            Record::parse(first).map_or(Ok(()), |it| it.columns().require(&flags.keep_columns))?;
            return Ok(Self { has_rows: true, has_statements, ..Self::default() });
        }
        let mut table = Table::new(text, None, flags.letter_separator, flags.has_columns());
        let separator = table.separator;
        if !flags.no_header {
            table.find_header(text, |row| flags.has_names(row, separator, is_spreadsheet));
        }
        table.kept = table.columns.get_each(&flags.keep_columns);
        let (columns, has_rows) = (&table.columns, !table.sample.is_empty());
        let is_table = table.header.is_some() || has_rows && flags.has_columns();
        let denial = "--no-header reads it as a pair";
        let (picked, note) = match table.header {
            _ if table.has_row_names && table.is_textual(0) && !flags.has_columns() => {
                refuse!("every row has more cells than the header; {}; {columns}", flags.advice())
            }
            Some(line) => match flags.pick(columns) {
                Ok(picked) => (picked, Some(format!("took line {line} as the header; {denial}"))),
                Err(refusal) => refuse!("line {line} seems a header, and {refusal}; {denial}"),
            },
            None if is_table => (flags.pick(columns)?, None),
            None => without_header(&table, flags)?,
        };
        has_rows.then(|| columns.require(&flags.keep_columns)).transpose()?;
        Ok(Self { has_rows, note, table, picked, is_table, ..Self::default() })
    }

    /// Whether `text` may end inside a quoted cell, so that more should be read.
    pub fn is_unfinished(&self, text: &str) -> bool {
        self.is_table && self.table.separator.is_some_and(|it| it.ends_in_quotes(text))
    }

    /// Returns the row that `text` starts with. In a table, a quoted cell may run over lines.
    pub fn first_row<'a>(&self, text: &'a str) -> &'a str {
        if self.is_table { self.table.first_row(text) } else { first_line(text) }
    }

    /// Returns the pair that `text` starts with and the text after it, if its row fits the template.
    pub fn read_alike<'a>(
        &self,
        text: &'a str,
        flags: &'a PairFlags,
    ) -> Option<([&'a str; 2], &'a str)> {
        let ([begin, end], rest) = self.template.as_ref()?.read(text)?;
        let may_be_header = self.table.columns.names.get(self.picked.begin) == Some(begin);
        (!may_be_header).then_some(([begin, flags.end.as_deref().unwrap_or(end)], rest))
    }

    /// Reads a row, and puts its cells for `--keep-columns` in `kept`. An error says why it holds no query.
    pub fn parse<'a>(
        &'a mut self,
        (line, row): (u64, &str),
        flags: &'a PairFlags,
        kept: &mut Vec<String>,
    ) -> Result<Parsed<'a>> {
        let text = trim(row);
        // Under a header, a line is a row of the table whatever it looks like.
        let is_free = self.table.header.is_none() && !text.is_empty() && !is_comment(text);
        let is_record = is_free && (is_json(text) || is_statement(text));
        if is_record {
            self.split_record(text, flags)?;
        } else if is_free && self.has_statements && problem::is_remark(text) {
            return Ok(Parsed::Skipped("remark"));
        } else {
            if is_free && line <= TOP_LINES as u64 {
                self.take_late_header(line, row, flags);
            }
            let own = || Separator::of_line(text, flags.letter_separator);
            let separator = if self.is_table { self.table.separator } else { own() };
            if let Some(kind) = self.table.split((line, row), separator, &mut self.cells)? {
                return Ok(Parsed::Skipped(kind));
            }
        }
        let (columns, picked) = match &self.last_record {
            (columns, picked) if is_record => (columns, picked),
            _ => (&self.table.columns, &self.picked),
        };
        let cells = &self.cells;
        let cell = |at: Option<usize>| at.and_then(|at| cells.get(at)).unwrap_or_default();
        kept.extend(picked.kept.iter().map(|&at| cell(at).to_owned()));
        let (mut begin, mut end) = (cell(Some(picked.begin)), cell(picked.end));
        if !is_record && self.is_table {
            self.table.check(cells)?;
        } else if !is_record {
            let has_fillers = cells.len() > 2 || self.table.is_punctuation(0);
            let is_spare = |cell: &str| cell.is_empty() || has_fillers && is_filler(cell);
            let mut filled = cells.iter().filter(|cell| !is_spare(cell));
            begin = filled.next().filter(|_| !begin.is_empty()).unwrap_or_default();
            end = filled.next().unwrap_or_default();
            if flags.end.is_none() && filled.next().is_some() || text.starts_with('(') {
                let all = Columns { first_values: cells.clone(), ..Columns::default() };
                refuse!("{} is not two words; {}; {all}", excerpt(text), flags.advice());
            }
        }
        let [begin, end] = if is_record { [begin, end] } else { [begin, end].map(unquote) };
        let pair = [begin, flags.end.as_deref().unwrap_or(end)];
        if pair.contains(&"") {
            refuse!("{} {}", excerpt(text), flags.lack());
        } else if pair[0].len() + pair[1].len() > MAX_PAIR_BYTES {
            refuse!("the words are longer than 64 KiB");
        }
        let list = problem::own_list(&columns.names, cells, picked)?;
        if is_record && list.is_none() && !is_json(text) {
            refuse!("{} has no wordList on its line", excerpt(text));
        }
        if line % TOP_LINES as u64 == 0 && list.is_none() && kept.is_empty() {
            let end = if is_record || self.is_table { picked.end } else { Some(1) };
            self.template = Template::of(row, cells, [Some(picked.begin), end]);
        }
        Ok(Parsed::Pair(pair, list))
    }

    /// Fills the cells from a JSON record or a statement, and picks its columns if they are new.
    fn split_record(&mut self, text: &str, flags: &PairFlags) -> Result<()> {
        self.has_statements |= !is_json(text);
        let record = if is_json(text) { Record::parse(text)? } else { problem::statement(text)? };
        if !record.has_shape_of(&self.last_record.0) {
            self.last_record = match flags.pick(&record.columns()) {
                Ok(picked) => (record.columns(), picked),
                Err(refusal) if text.starts_with('{') => return Err(refusal),
                Err(refusal) if is_json(text) => refuse!("{refusal}; a list needs {STATEMENT}"),
                Err(_) => refuse!("a problem is stated on one line, as {STATEMENT}"),
            };
        }
        record.fill(&mut self.cells);
        let Picked { begin, end, .. } = self.last_record.1;
        [begin, end.unwrap_or(begin)].iter().try_for_each(|&at| word(record.values[at]).map(drop))
    }

    /// On a slow pipe, a title has been answered by the time that its header comes.
    fn take_late_header(&mut self, line: u64, row: &str, flags: &PairFlags) {
        let Ok(mut late) = Self::of(row, flags, false) else { return };
        let has = |names| late.table.columns.find(names).is_some();
        if has("begin start") && has("end goal target") {
            late.table.header = Some(line);
            *self = late;
        }
    }
}

/// Picks the begin of lines that stand alone, with a note if they may be meant otherwise.
fn without_header(table: &Table, flags: &PairFlags) -> Result<(Picked, Option<String>)> {
    let columns = &table.columns;
    let is_odd = |number, word| table.is_numeric(number) && table.is_textual(word);
    let has_count = |cell: &str| cell.split_once(' ').is_some_and(|it| is_number(it.0));
    let note = match flags.end {
        _ if is_odd(0, 1) || is_odd(1, 0) && flags.end.is_none() => {
            refuse!("one column is numbers; {}; {columns}", flags.advice())
        }
        _ if table.mostly(0, has_count) && flags.letter_separator.is_none() => {
            refuse!("the rows start with counts; remove them, or keep them with --begin-column 1")
        }
        Some(_) if columns.len() > 1 => {
            Some(format!("took one begin from each line, its first cell; {columns}"))
        }
        None if table.separator.is_none() && table.sample.len() > 1 => {
            Some("if each line is a begin, pass --end WORD".to_owned())
        }
        _ => None,
    };
    let begin = (0..columns.len()).find(|&at| table.values(at).any(|it| !it.is_empty()));
    Ok((Picked { begin: begin.unwrap_or(0), kept: table.kept.clone(), ..Picked::default() }, note))
}

/// Whether a cell is a bullet or an arrow. One that points left may mean to swap the two words.
fn is_filler(cell: &str) -> bool {
    is_punctuation(cell) && (cell.contains('>') || !cell.contains(['<', '←', '⇐', '⟵']))
}

/// Refuses `text` if it is a JSON document, and says how to turn that into lines.
fn refuse_document(first: &str, text: &str, flags: &PairFlags) -> Result<()> {
    let has_records = |it: &str| it.strip_prefix('[').is_some_and(|it| is_json(it.trim_start()));
    let top = Record::parse(text).unwrap_or_default();
    let is_nested = top.values.iter().any(|it| has_records(it) || it.starts_with('{'));
    let is_open = is_json(first) && first.ends_with(['{', '[', ',', ':']);
    if is_open || has_records(first) || is_nested && flags.pick(&top.columns()).is_err() {
        let array = only(&top.starting_with("[{")).filter(|&at| has_records(top.values[at]));
        let array = array.and_then(|at| top.keys.get(at)).map(|it| it.trim_matches('"'));
        let keys = ["begin", "beginWord", "start", "from", "source"];
        let filter = match (array, keys.iter().find(|key| text.contains(&format!("\"{key}\":")))) {
            (Some(key), _) if key.bytes().all(|it| it.is_ascii_alphabetic()) => format!(".{key}[]"),
            (_, Some(key)) => format!(".. | objects | select(has(\"{key}\"))"),
            _ => ".. | arrays[] | iterables".to_owned(),
        };
        refuse!("this is one JSON document; give one pair a line, as `jq -c '{filter}'` does");
    }
    Ok(())
}
