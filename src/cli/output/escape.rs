//! Keeps users' text from acting as anything else: terminal codes, formulas or Graphviz markup.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde::{Serialize, Serializer as _};
use serde_json::ser::{Formatter, Serializer};

/// Whether `c` is a control character, or one that reorders or breaks a line as it is shown.
pub fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replace_active(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_active(c) { spell(c) } else { c.to_string() }).collect()
}

/// Escapes text for a terminal, where an escape character shows as `\u{1b}`.
pub fn text(text: &str) -> Cow<'_, str> {
    replace_active(text, |c| c.escape_default().to_string())
}

/// Escapes a cell for a spreadsheet, which takes a leading apostrophe to mean text. Where the
/// comma is the decimal mark, it starts a cell at every semicolon too.
pub fn cell(cell: &str) -> Cow<'_, str> {
    let is_formula = |part: &str| {
        part.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let cell = text(cell);
    if !cell.split(';').any(is_formula) {
        return cell;
    }
    let defuse = |part| if is_formula(part) { format!("'{part}") } else { part.to_owned() };
    cell.split(';').map(defuse).collect::<Vec<_>>().join(";").into()
}

/// The same for a cell that is copied from the input, where a plain number such as `-2` stays one.
pub fn kept(kept: &str) -> Cow<'_, str> {
    let digits = kept.strip_suffix('%').unwrap_or(kept).replace(',', ".");
    let is_number = digits.parse::<f64>().is_ok() && digits.contains(|c: char| c.is_ascii_digit());
    if is_number { kept.into() } else { cell(kept) }
}

/// Escapes the inside of a quoted Graphviz label, where `\N` and `&amp;` have meanings.
pub fn label(word: &str) -> String {
    text(word).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Writes JSON that is safe on a terminal, which JSON alone does not promise.
pub fn json(out: &mut impl Write, value: impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, TerminalSafe))?)
}

/// The same for an object with these fields, in their order.
pub fn json_object<'a>(
    out: &mut impl Write,
    fields: impl Iterator<Item = (&'a str, impl Serialize)>,
) -> io::Result<()> {
    Ok(Serializer::with_formatter(out, TerminalSafe).collect_map(fields)?)
}

struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(replace_active(text, |c| format!("\\u{:04x}", u32::from(c))).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_starts_a_formula() {
        for (cell, expected) in [
            ("cat", "cat"),
            ("a-b", "a-b"),
            ("=1+1", "'=1+1"),
            (" @sum", "' @sum"),
            ("-ing", "'-ing"),
            ("a;=1;b", "a;'=1;b"),
            ("\t=1", "\\t=1"),
        ] {
            assert_eq!(super::cell(cell), expected);
        }
    }

    #[test]
    fn json_holds_no_active_character_and_reads_back() {
        let word = "a\u{1b}[2J\u{9b}\u{7f}\u{202e}\"é";
        let mut out = Vec::new();
        super::json(&mut out, word).unwrap();
        let written = String::from_utf8(out).unwrap();
        assert!(!written.contains(super::is_active), "{written:?}");
        assert_eq!(serde_json::from_str::<String>(&written).unwrap(), word);
    }
}
