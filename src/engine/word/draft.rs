//! Applies edits to a list one after another, and makes the new [`WordSet`] once for all of them.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    CollectError, Entry, SetBuilder, Size, WordSet,
    edit::{Change, Edit, Effect},
};
use crate::{
    engine::WordId,
    limits::{self, LimitExceeded, at_most},
    memory::{Budget, Lease, OutOfMemory},
    scheduler::work::CancelFlag,
};

/// About the memory of one named word or spelling, besides its text.
const BYTES_PER_TEXT: usize = 192;

/// A word's spellings with their rarities, sorted by spelling. A removed word has none.
type Spellings = Vec<(String, u32)>;

/// What is known about the highest rarity of any entry. It is 0 for a list with no words.
#[derive(Clone, Copy)]
struct HighestRarity {
    at_most: u32,
    /// It is false once an entry of that rarity has gone, since finding the next takes a scan.
    is_exact: bool,
}

/// A list as the edits so far have left it: a small overlay on the set that they started from.
pub struct Draft<'a> {
    base: &'a WordSet,
    /// The words that an edit has named.
    named: BTreeMap<String, Spellings>,
    /// Of the base's other words, the entries that are rarer than this have been removed.
    max_rarity: u32,
    highest: HighestRarity,
    size: Size,
    is_changed: bool,
    budget: Arc<Budget>,
    /// The memory reservations for `named`.
    leases: Vec<Lease>,
}

impl<'a> Draft<'a> {
    pub fn new(base: &'a WordSet, budget: &Arc<Budget>) -> Self {
        Self {
            base,
            named: BTreeMap::new(),
            max_rarity: u32::MAX,
            highest: HighestRarity { at_most: base.max_rarity(), is_exact: true },
            size: base.size(),
            is_changed: false,
            budget: budget.clone(),
            leases: Vec::new(),
        }
    }

    /// Whether any edit has changed anything.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Applies the next edit. One that is refused leaves the draft as it was.
    pub fn apply(&mut self, edit: &Edit, cancel: &CancelFlag) -> Result<Effect, CollectError> {
        let mut lease = self.budget.lease(0)?;
        let mut reserve = |bytes| lease.grow(BYTES_PER_TEXT + bytes);
        let mut asked = edit.by_word(self.base.rules(), &mut reserve, cancel)?;
        if !self.highest.is_exact && edit.rarities.len() < edit.add.len() {
            self.highest = HighestRarity { at_most: self.find_highest_rarity(), is_exact: true };
        }
        let highest = self.highest.at_most;
        let mut tally = Tally::new(self.size, self.highest, edit.list_changes);

        let max_rarity = edit.max_rarity.filter(|&max| max < highest).unwrap_or(u32::MAX);
        if max_rarity < highest {
            tally.highest = HighestRarity { at_most: max_rarity, is_exact: false };
            self.named.keys().for_each(|word| _ = asked.entry(word.clone()).or_default());
            for id in self.base.ids() {
                let mut gone = self.base_entries(id).filter(|it| it.rarity > max_rarity).peekable();
                if gone.peek().is_some_and(|entry| !asked.contains_key(entry.word)) {
                    tally.count_word(true, self.base.rarity(id) <= max_rarity);
                    gone.try_for_each(|entry| tally.count_entry(Some(entry), None))?;
                }
            }
        }
        let mut edited = Vec::new();
        for (word, word_edit) in asked {
            let before = self.spellings(&word);
            let mut after = before.clone();
            word_edit.apply(&mut after, max_rarity, highest);
            tally.count_spellings(&word, &before, &after)?;
            before.keys().try_for_each(|spelling| reserve(spelling.len()))?;
            edited.push((word, Vec::from_iter(after)));
        }
        tally.size.check_limits()?;

        self.named.extend(edited);
        self.leases.push(lease);
        self.max_rarity = self.max_rarity.min(max_rarity);
        (self.size, self.highest) = (tally.size, tally.highest);
        self.is_changed |= tally.effect.change_count > 0;
        Ok(tally.into_effect())
    }

    /// The entries that a word of the base still has, unless it has been named.
    fn base_entries(&self, id: WordId) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let max_rarity = self.max_rarity;
        self.base.entries(id).filter(move |entry| entry.rarity <= max_rarity)
    }

    fn spellings(&self, word: &str) -> BTreeMap<String, u32> {
        if let Some(spellings) = self.named.get(word) {
            return spellings.iter().cloned().collect();
        }
        let entries = self.base.position(word).into_iter().flat_map(|id| self.base_entries(id));
        entries.map(|entry| (entry.spelling.to_owned(), entry.rarity)).collect()
    }

    fn find_highest_rarity(&self) -> u32 {
        let base = self.base.ids().flat_map(|id| self.base_entries(id));
        let named = self.named.values().flatten().map(|(_, rarity)| (None, *rarity));
        let mut highest = 0;
        for (base_word, rarity) in named.chain(base.map(|it| (Some(it.word), it.rarity))) {
            if highest == self.highest.at_most {
                break;
            } else if rarity > highest && base_word.is_none_or(|it| !self.named.contains_key(it)) {
                highest = rarity;
            }
        }
        highest
    }

    /// Merges the named words with the runs of the base that lie between them.
    pub fn finish(self) -> Result<WordSet, OutOfMemory> {
        let mut builder = SetBuilder::new(self.base.rules().clone(), self.size, &self.budget)?;
        let copy = |builder: &mut SetBuilder, from: usize, to: usize| {
            if self.max_rarity == u32::MAX {
                return builder.extend_from(self.base, from..to);
            }
            let entries = (from..to).flat_map(|id| self.base_entries(WordId(id as u32)));
            entries.for_each(|entry| builder.push(entry));
        };
        let mut next = 0;
        for (word, spellings) in &self.named {
            let position = self.base.position(word);
            let before = position.map_or_else(|count| count, WordId::index);
            copy(&mut builder, next, before);
            next = before + usize::from(position.is_ok());
            let entries = spellings.iter().map(|it| Entry { word, spelling: &it.0, rarity: it.1 });
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_cached_key(|entry| entry.rank());
            entries.into_iter().for_each(|entry| builder.push(entry));
        }
        copy(&mut builder, next, self.base.len());
        Ok(builder.finish(None))
    }
}

/// Adds up what one edit does, before the draft takes it.
struct Tally {
    effect: Effect,
    size: Size,
    highest: HighestRarity,
    /// The changes with their normalized words, if they are to be listed.
    listed: Option<Vec<(String, Change)>>,
    listed_bytes: usize,
}

impl Tally {
    fn new(size: Size, highest: HighestRarity, list_changes: bool) -> Self {
        let listed = list_changes.then(Vec::new);
        Self { effect: Effect::default(), size, highest, listed, listed_bytes: 0 }
    }

    fn count_word(&mut self, was_listed: bool, is_listed: bool) {
        self.effect.words_added += usize::from(!was_listed && is_listed);
        self.effect.words_removed += usize::from(was_listed && !is_listed);
    }

    fn count_spellings(
        &mut self,
        word: &str,
        before: &BTreeMap<String, u32>,
        after: &BTreeMap<String, u32>,
    ) -> Result<(), LimitExceeded> {
        self.count_word(!before.is_empty(), !after.is_empty());
        for spelling in before.keys().chain(after.keys().filter(|it| !before.contains_key(*it))) {
            let entry = |&rarity| Entry { word, spelling, rarity };
            self.count_entry(before.get(spelling).map(entry), after.get(spelling).map(entry))?;
        }
        Ok(())
    }

    /// Takes one spelling as it was and as it will be.
    fn count_entry(&mut self, old: Option<Entry>, new: Option<Entry>) -> Result<(), LimitExceeded> {
        // An entry that is over `max_rarity` may come back unchanged, so this comes first.
        self.highest.at_most = self.highest.at_most.max(new.map_or(0, |new| new.rarity));
        let Some(Entry { word, spelling, .. }) = old.or(new).filter(|_| old != new) else {
            return Ok(());
        };
        self.effect.change_count += 1;
        if let Some(old) = old {
            self.size.remove(old);
            self.highest.is_exact &= old.rarity < self.highest.at_most;
        }
        if let Some(new) = new {
            self.size.add(new);
        }
        let Some(listed) = &mut self.listed else { return Ok(()) };
        let [old_rarity, new_rarity] = [old, new].map(|entry| entry.map(|it| it.rarity));
        let change = Change { spelling: spelling.to_owned(), old_rarity, new_rarity };
        self.listed_bytes += change.encoded_len();
        listed.push((word.to_owned(), change));
        at_most(limits::CHANGES, "list_changes: changes to list", listed.len())?;
        at_most(limits::CHANGE_BYTES, "list_changes: bytes of changes", self.listed_bytes)
    }

    fn into_effect(self) -> Effect {
        let mut listed = self.listed.unwrap_or_default();
        listed.sort_unstable_by(|a, b| (&a.0, &a.1.spelling).cmp(&(&b.0, &b.1.spelling)));
        Effect { changes: listed.into_iter().map(|(_, change)| change).collect(), ..self.effect }
    }
}
