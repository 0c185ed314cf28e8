//! The directed acyclic graph of all shortest ladders. They can be too many to list, but each word
//! is in the graph once, so counting and choosing take one pass from the end back.

use std::ops::Range;

use foldhash::HashMap;

use super::Route;
use crate::{
    engine::{Node, WordId},
    scheduler::work::WorkMeter,
};

/// Counts stop at the largest integer that every language holds exactly.
const MAX_COUNT: u64 = (1 << 53) - 1;

/// A word on some shortest ladder.
struct Vertex {
    word: WordId,
    /// Where this word's next words are in `LadderDag::exits`. Only the end has none.
    exits: Range<usize>,
}

/// The graph of the shortest ladders of one [`Route`].
///
/// The words that can come next are kept in alphabetical *runs* of vertices. A word has one
/// run for its edges and shares one with each of its groups, so a large group is stored once.
#[derive(Default)]
pub struct LadderDag {
    /// The vertices in the order of their distance from the starts.
    vertices: Vec<Vertex>,
    exits: Vec<u32>,
    /// Each run is a part of `successors`. The first run holds the starts.
    runs: Vec<Range<usize>>,
    successors: Vec<u32>,
    /// While building: each node's vertex, and each vertex's node.
    vertex_of: HashMap<Node, u32>,
    nodes: Vec<Node>,
    /// While building: the run of each group that the current distance has gone through.
    run_of: HashMap<u32, u32>,
    /// For each vertex and each run, the result of the last [`LadderDag::fold`].
    vertex_values: Vec<u64>,
    run_values: Vec<Option<u64>>,
}

impl LadderDag {
    pub async fn build(&mut self, route: &Route<'_>, meter: &mut WorkMeter) {
        self.vertices.clear();
        self.exits.clear();
        self.runs.clear();
        self.successors.clear();
        self.nodes.clear();
        self.vertex_of.clear();
        self.add_run(route, route.starts, route.moves, meter);
        let mut level = 0..self.vertices.len();
        for moves in (0..route.moves).rev() {
            let held = self.memory();
            self.run_of.clear();
            for vertex in level.clone() {
                let (node, first_exit) = (self.nodes[vertex], self.exits.len());
                let own = self.add_run(route, route.component.edges(node), moves, meter);
                self.exits.push(own);
                for &group in route.component.groups(node) {
                    let known = self.run_of.get(&group).copied();
                    let shared = known.unwrap_or_else(|| {
                        self.add_run(route, route.component.members(group), moves, meter)
                    });
                    self.run_of.insert(group, shared);
                    self.exits.push(shared);
                }
                self.vertices[vertex].exits = first_exit..self.exits.len();
                meter.spend(16).await;
            }
            meter.hold(self.memory().saturating_sub(held));
            level = level.end..self.vertices.len();
        }
    }

    /// Roughly the bytes that it holds. A vertex has an item in each of its other collections.
    pub fn memory(&self) -> usize {
        100 * self.vertices.capacity() + size_of::<u32>() * self.successors.capacity()
    }

    fn add_run(
        &mut self,
        route: &Route,
        candidates: &[Node],
        moves: u32,
        meter: &mut WorkMeter,
    ) -> u32 {
        let first = self.successors.len();
        for &node in candidates.iter().filter(|&&node| route.distances.is_at(node, moves)) {
            self.successors.push(*self.vertex_of.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                self.vertices.push(Vertex { word: route.component.word(node), exits: 0..0 });
                self.vertices.len() as u32 - 1
            }));
        }
        meter.charge(candidates.len() * route.distances.cost());
        self.runs.push(first..self.successors.len());
        self.runs.len() as u32 - 1
    }

    fn successors(&self, run: u32) -> &[u32] {
        &self.successors[self.runs[run as usize].clone()]
    }

    /// The runs that follow a vertex, or that start a ladder.
    fn exits(&self, vertex: Option<u32>) -> &[u32] {
        vertex.map_or(&[0], |vertex| &self.exits[self.vertices[vertex as usize].exits.clone()])
    }

    /// Gives each vertex `value(word, merged values of the vertices after it)`; the end has none after
    /// it. Returns the merged values of the starts. `zero` changes nothing in a merge.
    fn fold(
        &mut self,
        zero: u64,
        merge: impl Fn(u64, u64) -> u64,
        value: impl Fn(WordId, Option<u64>) -> u64,
    ) -> u64 {
        let (mut vertices, mut runs) =
            (std::mem::take(&mut self.vertex_values), std::mem::take(&mut self.run_values));
        vertices.resize(self.vertices.len(), 0);
        runs.clear();
        runs.resize(self.runs.len(), None);
        let mut after = |vertex: Option<u32>, vertices: &[u64]| {
            let of_run = |&run: &u32| {
                let values = self.successors(run).iter().map(|&next| vertices[next as usize]);
                *runs[run as usize].get_or_insert_with(|| values.fold(zero, &merge))
            };
            self.exits(vertex).iter().map(of_run).reduce(&merge)
        };
        for (at, vertex) in self.vertices.iter().enumerate().rev() {
            vertices[at] = value(vertex.word, after(Some(at as u32), &vertices));
        }
        let total = after(None, &vertices).unwrap_or(zero);
        (self.vertex_values, self.run_values) = (vertices, runs);
        total
    }

    pub fn count(&mut self) -> u64 {
        self.fold(0, |a, b| (a + b).min(MAX_COUNT), |_, after| after.unwrap_or(1))
    }

    /// Puts in `ladder` the alphabetically first of those whose words' costs have the least sum.
    pub fn cheapest(&mut self, cost: impl Fn(WordId) -> u64, ladder: &mut Vec<WordId>) {
        self.fold(u64::MAX, u64::min, |word, after| cost(word).saturating_add(after.unwrap_or(0)));
        ladder.clear();
        let mut at = None;
        loop {
            let next = self.exits(at).iter().flat_map(|&run| self.successors(run)).copied();
            at = next.min_by_key(|&vertex| {
                (self.vertex_values[vertex as usize], self.vertices[vertex as usize].word)
            });
            let Some(vertex) = at else { return };
            ladder.push(self.vertices[vertex as usize].word);
        }
    }

    /// After [`LadderDag::cheapest`], the words that reach the end at a cost under `u64::MAX`.
    pub fn words_with_finite_cost(&self) -> impl Iterator<Item = WordId> {
        let costs = self.vertices.iter().zip(&self.vertex_values);
        costs.filter(|&(_, &cost)| cost < u64::MAX).map(|(vertex, _)| vertex.word)
    }

    /// The ladders in alphabetical order, each made only when it is asked for.
    pub fn paths(&self) -> DagPaths<'_> {
        DagPaths { dag: self, vertices: Vec::new(), words: Vec::new() }
    }

    /// The first vertex after `vertex` whose word comes later than `than`.
    fn next(&self, vertex: Option<u32>, than: Option<WordId>) -> Option<u32> {
        let word = |vertex: &u32| self.vertices[*vertex as usize].word;
        let later = self.exits(vertex).iter().filter_map(|&run| {
            let successors = self.successors(run);
            successors.get(successors.partition_point(|successor| Some(word(successor)) <= than))
        });
        later.copied().min_by_key(word)
    }
}

/// A cursor over the ladders of a [`LadderDag`].
pub struct DagPaths<'a> {
    dag: &'a LadderDag,
    vertices: Vec<u32>,
    words: Vec<WordId>,
}

impl DagPaths<'_> {
    /// The listed words of the next ladder. After `None` it starts again.
    pub fn next(&mut self) -> Option<&[WordId]> {
        let mut next = if self.vertices.is_empty() { self.dag.next(None, None) } else { None };
        while next.is_none() {
            self.vertices.pop()?;
            next = self.dag.next(self.vertices.last().copied(), self.words.pop());
        }
        while let Some(vertex) = next {
            self.vertices.push(vertex);
            self.words.push(self.dag.vertices[vertex as usize].word);
            next = self.dag.next(Some(vertex), None);
        }
        Some(&self.words)
    }
}
