//! Bidirectional Dijkstra search for the ladder of the most common words, however long.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashSet;

use crate::{
    engine::{Node, WordId, index::Component},
    scheduler::work::{HEAP_WORK, WorkMeter},
};

/// A path's sum of rarities, above 32 bits that count its words. Adding and comparing costs
/// therefore goes by rarity first and by length second. No path costs 0.
type Cost = u128;

/// A component whose words have rarities. `rarity` gives `None` for a word that is filtered out.
pub struct RatedGraph<'a, F> {
    pub component: Component<'a>,
    pub rarity: F,
}

impl<F: Fn(WordId) -> Option<u32>> RatedGraph<'_, F> {
    #[inline]
    fn cost(&self, node: Node) -> Option<Cost> {
        (self.rarity)(self.component.word(node)).map(|rarity| Cost::from(rarity) << 32 | 1)
    }
}

/// One direction of the search, in space that is reused.
///
/// Words have costs and moves do not, so the first path to reach a word is a cheapest one. No cost
/// is ever lowered, and only the first member of a group to be expanded need go through the group.
#[derive(Default)]
struct Dijkstra {
    /// The cost of the cheapest path to each node, both ends included; 0 until it is reached.
    costs: Vec<Cost>,
    reached: Vec<Node>,
    /// The nodes that wait to be expanded, each in the low 32 bits under its cost.
    heap: BinaryHeap<Reverse<u128>>,
    visited_groups: HashSet<u32>,
}

impl Dijkstra {
    fn start(&mut self, graph: &RatedGraph<impl Fn(WordId) -> Option<u32>>, sources: &[Node]) {
        self.reached.drain(..).for_each(|node| self.costs[node] = 0);
        if self.costs.len() < graph.component.len() {
            self.costs = vec![0; graph.component.len()];
        }
        self.heap.clear();
        self.visited_groups.clear();
        self.visit(graph, sources, 0);
    }

    /// Reaches those of `nodes` that are new from a path that costs `before`. Returns the work done.
    fn visit(
        &mut self,
        graph: &RatedGraph<impl Fn(WordId) -> Option<u32>>,
        nodes: &[Node],
        before: Cost,
    ) -> usize {
        let known = self.reached.len();
        for &node in nodes {
            if self.costs[node] == 0
                && let Some(cost) = graph.cost(node)
            {
                self.reached.push(node);
                self.costs[node] = before + cost;
                self.heap.push(Reverse((before + cost) << 32 | u128::from(node.0)));
            }
        }
        2 * nodes.len() + HEAP_WORK * (self.reached.len() - known)
    }

    /// The cost of the cheapest node that waits.
    fn radius(&self) -> Option<Cost> {
        self.heap.peek().map(|entry| entry.0 >> 32)
    }

    fn pop(&mut self) -> Option<Node> {
        self.heap.pop().map(|entry| Node(entry.0 as u32))
    }

    /// Reaches a node's neighbors, and returns the work done.
    fn expand(&mut self, graph: &RatedGraph<impl Fn(WordId) -> Option<u32>>, node: Node) -> usize {
        let (component, cost) = (graph.component, self.costs[node]);
        let mut work = HEAP_WORK + self.visit(graph, component.edges(node), cost);
        for &group in component.groups(node) {
            if self.visited_groups.insert(group) {
                work += self.visit(graph, component.members(group), cost);
            }
        }
        work
    }
}

/// Two searches that grow towards each other, the one with the smaller heap first.
#[derive(Default)]
pub struct BidirectionalDijkstra {
    from_begin: Dijkstra,
    from_end: Dijkstra,
}

impl BidirectionalDijkstra {
    /// Each side keeps a node's cost, and at worst has it in `reached` and in the heap.
    const BYTES_PER_NODE: usize = 2 * (16 + 4 + 16);

    /// About the most bytes that it holds.
    pub fn memory(&self) -> usize {
        self.from_end.costs.len() * Self::BYTES_PER_NODE
    }

    /// Puts in `ladder` the path from one of `starts`, which are in order, to `end` whose rarities
    /// have the least sum. Of several it takes a shortest, and of those the alphabetically first.
    pub async fn search(
        &mut self,
        graph: &RatedGraph<'_, impl Fn(WordId) -> Option<u32>>,
        (starts, end): (&[Node], Node),
        ladder: &mut Vec<WordId>,
        meter: &mut WorkMeter,
    ) -> Option<()> {
        meter.hold((graph.component.len() * Self::BYTES_PER_NODE).saturating_sub(self.memory()));
        self.from_begin.start(graph, starts);
        self.from_end.start(graph, &[end]);
        meter.charge(HEAP_WORK * starts.len());
        let best = self.meet(graph, end, meter).await?;

        // The search from the end goes on to the starts, along cheapest paths only.
        while let Some(node) = self.from_end.pop() {
            let is_on_best = self.cost_through(graph, node) == Some(best);
            let work = if is_on_best { self.from_end.expand(graph, node) } else { HEAP_WORK };
            meter.spend(work).await;
        }

        let first_at = |nodes: &[Node], cost| {
            nodes.iter().copied().find(|&node| self.from_end.costs[node] == cost)
        };
        ladder.clear();
        let (mut node, mut rest) = (first_at(starts, best)?, best);
        loop {
            ladder.push(graph.component.word(node));
            if node == end {
                return Some(());
            }
            rest -= graph.cost(node)?;
            let lists = graph.component.neighbor_lists(node);
            node = lists.filter_map(|nodes| first_at(nodes, rest)).min()?;
        }
    }

    /// Returns the least cost of a path. It stops only when the two radii pass that cost, so that
    /// one side or the other has followed every move of every cheapest path.
    async fn meet(
        &mut self,
        graph: &RatedGraph<'_, impl Fn(WordId) -> Option<u32>>,
        end: Node,
        meter: &mut WorkMeter,
    ) -> Option<Cost> {
        let mut best = self.cost_through(graph, end);
        while let (Some(a), Some(b)) = (self.from_begin.radius(), self.from_end.radius())
            && best.is_none_or(|best| a + b <= best)
        {
            let Self { from_begin, from_end } = self;
            let (near, far) = if from_begin.heap.len() < from_end.heap.len() {
                (from_begin, from_end)
            } else {
                (from_end, from_begin)
            };
            let (known, node) = (near.reached.len(), near.pop()?);
            let work = near.expand(graph, node);
            let rests = near.reached[known..].iter().map(|&next| far.costs[next]);
            let met = rests.filter(|&rest| rest > 0).map(|rest| near.costs[node] + rest);
            best = met.chain(best).min();
            meter.spend(work).await;
        }
        best
    }

    /// The cost of the cheapest path through a node, if both sides have reached it.
    fn cost_through(
        &self,
        graph: &RatedGraph<impl Fn(WordId) -> Option<u32>>,
        node: Node,
    ) -> Option<Cost> {
        match (self.from_begin.costs[node], self.from_end.costs[node]) {
            (0, _) | (_, 0) => None,
            (before, after) => Some(before + after - graph.cost(node)?),
        }
    }
}
