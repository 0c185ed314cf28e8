//! Depth-first search, with a stack of its own: a ladder may be deeper than any thread's.

use crate::{
    engine::{Node, bfs::Bfs, index::Component},
    scheduler::work::WorkMeter,
};

/// Leaves some ladder from one of `starts` to `end` in `path`, if there is one.
pub async fn search(
    component: Component<'_>,
    starts: &[Node],
    end: Node,
    allowed: impl Fn(Node) -> bool,
    path: &mut Vec<Node>,
    meter: &mut WorkMeter,
) -> Option<()> {
    let mut visited = vec![false; component.len()];
    // What is left of each group is shared by its members, so that it is gone through once.
    let mut groups: Vec<_> =
        (0..component.group_count() as u32).map(|group| component.members(group).iter()).collect();
    let mut untried = vec![starts.iter()];
    meter.charge(component.len() / 32 + groups.len());
    path.clear();
    while let Some(edges) = untried.last_mut() {
        let is_open = |node: &&Node| !visited[**node] && allowed(**node);
        let own_groups = path.last().map_or(&[][..], |&node| component.groups(node));
        let next = edges
            .find(is_open)
            .or_else(|| own_groups.iter().find_map(|&group| groups[group as usize].find(is_open)));
        let Some(&node) = next else {
            untried.pop();
            path.pop();
            continue;
        };
        path.push(node);
        if node == end {
            return Some(());
        }
        visited[node] = true;
        untried.push(component.edges(node).iter());
        meter.spend(16 + component.edges(node).len()).await;
    }
    None
}

/// Gives each word of `path` its place from the end as its depth, and returns the path's moves.
pub fn mark(component: Component, path: &[Node], bfs: &mut Bfs) -> u32 {
    let mut backwards = path.rchunks(1);
    bfs.start(component, backwards.next().unwrap_or_default());
    for node in backwards {
        bfs.next_level();
        bfs.visit(node);
    }
    bfs.depth()
}
