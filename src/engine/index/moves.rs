//! Finds the listed words that are one move from a word, from its text alone.

use foldhash::HashSet;

use super::{Index, graph::MAX_CLIQUE, split_word::SplitWord};
use crate::{
    engine::{WordId, word::is_move},
    scheduler::work::WorkMeter,
};

/// The work of one hash lookup, for [`WorkMeter`].
const LOOKUP_WORK: usize = 16;

/// Where the letters that could fill a wildcard come from.
#[derive(Clone, Copy, PartialEq)]
pub enum LetterSource {
    Patterns,
    Alphabet,
}

/// Working memory for finding neighbors by text, and the state of one such search.
#[derive(Default)]
pub struct MoveFinder {
    split: SplitWord,
    candidate: String,
    /// The addresses of the large patterns that this search has been through.
    visited_patterns: HashSet<usize>,
    found: Vec<WordId>,
}

impl MoveFinder {
    pub fn start_search(&mut self) {
        self.visited_patterns.clear();
    }

    /// Every neighbor of a word that is not in the list, alphabetically.
    pub async fn neighbors_of_unlisted(
        &mut self,
        index: &Index,
        word: &str,
        meter: &mut WorkMeter,
    ) -> &[WordId] {
        let groups = self.find_unlisted(index, word, meter).await;
        groups.into_iter().for_each(|members| self.found.extend_from_slice(members));
        meter.charge(4 * self.found.len());
        self.found.sort_unstable();
        self.found.dedup();
        &self.found
    }

    /// How many neighbors a word has that is not in the list. It does not go through a large group.
    pub async fn degree_of_unlisted(
        &mut self,
        index: &Index,
        word: &str,
        meter: &mut WorkMeter,
    ) -> usize {
        let groups = self.find_unlisted(index, word, meter).await;
        // Only a word with a doubled letter can be in two groups, by adding either of the two.
        for at in (0..self.split.len()).filter(|_| groups.len() > 1) {
            let ((through, _), (_, from)) =
                (self.split.around(word, at + 1, at + 1), self.split.around(word, at, at));
            let doubled = index.lexicon.find_joined([through, "", from], &mut self.candidate);
            self.found
                .extend(doubled.filter(|id| groups.iter().any(|it| it.binary_search(id).is_ok())));
        }
        self.found.sort_unstable();
        self.found.dedup();
        meter.charge(8 * self.found.len() * groups.len());
        let found_in = |group: &[WordId]| {
            self.found.iter().filter(|id| group.binary_search(id).is_ok()).count()
        };
        self.found.len() + groups.iter().map(|group| group.len() - found_in(group)).sum::<usize>()
    }

    /// As [`MoveFinder::find`], by whichever way is quicker.
    async fn find_unlisted<'a>(
        &mut self,
        index: &'a Index,
        word: &str,
        meter: &mut WorkMeter,
    ) -> Vec<&'a [WordId]> {
        let Index { lexicon, patterns, .. } = index;
        self.split.set(word, lexicon.words.alphabet(), patterns.seed);
        let (letters, rules) = (self.split.len(), lexicon.words.rules());
        let reach = usize::from(rules.add_or_drop_letter);
        let near = (letters - reach..=letters + reach).map(|count| lexicon.with_letters(count));
        if near.clone().map(<[_]>::len).sum::<usize>() < letters * lexicon.letters().len() / 4 {
            // With long words or a vast alphabet, there are fewer words than letters to try.
            self.found.clear();
            for &id in near.flatten() {
                self.found.extend(is_move(word, lexicon.words.word(id), rules).then_some(id));
                meter.spend(LOOKUP_WORK + rules.alphabet.work(word)).await;
            }
            return Vec::new();
        }
        self.find(index, word, false, LetterSource::Patterns, meter).await
    }

    /// The neighbors of a listed word, less those in a large pattern that this search has seen.
    /// There may be repeats, and the word itself.
    pub async fn neighbors_of_listed(
        &mut self,
        index: &Index,
        id: WordId,
        source: LetterSource,
        meter: &mut WorkMeter,
    ) -> &[WordId] {
        let word = index.words().word(id);
        self.split.set(word, index.words().alphabet(), index.patterns.seed);
        for members in self.find(index, word, true, source, meter).await {
            if self.visited_patterns.insert(members.as_ptr().addr()) {
                self.found.extend_from_slice(members);
                meter.charge(members.len());
            }
        }
        &self.found
    }

    /// Returns the large patterns that `word` fits, and puts its other neighbors in `found`.
    async fn find<'a>(
        &mut self,
        index: &'a Index,
        word: &str,
        listed: bool,
        source: LetterSource,
        meter: &mut WorkMeter,
    ) -> Vec<&'a [WordId]> {
        let (Index { lexicon, patterns, .. }, mut groups) = (index, Vec::new());
        let mut take = |members: &'a [WordId], found: &mut Vec<_>| match members.len() {
            ..=MAX_CLIQUE => found.extend_from_slice(members),
            _ => groups.push(members),
        };
        self.found.clear();
        let (letters, rules) = (self.split.len(), lexicon.words.rules());
        // A word that is found is split to check it, unless each of its bytes is a letter.
        let check_work =
            if rules.alphabet.is_bytewise(word) { 0 } else { rules.alphabet.work(word) };
        let changes = (0..letters).map(|at| (at, at + 1));
        let additions = (0..=letters).map(|at| (at, at)).filter(|_| rules.add_or_drop_letter);
        for (from, to) in changes.chain(additions) {
            let shared = match source {
                LetterSource::Patterns => {
                    patterns.sharing(&lexicon.words, word, &self.split, from, to)
                }
                LetterSource::Alphabet => &[],
            };
            let (mut lookups, mut checks) = (1, 1);
            // The map omits a pattern that fits one word. That is this word, if it is listed and fits.
            if !shared.is_empty() || (source == LetterSource::Patterns && listed && from < to) {
                take(shared, &mut self.found);
            } else {
                let (before, after) = self.split.around(word, from, to);
                for letter in lexicon.letters() {
                    let found =
                        lexicon.move_from_parts(word, [before, letter, after], &mut self.candidate);
                    checks += usize::from(found.is_some());
                    self.found.extend(found);
                }
                lookups = lexicon.letters().len();
            }
            meter.spend(lookups * (LOOKUP_WORK + letters / 8) + checks * check_work).await;
        }
        for at in (0..letters).filter(|_| rules.add_or_drop_letter) {
            self.found.extend(lexicon.without_letter(word, &self.split, at, &mut self.candidate));
            meter.spend(LOOKUP_WORK + letters / 8 + check_work).await;
        }
        if rules.anagram {
            take(patterns.anagrams(&lexicon.words, word, &self.split), &mut self.found);
        }
        meter.charge(self.found.len());
        groups
    }
}
