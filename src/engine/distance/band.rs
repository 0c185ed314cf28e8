//! Collects a two-bit number for each of 256 sources and each node, 32 numbers at a time.
//!
//! A search from many sources reports them by node, and a table wants them by source. Transposing
//! whole squares at the end spares a step for each pair.

use std::iter::zip;

use crate::engine::{Node, bfs::SourceSet};

/// The two-bit numbers that fit in a `u64`.
const SIDE: usize = 32;
const EVEN_BITS: u64 = u64::MAX / 3;

/// One node's numbers. Each lane of a [`SourceSet`] gives two words: its even sources, and its odd.
type Words = [u64; 8];

/// The numbers of one band of sources.
#[derive(Default)]
pub struct Band(Vec<Words>);

impl Band {
    pub const BYTES_PER_NODE: usize = size_of::<Words>();

    pub fn clear(&mut self, nodes: usize) {
        self.0.clear();
        self.0.resize(nodes.next_multiple_of(SIDE), Words::default());
    }

    /// Gives `number` to each of `sources` at this node. They must have none yet.
    #[inline]
    pub fn record(&mut self, node: Node, sources: SourceSet, number: u8) {
        for ([even, odd], lane) in zip(self.0[node].as_chunks_mut().0, sources.lanes()) {
            *even |= (lane & EVEN_BITS) * u64::from(number);
            *odd |= (lane >> 1 & EVEN_BITS) * u64::from(number);
        }
    }

    /// Transposes each square of 32 nodes by 32 sources, by swapping ever smaller corners.
    pub fn transpose(&mut self) {
        for square in self.0.as_chunks_mut::<SIDE>().0 {
            for half in [16, 8, 4, 2, 1] {
                let low_halves = u64::MAX / ((1 << (2 * half)) + 1);
                for rows in square.chunks_exact_mut(2 * half) {
                    let (upper, lower) = rows.split_at_mut(half);
                    for (a, b) in zip(upper.as_flattened_mut(), lower.as_flattened_mut()) {
                        let differing = (*a >> (2 * half) ^ *b) & low_halves;
                        (*a, *b) = (*a ^ differing << (2 * half), *b ^ differing);
                    }
                }
            }
        }
    }

    /// After [`Band::transpose`], one source's numbers in the order of the nodes, lowest bits first.
    pub fn row(&self, source: usize) -> impl Iterator<Item = u64> {
        let (word, position) = (source / 64 * 2 + source % 2, source % 64 / 2);
        self.0.as_chunks::<SIDE>().0.iter().map(move |square| square[position][word])
    }
}
