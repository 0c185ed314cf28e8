//! A list's rules and alphabet as a user gives them, and the checks that they must pass.

use std::collections::BTreeMap;

use super::{WordError, alphabet::cluster_len, normal_form::word_and_spelling, normalize};
use crate::{
    limits::LimitExceeded,
    setup_error::{Error, failed},
};

/// The moves besides changing one letter, and how words are compared. It may gain fields, so build
/// it with `..Default::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// Adding or dropping one letter is a move.
    pub add_or_drop_letter: bool,
    /// Rearranging the letters is a move.
    pub anagram: bool,
    /// Words are not lower-cased.
    pub keep_case: bool,
    /// Accents are removed, so that `é` is `e`.
    pub strip_accents: bool,
    /// Answers show each word as it was written, such as `été`, however it was asked for.
    pub keep_spellings: bool,
}

/// What a language counts as one letter, and as the same letter. It may gain fields, so build it
/// with `..Default::default()`.
#[derive(Clone, Debug, Default)]
pub struct Alphabet {
    /// Runs of characters that are one letter, such as the Welsh `ll`.
    pub letters: Vec<String>,
    /// Each key is one character, which is replaced by its value in every word.
    pub folds: BTreeMap<String, String>,
    /// `I` is lower-cased to `ı`, and `İ` to `i`.
    pub turkic_case: bool,
    /// One character that stands between the letters of a word, or nothing.
    pub separator: String,
}

/// How a list with given rules and a given alphabet spells its words.
#[derive(Clone, Debug, Default)]
pub struct Spelling(pub(crate) super::Rules);

impl Spelling {
    /// Takes this crate's [`Rules`] and [`Alphabet`], or the contract's messages of those names.
    /// Fails on an alphabet that a server would refuse.
    pub fn new(rules: impl Into<Rules>, alphabet: impl Into<Alphabet>) -> Result<Self, Error> {
        checked(rules.into(), alphabet.into()).map(Self).map_err(failed("use this alphabet"))
    }

    /// The form in which the list stores and compares `word`, or `None` if it is invalid.
    pub fn normalize(&self, word: &str) -> Option<String> {
        normalize(word, &self.0, &mut String::new()).ok().map(str::to_owned)
    }

    /// The form in which the list keeps and exports `word`, or `None` if it is invalid. It is the
    /// normal form, unless the list keeps spellings.
    pub fn as_listed(&self, word: &str) -> Option<String> {
        let buffers = &mut Default::default();
        word_and_spelling(word, &self.0, buffers).ok().map(|(_, spelling)| spelling.to_owned())
    }

    /// The letters of a word that is in normal form.
    pub fn letters<'a>(&self, word: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.alphabet.split(word)
    }
}

/// Why an alphabet cannot be used.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AlphabetError {
    #[error("{0:?} {1}")]
    NotAWord(String, WordError),
    #[error("{given:?} never occurs in a normalized word; write it as {normal:?}")]
    NotNormal { given: String, normal: String },
    #[error("cannot fold {0:?}, which is more than one character")]
    LongKey(String),
    #[error("{key:?} is folded itself, so nothing can fold to {value:?}")]
    KeyInValue { key: String, value: String },
    #[error("the separator {0:?} is not one character that can occur in a normalized word")]
    BadSeparator(String),
    #[error(
        "with a separator, a letter is whatever stands between two, so no letters can be named"
    )]
    LettersAndSeparator,
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
}

/// Turns what a user gave into the rules that the engine plays by.
pub fn checked(rules: Rules, alphabet: Alphabet) -> Result<super::Rules, AlphabetError> {
    let Rules { add_or_drop_letter, anagram, keep_case, strip_accents, keep_spellings } = rules;
    let Alphabet { letters, folds, turkic_case, separator } = alphabet;
    let alphabet = super::Alphabet::new(letters, folds, turkic_case)?.with_separator(&separator)?;
    let rules = super::Rules {
        add_or_drop_letter,
        anagram,
        keep_case,
        strip_accents,
        keep_spellings,
        alphabet,
    };
    rules.alphabet.check(&rules)?;
    Ok(rules)
}

impl super::Alphabet {
    /// Sets the separator, unless `text` is empty.
    pub fn with_separator(mut self, text: &str) -> Result<Self, AlphabetError> {
        match text.parse::<char>() {
            _ if text.is_empty() => Ok(self),
            _ if !self.digraphs().is_empty() => Err(AlphabetError::LettersAndSeparator),
            Ok(c) if !c.is_control() => {
                self.separator = Some(c);
                Ok(self)
            }
            _ => Err(AlphabetError::BadSeparator(text.chars().take(8).collect())),
        }
    }

    /// Checks that every string could occur in a word under `rules`, and that no fold feeds another.
    pub fn check(&self, rules: &super::Rules) -> Result<(), AlphabetError> {
        let alphabet = Self::new(Vec::new(), BTreeMap::new(), self.turkic_case())?;
        let (unfolded, mut buffer) = (super::Rules { alphabet, ..*rules }, String::new());
        for given in self.strings() {
            let normal = normalize(given, &unfolded, &mut buffer)
                .map_err(|problem| AlphabetError::NotAWord(given.into(), problem))?;
            if normal != given {
                let (given, normal) = (given.into(), normal.into());
                return Err(AlphabetError::NotNormal { given, normal });
            }
        }
        if let Some(separator) = self.separator {
            // No character composes with these two, or changes its case beside them.
            let word = format!("一{separator}一");
            if normalize(&word, &unfolded, &mut buffer) != Ok(&word) || self.folds_any(&word) {
                return Err(AlphabetError::BadSeparator(separator.into()));
            }
        }
        for key in self.folds().keys() {
            if cluster_len(key) < key.len() {
                return Err(AlphabetError::LongKey(key.clone()));
            }
            if let Some(value) = self.folds().values().find(|value| value.contains(key)) {
                return Err(AlphabetError::KeyInValue { key: key.clone(), value: value.clone() });
            }
        }
        Ok(())
    }
}
