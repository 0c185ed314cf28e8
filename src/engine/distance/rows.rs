//! Fills rows of distances and of first steps, which every kind of distances is made of.

use std::iter::zip;

use crate::{
    engine::{
        Node,
        bfs::{Bfs, MultiSourceBfs, SourceSet},
        index::Component,
    },
    memory::Allowance,
    scheduler::{turn::Turn, work::Interrupted},
};

/// The distance that stands for "too far to tell".
pub const FAR: u8 = u8::MAX;
/// A distance above this may read as [`FAR`], depending on the technique. No other does.
pub const MAX_KNOWN: u8 = 250;

/// The distances that one vector instruction compares.
const LANE: usize = 16;
/// Up to this many sources are quicker to search from one at a time.
const FEW_SOURCES: usize = 16;

/// The distances from some sources to every node. Those of one node lie side by side.
pub struct Rows {
    /// The cells of each node, which are filled up to whole lanes with [`FAR`].
    width: usize,
    cells: Vec<u8>,
}

impl Rows {
    /// The peak memory of building rows from this many sources, the rows included.
    pub fn bytes(nodes: usize, sources: usize) -> usize {
        nodes * (sources.next_multiple_of(LANE) + MultiSourceBfs::BYTES_PER_NODE)
    }

    pub fn build(
        component: Component,
        sources: &[Node],
        memory: &Allowance,
        turn: &mut Turn,
    ) -> Result<Self, Interrupted> {
        let width = sources.len().next_multiple_of(LANE);
        let mut cells = memory.filled(FAR, component.len() * width)?;
        let mut set = |source, node: Node, moves| cells[node.index() * width + source] = moves;
        memory.take(Self::bytes(component.len(), 0))?;
        if sources.len() <= FEW_SOURCES {
            let mut bfs = Bfs::default();
            for (source, &node) in sources.iter().enumerate() {
                bfs.start(component, &[node]);
                while !bfs.level().is_empty() && bfs.depth() < FAR.into() {
                    turn.check()?;
                    bfs.level().iter().for_each(|&node| set(source, node, bfs.depth() as u8));
                    bfs.expand(component);
                }
            }
        } else {
            each_distance(component, sources, &mut MultiSourceBfs::default(), turn, set)?;
        }
        memory.give_back(Self::bytes(component.len(), 0));
        Ok(Self { width, cells })
    }

    #[inline]
    pub fn of(&self, node: Node) -> &[u8] {
        &self.cells[node.index() * self.width..][..self.width]
    }

    /// The moves of the shortest way between two nodes through any source, or [`FAR`].
    #[inline]
    pub fn through(&self, a: Node, b: Node) -> u8 {
        through(self.of(a), self.of(b))
    }
}

/// The shortest way between two nodes through any source, given their distances to each.
#[inline]
pub fn through(a: &[u8], b: &[u8]) -> u8 {
    zip(a, b).fold(FAR, |least, (a, b)| least.min(a.saturating_add(*b)))
}

/// A lower bound on the distance between two nodes, by the triangle inequality.
#[inline]
pub fn lower_bound(a: &[u8], b: &[u8]) -> u8 {
    zip(a, b).fold(0, |most, (a, b)| most.max(a.abs_diff(*b)))
}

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
    let mut bands =
        zip((0..).step_by(MultiSourceBfs::WIDTH), sources.chunks(MultiSourceBfs::WIDTH));
    bands.try_for_each(|(first, sources)| {
        each_arrival(component, sources, bfs, turn, |node, from, moves| {
            from.for_each(|source| take(first + source, node, moves))
        })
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
