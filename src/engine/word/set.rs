//! A list's content: distinct normal words in alphabetical order, their rarities and spellings, and
//! the rules.

use std::{ops::Range, ptr};

use super::{
    Alphabet, Rules,
    texts::{PADDING, Texts},
};
use crate::{
    engine::{WordId, ids::partition_point},
    limits::{self, LimitExceeded, at_most},
    memory::Lease,
};

/// The SHA-256 of a set's canonical form.
pub type Digest = [u8; 32];

/// One spelling of a word, and its rarity. In a list that keeps no spellings, each word has one
/// entry, whose spelling is the word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub word: &'a str,
    pub spelling: &'a str,
    pub rarity: u32,
}

impl<'a> Entry<'a> {
    /// Orders the spellings of one word. Answers show the first.
    pub fn rank(self) -> (u32, bool, &'a str) {
        (self.rarity, self.spelling.to_lowercase() != self.spelling, self.spelling)
    }

    /// The spelling, or nothing if it is the word.
    #[inline]
    pub fn other_spelling(self) -> &'a str {
        if ptr::eq(self.spelling, self.word) || self.spelling == self.word {
            ""
        } else {
            self.spelling
        }
    }

    /// What it adds to [`Size::bytes`].
    #[inline]
    pub fn bytes(self) -> usize {
        self.word.len() + self.other_spelling().len()
    }
}

/// How many entries a list has, and how much text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub entries: usize,
    pub bytes: usize,
}

impl Size {
    #[inline]
    pub fn add(&mut self, entry: Entry) {
        (self.entries, self.bytes) = (self.entries + 1, self.bytes + entry.bytes());
    }

    pub fn remove(&mut self, entry: Entry) {
        (self.entries, self.bytes) = (self.entries - 1, self.bytes - entry.bytes());
    }

    #[inline]
    pub fn check_limits(self) -> Result<(), LimitExceeded> {
        at_most(limits::LIST_WORDS, "words in the list", self.entries)?;
        at_most(limits::LIST_BYTES, "bytes in the list", self.bytes)
    }
}

/// The words of a list, which a [`WordId`] indexes. A [`super::SetBuilder`] makes one.
pub struct WordSet {
    pub(super) rules: Rules,
    /// Each word, with the rarity of its first spelling.
    pub(super) words: Texts,
    /// Each word's spellings in order, but none for a word that is its own only spelling.
    pub(super) spellings: Texts,
    /// Where each word's rows of `spellings` start, and where the last one's end. It is empty
    /// unless the list keeps spellings.
    pub(super) spelling_starts: Vec<u32>,
    pub(super) size: Size,
    pub(super) max_rarity: u32,
    pub(super) digest: Digest,
    pub(super) lease: Lease,
}

impl WordSet {
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn alphabet(&self) -> &Alphabet {
        &self.rules.alphabet
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = WordId> + Clone + use<> {
        WordId::up_to(self.len())
    }

    /// A word in normal form, by which it is compared.
    #[inline]
    pub fn word(&self, id: WordId) -> &str {
        self.words.text(id.index())
    }

    #[inline]
    pub fn bytes(&self, id: WordId) -> &[u8] {
        self.words.bytes(id.index())
    }

    /// A word as answers show it.
    #[inline]
    pub fn shown(&self, id: WordId) -> &str {
        let (texts, rows) = self.spelling_rows(id);
        texts.text(rows.start)
    }

    /// The length of [`WordSet::shown`], and 16 bytes that start with as much of it as fits.
    #[inline]
    pub fn shown_padded(&self, id: WordId) -> (usize, &[u8; PADDING]) {
        let (texts, rows) = self.spelling_rows(id);
        texts.padded(rows.start)
    }

    /// A word's spellings, in their order.
    #[inline]
    pub fn entries(&self, id: WordId) -> impl Iterator<Item = Entry<'_>> + Clone {
        let (word, (texts, rows)) = (self.word(id), self.spelling_rows(id));
        rows.map(move |row| Entry {
            word,
            spelling: texts.text(row),
            rarity: texts.rarities()[row],
        })
    }

    /// Every word's spellings, in order.
    pub fn all_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.ids().flat_map(|id| self.entries(id))
    }

    #[inline]
    fn spelling_rows(&self, id: WordId) -> (&Texts, Range<usize>) {
        match self.spelling_starts.get(id.index()..id.index() + 2) {
            Some(&[start, end]) if start < end => (&self.spellings, start as usize..end as usize),
            _ => (&self.words, id.index()..id.index() + 1),
        }
    }

    /// Finds a word by binary search. If it is not listed, the error is how many words come before it.
    pub fn position(&self, word: &str) -> Result<WordId, usize> {
        let before = partition_point(0..self.len(), |row| self.words.text(row) < word);
        let is_listed = before < self.len() && self.words.text(before) == word;
        if is_listed { Ok(WordId(before as u32)) } else { Err(before) }
    }

    /// Whether the `count` words from `id` on are those of `other` from `other_id` on.
    pub fn has_same_run(&self, id: WordId, other: &Self, other_id: WordId, count: usize) -> bool {
        self.words.has_same_run(id.index(), &other.words, other_id.index(), count)
    }

    #[inline]
    pub fn rarity(&self, id: WordId) -> u32 {
        self.words.rarities()[id]
    }

    /// The highest rarity of any entry.
    pub fn max_rarity(&self) -> u32 {
        self.max_rarity
    }

    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    pub fn version(&self) -> String {
        self.digest[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn memory(&self) -> usize {
        self.lease.bytes()
    }

    /// Hands over, in parts, the bytes that the version is a hash of: the rules, then each entry's
    /// word and its rarity (32 bits), followed by its [`Entry::other_spelling`] if the list keeps
    /// spellings. Each text comes after its length (16 bits). Numbers are little-endian.
    ///
    /// Clients keep versions and stores keep these bytes, so this form can never change.
    pub fn canonical(&self, mut take: impl FnMut(&[u8])) {
        let mut part = self.rules.canonical();
        for id in self.ids() {
            if self.rules.keep_spellings {
                for entry in self.entries(id) {
                    self.put_word(id, entry.rarity, &mut part);
                    part.extend((entry.other_spelling().len() as u16).to_le_bytes());
                    part.extend_from_slice(entry.other_spelling().as_bytes());
                    hand_over_if_full(&mut part, &mut take);
                }
            } else {
                self.put_word(id, self.rarity(id), &mut part);
                hand_over_if_full(&mut part, &mut take);
            }
        }
        take(&part);
    }

    #[inline(always)]
    fn put_word(&self, id: WordId, rarity: u32, out: &mut Vec<u8>) {
        let word = self.bytes(id);
        out.extend_from_slice(&(word.len() as u16).to_le_bytes());
        out.extend_from_slice(word);
        out.extend_from_slice(&rarity.to_le_bytes());
    }
}

#[inline(always)]
fn hand_over_if_full(part: &mut Vec<u8>, take: &mut impl FnMut(&[u8])) {
    if part.len() >= 1 << 16 {
        take(part);
        part.clear();
    }
}

impl Rules {
    /// The start of [`WordSet::canonical`]: a byte of flags and, if there is an alphabet, the
    /// numbers of its digraphs and of its folds (16 bits each), then its strings and any separator,
    /// each after its length (8 bits).
    pub fn canonical(&self) -> Vec<u8> {
        let Self { add_or_drop_letter, anagram, keep_case, strip_accents, ref alphabet, .. } =
            *self;
        let (has_alphabet, turkic_case) = (!alphabet.is_empty(), alphabet.turkic_case());
        let separator = alphabet.separator().map(String::from);
        let of_rules = [add_or_drop_letter, anagram, keep_case, strip_accents];
        let later = [has_alphabet, turkic_case, separator.is_some(), self.keep_spellings];
        let flags = of_rules.into_iter().chain(later);
        let mut bytes = vec![flags.rfold(0, |byte, flag| byte << 1 | u8::from(flag))];
        if has_alphabet {
            bytes.extend((alphabet.digraphs().len() as u16).to_le_bytes());
            bytes.extend((alphabet.folds().len() as u16).to_le_bytes());
            for string in alphabet.strings().chain(separator.as_deref()) {
                bytes.push(string.len() as u8);
                bytes.extend(string.bytes());
            }
        }
        bytes
    }
}
