//! Measures the graph that a list's words form.

use std::{cmp::Reverse, iter::successors};

use crate::{
    engine::{
        Node, Solver, WordId,
        bfs::{Bfs, BidirectionalBfs, MultiSourceBfs},
        index::Component,
    },
    scheduler::work::WorkMeter,
};

/// Bounds settle a real list's component in a few dozen searches. In a graph where every word looks
/// alike they settle one word per search, and after this many the rest go [`MultiSourceBfs::WIDTH`] at a time.
const SINGLE_SOURCE_ROUNDS: usize = 128;

/// What finding the longest ladder takes, beyond the scratch space.
const LONGEST_BYTES_PER_NODE: usize = MultiSourceBfs::BYTES_PER_NODE + size_of::<Candidate>();

/// The measures of a list's graph.
#[derive(Debug, Default, PartialEq)]
pub struct Analysis {
    pub words: u32,
    pub edges: u64,
    pub components: u32,
    pub isolated: u32,
    pub largest_component: u32,
    pub longest_ladder: Vec<WordId>,
}

impl Solver<'_> {
    /// Counts only the words of `letters` letters, if that is given. The filter does not apply.
    pub async fn analyze(&mut self, letters: Option<usize>, find_longest: bool) -> Analysis {
        let (index, meter) = (self.searcher.index, &mut self.meter);
        let BidirectionalBfs { from_begin: bfs, from_end: probe } = &mut self.scratch.search.bfs;
        let (mut analysis, mut counted) = (Analysis::default(), Vec::new());
        let largest = index.graph.components().next().filter(|_| find_longest);
        meter.hold(largest.map_or(0, Component::len) * LONGEST_BYTES_PER_NODE);
        for component in index.graph.components() {
            let allowed = |node| {
                letters.is_none_or(|letters| {
                    index.lexicon.letter_count(component.word(node)) == letters
                })
            };
            let subgraph = Subgraph { component, allowed };
            meter.spend(16 + component.len()).await;
            // A group's words are all of one length.
            let groups = (0..component.group_count() as u32).map(|group| component.members(group));
            let sizes = groups.filter(|members| allowed(members[0])).map(|it| it.len() as u64);
            analysis.edges += sizes.map(|size| size * (size - 1) / 2).sum::<u64>();

            // Leaving out the words of other lengths can break a component up.
            counted.clear();
            counted.resize(component.len(), false);
            for first in component.nodes().filter(|&node| allowed(node)) {
                if counted[first] {
                    continue;
                }
                subgraph.search_from(first, bfs, meter).await;
                let nodes = bfs.reached();
                for &node in nodes {
                    counted[node] = true;
                    let later = component.edges(node).iter().filter(|&&near| near > node);
                    analysis.edges += later.filter(|&&near| allowed(near)).count() as u64;
                }
                analysis.words += nodes.len() as u32;
                analysis.components += 1;
                analysis.isolated += u32::from(nodes.len() == 1);
                analysis.largest_component = analysis.largest_component.max(nodes.len() as u32);
                if find_longest && nodes.len() > analysis.longest_ladder.len() {
                    subgraph.lengthen(&mut analysis.longest_ladder, nodes, probe, meter).await;
                }
            }
        }
        analysis
    }
}

/// The words of a component that are being analyzed.
struct Subgraph<'a, F> {
    component: Component<'a>,
    allowed: F,
}

/// A word whose farthest word is between `lower` and `upper` moves away.
struct Candidate {
    node: Node,
    lower: u32,
    upper: u32,
}

impl<F: Fn(Node) -> bool> Subgraph<'_, F> {
    async fn search_from(&self, source: Node, bfs: &mut Bfs, meter: &mut WorkMeter) {
        bfs.start(self.component, &[source]);
        while !bfs.level().is_empty() {
            meter.spend(bfs.expand(self.component)).await;
            bfs.retain(&self.allowed);
        }
    }

    /// Replaces `longest` if two of these connected nodes are farther apart than its ends. Each
    /// search bounds how far every other word's farthest word is (Takes and Kosters, 2011).
    async fn lengthen(
        &self,
        longest: &mut Vec<WordId>,
        nodes: &[Node],
        bfs: &mut Bfs,
        meter: &mut WorkMeter,
    ) {
        let mut open: Vec<_> =
            nodes.iter().map(|&node| Candidate { node, lower: 0, upper: u32::MAX }).collect();
        let mut batch_bfs = MultiSourceBfs::default();
        for round in 0.. {
            // A batch crosses the whole component once for each move, so it needs short ladders.
            let batches_pay =
                longest.len() * self.component.len() < MultiSourceBfs::WIDTH / 4 * nodes.len();
            let next = match round % 2 {
                0 => open.iter().min_by_key(|candidate| Reverse(candidate.upper)),
                _ => open.iter().min_by_key(|candidate| candidate.lower),
            };
            let Some(mut source) = next.map(|candidate| candidate.node) else { return };
            if round >= SINGLE_SOURCE_ROUNDS && batches_pay {
                let batch = open.drain(open.len().saturating_sub(MultiSourceBfs::WIDTH)..);
                let batch = Vec::from_iter(batch.map(|candidate| candidate.node));
                source = self.most_eccentric(&batch, &mut batch_bfs, meter).await;
            }
            self.search_from(source, bfs, meter).await;
            let radius = bfs.radius();
            if radius as usize >= longest.len() {
                *longest = self.ladder_from_farthest(bfs);
            }
            open.retain_mut(|candidate| {
                let moves = bfs.depth_of(candidate.node).unwrap_or(0);
                candidate.lower = candidate.lower.max(moves).max(radius - moves);
                candidate.upper = candidate.upper.min(radius + moves);
                candidate.upper as usize >= longest.len()
            });
            meter.charge(4 * open.len());
        }
    }

    /// Of these sources, one whose farthest word is farthest.
    async fn most_eccentric(
        &self,
        sources: &[Node],
        batch_bfs: &mut MultiSourceBfs,
        meter: &mut WorkMeter,
    ) -> Node {
        batch_bfs.start(self.component, sources, &self.allowed);
        let mut last = None;
        while let Some(work) = batch_bfs.advance(self.component, |_, from| last = Some(from)) {
            meter.spend(work).await;
        }
        let mut remote = sources[0];
        last.unwrap_or_default().for_each(|source| remote = sources[source]);
        remote
    }

    fn ladder_from_farthest(&self, bfs: &Bfs) -> Vec<WordId> {
        let nearer = |&node: &Node| {
            let depth = bfs.depth_of(node)?.checked_sub(1)?;
            let mut neighbors = self.component.neighbor_lists(node).flatten().copied();
            neighbors.find(|&near| bfs.is_at(near, depth))
        };
        let nodes = successors(bfs.reached().last().copied(), nearer);
        nodes.map(|node| self.component.word(node)).collect()
    }
}
