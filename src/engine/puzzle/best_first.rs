//! Best-first search, which always goes on from the waiting word with the least key.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashSet;

use crate::{
    engine::{Node, bfs::Bfs, index::Component},
    scheduler::work::{HEAP_WORK, WorkMeter},
};

/// About the most bytes that the search holds for each node that it reaches.
pub const BYTES_PER_NODE: usize = 48;

/// Returns the nodes taken, in order, from `source` to the first goal. Each comes with the position
/// of the node that first reached it. Of equal keys, the alphabetically first word is taken.
///
/// `key` gets a node and the key of the one that reached it, and gives `None` to leave it out.
/// `seen` only marks the nodes that have been reached.
pub async fn best_first<K: Ord + Copy + Default>(
    (component, seen): (Component<'_>, &mut Bfs),
    source: Node,
    is_goal: impl Fn(Node) -> bool,
    key: impl Fn(Node, K, &mut WorkMeter) -> Option<K>,
    meter: &mut WorkMeter,
) -> Vec<(Node, usize)> {
    let mut waiting = BinaryHeap::from([Reverse((K::default(), source, 0))]);
    let (mut taken, mut visited_groups) = (Vec::new(), HashSet::default());
    seen.start(component, &[source]);
    while let Some(Reverse((last_key, node, from))) = waiting.pop() {
        taken.push((node, from));
        if is_goal(node) {
            break;
        }
        let known = seen.reached().len();
        let mut work = HEAP_WORK + seen.visit(component.edges(node));
        for &group in component.groups(node).iter().filter(|&&it| visited_groups.insert(it)) {
            work += seen.visit(component.members(group));
        }
        meter.spend(work).await;
        for &near in &seen.reached()[known..] {
            waiting
                .extend(key(near, last_key, meter).map(|it| Reverse((it, near, taken.len() - 1))));
            meter.spend(HEAP_WORK).await;
        }
    }
    taken
}
