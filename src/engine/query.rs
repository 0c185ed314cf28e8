//! From a query's two texts to the ends of a ladder, or to the reason that there can be none.

use crate::{
    engine::{
        WordId,
        index::Index,
        word::{RawWords, WordError, normalize},
        word_finder::WordFinder,
    },
    scheduler::work::WorkMeter,
};

/// A valid word in normal form.
#[derive(Clone, Copy)]
pub enum Word<'a> {
    Listed(WordId),
    Unlisted(&'a str),
}

impl<'a> Word<'a> {
    /// The work of [`Word::find`]. Spend it first: raw text can be megabytes long.
    pub fn cost(index: &Index, raw: &str) -> usize {
        12 + index.words().alphabet().work(raw)
    }

    pub fn find(index: &Index, raw: &'a str, buffer: &'a mut String) -> Result<Self, WordError> {
        let word = normalize(raw, index.words().rules(), buffer)?;
        Ok(index.lexicon.find(word.as_bytes()).map_or(Self::Unlisted(word), Self::Listed))
    }

    /// Gives `take` each word in order, as [`Word::find`] would, but quicker.
    pub async fn find_all(
        index: &Index,
        raw: &RawWords,
        meter: &mut WorkMeter,
        mut take: impl FnMut(Result<Word, WordError>),
    ) {
        let (mut ids, mut buffer, mut finder) = ([None; 64], String::new(), WordFinder::default());
        for first in (0..raw.len()).step_by(ids.len()) {
            let ids = &mut ids[..(raw.len() - first).min(64)];
            let normalizing = finder.find(index, raw, first, ids);
            meter.spend(6 * ids.len() + normalizing).await;
            for (at, id) in (first..).zip(ids) {
                if let Some(id) = *id {
                    take(Ok(Word::Listed(id)));
                } else {
                    let text = raw.get(at);
                    meter.spend(Word::cost(index, text)).await;
                    take(Word::find(index, text, &mut buffer));
                }
            }
        }
    }

    pub fn id(self) -> Option<WordId> {
        match self {
            Self::Listed(id) => Some(id),
            Self::Unlisted(_) => None,
        }
    }

    /// The text of a word that has no id.
    pub fn unlisted(self) -> Option<&'a str> {
        match self {
            Self::Listed(_) => None,
            Self::Unlisted(text) => Some(text),
        }
    }

    pub fn text(self, index: &'a Index) -> &'a str {
        match self {
            Self::Listed(id) => index.words().word(id),
            Self::Unlisted(text) => text,
        }
    }

    /// The word as answers show it.
    pub fn shown(self, index: &'a Index) -> &'a str {
        match self {
            Self::Listed(id) => index.words().shown(id),
            Self::Unlisted(text) => text,
        }
    }

    #[inline]
    fn letters(self, index: &Index) -> usize {
        match self {
            Self::Listed(id) => index.lexicon.letter_count(id),
            Self::Unlisted(text) => index.words().alphabet().letter_count(text),
        }
    }
}

/// Why a query has no ladder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unsolved {
    InvalidBegin(WordError),
    InvalidEnd(WordError),
    LengthsDiffer,
    EndNotInList,
    NoLadder,
}

/// Returns the end's id, unless the words alone show that no search could join them.
#[inline]
pub fn searchable(index: &Index, begin: Word, end: Word) -> Result<WordId, Unsolved> {
    if !index.words().rules().add_or_drop_letter && begin.letters(index) != end.letters(index) {
        return Err(Unsolved::LengthsDiffer);
    }
    end.id().ok_or(Unsolved::EndNotInList)
}
