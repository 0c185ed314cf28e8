//! Finds the ids of a request's words, a block at a time, however they were typed.

use super::{
    Word, WordId,
    index::Index,
    word::{RawWords, ShortWord, normalize},
};

/// Normalized words are looked up as they stand. Once a block has had a word that is not, the
/// words of the next blocks are normalized before they are looked up, until a block needs none of that.
#[derive(Default)]
pub struct WordFinder {
    expects_typed: bool,
    /// The normal form of each word of the block, and its length. That is 0 if it has none here.
    forms: Vec<(ShortWord, usize)>,
    buffer: String,
}

impl WordFinder {
    /// Sets `ids` to those of the words from `first` on, and returns the work of normalizing. A long
    /// word that is not in normal form gets no id, and is left to [`Word::find`].
    #[inline]
    pub fn find(
        &mut self,
        index: &Index,
        words: &RawWords,
        first: usize,
        ids: &mut [Option<WordId>],
    ) -> usize {
        if !self.expects_typed {
            index.lexicon.find_each(|at| words.padded(first + at), ids);
            if ids.iter().fold(true, |all, id| all & id.is_some()) {
                return 0;
            }
        }
        self.find_typed(index, words, first, ids)
    }

    #[inline(never)]
    fn find_typed(
        &mut self,
        index: &Index,
        words: &RawWords,
        first: usize,
        ids: &mut [Option<WordId>],
    ) -> usize {
        self.forms.resize(ids.len(), ([0; _], 0));
        let mut work = 0;
        if !self.expects_typed {
            // The words that were not found may only be unlisted.
            let mut missed = (0..ids.len()).filter(|&at| ids[at].is_none());
            if !missed.any(|at| self.normalize(index, words, first, at, &mut work)) {
                return work;
            }
        }
        self.expects_typed = false;
        for at in 0..ids.len() {
            self.expects_typed |= self.normalize(index, words, first, at, &mut work);
        }
        let text = |at: usize| match &self.forms[at] {
            (_, 0) => words.padded(first + at),
            (form, len) => (&form[..], *len),
        };
        index.lexicon.find_each(text, ids);
        work
    }

    /// Sets the form of the block's word `at`, and returns whether it differs from the word.
    #[inline(always)]
    fn normalize(
        &mut self,
        index: &Index,
        words: &RawWords,
        first: usize,
        at: usize,
        work: &mut usize,
    ) -> bool {
        let (rules, (form, form_len)) = (index.words().rules(), &mut self.forms[at]);
        let (text, len) = words.padded(first + at);
        *form_len = if len > size_of::<ShortWord>() {
            0
        } else if let Some(quick) = index.lexicon.char_forms.normalize((text, len), rules, form) {
            *work += len;
            quick
        } else {
            let raw = words.get(first + at);
            *work += Word::cost(index, raw);
            let normal = normalize(raw, rules, &mut self.buffer).unwrap_or_default().as_bytes();
            form.get_mut(..normal.len()).map_or(0, |room| {
                room.copy_from_slice(normal);
                normal.len()
            })
        };
        // Once one word of the block differs, no other need be compared.
        self.expects_typed || *form_len > 0 && form[..*form_len] != text[..len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::testing::Sample;

    #[test]
    fn it_finds_what_normalizing_each_word_does() {
        for seed in 0..60 {
            let (mut sample, mut finder) = (Sample::new(seed), WordFinder::default());
            // Blocks of normalized words and of typed ones follow each other in every order.
            for _ in 0..12 {
                let typed_share = sample.random.choice([0.0, 0.05, 1.0]).unwrap();
                let words = RawWords::from_iter((0..40).map(|_| {
                    let word = sample.any_word();
                    let typed = [word.to_uppercase(), format!(" {word}"), format!("{word}\0")];
                    let is_typed = sample.random.f32() < typed_share;
                    if is_typed { sample.random.choice(typed).unwrap() } else { word }
                }));
                let mut ids = [Some(WordId(0)); 37];
                finder.find(&sample.index, &words, 3, &mut ids);
                let id = |raw| Word::find(&sample.index, raw, &mut String::new()).ok()?.id();
                assert_eq!(ids[..], Vec::from_iter(words.iter().skip(3).map(id)), "seed {seed}");
            }
        }
    }
}
