//! The distances from one end of a matrix, kept for all of its begins.

use crate::{
    engine::{Node, bfs::Bfs, distance::FAR, index::Component},
    scheduler::work::WorkMeter,
};

/// Each node's moves to one end, under one filter.
pub struct EndRow {
    /// A node that the search did not reach has [`FAR`].
    pub moves: Box<[u8]>,
    /// Whether the search ran to its end, so that [`FAR`] means that there is no ladder.
    pub is_complete: bool,
}

impl EndRow {
    /// A node that `allowed` refuses leads nowhere. With `to_refused` it still gets its distance,
    /// which is right for a ladder that begins there, but makes the row unfit to walk.
    pub async fn search(
        (component, end): (Component<'_>, Node),
        (allowed, to_refused): (impl Fn(Node) -> bool, bool),
        bfs: &mut Bfs,
        meter: &mut WorkMeter,
    ) -> Self {
        let mut row: Box<[u8]> = vec![FAR; component.len()].into();
        bfs.start(component, &[end]);
        for moves in 0..FAR {
            bfs.retain(|node| {
                let is_allowed = node == end || allowed(node);
                row[node] = if is_allowed || to_refused { moves } else { FAR };
                is_allowed
            });
            meter.spend(bfs.expand(component)).await;
            if bfs.level().is_empty() {
                break;
            }
        }
        Self { moves: row, is_complete: bfs.level().is_empty() }
    }
}
