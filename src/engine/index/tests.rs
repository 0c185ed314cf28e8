//! A derived index against a fresh one of the same words.

use super::{moves::LetterSource, *};
use crate::{
    engine::{
        index::moves::MoveFinder,
        testing::{self, Sample, budget},
        word::{Draft, Edit, Rules},
    },
    scheduler::work::{WorkMeter, finish},
};

/// Compares every table of the two, and what their patterns find for each of `probes`.
fn assert_same(derived: &Index, fresh: &Index, probes: &[String], case: &str) {
    let graph = |index: &Index| {
        let components = index.graph.components().map(|it| {
            let groups = Vec::from_iter(it.nodes().map(|node| it.groups(node).to_vec()));
            let adjacency = Vec::from_iter(it.adjacency().map(<[_]>::to_vec));
            (Vec::from_iter(it.nodes().map(|node| it.word(node))), adjacency, groups)
        });
        let places = index.words().ids().map(|id| index.graph.place(id));
        (Vec::from_iter(components), Vec::from_iter(places.map(|it| (it.component, it.node))))
    };
    assert_eq!(graph(derived), graph(fresh), "{case}");

    let lexicon = |Index { lexicon, .. }: &Index| {
        let lengths = (0..=lexicon.longest()).map(|count| lexicon.with_letters(count).to_vec());
        let counts = lexicon.words.ids().map(|id| lexicon.letter_count(id));
        let letters = Vec::from_iter(lexicon.letters().map(str::to_owned));
        (Vec::from_iter(lengths), Vec::from_iter(counts), letters)
    };
    assert_eq!(lexicon(derived), lexicon(fresh), "{case}");

    let cliques = |index: &Index| {
        let mut cliques = Vec::from_iter(index.patterns.cliques().map(<[_]>::to_vec));
        cliques.sort_unstable();
        cliques
    };
    assert_eq!(cliques(derived), cliques(fresh), "{case}");

    let listed = fresh.words().ids().map(|id| fresh.words().word(id));
    for word in listed.chain(probes.iter().map(String::as_str)) {
        assert_eq!(lookups(derived, word), lookups(fresh, word), "{case}: {word}");
    }
}

/// A word's id, and its neighbors by way of the patterns.
fn lookups(index: &Index, word: &str) -> (Option<WordId>, Vec<WordId>) {
    let (mut finder, meter) = (MoveFinder::default(), &mut WorkMeter::unlimited());
    let id = index.lexicon.find(word.as_bytes());
    let neighbors = match id {
        Some(id) => finish(finder.neighbors_of_listed(index, id, LetterSource::Patterns, meter)),
        None => finish(finder.neighbors_of_unlisted(index, word, meter)),
    };
    (id, neighbors.to_vec())
}

/// Derives the edited list's index, however large the difference, and checks it.
fn checked_edit(old: &Index, edit: &Edit, case: &str) -> Index {
    let edited = || {
        let mut draft = Draft::new(old.words(), &budget());
        draft.apply(edit, &CancelFlag::default()).unwrap();
        draft.finish().unwrap()
    };
    let (max_work, cancel) = (u64::MAX, CancelFlag::default());
    let derived = old.derive_within(max_work, edited(), &budget(), &cancel).unwrap();
    let fresh = Index::build(edited(), HashSeed::random(), &budget(), &cancel).unwrap();
    let removed = old.words().ids().map(|id| old.words().word(id).to_owned());
    let removed = removed.filter(|word| fresh.lexicon.find(word.as_bytes()).is_none());
    assert_same(&derived, &fresh, &Vec::from_iter(removed), case);
    derived
}

#[test]
fn a_derived_index_equals_a_fresh_one_under_every_rule_and_alphabet() {
    let mut group_changes = 0;
    for seed in 0..120 {
        let mut sample = Sample::new(seed);
        let mut index = (seed % 5 == 4).then(|| sample.spelled_index());
        for round in 0..10 {
            let [remove, add] = [(); 2].map(|()| {
                let count = sample.random.choice([0, 1, 1, 2, 5, 40]).unwrap();
                Vec::from_iter((0..count).map(|_| sample.any_word()))
            });
            let max_rarity = (round == 7).then_some(sample.random.u32(..3));
            let edit = Edit { remove, add, max_rarity, ..Edit::default() };
            let old = index.as_ref().unwrap_or(&sample.index);
            let new = checked_edit(old, &edit, &format!("seed {seed}, round {round}"));
            let groups =
                |it: &Index| it.graph.components().map(|it| it.group_count()).sum::<usize>();
            group_changes += usize::from(groups(old) != groups(&new));
            index = Some(new);
        }
    }
    assert!(group_changes > 10, "thin samples: groups came or went {group_changes} times");
}

#[test]
fn a_long_list_is_emptied_and_filled_again() {
    let (words, mut random) = (testing::every_word("abcdef", 4), fastrand::Rng::with_seed(1));
    let mut index = testing::index(&words, Rules { anagram: true, ..Rules::default() });
    let mut some = |count| random.choose_multiple(words.iter().cloned(), count);
    let all = words.len();
    for (removed, added) in [(1, 0), (3, 0), (all, 0), (0, 0), (0, 1), (0, 700), (2, 2), (0, all)] {
        let edit = Edit { remove: some(removed), add: some(added), ..Edit::default() };
        index = checked_edit(&index, &edit, &format!("{removed} out, {added} in"));
    }
}

#[test]
fn other_rules_or_a_large_difference_build_afresh() {
    let old = testing::index(&testing::every_word("abc", 3), Rules::default());
    let words = testing::every_word("abcdefgh", 3);
    for (count, anagram) in [(words.len(), false), (27, true), (1, false)] {
        let rules = Rules { anagram, ..Rules::default() };
        let set = testing::word_set(words[..count].iter().map(|it| (&**it, 0)), rules.clone());
        let derived = old.derive(set, &budget(), &CancelFlag::default()).unwrap();
        assert_same(&derived, &testing::index(&words[..count], rules), &[], "afresh");
    }
}
