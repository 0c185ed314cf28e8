//! Splits one row of a table into cells.

use std::{borrow::Cow, sync::LazyLock};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use regex::Regex;

use super::Strings;

/// The character between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Separator {
    Tab,
    Comma,
    Semicolon,
    Pipe,
    Colon,
    Space,
}

/// The punctuation that may separate the cells of a word file.
pub const MARKS: [Separator; 4] =
    [Separator::Comma, Separator::Semicolon, Separator::Pipe, Separator::Colon];

impl Separator {
    /// Picks the likeliest separator of a trimmed line: a tab, or else the first of `marks`, or
    /// else a space. What separates letters never separates cells, nor then does a colon, which
    /// marks a long vowel.
    pub fn of(line: &str, marks: &[Self], letter_separator: Option<char>) -> Option<Self> {
        let paired_quotes = line.bytes().filter(|&byte| byte == b'"').count() % 2 == 0;
        let digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let (mut quoted, mut mark, mut space, mut in_number) = (false, None, None, None);
        for (at, c) in line.char_indices().filter(|(_, c)| !c.is_ascii_alphanumeric()) {
            match c {
                '"' => quoted = paired_quotes && !quoted,
                '\t' => return Some(Self::Tab),
                _ if quoted || letter_separator.is_some_and(|it| c == it || c == ':') => {}
                _ if c.is_whitespace() => space = Some(Self::Space),
                _ => {
                    let found = marks.iter().copied().find(|mark| mark.matches(c));
                    // The comma of "cat 1,200" and the colon of "12:30" do not separate cells.
                    if matches!(c, ',' | ':') && at > 0 && digit(at - 1) && digit(at + 1) {
                        in_number = in_number.or(found);
                    } else {
                        mark = mark.or(found);
                    }
                }
            }
        }
        mark.or(space).or(in_number)
    }

    /// The separator to use on a line that has none, so that it stays one cell.
    pub fn absent(letter_separator: Option<char>) -> Self {
        if letter_separator.is_some() { Self::Tab } else { Self::Space }
    }

    pub fn name(self) -> &'static str {
        ["tab", "comma", "semicolon", "pipe", "colon", "space"][self as usize]
    }

    pub fn byte(self) -> u8 {
        b"\t,;|: "[self as usize]
    }

    fn matches(self, c: char) -> bool {
        match self {
            Self::Space => c.is_whitespace(),
            Self::Comma => matches!(c, ',' | '，' | '、'),
            _ => c == char::from(self.byte()),
        }
    }
}

/// Trims as the server does.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Where a space separates letters, a no-break space does too, since nobody can tell the two apart.
pub fn respace(word: &str, letter_separator: Option<char>) -> Cow<'_, str> {
    let has_any = letter_separator == Some(' ') && word.contains('\u{a0}');
    if has_any { word.replace('\u{a0}', " ").into() } else { word.into() }
}

/// Splits rows one at a time, because a query file may change its separator on any line. A CSV
/// reader cannot do that, and would let a stray quotation mark swallow the cells after it.
#[derive(Default)]
pub struct Splitter(Strings);

impl Splitter {
    /// Returns the trimmed, unquoted cells of `row`. Quotation marks do not protect a tab.
    pub fn cells(&mut self, row: &str, separator: Separator) -> Result<&Strings> {
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\s*"([^"]|"")*""#).expect("valid"));
        let (mut rest, has_quotes) = (Some(row), separator != Separator::Tab && row.contains('"'));
        self.0.clear();
        while let Some(text) = rest {
            let cut = |from: usize| match text[from..].split_once(|c| separator.matches(c)) {
                Some((start, after)) => (&text[..from + start.len()], Some(after)),
                None => (text, None),
            };
            let end = has_quotes.then(|| QUOTED.find(text)).flatten().map(|it| it.end());
            let quoted = end.map(cut).filter(|(cell, _)| Some(cell.trim_end().len()) == end);
            let (cell, after) = quoted.unwrap_or_else(|| cut(0));
            // Files with spaces seldom quote, and often hold a lone quotation mark.
            let is_open = has_quotes && quoted.is_none() && trim(cell).starts_with('"');
            ensure!(!is_open || separator == Separator::Space, "a quotation mark is never closed");
            let cell = unquote_whole(trim(cell));
            if separator != Separator::Space || !cell.is_empty() {
                self.0.push_field(&cell);
            }
            rest = after;
        }
        Ok(&self.0)
    }
}

/// Unquotes a cell if all of it is quoted, which is the only quoting that TSV has.
pub fn unquote_whole(cell: &str) -> Cow<'_, str> {
    let inner = cell.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let inner = inner.filter(|it| !it.replace("\"\"", "").contains('"'));
    inner.map_or(cell.into(), |inner| trim(inner).replace("\"\"", "\"").into())
}

/// Removes the quotation marks of source code and word processors, which CSV does not know.
pub fn unquote(cell: &str) -> &str {
    [('\'', '\''), ('“', '”'), ('‘', '’')]
        .iter()
        .find_map(|&(open, close)| cell.strip_prefix(open)?.strip_suffix(close))
        .filter(|inner| !inner.is_empty())
        .unwrap_or(cell)
}
