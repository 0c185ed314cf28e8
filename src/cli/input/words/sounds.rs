//! Words whose letters have a separator, as in the `k ae t` of a pronouncing dictionary.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::Collector;
use crate::cli::input::{messages::excerpt, numbers::is_number, rows::lines};

/// About this many entries, spread over the file, decide what it holds.
const SAMPLE: usize = 500;

fn sample<'a>(entries: impl Iterator<Item = &'a str> + Clone) -> Vec<&'a str> {
    entries.clone().step_by(entries.count() / SAMPLE + 1).collect()
}

/// The space or the dot, if most of the words are short pieces with that between them.
pub fn likely_separator<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Option<char> {
    let words = sample(words);
    [' ', '.'].into_iter().find(|&separator| {
        let is_sound = |piece: &str| !is_number(piece) && piece.chars().count() <= 4;
        let is_split = |word: &str| word.contains(separator) && word.split(separator).all(is_sound);
        let split = Vec::from_iter(words.iter().filter(|word| is_split(word)));
        let pieces =
            split.iter().flat_map(|word| word.split(separator)).filter(|it| !it.is_empty());
        let characters =
            pieces.clone().flat_map(str::chars).filter(|c| !c.is_ascii_digit()).count();
        // A word has more than two sounds on average, and a sound has under two characters. That
        // leaves out a word with a bullet or a tag, and rows of short words.
        let pieces = pieces.count();
        split.len() * 2 > words.len() && 2 * pieces > 5 * split.len() && characters < 2 * pieces
    })
}

/// Whether most lines are sounds between spaces, with no spelling before them.
pub fn recognizes(text: &str) -> bool {
    likely_separator(lines(text).map(|(_, line)| line)) == Some(' ')
        && check_for_spellings(text).is_ok()
}

/// Reads a file in which spaces separate letters, and nothing separates cells. A line may start
/// with a spelling, which then is column 1, and its sounds are column 2.
pub fn read(text: &str, out: &mut Collector) -> Result<String> {
    let Some(column) = out.flags.column.clone() else {
        check_for_spellings(text)?;
        lines(text).try_for_each(|(number, line)| out.push(number, line, None))?;
        return Ok("one word a line".to_owned());
    };
    ensure!(
        column == "1" || column == "2",
        "a line's first word is --column 1, and the rest of it is --column 2"
    );
    for (number, line) in lines(text) {
        let (spelling, sounds) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        out.push(number, if column == "1" { spelling } else { sounds }, None)?;
    }
    Ok(format!("{}the first word of each line", if column == "1" { "" } else { "all but " }))
}

/// Fails if most lines start with a piece that is unlike a sound: it is longer than the line's other
/// pieces, and comes nowhere but first.
fn check_for_spellings(text: &str) -> Result<()> {
    let entries = sample(lines(text).map(|(_, line)| line));
    let sounds: HashSet<_> = entries.iter().flat_map(|it| it.split_whitespace().skip(1)).collect();
    let has_spelling = |line: &&&str| {
        let (first, rest) = line.split_once(char::is_whitespace).unwrap_or_default();
        let is_shorter = |sound: &str| sound.chars().count() < first.chars().count();
        first.chars().count() > 2
            && !sounds.contains(first)
            && rest.split_whitespace().all(is_shorter)
    };
    match &Vec::from_iter(entries.iter().filter(has_spelling))[..] {
        spelled @ [first, ..] if spelled.len() * 2 > entries.len() => bail!(
            "{} seems to be a spelling and then its sounds; pass --column 2 for the sounds, or --layout lines if each line is one word",
            excerpt(first)
        ),
        _ => Ok(()),
    }
}
