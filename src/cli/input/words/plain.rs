//! Reads the layouts that have no columns: one word a line, words side by side, and matches.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::{Collector, collector::is_letters};
use crate::cli::input::{
    cells::{MARKS, Separator, Splitter, trim, unquote, unquote_whole},
    columns::{self, WORDS, is_among},
    messages::excerpt,
    numbers::is_number,
    rows::{lines, raw_lines},
};

/// A title may be this long, which leaves room for a copyright notice.
pub const MAX_TITLE_LINES: usize = 100;

/// Counts the lines of a title, which is prose above a gap or a heading, and checks that single
/// words follow it. `separators` has an item for each line.
pub fn title_lines(text: &str, separators: &[Option<Separator>]) -> Result<usize> {
    let top: Vec<_> = lines(text).take(MAX_TITLE_LINES).collect();
    let split = separators.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let is_below_gap = |&at: &usize| top[at].0 > top[at - 1].0 + 1;
    let prose = top.iter().filter(|(_, line)| line.contains(' ')).count();
    let gap = (split.max(1)..top.len().saturating_sub(1)).find(is_below_gap);
    let gap = gap.filter(|at| prose * 2 > *at && !is_below_gap(&(at + 1)));
    let heading =
        top.get(split).filter(|word| top[..split].iter().all(|it| is_heading(it.1, word.1)));
    let title = gap.or(heading.map(|_| split)).filter(|it| separators.len() > 2 * it).unwrap_or(0);

    // Dictionaries hold the odd "2,4-D"; more than that suggests lines of several words.
    let mut marked =
        (title..split).filter(|&at| separators[at].is_some_and(|it| it != Separator::Space));
    let is_common = marked.clone().count() * 100 > separators.len();
    match marked.next().filter(|_| is_common).and_then(|at| lines(text).nth(at)) {
        Some((number, line)) => bail!(
            "line {number}: {} could be one word, several words or a row of a table; \
             pass --layout lines, --layout words or --column N",
            excerpt(line)
        ),
        None => Ok(title),
    }
}

/// Whether a line above `word` is more than an entry such as "ice cream" or "New York".
fn is_heading(line: &str, word: &str) -> bool {
    let parts: Vec<_> = line.split_whitespace().collect();
    let case =
        |text: &str| (text.starts_with(char::is_uppercase), text.contains(char::is_lowercase));
    let is_telling =
        |part: &&str| is_among(part, WORDS) || !is_letters(&part.replace(['\'', '-', '.'], ""));
    let stands_out = case(line) != case(word) || parts.iter().any(is_telling);
    // In a sorted list, "a la carte" is an entry above "abacus".
    let is_long = parts.len() > 2 && line.chars().next() != word.chars().next();
    line.ends_with(':') || parts.len() > 1 && (stands_out || is_long)
}

/// Reads one word a line, below `title` lines.
pub fn one_column(text: &str, title: usize, out: &mut Collector) -> Result<String> {
    let mut body = lines(text);
    body.by_ref().take(title).for_each(|(_, line)| out.dropped.add("title line", line));
    // Digits can be words, but not below a header such as "count".
    if let Some((number, first)) = body.clone().next().filter(|_| body.clone().nth(1).is_some()) {
        ensure!(
            !columns::is_known(first) || !body.clone().skip(1).all(|(_, line)| is_number(line)),
            "line {number}: the column {} holds numbers and no words; if they are words, pass --layout lines",
            excerpt(first)
        );
    }
    body.try_for_each(|(number, line)| out.push(number, &unquote_whole(line), None))?;
    Ok("one word a line".to_owned())
}

pub fn every_cell(text: &str, out: &mut Collector) -> Result<String> {
    let (mut splitter, letter_separator) = (Splitter::default(), out.letter_separator());
    for (number, line) in lines(text) {
        let separator =
            out.flags.separator.or_else(|| Separator::of(line, &MARKS, letter_separator));
        let cells = splitter.cells(line, separator.unwrap_or(Separator::absent(letter_separator)));
        for cell in cells.with_context(|| format!("line {number}"))? {
            out.push(number, unquote(cell), None)?;
        }
    }
    Ok("words side by side".to_owned())
}

/// Reads every match of `pattern`. The first group that took part is the word, if there is one,
/// and the next is its frequency.
pub fn matches(text: &str, pattern: &Regex, out: &mut Collector) -> Result<String> {
    for (number, line) in raw_lines(text) {
        // Padding at the end of a line cannot be seen, so it must not keep `$` from matching.
        let line = if pattern.is_match(line) { line } else { line.trim_end() };
        let mut matched = false;
        for found in pattern.captures_iter(line) {
            let mut groups =
                found.iter().skip(usize::from(found.len() > 1)).flatten().map(|it| it.as_str());
            if let Some(word) = groups.next().filter(|word| !trim(word).is_empty()) {
                out.push(number, word, groups.next())?;
                matched = true;
            }
        }
        if !matched {
            out.dropped.add("line* with no match", trim(line));
        }
    }
    Ok(format!("the matches of {}", excerpt(pattern.as_str())))
}

/// Reads `words.dat` of Knuth's Stanford GraphBase, from its `heading` on. Each line is five
/// letters, then `*` for a common word or `+` for an advanced one, then counts.
pub fn graphbase(text: &str, heading: u64, out: &mut Collector) -> Result<String> {
    for (number, line) in lines(text) {
        match line.split_at(line.find(['*', '+', ' ']).unwrap_or(line.len())) {
            _ if number < heading || line.starts_with('*') => out.dropped.add("comment line", line),
            (word, notes) if notes.starts_with('*') => out.push(number, word, Some("2"))?,
            (word, notes) if notes.starts_with('+') => out.push(number, word, Some("1"))?,
            (word, _) => out.push(number, word, Some("0"))?,
        }
    }
    Ok("Stanford GraphBase words".to_owned())
}
