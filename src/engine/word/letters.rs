//! Letters, which are grapheme clusters, digraphs or what a separator sets apart, and the definition of a move.
//!
//! Text that starts at a letter splits the same way whatever came before it, so two such pieces
//! hold the same letters exactly when they hold the same bytes. Text that was joined from pieces
//! may split differently, and must be checked with [`is_move`].

use std::iter;

use super::{Alphabet, Rules};

impl Alphabet {
    /// The letters of a normalized word.
    pub fn split<'a>(&self, mut word: &'a str) -> impl Iterator<Item = &'a str> {
        iter::from_fn(move || {
            let (letter, rest) = self.split_first(word)?;
            word = rest;
            Some(letter)
        })
    }

    pub fn letter_count(&self, word: &str) -> usize {
        if self.is_bytewise(word) { word.len() } else { self.split(word).count() }
    }

    pub fn sorted_letters<'a>(&self, word: &'a str) -> Vec<&'a str> {
        let mut sorted: Vec<_> = self.split(word).collect();
        sorted.sort_unstable();
        sorted
    }

    /// The text before and after the letter at `position`, with no separator next to that letter.
    pub fn around<'a>(&self, word: &'a str, position: usize) -> (&'a str, &'a str) {
        if self.is_bytewise(word) {
            return (&word[..position], &word[position + 1..]);
        }
        let mut letters = self.split(word);
        let start = letters.by_ref().take(position).map(|letter| letter.len() + self.gap()).sum();
        let next = start + letters.next().map_or(0, str::len) + self.gap();
        (&word[..usize::saturating_sub(start, self.gap())], word.get(next..).unwrap_or_default())
    }
}

pub fn is_move(from: &str, to: &str, rules: &Rules) -> bool {
    let alphabet = &rules.alphabet;
    let shared = iter::zip(alphabet.split(from), alphabet.split(to)).take_while(|(a, b)| a == b);
    let shared: usize = shared.map(|(letter, _)| letter.len() + alphabet.gap()).sum();
    let [from, to] = [from, to].map(|word| word.get(shared..).unwrap_or_default());
    let [from_rest, to_rest] =
        [from, to].map(|word| alphabet.split_first(word).map(|(_, rest)| rest));
    from != to
        && (from_rest == to_rest
            || rules.add_or_drop_letter && (from_rest == Some(to) || to_rest == Some(from))
            || rules.anagram
                && from.len() == to.len()
                && alphabet.sorted_letters(from) == alphabet.sorted_letters(to))
}

#[cfg(test)]
mod tests {
    use unicode_segmentation::UnicodeSegmentation;

    use super::*;

    #[test]
    fn letters_are_grapheme_clusters() {
        for c in ' '..='\u{FFFF}' {
            for word in [format!("a{c}{c}b"), format!("가{c}가"), format!("{c}\u{301}©\u{200D}©")]
            {
                assert!(Alphabet::default().split(&word).eq(word.graphemes(true)), "{word:?}");
            }
        }
    }

    #[test]
    fn moves_compare_letters_not_bytes() {
        let all = Rules { add_or_drop_letter: true, anagram: true, ..Rules::default() };
        for (from, to, by_change, by_any) in [
            ("cat", "cot", true, true),
            ("cat", "cat", false, false),
            ("cat", "act", false, true),
            ("cat", "cats", false, true),
            ("cat", "catty", false, false),
            ("कम", "काम", true, true),
            // Dropping the x leaves the same bytes, but pairs the flags' halves differently.
            ("🇦x🇧🇨🇩", "🇦🇧🇨🇩", false, false),
        ] {
            for (a, b) in [(from, to), (to, from)] {
                assert_eq!(
                    (is_move(a, b, &Rules::default()), is_move(a, b, &all)),
                    (by_change, by_any),
                    "{a} {b}"
                );
            }
        }
    }
}
