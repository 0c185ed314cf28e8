//! The distance between every two words of a component, in a little over two bits for a pair.
//!
//! The distances from two neighbors to any word differ by at most one. So the distances modulo 4
//! tell which neighbor is nearer, which is all that a ladder needs. For a whole distance, each word
//! also has a *center*, which is itself or a neighbor, and only the distances between centers are
//! kept in full. Two corrections by at most one lead from those to the distance between the words.

use std::iter::zip;

use parking_lot::Mutex;

use super::{
    FAR,
    band::Band,
    hubs::inverse,
    rows::{band_threads, each_arrival, search_bytes},
};
use crate::{
    engine::{
        Node,
        bfs::{Bfs, MultiSourceBfs},
        index::Component,
        prefetch::prefetch,
    },
    memory::Allowance,
    scheduler::{turn::Turn, work::Interrupted},
};

#[derive(Clone, Copy, Default)]
struct Center {
    node: Node,
    /// The position of the word's center among all the centers.
    number: u32,
}

/// All-pairs distances modulo 4, with exact distances between the words of a dominating set.
pub struct CompactTable {
    /// A row for each node, with four nodes to a byte.
    residues: Vec<u8>,
    row_bytes: usize,
    center_of: Vec<Center>,
    center_count: usize,
    between_centers: Vec<u8>,
}

impl CompactTable {
    /// The usual size of a table of this many nodes, in which a quarter of them are centers, with
    /// the memory that building it takes.
    pub fn usual_bytes(nodes: usize, turn: &Turn) -> usize {
        nodes * nodes / 16 * 5 + Self::working_bytes(nodes, turn)
    }

    fn working_bytes(nodes: usize, turn: &Turn) -> usize {
        nodes * Band::BYTES_PER_NODE * band_threads(nodes, turn) + search_bytes(nodes, turn)
    }

    pub fn build(
        component: Component,
        memory: &Allowance,
        turn: &mut Turn,
    ) -> Result<Self, Interrupted> {
        let (size, working) = (component.len(), Self::working_bytes(component.len(), turn));
        memory.take(working + size * size_of::<Center>())?;
        let (nodes, center_count, center_of) = dominating_set(component);
        let row_bytes = size.div_ceil(4);
        let residues = Mutex::new(memory.filled(0, size * row_bytes)?);
        let mut between_centers = memory.filled(0, center_count * center_count)?;

        // The centers come first, so the first bands of sources also fill the rows of centers.
        let mut center_rows = between_centers.chunks_mut(MultiSourceBfs::WIDTH * center_count);
        let bands = nodes.chunks(MultiSourceBfs::WIDTH);
        let bands = bands.map(|sources| (sources, center_rows.next().unwrap_or_default()));
        turn.map(bands, |(sources, center_rows), (bfs, band): &mut (_, Band), turn| {
            band.clear(size);
            center_rows.fill(FAR);
            each_arrival(component, sources, bfs, turn, |node, from, moves| {
                band.record(node, from, moves % 4);
                if !center_rows.is_empty() && center_of[node].node == node {
                    let column = center_of[node].number as usize;
                    from.for_each(|source| {
                        if let Some(cell) = center_rows.get_mut(source * center_count + column) {
                            *cell = moves;
                        }
                    });
                }
            })?;
            band.transpose();
            for (source, node) in sources.iter().enumerate() {
                let row = &mut residues.lock()[node.index() * row_bytes..][..row_bytes];
                zip(row.chunks_mut(8), band.row(source)).for_each(|(cells, bits)| {
                    cells.copy_from_slice(&bits.to_le_bytes()[..cells.len()])
                });
            }
            Ok(())
        })?;
        memory.give_back(working);
        Ok(Self {
            residues: residues.into_inner(),
            row_bytes,
            center_of,
            center_count,
            between_centers,
        })
    }

    #[inline]
    pub fn row(&self, end: Node) -> CompactRow<'_> {
        let center = self.center_of[end].number as usize;
        CompactRow {
            residues: &self.residues[end.index() * self.row_bytes..][..self.row_bytes],
            from_center: &self.between_centers[center * self.center_count..][..self.center_count],
            center_of: &self.center_of,
        }
    }
}

/// The distances to one word, the end.
#[derive(Clone, Copy)]
pub struct CompactRow<'a> {
    residues: &'a [u8],
    /// The moves from the end's center to each center.
    from_center: &'a [u8],
    center_of: &'a [Center],
}

impl<'a> CompactRow<'a> {
    /// The moves from `node` to the end, modulo 4.
    #[inline]
    pub fn residue(self, node: Node) -> u8 {
        let (byte, shift) = self.residue_cell(node);
        (byte >> shift) % 4
    }

    /// The moves from `node` to the end, or [`FAR`].
    #[inline]
    pub fn moves(self, node: Node) -> u8 {
        self.cells(node).moves()
    }

    #[inline]
    pub fn cells(self, node: Node) -> CompactCells<'a> {
        let center = self.center_of[node];
        CompactCells {
            between_centers: &self.from_center[center.number as usize],
            residues: [center.node, node].map(|node| self.residue_cell(node)),
        }
    }

    /// The byte that holds a node's residue, and how far up in it that is.
    #[inline]
    fn residue_cell(self, node: Node) -> (&'a u8, u8) {
        (&self.residues[node.index() / 4], node.0 as u8 % 4 * 2)
    }

    /// Brings the row into the processor's cache in one pass, if a ladder of this many moves would
    /// otherwise wait for much of it a line at a time. Returns the work done.
    pub fn prefetch(self, moves: u32) -> usize {
        let lines = self.residues.len() / 64;
        if lines > 16 * moves as usize {
            return 0;
        }
        prefetch(self.residues);
        4 * lines
    }
}

/// The three places that one distance is read from. Finding many of these first, and then reading
/// them all, lets their cache misses overlap.
#[derive(Clone, Copy)]
pub struct CompactCells<'a> {
    between_centers: &'a u8,
    /// Where the residue of the word's center is, and then that of the word itself.
    residues: [(&'a u8, u8); 2],
}

impl CompactCells<'_> {
    #[inline]
    pub fn moves(self) -> u8 {
        // Of an estimate and the numbers on either side of it, this picks the one with the residue.
        let correct = |estimate: u8, (byte, shift): (&u8, u8)| {
            let lowest = estimate.wrapping_sub(1);
            lowest.wrapping_add((byte >> shift).wrapping_sub(lowest) % 4)
        };
        let moves = self.residues.into_iter().fold(*self.between_centers, correct);
        if *self.between_centers < FAR - 2 { moves } else { FAR }
    }
}

/// Returns the nodes, the number of centers, which come first, and each node's center. A node that
/// has none yet makes its best-joined neighbor a center. The nodes with the least choice go first.
fn dominating_set(component: Component) -> (Vec<Node>, usize, Vec<Center>) {
    let degrees: Vec<_> = component.nodes().map(|node| component.degree(node)).collect();
    let with_neighbors = |node| component.neighbor_lists(node).flatten().copied().chain([node]);
    let mut nodes = Vec::from_iter(component.nodes());
    nodes.sort_by_key(|&node| degrees[node]);
    let mut centers = vec![None; component.len()];
    for &node in &nodes {
        if centers[node].is_none() {
            let best = with_neighbors(node).max_by_key(|&near| degrees[near]).unwrap_or(node);
            centers[best] = Some(best);
            with_neighbors(best).for_each(|near| _ = centers[near].get_or_insert(best));
        }
    }
    let centers = Vec::from_iter(centers.into_iter().flatten());

    // Sources that are equally far from the middle finish together, which halves a band's time.
    let mut bfs = Bfs::default();
    bfs.start(component, &nodes[nodes.len() - 1..]);
    bfs.run_to_end(component);
    nodes.copy_from_slice(bfs.reached());
    nodes.sort_by_key(|&node| centers[node] != node);
    let (count, numbers) = (nodes.partition_point(|&node| centers[node] == node), inverse(&nodes));
    (nodes, count, centers.into_iter().map(|node| Center { node, number: numbers[node] }).collect())
}
