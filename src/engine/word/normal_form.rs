//! A list's rules, and the form that they give its words.

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::alphabet::{Alphabet, MAX_FOLD_PASSES, WordError, is_padding};
use crate::limits;

/// How a list is played. Changing one letter is always a move.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub add_or_drop_letter: bool,
    pub anagram: bool,
    pub keep_case: bool,
    pub strip_accents: bool,
    pub keep_spellings: bool,
    pub alphabet: Alphabet,
}

/// The form in which words are stored and compared. `buffer` is used only if `raw` must change.
///
/// Normalizing is idempotent, so text that is found in a list as it stands need not be normalized.
pub fn normalize<'a>(
    raw: &'a str,
    rules: &Rules,
    buffer: &'a mut String,
) -> Result<&'a str, WordError> {
    let alphabet = &rules.alphabet;
    let is_plain = raw.chars().all(|c| is_normal(c, rules)) && !alphabet.folds_any(raw);
    let word = if is_plain && alphabet.rejoined(raw).is_none() {
        raw
    } else {
        rewrite(raw, rules, buffer);
        alphabet.fold(buffer)?;
        // Joining can put an accent beside the separator, so its result is normalized again.
        let mut passes = 0..MAX_FOLD_PASSES;
        while let Some(joined) = alphabet.rejoined(buffer) {
            passes.next().ok_or(WordError::EndlessFolds)?;
            rewrite(&joined, rules, buffer);
            alphabet.fold(buffer)?;
        }
        buffer
    };
    validated(word)
}

/// The form in which a list that keeps spellings stores `raw`: only trimmed, and put in NFC.
fn spelling_of<'a>(raw: &'a str, buffer: &'a mut String) -> Result<&'a str, WordError> {
    let trimmed = raw.trim_matches(is_padding);
    if is_nfc_quick(trimmed.chars()) == IsNormalized::Yes {
        return validated(trimmed);
    }
    buffer.clear();
    buffer.extend(trimmed.nfc());
    validated(buffer)
}

/// The word that `raw` stands for in a list with these rules, and its spelling there.
pub fn word_and_spelling<'a>(
    raw: &'a str,
    rules: &Rules,
    [word, spelling]: &'a mut [String; 2],
) -> Result<(&'a str, &'a str), WordError> {
    let word = normalize(raw, rules, word)?;
    Ok((word, if rules.keep_spellings { spelling_of(raw, spelling)? } else { word }))
}

#[inline]
fn validated(word: &str) -> Result<&str, WordError> {
    match word.len() {
        0 => Err(WordError::Blank),
        len if len > limits::WORD_BYTES => Err(WordError::TooLong(len)),
        _ => word.chars().find(|c| c.is_control()).map_or(Ok(word), |c| Err(WordError::Control(c))),
    }
}

/// Whether a word made only of such characters is already in normal form, folds apart.
fn is_normal(c: char, rules: &Rules) -> bool {
    match c {
        '!'..='~' => rules.keep_case || !c.is_ascii_uppercase(),
        'ß'..='\u{24F}' | 'Α'..='ώ' | 'Ѐ'..='џ' => {
            !rules.strip_accents && (rules.keep_case || c.is_lowercase())
        }
        '\u{4E00}'..='\u{9FFF}' | '가'..='힣' => true,
        _ => false,
    }
}

pub(super) fn rewrite(raw: &str, rules: &Rules, out: &mut String) {
    out.clear();
    let is_turkic = rules.alphabet.turkic_case();
    if raw.is_ascii() && !is_turkic {
        out.push_str(raw.trim_matches(is_padding));
        if !rules.keep_case {
            out.make_ascii_lowercase();
        }
        return;
    }
    let mut word = if rules.keep_case {
        raw.to_owned()
    } else if is_turkic {
        // Composing comes first, so that an I with a mark after it is not taken for a bare I.
        String::from_iter(raw.nfc()).replace('I', "ı").replace('İ', "i").to_lowercase()
    } else {
        raw.to_lowercase()
    };
    if rules.strip_accents {
        word = word.nfd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).collect();
    }
    out.extend(word.trim_matches(is_padding).nfc());
}
