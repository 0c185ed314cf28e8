//! Orders a component's words as hubs, and foretells how large their labels would be.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    bfs::Sweep,
    index::{Component, Node},
    pace::{Halt, Stop},
};

/// Shortest-path trees sampled to order the hubs, and a bound on their nodes in all.
const TREES: usize = 64;
const TREE_NODES: usize = 8 << 20;
/// The most memory that [`rank`] takes for a node of one tree.
const BYTES_A_TREE_NODE: usize = 16;
/// Words whose labels are worked out in full, to estimate all the others.
const SAMPLES: usize = 24;

fn tree_count(component: Component) -> usize {
    (TREE_NODES / component.len()).clamp(4, TREES)
}

pub fn working_memory(component: Component) -> usize {
    component.len() * (tree_count(component) + 3) * BYTES_A_TREE_NODE
}

/// The same nodes on every run, so that a list always gets the same technique.
pub fn sample(component: Component, seed: u64) -> impl Iterator<Item = Node> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || random.u32(component.nodes()))
}

pub fn degree(component: Component, node: Node) -> usize {
    component.around(node).map(<[_]>::len).sum()
}

/// Every node, best hub first. The best lies on the most sampled shortest paths that no earlier
/// hub lies on, so that one bottleneck does not fill the first places with its neighbors.
pub fn rank(component: Component, stop: &Stop) -> Result<Vec<Node>, Halt> {
    let mut by_degree: Vec<Node> = component.nodes().collect();
    by_degree.sort_by_key(|&node| Reverse(degree(component, node)));
    let degree_rank = inverse(&by_degree);

    let mut sweep = Sweep::default();
    let mut trees = Vec::new();
    let mut paths = vec![0_u64; component.len()];
    for root in sample(component, 1).take(tree_count(component)) {
        stop.check()?;
        let parents =
            inherit(component, root, &mut sweep, |_, parent| degree_rank[parent as usize]);
        let tree = Tree::new(sweep.reached(), |node| by_degree[parents[node as usize] as usize]);
        tree.nodes
            .iter()
            .zip(&tree.open)
            .for_each(|(&node, &open)| paths[node as usize] += u64::from(open));
        trees.push(tree);
    }

    // Once the sampled paths are covered, what a node carried at first breaks the ties.
    let first_paths = paths.clone();
    let score = |node: Node, paths: &[u64]| {
        let at = node as usize;
        (paths[at] * 64 + first_paths[at], Reverse(degree_rank[at]), node)
    };
    let mut queue: BinaryHeap<_> = component.nodes().map(|node| score(node, &paths)).collect();
    let mut hubs = Vec::with_capacity(component.len());
    while let Some(entry @ (.., node)) = queue.pop() {
        stop.check()?;
        // Scores only fall, so an entry that is still true is the highest.
        if entry == score(node, &paths) {
            trees.iter_mut().for_each(|tree| tree.cover(node, &mut paths));
            hubs.push(node);
        } else {
            queue.push(score(node, &paths));
        }
    }
    Ok(hubs)
}

/// A shortest-path tree, by position in preorder, so that a subtree is a range.
struct Tree {
    positions: Vec<u32>,
    nodes: Vec<Node>,
    /// A node's parent's position, and the paths from the root through it that no hub covers yet.
    parents: Vec<u32>,
    open: Vec<u32>,
}

impl Tree {
    fn new(reached: &[Node], parent: impl Fn(Node) -> Node) -> Self {
        let zeros = || vec![0; reached.len()];
        let mut tree = Self { positions: zeros(), nodes: zeros(), parents: zeros(), open: zeros() };
        let mut sizes = vec![1; reached.len()];
        for &node in reached[1..].iter().rev() {
            sizes[parent(node) as usize] += sizes[node as usize];
        }
        let mut free = zeros();
        for (order, &node) in reached.iter().enumerate() {
            let mut at = 0;
            if order > 0 {
                let above = parent(node) as usize;
                at = free[above];
                free[above] += sizes[node as usize];
                tree.parents[at as usize] = tree.positions[above];
            }
            (tree.positions[node as usize], free[node as usize]) = (at, at + 1);
            (tree.nodes[at as usize], tree.open[at as usize]) = (node, sizes[node as usize]);
        }
        tree
    }

    fn cover(&mut self, hub: Node, paths: &mut [u64]) {
        let position = self.positions[hub as usize] as usize;
        let covered = self.open[position];
        let mut at = position;
        while covered > 0 && at > 0 {
            at = self.parents[at] as usize;
            self.open[at] -= covered;
            paths[self.nodes[at] as usize] -= u64::from(covered);
        }
        // Each node of the subtree that is still open ends one of the covered paths.
        let (mut at, mut left) = (position, covered);
        while left > 0 {
            left -= u32::from(self.open[at] > 0);
            paths[self.nodes[at] as usize] -= u64::from(std::mem::take(&mut self.open[at]));
            at += 1;
        }
    }
}

/// The ranks of the hubs in the labels of some sampled words, and the number of those words. A hub
/// is in a label if it outranks every other word on the shortest paths between the two.
pub fn sample_labels(
    component: Component,
    hubs: &[Node],
    stop: &Stop,
) -> Result<(Vec<u32>, usize), Halt> {
    let (ranks, mut sweep, mut found) = (inverse(hubs), Sweep::default(), Vec::new());
    for word in sample(component, 2).take(SAMPLES) {
        stop.check()?;
        let best = inherit(component, word, &mut sweep, |best, node| {
            best[node as usize].min(ranks[node as usize])
        });
        found.extend(
            ranks.iter().zip(&best).filter(|(rank, best)| rank < best).map(|(&rank, _)| rank),
        );
    }
    Ok((found, SAMPLES))
}

fn inverse(order: &[Node]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    (0..).zip(order).for_each(|(rank, &node)| ranks[node as usize] = rank);
    ranks
}

/// Searches from `root`, and gives each node the least `offer` of its neighbors one move nearer.
fn inherit(
    component: Component,
    root: Node,
    sweep: &mut Sweep,
    offer: impl Fn(&[u32], Node) -> u32,
) -> Vec<u32> {
    sweep.start(component, &[root]);
    sweep.exhaust(component);
    let mut least = vec![u32::MAX; component.len()];
    let mut group_is_done = vec![false; component.group_count()];
    for &node in sweep.reached() {
        let depth = sweep.depth_of(node).unwrap_or(0);
        let mut pass_on = |from: &[Node], to: &[Node]| {
            let from = from.iter().filter(|&&near| sweep.is_at(near, depth));
            let best = from.map(|&near| offer(&least, near)).min().unwrap_or(u32::MAX);
            for &far in to.iter().filter(|&&far| sweep.is_at(far, depth + 1)) {
                least[far as usize] = least[far as usize].min(best);
            }
        };
        pass_on(&[node], component.edges(node));
        for &group in component.groups(node) {
            if !std::mem::replace(&mut group_is_done[group as usize], true) {
                pass_on(component.members(group), component.members(group));
            }
        }
    }
    least
}
