//! Reads the stems of a Hunspell `.dic` file.

use anyhow::Result;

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
    let (mut entries, mut flagged) = (0_usize, 0);
    for (_, line) in lines(text).filter(|(_, line)| !line.starts_with(|c: char| c.is_ascii_digit()))
    {
        entries += 1;
        flagged += usize::from(
            line.split([' ', '\t', ',', ';']).next().is_some_and(|it| it.contains('/')),
        );
    }
    match declared {
        Some(count) => {
            entries > 0 && (flagged * 10 > entries || count.abs_diff(entries) * 10 <= entries)
        }
        None => flagged * 2 > entries,
    }
}

pub fn read(text: &str, affixes: Option<&Affixes>, out: &mut Collector) -> Result<String> {
    let count_line = lines(text).next().filter(|(_, line)| declared_count(line).is_some());
    for (number, line) in raw_lines(text) {
        let (stem, rest) = line.split_at(stem_length(line));
        let flags = rest.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        if count_line.is_some_and(|(first, _)| first == number) {
            out.dropped.add("count line", "");
        } else if line.starts_with(['\t', '/']) {
            out.dropped.add("comment line", trim(line));
            // Only a dictionary that declares its size is surely one.
            out.dropped.maybe_data += usize::from(count_line.is_none());
        } else if let Some(kind) = affixes.zip(flags).and_then(|(it, flags)| it.exclusion(flags)) {
            out.dropped.add(kind, stem);
        } else {
            out.push(number, &stem.replace("\\/", "/"), None)?;
        }
    }
    let caveat =
        if affixes.is_some() { "" } else { "; with no .aff beside it, forbidden words are kept" };
    Ok(format!("a Hunspell dictionary (stems only: affixes are not expanded{caveat})"))
}

/// Returns the length of an entry without its `/flags`, and without fields such as `po:noun`.
fn stem_length(entry: &str) -> usize {
    let bytes = entry.as_bytes();
    let ends_at = |&at: &usize| match bytes[at] {
        b'\t' => true,
        b'/' => bytes[at - 1] != b'\\',
        b' ' => bytes.get(at + 3) == Some(&b':'),
        _ => false,
    };
    (1..bytes.len()).find(ends_at).unwrap_or(bytes.len())
}
