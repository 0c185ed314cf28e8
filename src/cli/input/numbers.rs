//! Reads numbers as spreadsheets and statistics programs write them.

use super::Strings;
use super::message::{Message, Result, excerpt};

/// Spaces and marks that only ever group digits.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '_'];
/// How spreadsheets, R, pandas, SPSS and databases say that there is no number.
const MISSING: [&str; 12] =
    ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "none", "\\n", "-", "."];

/// Whether a cell is a count, a rank such as `12.`, a share or a date, and so not a word.
pub fn is_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '.']);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && !digits.ends_with(['e', 'E'])
        && digits
            .chars()
            .all(|c| c.is_ascii_digit() || ".,+-eE%:/)".contains(c) || GROUPING.contains(&c))
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Parses one column, with `None` for a missing number. A point or comma groups thousands unless
/// some cell shows that it cannot: `1.200` is 1,200 beside `7`, and 1.2 beside `0.5`.
pub fn values(cells: &Strings) -> Result<Vec<Option<f64>>> {
    let present = || cells.iter().filter(|cell| !is_missing(cell));
    let decimal = ['.', ','].map(|mark| present().any(|cell| has_fraction(cell, mark)));
    let value = |cell: &str| {
        let plain = cell.trim_end_matches(['%', ')']).chars().filter_map(|c| match c {
            '.' => decimal[0].then_some('.'),
            ',' => decimal[1].then_some('.'),
            _ => (!GROUPING.contains(&c)).then_some(c),
        });
        let value = plain.collect::<String>().parse().ok().filter(|_| is_number(cell));
        value.ok_or_else(|| {
            Message::new(format!("the frequency {} is no number", excerpt(cell)), &[])
        })
    };
    cells.iter().map(|cell| (!is_missing(cell)).then(|| value(cell)).transpose()).collect()
}

fn has_fraction(cell: &str, mark: char) -> bool {
    let Some((whole, rest)) = cell.split_once(mark) else { return false };
    let thousands = |group: &str| group.split(['.', ',']).next().is_some_and(|it| it.len() == 3);
    !(1..=3).contains(&whole.len()) || whole.starts_with('0') || !rest.split(mark).all(thousands)
}
