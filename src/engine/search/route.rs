//! What a search found: each word's distance from the end, and the walks that need no more.

use crate::{
    engine::{
        Node, WordId,
        bfs::Bfs,
        distance::{
            CompactRow, Effect, FAR, LabelScratch, LabelSteps, Labels, LabelsToEnd, Oracle, Patch,
        },
        index::Component,
    },
    scheduler::work::WorkMeter,
};

/// How much of a route will be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Length,
    FirstLadder,
    Ladders,
}

/// Distances to the end. They are exact wherever they are known, and known on every shortest ladder.
/// With a patch that holds only from a start that they [settle](Self::settles). From any other, they
/// are lower bounds.
pub enum DistancesToEnd<'a> {
    Row(&'a [u8]),
    CompactRow(CompactRow<'a>),
    Labels(LabelsToEnd<'a>, Option<&'a LabelSteps>),
    Bfs(&'a Bfs),
    Patched(Box<PatchedToEnd<'a>>),
}

/// A base's distances to the end, seen through a patch.
pub struct PatchedToEnd<'a> {
    patch: &'a Patch,
    end: Node,
    /// `None` if the base lacks the end.
    base: Option<DistancesToEnd<'a>>,
}

impl PatchedToEnd<'_> {
    /// The base's distances and the node's place in them, if it has both words.
    fn in_base(&self, node: Node) -> Option<(&DistancesToEnd<'_>, Node)> {
        self.base.as_ref().zip(self.patch.old_node(node))
    }

    /// A lower bound on the ladders that pass a word that the base lacks.
    fn through_new_words(&self, node: Node) -> u8 {
        let are_both_new = self.base.is_none() && self.patch.old_node(node).is_none();
        if are_both_new {
            (node != self.end).into()
        } else {
            self.patch.through_added(node, self.end)
        }
    }

    #[inline(never)]
    fn moves(&self, node: Node) -> u8 {
        let old_moves = self.in_base(node).map_or(FAR, |(base, old)| base.moves(old));
        self.through_new_words(node).min(old_moves)
    }

    #[inline(never)]
    fn is_within(&self, node: Node, moves: u8) -> bool {
        self.through_new_words(node) <= moves
            || self.in_base(node).is_some_and(|(base, old)| base.is_within(old, moves))
    }

    #[inline(never)]
    fn is_at(&self, node: Node, moves: u32) -> bool {
        self.in_base(node).is_some_and(|(base, old)| base.is_at(old, moves))
    }
}

impl<'a> DistancesToEnd<'a> {
    #[inline]
    pub fn new(oracle: &'a Oracle, end: Node, scratch: &'a mut LabelScratch) -> Self {
        match oracle {
            Oracle::StepTable(table) => Self::Row(table.row(end)),
            Oracle::CompactTable(table) => Self::CompactRow(table.row(end)),
            Oracle::Labels(labels, steps) => {
                Self::Labels(labels.towards(end, scratch), steps.as_ref())
            }
        }
    }

    pub fn patched(patch: &'a Patch, end: Node, scratch: &'a mut LabelScratch) -> Self {
        let base = patch.old_node(end).map(|old| Self::new(&patch.base.oracle, old, scratch));
        Self::Patched(PatchedToEnd { patch, end, base }.into())
    }

    /// Whether these distances give all that is needed with no search, for a start that
    /// [`Self::moves`] puts this far away.
    #[inline]
    pub fn settles(&self, start: Node, moves: u8, need: Need) -> bool {
        let Self::Patched(patched) = self else { return true };
        let effect = patched.patch.effect(start, patched.end, moves);
        effect == Effect::Unchanged || need == Need::Length && effect == Effect::Shortcut(moves)
    }

    /// Whether a node that [`Self::is_within`] accepts is truly that near, despite any removed words.
    #[inline]
    pub fn is_surely_within(&self, node: Node, moves: u8) -> bool {
        let Self::Patched(patched) = self else { return true };
        patched.patch.is_clear(node, patched.end, moves)
    }

    /// Prepares for [`Self::is_within`] on each of these nodes, and returns the work that those will take.
    #[inline]
    pub fn prefetch_all(&self, nodes: &[Node]) -> usize {
        let Self::Labels(to_end, _) = self.unpatched() else { return nodes.len() * self.cost() };
        let in_labels = |&node: &Node| match self {
            Self::Patched(patched) => patched.patch.old_node(node),
            _ => Some(node),
        };
        nodes.len() * to_end.prefetch_heads(nodes.iter().filter_map(in_labels))
    }

    /// The oracle's own distances, under any patch.
    #[inline]
    fn unpatched(&self) -> &Self {
        if let Self::Patched(patched) = self { patched.base.as_ref().unwrap_or(self) } else { self }
    }

    /// The moves from `node` to the end, or [`FAR`].
    #[inline]
    pub fn moves(&self, node: Node) -> u8 {
        match self {
            Self::Row(row) => row[node],
            Self::CompactRow(row) => row.moves(node),
            Self::Labels(labels, _) => labels.moves(node),
            Self::Bfs(bfs) => {
                bfs.depth_of(node).and_then(|moves| moves.try_into().ok()).unwrap_or(FAR)
            }
            Self::Patched(patched) => patched.moves(node),
        }
    }

    #[inline]
    pub fn is_within(&self, node: Node, moves: u8) -> bool {
        match self {
            Self::Labels(labels, _) => labels.is_within(node, moves),
            Self::Patched(patched) => patched.is_within(node, moves),
            _ => self.moves(node) <= moves,
        }
    }

    /// Whether `node` is `moves` from the end, given that it is that far or up to two moves more.
    /// The neighbors of a node that is one move further always are.
    #[inline]
    pub fn is_at(&self, node: Node, moves: u32) -> bool {
        match self {
            Self::Row(row) => u32::from(row[node]) == moves,
            Self::CompactRow(row) => u32::from(row.residue(node)) == moves % 4,
            Self::Labels(labels, _) => labels.is_within(node, moves as u8),
            Self::Bfs(bfs) => bfs.is_at(node, moves),
            Self::Patched(patched) => patched.is_at(node, moves),
        }
    }

    /// The work of reading one node, for [`WorkMeter`].
    #[inline]
    pub fn cost(&self) -> usize {
        if matches!(self.unpatched(), Self::Labels(..)) { Labels::COST } else { 2 }
    }

    /// Prepares for a walk of this many moves, and returns the work done.
    #[inline]
    pub fn prefetch(&self, moves: u32) -> usize {
        if let Self::CompactRow(row) = self.unpatched() { row.prefetch(moves) } else { 0 }
    }

    /// Calls `visit` with each node of the alphabetically first shortest ladder from `start`, which
    /// is `moves` from the end. It stops early, and returns false, if `visit` does, or if a
    /// patch's words change which ladder that is.
    #[inline]
    pub fn walk(
        &self,
        component: Component,
        (start, moves): (Node, u32),
        meter: &mut WorkMeter,
        mut visit: impl FnMut(Node) -> bool,
    ) -> bool {
        let Self::Patched(patched) = self else {
            return self.walk_own_graph(component, (start, moves), meter, visit);
        };
        let (patch, has_shortcut) =
            (patched.patch, u32::from(patched.through_new_words(start)) <= moves);
        patched.in_base(start).filter(|_| !has_shortcut).is_some_and(|(base, old)| {
            let visit = |old| patch.new_node(old).is_some_and(&mut visit);
            base.walk_own_graph(patch.base.snapshot.component(), (old, moves), meter, visit)
        })
    }

    #[inline]
    fn walk_own_graph(
        &self,
        component: Component,
        (mut node, moves): (Node, u32),
        meter: &mut WorkMeter,
        mut visit: impl FnMut(Node) -> bool,
    ) -> bool {
        let mut by_steps = None;
        for moves in (1..=moves).rev() {
            if !visit(node) {
                return false;
            }
            let mut known = None;
            if let Self::Labels(to_end, Some(steps)) = self {
                let mut walk = by_steps.unwrap_or_else(|| steps.walk(node, moves as u8, to_end));
                by_steps = walk.advance(to_end).then_some(walk);
                known = by_steps.as_ref().map(|walk| walk.node);
            }
            let reads = if known.is_some() { 2 } else { component.edges(node).len() / 2 + 4 };
            meter.charge(reads * self.cost());
            let first_nearer =
                |nodes: &[Node]| nodes.iter().copied().find(|&near| self.is_at(near, moves - 1));
            node = known
                .or_else(|| component.neighbor_lists(node).filter_map(first_nearer).min())
                .expect("a node has a neighbor that is nearer to the end");
        }
        visit(node)
    }
}

/// The result of a search, from which every shortest ladder of its pair can be walked.
pub struct Route<'a> {
    pub(super) component: Component<'a>,
    pub(super) distances: DistancesToEnd<'a>,
    /// The words that are the first listed one of some shortest ladder, in order.
    pub(super) starts: &'a [Node],
    /// The moves from each start to the end.
    pub(super) moves: u32,
    /// Whether the begin is not in the list, and so comes before the starts. No walk yields it.
    pub(super) begin_is_unlisted: bool,
}

impl Route<'_> {
    /// Words in the ladder, both ends included.
    pub fn length(&self) -> u32 {
        self.moves + 1 + u32::from(self.begin_is_unlisted)
    }

    /// Puts the listed words of the alphabetically first ladder in `ladder`.
    #[inline]
    pub fn first_ladder(&self, ladder: &mut Vec<WordId>, meter: &mut WorkMeter) {
        ladder.clear();
        self.distances.walk(self.component, (self.starts[0], self.moves), meter, |node| {
            ladder.push(self.component.word(node));
            true
        });
    }

    /// Every word that can follow the begin on a shortest ladder.
    pub fn next_words(&self) -> Vec<WordId> {
        let (candidates, moves) = match *self.starts {
            _ if self.begin_is_unlisted => (vec![self.starts], self.moves),
            [begin] if self.moves > 0 => {
                (self.component.neighbor_lists(begin).collect(), self.moves - 1)
            }
            _ => return Vec::new(),
        };
        let next =
            candidates.into_iter().flatten().filter(|&&node| self.distances.is_at(node, moves));
        next.map(|&node| self.component.word(node)).collect()
    }
}
