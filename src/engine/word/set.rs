//! A list's content: distinct normal words in alphabetical order, their rarities, and the rules.

use std::{ops::Range, sync::Arc};

use sha2::{Digest as _, Sha256};

use super::{Alphabet, Rules};
use crate::{
    engine::WordId,
    memory::{Budget, Lease, OutOfMemory},
};

/// The SHA-256 of a set's canonical form.
pub type Digest = [u8; 32];

/// Bytes after the last word, so that any short word can be copied with one fixed-size move.
const PADDING: usize = 16;

/// The words of a list, which a [`WordId`] indexes.
pub struct WordSet {
    rules: Rules,
    text: String,
    /// Where each word starts in `text`, and where the last one ends.
    starts: Vec<u32>,
    rarities: Vec<u32>,
    max_rarity: u32,
    digest: Digest,
    lease: Lease,
}

impl WordSet {
    /// Takes `count` words with their rarities, which are already distinct and in order, and which
    /// have `bytes` of text in all.
    pub fn from_sorted<'a>(
        rules: Rules,
        words: impl Iterator<Item = (&'a str, u32)>,
        (count, bytes): (usize, usize),
        budget: &Arc<Budget>,
    ) -> Result<Self, OutOfMemory> {
        let alphabet = rules.alphabet.strings().map(|it| it.len() + size_of::<String>());
        let tables = (2 * count + 1) * size_of::<u32>();
        let lease = budget.lease(alphabet.sum::<usize>() + bytes + PADDING + tables)?;
        let mut text = String::with_capacity(bytes + PADDING);
        let (mut starts, mut rarities) = (Vec::with_capacity(count + 1), Vec::with_capacity(count));
        starts.push(0);
        for (word, rarity) in words {
            text.push_str(word);
            starts.push(text.len() as u32);
            rarities.push(rarity);
        }
        text.extend(['\0'; PADDING]);
        let max_rarity = rarities.iter().copied().max().unwrap_or(0);
        let set = Self { rules, text, starts, rarities, max_rarity, digest: [0; 32], lease };
        let mut hash = Sha256::new();
        set.canonical(|part| hash.update(part));
        Ok(Self { digest: hash.finalize().into(), ..set })
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn alphabet(&self) -> &Alphabet {
        &self.rules.alphabet
    }

    pub fn len(&self) -> usize {
        self.rarities.len()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = WordId> + Clone + use<> {
        WordId::up_to(self.len())
    }

    #[inline]
    fn span(&self, id: WordId) -> Range<usize> {
        self.starts[id] as usize..self.starts[id.index() + 1] as usize
    }

    #[inline]
    pub fn word(&self, id: WordId) -> &str {
        &self.text[self.span(id)]
    }

    #[inline]
    pub fn bytes(&self, id: WordId) -> &[u8] {
        &self.text.as_bytes()[self.span(id)]
    }

    /// A word's length, and 16 bytes that start with as much of it as fits.
    #[inline]
    pub fn padded(&self, id: WordId) -> (usize, &[u8; PADDING]) {
        let span = self.span(id);
        let head = self.text.as_bytes()[span.start..].first_chunk();
        (span.len(), head.expect("the text ends with padding"))
    }

    pub fn rarity(&self, id: WordId) -> u32 {
        self.rarities[id]
    }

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

    /// Hands over, in parts, the bytes that the version is a hash of: the rules, then
    /// for each word its length (16 bits), its text and its rarity (32 bits), little-endian.
    ///
    /// Clients keep versions and stores keep these bytes, so this form can never change.
    pub fn canonical(&self, mut take: impl FnMut(&[u8])) {
        let mut part = self.rules.canonical();
        for id in self.ids() {
            let word = self.bytes(id);
            part.extend((word.len() as u16).to_le_bytes());
            part.extend_from_slice(word);
            part.extend(self.rarity(id).to_le_bytes());
            if part.len() >= 1 << 16 {
                take(&part);
                part.clear();
            }
        }
        take(&part);
    }
}

impl Rules {
    /// The start of [`WordSet::canonical`]: a byte of flags and, if there is an alphabet, the
    /// numbers of its digraphs and of its folds (16 bits each), then its strings and any separator,
    /// each after its length (8 bits).
    pub fn canonical(&self) -> Vec<u8> {
        let Self { add_or_drop_letter, anagram, keep_case, strip_accents, ref alphabet } = *self;
        let (has_alphabet, turkic_case) = (!alphabet.is_empty(), alphabet.turkic_case());
        let separator = alphabet.separator().map(String::from);
        let of_rules = [add_or_drop_letter, anagram, keep_case, strip_accents];
        let flags = of_rules.into_iter().chain([has_alphabet, turkic_case, separator.is_some()]);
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
