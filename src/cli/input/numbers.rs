//! Reads numbers as spreadsheets and statistics programs write them.

use super::Strings;
use super::message::{Result, excerpt, refuse};

/// Spaces and marks that only ever group digits.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '_'];
/// How R, pandas, SPSS and databases say that there is no number.
const MISSING: [&str; 10] = ["", "na", "n/a", "<na>", "nan", "null", "none", "\\n", "-", "."];

/// Whether a cell is a count, a rank such as `12.`, a share or a date, and so not a word.
pub fn is_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '.']);
    let is_part = |c: char| c.is_ascii_digit() || ".,+-eE%:/)".contains(c) || GROUPING.contains(&c);
    let has_digit_first = digits.starts_with(|c: char| c.is_ascii_digit());
    has_digit_first && !digits.ends_with(['e', 'E']) && digits.chars().all(is_part)
}

/// Whether a cell stands in for a number, as `NA` or a spreadsheet's error does: `#N/A`, `#DIV/0!`.
pub fn is_missing(cell: &str) -> bool {
    cell.starts_with('#') && cell.ends_with(['!', 'A'])
        || MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Parses one column, with `None` for a cell that has no number. A point or comma groups thousands
/// unless `has_points`, or some cell shows that it cannot: `1.200` is 1,200 beside `7`, and 1.2 beside `0.5`.
pub fn values(cells: &Strings, has_points: bool) -> Result<Vec<Option<f64>>> {
    let is_present = |cell: &&str| cell.contains(char::is_numeric) && !is_missing(cell);
    let is_decimal = |mark| cells.iter().filter(is_present).any(|cell| has_fraction(cell, mark));
    let decimal = [has_points || is_decimal('.'), is_decimal(',')];
    let value = |cell: &str| {
        let plain = cell.trim_end_matches(['%', ')']).chars().filter_map(|c| match c {
            '.' => decimal[0].then_some('.'),
            ',' => decimal[1].then_some('.'),
            _ => (!GROUPING.contains(&c)).then_some(c),
        });
        match plain.collect::<String>().parse() {
            Ok(value) if is_number(cell) => Ok(value),
            _ => refuse!("the frequency {} is no number", excerpt(cell)),
        }
    };
    cells.iter().map(|cell| is_present(&cell).then(|| value(cell)).transpose()).collect()
}

fn has_fraction(cell: &str, mark: char) -> bool {
    let Some((whole, rest)) = cell.split_once(mark) else {
        return false;
    };
    let is_three_digits = |it: &str| it.len() == 3 && it.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped =
        rest.split(mark).flat_map(|it| it.split(['.', ',']).next()).all(is_three_digits);
    !(1..=3).contains(&whole.len()) || whole.starts_with(['0', '-']) || !is_grouped
}
