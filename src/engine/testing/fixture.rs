//! Builds solvers for tests, as the service does.

use std::sync::OnceLock;

use fastrand::Rng;

use super::{budget, build};
use crate::{
    engine::{
        Filter, Scratch, Solver,
        distance::{ComponentDistances, Forced, Pins},
        index::{HashSeed, Index},
        word::Collector,
    },
    scheduler::work::{WorkMeter, finish},
};

/// Words to avoid, and a greatest rarity.
pub type TextFilter = (Vec<String>, Option<u32>);

/// What every component of a fixture has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warmth {
    Landmarks,
    Built(Forced),
    /// The distances of a slightly different list, and a patch. A component with no base is cold.
    Patched(Forced),
}

/// One list under one precomputation, with scratch space that all of its solvers share.
pub struct Fixture<'a> {
    pub index: &'a Index,
    /// `None` for a cold list.
    pub technique: Option<Warmth>,
    distances: Vec<OnceLock<ComponentDistances>>,
    pins: Pins,
    filter: Filter,
    scratch: Scratch,
}

impl<'a> Fixture<'a> {
    pub fn cold(index: &'a Index) -> Self {
        Self::new(index, None)
    }

    /// The cold list first, then each technique built and patched, and then landmarks.
    pub fn all(index: &'a Index) -> Vec<Self> {
        let warm = Forced::ALL.into_iter().flat_map(|it| [Warmth::Built(it), Warmth::Patched(it)]);
        let all = [None].into_iter().chain(warm.chain([Warmth::Landmarks]).map(Some));
        all.map(|technique| Self::new(index, technique)).collect()
    }

    pub fn new(index: &'a Index, technique: Option<Warmth>) -> Self {
        let distances = match technique {
            None => Vec::new(),
            Some(Warmth::Landmarks) => index
                .graph
                .components()
                .map(|it| ComponentDistances::Landmarks(Forced::landmarks(index, it).into()).into())
                .collect(),
            Some(Warmth::Built(forced)) => forced
                .build(index)
                .into_iter()
                .map(|built| ComponentDistances::Built(built).into())
                .collect(),
            Some(Warmth::Patched(forced)) => {
                let patches = forced.patch(index, &variant(index)).into_iter();
                patches
                    .map(|it| {
                        it.map_or_else(OnceLock::new, |it| {
                            ComponentDistances::Patched(it.into()).into()
                        })
                    })
                    .collect()
            }
        };
        let (pins, filter, scratch) = Default::default();
        Self { index, technique, distances, pins, filter, scratch }
    }

    /// Whether the largest component has a patch.
    pub fn is_patched(&self) -> bool {
        matches!(
            self.distances.first().and_then(OnceLock::get),
            Some(ComponentDistances::Patched(_))
        )
    }

    /// A solver whose slice is so short that every search is paused and resumed.
    pub fn solver(&mut self, filter: &TextFilter) -> Solver<'_> {
        self.solver_with(filter, WorkMeter::new(50))
    }

    pub fn solver_with(&mut self, filter: &TextFilter, mut meter: WorkMeter) -> Solver<'_> {
        let avoid = filter.0.iter().collect();
        self.filter = finish(Filter::resolve(self.index, &avoid, filter.1, &mut meter));
        Solver::new(
            self.index,
            self.pins.view(&self.distances),
            &self.filter,
            &mut self.scratch,
            meter,
        )
    }
}

/// A list that lacks a few of this one's words, and has a few more, each spliced from two of them.
pub fn variant(index: &Index) -> Index {
    let (old, mut random) = (index.words(), Rng::with_seed(index.words().len() as u64));
    let mut collector = Collector::new(old.rules().clone(), &budget()).unwrap();
    let words = Vec::from_iter(old.ids().map(|id| old.word(id)));
    for word in &words {
        let (head, tail) = (random.choice(&words).unwrap().chars().take(1), word.chars().skip(1));
        match random.usize(..words.len().max(20)) {
            0..4 => continue,
            4..16 => drop(collector.add(&String::from_iter(head.chain(tail)), 0)),
            _ => {}
        }
        collector.add(word, 0).unwrap();
    }
    build(collector.finish().unwrap().0, HashSeed::random())
}
