//! Finds the ids of a request's words, a block at a time, however they were typed.

use super::{
    Word, WordId,
    index::Index,
    word::{QuickNormalizer, RawWords, ShortWord, normalize},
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
        let Self { expects_typed, forms, buffer } = self;
        forms.resize(ids.len(), ([0; _], 0));
        let quick = index.lexicon.char_forms.under(index.words().rules());
        let mut normalizer = Normalizer { index, quick, buffer, work: 0 };
        let differs =
            |(text, len): (&[u8], usize), form: &[u8]| !form.is_empty() && *form != text[..len];
        if !*expects_typed {
            // The words that were not found may only be unlisted.
            let mut missed = (first..).zip(&*ids).filter(|(_, id)| id.is_none());
            let form = &mut forms[0].0;
            if !missed.any(|(at, _)| differs(words.padded(at), normalizer.run(words, at, form))) {
                return normalizer.work;
            }
        }
        let mut any_differs = false;
        for (at, (room, len)) in (first..).zip(&mut *forms) {
            let form = normalizer.run(words, at, room);
            (*len, any_differs) = (form.len(), any_differs || differs(words.padded(at), form));
        }
        *expects_typed = any_differs;
        let text = |at: usize| match &forms[at] {
            (_, 0) => words.padded(first + at),
            (form, len) => (&form[..], *len),
        };
        index.lexicon.find_each(text, ids);
        normalizer.work
    }
}

/// Normalizes short words by their characters if it can, and otherwise in full.
struct Normalizer<'a> {
    index: &'a Index,
    quick: QuickNormalizer<'a>,
    buffer: &'a mut String,
    work: usize,
}

impl Normalizer<'_> {
    /// Writes the normal form of word `at` in `room`. It is empty if the word is long or invalid.
    #[inline(always)]
    fn run<'r>(&mut self, words: &RawWords, at: usize, room: &'r mut ShortWord) -> &'r [u8] {
        let text @ (_, len) = words.padded(at);
        if len > room.len() {
            return &[];
        }
        self.work += len;
        let len =
            self.quick.normalize(text, room).unwrap_or_else(|| self.in_full(words.get(at), room));
        &room[..len]
    }

    #[cold]
    fn in_full(&mut self, raw: &str, room: &mut ShortWord) -> usize {
        self.work += Word::cost(self.index, raw);
        let normal = normalize(raw, self.index.words().rules(), self.buffer).unwrap_or_default();
        let Some(room) = room.get_mut(..normal.len()) else { return 0 };
        room.copy_from_slice(normal.as_bytes());
        normal.len()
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
