//! Breadth-first search from 256 sources at once, a bit for each (Then et al., 2014).

use std::mem;

use crate::engine::{Node, index::Component};

/// A set of sources, by their position in the slice given to [`MultiSourceBfs::start`].
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct SourceSet([u64; 4]);

impl SourceSet {
    pub fn of(source: usize) -> Self {
        let mut lanes = [0; 4];
        lanes[source / 64] = 1 << (source % 64);
        Self(lanes)
    }

    #[inline]
    fn or(self, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([a | e, b | f, c | g, d | h])
    }

    #[inline]
    fn without(self, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([a & !e, b & !f, c & !g, d & !h])
    }

    #[inline]
    fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    /// Adds three bits for each source, and returns the sums and the carries.
    #[inline]
    fn full_add(self, Self(b): Self, Self(c): Self) -> (Self, Self) {
        let (a, lanes) = (self.0, [0, 1, 2, 3]);
        let carry = |at: usize| a[at] & b[at] | (a[at] ^ b[at]) & c[at];
        (Self(lanes.map(|at| a[at] ^ b[at] ^ c[at])), Self(lanes.map(carry)))
    }

    /// Sets `counts` to how many of `sets` each source is in, and empties `sets`. It adds them up a
    /// binary digit at a time for all the sources together, which takes one addition for each set.
    pub fn count_each(sets: &mut Vec<Self>, counts: &mut [usize]) {
        counts.fill(0);
        let mut weight = 1;
        while !sets.is_empty() {
            let (pairs, odd) = (sets.len() / 2, sets.len() % 2 == 1);
            let mut digits = if odd { sets[2 * pairs] } else { Self::default() };
            for pair in 0..pairs {
                (digits, sets[pair]) = digits.full_add(sets[2 * pair], sets[2 * pair + 1]);
            }
            digits.for_each(|source| counts[source] += weight);
            sets.truncate(pairs);
            weight *= 2;
        }
    }

    /// The set as bits, the first 64 sources first.
    #[inline]
    pub fn lanes(self) -> [u64; 4] {
        self.0
    }

    #[inline]
    pub fn for_each(self, mut take: impl FnMut(usize)) {
        for (lane, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                take(lane * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}

#[inline]
fn union(sets: impl Iterator<Item = SourceSet>) -> SourceSet {
    sets.fold(SourceSet::default(), SourceSet::or)
}

/// Up to 256 searches that advance together, sharing each pass over the edges.
#[derive(Default)]
pub struct MultiSourceBfs {
    /// For each node, the sources that have not reached it.
    missing: Vec<SourceSet>,
    /// The nodes that still have some.
    unfinished: Vec<Node>,
    /// For each node, the sources that reached it at the current depth. A finished node keeps
    /// those of an earlier depth, which its neighbors have had already.
    frontier: Vec<SourceSet>,
    next: Vec<SourceSet>,
    group_frontier: Vec<SourceSet>,
}

impl MultiSourceBfs {
    pub const WIDTH: usize = 256;
    pub const BYTES_PER_NODE: usize = size_of::<Node>() + 3 * size_of::<SourceSet>();
    /// A query uses this only in a component of at most this size, where it takes 25 MiB.
    pub const MAX_NODES: usize = 1 << 18;

    /// No search enters a node that `allowed` refuses.
    pub fn start(
        &mut self,
        component: Component,
        sources: &[Node],
        allowed: impl Fn(Node) -> bool,
    ) {
        self.start_from_sets(component, sources.iter().map(|&source| [source]), allowed);
    }

    /// The same, for searches that each start at several nodes.
    pub fn start_from_sets(
        &mut self,
        component: Component,
        sources: impl Iterator<Item = impl IntoIterator<Item = Node>>,
        allowed: impl Fn(Node) -> bool,
    ) {
        for sets in [&mut self.frontier, &mut self.next] {
            sets.clear();
            sets.resize(component.len(), SourceSet::default());
        }
        let mut all = SourceSet::default();
        for (bit, nodes) in sources.enumerate() {
            for node in nodes {
                self.frontier[node] = self.frontier[node].or(SourceSet::of(bit));
            }
            all = all.or(SourceSet::of(bit));
        }
        self.unfinished.clear();
        self.unfinished.reserve_exact(component.len());
        self.unfinished.extend(component.nodes().filter(|&node| allowed(node)));
        self.missing.clear();
        self.missing.extend(self.frontier.iter().map(|&own| all.without(own)));
    }

    /// Keeps the searches that have just reached `node` from going on through it.
    pub fn stop_at(&mut self, node: Node) {
        self.frontier[node] = SourceSet::default();
    }

    /// Takes every search one move on, and reports each node with the sources that have just reached
    /// it. Returns the work done, or `None` if nothing was left to reach.
    #[inline]
    pub fn advance(
        &mut self,
        component: Component,
        mut arrive: impl FnMut(Node, SourceSet),
    ) -> Option<usize> {
        let gather = |nodes: &[Node]| union(nodes.iter().map(|&node| self.frontier[node]));
        self.group_frontier.clear();
        let groups = 0..component.group_count() as u32;
        self.group_frontier.extend(groups.map(|group| gather(component.members(group))));

        let (mut work, mut moved) = (2 * self.unfinished.len(), false);
        self.unfinished.retain(|&node| {
            let (edges, missing) = (component.edges(node), &mut self.missing[node]);
            let groups = component.groups(node).iter();
            let near =
                gather(edges).or(union(groups.map(|&group| self.group_frontier[group as usize])));
            work += 2 * edges.len();
            let arrived = missing.without(missing.without(near));
            self.next[node] = arrived;
            if !arrived.is_empty() {
                *missing = missing.without(near);
                moved = true;
                arrive(node, arrived);
            }
            !missing.is_empty()
        });
        mem::swap(&mut self.frontier, &mut self.next);
        moved.then_some(work)
    }
}
