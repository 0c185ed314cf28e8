//! Hub labels, which give the distance between two words from what each knows of some hubs.
//!
//! Any two words share a hub that lies on a shortest ladder between them. The best hubs are in most
//! labels, so every word keeps a byte for each of them, its *head*, which vector instructions
//! compare. The other hubs are its *tail*.

use super::rows::{FAR, lower_bound, through};
use crate::engine::{Node, prefetch::prefetch};

/// The most nodes whose ranks fit in an [`Entry`].
pub const MAX_NODES: usize = 1 << 24;

/// Four bytes of a head, or one packed [`Entry`] of a tail.
pub type Cell = [u8; 4];

/// A hub, by its rank, and the distance to it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub hub: usize,
    pub moves: u8,
}

impl Entry {
    #[inline]
    pub fn pack(self) -> Cell {
        ((self.hub as u32) << 8 | u32::from(self.moves)).to_le_bytes()
    }

    #[inline]
    pub fn unpack(cell: &Cell) -> Self {
        let bits = u32::from_le_bytes(*cell);
        Self { hub: bits as usize >> 8, moves: bits as u8 }
    }
}

#[inline]
pub fn entries(tail: &[Cell]) -> impl Iterator<Item = Entry> + Clone {
    tail.iter().map(Entry::unpack)
}

/// The hub labels of every word of one component.
pub struct Labels {
    /// The cells of a head.
    pub(super) head_len: usize,
    /// Each word's head and then its tail, nearest hubs first. They are kept together because
    /// finding a page of memory costs more than reading a label from it.
    pub(super) cells: Vec<Box<[Cell]>>,
}

impl Labels {
    /// The work of reading one word's label, for [`WorkMeter`](crate::scheduler::work::WorkMeter).
    pub const COST: usize = 256;

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The bytes of a head.
    pub fn width(&self) -> usize {
        self.head_len * size_of::<Cell>()
    }

    #[inline]
    pub fn head(&self, node: Node) -> &[u8] {
        self.cells[node][..self.head_len].as_flattened()
    }

    #[inline]
    pub fn tail(&self, node: Node) -> &[Cell] {
        &self.cells[node][self.head_len..]
    }

    #[inline]
    pub fn prefetch(&self, node: Node) {
        prefetch(&self.cells[node]);
    }

    /// Prepares for [`Labels::prefetch`], which has to wait for the label's address.
    #[inline]
    pub fn prefetch_address(&self, node: Node) {
        prefetch(&self.cells[node.index()..][..1]);
    }

    #[inline]
    pub fn towards<'a>(&'a self, end: Node, scratch: &'a mut LabelScratch) -> LabelsToEnd<'a> {
        if scratch.0.len() < self.len() {
            scratch.0.resize(self.len().next_power_of_two(), FAR);
        }
        let (by_hub, tail) = (&mut scratch.0[..], self.tail(end));
        entries(tail).for_each(|entry| by_hub[entry.hub] = entry.moves);
        LabelsToEnd { labels: self, head: self.head(end), tail, by_hub }
    }
}

/// Room for one word's tail to be spread out by hub, so that another tail is compared in one pass.
#[derive(Default)]
pub struct LabelScratch(Vec<u8>);

/// Labels with one word's tail spread out, which give distances to that word.
pub struct LabelsToEnd<'a> {
    pub(super) labels: &'a Labels,
    pub(super) head: &'a [u8],
    tail: &'a [Cell],
    /// By rank, the end's distance to each hub of its tail, and [`FAR`] for any other.
    pub(super) by_hub: &'a mut [u8],
}

impl LabelsToEnd<'_> {
    /// The moves from `node` to the end, or [`FAR`].
    #[inline]
    pub fn moves(&self, node: Node) -> u8 {
        let by_head = through(self.head, self.labels.head(node));
        through_tail(self.by_hub, self.labels.tail(node)).min(by_head.into()) as u8
    }

    /// Whether `node` is at most `moves` from the end. The heads alone settle most cases.
    #[inline]
    pub fn is_within(&self, node: Node, moves: u8) -> bool {
        let head = self.labels.head(node);
        through(self.head, head) <= moves
            || lower_bound(self.head, head) <= moves
                && is_tail_within(self.by_hub, self.labels.tail(node), moves)
    }

    /// Prepares for [`Self::is_within`] on each of these nodes, and returns the work of one. That is
    /// far under [`Labels::COST`], since the reads overlap and few need a tail.
    #[inline]
    pub fn prefetch_heads(&self, nodes: impl Iterator<Item = Node> + Clone) -> usize {
        nodes.clone().for_each(|node| self.labels.prefetch_address(node));
        nodes.for_each(|node| prefetch(self.labels.head(node)));
        16 + self.head.len() / 16
    }

    /// False only if `node` is on no shortest ladder from `begin`, which is `moves` from the end.
    #[inline]
    pub fn may_pass(&self, begin: Node, node: Node, moves: u8) -> bool {
        let before = lower_bound(self.labels.head(begin), self.labels.head(node));
        moves.checked_sub(before).is_some_and(|after| self.is_within(node, after))
    }
}

impl Drop for LabelsToEnd<'_> {
    fn drop(&mut self) {
        let by_hub = &mut *self.by_hub;
        entries(self.tail).for_each(|entry| by_hub[entry.hub] = FAR);
    }
}

/// The length of the way through one hub of a tail, or [`FAR`] or more. `by_hub` is the other tail,
/// spread out. Its length is a power of two, so a mask spares the check of bounds.
#[inline(always)]
fn through_hub(by_hub: &[u8], cell: &Cell) -> u32 {
    let Entry { hub, moves } = Entry::unpack(cell);
    u32::from(by_hub[hub & (by_hub.len() - 1)]) + u32::from(moves)
}

/// The shortest way through any hub of a tail.
#[inline]
fn through_tail(by_hub: &[u8], tail: &[Cell]) -> u32 {
    assert!(!by_hub.is_empty());
    tail.iter().map(|cell| through_hub(by_hub, cell)).fold(FAR.into(), u32::min)
}

/// Whether the way through some hub of a tail is at most `moves`.
#[inline]
pub fn is_tail_within(by_hub: &[u8], tail: &[Cell], moves: u8) -> bool {
    assert!(!by_hub.is_empty());
    let is_within = |cell| through_hub(by_hub, cell) <= moves.into();
    // The compiler unrolls a loop of a fixed length.
    let (eights, rest) = tail.as_chunks::<8>();
    eights.iter().any(|eight| eight.iter().any(is_within)) || rest.iter().any(is_within)
}
