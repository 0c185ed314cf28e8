//! Reads a dictionary whose every line is a word followed by free text.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Collector, collector::is_letters, shape::is_name};
use crate::cli::input::{columns, numbers, rows::lines};

/// This many lines decide the layout.
const SAMPLE_LINES: usize = 500;
/// One of these may stand between a word and its text, and then the word may hold spaces.
const DASHES: [&str; 4] = [" - ", " – ", " — ", " = "];
/// These show text to be prose even in a file too short to repeat them. Lines that start with
/// them are more likely phrases, or common words side by side.
const COMMON_WORDS: [&str; 8] = ["a", "an", "the", "of", "to", "or", "in", "for"];

/// Tables, lists of phrases and lines of many words have spaces too, so this asks that nearly every
/// line has one, that most start with different words, and that half go on as prose.
pub fn recognizes(text: &str) -> bool {
    let top = lines(text).take(SAMPLE_LINES);
    let sample: Vec<_> =
        top.clone().filter_map(|it| it.1.split_once(char::is_whitespace)).collect();
    if sample.len() < 2 || sample.len() * 10 < top.count() * 9 {
        return false;
    }
    let mut lines_with = HashMap::<_, usize>::new();
    for token in sample.iter().flat_map(|(_, rest)| rest.split_whitespace().collect::<HashSet<_>>())
    {
        *lines_with.entry(token).or_default() += 1;
    }
    // Prose has punctuation, or words that are in one line of every 20.
    let is_prose = |token: &str| {
        COMMON_WORDS.contains(&token)
            || lines_with[token] >= (sample.len() / 20).max(2)
            || !is_letters(&token.replace(['\'', '-'], ""))
    };
    let entries = sample.iter().filter(|&&(word, rest)| {
        let goes_on_as_prose =
            rest.trim().contains(char::is_whitespace) && rest.split_whitespace().any(is_prose);
        !is_row_or_name(word, rest)
            && !COMMON_WORDS.contains(&word)
            && (goes_on_as_prose || is_upper(word) && !is_upper(rest))
    });
    let first_words: HashSet<_> = sample.iter().map(|(word, _)| word).collect();
    first_words.len() * 10 >= sample.len() * 7 && entries.count() * 2 >= sample.len()
}

/// Whether a line, split at its first space, is like `cup of tea,5`, `1. a cat` or `New York City`.
fn is_row_or_name(word: &str, rest: &str) -> bool {
    !word.contains(char::is_alphabetic)
        || word.contains([',', ';', ':', '|', '\t'])
        || rest.trim_start().starts_with(',')
        || rest.split(',').skip(1).any(|cell| !cell.starts_with(char::is_whitespace))
        || rest.rsplit([' ', ';']).next().is_some_and(numbers::is_number)
        || is_name(word) && is_name(&format!("{word} {rest}"))
}

pub fn read(text: &str, out: &mut Collector) -> Result<String> {
    let sample: Vec<_> = lines(text).take(SAMPLE_LINES).collect();
    let dash = DASHES.into_iter().find(|dash| {
        let follows_word =
            |line: &str| line.find(dash).is_some_and(|at| line.find(' ') == Some(at));
        sample.iter().filter(|(_, line)| follows_word(line)).count() * 2 > sample.len()
    });
    let word = |line| first_word(line, dash);
    // The text may start with the word's frequency, as in `word 90 n`.
    let is_count = |it: &&str| numbers::is_number(it) && !it.ends_with(['.', ')']);
    let count = |line| str::split_whitespace(line).nth(1).filter(is_count);
    // The first line is a title if it alone is set apart by a gap, by its case or by column names.
    let has_title = matches!(sample[..], [(a, top), (b, _), (c, _), ..]
        if b > a + 1 && c == b + 1
            || !is_upper(word(top)) && sample[1..].iter().all(|(_, line)| is_upper(word(line)))
            || top.split_whitespace().all(columns::is_known));
    for (at, (number, line)) in lines(text).enumerate() {
        match at == 0 && has_title {
            true => out.dropped.add("title line", line),
            false => out.push(number, word(line), count(line))?,
        }
    }
    Ok("the first word of each line; --layout lines keeps whole lines".to_owned())
}

fn first_word<'a>(line: &'a str, dash: Option<&str>) -> &'a str {
    let split = dash.and_then(|dash| line.split_once(dash));
    split.or_else(|| line.split_once(char::is_whitespace)).map_or(line, |(word, _)| word)
}

fn is_upper(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}
