//! Counts the shortest ladders from one word to every word that a search has reached.

use foldhash::HashMap;

use crate::{
    engine::{Node, bfs::Bfs, index::Component},
    scheduler::work::WorkMeter,
};

/// The number of shortest paths from the source of a search to each node, saturating.
#[derive(Default)]
pub struct PathCounts {
    counts: Vec<u64>,
    /// What each group passes on to its members at each depth, so that it is summed once.
    group_sums: HashMap<(u32, u32), u64>,
}

impl PathCounts {
    /// Counts for every node short of the search's last level, and for `targets` in that level.
    pub async fn count(
        &mut self,
        (component, bfs): (Component<'_>, &Bfs),
        targets: &[Node],
        meter: &mut WorkMeter,
    ) {
        self.counts.resize(self.counts.len().max(component.len()), 0);
        self.group_sums.clear();
        let inner = &bfs.reached()[..bfs.reached().len() - bfs.level().len()];
        for &node in inner.iter().chain(targets) {
            let Some(before) = bfs.depth_of(node).and_then(|depth| depth.checked_sub(1)) else {
                self.counts[node] = 1;
                continue;
            };
            let mut work = 8;
            let mut sum = |nodes: &[Node]| {
                work += 2 * nodes.len();
                // Multiplying leaves no branch to mispredict.
                let count = |&near: &Node| self.counts[near] * u64::from(bfs.is_at(near, before));
                nodes.iter().map(count).fold(0, u64::saturating_add)
            };
            let mut count = sum(component.edges(node));
            for &group in component.groups(node) {
                let known = self.group_sums.entry((group, before));
                count =
                    count.saturating_add(*known.or_insert_with(|| sum(component.members(group))));
            }
            self.counts[node] = count;
            meter.spend(work).await;
        }
    }

    pub fn get(&self, node: Node) -> u64 {
        self.counts[node]
    }
}
