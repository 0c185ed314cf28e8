//! Finds the shortest ladders through common words, which par and hints keep to.

use std::iter::successors;

use foldhash::HashSet;

use super::best_first::{BYTES_PER_NODE, best_first};
use crate::engine::{
    Scratch, Solver, Word, WordId, bfs::BidirectionalBfs, filter::QueryFilter, search::Need,
};

impl Solver<'_> {
    /// Returns the length of the shortest ladders, or 0, and the words that follow their begin.
    ///
    /// With `is_fair`, only ladders of fair words count, unless there are none. The one whose
    /// rarities have the least sum is then left in the scratch space's `ladder`.
    pub(super) async fn length_and_hints(
        &mut self,
        ends: (Word<'_>, WordId),
        filter: QueryFilter<'_>,
        is_fair: Option<impl Fn(WordId) -> bool>,
    ) -> (u32, Vec<WordId>) {
        let Self { searcher, scratch: Scratch { search, dag, ladder, .. }, meter, .. } = self;
        let Some(route) = searcher.route(ends, filter, Need::Ladders, search, meter).await else {
            return (0, Vec::new());
        };
        let (length, mut hints) = (route.length(), route.next_words());
        let Some(is_fair) = is_fair else { return (length, hints) };

        // Usually some shortest ladder is fair, and precomputed distances have found it.
        let words = searcher.index.words();
        let rarity = |id| u64::from(words.rarity(id));
        dag.build(&route, meter).await;
        drop(route);
        dag.cheapest(|id| if is_fair(id) { rarity(id) } else { u64::MAX }, ladder);
        if ladder.iter().all(|&id| is_fair(id)) {
            let fair: HashSet<_> = dag.words_with_finite_cost().collect();
            hints.retain(|id| fair.contains(id));
            return (length, hints);
        }
        dag.cheapest(rarity, ladder);
        self.search_fair_words(ends, filter, is_fair).await.unwrap_or((length, hints))
    }

    /// The same by a search through fair words alone. It returns `None` if they hold no ladder.
    async fn search_fair_words(
        &mut self,
        (begin, end): (Word<'_>, WordId),
        filter: QueryFilter<'_>,
        is_fair: impl Fn(WordId) -> bool,
    ) -> Option<(u32, Vec<WordId>)> {
        let Self { searcher, scratch: Scratch { search, ladder, .. }, meter, .. } = self;
        let (index, words, end) =
            (searcher.index, searcher.index.words(), searcher.index.graph.place(end));
        let component = index.graph.component(end.component);
        let allowed =
            |node| is_fair(component.word(node)) && filter.allows(words, component.word(node));
        search.find_starts(index, begin, end.component, filter, meter).await;
        search.starts.retain(|&node| allowed(node));
        let moves =
            search.bfs.search(component, &search.starts, end.node, Some(allowed), meter).await?;
        meter.charge(search.bfs.complete(component));

        // This leaves `from_begin` with just the words that are on a shortest ladder.
        let BidirectionalBfs { from_begin, from_end } = &mut search.bfs;
        from_begin.start(component, &search.starts);
        meter.spend(from_begin.trace_back(component, from_end, moves)).await;

        // The words are taken a distance at a time from the end, so each is reached by its cheapest way on.
        let key = |node, (_, sum): (u32, u64), _: &mut _| {
            let rarity = u64::from(words.rarity(component.word(node)));
            Some((moves - from_begin.depth_of(node)?, sum + rarity))
        };
        meter.hold(from_begin.reached().len() * BYTES_PER_NODE);
        let is_start = |node| from_begin.is_at(node, 0);
        let taken = best_first((component, from_end), end.node, is_start, key, meter).await;
        let steps = successors(Some(taken.len() - 1), |&at| (at > 0).then(|| taken[at].1));
        ladder.clear();
        ladder.extend(steps.map(|at| component.word(taken[at].0)));

        // An unlisted begin comes before the starts, which are then the hints.
        let is_listed = u32::from(begin.id().is_some());
        let hints = from_begin.reached().iter().filter(|&&node| from_begin.is_at(node, is_listed));
        Some((moves + 2 - is_listed, hints.map(|&node| component.word(node)).collect()))
    }
}
