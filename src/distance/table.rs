//! The distance between every two words of a component, a byte each.

use std::sync::Arc;

use rayon::prelude::*;

use super::FAR;
use crate::{
    bfs::{Sources, Waves},
    index::{Component, Node},
    memory::{Budget, Lease},
    pace::{Halt, Stop},
};

pub struct Table {
    size: usize,
    cells: Vec<u8>,
    lease: Lease,
}

impl Table {
    pub fn build(component: Component, budget: &Arc<Budget>, stop: &Stop) -> Result<Self, Halt> {
        let size = component.len();
        let mut lease = budget.optional_lease(0)?;
        let mut cells = lease.filled(0, size * size)?;
        let bands = cells.par_chunks_mut(Waves::WIDTH * size).enumerate();
        bands.try_for_each_init(Waves::default, |waves, (band, rows)| {
            let first = (band * Waves::WIDTH) as Node;
            let sources: Vec<Node> = (first..).take(rows.len() / size).collect();
            rows.fill(FAR);
            each_distance(component, &sources, waves, stop, |row, node, moves| {
                rows[row * size + node as usize] = moves;
            })
        })?;
        Ok(Self { size, cells, lease })
    }

    /// Every node's distance from `end`.
    #[inline]
    pub fn row(&self, end: Node) -> &[u8] {
        &self.cells[end as usize * self.size..][..self.size]
    }

    pub fn memory(&self) -> usize {
        self.lease.bytes()
    }
}

/// Reports each distance under [`FAR`] from a source, given by its position, to a node.
pub fn each_distance(
    component: Component,
    sources: &[Node],
    waves: &mut Waves,
    stop: &Stop,
    mut take: impl FnMut(usize, Node, u8),
) -> Result<(), Halt> {
    waves.start(component, sources, |_| true);
    sources.iter().enumerate().for_each(|(source, &node)| take(source, node, 0));
    for moves in 1..FAR {
        stop.check()?;
        let arrive = |node, from: Sources| from.for_each(|source| take(source, node, moves));
        if waves.advance(component, arrive).is_none() {
            break;
        }
    }
    Ok(())
}
