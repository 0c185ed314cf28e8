//! Makes puzzles to order.

use foldhash::HashSet;

use super::{
    best_first::BYTES_PER_NODE,
    picker::{Picked, Picker, PuzzleSpec},
};
use crate::engine::{Filter, Scratch, Solver, Word, WordId, search::Need};

impl Solver<'_> {
    /// Gives `write` each puzzle's solution, number of shortest ladders and effort, until that fails.
    /// Returns whether there were fewer than asked because the list has no more.
    pub async fn generate<E>(
        &mut self,
        spec: PuzzleSpec<'_>,
        mut write: impl FnMut(&[WordId], u64, u32) -> Result<(), E>,
    ) -> Result<bool, E> {
        let Self { searcher, filter, scratch: Scratch { search, dag, ladder, .. }, meter } = self;
        let (index, filter) = (searcher.index, filter.except([spec.end, None]));
        let used = Filter::resolve(index, spec.used_words, None, meter).await;
        let mut candidates = HashSet::from_iter(spec.end);
        let admit = |word: Result<Word, _>| candidates.extend(word.ok().and_then(Word::id));
        Word::find_all(index, spec.pick_from, meter, admit).await;
        let largest = index.graph.components().next().map_or(0, |largest| largest.len());
        meter.hold(used.memory() + 6 * candidates.capacity() + largest * BYTES_PER_NODE);
        let candidates = (spec.pick_from.len() > 0).then_some(candidates);
        let unused = used.except([spec.end, None]);
        let picker = Picker { index, filter, unused, candidates, spec };
        let Picked { puzzles, exhausted } = picker.pick(&mut search.bfs, meter).await;
        for (begin, end, effort) in puzzles {
            let ends = (Word::Listed(begin), end);
            let route = searcher.route(ends, filter, Need::Ladders, search, meter).await;
            dag.build(&route.expect("the picker joined this pair"), meter).await;
            let rarity = |id| index.words().rarity(id).into();
            dag.cheapest(|id| if picker.is_fair(id) { rarity(id) } else { u64::MAX }, ladder);
            write(ladder, dag.count(), effort)?;
        }
        Ok(exhausted)
    }
}
