//! The bytes of a stored list. `docs/storage.md` describes them for other readers.

use std::{collections::HashSet, sync::Arc};

use sha2::{Digest as _, Sha256};

use crate::{
    engine::word::{Alphabet, Digest, Entry, Rules, SetBuilder, Size, WordSet},
    limits,
    memory::{Budget, Lease, OutOfMemory},
};

const MAGIC: &[u8; 8] = b"WLADDER\n";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>() + size_of::<Digest>();
/// Each word is stored with its length and its rarity.
const ENTRY_BYTES: usize = size_of::<u16>() + size_of::<u32>();
/// In format 4, it also has the length of its spelling.
const SPELLED_ENTRY_BYTES: usize = ENTRY_BYTES + size_of::<u16>();
/// The flags, an alphabet's two counts, a string for each digraph, two for each fold, and a separator.
const MAX_RULES_BYTES: usize = 5 + (3 * limits::ALPHABET_ENTRIES + 1) * (1 + limits::LETTER_BYTES);
pub const MAX_BYTES: usize =
    HEADER_BYTES + MAX_RULES_BYTES + limits::LIST_WORDS * SPELLED_ENTRY_BYTES + limits::LIST_BYTES;

/// Why a stored object cannot be read as a list.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Damage {
    #[error("is not a wordladder list")]
    NotAList,
    #[error("is in format {0}, and this release reads only formats 1 to 4")]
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
        _ if rules.keep_spellings => 4,
        alphabet if alphabet.is_empty() => 1,
        alphabet if alphabet.separator().is_none() => 2,
        _ => 3,
    }
}

pub fn encode(words: &WordSet, budget: &Arc<Budget>) -> Result<EncodedList, OutOfMemory> {
    let (rules, Size { entries, bytes }) = (words.rules(), words.size());
    let entry_bytes = if rules.keep_spellings { SPELLED_ENTRY_BYTES } else { ENTRY_BYTES };
    let size = HEADER_BYTES + rules.canonical().len() + entries * entry_bytes + bytes;
    let mut object = EncodedList::with_capacity(size, budget)?;
    object.bytes.extend([&MAGIC[..], &format_for(rules).to_le_bytes(), words.digest()].concat());
    words.canonical(|part| object.bytes.extend_from_slice(part));
    Ok(object)
}

/// Checks a stored list from end to end, and only then takes memory for its words. They are not
/// normalized again: a later Unicode must not change a list or its version.
pub fn decode(bytes: &[u8], budget: &Arc<Budget>) -> Result<Result<WordSet, OutOfMemory>, Damage> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Damage::NotAList)?;
    let (format, rest) = rest.split_first_chunk().ok_or(Damage::NotAList)?;
    let format = u32::from_le_bytes(*format);
    if !matches!(format, 1..=4) {
        return Err(Damage::UnknownFormat(format));
    }
    let is_whole = |(digest, content): &(&Digest, &[u8])| Sha256::digest(content)[..] == digest[..];
    let (digest, content) = rest.split_first_chunk().filter(is_whole).ok_or(Damage::Checksum)?;

    let rules = read_rules(content).filter(|it| format_for(it) == format).ok_or(Damage::Content)?;
    // Writing the rules again shows up unknown flags, repeats and strings out of order.
    let mut entries = content.strip_prefix(&*rules.canonical()).ok_or(Damage::Content)?;
    let keep_spellings = rules.keep_spellings;
    let size = check_entries(entries, keep_spellings).ok_or(Damage::Content)?;
    Ok(SetBuilder::new(rules, size, budget).map(|mut builder| {
        while let Some(entry) = take_entry(&mut entries, keep_spellings) {
            builder.push(entry);
        }
        builder.finish(Some(*digest))
    }))
}

/// Returns the size of the entries, if each is valid, all are in order and none is repeated.
fn check_entries(mut rest: &[u8], keep_spellings: bool) -> Option<Size> {
    let is_valid = |text: &str| text.len() <= limits::WORD_BYTES && !has_control(text);
    let (mut size, mut previous) = (Size::default(), Entry { word: "", spelling: "", rarity: 0 });
    // These are the spellings of the word that is being read, but for its last.
    let mut earlier = HashSet::new();
    while !rest.is_empty() {
        let entry = take_entry(&mut rest, keep_spellings)?;
        let follows = if entry.word == previous.word {
            earlier.insert(previous.spelling);
            size.entries > 0 && previous.rarity <= entry.rarity && !earlier.contains(entry.spelling)
        } else {
            if !earlier.is_empty() {
                earlier = HashSet::new();
            }
            previous.word < entry.word
        };
        (follows && is_valid(entry.word) && is_valid(entry.other_spelling())).then_some(())?;
        size.add(entry);
        previous = entry;
    }
    Some(size)
}

/// Every control character is one of the bytes that this looks for first, or starts with one.
fn has_control(text: &str) -> bool {
    let may_start_one = |byte: u8| (byte < 0x20) | (byte == 0x7F) | (byte == 0xC2);
    text.bytes().fold(false, |any, byte| any | may_start_one(byte))
        && text.contains(char::is_control)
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
    let keep_spellings = flags & 128 != 0;
    Some(Rules { add_or_drop_letter, anagram, keep_case, strip_accents, keep_spellings, alphabet })
}

#[inline]
fn take_entry<'a>(entries: &mut &'a [u8], keep_spellings: bool) -> Option<Entry<'a>> {
    let word = take_text(entries)?;
    let rarity = u32::from_le_bytes(entries.split_off(..4)?.try_into().ok()?);
    let spelling = match if keep_spellings { take_text(entries)? } else { "" } {
        "" => word,
        // A spelling that is the word is never written out.
        other => Some(other).filter(|&other| other != word)?,
    };
    Some(Entry { word, spelling, rarity })
}

#[inline]
fn take_text<'a>(entries: &mut &'a [u8]) -> Option<&'a str> {
    let len = u16::from_le_bytes(entries.split_off(..2)?.try_into().ok()?);
    str::from_utf8(entries.split_off(..len.into())?).ok()
}
