//! Reads the stems of a Hunspell `.dic` file.

use regex::Regex;

use super::{Collector, affixes::Affixes};
use crate::cli::input::lines::{content, is_comment, raw_lines, trim};
use crate::cli::input::message::Result;

/// Returns the line and the value of the count that opens a dictionary, which may have a remark.
fn declared_count(text: &str) -> Option<(u64, usize)> {
    let (number, line) = content(text).next()?;
    Some((number, line.split(['\t', '#']).next()?.trim().parse().ok()?))
}

/// A plain list may start with a number too, so the count must be right, or stems must have flags.
pub fn recognizes(text: &str) -> bool {
    let Some((_, count)) = declared_count(text) else { return false };
    let stems = content(text).filter(|(_, line)| !line.starts_with(|c: char| c.is_ascii_digit()));
    let has_flags = |line: &str| line.matches(['/', ' ', '\t', ',', ';']).next() == Some("/");
    let (entries, flagged) = (stems.clone().count(), stems.filter(|it| has_flags(it.1)).count());
    entries > 0 && (flagged * 10 > entries || count.abs_diff(entries) * 10 <= entries)
}

pub fn read(text: &str, affixes: Option<&Affixes>, out: &mut Collector) -> Result<String> {
    let count_line = declared_count(text);
    // A stem ends at its `/flags`, at a tab, or at a field such as `po:noun`.
    let after_stem = Regex::new(r"[^\\](/)|.(\t| ..:| # )").expect("valid");
    let plain = Affixes::default();
    for (number, line) in raw_lines(text) {
        let end = after_stem.captures(line).and_then(|it| it.iter().flatten().nth(1));
        let (stem, rest) = line.split_at(end.map_or(line.len(), |it| it.start()));
        let flags = rest.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        if count_line.is_some_and(|(first, _)| first == number) {
            out.dropped.add("count line", "");
        } else if line.starts_with(['\t', '/']) || is_comment(trim(line)) {
            out.dropped.add("comment line", trim(line));
        } else if let Some(kind) = affixes.and_then(|it| it.exclusion(stem, flags?)) {
            out.dropped.add(kind, stem);
        } else {
            out.push(number, &affixes.unwrap_or(&plain).written(&stem.replace("\\/", "/")), "")?;
        }
    }
    let caveat =
        if affixes.is_some() { "" } else { "; with no .aff beside it, forbidden words are kept" };
    Ok(format!("a Hunspell dictionary (stems only: affixes are not expanded{caveat})"))
}
