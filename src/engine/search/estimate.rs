//! Reads a pair's distance from what is precomputed, and searches only around what is in the way.

use std::mem;

use super::{
    Need, Pair, Searcher,
    guided::{Guided, GuidedSearch},
    route::DistancesToEnd,
};
use crate::{
    engine::{
        Node,
        bfs::BidirectionalBfs,
        distance::{ComponentDistances, LabelScratch, MAX_KNOWN, Oracle, Patch, Precomputed},
    },
    scheduler::work::WorkMeter,
};

/// What precomputed distances say about a pair. They ignore its filter and a patch's removed words,
/// so `moves` is only a lower bound unless it [is exact](Self::is_exact).
pub struct Estimate<'a> {
    pub distances: DistancesToEnd<'a>,
    /// The first of the starts that are nearest to the end.
    nearest: Node,
    /// The moves from that start to the end.
    pub moves: u8,
    /// False if a patch leaves the pair to a search.
    pub is_settled: bool,
    /// The mean work of a plain search in the component.
    search_work: usize,
}

impl<'a> Searcher<'a> {
    /// Returns `None` if the component has no distances that are quicker than a search. For a plain
    /// length it may swap the pair's end with its only start.
    #[inline(always)]
    pub(super) fn estimate(
        self,
        pair: &mut Pair,
        starts: &mut [Node],
        labels: &'a mut LabelScratch,
        meter: &mut WorkMeter,
    ) -> Option<Estimate<'a>> {
        let (&Precomputed { ref oracle, search_work, .. }, patch) = self.precomputed(pair)?;
        // A length is the same both ways, and is found sooner from the word nearer to what blocks it.
        if let (Some(patch), [start]) = (patch, &mut *starts)
            && !self.shares_begin
            && pair.is_plain_length()
            && patch.is_nearer_to_removed(pair.end, *start)
        {
            mem::swap(start, &mut pair.end);
        }
        let distances = match patch {
            None => DistancesToEnd::new(oracle, pair.end, labels),
            Some(patch) => DistancesToEnd::patched(patch, pair.end, labels),
        };
        meter.charge((starts.len() + 1) * distances.cost());
        let (moves, nearest) = starts.iter().map(|&node| (distances.moves(node), node)).min()?;
        if moves <= MAX_KNOWN && !pair.is_plain_length() {
            meter.charge(distances.prefetch(moves.into()));
        }
        let mut estimate = Estimate { distances, nearest, moves, is_settled: true, search_work };
        if patch.is_some() {
            let mut nearest = starts.iter().filter(|&&start| estimate.is_nearest(start));
            estimate.is_settled =
                nearest.all(|&start| estimate.distances.settles(start, moves, pair.need));
        }
        Some(estimate)
    }

    /// The distances of a pair's component and their patch, if they are quicker than a search.
    #[inline]
    fn precomputed(self, pair: &Pair) -> Option<(&'a Precomputed, Option<&'a Patch>)> {
        let (precomputed, patch) = self.distances_of(pair)?.precomputed()?;
        let has_steps = matches!(precomputed.oracle, Oracle::Labels(_, Some(_)));
        let is_quicker = precomputed.beats_search
            || has_steps && pair.need != Need::Ladders
            || pair.is_plain_length();
        is_quicker.then_some((precomputed, patch))
    }

    /// Whether a pair's component has a patch of labels with no steps. A base is never given the
    /// steps that it lacks, but a fresh build may get them.
    pub(super) fn is_patch_without_steps(self, pair: &Pair) -> bool {
        matches!(self.distances_of(pair), Some(ComponentDistances::Patched(patch))
            if matches!(patch.base.oracle, Oracle::Labels(_, None)))
    }
}

impl Estimate<'_> {
    /// Whether it gives the pair's ladders with no search.
    #[inline]
    pub(super) fn is_exact(&self, pair: &Pair) -> bool {
        self.moves <= MAX_KNOWN && self.is_settled && pair.filter.is_empty()
    }

    /// Whether no other start is nearer to the end than this one.
    #[inline]
    pub fn is_nearest(&self, start: Node) -> bool {
        start == self.nearest || self.distances.is_within(start, self.moves)
    }

    /// Searches with these distances as lower bounds.
    pub(super) async fn guide_search(
        &self,
        pair: &Pair<'_>,
        starts: &[Node],
        buffers: (&mut BidirectionalBfs, &mut Vec<Node>),
        meter: &mut WorkMeter,
    ) -> Guided {
        if self.moves > MAX_KNOWN {
            return Guided::GaveUp;
        }
        let search = GuidedSearch {
            component: pair.component,
            starts,
            end: pair.end,
            allowed: |node| pair.allows(node),
            unfiltered: &self.distances,
            is_plain_length: pair.is_plain_length(),
            search_work: self.search_work,
            balance: pair.filter.balance(),
        };
        search.run((self.nearest, self.moves), pair.need, buffers, meter).await
    }
}
