//! Makes the distances of one component, the *base*, serve another that has most of its words.
//!
//! The words that both have, the *survivors*, keep the edges between them. So a ladder is new only
//! if it passes an added word, and lost only if it passed a removed one. A row of distances from each
//! changed word tells which pairs that can be. A ladder from a survivor meets the changed words first
//! at one that is next to a survivor, so only those get rows, however many words lie behind them.

use std::{iter::zip, sync::Arc};

use super::{FAR, MAX_KNOWN, Precomputed, rows::Rows};
use crate::{
    engine::{
        Node,
        index::{Component, Snapshot},
        prefetch::prefetch,
    },
    memory::{Allowance, Lease},
    scheduler::{turn::Turn, work::Interrupted},
};

/// With this many rows a patch is as large as small labels, and leaves up to a third of the pairs
/// to a search.
const MAX_ROWS: usize = 512;
/// A patch may have rows for at most a quarter of its component's words.
const WORDS_PER_ROW: usize = 4;
/// A third of the component's words must also be in the base.
const WORDS_PER_SURVIVOR: usize = 3;
/// An eighth of the base's words must also be in the component, so that a small component does not
/// keep a large base in memory.
const OLD_WORDS_PER_SURVIVOR: usize = 8;
/// The node of a word in a graph that lacks it.
const ABSENT: Node = Node(u32::MAX);

/// How a component differs from its base. An *old* node is one of the base's graph.
pub struct Patch {
    pub base: Arc<Precomputed>,
    /// By node, the old node of the same word.
    old_nodes: Vec<Node>,
    /// By old node, the node of the same word.
    new_nodes: Vec<Node>,
    /// The distances from the added words, in the component's own graph.
    added: Rows,
    /// The distances from the removed words, in the base's graph.
    removed: Rows,
    /// Whether it has over half of the rows that it may have.
    pub is_half_full: bool,
    pub(super) lease: Arc<Lease>,
}

/// What the changed words do to the shortest ladders between two words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The ladders are those of the base. Both graphs number words alphabetically, so the first
    /// ladder is the same too.
    Unchanged,
    /// The ladders have this many moves, and at least one passes an added word.
    Shortcut(u8),
    /// A shortest ladder of the base passes a removed word, so the ladders may now be longer.
    Blocked,
    /// Only a search can tell.
    Unknown,
}

impl Patch {
    /// The memory that building one takes, unless dozens of words have changed.
    pub fn usual_bytes(nodes: usize) -> usize {
        Rows::bytes(nodes, 64)
    }

    /// Patches the base that differs least from `snapshot`. Returns `None` if even that one
    /// differs too much.
    pub fn build(
        snapshot: &Snapshot,
        bases: &[Arc<Precomputed>],
        lease: Lease,
        turn: &mut Turn,
    ) -> Result<Option<Self>, Interrupted> {
        let (new, mut alike) = (snapshot.component(), Vec::new());
        for base in bases {
            turn.check()?;
            let (size, survivors) =
                (base.snapshot.component().len(), snapshot.shared_words(&base.snapshot).count());
            if new.len() <= survivors * WORDS_PER_SURVIVOR
                && size <= survivors * OLD_WORDS_PER_SURVIVOR
            {
                alike.push((size + new.len() - 2 * survivors, base));
            }
        }
        let Some((_, base)) = alike.into_iter().min_by_key(|(changed, _)| *changed) else {
            return Ok(None);
        };

        let (old, memory) = (base.snapshot.component(), Allowance::new(lease));
        let mut old_nodes = memory.filled(ABSENT, new.len())?;
        let mut new_nodes = memory.filled(ABSENT, old.len())?;
        for (node, old_node) in snapshot.shared_words(&base.snapshot) {
            (old_nodes[node], new_nodes[old_node]) = (old_node, node);
        }
        let (added, removed) = (boundary(new, &old_nodes), boundary(old, &new_nodes));
        let rows = added.len() + removed.len();
        let most_rows = MAX_ROWS.min(new.len() / WORDS_PER_ROW);
        if rows > most_rows {
            return Ok(None);
        }
        let added = Rows::build(new, &added, &memory, turn)?;
        let removed = Rows::build(old, &removed, &memory, turn)?;
        let (base, lease) = (base.clone(), memory.into_lease().into());
        let is_half_full = 2 * rows > most_rows;
        Ok(Some(Self { base, old_nodes, new_nodes, added, removed, is_half_full, lease }))
    }

    #[inline]
    pub fn old_node(&self, node: Node) -> Option<Node> {
        Some(self.old_nodes[node]).filter(|&old| old != ABSENT)
    }

    #[inline]
    pub fn new_node(&self, old: Node) -> Option<Node> {
        Some(self.new_nodes[old]).filter(|&node| node != ABSENT)
    }

    /// Prepares for [`Patch::effect`] on a survivor.
    #[inline]
    pub fn prefetch(&self, node: Node, old: Node) {
        prefetch(self.added.of(node));
        prefetch(self.removed.of(old));
    }

    /// The moves of the shortest way through an added word that has a row, or [`FAR`].
    #[inline]
    pub fn through_added(&self, a: Node, b: Node) -> u8 {
        self.added.through(a, b)
    }

    /// Whether every way of up to `moves` between two survivors keeps clear of the removed words.
    #[inline]
    pub fn is_clear(&self, a: Node, b: Node, moves: u8) -> bool {
        let old = self.old_node(a).zip(self.old_node(b));
        old.is_some_and(|(a, b)| self.removed.through(a, b) > moves)
    }

    /// Whether `a` is nearer than `b` to the removed word that lies most directly between them.
    pub fn is_nearer_to_removed(&self, a: Node, b: Node) -> bool {
        let Some((a, b)) = self.old_node(a).zip(self.old_node(b)) else { return false };
        let distances = zip(self.removed.of(a), self.removed.of(b));
        distances.min_by_key(|(a, b)| a.saturating_add(**b)).is_some_and(|(a, b)| a < b)
    }

    /// `old_moves` is the base's distance between the two words. It counts only if both are survivors.
    #[inline]
    pub fn effect(&self, a: Node, b: Node, old_moves: u8) -> Effect {
        let shortcut = self.through_added(a, b);
        match (self.old_node(a), self.old_node(b)) {
            (None, None) => Effect::Unknown,
            (None, _) | (_, None) if shortcut < FAR => Effect::Shortcut(shortcut),
            (Some(a), Some(b)) if old_moves <= MAX_KNOWN => match old_moves {
                _ if shortcut <= old_moves => Effect::Shortcut(shortcut),
                _ if self.removed.through(a, b) == old_moves => Effect::Blocked,
                _ => Effect::Unchanged,
            },
            _ => Effect::Unknown,
        }
    }

    /// The moves between two words, or [`FAR`] if only a search can tell.
    #[inline]
    pub fn moves(&self, a: Node, b: Node, old_moves: u8) -> u8 {
        match self.effect(a, b, old_moves) {
            Effect::Unchanged => old_moves,
            Effect::Shortcut(moves) => moves,
            Effect::Blocked | Effect::Unknown => FAR,
        }
    }
}

/// The nodes that the other graph lacks, and that have a neighbor that it has.
fn boundary(component: Component, others: &[Node]) -> Vec<Node> {
    let has_survivor = |nodes: &[Node]| nodes.iter().any(|&node| others[node] != ABSENT);
    let groups = 0..component.group_count() as u32;
    let groups = Vec::from_iter(groups.map(|group| has_survivor(component.members(group))));
    let changed = component.nodes().filter(|&node| others[node] == ABSENT);
    Vec::from_iter(changed.filter(|&node| {
        has_survivor(component.edges(node))
            || component.groups(node).iter().any(|&group| groups[group as usize])
    }))
}
