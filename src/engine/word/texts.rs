//! Many short texts, each with a rarity, in three flat arrays.

use std::{iter::zip, ops::Range};

/// Bytes after the last text, so that any short one can be copied with one fixed-size move.
pub const PADDING: usize = 16;

/// Rows of a text and a rarity. They are appended, and are read after [`Texts::finish`].
pub struct Texts {
    joined: String,
    /// Where each text starts in `joined`, and where the last one ends.
    starts: Vec<u32>,
    rarities: Vec<u32>,
}

impl Texts {
    /// The memory of `rows` texts that have `bytes` in all.
    pub fn memory_for(rows: usize, bytes: usize) -> usize {
        bytes + PADDING + (2 * rows + 1) * size_of::<u32>()
    }

    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        let (joined, rarities) = (String::with_capacity(bytes + PADDING), Vec::with_capacity(rows));
        Self { joined, starts, rarities }
    }

    #[inline]
    pub fn push(&mut self, text: &str, rarity: u32) {
        self.joined.push_str(text);
        self.starts.push(self.joined.len() as u32);
        self.rarities.push(rarity);
    }

    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        let (from, to) = (other.starts[rows.start], self.joined.len() as u32);
        self.starts.extend(other.starts[rows.start + 1..=rows.end].iter().map(|it| it - from + to));
        self.joined.push_str(&other.joined[other.span(rows.clone())]);
        self.rarities.extend_from_slice(&other.rarities[rows]);
    }

    /// Adds the padding and frees the spare capacity. Returns the memory that is left.
    pub fn finish(&mut self) -> usize {
        let memory = Self::memory_for(self.len(), self.joined.len());
        self.joined.extend(['\0'; PADDING]);
        self.joined.shrink_to_fit();
        self.starts.shrink_to_fit();
        self.rarities.shrink_to_fit();
        memory
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rarities.len()
    }

    #[inline]
    fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] as usize..self.starts[rows.end] as usize
    }

    #[inline]
    pub fn text(&self, row: usize) -> &str {
        &self.joined[self.span(row..row + 1)]
    }

    #[inline]
    pub fn bytes(&self, row: usize) -> &[u8] {
        &self.joined.as_bytes()[self.span(row..row + 1)]
    }

    /// A text's length, and 16 bytes that start with as much of it as fits.
    #[inline]
    pub fn padded(&self, row: usize) -> (usize, &[u8; PADDING]) {
        let span = self.span(row..row + 1);
        let head = self.joined.as_bytes()[span.start..].first_chunk();
        (span.len(), head.expect("the texts end with padding"))
    }

    #[inline]
    pub fn rarities(&self) -> &[u32] {
        &self.rarities
    }

    /// Whether the `count` texts from `row` on equal those of `other` from `other_row` on. It is far
    /// quicker than comparing them one by one.
    pub fn has_same_run(&self, row: usize, other: &Self, other_row: usize, count: usize) -> bool {
        let ours = self.starts.get(row..=row + count);
        let Some((ours, theirs)) = ours.zip(other.starts.get(other_row..=other_row + count)) else {
            return false;
        };
        let shift = ours[0].wrapping_sub(theirs[0]);
        zip(ours, theirs).fold(true, |same, (a, b)| same & (a.wrapping_sub(*b) == shift))
            && self.joined.as_bytes()[self.span(row..row + count)]
                == other.joined.as_bytes()[other.span(other_row..other_row + count)]
    }
}
