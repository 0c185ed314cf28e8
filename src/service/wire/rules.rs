//! Converts a list's rules and alphabet between the contract's form and the engine's.

use super::fields::{Path, count_at, for_each_at};
use crate::{
    engine::word::{
        Rules,
        given_rules::{self, AlphabetError},
    },
    error::Error,
    limits::{self, at_most},
    proto,
};

impl From<proto::Rules> for given_rules::Rules {
    fn from(rules: proto::Rules) -> Self {
        let proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents, keep_spellings } =
            rules;
        Self { add_or_drop_letter, anagram, keep_case, strip_accents, keep_spellings }
    }
}

impl From<proto::Alphabet> for given_rules::Alphabet {
    fn from(proto::Alphabet { letters, folds, turkic_case, separator }: proto::Alphabet) -> Self {
        Self { letters, folds, turkic_case, separator }
    }
}

/// Checks what a client sent.
pub fn from_wire(rules: proto::Rules, alphabet: proto::Alphabet) -> Result<Rules, Error> {
    given_rules::checked(rules.into(), alphabet.into()).map_err(|error| match error {
        AlphabetError::Limit(limit) => limit.into(),
        _ => Error::BadOption { field: "alphabet", problem: error.to_string() },
    })
}

/// Counts the entries of the alphabet at `path` before it is decoded, since prost makes a `String` of
/// each, which can be many times its size in the message.
pub fn check_alphabet_size(message: &[u8], path: Path) -> Result<(), Error> {
    let mut entries = 0;
    for_each_at(message, path, &mut |alphabet| {
        let alphabet = alphabet.unwrap_or_default();
        entries += count_at(alphabet, &[1])? + count_at(alphabet, &[2])?;
        Ok(())
    })?;
    Ok(at_most(limits::REQUEST_ITEMS, "letters and folds in the alphabet", entries)?)
}

/// An empty alphabet is left out.
pub fn to_wire(rules: &Rules) -> (proto::Rules, Option<proto::Alphabet>) {
    let Rules {
        add_or_drop_letter,
        anagram,
        keep_case,
        strip_accents,
        keep_spellings,
        ref alphabet,
    } = *rules;
    let alphabet = (!alphabet.is_empty()).then(|| proto::Alphabet {
        letters: alphabet.digraphs().to_vec(),
        folds: alphabet.folds().clone(),
        turkic_case: alphabet.turkic_case(),
        separator: alphabet.separator().map(String::from).unwrap_or_default(),
    });
    (
        proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents, keep_spellings },
        alphabet,
    )
}
