//! Reads the stems of a Hunspell `.dic` file.

use anyhow::Result;
use regex::Regex;

use super::{Collector, affixes::Affixes};
use crate::cli::input::{
    cells::trim,
    rows::{lines, raw_lines},
};

/// Parses the count that opens a dictionary, which may have a remark after a tab or a `#`.
fn declared_count(line: &str) -> Option<usize> {
    line.split(['\t', '#']).next()?.trim().parse().ok()
}

/// Plain lists hold numbers and slashes too, so one of either proves nothing.
pub fn recognizes(text: &str) -> bool {
    let declared = lines(text).next().and_then(|(_, line)| declared_count(line));
    if declared.is_none() && !text.contains('/') {
        return false;
    }
    let stems = lines(text).filter(|(_, line)| !line.starts_with(|c: char| c.is_ascii_digit()));
    let has_flags = |line: &str| line.matches(['/', ' ', '\t', ',', ';']).next() == Some("/");
    let (entries, flagged) = (stems.clone().count(), stems.filter(|it| has_flags(it.1)).count());
    match declared {
        Some(count) => {
            entries > 0 && (flagged * 10 > entries || count.abs_diff(entries) * 10 <= entries)
        }
        None => flagged * 2 > entries,
    }
}

pub fn read(text: &str, affixes: Option<&Affixes>, out: &mut Collector) -> Result<String> {
    let count_line = lines(text).next().filter(|(_, line)| declared_count(line).is_some());
    // A stem ends at its `/flags`, at a tab, or at a field such as `po:noun`.
    let after_stem = Regex::new(r"[^\\](/)|.(\t| ..:)").expect("valid");
    for (number, line) in raw_lines(text) {
        let end = after_stem.captures(line).and_then(|it| it.iter().flatten().nth(1));
        let (stem, rest) = line.split_at(end.map_or(line.len(), |it| it.start()));
        let flags = rest.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        if count_line.is_some_and(|(first, _)| first == number) {
            out.dropped.add("count line", "");
        } else if line.starts_with(['\t', '/']) {
            out.dropped.add("comment line", trim(line));
            // Only a dictionary that declares its size is surely one.
            out.dropped.maybe_data += usize::from(count_line.is_none());
        } else if let Some(kind) = affixes.and_then(|it| it.exclusion(stem, flags?)) {
            out.dropped.add(kind, stem);
        } else {
            out.push(number, &stem.replace("\\/", "/"), None)?;
        }
    }
    let caveat =
        if affixes.is_some() { "" } else { "; with no .aff beside it, forbidden words are kept" };
    Ok(format!("a Hunspell dictionary (stems only: affixes are not expanded{caveat})"))
}
