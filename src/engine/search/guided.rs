//! Search under a filter or a patch, guided by distances that know nothing of the missing words.
//!
//! Leaving words out never makes a ladder shorter, so those distances are lower bounds. If the
//! first ladder that they give has no missing word, it is the answer. Otherwise this is iterative
//! deepening: a breadth-first search that drops every word too far from the end to fit a bound.

use super::{
    depth_first,
    route::{DistancesToEnd, Need},
};
use crate::{
    engine::{
        Node, bfs::BidirectionalBfs, deepening_balance::DeepeningBalance, distance::MAX_KNOWN,
        index::Component,
    },
    scheduler::work::WorkMeter,
};

/// A search between `starts` and `end` through the nodes that `allowed` passes.
pub struct GuidedSearch<'a, F> {
    pub component: Component<'a>,
    pub starts: &'a [Node],
    pub end: Node,
    pub allowed: F,
    pub unfiltered: &'a DistancesToEnd<'a>,
    /// Whether only a length is needed and there is no filter. The search then stops at the first
    /// word that is past a patch's removed words.
    pub is_plain_length: bool,
    /// The mean work of the plain search that this one stands in for.
    pub search_work: usize,
    pub balance: &'a DeepeningBalance,
}

/// How a [`GuidedSearch`] ended.
#[derive(PartialEq)]
pub enum Guided {
    /// The fewest moves. Unless only a length was needed, `from_end` has the ladders.
    Found(u32),
    NoLadder,
    /// A plain search is likely to be quicker.
    GaveUp,
}

impl<F: Fn(Node) -> bool> GuidedSearch<'_, F> {
    /// `nearest` is the first of the starts that are nearest to the end with no filter, and how near.
    pub async fn run(
        self,
        nearest: (Node, u8),
        need: Need,
        (bfs, path): (&mut BidirectionalBfs, &mut Vec<Node>),
        meter: &mut WorkMeter,
    ) -> Guided {
        let Self { component, ref allowed, unfiltered, search_work, balance, .. } = self;
        if need != Need::Ladders {
            path.clear();
            let is_open =
                unfiltered.walk(component, (nearest.0, nearest.1.into()), meter, |node| {
                    path.push(node);
                    allowed(node)
                });
            if is_open {
                return Guided::Found(depth_first::mark(component, path, &mut bfs.from_end));
            }
        }

        if !balance.should_try(search_work) {
            return Guided::GaveUp;
        }
        let spent_before = meter.spent();
        let outcome = self.deepen(nearest.1, need, bfs, meter).await;
        let avoided = if outcome == Guided::GaveUp { 0 } else { search_work as i64 };
        balance.record(avoided - (meter.spent() - spent_before) as i64, search_work);
        outcome
    }

    async fn deepen(
        &self,
        least_moves: u8,
        need: Need,
        bfs: &mut BidirectionalBfs,
        meter: &mut WorkMeter,
    ) -> Guided {
        let &Self { component, starts, end, ref allowed, unfiltered, .. } = self;
        let (give_up_at, search) = (meter.spent() + self.search_work as u64, &mut bfs.from_begin);
        for bound in least_moves..=MAX_KNOWN {
            let mut was_pruned = false;
            search.start(component, starts);
            for moves_left in (0..=bound).rev() {
                meter.spend(16 + unfiltered.prefetch_all(search.level())).await;
                if meter.spent() > give_up_at {
                    return Guided::GaveUp;
                }
                search.retain(|node| {
                    let is_allowed = allowed(node);
                    let fits = is_allowed && unfiltered.is_within(node, moves_left);
                    was_pruned |= is_allowed && !fits;
                    fits
                });
                let is_past = |&node: &Node| unfiltered.is_surely_within(node, moves_left);
                if search.level().is_empty() {
                    break;
                } else if moves_left == 0
                    || self.is_plain_length && search.level().iter().any(is_past)
                {
                    if need != Need::Length {
                        bfs.from_end.start(component, &[end]);
                        meter.charge(bfs.from_end.trace_back(component, search, bound.into()));
                    }
                    return Guided::Found(bound.into());
                }
                meter.charge(search.expand(component));
            }
            if !was_pruned {
                return Guided::NoLadder;
            }
        }
        Guided::GaveUp
    }
}
