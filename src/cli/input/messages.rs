//! The parts of the notes and refusals that tell the user what became of a file.

use std::{fmt, io};

use anyhow::{Error, anyhow};
use regex::{Captures, Regex};

/// Quotes the start of a user's text.
pub fn excerpt(text: &str) -> String {
    let (start, rest) = text.split_at(text.char_indices().nth(40).map_or(text.len(), |it| it.0));
    format!("\"{}{}\"", start.replace('\n', "\\n"), if rest.is_empty() { "" } else { "..." })
}

/// Names the line that holds the byte `offset` of `text`.
pub fn line_at(text: &str, offset: usize) -> String {
    format!("line {}", text[..offset].matches('\n').count() + 1)
}

/// Adds what the user might try, unless the file could not be read at all.
pub fn advise(error: Error, advice: &str) -> Error {
    if error.is::<io::Error>() { error } else { anyhow!("{error:#}; {advice}") }
}

/// Removes from a note or a refusal the advice that needs a flag other than `taken`. Each piece of
/// advice is a clause of its own, after a semicolon.
pub fn without_flags(message: &str, taken: Option<&str>) -> String {
    let clause = Regex::new(r#""[^"]*"|; [^;()"]*?(--[a-z-]+)[^;()]*"#).expect("valid");
    let is_kept = |found: &Captures| found.get(1).is_none_or(|flag| Some(flag.as_str()) == taken);
    let kept = |found: &Captures| if is_kept(found) { found[0].to_owned() } else { String::new() };
    clause.replace_all(message, kept).into()
}

/// A count for each kind of line or entry, with the first of that kind as an example.
#[derive(Clone, Default)]
pub struct Tally {
    kinds: Vec<(&'static str, usize, String)>,
    /// How many of them were dropped on a guess, and could as well be data.
    pub maybe_data: usize,
}

impl Tally {
    /// In `kind`, a `*` marks where a plural's s goes, if not at the end.
    pub fn add(&mut self, kind: &'static str, text: &str) {
        match self.kinds.iter_mut().find(|(known, ..)| *known == kind) {
            Some((_, count, _)) => *count += 1,
            None => self.kinds.push((kind, 1, excerpt(text))),
        }
    }

    /// Adds a line that could as well be data.
    pub fn add_maybe_data(&mut self, kind: &'static str, text: &str) {
        self.add(kind, text);
        self.maybe_data += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let describe = |(kind, count, first): &(&str, usize, String)| {
            let (noun, rest) = kind.split_once('*').unwrap_or((kind, ""));
            let (plural, more) = if *count == 1 { ("", "") } else { ("s", ", ...") };
            let example = if first == "\"\"" { String::new() } else { format!(" ({first}{more})") };
            format!("{count} {noun}{plural}{rest}{example}")
        };
        let kinds = self.kinds.iter().map(describe).collect::<Vec<_>>().join(", ");
        f.write_str(if self.is_empty() { "nothing" } else { &kinds })
    }
}
