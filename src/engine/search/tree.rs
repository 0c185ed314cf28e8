//! A whole breadth-first search that is kept, for queries that share their begin.
//!
//! It makes a cold matrix of ladders cost one search for each row, and not one for each cell. Without
//! it, 250 by 250 ladders among 17,000 words take six times as long.

use super::{Need, Pair};
use crate::{
    engine::{Node, bfs::Bfs},
    scheduler::work::WorkMeter,
};

/// A whole search costs about as much as this many bidirectional ones in a real list, or fewer.
pub const SEARCHES_PER_TREE: usize = 16;

/// The whole search that was made last. It holds only for the filter that it was made under.
#[derive(Default)]
pub struct Tree {
    component: u32,
    roots: Vec<Node>,
    bfs: Bfs,
}

impl Tree {
    pub fn memory(&self) -> usize {
        self.bfs.memory()
    }

    pub fn forget(&mut self) {
        self.roots.clear();
    }

    /// Gives a pair's moves from the whole search from its starts, which it makes unless that is the
    /// one it has. Unless only a length is needed, it leaves the ladders in `from_end`.
    pub(super) async fn search(
        &mut self,
        pair: &Pair<'_>,
        starts: &[Node],
        from_end: &mut Bfs,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let &Pair { component, number, end, need, .. } = pair;
        if self.component != number || self.roots != starts {
            (self.component, self.roots) = (number, starts.to_vec());
            let held = self.memory();
            self.bfs.start(component, starts);
            meter.hold(self.memory() - held);
            while !self.bfs.level().is_empty() {
                meter.spend(self.bfs.expand(component)).await;
                self.bfs.retain(|node| pair.allows(node));
            }
        }
        let moves = self.bfs.depth_of(end)?;
        if need != Need::Length {
            from_end.start(component, &[end]);
            meter.charge(from_end.trace_back(component, &self.bfs, moves));
        }
        Some(moves)
    }
}
