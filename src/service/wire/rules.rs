//! Converts a list's rules and alphabet between the contract's form and the engine's.

use crate::{
    engine::word::{Alphabet, AlphabetError, Rules},
    error::Error,
    proto,
};

/// Checks what a client sent.
pub fn from_wire(rules: proto::Rules, alphabet: proto::Alphabet) -> Result<Rules, Error> {
    let proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents } = rules;
    let proto::Alphabet { letters, folds, turkic_case, separator } = alphabet;
    let refuse =
        |error: AlphabetError| Error::BadOption { field: "alphabet", problem: error.to_string() };
    let alphabet =
        Alphabet::new(letters, folds, turkic_case)?.with_separator(&separator).map_err(refuse)?;
    let rules = Rules { add_or_drop_letter, anagram, keep_case, strip_accents, alphabet };
    rules.alphabet.check(&rules).map_err(refuse)?;
    Ok(rules)
}

/// An empty alphabet is left out.
pub fn to_wire(rules: &Rules) -> (proto::Rules, Option<proto::Alphabet>) {
    let Rules { add_or_drop_letter, anagram, keep_case, strip_accents, ref alphabet } = *rules;
    let alphabet = (!alphabet.is_empty()).then(|| proto::Alphabet {
        letters: alphabet.digraphs().to_vec(),
        folds: alphabet.folds().clone(),
        turkic_case: alphabet.turkic_case(),
        separator: alphabet.separator().map(String::from).unwrap_or_default(),
    });
    (proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents }, alphabet)
}
