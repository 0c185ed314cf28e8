//! Builds solvers for tests, as the service does.

use std::sync::{Arc, OnceLock};

use crate::{
    engine::{
        Filter, Scratch, Solver,
        distance::{Forced, Pins, Precomputed},
        index::Index,
    },
    scheduler::work::{WorkMeter, finish},
};

/// Words to avoid, and a greatest rarity.
pub type TextFilter = (Vec<String>, Option<u32>);

/// One list under one precomputation, with scratch space that all of its solvers share.
pub struct Fixture<'a> {
    pub index: &'a Index,
    /// `None` for a cold list.
    pub technique: Option<Forced>,
    distances: Vec<OnceLock<Arc<Precomputed>>>,
    pins: Pins,
    filter: Filter,
    scratch: Scratch,
}

impl<'a> Fixture<'a> {
    pub fn cold(index: &'a Index) -> Self {
        Self::new(index, None)
    }

    /// The cold list first, then each technique forced on every component.
    pub fn all(index: &'a Index) -> Vec<Self> {
        let warm = Forced::ALL.into_iter().map(Some);
        [None].into_iter().chain(warm).map(|technique| Self::new(index, technique)).collect()
    }

    pub fn new(index: &'a Index, technique: Option<Forced>) -> Self {
        let build = |it: Forced| index.graph.components().map(move |component| it.build(component));
        let distances =
            technique.into_iter().flat_map(build).map(|it| Arc::new(it).into()).collect();
        let (pins, filter, scratch) = Default::default();
        Self { index, technique, distances, pins, filter, scratch }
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
