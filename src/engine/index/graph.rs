//! The graph of moves, as one flat adjacency array for each connected component.

use std::{cmp::Reverse, sync::Arc};

use super::csr::{Csr, CsrView, PADDING};
use crate::{
    engine::{Node, WordId},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// A pattern with more words than this stays a group, which a search visits once, because its
/// edges would grow with the square. Latin and Cyrillic alphabets stay under it in practice.
pub const MAX_CLIQUE: usize = 32;

/// Where a word is in the graph.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Components are numbered from the largest down.
    pub component: u32,
    pub node: Node,
}

/// The cliques of one component that are too large to keep as edges.
#[derive(Clone)]
pub(super) struct Groups {
    pub of_node: Csr<u32>,
    pub members: Csr<Node>,
}

/// The words of a list and the moves between them, divided into connected components.
pub struct Graph {
    pub(super) places: Vec<Place>,
    /// A row for each component. Of two that are equally large, the one with the first word is first.
    pub(super) words: Csr<WordId>,
    /// A row for each item of `words`.
    pub(super) edges: Csr<Node>,
    /// By component, as far as the last one that has any.
    pub(super) groups: Vec<Option<Groups>>,
}

/// One connected component. Each neighbor of a node is in its `edges` or in one of its `groups`,
/// never both, and each list of nodes is in alphabetical order.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    words: &'a [WordId],
    edges: CsrView<'a, Node>,
    groups: Option<&'a Groups>,
}

impl<'a> Component<'a> {
    pub fn len(self) -> usize {
        self.words.len()
    }

    pub fn nodes(self) -> impl ExactSizeIterator<Item = Node> + Clone {
        Node::up_to(self.len())
    }

    #[inline]
    pub fn word(self, node: Node) -> WordId {
        self.words[node]
    }

    #[inline]
    pub fn edges(self, node: Node) -> &'a [Node] {
        self.edges.row(node.index())
    }

    /// The number of a node's edges, and the first of them followed by other nodes' or by zeros.
    #[inline]
    pub fn padded_edges(self, node: Node) -> (usize, &'a [Node; PADDING]) {
        self.edges.padded(node.index())
    }

    #[inline]
    pub fn groups(self, node: Node) -> &'a [u32] {
        self.groups.map_or(&[], |groups| groups.of_node.row(node.index()))
    }

    pub fn group_count(self) -> usize {
        self.groups.map_or(0, |groups| groups.members.len())
    }

    pub fn members(self, group: u32) -> &'a [Node] {
        self.groups.map_or(&[], |groups| groups.members.row(group as usize))
    }

    /// A node's edges, then the members of each of its groups, which include the node.
    pub fn neighbor_lists(self, node: Node) -> impl Iterator<Item = &'a [Node]> {
        [self.edges(node)]
            .into_iter()
            .chain(self.groups(node).iter().map(move |&group| self.members(group)))
    }

    /// The number of a node's neighbors.
    pub fn degree(self, node: Node) -> usize {
        self.neighbor_lists(node).map(<[_]>::len).sum::<usize>() - self.groups(node).len()
    }

    /// The lists of nodes that make up the graph: each node's edges, then each group's members.
    pub(super) fn adjacency(self) -> impl Iterator<Item = &'a [Node]> {
        let groups = (0..self.group_count() as u32).map(move |group| self.members(group));
        self.nodes().map(move |node| self.edges(node)).chain(groups)
    }

    /// About the size of a [`Component::copy`].
    pub(super) fn copy_bytes(self) -> usize {
        let in_groups = self.adjacency().skip(self.len()).map(size_of_val).sum::<usize>();
        12 * self.len() + self.adjacency().map(size_of_val).sum::<usize>() + in_groups
    }

    pub(super) fn copy(self) -> OwnedComponent {
        let edges = Csr::from_rows(self.nodes().map(|node| self.edges(node)));
        let words = WordId::up_to(self.len()).collect();
        OwnedComponent { words, edges, groups: self.groups.cloned() }
    }
}

/// A component that does not depend on its list's graph.
pub struct OwnedComponent {
    words: Vec<WordId>,
    edges: Csr<Node>,
    groups: Option<Groups>,
}

impl OwnedComponent {
    #[inline]
    pub fn component(&self) -> Component<'_> {
        Component { words: &self.words, edges: self.edges.view(0), groups: self.groups.as_ref() }
    }
}

impl Graph {
    /// `cliques` and `pairs` must not join any two words twice.
    pub fn build(
        word_count: usize,
        cliques: &[&[WordId]],
        pairs: &[[WordId; 2]],
        budget: &Arc<Budget>,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let cliques = || cliques.iter().copied().chain(pairs.iter().map(|pair| &pair[..]));
        let mut places = lease.filled(Place::default(), word_count)?;
        let count = number_components(cliques(), &mut places, &mut budget.lease(0)?)?;
        cancel.check()?;
        let words = Csr::build(count, lease, |rows| {
            for (id, place) in WordId::up_to(word_count).zip(&places) {
                rows.push(place.component as usize, id);
            }
        })?;

        let mut edges = Csr::build(word_count, lease, |rows| {
            let mut nodes = [Node(0); MAX_CLIQUE];
            for clique in cliques().filter(|clique| clique.len() <= MAX_CLIQUE) {
                let first = words.start(places[clique[0]].component as usize);
                let nodes = &mut nodes[..clique.len()];
                nodes.iter_mut().zip(clique).for_each(|(node, &id)| *node = places[id].node);
                for &from in &*nodes {
                    nodes
                        .iter()
                        .filter(|&&to| to != from)
                        .for_each(|&to| rows.push(first + from.index(), to));
                }
            }
        })?;
        cancel.check()?;
        edges.sort_each();

        let component_of = |clique: &[WordId]| places[clique[0]].component as usize;
        let mut large: Vec<_> = cliques().filter(|clique| clique.len() > MAX_CLIQUE).collect();
        large.sort_unstable_by_key(|&clique| (component_of(clique), clique));
        let mut groups = Vec::new();
        for cliques in large.chunk_by(|a, b| component_of(a) == component_of(b)) {
            let component = component_of(cliques[0]);
            let memberships = || {
                let places = &places;
                (0..).zip(cliques).flat_map(move |(group, ids)| {
                    ids.iter().map(move |&id| (group, places[id].node))
                })
            };
            let of_node = Csr::build(words.row(component).len(), lease, |rows| {
                memberships().for_each(|(group, node)| rows.push(node.index(), group));
            })?;
            let members = Csr::build(cliques.len(), lease, |rows| {
                memberships().for_each(|(group, node)| rows.push(group as usize, node));
            })?;
            groups.resize_with(component, || None);
            groups.push(Some(Groups { of_node, members }));
        }
        Ok(Self { places, words, edges, groups })
    }

    #[inline]
    pub fn place(&self, id: WordId) -> Place {
        self.places[id]
    }

    #[inline]
    pub fn component(&self, number: u32) -> Component<'_> {
        Component {
            words: self.words.row(number as usize),
            edges: self.edges.view(self.words.start(number as usize)),
            groups: self.groups.get(number as usize).and_then(Option::as_ref),
        }
    }

    /// From the largest down.
    pub fn components(&self) -> impl Iterator<Item = Component<'_>> {
        (0..self.words.len() as u32).map(|number| self.component(number))
    }
}

/// Fills in every word's place by union-find, and returns the number of components.
fn number_components<'a>(
    cliques: impl Iterator<Item = &'a [WordId]>,
    places: &mut [Place],
    lease: &mut Lease,
) -> Result<usize, Interrupted> {
    fn root(parents: &mut [u32], mut id: u32) -> u32 {
        while parents[id as usize] != id {
            parents[id as usize] = parents[parents[id as usize] as usize];
            id = parents[id as usize];
        }
        id
    }
    let ids = 0..places.len() as u32;
    lease.grow(3 * places.len() * size_of::<u32>())?;
    let mut parents: Vec<u32> = ids.clone().collect();
    for pair in cliques.flat_map(|clique| clique.windows(2)) {
        let (a, b) = (root(&mut parents, pair[0].0), root(&mut parents, pair[1].0));
        parents[a.max(b) as usize] = a.min(b);
    }
    let mut sizes = vec![0_u32; places.len()];
    for id in ids.clone() {
        let root = root(&mut parents, id) as usize;
        parents[id as usize] = root as u32;
        places[id as usize].node = Node(sizes[root]);
        sizes[root] += 1;
    }
    let mut roots: Vec<u32> = ids.filter(|&id| sizes[id as usize] > 0).collect();
    roots.sort_by_key(|&root| Reverse(sizes[root as usize]));
    for (number, &root) in (0..).zip(&roots) {
        places[root as usize].component = number;
    }
    for (id, &root) in parents.iter().enumerate() {
        places[id].component = places[root as usize].component;
    }
    Ok(roots.len())
}
