//! Writes a ladder for people, and on a terminal marks what each step changes.

use std::{
    io::{self, Write},
    iter::zip,
    ops::Range,
    sync::OnceLock,
};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use unicode_segmentation::UnicodeSegmentation;
use wordladder::{Spelling, proto::WordList};

use super::escape;

/// This separates a ladder's words. A space alone would not do, since it can be a letter.
pub const ARROW: &str = " -> ";
const MARK: Style = AnsiColor::Green.on_default().bold().underline();

/// This splits words into the letters to mark. Until it is set, nothing is marked.
static SPELLING: OnceLock<Spelling> = OnceLock::new();

/// Turns marks on for the one list that a command asks. This follows `NO_COLOR`, `CLICOLOR_FORCE`
/// and `TERM`, as `--help` does.
pub fn mark_letters_of(list: WordList) {
    if AutoStream::choice(&io::stdout()) != ColorChoice::Never {
        let (rules, alphabet) = (list.rules.unwrap_or_default(), list.alphabet.unwrap_or_default());
        SPELLING.get_or_init(|| Spelling::new(rules, alphabet).unwrap_or_default());
    }
}

pub fn write_line(out: &mut impl Write, words: &[String]) -> io::Result<()> {
    write(out, words)?;
    writeln!(out)
}

pub fn write(out: &mut impl Write, words: &[String]) -> io::Result<()> {
    for (at, word) in words.iter().enumerate() {
        if at > 0 {
            out.write_all(ARROW.as_bytes())?;
        }
        let marked = SPELLING.get().filter(|_| at > 0).map(|it| changed(&words[at - 1], word, it));
        match marked.filter(|range| !range.is_empty()) {
            Some(Range { start, end }) => {
                let [head, new, tail] =
                    [&word[..start], &word[start..end], &word[end..]].map(escape::text);
                write!(out, "{head}{MARK}{new}{MARK:#}{tail}")?;
            }
            None => out.write_all(escape::text(word).as_bytes())?,
        }
    }
    Ok(())
}

/// The bytes of `word` to mark. A move changes the normal form, so where a list keeps spellings,
/// these are the characters that give the changed letters: `ä` for either letter of `ae`.
fn changed(before: &str, word: &str, spelling: &Spelling) -> Range<usize> {
    let [old, new] = [before, word].map(|word| spelling.normalize(word).unwrap_or_default());
    let letters = changed_letters(&old, &new, spelling);
    if new == word || letters.is_empty() {
        return letters;
    }
    // The dot keeps a space or a separator at the end of a prefix from being trimmed.
    let normal_length = |at: usize| {
        spelling.normalize(&format!("{}.", &word[..at])).map_or(usize::MAX, |it| it.len() - 1)
    };
    let starts = Vec::from_iter(word.grapheme_indices(true).map(|(at, _)| at));
    let first = starts.partition_point(|&at| normal_length(at) <= letters.start);
    let next = starts.partition_point(|&at| normal_length(at) < letters.end);
    starts[first.saturating_sub(1)]..starts.get(next).copied().unwrap_or(word.len())
}

/// The bytes of `word` between the letters that it shares with `before` at either end.
fn changed_letters(before: &str, word: &str, spelling: &Spelling) -> Range<usize> {
    let [old, new] = [before, word].map(|word| spelling.letters(word).collect::<Vec<_>>());
    let head = zip(&old, &new).take_while(|(a, b)| a == b).count();
    let tail = zip(old[head..].iter().rev(), new[head..].iter().rev()).take_while(|(a, b)| a == b);
    let changed = &new[head..new.len() - tail.count()];
    let offset = |letter: &str| letter.as_ptr().addr() - word.as_ptr().addr();
    let (Some(first), Some(last)) = (changed.first(), changed.last()) else { return 0..0 };
    offset(first)..offset(last) + last.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_changed_letters_are_whole() {
        for (before, word, expected) in [
            ("cold", "cord", "r"),
            ("mare", "mère", "è"),
            ("कल", "किल", "कि"),
            ("ten", "teen", "e"),
            ("teen", "ten", ""),
            ("salt", "slat", "la"),
            ("Cold", "cOrd", "r"),
        ] {
            assert_eq!(&word[super::changed(before, word, &Default::default())], expected);
        }
    }
}
