//! Detects a word file's layout, and hands the text to the reader for it.

use std::borrow::Cow;

use anyhow::{Result, bail};

use super::{
    Collector, WordFile, definitions, flags::Layout, hunspell, json, plain, sounds, table,
};
use crate::cli::input::{
    cells::{MARKS, Separator, trim},
    columns::{WORDS, is_among},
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
    let (first_number, first) = lines(content).next().unwrap_or((1, ""));
    let free = flags.layout.is_none() && flags.column.is_none();
    if first.is_empty() && flags.column.is_none() {
        return Ok("an empty file".to_owned());
    } else if flags.layout == Some(Layout::Words) {
        return plain::every_cell(content, out);
    } else if flags.layout == Some(Layout::Hunspell) || free && file.affixes.is_some() {
        return hunspell::read(content, file.affixes.as_ref(), out);
    } else if flags.layout == Some(Layout::Keys) || first.starts_with(['[', '{']) {
        return json::read(content, out);
    } else if first.starts_with('<') && first.contains('>') && content.contains("</") {
        bail!("line {first_number}: this is a web page or XML; save it as plain text or CSV");
    } else if first.starts_with("* File \"words.dat\"") {
        return plain::graphbase(content, out);
    } else if free && hunspell::recognizes(content) {
        return hunspell::read(content, None, out);
    }
    let mut top = lines(content).take(plain::MAX_TITLE_LINES);
    if let Some((number, _)) = top.find(|it| it.1.contains('=') && it.1.ends_with(['[', '{', '(']))
    {
        bail!("line {number}: this is source code; save it as plain text or CSV");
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

    match flags.separator.or(usual) {
        None if letter_separator == Some(' ') && !(file.spreadsheet && is_among(first, WORDS)) => {
            sounds::read(content, out)
        }
        Some(Separator::Space)
            if free
                && flags.separator.is_none()
                && separators.len() > 1
                && sounds::recognizes(content) =>
        {
            plain::one_column(content, 0, out)
        }
        separator if !free => as_table(separator.or(mark).unwrap_or(Separator::Comma), out),
        _ if flags.separator.is_none()
            && letter_separator.is_none()
            && !has_cells
            && definitions::recognizes(content) =>
        {
            definitions::read(content, out)
        }
        Some(separator) if separators.len() > 1 || table::has_lone_row(text, separator) => {
            as_table(separator, out)
        }
        // Source code, such as `words = ["cat", "dog"]`, would leave its syntax in the words.
        Some(_) if first.contains(['=', '[', '(', '{']) => {
            Err(plain::ambiguous(first_number, first))
        }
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
