//! Bidirectional breadth-first search.

use super::Bfs;
use crate::{
    engine::{Node, index::Component},
    scheduler::work::WorkMeter,
};

/// Two searches that grow towards each other, the one with the smaller frontier first.
#[derive(Default)]
pub struct BidirectionalBfs {
    pub from_begin: Bfs,
    pub from_end: Bfs,
}

/// Where one of the two searches started.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Begin,
    End,
}

impl BidirectionalBfs {
    /// The fewest moves from any of `starts` to `end`, through nodes that `allowed` passes.
    pub async fn search(
        &mut self,
        component: Component<'_>,
        starts: &[Node],
        end: Node,
        allowed: Option<impl Fn(Node) -> bool>,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let prune = |search: &mut Bfs, _| {
            allowed.iter().for_each(|allowed| search.retain(allowed));
            0
        };
        self.search_within(component, (starts, end), u32::MAX, prune, meter).await
    }

    /// The fewest moves, if they are at most `max_moves`. `prune` may drop nodes from each new level,
    /// and returns the work that it did.
    pub async fn search_within(
        &mut self,
        component: Component<'_>,
        (starts, end): (&[Node], Node),
        max_moves: u32,
        prune: impl Fn(&mut Bfs, Side) -> usize,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let Self { from_begin, from_end } = self;
        from_begin.start(component, starts);
        from_end.start(component, &[end]);
        if from_begin.is_at(end, 0) {
            return Some(0);
        }
        // Two words of one group would otherwise cost a walk through all of it.
        if let [begin] = *starts
            && component.groups(begin).iter().any(|group| component.groups(end).contains(group))
        {
            from_end.next_level();
            from_end.visit(starts);
            return Some(1);
        }
        while from_begin.depth() + from_end.depth() < max_moves {
            let (near, far, side) = if from_begin.level().len() < from_end.level().len() {
                (&mut *from_begin, &*from_end, Side::Begin)
            } else {
                (&mut *from_end, &*from_begin, Side::End)
            };
            meter.spend(near.expand(component)).await;
            // The other search has kept the nodes where they meet, so the last level needs no pruning.
            if near.level().iter().any(|&node| far.is_at(node, far.depth())) {
                return Some(near.depth() + far.depth());
            } else if near.depth() + far.depth() < max_moves {
                meter.charge(prune(near, side));
            }
            if near.level().is_empty() {
                break;
            }
        }
        None
    }

    /// After a search that succeeded, carries `from_end` on to the starts, along shortest ladders
    /// only. Returns the work done.
    pub fn complete(&mut self, component: Component) -> usize {
        self.from_end.trace_back(component, &self.from_begin, self.from_begin.depth())
    }
}
