//! The distance between every two words of a component, and the first step from one to the other.

use std::iter::zip;

use super::rows::{FAR, each_distance, find_steps, search_bytes, steps_fit_a_byte};
use crate::{
    engine::{Node, bfs::MultiSourceBfs, index::Component},
    memory::Allowance,
    scheduler::{turn::Turn, work::Interrupted},
};

/// The rows of steps that a thread fills between two checks of its turn.
const ROWS_PER_PIECE: usize = 64;

/// All-pairs distance and successor matrices, each a byte for a pair.
pub struct StepTable {
    size: usize,
    distances: Vec<u8>,
    steps: Vec<u8>,
}

impl StepTable {
    /// The size of a table of this many nodes, with the memory that building it takes.
    pub fn bytes(nodes: usize, turn: &Turn) -> usize {
        2 * nodes * nodes + search_bytes(nodes, turn)
    }

    pub fn suits(component: Component) -> bool {
        component.nodes().all(|node| steps_fit_a_byte(component, node))
    }

    pub fn build(
        component: Component,
        memory: &Allowance,
        turn: &mut Turn,
    ) -> Result<Self, Interrupted> {
        let (size, nodes) = (component.len(), Vec::from_iter(component.nodes()));
        memory.take(Self::bytes(size, turn))?;
        let (mut distances, mut steps) = (vec![0; size * size], vec![0; size * size]);
        let bands = distances.chunks_mut(MultiSourceBfs::WIDTH * size);
        turn.map(zip(bands, nodes.chunks(MultiSourceBfs::WIDTH)), |(rows, sources), bfs, turn| {
            rows.fill(FAR);
            each_distance(component, sources, bfs, turn, |row, node, moves| {
                rows[row * size + node.index()] = moves
            })
        })?;
        let row = |node: Node| &distances[node.index() * size..][..size];
        let pieces = zip(steps.chunks_mut(ROWS_PER_PIECE * size), nodes.chunks(ROWS_PER_PIECE));
        turn.map(pieces, |(steps, nodes), (), _| {
            for (steps, &node) in zip(steps.chunks_mut(size), nodes) {
                find_steps(component, node, row, steps);
            }
            Ok(())
        })?;
        memory.give_back(search_bytes(size, turn));
        Ok(Self { size, distances, steps })
    }

    /// Which of `node`'s edges is the first that leads nearer to `end`.
    #[inline]
    pub fn step(&self, node: Node, end: Node) -> &u8 {
        &self.steps[node.index() * self.size + end.index()]
    }

    /// Every node's distance from `end`.
    #[inline]
    pub fn row(&self, end: Node) -> &[u8] {
        &self.distances[end.index() * self.size..][..self.size]
    }
}
