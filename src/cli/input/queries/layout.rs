//! Finds a query file's title and header, and the two words in each of its rows.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};

use super::PairFlags;
use crate::cli::input::{
    Strings,
    cells::{Separator, Splitter, trim},
    columns::{self, Columns, WORDS, column_name},
    messages::excerpt,
    rows::{HEADER_ROWS, Row, could_be_row, is_comment, lines, raw_lines},
};

/// The punctuation that may separate the cells of a query file.
const MARKS: [Separator; 3] = [Separator::Comma, Separator::Semicolon, Separator::Pipe];
/// These name a query's two words, the contract's own first.
const BEGINS: &str = "begin start from source src origin first word1 1word";
const ENDS: &str = "end to target goal finish destination dest dst last second word2 2word";
/// Between spaces only these are headers: "Ladders from here to there" is a title, and
/// "first last" is more likely a query.
const SPACED_HEADERS: [&str; 6] =
    ["start end", "start goal", "start finish", "start target", "from to", "word1 word2"];

/// What a sound line holds.
pub enum Line<'a> {
    Pair(Cow<'a, str>, Cow<'a, str>),
    Header,
    /// The line holds no query, and the note on skipped lines calls it this.
    Skipped(&'static str),
}

/// Where the rows of a query file keep their two words.
#[derive(Default)]
pub struct Layout {
    /// The last line of the title or the header.
    pub top: u64,
    /// With no header, each line stands alone, and has its own separator or is JSON.
    pub header: Option<Row>,
    /// The columns of the begin and the end. `None` means the first two cells that are filled.
    pub columns: Option<(usize, Option<usize>)>,
}

impl Layout {
    /// Looks at `text`, the lines that have arrived. A line that could be a query is skipped only on
    /// good evidence.
    pub fn of(text: &str, flags: &PairFlags, spreadsheet: bool) -> Result<Self> {
        let has_columns = flags.has_columns();
        let mut splitter = Splitter::default();
        let rows = raw_lines(text).filter_map(|(line, raw)| {
            let separator = Separator::of(trim(raw), &MARKS, flags.letter_separator);
            let lone =
                if flags.letter_separator.is_some() { Separator::Tab } else { Separator::Comma };
            // Any quotation marks may stand between tabs, and JSON has many.
            let separator =
                if is_json(trim(raw)) { Separator::Tab } else { separator.unwrap_or(lone) };
            Row::new(line, raw, separator, &mut splitter).ok()
        });
        let rows: Vec<_> = rows.filter(|it| it.is_content(has_columns)).take(HEADER_ROWS).collect();
        let Some(first) = rows.first() else { return Ok(Self::default()) };
        refuse_json_document(text, flags)?;
        let is_blank = |line: &str| line.chars().all(|c| c.is_whitespace() || ",;".contains(c));
        let is_gap = |line: u64| (1..).zip(text.lines()).any(|it| it.0 == line && is_blank(it.1));

        let may_be_header = |row: &Row| !flags.no_header && !is_json(&row.text);
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| may_be_header(row)) {
            let names = row.columns(true);
            let Ok(columns) = pick(&names, flags) else { continue };
            let is_sure = flags.has_name() || names.find("begin").and(names.find("end")).is_some();
            // With --end any line could be a query.
            let could_be_query = |it: &&Row| {
                let fits = it.separator == row.separator && it.cells.len() <= row.width;
                let is_full = it.cells.len() > columns.0.max(columns.1.unwrap_or(0));
                !is_comment(&it.text) && (flags.end.is_some() || fits && is_full)
            };
            // One such line is a title if set apart, or a row of group names above a sure header.
            let set_apart = is_gap(row.line - 1) || is_sure && row.separator != Separator::Space;
            let is_on_top = rows[..at].iter().filter(could_be_query).count() <= set_apart.into();
            // A sure header below a gap counts even so, and the lines above it are read as queries.
            if is_sure && (is_on_top || !has_columns && is_gap(row.line - 1))
                || is_on_top && is_likely_header(row, flags, spreadsheet && at == 0)
            {
                flags.keep_columns.iter().try_for_each(|it| names.get(it).map(drop))?;
                let top = if is_on_top { row.line } else { 0 };
                return Ok(Self { top, header: Some(row.clone()), columns: Some(columns) });
            }
        }

        let has_title = rows.get(1).is_some_and(|second| {
            let is_pair = |row: &Row| row.filled() == 2 || is_json(&row.text) || flags.any();
            let differs =
                first.separator == Separator::Space && second.separator != first.separator;
            let is_title = is_gap(first.line + 1) && (differs || !is_pair(first));
            is_pair(second) && (is_title || first.text.starts_with("sep="))
        });
        let row = &rows[usize::from(has_title)];
        let all = Columns::of_json(&row.text).map_or_else(|_| row.columns(false), |it| it.0);
        flags.keep_columns.iter().try_for_each(|it| all.get(it).map(drop))?;
        let columns =
            (has_columns && !is_json(&row.text)).then(|| pick(&row.columns(false), flags));
        let columns = columns.transpose().with_context(|| format!("line {}", row.line))?;
        Ok(Self { top: if has_title { first.line } else { 0 }, header: None, columns })
    }

    /// Reads the line `number`. An error says why it holds no query.
    pub fn parse<'a>(
        &self,
        (number, raw): (u64, &'a str),
        flags: &'a PairFlags,
        splitter: &'a mut Splitter,
    ) -> Result<Line<'a>> {
        let line = trim(raw);
        let separator = match &self.header {
            _ if line.is_empty() || line == "\u{1a}" => return Ok(Line::Skipped("blank line")),
            Some(it) if it.line == number => return Ok(Line::Header),
            _ if number <= self.top => return Ok(Line::Skipped("title line")),
            Some(it) if it.line > number => {
                return Self::default().parse((number, raw), flags, splitter);
            }
            Some(it) if it.text == line => return Ok(Line::Skipped("header")),
            None if is_json(line) => return json_pair(line, flags),
            _ => self.separator(line, flags),
        };
        // Where columns count, the row is not trimmed, since a leading tab is an empty cell.
        let cells = splitter.cells(if self.columns.is_some() { raw } else { line }, separator);
        let pair = cells.and_then(|cells| self.pair(line, cells, flags));
        // Under a header or a column flag, a line that fits is a row, whatever it starts with.
        let is_row = || self.columns.is_some() && pair.is_ok() && could_be_row(line, separator);
        if is_comment(line) && !is_row() { Ok(Line::Skipped("comment line")) } else { pair }
    }

    fn separator(&self, line: &str, flags: &PairFlags) -> Separator {
        let own = || Separator::of(line, &MARKS, flags.letter_separator);
        let found = self.header.as_ref().map(|header| header.separator).or_else(own);
        found.unwrap_or(Separator::absent(flags.letter_separator))
    }

    /// A row's cells in `--keep-columns`. One that it lacks is empty.
    pub fn kept(&self, raw: &str, flags: &PairFlags, splitter: &mut Splitter) -> Vec<String> {
        let (columns, cells): (_, Vec<String>) = match Columns::of_json(trim(raw)) {
            _ if flags.keep_columns.is_empty() => return Vec::new(),
            Ok((keys, values)) if self.header.is_none() => {
                let text = |json| serde_json::from_str(json).unwrap_or(Some(json.to_owned()));
                (keys, values.into_iter().map(|json| text(json).unwrap_or_default()).collect())
            }
            _ => {
                let cells = splitter.cells(raw, self.separator(trim(raw), flags));
                let labels: Vec<_> = cells.into_iter().flatten().map(str::to_owned).collect();
                let unnamed = || Columns { labels: labels.clone(), are_named: false };
                (self.header.as_ref().map_or_else(unnamed, |it| it.columns(true)), labels)
            }
        };
        let cell = |name: &String| cells.get(columns.get(name).ok()?).cloned();
        flags.keep_columns.iter().map(|name| cell(name).unwrap_or_default()).collect()
    }

    fn pair<'a>(&self, row: &str, cells: &'a Strings, flags: &'a PairFlags) -> Result<Line<'a>> {
        let cell = |column| cells.get(column).filter(|cell| !cell.is_empty());
        let mut filled = cells.iter().filter(|cell| !cell.is_empty());
        let (begin, end) = match self.columns {
            Some((begin, end)) => (cell(begin), end.and_then(cell)),
            None => (filled.next(), filled.next()),
        };
        if let Some(header) = &self.header {
            let is_ragged = cells.iter().skip(header.width).any(|cell| !cell.is_empty());
            ensure!(!is_ragged, "{} has more cells than the header", excerpt(row));
        } else if self.columns.is_none() && flags.end.is_none() && filled.next().is_some() {
            let all =
                Columns { labels: cells.iter().map(str::to_owned).collect(), are_named: false };
            bail!("{} is not two words; pass --begin-column and --end-column; {all}", excerpt(row));
        }
        match begin.zip(flags.end.as_deref().or(end)) {
            Some((begin, end)) => Ok(Line::Pair(begin.into(), end.into())),
            None if cells.as_slice().is_empty() => Ok(Line::Skipped("empty row")),
            None if flags.end.is_some() => bail!("{} has no word to begin with", excerpt(row)),
            None if flags.letter_separator == Some(' ') => bail!(
                "{} is not two words; spaces separate this list's letters, so put a tab or a comma between them",
                excerpt(row)
            ),
            None => bail!("{} is not two words", excerpt(row)),
        }
    }
}

/// Whether a row has the usual names for a query's words, and is unlikely to be a query itself.
fn is_likely_header(row: &Row, flags: &PairFlags, may_be_lone: bool) -> bool {
    let has = |names| row.columns(true).find(names).is_some();
    let is_known = match flags.end {
        None => has(BEGINS) && has(ENDS),
        Some(_) => (has(BEGINS) || has(WORDS)) && !row.has_number(),
    };
    let names: Vec<_> = row.cells.iter().map(|cell| column_name(cell)).collect();
    let is_usual = SPACED_HEADERS.contains(&&*names.join(" "))
        || names.iter().all(|name| columns::is_known(name));
    is_known && (row.separator != Separator::Space || is_usual) && (names.len() > 1 || may_be_lone)
}

/// Picks the begin's column and the end's: as a flag says, or else as their names say, or else
/// the one of two that a flag leaves.
fn pick(columns: &Columns, flags: &PairFlags) -> Result<(usize, Option<usize>)> {
    let begin = flags.begin_column.as_ref().map(|it| columns.get(it)).transpose()?;
    let end = flags.end_column.as_ref().map(|it| columns.get(it)).transpose()?;
    let is_two = flags.has_columns() && columns.labels.len() == 2;
    let other = |taken: Option<usize>| taken.filter(|_| is_two).map(|at| 1 - at);
    let unknown =
        |it| format!("cannot tell which column holds the {it}; pass --{it}-column; {columns}");
    let named = columns.find(BEGINS).or(flags.end.as_ref().and(columns.find(WORDS)));
    let begin = begin.or(named.filter(|_| named != end)).or(other(end));
    let begin = begin.with_context(|| unknown("begin"))?;
    if flags.end.is_some() {
        return Ok((begin, None));
    }
    let end = end.or(columns.find(ENDS).filter(|&end| end != begin)).or(other(Some(begin)));
    Ok((begin, Some(end.filter(|&end| end != begin).with_context(|| unknown("end"))?)))
}

fn is_json(line: &str) -> bool {
    line.starts_with(['{', '['])
}

/// Fails if the first value goes on past its line, or is an array of records.
fn refuse_json_document(all: &str, flags: &PairFlags) -> Result<()> {
    let content = lines(all).map(|(_, line)| line).filter(|line| !is_comment(line));
    let text = |count| String::from_iter(content.clone().take(count));
    let error = serde_json::from_str::<IgnoredAny>(&text(2)).err();
    let goes_on = text(1).ends_with(['{', '[', ',', ':']) && error.is_none_or(|it| it.is_eof());
    let has_records = text(1).strip_prefix('[').is_some_and(|it| is_json(it.trim_start()));
    let mut keys = flags.begin_column.as_deref().into_iter().chain(BEGINS.split(' '));
    let filter = match keys.find(|key| all.contains(&format!("\"{key}\":"))) {
        Some(key) => format!(".. | objects | select(has(\"{key}\"))"),
        None if text(1).starts_with('[') => ".[]".to_owned(),
        None if !all.contains('[') => "to_entries[] | [.key, .value]".to_owned(),
        None => ".. | arrays | .[] | iterables".to_owned(),
    };
    ensure!(
        !is_json(&text(1)) || !goes_on && !has_records,
        "this is one JSON document; give one pair a line, as `jq -c '{filter}'` writes them"
    );
    Ok(())
}

fn json_pair<'a>(line: &'a str, flags: &'a PairFlags) -> Result<Line<'a>> {
    /// The usual record, or an array of two, which is read with no allocation.
    #[derive(Deserialize)]
    struct Usual<'a> {
        begin: &'a str,
        end: &'a str,
    }
    if !flags.any()
        && let Ok(Usual { begin, end }) = serde_json::from_str(line)
    {
        return Ok(Line::Pair(begin.into(), end.into()));
    }
    let (columns, values) =
        Columns::of_json(line).map_err(|_| anyhow!("{} is not valid JSON", excerpt(line)))?;
    let (begin, end) = match columns.are_named || flags.has_columns() {
        false if flags.end.is_some() && !values.is_empty() => (0, None),
        false if values.len() == 2 => (0, Some(1)),
        _ => pick(&columns, flags)?,
    };
    let word = |column: usize| {
        let word = serde_json::from_str::<String>(values[column]).ok().map(Cow::Owned);
        word.with_context(|| format!("{} is not a word", excerpt(values[column])))
    };
    let end = end.map_or(Ok(flags.end.as_deref().unwrap_or_default().into()), word)?;
    Ok(Line::Pair(word(begin)?, end))
}
