//! Orders a component's words as hubs, and estimates how large their labels would be.

use std::{cmp::Reverse, collections::BinaryHeap, iter::zip};

use parking_lot::Mutex;

use crate::{
    engine::{Node, bfs::Bfs, index::Component},
    scheduler::{turn::Turn, work::Interrupted},
};

/// Shortest-path trees sampled to order the hubs. Four times as many make labels 2 to 15% smaller.
const TREES: usize = 64;
/// The most paths that are kept from each tree, to pick the first hubs by.
const PATHS_PER_TREE: usize = 150;
/// A longer path is cut short, so that all of them take a few megabytes at most.
const MAX_PATH_NODES: usize = 48;
/// The most hubs that are picked by those paths.
const COVERING_HUBS: usize = 512;
/// Words whose labels are worked out in full, to estimate all the others.
const SAMPLES: usize = 24;
/// Work on this many nodes takes a fraction of a millisecond.
const NODES_PER_CHECK: usize = 1024;

/// The most memory that one thread takes here for each node: a search, and eight 32-bit numbers.
pub const BYTES_PER_NODE: usize = 40;

/// Samples nodes. They are the same on every run, so that a list always gets the same technique.
pub fn sample(component: Component, seed: u64) -> impl Iterator<Item = Node> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || Node(random.u32(0..component.len() as u32)))
}

/// The nodes of a component in order of merit as hubs.
pub struct Hubs {
    /// Every node, the best first.
    pub by_rank: Vec<Node>,
    /// Each node's position there.
    pub ranks: Vec<u32>,
}

/// Orders the nodes as hubs. The first ones together cover a sample of shortest paths, and the rest
/// are ordered by how many of those paths each lies on.
pub fn rank(component: Component, turn: &mut Turn) -> Result<Hubs, Interrupted> {
    let mut hubs: Vec<Node> = component.nodes().collect();
    hubs.sort_by_cached_key(|&node| Reverse(component.degree(node)));
    let (degree_ranks, paths) = (inverse(&hubs), Mutex::new(vec![0_u64; component.len()]));
    let roots = Vec::from_iter(sample(component, 1).take(TREES));
    let trees = turn.map(roots.into_iter(), |root, bfs, turn| {
        // Of equal paths, those through well-joined words are taken, so that a few hubs stand out.
        let offer = |_: &[u32], parent| degree_ranks[parent];
        let parents = min_over_parents(component, root, bfs, offer, turn)?;
        let mut subtree_sizes = vec![1_u32; component.len()];
        for &node in bfs.reached()[1..].iter().rev() {
            subtree_sizes[hubs[parents[node] as usize]] += subtree_sizes[node];
        }
        subtree_sizes[root] = 0;
        zip(&mut *paths.lock(), subtree_sizes).for_each(|(sum, size)| *sum += u64::from(size));
        let parent = |&node: &Node| hubs.get(parents[node] as usize).copied();
        let path = |node| std::iter::successors(Some(node), parent).take(MAX_PATH_NODES).collect();
        let count = PATHS_PER_TREE.min(component.len() / TREES);
        Ok(Vec::from_iter(sample(component, root.0.into()).take(count).map(path)))
    })?;
    let mut merits = paths.into_inner();
    zip(cover(&trees.concat()), (0..u64::MAX).rev()).for_each(|(hub, merit)| merits[hub] = merit);
    hubs.sort_by_key(|&node| Reverse(merits[node]));
    Ok(Hubs { ranks: inverse(&hubs), by_rank: hubs })
}

/// Picks, again and again, the node that is on the most paths that no earlier pick is on. A node's
/// best tree does not count, since any word near a root is on many of that root's paths.
fn cover(paths: &[Vec<Node>]) -> Vec<Node> {
    let visits = (0_u32..).zip(paths).flat_map(|(at, path)| path.iter().map(move |&it| (it, at)));
    let mut visits = Vec::from_iter(visits);
    visits.sort_unstable();
    let by_node = visits.chunk_by(|a, b| a.0 == b.0);
    let mut heap = BinaryHeap::from_iter(by_node.map(|visits| (visits.len(), visits)));
    let (mut is_covered, mut picks) = (vec![false; paths.len()], Vec::new());
    while let Some((earlier_count @ 1.., visits)) = heap.pop()
        && picks.len() < COVERING_HUBS
    {
        let mut by_tree = [0; TREES];
        for &(_, path) in visits {
            by_tree[path as usize * TREES / paths.len()] += usize::from(!is_covered[path as usize]);
        }
        let count = by_tree.iter().sum::<usize>() - by_tree.iter().max().unwrap_or(&0);
        if count < earlier_count {
            heap.push((count, visits));
        } else {
            visits.iter().for_each(|&(_, path)| is_covered[path as usize] = true);
            picks.push(visits[0].0);
        }
    }
    picks
}

/// Estimates the mean length of a tail beside a head of each of these widths. A hub is in a word's
/// label if it outranks every other word on the shortest paths between the two.
pub fn mean_tails<const N: usize>(
    component: Component,
    Hubs { ranks, .. }: &Hubs,
    widths: [usize; N],
    turn: &mut Turn,
) -> Result<[usize; N], Interrupted> {
    let words = Vec::from_iter(sample(component, 2).take(SAMPLES));
    let tails = turn.map(words.into_iter(), |word, bfs, turn| {
        let offer = |best: &[u32], node: Node| best[node].min(ranks[node]);
        let best = min_over_parents(component, word, bfs, offer, turn)?;
        let label = zip(ranks, &best).filter(|(rank, best)| rank < best);
        Ok(widths.map(|width| label.clone().filter(|&(&rank, _)| rank as usize >= width).count()))
    })?;
    Ok(std::array::from_fn(|at| tails.iter().map(|tails| tails[at]).sum::<usize>() / SAMPLES))
}

/// Each node's position in `order`.
pub fn inverse(order: &[Node]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    (0..).zip(order).for_each(|(rank, &node)| ranks[node] = rank);
    ranks
}

/// Searches from `root`, and gives each node the least `offer` of its neighbors one move nearer.
fn min_over_parents(
    component: Component,
    root: Node,
    bfs: &mut Bfs,
    offer: impl Fn(&[u32], Node) -> u32,
    turn: &mut Turn,
) -> Result<Vec<u32>, Interrupted> {
    bfs.start(component, &[root]);
    while !bfs.level().is_empty() {
        turn.check()?;
        bfs.expand(component);
    }
    let mut least = vec![u32::MAX; component.len()];
    let mut group_is_done = vec![false; component.group_count()];
    for (at, &node) in bfs.reached().iter().enumerate() {
        if at % NODES_PER_CHECK == 0 {
            turn.check()?;
        }
        let depth = bfs.depth_of(node).unwrap_or(0);
        let mut pass_on = |from: &[Node], to: &[Node]| {
            let from = from.iter().filter(|&&near| bfs.is_at(near, depth));
            let best = from.map(|&near| offer(&least, near)).min().unwrap_or(u32::MAX);
            for &far in to.iter().filter(|&&far| bfs.is_at(far, depth + 1)) {
                least[far] = least[far].min(best);
            }
        };
        pass_on(&[node], component.edges(node));
        for &group in component.groups(node) {
            if !std::mem::replace(&mut group_is_done[group as usize], true) {
                pass_on(component.members(group), component.members(group));
            }
        }
    }
    Ok(least)
}
