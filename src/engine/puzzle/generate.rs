//! Makes puzzles to order.

use super::picker::{Picked, Picker, PuzzleSpec};
use crate::engine::{Filter, Scratch, Solver, Word, WordId, search::Need};

impl Solver<'_> {
    /// Gives `write` each puzzle's solution and its number of shortest ladders, until that fails.
    /// Returns whether there were fewer than asked because the list has no more.
    pub async fn generate<E>(
        &mut self,
        spec: PuzzleSpec<'_>,
        mut write: impl FnMut(&[WordId], u64) -> Result<(), E>,
    ) -> Result<bool, E> {
        let Self { searcher, filter, scratch: Scratch { search, dag, ladder, .. }, meter } = self;
        let (index, filter) = (searcher.index, filter.except([spec.end, None]));
        let used = Filter::resolve(index, spec.used_words, None, meter).await;
        let picker = Picker { index, filter, unused: used.except([spec.end, None]), spec };
        let Picked { pairs, exhausted } = picker.pick(&mut search.bfs, meter).await;
        for (begin, end) in pairs {
            let ends = (Word::Listed(begin), end);
            let route = searcher.route(ends, filter, Need::Ladders, search, meter).await;
            dag.build(&route.expect("the picker joined this pair"), meter).await;
            let rarity = |id| index.words().rarity(id).into();
            dag.cheapest(|id| if picker.is_fair(id) { rarity(id) } else { u64::MAX }, ladder);
            write(ladder, dag.count())?;
        }
        Ok(exhausted)
    }
}
