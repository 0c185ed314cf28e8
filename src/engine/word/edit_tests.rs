//! Groups of edits, with and without spellings, against a plain map and an upload.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use unicode_normalization::UnicodeNormalization;

use super::*;
use crate::{
    engine::testing::{Reference, alphabet, budget, word_set},
    scheduler::work::CancelFlag,
};

/// A list as the rarity of each pair of a word and a spelling.
struct Model {
    reference: Reference,
    entries: BTreeMap<(String, String), u32>,
}

impl Model {
    fn key(&self, raw: &str) -> (String, String) {
        let word = self.reference.normalize(raw);
        let keeps_spellings = self.reference.rules.keep_spellings;
        (word.clone(), if keeps_spellings { raw.trim().nfc().collect() } else { word })
    }

    fn words(&self) -> BTreeSet<String> {
        self.entries.keys().map(|(word, _)| word.clone()).collect()
    }

    /// Returns `None` for an edit that must be refused.
    fn apply(&mut self, edit: &Edit) -> Option<Effect> {
        if edit.add.iter().any(|raw| raw.contains('\0')) {
            return None;
        }
        let (before, words_before) = (self.entries.clone(), self.words());
        let [remove, remove_spellings] = [&edit.remove, &edit.remove_spellings]
            .map(|words| Vec::from_iter(words.iter().map(|raw| self.key(raw))));
        self.entries.retain(|key, rarity| {
            remove.iter().all(|(word, _)| *word != key.0)
                && !remove_spellings.contains(key)
                && edit.max_rarity.is_none_or(|max| *rarity <= max)
        });
        let (highest, mut added) = (before.values().max().unwrap_or(&0), BTreeMap::new());
        for (at, key) in edit.add.iter().map(|raw| self.key(raw)).enumerate() {
            let rarity = *edit.rarities.get(at).or(self.entries.get(&key)).unwrap_or(highest);
            added.entry(key).and_modify(|it: &mut u32| *it = rarity.min(*it)).or_insert(rarity);
        }
        self.entries.extend(added.into_iter().filter(|((word, _), _)| !word.is_empty()));

        let keys = BTreeSet::from_iter(before.keys().chain(self.entries.keys()));
        let changes = keys.into_iter().map(|key| Change {
            spelling: key.1.clone(),
            old_rarity: before.get(key).copied(),
            new_rarity: self.entries.get(key).copied(),
        });
        let changes = Vec::from_iter(changes.filter(|it| it.old_rarity != it.new_rarity));
        Some(Effect {
            words_added: self.words().difference(&words_before).count(),
            words_removed: words_before.difference(&self.words()).count(),
            change_count: changes.len(),
            changes,
        })
    }

    /// Each word, spelling and rarity, in the contract's order.
    fn in_order(&self) -> Vec<(&str, &str, u32)> {
        let mut all = Vec::from_iter(self.entries.iter().map(|(key, &it)| (&*key.0, &*key.1, it)));
        all.sort_by_key(|&(word, text, rarity)| (word, rarity, text != text.to_lowercase(), text));
        all
    }
}

fn random_edit(random: &mut Rng) -> Edit {
    let [remove, remove_spellings, mut add]: [Vec<_>; 3] = [3, 4, 9].map(|most| {
        let count = random.usize(..most);
        let mut letter = || random.choice(["a", "A", "á", "a\u{301}", "b", "B", "ß", ""]).unwrap();
        (0..count).map(|_| format!("{}{} ", letter(), letter())).collect()
    });
    add.extend((random.u8(..20) == 0).then(|| "b\0".to_owned()));
    let rated = if random.bool() { add.len() } else { 0 };
    let rarities = Vec::from_iter((0..rated).map(|_| random.u32(..9)));
    let max_rarity = (random.u8(..4) == 0).then(|| random.u32(..9));
    Edit { remove, remove_spellings, max_rarity, add, rarities, list_changes: true }
}

/// The edit that the contract gives for undoing these changes.
fn undoing(changes: &[Change]) -> Edit {
    let old = changes.iter().filter_map(|it| Some((it.spelling.clone(), it.old_rarity?)));
    let new = changes.iter().filter(|it| it.old_rarity.is_none()).map(|it| it.spelling.clone());
    let (add, rarities) = old.unzip();
    Edit { add, rarities, remove_spellings: new.collect(), ..Edit::default() }
}

#[test]
fn a_group_of_edits_acts_as_if_in_turn_and_gives_the_set_that_an_upload_would() {
    let cancel = &CancelFlag::default();
    for seed in 0..32 {
        let rules = Rules {
            keep_spellings: seed & 1 > 0,
            strip_accents: seed & 2 > 0,
            keep_case: seed & 12 == 12,
            alphabet: alphabet("", if seed & 16 > 0 { "ß=bb" } else { "" }, false),
            ..Rules::default()
        };
        let (mut random, mut set) = (Rng::with_seed(seed), word_set([], rules.clone()));
        let mut model = Model { reference: Reference::new(&[], rules.clone()), entries: [].into() };
        for round in 0..60 {
            let (mut draft, mut effects) = (Draft::new(&set, &budget()), Vec::new());
            for _ in 0..random.usize(..6) {
                let edit = random_edit(&mut random);
                let effect = draft.apply(&edit, cancel).ok();
                assert_eq!(effect, model.apply(&edit), "seed {seed}, round {round}");
                effects.extend(effect);
            }
            let edited = draft.finish().unwrap();
            let entries = edited.all_entries().map(|it| (it.word, it.spelling, it.rarity));
            assert_eq!(Vec::from_iter(entries), model.in_order(), "seed {seed}, round {round}");

            let mut sent = model.in_order();
            random.shuffle(&mut sent);
            let uploaded = word_set(sent.iter().map(|it| (it.1, it.2)), rules.clone());
            let facts = |it: &WordSet| (it.version(), it.size(), it.max_rarity(), it.memory());
            assert_eq!(facts(&edited), facts(&uploaded), "seed {seed}, round {round}");
            for id in edited.ids() {
                let first = model.in_order().into_iter().find(|it| it.0 == edited.word(id));
                assert_eq!(first, Some((edited.word(id), edited.shown(id), edited.rarity(id))));
            }

            let mut undone = Draft::new(&edited, &budget());
            effects
                .iter()
                .rev()
                .for_each(|it| _ = undone.apply(&undoing(&it.changes), cancel).unwrap());
            assert_eq!(undone.finish().unwrap().version(), set.version(), "seed {seed}");
            set = edited;
        }
    }
}
