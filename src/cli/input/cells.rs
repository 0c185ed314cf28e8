//! Finds what separates the cells of a row, and splits the row there.

use std::borrow::Cow;

use clap::ValueEnum;

use super::message::{Result, refuse};
use super::{Strings, lines::trim};

/// A quoted cell that runs on for longer has lost its closing mark.
const MAX_ROW_BYTES: usize = 64 << 10;
const ALL: [Separator; 7] = [Tab, Semicolon, Comma, Pipe, Colon, Space, WideComma];
/// The commas of Chinese, Japanese and Arabic.
pub const WIDE_COMMAS: [char; 3] = ['，', '、', '،'];

/// The character between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Separator {
    Tab,
    Semicolon,
    Comma,
    Pipe,
    Colon,
    Space,
    WideComma,
}

use Separator::*;

impl Separator {
    /// Says which separators a trimmed line has outside quotation marks. What separates letters
    /// never separates cells, nor then does a colon, which marks a long vowel.
    fn found_in(line: &str, letter_separator: Option<char>) -> [bool; 7] {
        let digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let (mut found, mut quoted, mut has_comma_in_number) = ([false; 7], false, false);
        for (at, c) in line.char_indices().filter(|(_, c)| !c.is_ascii_alphanumeric()) {
            match c {
                '"' => quoted = !quoted && line[at + 1..].contains('"'),
                '\t' => found[Tab as usize] = true,
                _ if quoted || letter_separator.is_some_and(|it| c == it || c == ':') => {}
                ',' | ':' if at > 0 && digit(at - 1) && digit(at + 1) => {
                    has_comma_in_number |= c == ',';
                }
                _ => ALL.iter().for_each(|&it| found[it as usize] |= it.matches(c)),
            }
        }
        // The comma of `12,34` separates cells, and that of `cat 1,200` does not.
        found[Comma as usize] |= has_comma_in_number && !found[Space as usize..].contains(&true);
        found
    }

    /// The separator of a line that stands alone.
    pub fn of_line(line: &str, letter_separator: Option<char>) -> Option<Self> {
        let found = Self::found_in(line, letter_separator);
        Self::most_common(&[line], |it| usize::from(it != Colon && found[it as usize]))
    }

    pub fn of_lines(lines: &[&str], letter_separator: Option<char>) -> Option<Self> {
        let found = Vec::from_iter(lines.iter().map(|line| Self::found_in(line, letter_separator)));
        Self::most_common(lines, |it| found.iter().filter(|found| found[it as usize]).count())
    }

    /// Picks the ASCII mark that most lines have, if half of them do, and of equals the earliest in
    /// [`ALL`]. Or else it picks spaces or wide commas, and of equals the first in the text.
    fn most_common(lines: &[&str], count: impl Fn(Self) -> usize) -> Option<Self> {
        let mark = ALL[..Space as usize].iter().copied().rev().max_by_key(|&it| count(it));
        let starts_spaced = trim(lines.first()?.split(WIDE_COMMAS).next()?).contains(' ');
        let has_spaces = count(Space) + usize::from(starts_spaced) > count(WideComma);
        let is_common = |&it: &Self| count(it) * 2 >= lines.len() + usize::from(it == Space);
        mark.into_iter().chain(has_spaces.then_some(Space)).chain([WideComma]).find(is_common)
    }

    pub fn name(self) -> &'static str {
        ["tab", "semicolon", "comma", "pipe", "colon", "space", "wide-comma"][self as usize]
    }

    #[inline]
    fn matches(self, c: char) -> bool {
        match self {
            Space => c.is_whitespace(),
            WideComma => WIDE_COMMAS.contains(&c),
            _ => c == char::from(b"\t;,|:"[self as usize]),
        }
    }

    /// Returns the length of the quoted cell that `text` starts with, if its closing mark is there.
    fn quoted_len(text: &str) -> Option<usize> {
        let mut rest = text.trim_start().strip_prefix('"')?;
        loop {
            rest = rest.split_once('"')?.1;
            let Some(after) = rest.strip_prefix('"') else { return Some(text.len() - rest.len()) };
            rest = after;
        }
    }

    /// Whether `text` may end inside a quoted cell. Between tabs or spaces, none runs over lines.
    #[inline]
    pub fn ends_in_quotes(self, text: &str) -> bool {
        let is_odd = || text.bytes().filter(|&byte| byte == b'"').count() % 2 == 1;
        let is_near = |at: usize| text.len() - at < MAX_ROW_BYTES;
        !matches!(self, Tab | Space) && is_odd() && text.rfind('"').is_some_and(is_near)
    }

    /// Returns the row that `text` starts with: its first line, and more while a quoted cell is open.
    pub fn row(self, text: &str) -> &str {
        let line = first_line(text);
        if !self.ends_in_quotes(line) || self.split(line, &mut Strings::new()).is_ok() {
            return line;
        }
        let mut is_open = false;
        let end = text.bytes().take(MAX_ROW_BYTES).position(|byte| {
            is_open ^= byte == b'"';
            byte == b'\n' && !is_open
        });
        let is_last = !is_open && text.len() <= MAX_ROW_BYTES;
        &text[..end.unwrap_or(if is_last { text.len() } else { line.len() })]
    }

    /// Fills `cells` with those of `row`, trimmed and unquoted. A CSV reader would let a stray
    /// quotation mark swallow the cells after it. Quotation marks do not protect a tab.
    pub fn split(self, row: &str, cells: &mut Strings) -> Result<()> {
        cells.clear();
        let mut push = |cell: &str| {
            if self != Space || !cell.is_empty() {
                cells.push_field(&unquote_whole(cell));
            }
        };
        if self == Tab || !row.contains('"') {
            row.split(|c| self.matches(c)).map(trim).for_each(push);
            return Ok(());
        }
        let mut rest = Some(row);
        while let Some(text) = rest {
            let cut = |from: usize| match text[from..].split_once(|c| self.matches(c)) {
                Some((start, after)) => (&text[..from + start.len()], Some(after)),
                None => (text, None),
            };
            let end = Self::quoted_len(text);
            let quoted = end.map(cut).filter(|(cell, _)| Some(cell.trim_end().len()) == end);
            let (cell, after) = quoted.unwrap_or_else(|| cut(0));
            // Files with spaces seldom quote, and often hold a lone quotation mark.
            if quoted.is_none() && trim(cell).starts_with('"') && self != Space {
                refuse!("a quotation mark is never closed");
            }
            push(trim(cell));
            rest = after;
        }
        Ok(())
    }
}

#[inline]
pub fn first_line(text: &str) -> &str {
    &text[..text.bytes().position(|byte| byte == b'\n').unwrap_or(text.len())]
}

/// Unquotes a cell if all of it is quoted, which is the only quoting that TSV has.
#[inline]
fn unquote_whole(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(inner) if !inner.contains('"') => trim(inner).into(),
        Some(inner) if !inner.replace("\"\"", "").contains('"') => {
            trim(inner).replace("\"\"", "\"").into()
        }
        _ => cell.into(),
    }
}

/// Whether a cell is only punctuation, as a bullet or an arrow is.
pub fn is_punctuation(cell: &str) -> bool {
    let is_mark = |c| matches!(c, '·' | '・' | '‐'..='‧' | '←'..='⇿' | '■'..='◿' | '➔'..='⟿');
    !cell.is_empty() && cell.chars().all(|c| c.is_ascii_punctuation() || is_mark(c))
}

/// Removes the quotation marks of source code and word processors, which CSV does not know.
pub fn unquote(cell: &str) -> &str {
    let inner =
        cell.strip_prefix(['\'', '“', '‘']).and_then(|it| it.strip_suffix(['\'', '”', '’']));
    inner.filter(|inner| !inner.is_empty()).unwrap_or(cell)
}

/// Where a space separates letters, a no-break space does too, since nobody can tell the two apart.
pub fn respace(word: &str, letter_separator: Option<char>) -> Cow<'_, str> {
    let has_any = letter_separator == Some(' ') && word.contains('\u{a0}');
    if has_any { word.replace('\u{a0}', " ").into() } else { word.into() }
}
