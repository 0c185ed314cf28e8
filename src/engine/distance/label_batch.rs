//! Distances from many words at once by hub labels, for matrices.

use std::iter::zip;

use super::{FAR, Labels, labels::entries};
use crate::engine::Node;

/// The labels of up to [`LabelBatch::WIDTH`] sources, transposed: each hub has a row with its
/// distance to every source. One pass over another word's label then gives all of its distances.
pub struct LabelBatch<'a> {
    labels: &'a Labels,
    /// The head hubs' rows come first.
    rows: Vec<[u8; LabelBatch::WIDTH]>,
    /// By rank, the row of each tail hub, or 0 if no source has that hub.
    row_of: Vec<u32>,
}

impl<'a> LabelBatch<'a> {
    /// This many distances fit in the vector registers that every processor has.
    pub const WIDTH: usize = 128;

    pub fn new(labels: &'a Labels, sources: impl Iterator<Item = Node>) -> Self {
        let mut rows = vec![[FAR; LabelBatch::WIDTH]; labels.width()];
        let mut row_of = vec![0; labels.len()];
        for (source, node) in sources.enumerate() {
            zip(&mut rows, labels.head(node)).for_each(|(row, &moves)| row[source] = moves);
            for entry in entries(labels.tail(node)) {
                if row_of[entry.hub] == 0 {
                    row_of[entry.hub] = rows.len() as u32;
                    rows.push([FAR; LabelBatch::WIDTH]);
                }
                rows[row_of[entry.hub] as usize][source] = entry.moves;
            }
        }
        Self { labels, rows, row_of }
    }

    /// The moves from each source to `node`, or [`FAR`].
    pub fn moves(&self, node: Node) -> [u8; LabelBatch::WIDTH] {
        let mut least = [FAR; LabelBatch::WIDTH];
        let mut through = |row: &[u8; LabelBatch::WIDTH], moves: u8| {
            for (least, to_hub) in zip(&mut least, row) {
                *least = to_hub.saturating_add(moves).min(*least);
            }
        };
        zip(&self.rows, self.labels.head(node)).for_each(|(row, &moves)| through(row, moves));
        for entry in entries(self.labels.tail(node)) {
            if let row @ 1.. = self.row_of[entry.hub] {
                through(&self.rows[row as usize], entry.moves);
            }
        }
        least
    }
}
