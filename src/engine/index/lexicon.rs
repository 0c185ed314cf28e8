//! Finds words by their text or their length, and knows the list's letters.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    csr::Csr,
    difference::Difference,
    split_word::SplitWord,
    word_table::{PaddedText, WordTable},
};
use crate::{
    engine::{
        WordId,
        word::{CharForms, WordSet, is_move},
    },
    memory::Lease,
    scheduler::work::{CancelFlag, Interrupted},
};

/// About the memory of one letter while letters are counted, besides its text.
const BYTES_PER_LETTER: usize = 64;

/// A letter, and how often it occurs. That tells when an edit removes its last use.
type LetterUses = (Box<str>, i64);

/// A list's words, with the tables that look them up.
pub struct Lexicon {
    pub words: WordSet,
    pub char_forms: CharForms,
    by_text: WordTable,
    letter_counts: Vec<u16>,
    by_letter_count: Csr<WordId>,
    letters: Vec<LetterUses>,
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
            || count_letters(&words, words.ids(), &letter_counts, lease, cancel),
        );
        Self::assemble(words, table, letter_counts, letters?, lease)
    }

    /// The lexicon of a later version.
    pub(super) fn derive(
        &self,
        words: WordSet,
        difference: &Difference,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let mut letter_counts = lease.filled(0, words.len())?;
        for (old_id, &count) in self.words.ids().zip(&self.letter_counts) {
            if let Some(id) = difference.new_id(old_id) {
                letter_counts[id] = count;
            }
        }
        for &id in &difference.added {
            letter_counts[id] = words.alphabet().letter_count(words.word(id)) as u16;
        }
        let (added, removed) = (difference.added.iter(), difference.removed.iter());
        let gained = count_letters(&words, added.copied(), &letter_counts, lease, cancel)?;
        let lost =
            count_letters(&self.words, removed.copied(), &self.letter_counts, lease, cancel)?;
        lease.grow(self.letters().map(|letter| letter.len() + BYTES_PER_LETTER).sum())?;
        let lost = lost.into_iter().map(|(letter, uses)| (letter, -uses));
        let letters = add_up(self.letters.iter().cloned().chain(gained).chain(lost).collect());
        let table = self.by_text.derive((&self.words, &words), difference, lease)?;
        Self::assemble(words, table, letter_counts, letters, lease)
    }

    fn assemble(
        words: WordSet,
        by_text: WordTable,
        letter_counts: Vec<u16>,
        letters: Vec<LetterUses>,
        lease: &mut Lease,
    ) -> Result<Self, Interrupted> {
        let longest = letter_counts.iter().max().map_or(0, |&count| usize::from(count));
        let by_letter_count = Csr::build(longest + 1, lease, |rows| {
            words.ids().for_each(|id| rows.push(letter_counts[id].into(), id));
        })?;
        lease.grow(CharForms::BYTES)?;
        let char_forms = CharForms::new();
        Ok(Self { words, char_forms, by_text, letter_counts, by_letter_count, letters })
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
    pub fn letters(&self) -> impl ExactSizeIterator<Item = &str> {
        self.letters.iter().map(|(letter, _)| &**letter)
    }
}

/// Each letter of these words, alphabetically, with how often it occurs.
fn count_letters(
    words: &WordSet,
    ids: impl Iterator<Item = WordId>,
    letter_counts: &[u16],
    lease: &mut Lease,
    cancel: &CancelFlag,
) -> Result<Vec<LetterUses>, Interrupted> {
    // Nearly every letter is one character, and a counter for each is far quicker than hashing.
    let (mut by_char, mut by_text) = (Vec::new(), HashMap::<&str, i64>::default());
    for id in ids {
        let (word, count) = (words.word(id), usize::from(letter_counts[id]));
        if word.len() == count || word.chars().count() == count {
            for c in word.chars().map(|c| c as usize) {
                if c >= by_char.len() {
                    by_char.resize(c + 1, 0_u32);
                }
                by_char[c] += 1;
            }
        } else {
            cancel.check()?;
            for letter in words.alphabet().split(word) {
                let uses = by_text.entry(letter).or_default();
                if *uses == 0 {
                    lease.grow(letter.len() + BYTES_PER_LETTER)?;
                }
                *uses += 1;
            }
        }
    }
    let mut letters = Vec::from_iter(by_text.into_iter().map(|(text, uses)| (text.into(), uses)));
    for (c, uses) in (0..).zip(by_char).filter(|&(_, uses)| uses > 0) {
        lease.grow(BYTES_PER_LETTER)?;
        letters.extend(char::from_u32(c).map(|c| (c.to_string().into(), uses.into())));
    }
    Ok(add_up(letters))
}

/// Sorts letters, adds up the uses of each, and drops those that are left with none.
fn add_up(mut letters: Vec<LetterUses>) -> Vec<LetterUses> {
    letters.sort();
    letters.dedup_by(|next, first| {
        first.1 += if next.0 == first.0 { next.1 } else { 0 };
        next.0 == first.0
    });
    letters.retain(|(_, uses)| *uses > 0);
    letters
}
