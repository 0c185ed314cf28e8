//! Normalizes a short word far faster than [`normalize`] does, one character at a time.
//!
//! Most characters have a normal form that does not depend on their neighbors: `É` gives `é` or `e`
//! wherever it stands. The form of each is worked out by [`normalize`] once, and then remembered.

use std::sync::{
    OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use unicode_normalization::{IsNormalized, char::canonical_combining_class, is_nfc_quick};
use unicode_segmentation::UnicodeSegmentation;

use super::{Rules, normalize};

/// No two letters of one European script share a slot.
const SLOTS: usize = 1024;
/// A slot has a form's bytes in its lowest 40 bits, their number in the next 3, and then the character.
const FORM_BYTES: usize = 5;
const LEN_SHIFT: usize = 8 * FORM_BYTES;
const CHAR_SHIFT: usize = LEN_SHIFT + 3;
const ONES: u128 = u128::MAX / 0xFF;
/// A window on this is a mask for the first bytes of a word, and is quicker than a 128-bit shift.
const HIGH_BITS: &[u8] = [[0x80; 16], [0; 16]].as_flattened();

/// Room for the normal form of a short word.
pub type ShortWord = [u8; 64];

/// A direct-mapped cache of characters' normal forms under one list's rules. A form of no bytes
/// means that the character cannot be normalized alone. It is allocated on first use.
#[derive(Default)]
pub struct CharForms(OnceLock<Box<Slots>>);

type Slots = [AtomicU64; SLOTS];

impl CharForms {
    /// `rules` must be the same at every call.
    pub fn under<'a>(&'a self, rules: &'a Rules) -> QuickNormalizer<'a> {
        let slots = self.0.get_or_init(|| Box::new([const { AtomicU64::new(0) }; SLOTS]));
        QuickNormalizer {
            slots,
            rules,
            lowers_ascii: !rules.keep_case && rules.alphabet.is_empty(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct QuickNormalizer<'a> {
    slots: &'a Slots,
    rules: &'a Rules,
    /// Whether the normal form of an ASCII word is just its lower case.
    lowers_ascii: bool,
}

impl QuickNormalizer<'_> {
    /// Writes the normal form of the word in the first `len` bytes of `text`, and returns its length.
    /// Returns `None` if it is too long, or has a character that cannot be normalized alone.
    #[inline(always)]
    pub fn normalize(self, (text, len): (&[u8], usize), out: &mut ShortWord) -> Option<usize> {
        let Self { slots, rules, lowers_ascii } = self;
        if let Some(head) = text.first_chunk().filter(|_| (1..16).contains(&len))
            && lowers_ascii
            && let Some(lower) = lower_case_ascii(u128::from_le_bytes(*head), len)
        {
            out[..16].copy_from_slice(&lower.to_le_bytes());
            return Some(len);
        }
        let (mut rest, mut written) = (&text[..len], 0);
        while !rest.is_empty() {
            let c = take_char(&mut rest)?;
            let mut slot = slots[c as usize % SLOTS].load(Relaxed);
            if slot >> CHAR_SHIFT != u64::from(c) {
                slot = learn(c, rules);
                slots[c as usize % SLOTS].store(slot, Relaxed);
            }
            let form_len = (slot >> LEN_SHIFT) as usize % 8;
            if form_len == 0 {
                return None;
            }
            out.get_mut(written..written + 8)?.copy_from_slice(&slot.to_le_bytes());
            written += form_len;
        }
        (written > 0).then_some(written)
    }
}

/// Works out the slot for a character.
#[cold]
fn learn(c: u32, rules: &Rules) -> u64 {
    let (text, mut buffer) = (String::from_iter(char::from_u32(c)), String::new());
    let form = normalize(&text, rules, &mut buffer).ok().filter(|form| {
        // A fold may give a separator, which stays inside a word but is trimmed from its ends.
        let doubled = normalize(&text.repeat(2), rules, &mut String::new()).map(str::to_owned);
        form.len() <= FORM_BYTES
            && text.chars().chain(form.chars()).all(is_independent)
            && doubled == Ok(form.repeat(2))
    });
    let form = form.unwrap_or_default().as_bytes();
    let bytes = form.iter().rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte));
    u64::from(c) << CHAR_SHIFT | (form.len() as u64) << LEN_SHIFT | bytes
}

/// Whether a character joins no neighbor, and has a lower case that depends on none, as Σ's does.
fn is_independent(c: char) -> bool {
    c != 'Σ'
        && canonical_combining_class(c) == 0
        && is_nfc_quick([c].into_iter()) == IsNormalized::Yes
        && format!("a{c}{c}a").graphemes(true).count() == 4
}

/// Lower-cases the first `len` of 16 bytes at once, if each is an ASCII letter, digit or sign.
#[inline]
fn lower_case_ascii(bytes: u128, len: usize) -> Option<u128> {
    let high_bits = u128::from_le_bytes(*HIGH_BITS[16 - len..].first_chunk()?);
    // Adding sets the high bit of each ASCII byte that is at least `least`, and carries nothing.
    let at_least = |least: u8| (bytes & (0x7F * ONES)) + u128::from(0x80 - least) * ONES;
    let is_visible = !bytes & at_least(b'!') & !at_least(0x7F);
    let is_capital = at_least(b'A') & !at_least(b'Z' + 1);
    (is_visible & high_bits == high_bits).then_some(bytes | (is_capital & high_bits) >> 2)
}

/// Takes the first character of valid UTF-8, unless it has four bytes.
#[inline]
fn take_char(text: &mut &[u8]) -> Option<u32> {
    let low = |byte: u8| u32::from(byte & 0x3F);
    let (c, rest) = match **text {
        [a @ ..0x80, ref rest @ ..] => (u32::from(a), rest),
        [a @ ..0xE0, b, ref rest @ ..] => (u32::from(a & 0x1F) << 6 | low(b), rest),
        [a @ ..0xF0, b, c, ref rest @ ..] => {
            (u32::from(a & 0xF) << 12 | low(b) << 6 | low(c), rest)
        }
        _ => return None,
    };
    *text = rest;
    Some(c)
}
