//! Finds words by their text or their length, and knows the list's letters.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{
    csr::Csr,
    split_word::SplitWord,
    word_table::{PaddedText, WordTable},
};
use crate::{
    engine::{
        WordId,
        word::{WordSet, is_move},
    },
    memory::Lease,
    scheduler::work::{CancelFlag, Interrupted},
};

/// A list's words, with the tables that look them up.
pub struct Lexicon {
    pub words: WordSet,
    by_text: WordTable,
    letter_counts: Vec<u16>,
    by_letter_count: Csr<WordId>,
    letters: Vec<Box<str>>,
}

impl Lexicon {
    pub fn build(
        words: WordSet,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let mut letter_counts = lease.filled(0, words.len())?;
        let counts = letter_counts.par_iter_mut().zip(0..words.len() as u32);
        counts.try_for_each(|(count, id)| {
            *count = words.alphabet().letter_count(words.word(WordId(id))) as u16;
            cancel.check()
        })?;
        let mut table = WordTable::empty(words.len(), lease)?;
        let ((), letters) = rayon::join(
            || table.fill(&words),
            || letters_in_use(&words, &letter_counts, lease, cancel),
        );
        let longest = letter_counts.iter().max().map_or(0, |&count| usize::from(count));
        let by_letter_count = Csr::build(longest + 1, lease, |rows| {
            words.ids().for_each(|id| rows.push(letter_counts[id].into(), id));
        })?;
        Ok(Self { words, by_text: table, letter_counts, by_letter_count, letters: letters? })
    }

    pub fn find(&self, text: &[u8]) -> Option<WordId> {
        self.by_text.find(&self.words, text)
    }

    #[inline]
    pub fn find_joined(&self, parts: [&str; 3], buffer: &mut String) -> Option<WordId> {
        self.by_text.find_joined(&self.words, parts, buffer)
    }

    /// The listed word that dropping letter `at` of `word` gives.
    pub fn without_letter(
        &self,
        word: &str,
        split: &SplitWord,
        at: usize,
        buffer: &mut String,
    ) -> Option<WordId> {
        let (before, after) = split.around(word, at, at + 1);
        // What is left may split into other letters, and be a move of another kind.
        self.move_from_parts(word, [before, "", after], buffer)
            .filter(|&id| self.letter_count(id) < split.len())
    }

    /// The listed word that the parts spell, if it is a move from `word`.
    pub fn move_from_parts(
        &self,
        word: &str,
        parts: [&str; 3],
        buffer: &mut String,
    ) -> Option<WordId> {
        let id = self.find_joined(parts, buffer)?;
        let (found, rules) = (self.words.word(id), self.words.rules());
        let splits_alike = rules.alphabet.is_bytewise(word) && rules.alphabet.is_bytewise(found);
        (splits_alike || is_move(word, found, rules)).then_some(id)
    }

    #[inline]
    pub fn find_each<'a>(
        &self,
        text: impl Fn(usize) -> PaddedText<'a>,
        ids: &mut [Option<WordId>],
    ) {
        self.by_text.find_each(&self.words, text, ids);
    }

    #[inline]
    pub fn letter_count(&self, id: WordId) -> usize {
        self.letter_counts[id].into()
    }

    pub fn longest(&self) -> usize {
        self.by_letter_count.len() - 1
    }

    /// The words of this many letters, alphabetically.
    pub fn with_letters(&self, count: usize) -> &[WordId] {
        if count <= self.longest() { self.by_letter_count.row(count) } else { &[] }
    }

    /// Each letter that some word has, alphabetically.
    pub fn letters(&self) -> &[Box<str>] {
        &self.letters
    }
}

fn letters_in_use(
    words: &WordSet,
    letter_counts: &[u16],
    lease: &mut Lease,
    cancel: &CancelFlag,
) -> Result<Vec<Box<str>>, Interrupted> {
    // Nearly every letter is one character, and a flag for each is far quicker than hashing.
    let mut is_letter = Vec::new();
    let mut longer = HashSet::default();
    let cost = |letter: &str| letter.len() + 3 * size_of::<Box<str>>();
    for (id, &count) in words.ids().zip(letter_counts) {
        let word = words.word(id);
        if word.len() == usize::from(count) || word.chars().count() == usize::from(count) {
            for c in word.chars().map(|c| c as usize) {
                if c >= is_letter.len() {
                    is_letter.resize(c + 1, false);
                }
                is_letter[c] = true;
            }
        } else {
            cancel.check()?;
            for letter in words.alphabet().split(word).filter(|&letter| longer.insert(letter)) {
                lease.grow(cost(letter))?;
            }
        }
    }
    let mut letters: Vec<Box<str>> = longer.into_iter().map(Box::from).collect();
    for c in ('\0'..=char::MAX).take_while(|&c| (c as usize) < is_letter.len()) {
        if is_letter[c as usize] {
            let letter = c.to_string();
            lease.grow(cost(&letter))?;
            letters.push(letter.into());
        }
    }
    letters.sort_unstable();
    letters.dedup();
    Ok(letters)
}
