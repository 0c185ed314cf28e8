//! Fills blanks by depth-first search in alphabetical order, pruned by distances to given words.

use std::{ops::ControlFlow, slice};

use foldhash::HashSet;

use super::stretch::Stretch;
use crate::{
    engine::{Node, bfs::BidirectionalBfs, index::Component},
    scheduler::work::WorkMeter,
};

/// The work of placing a word or taking one back, and of trying one, for [`WorkMeter`].
const STEP_WORK: usize = 24;
const CANDIDATE_WORK: usize = 4;
/// The work of storing one distance.
const STORE_WORK: usize = 12;

/// A search that finds nothing for this much work, or for four times what its last check cost if
/// that is more, checks whether it has walled itself in. Checking then adds at most a quarter.
const MIN_CHECK_INTERVAL: u64 = 20_000;

/// Why a search ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// There are no more fillings.
    Exhausted,
    /// The caller wanted no more, or the work ran out.
    CutShort,
}

/// The state that the searches for one template share.
pub struct Backtracking<'a, F> {
    pub component: Component<'a>,
    /// The neighbors of an unlisted begin, in order.
    pub starts: &'a [Node],
    pub allowed: F,
    /// The given words, and those that now fill blanks.
    pub used: HashSet<Node>,
    pub bfs: &'a mut BidirectionalBfs,
    pub meter: &'a mut WorkMeter,
    pub give_up_at: u64,
}

impl<F: Fn(Node) -> bool> Backtracking<'_, F> {
    /// Searches out from a stretch's goal through free words, and keeps up to `capacity` distances.
    pub async fn measure(&mut self, stretch: &mut Stretch, capacity: usize) {
        let Stretch { goal, first, last, distances, horizon, .. } = stretch;
        let bfs = &mut self.bfs.from_end;
        bfs.start(self.component, &[*goal]);
        while *horizon as usize <= *last - *first {
            let work = bfs.expand(self.component);
            self.meter.spend(work + STORE_WORK * bfs.level().len()).await;
            bfs.retain(|node| (self.allowed)(node) && !self.used.contains(&node));
            if distances.len() + bfs.level().len() > capacity {
                break;
            }
            distances.extend(bfs.level().iter().map(|&node| (node, *horizon)));
            *horizon = if bfs.level().is_empty() { u32::MAX } else { *horizon + 1 };
        }
    }

    /// Gives `found` each filling of some consecutive stretches, with their goals.
    pub async fn run(
        &mut self,
        stretches: &[Stretch],
        mut found: impl FnMut(&[Node]) -> ControlFlow<()>,
    ) -> Ending {
        let (given, mut path) = (self.used.clone(), Vec::new());
        // After a step back, `tried` is the word that was last at the position to fill.
        let (mut tried, mut next_check, mut check_interval) = (None, 0, MIN_CHECK_INTERVAL);
        let ending = loop {
            self.meter.spend(STEP_WORK).await;
            let now = self.meter.spent();
            if now > self.give_up_at {
                break Ending::CutShort;
            }
            let position = stretches[0].first + path.len();
            let ahead = &stretches[stretches.partition_point(|it| it.last < position)..];
            let previous = path.last().copied().or(stretches[0].from);
            let next = match ahead {
                [] if found(&path).is_break() => break Ending::CutShort,
                [] => {
                    next_check = now + check_interval;
                    None
                }
                _ if now >= next_check && self.is_walled_in(ahead, previous, position).await => {
                    None
                }
                [stretch, ..] => {
                    if now >= next_check {
                        check_interval = MIN_CHECK_INTERVAL.max(4 * (self.meter.spent() - now));
                        next_check = self.meter.spent() + check_interval;
                    }
                    self.next_word(stretch, previous, position, tried)
                }
            };
            if let Some(node) = next {
                path.push(node);
                self.used.insert(node);
                tried = None;
            } else {
                tried = path.pop();
                let Some(node) = tried else { break Ending::Exhausted };
                if !given.contains(&node) {
                    self.used.remove(&node);
                }
            }
        };
        self.used = given;
        ending
    }

    /// The first word later than `tried` that can follow `previous` at this position.
    fn next_word(
        &mut self,
        stretch: &Stretch,
        previous: Option<Node>,
        position: usize,
        tried: Option<Node>,
    ) -> Option<Node> {
        let lists = previous.into_iter().flat_map(|node| self.component.neighbor_lists(node));
        let lists = lists.chain(previous.is_none().then_some(self.starts));
        let mut later =
            lists.map(|nodes| &nodes[nodes.partition_point(|&node| Some(node) <= tried)..]);
        if position == stretch.last {
            let goal = stretch.goal;
            return later.any(|nodes| nodes.binary_search(&goal).is_ok()).then_some(goal);
        }
        let (mut first, mut candidates) = (None, 0);
        for nodes in later {
            candidates += 1;
            for &node in nodes {
                candidates += 1;
                if first.is_some_and(|first| first < node) {
                    break;
                }
                if stretch.is_in_reach(node, position)
                    && !self.used.contains(&node)
                    && (self.allowed)(node)
                {
                    first = Some(node);
                    break;
                }
            }
        }
        self.meter.charge(CANDIDATE_WORK * candidates);
        first
    }

    /// Whether the words used so far put some goal out of reach. The stored distances cannot show
    /// that, and a search that has used the only way out of a dense corner would try every order
    /// of the corner's words.
    async fn is_walled_in(
        &mut self,
        ahead: &[Stretch],
        previous: Option<Node>,
        position: usize,
    ) -> bool {
        let Self { component, starts, allowed, used, bfs, meter, .. } = self;
        for stretch in ahead {
            let from = if stretch.first <= position { previous } else { stretch.from };
            let blanks = stretch.last - position.max(stretch.first);
            let (sources, max_moves) = match &from {
                Some(node) => (slice::from_ref(node), blanks + 1),
                None => (*starts, blanks),
            };
            let is_open = |node| {
                node == stretch.goal || Some(node) == from || allowed(node) && !used.contains(&node)
            };
            meter.charge(STEP_WORK + sources.len());
            let moves = bfs.search(*component, sources, stretch.goal, Some(is_open), meter).await;
            if moves.is_none_or(|moves| moves as usize > max_moves) {
                return true;
            }
        }
        false
    }
}
