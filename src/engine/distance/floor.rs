//! Distances to a few dozen hubs, which shorten the searches of a component that has nothing better.
//!
//! They are the heads of labels with no tails. The way through the best hub bounds a length from
//! above, and a bidirectional search drops each word that cannot be on a ladder within that bound.

use std::sync::Arc;

use super::rows::{FAR, Rows, lower_bound, through};
use crate::{
    engine::{
        Node,
        bfs::{Bfs, BidirectionalBfs, Side},
        index::{Component, Snapshot},
        prefetch::prefetch,
    },
    memory::{Allowance, Lease},
    scheduler::{
        turn::Turn,
        work::{Interrupted, WorkMeter},
    },
};

/// The work of reading one word's distances to the hubs.
const COST: usize = 12;

/// What a floor is built from. It serves any component with much the same words.
#[derive(Clone)]
pub struct FloorPlan {
    /// There are [`Floor::HUBS`] words.
    pub hubs: Arc<[Box<[u8]>]>,
    /// Whether it makes a search for whole ladders quicker too, and not only one for a length.
    pub helps_ladders: bool,
}

/// The rows of a component's best hubs.
pub struct Floor {
    pub plan: FloorPlan,
    rows: Rows,
    pub(super) lease: Arc<Lease>,
}

impl Floor {
    /// One cache line holds a word's distances to this many, and twice as many gain little.
    pub const HUBS: usize = 64;

    /// The first word stands in for a hub that the component lacks.
    pub fn build(
        snapshot: &Snapshot,
        plan: FloorPlan,
        lease: Lease,
        turn: &mut Turn,
    ) -> Result<Self, Interrupted> {
        let nodes = Vec::from_iter(snapshot.component().nodes());
        let find = |hub: &[u8]| nodes.binary_search_by_key(&hub, |&node| snapshot.word(node));
        let hubs = Vec::from_iter(plan.hubs.iter().map(|hub| nodes[find(hub).unwrap_or(0)]));
        let memory = Allowance::new(lease);
        let rows = Rows::build(snapshot.component(), &hubs, &memory, turn)?;
        Ok(Self { plan, rows, lease: memory.into_lease().into() })
    }

    /// Its fixed length lets the compiler unroll every comparison.
    #[inline]
    fn row(&self, node: Node) -> &[u8] {
        &self.rows.of(node)[..Self::HUBS]
    }

    /// The fewest moves between two words, with no filter. If `keeps_ladders`, it leaves `bfs` as
    /// a plain search would.
    pub async fn search(
        &self,
        (component, begin, end): (Component<'_>, Node, Node),
        keeps_ladders: bool,
        bfs: &mut BidirectionalBfs,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let by_hub = self.rows.through(begin, end);
        // A length needs only the ladders that are shorter than the way through the hub.
        let must_beat = !keeps_ladders && by_hub < FAR;
        let most =
            if by_hub < FAR { by_hub.saturating_sub(must_beat.into()).into() } else { u32::MAX };
        let prune = |search: &mut Bfs, side| {
            let (from, to) = if side == Side::Begin { (begin, end) } else { (end, begin) };
            let (from, to) = (self.row(from), self.row(to));
            let (depth, work) = (search.depth(), COST * search.level().len());
            search.level().iter().for_each(|&node| prefetch(self.row(node)));
            search.retain(|node| {
                let is_behind_hub = must_beat && u32::from(through(from, self.row(node))) <= depth;
                !is_behind_hub & (depth + u32::from(lower_bound(self.row(node), to)) <= most)
            });
            work
        };
        let found = bfs.search_within(component, (&[begin], end), most, prune, meter).await;
        found.or(must_beat.then_some(by_hub.into()))
    }
}
