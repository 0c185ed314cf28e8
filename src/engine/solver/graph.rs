//! Lists a graph's words, components and edges a part at a time, so that no edge list is ever whole.

use super::Solver;
use crate::engine::{Node, WordId, index::Index};

/// Stands for a word of another length, or for a component that is not known yet.
const NONE: u32 = u32::MAX;

/// Numbers the words of a graph from 0, alphabetically.
pub enum Numbering {
    /// Every word of the list, whose id is its number. This takes no memory.
    Whole,
    OneLength {
        letters: usize,
        /// Each word's number, indexed by its id.
        numbers: Vec<u32>,
        /// Each numbered word's component. Leaving out the other lengths can break one up.
        components: Vec<u32>,
    },
}

impl Numbering {
    /// The memory that [`Solver::number_words`] will take.
    pub fn bytes(index: &Index, letters: Option<usize>) -> usize {
        let entries = |letters| index.words().len() + index.lexicon.with_letters(letters).len();
        letters.map_or(0, entries) * size_of::<u32>()
    }

    pub fn len(&self, index: &Index) -> u32 {
        match self {
            Self::Whole => index.words().len() as u32,
            Self::OneLength { components, .. } => components.len() as u32,
        }
    }

    pub fn word(&self, index: &Index, number: u32) -> WordId {
        match *self {
            Self::Whole => WordId(number),
            Self::OneLength { letters, .. } => index.lexicon.with_letters(letters)[number as usize],
        }
    }

    /// The number of the first word in this word's component.
    pub fn component(&self, index: &Index, number: u32) -> u32 {
        let graph = &index.graph;
        match self {
            Self::Whole => graph.component(graph.place(WordId(number)).component).word(Node(0)).0,
            Self::OneLength { components, .. } => components[number as usize],
        }
    }

    #[inline]
    fn number(&self, id: WordId) -> u32 {
        match self {
            Self::Whole => id.0,
            Self::OneLength { numbers, .. } => numbers[id],
        }
    }
}

/// A run of edges in order of source and then target, each from the lower number to the higher.
#[derive(Default)]
pub struct Edges {
    pub sources: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Edges {
    pub fn last(&self) -> Option<(u32, u32)> {
        self.sources.last().copied().zip(self.targets.last().copied())
    }
}

impl Solver<'_> {
    /// Numbers only the words of `letters` letters, if that is given. The filter does not apply.
    pub async fn number_words(&mut self, letters: Option<usize>) -> Numbering {
        let Some(letters) = letters else { return Numbering::Whole };
        let (index, bfs) = (self.searcher.index, &mut self.scratch.search.bfs.from_begin);
        let ids = index.lexicon.with_letters(letters);
        self.meter.spend(index.words().len()).await;
        let (mut numbers, mut components) =
            (vec![NONE; index.words().len()], vec![NONE; ids.len()]);
        (0..).zip(ids).for_each(|(number, &id)| numbers[id] = number);
        for (first, &id) in ids.iter().enumerate() {
            if components[first] != NONE {
                continue;
            }
            let place = index.graph.place(id);
            let component = index.graph.component(place.component);
            bfs.start(component, &[place.node]);
            while !bfs.level().is_empty() {
                self.meter.spend(16 + bfs.expand(component)).await;
                bfs.retain(|node| numbers[component.word(node)] != NONE);
            }
            for &node in bfs.reached() {
                components[numbers[component.word(node)] as usize] = first as u32;
            }
        }
        Numbering::OneLength { letters, numbers, components }
    }

    /// The `count` edges that follow `after`, or the first ones. There are fewer only at the end.
    pub async fn edges(
        &mut self,
        numbering: &Numbering,
        after: Option<(u32, u32)>,
        count: usize,
    ) -> Edges {
        let (index, mut edges) = (self.searcher.index, Edges::default());
        let (first_source, last_target) = after.unwrap_or_default();
        for source in first_source..numbering.len(index) {
            let place = index.graph.place(numbering.word(index, source));
            let component = index.graph.component(place.component);
            let floor =
                numbering.word(index, if source == first_source { last_target } else { source });
            let start = edges.targets.len();
            for nodes in component.neighbor_lists(place.node) {
                let higher = &nodes[nodes.partition_point(|&node| component.word(node) <= floor)..];
                let numbers = higher.iter().map(|&node| numbering.number(component.word(node)));
                edges.targets.extend(numbers.filter(|&number| number != NONE).take(count - start));
                // Each list is in order, and the stable sort merges two such runs in one pass.
                edges.targets[start..].sort();
                self.meter.spend(32 + 2 * (edges.targets.len() - start)).await;
                edges.targets.truncate(count);
            }
            edges.sources.resize(edges.targets.len(), source);
            if edges.targets.len() == count {
                break;
            }
        }
        edges
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use crate::{
        engine::testing::{Fixture, Sample},
        scheduler::work::finish,
    };

    #[test]
    fn the_graph_is_the_references_however_it_is_cut_into_parts() {
        for (seed, letters) in
            (0..40).flat_map(|seed| [None, Some(2), Some(3)].map(|it| (seed, it)))
        {
            let Sample { index, reference, mut random, .. } = Sample::new(seed);
            let (words, left_out): (Vec<_>, Vec<_>) = (reference.rarities.keys().cloned())
                .partition(|word| letters.is_none_or(|n| reference.letters(word).len() == n));
            let (mut expected, left_out) = (Vec::new(), left_out.into_iter().collect());
            let number = |word: &String| words.binary_search(word).ok().map(|at| at as u32);
            let mut fixture = Fixture::cold(&index);
            let mut solver = fixture.solver(&Default::default());
            let numbering = finish(solver.number_words(letters));
            assert_eq!(numbering.len(&index) as usize, words.len());
            for (source, word) in (0..).zip(&words) {
                assert_eq!(index.words().word(numbering.word(&index, source)), word);
                if source % 4 == 0 {
                    let first = reference.lengths_from(word, &left_out).into_keys().next().unwrap();
                    assert_eq!(
                        Some(numbering.component(&index, source)),
                        number(&first),
                        "seed {seed}"
                    );
                }
                let targets =
                    reference.neighbors(word).into_iter().filter_map(|near| number(&near));
                expected.extend(targets.filter(|&it| it > source).map(|target| (source, target)));
            }

            let mut edges = Vec::new();
            loop {
                let (count, left) = (random.usize(1..60), expected.len() - edges.len());
                let part = finish(solver.edges(&numbering, edges.last().copied(), count));
                assert_eq!(part.targets.len(), count.min(left), "seed {seed}");
                edges.extend(iter::zip(part.sources, part.targets));
                if count > left {
                    break;
                }
            }
            assert_eq!(edges, expected, "seed {seed}, {letters:?} letters");
        }
    }
}
