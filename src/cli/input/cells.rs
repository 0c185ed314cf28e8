//! Splits one row of a table into cells.

use std::{borrow::Cow, iter};

use clap::ValueEnum;
use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::Fault;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Separator {
    Tab,
    Comma,
    Semicolon,
    Pipe,
    Colon,
    Space,
}

impl Separator {
    /// What most likely separates the cells of a trimmed line: a tab, or else the first of `marks`,
    /// or else a space.
    pub fn of(line: &str, marks: &[Self]) -> Option<Self> {
        let paired_quotes = line.bytes().filter(|&byte| byte == b'"').count() % 2 == 0;
        let digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let (mut quoted, mut mark, mut space, mut in_number) = (false, None, None, None);
        for (at, c) in line.char_indices().filter(|(_, c)| !c.is_ascii_alphanumeric()) {
            match c {
                '"' => quoted = paired_quotes && !quoted,
                _ if quoted => {}
                '\t' => return Some(Self::Tab),
                _ if c.is_whitespace() => space = Some(Self::Space),
                _ => {
                    let found = marks.iter().copied().find(|mark| mark.matches(c));
                    // The comma of "cat 1,200" and the colon of "12:30" part nothing.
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

    pub fn name(self) -> &'static str {
        ["tab", "comma", "semicolon", "pipe", "colon", "space"][self as usize]
    }

    fn byte(self) -> u8 {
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

/// Whether a trimmed line is a comment, a Markdown fence or a ruled line.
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

/// A header's cell without its case and punctuation: `Begin word` and `beginWord` are one name.
pub fn column_name(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphanumeric()).take(64).flat_map(char::to_lowercase).collect()
}

/// Holds a CSV reader for each separator, since building one costs as much as reading 100 rows.
pub struct Splitter(Vec<csv_core::Reader>);

impl Splitter {
    pub fn new() -> Self {
        let reader = |separator: &Separator| {
            // Callers find the ends of rows; 0xFF never occurs in UTF-8.
            ReaderBuilder::new()
                .delimiter(separator.byte())
                .terminator(Terminator::Any(0xff))
                .build()
        };
        Self(Separator::value_variants().iter().map(reader).collect())
    }

    /// The trimmed, unquoted cells of `row`.
    pub fn cells<'a>(
        &mut self,
        row: &'a str,
        separator: Separator,
    ) -> impl Iterator<Item = Result<Cow<'a, str>, Fault>> {
        let reader = &mut self.0[separator as usize];
        let mut rest = Some(row);
        iter::from_fn(move || {
            let text = match separator {
                Separator::Space => Some(trim(rest.take()?)).filter(|text| !text.is_empty())?,
                _ => rest.take()?.trim_start_matches(' '),
            };
            if text.starts_with('"') {
                match quoted(reader, text, separator) {
                    Some((cell, after)) => {
                        rest = after;
                        return Some(Ok(cell));
                    }
                    // Tab-separated files seldom quote, and often hold a lone quotation mark.
                    None if matches!(separator, Separator::Tab | Separator::Space) => {}
                    None => return Some(Err(Fault::OpenQuote)),
                }
            }
            let (cell, after) = text.split_once(|c| separator.matches(c)).unzip();
            rest = after;
            Some(Ok(Cow::Borrowed(trim(cell.unwrap_or(text)))))
        })
    }
}

/// The quoted cell that starts `text`, and what follows its separator. None unless the cell ends
/// with its closing mark: a stray mark must not swallow the rows after it.
fn quoted<'a>(
    reader: &mut csv_core::Reader,
    text: &'a str,
    separator: Separator,
) -> Option<(Cow<'a, str>, Option<&'a str>)> {
    reader.reset();
    let (mut cell, mut read) = (Vec::new(), 0);
    let (raw, after) = loop {
        let mut piece = [0; 64];
        let (result, taken, written) = reader.read_field(&text.as_bytes()[read..], &mut piece);
        read += taken;
        cell.extend_from_slice(&piece[..written]);
        match result {
            ReadFieldResult::Field { .. } if text.as_bytes()[read - 1] == separator.byte() => {
                break (&text[..read - 1], Some(&text[read..]));
            }
            _ if read == text.len() => break (text, None),
            _ => {}
        }
    };
    let closed = raw.trim_end().ends_with('"') && raw.matches('"').count() % 2 == 0;
    closed.then(|| (Cow::Owned(trim(&String::from_utf8_lossy(&cell)).to_owned()), after))
}
