//! Detects a word file's layout, and hands the text to the reader for it.

use std::borrow::Cow;

use anyhow::{Result, bail};
use regex::Regex;

use super::plain::{self, MAX_TITLE_LINES};
use super::{Collector, WordFile, definitions, flags::Layout, hunspell, json, sounds, table};
use crate::cli::input::{
    cells::{MARKS, Separator, trim},
    columns::{WORDS, is_among},
    messages::excerpt,
    rows::{could_be_word, drop_comment, is_comment, lines, split_trailing},
};

/// Reads `file` into `out`, and returns the name of its layout.
pub fn read(file: &WordFile, out: &mut Collector) -> Result<String> {
    let flags = out.flags.clone();
    let text = &*prepare(&file.text, out);
    if let Some(pattern) = &flags.extract {
        return plain::matches(text, &pattern.0, out);
    } else if flags.layout == Some(Layout::Lines) {
        lines(text).try_for_each(|(number, line)| out.push(number, line, None))?;
        return Ok("one word a line".to_owned());
    }

    // Detection sets every comment aside. A table's header may show some of them to be rows, so
    // its reader starts again from this point.
    let before_comments = out.dropped.clone();
    let content = &without_comments(text, out);
    let as_table = |separator, out: &mut Collector| {
        out.dropped = before_comments;
        table::read(text, separator, out)
    };
    let first = lines(content).next().map_or("", |(_, line)| line);
    let mut top = lines(content).take(MAX_TITLE_LINES);
    let free = flags.layout.is_none() && flags.column.is_none();
    if first.is_empty() && flags.column.is_none() {
        return Ok("an empty file".to_owned());
    } else if flags.layout == Some(Layout::Words) {
        return plain::every_cell(content, out);
    } else if flags.layout == Some(Layout::Hunspell) || free && file.affixes.is_some() {
        return hunspell::read(content, file.affixes.as_ref(), out);
    } else if flags.layout == Some(Layout::Keys) || first.starts_with(['[', '{']) {
        return json::read(content, out);
    } else if let Some(heading) = top.find(|it| it.1.starts_with("* File \"words.dat\"")) {
        return plain::graphbase(content, heading.0, out);
    } else if let Some((number, line)) = find_syntax(content).filter(|_| free) {
        bail!("line {number}: {} is markup or source code, and not a word", excerpt(line));
    } else if free && hunspell::recognizes(content) {
        return hunspell::read(content, None, out);
    }

    // The separator is that of half of the lines or more. Spaces need more than half.
    let voters = lines(if first.is_empty() { text } else { content });
    let letter_separator = out.letter_separator();
    let separators: Vec<_> =
        voters.map(|(_, line)| Separator::of(line, &MARKS, letter_separator)).collect();
    let count = |separator| separators.iter().filter(|&&it| it == Some(separator)).count();
    let marks = MARKS.into_iter().rev().chain([Separator::Tab]).filter(|&it| count(it) > 0);
    let mark = marks.max_by_key(|&it| count(it));
    let spaced = (count(Separator::Space) * 2 > separators.len()).then_some(Separator::Space);
    let usual = mark.filter(|&it| count(it) * 2 >= separators.len()).or(spaced);
    // Prose is full of commas, but tabs, or another mark on nearly every line, separate cells.
    let has_cells = usual == Some(Separator::Tab)
        || mark.is_some_and(|it| it != Separator::Comma && count(it) * 10 >= separators.len() * 9);

    let (is_guess, has_lines) = (free && flags.separator.is_none(), separators.len() > 1);
    let may_be_prose = is_guess && letter_separator.is_none() && !has_cells;
    match flags.separator.or(usual) {
        None if letter_separator == Some(' ') && !(file.spreadsheet && is_among(first, WORDS)) => {
            sounds::read(content, out)
        }
        Some(Separator::Space) if is_guess && has_lines && sounds::recognizes(content) => {
            plain::one_column(content, 0, out)
        }
        separator if !free => as_table(separator.or(mark).unwrap_or(Separator::Comma), out),
        _ if may_be_prose && definitions::recognizes(content) => definitions::read(content, out),
        Some(separator) if has_lines || table::has_lone_row(text, separator) => {
            as_table(separator, out)
        }
        Some(_) if first.contains(['=', '[', '(', '{']) => bail!("its one line is source code"),
        Some(_) => plain::every_cell(content, out),
        None => {
            let title = plain::title_lines(content, &separators)?;
            match lines(content).nth(title) {
                Some((_, it)) if file.spreadsheet && is_among(it, WORDS) => {
                    as_table(Separator::Tab, out)
                }
                _ => plain::one_column(content, title, out),
            }
        }
    }
}

/// What shows a line to be part of a document, and not an entry or a row.
const SYNTAX: &str = r#"(?x)
    ^<.*</\w | ^</\w+>$ | ^<[?!] | ^<\w+\s\w+=                # a tag
  | ^>\S | ^\+($|[^\s\d])                                     # a heading in FASTA or FASTQ
  | (^|=\s*(new\s)?|:\s*) [\w.]* ([\[{(]+ \s*($|["']\w)|""")  # the start of a literal in code
  | (^|^["'].*["']\s*) [\]})]+[;,]?$ | ["'][\]})]+;$          # the end of one"#;

/// A list may hold the odd symbol, so syntax counts only as an assignment, as more than a
/// symbol at either end of the file, or on a fifth of its first lines.
fn find_syntax(text: &str) -> Option<(u64, &str)> {
    let (syntax, top) = (Regex::new(SYNTAX).expect("valid"), lines(text).take(MAX_TITLE_LINES));
    let mut found = top.clone().filter(|(_, line)| syntax.is_match(line));
    let is_common = found.clone().count() * 5 >= top.clone().count();
    let mut ends = top.take(1).chain(lines(text).last()).filter(|(_, line)| line.len() > 1);
    found.find(|it| is_common || it.1.contains('=')).or(ends.find(|it| syntax.is_match(it.1)))
}

/// Empties the lines that `--skip-lines` names, so that the rest keep their numbers, and counts
/// the blank ones.
fn prepare<'a>(text: &'a str, out: &mut Collector) -> Cow<'a, str> {
    // DOS ends a file with Ctrl-Z.
    let mut text = Cow::Borrowed(text.trim_end_matches('\u{1a}'));
    // Unicode's own line ends count as such, except in JSON, where a string may hold them.
    let is_json = lines(&text).next().is_some_and(|(_, line)| line.starts_with(['[', '{']));
    if !is_json && (text.contains('\u{85}') || text.contains('\u{2028}')) {
        text = text.replace(['\u{85}', '\u{2028}'], "\n").into();
    }
    let (mut skipped_lines, mut skipped_bytes) = (0, 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if number <= out.flags.skip_lines.unwrap_or(0) {
            out.dropped.add("skipped line", trim(line));
            (skipped_lines, skipped_bytes) = (skipped_lines + 1, skipped_bytes + line.len());
        } else if trim(line).is_empty() {
            out.dropped.add("blank line", "");
        }
    }
    if skipped_lines > 0 {
        text.to_mut().replace_range(..skipped_bytes, &"\n".repeat(skipped_lines));
    }
    text
}

/// Empties the comments. With `--layout words`, an entry such as `#tag` is not one.
fn without_comments(text: &str, out: &mut Collector) -> String {
    let keeps_tags = out.flags.layout == Some(Layout::Words);
    let mut kept = String::with_capacity(text.len() + 1);
    for line in text.lines() {
        let trimmed = trim(line);
        if is_comment(trimmed) && !(keeps_tags && could_be_word(trimmed)) {
            drop_comment(trimmed, &mut out.dropped);
        } else if let Some((entry, comment)) = split_trailing(line) {
            out.dropped.add("comment* after an entry", comment);
            kept.push_str(entry);
        } else if !trimmed.is_empty() {
            kept.push_str(line.trim_start_matches('\u{feff}'));
        }
        kept.push('\n');
    }
    kept
}
