//! One edit of a list's words: what it asks for, and what it did.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{CollectError, Rules, WordError, normal_form::word_and_spelling, normalize};
use crate::{memory::OutOfMemory, scheduler::work::CancelFlag};

/// Changes to a list's words, as a client sent them. Removals apply before additions.
#[derive(Clone, Default)]
pub struct Edit {
    /// Each goes with all its spellings.
    pub remove: Vec<String>,
    pub remove_spellings: Vec<String>,
    /// Rarer entries are removed.
    pub max_rarity: Option<u32>,
    pub add: Vec<String>,
    /// One for each word in `add`, or none. With none, a listed entry keeps its rarity, and a new
    /// one gets the list's highest.
    pub rarities: Vec<u32>,
    pub list_changes: bool,
}

/// One entry that an edit added, removed or re-rated.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub spelling: String,
    pub old_rarity: Option<u32>,
    pub new_rarity: Option<u32>,
}

/// What one edit did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub words_added: usize,
    pub words_removed: usize,
    /// How many entries it added, removed or re-rated.
    pub change_count: usize,
    /// Those entries in alphabetical order, if the edit asked for them.
    pub changes: Vec<Change>,
}

/// What an edit asks of one word.
#[derive(Default)]
pub(super) struct WordEdit {
    remove: bool,
    remove_spellings: Vec<String>,
    /// Each spelling to add, with the rarity that was given for it, if any.
    add: Vec<(String, Option<u32>)>,
}

impl Edit {
    /// How many words it names.
    pub fn len(&self) -> usize {
        self.remove.len() + self.remove_spellings.len() + self.add.len()
    }

    /// Groups what it asks by normalized word. `reserve` is given the bytes of each text to be kept.
    pub(super) fn by_word(
        &self,
        rules: &Rules,
        mut reserve: impl FnMut(usize) -> Result<(), OutOfMemory>,
        cancel: &CancelFlag,
    ) -> Result<BTreeMap<String, WordEdit>, CollectError> {
        let (mut words, mut buffers) = (BTreeMap::<_, WordEdit>::new(), <[String; 2]>::default());
        for raw in &self.remove {
            cancel.check()?;
            if let Ok(word) = normalize(raw, rules, &mut buffers[0]) {
                reserve(word.len())?;
                words.entry(word.to_owned()).or_default().remove = true;
            }
        }
        for raw in &self.remove_spellings {
            cancel.check()?;
            if let Ok((word, spelling)) = word_and_spelling(raw, rules, &mut buffers) {
                reserve(word.len() + spelling.len())?;
                words.entry(word.to_owned()).or_default().remove_spellings.push(spelling.into());
            }
        }
        for (at, raw) in self.add.iter().enumerate() {
            cancel.check()?;
            match word_and_spelling(raw, rules, &mut buffers) {
                Ok((word, spelling)) => {
                    reserve(word.len() + spelling.len())?;
                    let added = (spelling.to_owned(), self.rarities.get(at).copied());
                    words.entry(word.to_owned()).or_default().add.push(added);
                }
                Err(WordError::Blank) => {}
                Err(problem) => return Err(CollectError::bad_word(at as u64, raw, problem)),
            }
        }
        Ok(words)
    }
}

impl WordEdit {
    /// Changes a word's spellings and their rarities. A new spelling for which no rarity was given
    /// gets `default_rarity`.
    pub fn apply(
        mut self,
        spellings: &mut BTreeMap<String, u32>,
        max_rarity: u32,
        default_rarity: u32,
    ) {
        spellings.retain(|_, rarity| !self.remove && *rarity <= max_rarity);
        self.remove_spellings.iter().for_each(|spelling| _ = spellings.remove(spelling));
        // A spelling that is added twice takes its lower rarity, so that one goes last.
        self.add.sort_unstable_by_key(|(_, rarity)| Reverse(*rarity));
        for (spelling, given) in self.add {
            let rarity = spellings.entry(spelling).or_insert(default_rarity);
            *rarity = given.unwrap_or(*rarity);
        }
    }
}

impl Change {
    /// The bytes that it takes in a response, where its fields and it are each a tag and a varint.
    pub(super) fn encoded_len(&self) -> usize {
        let field = |value: usize| 1 + (value | 1).ilog2() as usize / 7 + 1;
        let rarities = [self.old_rarity, self.new_rarity].into_iter().flatten();
        let rarities: usize = rarities.map(|rarity| field(rarity as usize)).sum();
        let fields = field(self.spelling.len()) + self.spelling.len() + rarities;
        field(fields) + fields
    }
}
