//! A whole breadth-first search that is kept, for queries that share their begin.
//!
//! It makes a cold matrix of ladders cost one search for each row, and not one for each cell. Without
//! it, 250 by 250 ladders among 17,000 words take six times as long.

use crate::{
    engine::{Node, bfs::Bfs, index::Component},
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

    /// The search from `roots` through every node that `allowed` passes.
    pub async fn get(
        &mut self,
        (number, component): (u32, Component<'_>),
        roots: &[Node],
        allowed: impl Fn(Node) -> bool,
        meter: &mut WorkMeter,
    ) -> &Bfs {
        if self.component != number || self.roots != roots {
            (self.component, self.roots) = (number, roots.to_vec());
            let held = self.memory();
            self.bfs.start(component, roots);
            meter.hold(self.memory() - held);
            while !self.bfs.level().is_empty() {
                meter.spend(self.bfs.expand(component)).await;
                self.bfs.retain(&allowed);
            }
        }
        &self.bfs
    }
}
