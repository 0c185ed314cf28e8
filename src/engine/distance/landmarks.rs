//! Landmarks: the distances from a few dozen words, which shorten the searches of a cold component.
//!
//! The way through the best landmark is an upper bound on a length, and the triangle inequality gives
//! a lower bound. A bidirectional search drops each word that these rule out.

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

/// The work of reading one word's distances to the landmarks.
const COST: usize = 12;

/// The words that are chosen as landmarks. They serve any component with much the same words.
#[derive(Clone)]
pub struct LandmarkPlan {
    /// There are [`Landmarks::COUNT`] of them.
    pub words: Arc<[Box<[u8]>]>,
    /// Whether they make a search for whole ladders quicker too, and not only one for a length.
    pub helps_ladders: bool,
}

/// Each word's distances to the landmarks, which are the best hubs of its component.
pub struct Landmarks {
    pub plan: LandmarkPlan,
    rows: Rows,
    pub(super) lease: Arc<Lease>,
}

impl Landmarks {
    /// One cache line holds a word's distances to this many, and twice as many gain little.
    pub const COUNT: usize = 64;

    /// The first word stands in for a landmark that the component lacks.
    pub fn build(
        snapshot: &Snapshot,
        plan: LandmarkPlan,
        lease: Lease,
        turn: &mut Turn,
    ) -> Result<Self, Interrupted> {
        let nodes = Vec::from_iter(snapshot.component().nodes());
        let find = |word: &[u8]| nodes.binary_search_by_key(&word, |&node| snapshot.word(node));
        let sources = Vec::from_iter(plan.words.iter().map(|word| nodes[find(word).unwrap_or(0)]));
        let memory = Allowance::new(lease);
        let rows = Rows::build(snapshot.component(), &sources, &memory, turn)?;
        Ok(Self { plan, rows, lease: memory.into_lease().into() })
    }

    /// A word's distances. Their fixed number lets the compiler unroll every comparison.
    #[inline]
    fn row(&self, node: Node) -> &[u8] {
        &self.rows.of(node)[..Self::COUNT]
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
        let by_landmark = self.rows.through(begin, end);
        // A length needs only the ladders that are shorter than the way through a landmark.
        let must_beat = !keeps_ladders && by_landmark < FAR;
        let most = if by_landmark < FAR {
            by_landmark.saturating_sub(must_beat.into()).into()
        } else {
            u32::MAX
        };
        let prune = |search: &mut Bfs, side| {
            let (from, to) = if side == Side::Begin { (begin, end) } else { (end, begin) };
            let (from, to) = (self.row(from), self.row(to));
            let (depth, work) = (search.depth(), COST * search.level().len());
            search.level().iter().for_each(|&node| prefetch(self.row(node)));
            search.retain(|node| {
                let is_behind_landmark =
                    must_beat && u32::from(through(from, self.row(node))) <= depth;
                !is_behind_landmark & (depth + u32::from(lower_bound(self.row(node), to)) <= most)
            });
            work
        };
        let found = bfs.search_within(component, (&[begin], end), most, prune, meter).await;
        found.or(must_beat.then_some(by_landmark.into()))
    }
}
