//! Compressed sparse rows: many short lists in two flat arrays.

use std::ops::Range;

use crate::memory::{Lease, OutOfMemory};

/// Spare items after the last row, so that any short row can be copied with one fixed-size move.
pub const PADDING: usize = 16;

/// An immutable list of rows, each a slice of items.
#[derive(Clone)]
pub struct Csr<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

/// Takes the items of [`Csr::build`]: it counts them on one pass and places them on the next.
pub struct CsrWriter<T> {
    /// A row's count is kept two places ahead of it, and its cursor one place ahead, so that the
    /// cursors end up as the rows' starts.
    cursors: Vec<u32>,
    items: Option<Vec<T>>,
    total: usize,
}

impl<T> CsrWriter<T> {
    #[inline]
    pub fn push(&mut self, row: usize, item: T) {
        if let Some(items) = &mut self.items {
            let cursor = &mut self.cursors[row + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        } else {
            self.cursors[row + 2] += 1;
            self.total += 1;
        }
    }
}

impl<T: Copy + Default + Ord> Csr<T> {
    /// Calls `fill` twice, and it must push the same items both times. Rows keep the order of pushes.
    pub fn build(
        rows: usize,
        lease: &mut Lease,
        fill: impl Fn(&mut CsrWriter<T>),
    ) -> Result<Self, OutOfMemory> {
        let mut writer = CsrWriter { cursors: lease.filled(0, rows + 2)?, items: None, total: 0 };
        fill(&mut writer);
        check_total(writer.total)?;
        for row in 1..writer.cursors.len() {
            writer.cursors[row] += writer.cursors[row - 1];
        }
        writer.items = Some(lease.filled(T::default(), writer.total + PADDING)?);
        fill(&mut writer);
        writer.cursors.pop();
        Ok(Self { starts: writer.cursors, items: writer.items.unwrap_or_default() })
    }

    /// The caller counts its memory.
    pub fn from_rows<'r>(rows: impl ExactSizeIterator<Item = &'r [T]> + Clone) -> Self
    where
        T: 'r,
    {
        let mut starts = Vec::with_capacity(rows.len() + 1);
        let mut items = Vec::with_capacity(rows.clone().map(<[T]>::len).sum::<usize>() + PADDING);
        starts.push(0);
        for row in rows {
            items.extend_from_slice(row);
            starts.push(items.len() as u32);
        }
        items.extend([T::default(); PADDING]);
        Self { starts, items }
    }

    /// Joins runs of rows of other `Csr`s, and passes each item through its run's function.
    pub fn concat<'r, F: Fn(T) -> T>(
        runs: impl Iterator<Item = (&'r Self, Range<usize>, F)> + Clone,
        lease: &mut Lease,
    ) -> Result<Self, OutOfMemory>
    where
        T: 'r,
    {
        let rows: usize = runs.clone().map(|(_, rows, _)| rows.len()).sum();
        let total = runs.clone().map(|(csr, rows, _)| csr.start(rows.end) - csr.start(rows.start));
        let (mut starts, mut items) = (Vec::new(), Vec::new());
        lease.reserve(&mut items, check_total(total.sum())? + PADDING)?;
        lease.reserve(&mut starts, rows + 1)?;
        for (csr, rows, map) in runs {
            let (from, to) = (csr.starts[rows.start], items.len() as u32);
            items.extend(csr.items[from as usize..csr.start(rows.end)].iter().copied().map(map));
            starts.extend(csr.starts[rows].iter().map(|start| start - from + to));
        }
        starts.push(items.len() as u32);
        items.extend([T::default(); PADDING]);
        Ok(Self { starts, items })
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.starts) + size_of_val(&*self.items)
    }

    pub fn sort_each(&mut self) {
        for span in self.starts.windows(2) {
            self.items[span[0] as usize..span[1] as usize].sort_unstable();
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many items come before this row.
    #[inline]
    pub fn start(&self, row: usize) -> usize {
        self.starts[row] as usize
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        self.view(0).row(row)
    }

    #[inline]
    pub fn view(&self, first_row: usize) -> CsrView<'_, T> {
        CsrView { starts: &self.starts[first_row..], items: &self.items }
    }
}

/// Fails if there are more items than a row's start can count.
fn check_total(items: usize) -> Result<usize, OutOfMemory> {
    let limit = u32::MAX as usize;
    if items > limit { Err(OutOfMemory { wanted: items * 4, limit: limit * 4 }) } else { Ok(items) }
}

/// The rows of a [`Csr`] from some row on, numbered from 0.
#[derive(Clone, Copy)]
pub struct CsrView<'a, T> {
    starts: &'a [u32],
    items: &'a [T],
}

impl<'a, T> CsrView<'a, T> {
    /// A row's length, and [`PADDING`] items that start with as much of it as fits.
    #[inline]
    pub fn padded(self, row: usize) -> (usize, &'a [T; PADDING]) {
        let (start, end) = (self.starts[row], self.starts[row + 1]);
        let head = self.items[start as usize..].first_chunk();
        ((end - start) as usize, head.expect("the items end with padding"))
    }

    #[inline]
    pub fn row(self, row: usize) -> &'a [T] {
        &self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}
