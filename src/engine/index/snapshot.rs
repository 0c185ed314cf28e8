//! One component's graph and words, apart from the list that had them.

use sha2::{Digest, Sha256};

use super::{Component, Index, csr::Csr, graph::OwnedComponent};
use crate::engine::Node;

/// A copy of a component. Distances are built from one, so that they keep no replaced list in
/// memory, and they keep it, so that they can be patched.
pub struct Snapshot {
    graph: OwnedComponent,
    words: Csr<u8>,
    /// The digest of the list's rules, which decide the edges between any two words.
    rules: [u8; 32],
    bytes: usize,
}

impl Snapshot {
    /// About the size of one of this component.
    pub fn bytes(index: &Index, component: Component) -> usize {
        let text =
            component.nodes().map(|node| 4 + index.words().bytes(component.word(node)).len());
        component.copy_bytes() + text.sum::<usize>()
    }

    pub fn take(index: &Index, component: Component) -> Self {
        let words = component.nodes().map(|node| index.words().bytes(component.word(node)));
        Self {
            graph: component.copy(),
            words: Csr::from_rows(words),
            rules: Sha256::digest(index.words().rules().canonical()).into(),
            bytes: Self::bytes(index, component),
        }
    }

    pub fn memory(&self) -> usize {
        self.bytes
    }

    /// It belongs to no list, so the id of each of its words is that word's node.
    #[inline]
    pub fn component(&self) -> Component<'_> {
        self.graph.component()
    }

    pub fn word(&self, node: Node) -> &[u8] {
        self.words.row(node.index())
    }

    /// Each word that both have under the same rules, in order, as its node here and its node there.
    pub fn shared_words(&self, other: &Self) -> impl Iterator<Item = (Node, Node)> {
        let (ours, theirs) = (&self.words, &other.words);
        let mut at = if self.rules == other.rules { 0 } else { theirs.len() };
        Node::up_to(ours.len()).filter_map(move |node| {
            let word = ours.row(node.index());
            at = (at..theirs.len()).find(|&at| theirs.row(at) >= word).unwrap_or(theirs.len());
            (at < theirs.len() && theirs.row(at) == word).then_some((node, Node(at as u32)))
        })
    }
}
