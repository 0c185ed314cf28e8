//! Reads the layouts that have no columns.

use std::collections::HashSet;

use regex::Regex;

use super::Collector;
use crate::cli::input::cells::{Separator, WIDE_COMMAS, unquote};
use crate::cli::input::lines::{before_comment, content, is_comment, is_tag, lines, raw_lines};
use crate::cli::input::message::{Result, excerpt, refuse};
use crate::cli::input::{Strings, lines::trim, numbers::is_number};

/// This many lines at the top show a layout.
const SAMPLE_LINES: usize = 100;
const GRAPHBASE_HEADING: &str = "* File \"words.dat\"";

pub fn whole_lines(text: &str, out: &mut Collector) -> Result<String> {
    lines(text).try_for_each(|(number, line)| out.push(number, line, ""))?;
    Ok("one word a line".to_owned())
}

/// Calls `read` with each line that is no comment. A line such as `#tag` is one unless `has_tags`.
fn each_line(
    text: &str,
    has_tags: bool,
    out: &mut Collector,
    mut read: impl FnMut(&str, &mut Collector) -> Result<bool>,
) -> Result<()> {
    for (number, line) in lines(text) {
        match is_comment(line) && !(has_tags && is_tag(line)) {
            true => out.dropped.add("comment line", line),
            false => _ = read(before_comment(line), out).map_err(|it| it.on_line(number))?,
        }
    }
    Ok(())
}

pub fn every_cell(text: &str, out: &mut Collector) -> Result<String> {
    let mut cells = Strings::new();
    each_line(text, out.flags.layout.is_some(), out, |line, out| {
        // Where every cell is a word, no cell holds a comma, so the kinds of comma may be mixed.
        let (flagged, letters) = (out.flags.separator, out.letter_separator());
        let is_comma = |c| WIDE_COMMAS.contains(&c) && flagged.is_none() && Some(c) != letters;
        let line = &line.replace(is_comma, ",");
        let separator = flagged.or(Separator::of_line(line, letters));
        separator.unwrap_or(Separator::Tab).split(line, &mut cells)?;
        cells.iter().try_fold(true, |_, cell| out.offer(unquote(cell), ""))
    })?;
    Ok("words side by side".to_owned())
}

/// Reads every match of `pattern`. The first group that took part is the word, if there is one,
/// and the next is its frequency.
pub fn matches(text: &str, pattern: &str, out: &mut Collector) -> Result<String> {
    let pattern = Regex::new(pattern).expect("the flag was checked");
    for (number, line) in raw_lines(text) {
        // Padding at the end of a line cannot be seen, so it must not keep `$` from matching.
        let line = if pattern.is_match(line) { line } else { line.trim_end() };
        let mut matched = false;
        for found in pattern.captures_iter(line) {
            let mut groups =
                found.iter().skip(usize::from(found.len() > 1)).flatten().map(|it| it.as_str());
            if let Some(word) = groups.next().filter(|word| !trim(word).is_empty()) {
                out.push(number, word, groups.next().unwrap_or_default())?;
                matched = true;
            }
        }
        if !matched {
            out.dropped.add("line* with no match", trim(line));
        }
    }
    Ok(format!("the matches of {}", excerpt(pattern.as_str())))
}

fn split_first(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).unwrap_or((line, ""))
}

/// The word of a line in a word game's dictionary, which is one word in capitals and then other text.
fn defined_word(line: &str) -> Option<&str> {
    let is_capitals = |word: &str| word.chars().all(char::is_uppercase);
    let (word, next) = (split_first(line).0, line.split_whitespace().nth(1).unwrap_or_default());
    Some(word).filter(|_| is_capitals(word) && (next.len() < 2 || !is_capitals(next)))
}

pub fn has_definitions(text: &str, letters: Option<char>) -> bool {
    let top = Vec::from_iter(content(text).take(SAMPLE_LINES).map(|(_, line)| line));
    // A definition may start with a number, but where most lines do, those are frequencies.
    let is_count = |cell: &str| is_number(cell) && !cell.ends_with(['.', ')']);
    let uncounted = top.iter().filter(|it| !it.split_whitespace().nth(1).is_some_and(is_count));
    let prose =
        uncounted.filter(|it| it.contains(char::is_lowercase) && it.matches(' ').count() > 1);
    let is_entry = |line: &&str| defined_word(line).is_some() && !line.contains('\t');
    prose.count() * 2 > top.len().max(2) && top.iter().all(is_entry) && letters.is_none()
}

pub fn definitions(text: &str, out: &mut Collector) -> Result<String> {
    each_line(text, false, out, |line, out| match defined_word(line) {
        Some(word) => out.offer(word, ""),
        None => refuse!("{} is not one word in capitals and its definition", excerpt(line)),
    })?;
    Ok("words in capitals, each before its definition".to_owned())
}

/// Reads a file in which spaces separate letters, and nothing separates cells. A line may start with
/// a spelling, which then is column 1, and its sounds are column 2.
pub fn sounds(text: &str, out: &mut Collector) -> Result<String> {
    // A spelling is longer than a sound, and comes nowhere but first.
    let top = Vec::from_iter(content(text).take(10 * SAMPLE_LINES).map(|it| split_first(it.1)));
    let sounds: HashSet<_> = top.iter().flat_map(|(_, rest)| rest.split_whitespace()).collect();
    let longest = sounds.iter().map(|it| it.chars().count()).max().unwrap_or(usize::MAX);
    let is_spelling = |it: &str| it.chars().count() >= longest.max(3) && !sounds.contains(it);
    let has_spellings = top.iter().filter(|it| is_spelling(it.0)).count() * 2 > top.len();
    let column = out.flags.column.clone().filter(|_| has_spellings || !out.flags.shares_column);
    each_line(text, false, out, |line, out| match column.as_deref() {
        None if !has_spellings => out.offer(line, ""),
        Some("1") => out.offer(split_first(line).0, ""),
        Some("2") => out.offer(split_first(line).1, ""),
        _ => refuse!([Layout], "{} may be a spelling, then sounds in --column 2", excerpt(line)),
    })?;
    let part = column.map(|it| format!("column {it} of spellings and sounds"));
    Ok(part.unwrap_or("one word a line".to_owned()))
}

pub fn is_graphbase(text: &str) -> bool {
    lines(text).take(SAMPLE_LINES).any(|(_, line)| line.starts_with(GRAPHBASE_HEADING))
}

/// Reads `words.dat` of Knuth's Stanford GraphBase, from its heading on. Each line is five
/// letters, then `*` for a common word or `+` for an advanced one, then counts.
pub fn graphbase(text: &str, out: &mut Collector) -> Result<String> {
    let mut has_begun = false;
    for (number, line) in lines(text) {
        has_begun |= line.starts_with(GRAPHBASE_HEADING);
        match line.split_at(line.find(['*', '+', ' ']).unwrap_or(line.len())) {
            (word, _) if word.is_empty() || !has_begun => out.dropped.add("comment line", line),
            (word, notes) if notes.starts_with('*') => out.push(number, word, "2")?,
            (word, notes) if notes.starts_with('+') => out.push(number, word, "1")?,
            (word, _) => out.push(number, word, "0")?,
        }
    }
    Ok("Stanford GraphBase words".to_owned())
}
