//! Fills rows of distances and of first steps, which the tables and the labels' heads are made of.

use std::iter::zip;

use crate::{
    engine::{
        Node,
        bfs::{MultiSourceBfs, SourceSet},
        index::Component,
    },
    scheduler::{turn::Turn, work::Interrupted},
};

/// The distance that stands for "too far to tell".
pub const FAR: u8 = u8::MAX;
/// A distance above this may read as [`FAR`], depending on the technique. No other does.
pub const MAX_KNOWN: u8 = 250;

/// Reports each node with the sources that are some moves from it, from 0 moves to under [`FAR`].
/// There are at most [`MultiSourceBfs::WIDTH`] sources.
pub fn each_arrival(
    component: Component,
    sources: &[Node],
    bfs: &mut MultiSourceBfs,
    turn: &mut Turn,
    mut take: impl FnMut(Node, SourceSet, u8),
) -> Result<(), Interrupted> {
    bfs.start(component, sources, |_| true);
    sources.iter().enumerate().for_each(|(source, &node)| take(node, SourceSet::of(source), 0));
    for moves in 1..FAR {
        turn.check()?;
        if bfs.advance(component, |node, from| take(node, from, moves)).is_none() {
            break;
        }
    }
    Ok(())
}

/// Reports each distance under [`FAR`] from a source, given by its position, to a node.
pub fn each_distance(
    component: Component,
    sources: &[Node],
    bfs: &mut MultiSourceBfs,
    turn: &mut Turn,
    mut take: impl FnMut(usize, Node, u8),
) -> Result<(), Interrupted> {
    each_arrival(component, sources, bfs, turn, |node, from, moves| {
        from.for_each(|source| take(source, node, moves))
    })
}

/// How many threads search from all the nodes of a component, a band of sources at a time.
pub fn band_threads(nodes: usize, turn: &Turn) -> usize {
    turn.threads_for(nodes.div_ceil(MultiSourceBfs::WIDTH))
}

/// The memory that those searches take.
pub fn search_bytes(nodes: usize, turn: &Turn) -> usize {
    nodes * MultiSourceBfs::BYTES_PER_NODE * band_threads(nodes, turn)
}

/// Whether each step from a node is one of its edges, with a position that fits in a byte.
#[inline]
pub fn steps_fit_a_byte(component: Component, node: Node) -> bool {
    component.groups(node).is_empty() && component.edges(node).len() <= u8::MAX.into()
}

/// `distances` gives a node's distance to each of some targets. For each target, this sets `steps`
/// to the position of the first of `node`'s edges that leads nearer to it.
pub fn find_steps<'a>(
    component: Component,
    node: Node,
    distances: impl Fn(Node) -> &'a [u8],
    steps: &mut [u8],
) {
    for (position, &neighbor) in component.edges(node).iter().enumerate().rev() {
        for (step, (there, here)) in zip(&mut *steps, zip(distances(neighbor), distances(node))) {
            let is_nearer = u8::from(there < here).wrapping_neg();
            *step = *step & !is_nearer | position as u8 & is_nearer;
        }
    }
}
