//! Which technique a graph gets. `solver::tests` holds each technique to the reference.

use super::{
    plan::{HEAD_WIDTHS, LabelForecast, Technique},
    *,
};
use crate::{
    engine::{
        index::Component,
        testing::{self, chain, every_word},
        word::Rules,
    },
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

    pub fn build(self, component: Component) -> Precomputed {
        self.build_within(u64::MAX, component, &mut Turn::unscheduled(1)).unwrap()
    }

    fn build_within(
        self,
        build_work: u64,
        component: Component,
        turn: &mut Turn,
    ) -> Result<Precomputed, Interrupted> {
        let Self(mut technique, width) = self;
        if technique == Technique::StepTable && !StepTable::suits(component) {
            technique = Technique::CompactTable;
        }
        let hubs = hubs::rank(component, turn)?;
        let labels = LabelForecast {
            hubs,
            width,
            label_bytes: 0,
            step_bytes: 0,
            build_work,
            ladder_work: 0,
        };
        // With so little work allowed, some guided searches finish and some give up.
        let plan =
            Plan { choices: Vec::new(), search_work: 100 * component.len(), labels: Some(labels) };
        plan.build(technique, component, testing::budget().lease(0)?, turn)
    }
}

/// The techniques that pay for the largest component, the best first.
fn choices(words: &[String]) -> Vec<Technique> {
    let index = testing::index(words, Rules::default());
    let plan = Plan::make(index.graph.component(0), &mut Turn::unscheduled(2)).unwrap();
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
        match forced.build_within(u64::MAX, index.graph.component(0), turn).unwrap().oracle {
            Oracle::Labels(labels, _) => labels.cells,
            _ => unreachable!("labels were forced"),
        }
    });
    assert!(one == three && one.iter().any(|label| label.len() > 3));
}

#[test]
fn a_build_stops_when_it_overruns_its_forecast_or_is_cancelled() {
    let index = testing::index(&every_word("acgt", 5), Rules::default());
    let (component, turn) = (index.graph.component(0), &mut Turn::unscheduled(2));
    let overran = Forced(Technique::Labels, 2).build_within(10_000, component, turn);
    assert!(matches!(overran, Err(Interrupted::Overran)));
    let finished =
        (10..40).find_map(|bits| Forced::ALL[2].build_within(1 << bits, component, turn).ok());
    assert!(matches!(finished.unwrap().oracle, Oracle::Labels(_, None)), "only the steps overran");
    turn.signals.cancel.cancel();
    for forced in Forced::ALL {
        assert!(matches!(
            forced.build_within(u64::MAX, component, turn),
            Err(Interrupted::Cancelled)
        ));
    }
}
