//! Tells rows from comments, in word files and query files alike.

use anyhow::Result;

use super::{
    cells::{Separator, Splitter, trim},
    columns::Columns,
    messages::Tally,
    numbers::is_number,
};

/// A header is among this many rows at the top.
pub const HEADER_ROWS: usize = 30;
const MAX_COLUMNS: usize = 4096;

/// One row of a table, or a comment in it.
#[derive(Clone)]
pub struct Row {
    pub line: u64,
    pub text: String,
    pub separator: Separator,
    /// The last cell is never blank. A comment has cells only if it could be a row.
    pub cells: Vec<String>,
    /// How many cells there are with the blank ones at the end.
    pub width: usize,
    pub trailing_comment: Option<String>,
}

impl Row {
    pub fn new(
        line: u64,
        raw: &str,
        separator: Separator,
        splitter: &mut Splitter,
    ) -> Result<Self> {
        let is_comment = is_comment(trim(raw));
        let split = split_trailing(raw).filter(|it| !is_comment && !could_be_row(it.1, separator));
        let text = split.map_or(raw, |(text, _)| text);
        let mut cells = Vec::new();
        if !is_comment || could_be_row(trim(raw), separator) {
            cells.extend(
                splitter.cells(text, separator)?.iter().take(MAX_COLUMNS).map(str::to_owned),
            );
        }
        let width = cells.len();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let trailing_comment = split.map(|(_, comment)| comment.to_owned());
        Ok(Self { line, text: trim(text).to_owned(), separator, cells, width, trailing_comment })
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }

    /// Whether the row is evidence of the file's layout. One that looks like a comment is so only
    /// where rows are expected, or as a header such as `#,word`.
    pub fn is_content(&self, expects_rows: bool) -> bool {
        match is_comment(&self.text) {
            true => self.filled() > 1 && (expects_rows || self.cell(0) == "#"),
            false => self.filled() > 0,
        }
    }

    pub fn columns(&self, are_named: bool) -> Columns {
        Columns { labels: (0..self.width).map(|at| self.cell(at).to_owned()).collect(), are_named }
    }
}

/// Returns the lines that hold something, with their numbers. They are not trimmed, since a
/// leading tab may be an empty cell.
pub fn raw_lines(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}'));
    (1..).zip(lines).filter(|(_, line)| !trim(line).is_empty())
}

/// Returns the same lines, trimmed.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    (1..).zip(text.lines().map(trim)).filter(|(_, line)| !line.is_empty())
}

/// Whether a trimmed line looks like a comment, a Markdown fence or a ruled line.
pub fn is_comment(line: &str) -> bool {
    match line.as_bytes().first() {
        Some(b'#') => true,
        Some(b'/' | b'`' | b'%') => ["//", "```", "% "].iter().any(|it| line.starts_with(it)),
        // With a later semicolon, this is a row whose first cell is empty.
        Some(b';') => {
            line.trim_start_matches(';').strip_prefix(' ').is_some_and(|rest| !rest.contains(';'))
        }
        Some(b'-' | b'=' | b'|' | b'+') => {
            (line.contains("---") || line.contains("==="))
                && line.chars().all(|c| "-=|+: ".contains(c))
        }
        _ => false,
    }
}

/// Whether a comment could as well be an entry, since a letter or digit follows its mark: `#tag`.
pub fn could_be_word(comment: &str) -> bool {
    let rest = comment.trim_start_matches(['#', '/']);
    rest.len() < comment.len() && rest.starts_with(char::is_alphanumeric)
}

/// Whether a comment could as well be a row, like `#1,cat` or `# 1,cat` but not `# pets, mostly`.
pub fn could_be_row(comment: &str, separator: Separator) -> bool {
    let mut later_cells = comment.split(char::from(separator.byte())).skip(1);
    could_be_word(comment)
        || separator != Separator::Space
            && comment.starts_with(['#', '/', '%'])
            && later_cells.any(|cell| !cell.is_empty() && !cell.starts_with(' '))
}

/// Splits `cat # a pet` before its comment. A mark between quotation marks starts none.
pub fn split_trailing(line: &str) -> Option<(&str, &str)> {
    let mut marks = line.match_indices(['#', '/']).map(|(at, _)| line.split_at(at));
    let found = marks.find(|(entry, comment)| {
        entry.ends_with([' ', '\t']) && (comment.starts_with("# ") || comment.starts_with("// "))
    });
    found.filter(|(entry, comment)| entry.matches('"').count() % 2 == 0 && !comment.contains('"'))
}

/// Counts a comment line among the dropped ones.
pub fn drop_comment(line: &str, dropped: &mut Tally) {
    match could_be_word(line) {
        true => dropped.add_maybe_data("line* with a comment mark", line),
        false => dropped.add("comment line", line),
    }
}
