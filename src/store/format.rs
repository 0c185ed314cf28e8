//! The bytes of a stored list. `docs/operations.md` describes them for other readers.

use std::{iter, sync::Arc};

use sha2::{Digest as _, Sha256};

use crate::{
    engine::word::{Alphabet, Digest, Rules, WordSet},
    limits,
    memory::{Budget, Lease, OutOfMemory},
};

const MAGIC: &[u8; 8] = b"WLADDER\n";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>() + size_of::<Digest>();
/// Each word is stored with its length and its rarity.
const ENTRY_BYTES: usize = size_of::<u16>() + size_of::<u32>();
/// The flags, an alphabet's two counts, a string for each digraph, two for each fold, and a separator.
const MAX_RULES_BYTES: usize = 5 + (3 * limits::ALPHABET_ENTRIES + 1) * (1 + limits::LETTER_BYTES);
pub const MAX_BYTES: usize =
    HEADER_BYTES + MAX_RULES_BYTES + limits::LIST_WORDS * ENTRY_BYTES + limits::LIST_BYTES;

/// Why a stored object cannot be read as a list.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Damage {
    #[error("is not a wordladder list")]
    NotAList,
    #[error("is in format {0}, and this release reads only formats 1 to 3")]
    UnknownFormat(u32),
    #[error("does not match its checksum")]
    Checksum,
    #[error("holds content that no server writes")]
    Content,
}

/// The encoded list, with its reservation in the memory budget.
pub struct EncodedList {
    pub bytes: Vec<u8>,
    pub lease: Lease,
}

impl EncodedList {
    pub fn with_capacity(size: usize, budget: &Arc<Budget>) -> Result<Self, OutOfMemory> {
        Ok(Self { lease: budget.lease(size)?, bytes: Vec::with_capacity(size) })
    }
}

impl AsRef<[u8]> for EncodedList {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The earliest format that can hold these rules, so that every release that could play the list reads it.
fn format_for(rules: &Rules) -> u32 {
    match &rules.alphabet {
        alphabet if alphabet.is_empty() => 1,
        alphabet if alphabet.separator().is_none() => 2,
        _ => 3,
    }
}

pub fn encode(words: &WordSet, budget: &Arc<Budget>) -> Result<EncodedList, OutOfMemory> {
    let entries: usize = words.ids().map(|id| ENTRY_BYTES + words.bytes(id).len()).sum();
    let size = HEADER_BYTES + words.rules().canonical().len() + entries;
    let mut object = EncodedList::with_capacity(size, budget)?;
    let format = format_for(words.rules()).to_le_bytes();
    object.bytes.extend([&MAGIC[..], &format, words.digest()].concat());
    words.canonical(|part| object.bytes.extend_from_slice(part));
    Ok(object)
}

/// Checks a stored list from end to end, and only then takes memory for its words. They are not
/// normalized again: a later Unicode must not change a list or its version.
pub fn decode(bytes: &[u8], budget: &Arc<Budget>) -> Result<Result<WordSet, OutOfMemory>, Damage> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Damage::NotAList)?;
    let (format, rest) = rest.split_first_chunk().ok_or(Damage::NotAList)?;
    let format = u32::from_le_bytes(*format);
    if !matches!(format, 1..=3) {
        return Err(Damage::UnknownFormat(format));
    }
    let is_whole = |(digest, content): &(&Digest, &[u8])| Sha256::digest(content)[..] == digest[..];
    let (_, content) = rest.split_first_chunk().filter(is_whole).ok_or(Damage::Checksum)?;

    let rules = read_rules(content).filter(|it| format_for(it) == format).ok_or(Damage::Content)?;
    // Writing the rules again shows up unknown flags, repeats and strings out of order.
    let mut entries = content.strip_prefix(&*rules.canonical()).ok_or(Damage::Content)?;
    let (mut rest, mut count, mut previous) = (entries, 0, "");
    while !rest.is_empty() {
        let (word, _) = take_entry(&mut rest).ok_or(Damage::Content)?;
        if word <= previous || word.len() > limits::WORD_BYTES || word.contains(char::is_control) {
            return Err(Damage::Content);
        }
        (previous, count) = (word, count + 1);
    }
    let size = (count, entries.len() - count * ENTRY_BYTES);
    Ok(WordSet::from_sorted(rules, iter::from_fn(|| take_entry(&mut entries)), size, budget))
}

fn read_rules(mut rest: &[u8]) -> Option<Rules> {
    let flags = *rest.split_off_first()?;
    let [add_or_drop_letter, anagram, keep_case, strip_accents, has_alphabet, turkic_case] =
        [1, 2, 4, 8, 16, 32].map(|flag| flags & flag != 0);
    let mut alphabet = Alphabet::default();
    if has_alphabet {
        let mut take_count = || Some(u16::from_le_bytes(rest.split_off(..2)?.try_into().ok()?));
        let (digraphs, folds) = (take_count()?, take_count()?);
        let mut take_string = || {
            let len = usize::from(*rest.split_off_first()?);
            let text = str::from_utf8(rest.split_off(..len)?).ok()?;
            (len > 0 && !text.contains(char::is_control)).then(|| text.to_owned())
        };
        let digraphs = (0..digraphs).map(|_| take_string()).collect::<Option<_>>()?;
        let folds = (0..folds).map(|_| take_string().zip(take_string())).collect::<Option<_>>()?;
        alphabet = Alphabet::new(digraphs, folds, turkic_case).ok()?;
        if flags & 64 != 0 {
            alphabet = alphabet.with_separator(&take_string()?).ok()?;
        }
    }
    Some(Rules { add_or_drop_letter, anagram, keep_case, strip_accents, alphabet })
}

fn take_entry<'a>(entries: &mut &'a [u8]) -> Option<(&'a str, u32)> {
    let (len, rest) = entries.split_first_chunk()?;
    let (word, rest) = rest.split_at_checked(u16::from_le_bytes(*len).into())?;
    let (rarity, rest) = rest.split_first_chunk()?;
    *entries = rest;
    Some((str::from_utf8(word).ok()?, u32::from_le_bytes(*rarity)))
}
