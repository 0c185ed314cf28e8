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
        loop {
            let (near, far) = if from_begin.level().len() < from_end.level().len() {
                (&mut *from_begin, &*from_end)
            } else {
                (&mut *from_end, &*from_begin)
            };
            let work = near.expand(component);
            if let Some(allowed) = &allowed {
                near.retain(allowed);
            }
            meter.spend(work).await;
            if near.level().is_empty() {
                return None;
            }
            if near.level().iter().any(|&node| far.is_at(node, far.depth())) {
                return Some(near.depth() + far.depth());
            }
        }
    }

    /// After a search that succeeded, carries `from_end` on to the starts, along shortest ladders
    /// only. Returns the work done.
    pub fn complete(&mut self, component: Component) -> usize {
        self.from_end.trace_back(component, &self.from_begin, self.from_begin.depth())
    }
}
