//! Which technique a graph gets. `solver::tests` holds each technique to the reference.

use std::sync::Arc;

use super::{
    plan::{HEAD_WIDTHS, LabelForecast, Technique},
    rows::Rows,
    *,
};
use crate::{
    engine::{
        Node,
        index::{Component, Index, Snapshot},
        testing::{self, Reference, Sample, chain, every_word},
        word::Rules,
    },
    memory::Allowance,
    scheduler::{turn::Turn, work::Interrupted},
};

/// A technique that a test puts on a component whatever it costs, and the width of labels' heads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forced(Technique, usize);

impl Forced {
    /// The heads are narrow, so that small lists have tails too.
    pub const ALL: [Self; 4] = [
        Self(Technique::StepTable, 0),
        Self(Technique::CompactTable, 0),
        Self(Technique::LabelsWithSteps, 2),
        Self(Technique::Labels, 2),
    ];

    pub fn labels_of_every_width() -> [Self; 5] {
        HEAD_WIDTHS.map(|width| Self(Technique::LabelsWithSteps, width))
    }

    /// The distances of every component.
    pub fn build(self, index: &Index) -> Vec<Arc<Precomputed>> {
        let build =
            |it| self.build_within(u64::MAX, Snapshot::take(index, it), &mut Turn::unscheduled(1));
        index.graph.components().map(|component| build(component).unwrap().into()).collect()
    }

    /// For each component, a patch of this technique's distances of another list, where there is one.
    pub fn patch(self, index: &Index, other: &Index) -> Vec<Option<Patch>> {
        let (bases, turn) = (self.build(other), &mut Turn::unscheduled(1));
        let mut patch =
            |it| Patch::build(&Snapshot::take(index, it), &bases, testing::lease(), turn);
        index.graph.components().map(|component| patch(component).unwrap()).collect()
    }

    /// Landmarks of so few distinct words that many ladders pass none.
    pub fn landmarks(index: &Index, component: Component) -> Landmarks {
        let snapshot = Snapshot::take(index, component);
        let word = |at| snapshot.word(Node((at % 3 * component.len() / 3) as u32)).into();
        let plan =
            LandmarkPlan { words: (0..Landmarks::COUNT).map(word).collect(), helps_ladders: true };
        Landmarks::build(&snapshot, plan, testing::lease(), &mut Turn::unscheduled(1)).unwrap()
    }

    fn build_within(
        self,
        build_work: u64,
        snapshot: Snapshot,
        turn: &mut Turn,
    ) -> Result<Precomputed, Interrupted> {
        let (Self(mut technique, width), component) = (self, snapshot.component());
        if technique == Technique::StepTable && !StepTable::suits(component) {
            technique = Technique::CompactTable;
        }
        let hubs = Some(hubs::rank(component, turn)?);
        let labels = Some(LabelForecast {
            width,
            label_bytes: 0,
            step_bytes: 0,
            build_work,
            ladder_work: 0,
        });
        // With so little work allowed, some guided searches finish and some give up.
        let search_work = 100 * component.len();
        let plan = Plan { choices: Vec::new(), snapshot, search_work, hubs, labels };
        plan.build(technique, testing::lease(), turn)
    }
}

fn largest(index: &Index) -> Snapshot {
    Snapshot::take(index, index.graph.component(0))
}

fn plan(words: &[String]) -> Plan {
    Plan::make(largest(&testing::index(words, Rules::default())), &mut Turn::unscheduled(2))
        .unwrap()
}

/// The techniques that are faster than searching in the largest component, the best first.
fn choices(words: &[String]) -> Vec<Technique> {
    let plan = plan(words);
    assert!(plan.choices.is_sorted_by(|better, worse| better.room > worse.room));
    plan.choices.iter().map(|choice| choice.technique).collect()
}

/// A random tree of words, each made from an earlier one by changing a letter.
fn tree(count: usize) -> Vec<String> {
    let (mut random, mut words) = (fastrand::Rng::with_seed(1), vec!["aaaaaaaaaaaa".to_owned()]);
    while words.len() < count {
        let (mut word, at) = (random.choice(&words).unwrap().clone(), random.usize(..12));
        word.replace_range(at..=at, &random.lowercase().to_string());
        words.push(word);
    }
    words
}

fn grid(side: u32) -> Vec<String> {
    chain(side)
        .iter()
        .flat_map(|row| chain(side).into_iter().map(move |column| format!("{row}{column}")))
        .collect()
}

#[test]
fn a_small_component_gets_a_table_with_steps_or_else_a_compact_one() {
    assert_eq!(choices(&every_word("acgt", 5)), [Technique::StepTable, Technique::CompactTable]);
}

#[test]
fn a_large_component_with_bottlenecks_gets_labels_unless_a_table_fits() {
    use Technique::*;
    assert_eq!(choices(&tree(40_000)), [LabelsWithSteps, Labels]);
    assert_eq!(choices(&tree(12_000)), [CompactTable, LabelsWithSteps, Labels]);
}

#[test]
fn graphs_that_suit_nothing_get_nothing() {
    let one_pattern = (0..20_000).map(|n| testing::han(n).to_string()).collect();
    for (name, words) in
        [("chain", chain(30_000)), ("grid", grid(400)), ("one pattern", one_pattern)]
    {
        assert_eq!(choices(&words), [], "{name}");
    }
}

#[test]
fn labels_are_the_same_on_any_number_of_threads() {
    let index = testing::index(&tree(6000), Rules::default());
    let [one, three] = [1, 3].map(|threads| {
        let (forced, turn) = (Forced(Technique::Labels, 4), &mut Turn::unscheduled(threads));
        match forced.build_within(u64::MAX, largest(&index), turn).unwrap().oracle {
            Oracle::Labels(labels, _) => labels.cells,
            _ => unreachable!("labels were forced"),
        }
    });
    assert!(one == three && one.iter().any(|label| label.len() > 3));
}

#[test]
fn a_build_stops_when_it_overruns_its_forecast_or_is_cancelled() {
    let index = testing::index(&every_word("acgt", 5), Rules::default());
    let turn = &mut Turn::unscheduled(2);
    let overran = Forced(Technique::Labels, 2).build_within(10_000, largest(&index), turn);
    assert!(matches!(overran, Err(Interrupted::Overran)));
    let finished = (10..40)
        .find_map(|bits| Forced::ALL[2].build_within(1 << bits, largest(&index), turn).ok());
    assert!(matches!(finished.unwrap().oracle, Oracle::Labels(_, None)), "only the steps overran");
    turn.signals.cancel.cancel();
    for forced in Forced::ALL {
        assert!(matches!(
            forced.build_within(u64::MAX, largest(&index), turn),
            Err(Interrupted::Cancelled)
        ));
    }
}

#[test]
fn landmarks_are_kept_where_ladders_pass_hubs_and_nowhere_else() {
    let has_landmarks = |words: &[String]| {
        plan(words).landmarks(testing::lease(), &mut Turn::unscheduled(1)).unwrap().is_some()
    };
    let (mut random, mut dense) = (fastrand::Rng::with_seed(1), every_word("abcdefgh", 6));
    dense.retain(|_| random.u8(..10) == 0);
    // Every ladder from one of these clusters to another passes `aaaaa` or a neighbor of it.
    let clusters = ["abcde", "afghi", "ajklm", "anopq"].map(|letters| every_word(letters, 5));
    assert_eq!([has_landmarks(&clusters.concat()), has_landmarks(&dense)], [true, false]);
}

/// The plain twin of [`Patch::effect`], from every shortest ladder before and after.
fn plain_effect(
    before: &[Vec<String>],
    after: &[Vec<String>],
    is_new: impl Fn(&String) -> bool,
) -> Effect {
    let is_no_longer = before.first().is_none_or(|old| after[0].len() <= old.len());
    match after {
        [first, ..] if is_no_longer && after.iter().flatten().any(is_new) => {
            Effect::Shortcut(first.len() as u8 - 1)
        }
        _ if before == after => Effect::Unchanged,
        _ => Effect::Blocked,
    }
}

#[test]
fn a_patch_tells_exactly_what_the_changed_words_do_to_each_pair() {
    let mut seen = [0; 3];
    for seed in 0..60 {
        let Sample { index, reference, mut random, .. } = Sample::new(seed);
        let (old, component) = (testing::variant(&index), index.graph.component(0));
        let Some(patch) = Forced::ALL[1].patch(&index, &old).swap_remove(0) else { continue };
        let old_words = Vec::from_iter(old.words().ids().map(|id| (old.words().word(id), 0)));
        let old_reference = Reference::new(&old_words, reference.rules.clone());
        let node =
            |word: &String| index.graph.place(index.lexicon.find(word.as_bytes()).unwrap()).node;
        let is_new = |word: &String| patch.old_node(node(word)).is_none();
        for _ in 0..40 {
            let [a, b] = [(); 2].map(|()| Node(random.u32(..component.len() as u32)));
            let [begin, end] = [a, b].map(|it| index.words().word(component.word(it)).to_owned());
            let [before, after] = [&old_reference, &reference]
                .map(|it| it.ladders(&begin, &end, &Default::default()));
            let before = if is_new(&begin) || is_new(&end) { Vec::new() } else { before };
            let expected = match is_new(&begin) && is_new(&end) {
                true => Effect::Unknown,
                false => plain_effect(&before, &after, is_new),
            };
            let old_moves = before.first().map_or(FAR, |ladder| ladder.len() as u8 - 1);
            assert_eq!(patch.effect(a, b, old_moves), expected, "seed {seed}: {begin} to {end}");
            seen[0] += usize::from(expected == Effect::Unchanged);
            seen[1] += usize::from(expected == Effect::Blocked);
            seen[2] += usize::from(matches!(expected, Effect::Shortcut(_)));
        }
    }
    assert!(seen.iter().all(|&count| count > 100), "thin samples: {seen:?}");
}

#[test]
fn a_patch_joins_and_parts_components_with_one_row_and_needs_the_same_rules() {
    let (whole, rules) = (chain(200), Rules::default());
    let parted = testing::index(&[&whole[..110], &whole[111..]].concat(), rules.clone());
    let cased = testing::index(&whole, Rules { keep_case: true, ..rules.clone() });
    let (whole, forced) = (testing::index(&whole, rules), Forced::ALL[0]);
    assert!(forced.patch(&parted, &whole).iter().all(Option::is_some));
    let joined = forced.patch(&whole, &parted).remove(0).unwrap();
    assert_eq!(joined.effect(Node(0), Node(199), FAR), Effect::Shortcut(199));
    assert!(forced.patch(&cased, &whole)[0].is_none());
}

#[test]
fn rows_of_hundreds_of_sources_are_those_of_each_alone() {
    let index = testing::index(&tree(600), Rules::default());
    let (component, memory) = (index.graph.component(0), Allowance::new(testing::lease()));
    let rows =
        |sources: &[Node]| Rows::build(component, sources, &memory, &mut Turn::unscheduled(1));
    let sources = Vec::from_iter(component.nodes().skip(200).take(300));
    let (all, each) = (rows(&sources).unwrap(), Vec::from_iter(sources.chunks(1).flat_map(rows)));
    for (a, b) in component.nodes().zip(hubs::sample(component, 0)) {
        assert_eq!(Some(all.through(a, b)), each.iter().map(|row| row.through(a, b)).min());
    }
}
