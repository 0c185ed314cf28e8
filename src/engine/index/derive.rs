//! Makes the index of a new version from the old index and the difference.
//!
//! What the difference does not reach is copied under the new ids. The code that builds a fresh
//! index then runs on the rest: on the added words and their neighbors for patterns, and on the
//! components that gained or lost a word for the graph.

use std::sync::Arc;

use super::{
    Graph, HashSeed, Index, Lexicon, difference::Difference, drop_pairs, patterns::Patterns,
    splice::Source,
};
use crate::{
    engine::{WordId, word::WordSet},
    memory::{Budget, Lease},
    scheduler::work::{CancelFlag, Interrupted},
};

/// The added words' neighbors may take this much work for each byte of the list, which is about a
/// quarter of the time of a fresh index.
const WORK_PER_BYTE: u64 = 16;

impl Index {
    /// Gives the same index as [`Index::build`], and far sooner if `words` are mostly this one's.
    pub fn derive(
        &self,
        words: WordSet,
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        // Copying from a list that is far larger takes longer than building.
        if self.words().len() > 2 * words.len() {
            return Self::build(words, HashSeed::random(), budget, cancel);
        }
        self.derive_within(WORK_PER_BYTE * words.size().bytes as u64, words, budget, cancel)
    }

    /// Builds afresh if the rules differ, or if the [`Difference`] takes more than `max_work`.
    pub(super) fn derive_within(
        &self,
        max_work: u64,
        words: WordSet,
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<Self, Interrupted> {
        let (mut lease, mut temporary) = (budget.lease(0)?, budget.lease(0)?);
        let Some(difference) = Difference::between(self, &words, max_work, &mut temporary, cancel)?
        else {
            drop(temporary);
            return Self::build(words, HashSeed::random(), budget, cancel);
        };
        let lexicon = self.lexicon.derive(words, &difference, &mut lease, cancel)?;
        let patterns = self.patterns.derive(&lexicon, &difference, budget, &mut lease, cancel)?;

        let changed = self.changed_components(&difference);
        let mut part = Part::new(self, &changed, &difference, &lexicon, &mut temporary)?;
        part.find_drop_pairs(self, &changed, &difference, &lexicon, &mut temporary, cancel)?;
        let part_graph = part.graph(&patterns, budget, &mut temporary, cancel)?;
        let kept_id = |id| difference.new_id(id).expect("an unchanged component loses no word");
        let (kept, rebuilt): (Source, Source) =
            ((&self.graph, &kept_id), (&part_graph, &|id| part.ids[id]));
        let graph = Graph::splice(kept, &changed, rebuilt, &mut lease)?;
        Ok(Self { lexicon, patterns, graph, lease })
    }

    /// The numbers of the components that lose a word or gain an edge, in order.
    fn changed_components(&self, difference: &Difference) -> Vec<u32> {
        let words = difference.removed.iter().chain(&difference.neighbors);
        let mut numbers = Vec::from_iter(words.map(|&id| self.graph.place(id).component));
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

/// The added words and the survivors of the changed components, which no edge joins to any other word.
struct Part {
    /// Their new ids in order. A word's position here is its id in the part's own graph.
    ids: Vec<WordId>,
    /// By new id, one more than that position, or 0 for a word outside the part.
    positions: Vec<u32>,
    /// The pairs that dropping a letter joins, by their ids in the part.
    pairs: Vec<[WordId; 2]>,
}

impl Part {
    fn new(
        old: &Index,
        changed: &[u32],
        difference: &Difference,
        lexicon: &Lexicon,
        lease: &mut Lease,
    ) -> Result<Self, Interrupted> {
        let mut ids = Vec::new();
        lease.reserve(&mut ids, difference.added.len())?;
        ids.extend(&difference.added);
        for component in changed.iter().map(|&number| old.graph.component(number)) {
            lease.reserve(&mut ids, component.len())?;
            ids.extend(component.nodes().filter_map(|it| difference.new_id(component.word(it))));
        }
        // The ids are a few sorted runs, which this sort merges.
        ids.sort();
        let mut positions = lease.filled(0, lexicon.words.len())?;
        (1..).zip(&ids).for_each(|(position, &id)| positions[id] = position);
        Ok(Self { ids, positions, pairs: Vec::new() })
    }

    #[inline]
    fn own_id(&self, id: WordId) -> Option<WordId> {
        self.positions[id].checked_sub(1).map(WordId)
    }

    /// Takes the pairs between survivors from the old graph, and looks up those of the added words.
    fn find_drop_pairs(
        &mut self,
        old: &Index,
        changed: &[u32],
        difference: &Difference,
        lexicon: &Lexicon,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<(), Interrupted> {
        if !lexicon.words.rules().add_or_drop_letter {
            return Ok(());
        }
        let near = difference.neighborhood();
        let mut pairs = drop_pairs(lexicon, [&near[..]], old.patterns.seed, lease, cancel)?;
        pairs.retain(|pair| pair.iter().any(|&id| difference.is_added(id)));
        for component in changed.iter().map(|&number| old.graph.component(number)) {
            for node in component.nodes() {
                let longer = component.word(node);
                lease.reserve(&mut pairs, component.edges(node).len())?;
                for other in component.edges(node).iter().map(|&other| component.word(other)) {
                    if old.lexicon.letter_count(other) < old.lexicon.letter_count(longer) {
                        let ids = difference.new_id(longer).zip(difference.new_id(other));
                        pairs.extend(ids.map(<[WordId; 2]>::from));
                    }
                }
            }
        }
        for id in pairs.as_flattened_mut() {
            *id = self.own_id(*id).expect("no edge leaves the part");
        }
        self.pairs = pairs;
        Ok(())
    }

    fn graph(
        &self,
        patterns: &Patterns,
        budget: &Arc<Budget>,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Graph, Interrupted> {
        let (mut members, mut sizes) = (Vec::new(), Vec::new());
        for clique in patterns.cliques().filter(|clique| self.own_id(clique[0]).is_some()) {
            lease.reserve(&mut members, clique.len())?;
            lease.reserve(&mut sizes, 1)?;
            members.extend(clique.iter().filter_map(|&id| self.own_id(id)));
            sizes.push(clique.len() as u32);
        }
        lease.grow(sizes.len() * size_of::<&[WordId]>())?;
        let mut rest = &members[..];
        let cliques = Vec::from_iter(sizes.iter().filter_map(|&it| rest.split_off(..it as usize)));
        Graph::build(self.ids.len(), &cliques, &self.pairs, budget, lease, cancel)
    }
}
