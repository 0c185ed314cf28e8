//! Lets a client normalize words and count their letters as a server does.

use super::{Error, failed};
use crate::{
    engine::word::{Rules, normalize},
    proto,
    service::wire::rules,
};

/// How a list with given rules and a given alphabet spells its words.
#[derive(Clone, Debug, Default)]
pub struct Spelling(pub(crate) Rules);

impl Spelling {
    /// Fails on an alphabet that a server would refuse.
    pub fn new(rules: proto::Rules, alphabet: proto::Alphabet) -> Result<Self, Error> {
        rules::from_wire(rules, alphabet).map(Self).map_err(failed("use these rules"))
    }

    /// The form in which the list stores and compares `word`, or `None` if it is invalid.
    pub fn normalize(&self, word: &str) -> Option<String> {
        normalize(word, &self.0, &mut String::new()).ok().map(str::to_owned)
    }

    /// The letters of a word that is in normal form.
    pub fn letters<'a>(&self, word: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.alphabet.split(word)
    }
}
