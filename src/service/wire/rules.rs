//! Converts a list's rules and alphabet between the contract's form and the engine's.

use crate::{
    engine::word::{Alphabet, Rules},
    error::Error,
    proto,
};

/// Checks what a client sent.
pub fn from_wire(rules: proto::Rules, alphabet: proto::Alphabet) -> Result<Rules, Error> {
    let proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents } = rules;
    let alphabet = Alphabet::new(alphabet.letters, alphabet.folds, alphabet.turkic_case)?;
    let rules = Rules { add_or_drop_letter, anagram, keep_case, strip_accents, alphabet };
    let checked = rules.alphabet.check(&rules);
    checked.map_err(|error| Error::BadOption { field: "alphabet", problem: error.to_string() })?;
    Ok(rules)
}

/// An empty alphabet is left out.
pub fn to_wire(rules: &Rules) -> (proto::Rules, Option<proto::Alphabet>) {
    let Rules { add_or_drop_letter, anagram, keep_case, strip_accents, ref alphabet } = *rules;
    let alphabet = (!alphabet.is_empty()).then(|| proto::Alphabet {
        letters: alphabet.digraphs().to_vec(),
        folds: alphabet.folds().clone(),
        turkic_case: alphabet.turkic_case(),
    });
    (proto::Rules { add_or_drop_letter, anagram, keep_case, strip_accents }, alphabet)
}
