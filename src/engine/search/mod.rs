//! Finds the shortest ladders between two words.
//!
//! For one pair, every algorithm and every precomputation yields the same thing, a [`Route`]: how
//! far each word on a shortest ladder is from the end. Whatever is asked about the ladders is a walk
//! over that. `block` and `many_to_many` are shortcuts for many pairs, and `dijkstra` goes by rarity.

mod block;
mod dag;
mod depth_first;
mod dijkstra;
mod end_row;
mod guided;
mod many_to_many;
mod route;
mod text_bfs;
mod tree;

use std::mem;

pub use block::{BLOCK, BlockNeed, BlockResult};
pub use dag::{DagPaths, LadderDag};
pub use dijkstra::RatedGraph;
pub use end_row::EndRow;
pub use many_to_many::{Line, ManyToMany, UNKNOWN, WORK_PER_NODE, searches_together};
pub use route::{Need, Route};
pub use tree::SEARCHES_PER_TREE;

use self::{
    block::BlockLookup,
    dijkstra::BidirectionalDijkstra,
    guided::{Guided, GuidedSearch},
    route::DistancesToEnd,
    text_bfs::TextBfs,
    tree::Tree,
};
use super::{
    Node, Word, WordId,
    bfs::BidirectionalBfs,
    distance::{
        ComponentDistances, Distances, FAR, LabelScratch, MAX_KNOWN, Oracle, Patch, Precomputed,
    },
    filter::QueryFilter,
    index::{
        Index,
        moves::{LetterSource, MoveFinder},
    },
};
use crate::scheduler::work::WorkMeter;

/// How to search. All but the last give the same answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm {
    /// Precomputed distances where there are any, and bidirectional search elsewhere.
    Fastest,
    Bidirectional,
    Pattern,
    Alphabet,
    /// Its route holds one ladder, seldom a shortest.
    DepthFirst,
}

/// What a query has in common with others, that is worth a search of the whole component.
#[derive(Clone, Copy)]
pub enum Shared<'a> {
    Nothing,
    /// The next queries have the same begin.
    Begin,
    /// The search from its end has been made.
    End(&'a EndRow),
}

/// The working memory of a search, which its [`Route`] then borrows.
#[derive(Default)]
pub struct SearchBuffers {
    pub bfs: BidirectionalBfs,
    pub dijkstra: BidirectionalDijkstra,
    pub moves: MoveFinder,
    pub block: BlockLookup,
    labels: LabelScratch,
    pub tree: Tree,
    pub starts: Vec<Node>,
    path: Vec<Node>,
    /// The last unlisted begin and its neighbors, since a matrix asks about one begin many times.
    unlisted: (String, Vec<WordId>),
}

impl SearchBuffers {
    /// Drops what was kept from queries on another list or under another filter.
    pub fn forget(&mut self) {
        self.tree.forget();
        self.unlisted.0.clear();
    }

    /// Puts in `starts`, in order, the words of a component that can be a ladder's first listed
    /// one: its begin or, if that is unlisted, the neighbors of it.
    #[inline]
    pub async fn find_starts(
        &mut self,
        index: &Index,
        begin: Word<'_>,
        component: u32,
        filter: QueryFilter<'_>,
        meter: &mut WorkMeter,
    ) {
        let Self { moves: finder, starts, unlisted, .. } = self;
        let first_words = match &begin {
            Word::Listed(id) => std::slice::from_ref(id),
            Word::Unlisted(word) => {
                if unlisted.0 != *word {
                    finder
                        .neighbors_of_unlisted(index, word, meter)
                        .await
                        .clone_into(&mut unlisted.1);
                    (*word).clone_into(&mut unlisted.0);
                }
                meter.charge(4 * unlisted.1.len());
                &unlisted.1[..]
            }
        };
        let allowed = first_words.iter().filter(|&&id| filter.allows(index.words(), id));
        let places = allowed.map(|&id| index.graph.place(id));
        starts.clear();
        starts.extend(places.filter(|place| place.component == component).map(|place| place.node));
    }
}

/// A list to search, with whatever is precomputed for it and the algorithm to use.
#[derive(Clone, Copy)]
pub struct Searcher<'a> {
    pub index: &'a Index,
    pub distances: Distances<'a>,
    pub algorithm: Algorithm,
    pub shared: Shared<'a>,
}

impl<'a> Searcher<'a> {
    /// Returns `None` if no ladder joins the two words.
    pub async fn route(
        self,
        (begin, end): (Word<'_>, WordId),
        filter: QueryFilter<'_>,
        need: Need,
        scratch: &'a mut SearchBuffers,
        meter: &mut WorkMeter,
    ) -> Option<Route<'a>> {
        let (component, spent) = (self.index.graph.place(end).component, meter.spent());
        let mut is_settled = true;
        let route =
            self.find_route((begin, end), filter, need, scratch, &mut is_settled, meter).await;
        if self.algorithm == Algorithm::Fastest {
            let known = self.distances.of(component).filter(|_| route.is_some());
            let work = known.map_or(meter.spent() - spent, |(known, _)| known.search_work as u64);
            self.distances.count_demand(component, work);
            if !is_settled {
                self.distances.count_unsettled(component, meter.spent() - spent);
            }
        }
        route
    }

    /// Clears `is_settled` if a patch leaves the pair to a search.
    #[inline]
    async fn find_route(
        self,
        (begin, end): (Word<'_>, WordId),
        filter: QueryFilter<'_>,
        need: Need,
        scratch: &'a mut SearchBuffers,
        is_settled: &mut bool,
        meter: &mut WorkMeter,
    ) -> Option<Route<'a>> {
        let (index, end_word, mut end) = (self.index, end, self.index.graph.place(end));
        scratch.find_starts(index, begin, end.component, filter, meter).await;
        let SearchBuffers { bfs, moves: finder, labels, tree, starts, path, .. } = scratch;
        let (words, component) = (index.words(), index.graph.component(end.component));
        let allowed = |node| filter.allows(words, component.word(node));
        let route = |distances, starts, moves| {
            Some(Route {
                component,
                distances,
                starts,
                moves,
                begin_is_unlisted: begin.id().is_none(),
            })
        };

        if starts.is_empty() {
            return None;
        }

        // A search can be shared unless the filter makes an exception for this query's other word.
        let is_ordinary = |id| filter.without_exceptions().allows(words, id);
        if let Shared::End(row) = self.shared
            && begin.id().is_none_or(is_ordinary)
        {
            let moves = starts.iter().map(|&node| row.moves[node]).min()?;
            if moves < FAR {
                starts.retain(|&node| row.moves[node] == moves);
                return route(DistancesToEnd::Row(&row.moves), starts, moves.into());
            } else if row.is_complete {
                return None;
            }
        }

        let mut found = None;
        if let Some((Precomputed { oracle, search_work, .. }, patch)) =
            self.precomputed(end.component, need, filter)
        {
            // A length is the same both ways, and is found sooner from the word nearer to what blocks it.
            let is_plain_length = need == Need::Length && filter.is_empty();
            if let (Some(patch), [start], Shared::Nothing) = (patch, &mut starts[..], self.shared)
                && is_plain_length
                && patch.is_nearer_to_removed(end.node, *start)
            {
                mem::swap(start, &mut end.node);
            }
            let unfiltered = match patch {
                None => DistancesToEnd::new(oracle, end.node, labels),
                Some(patch) => DistancesToEnd::patched(patch, end.node, labels),
            };
            meter.charge((starts.len() + 1) * unfiltered.cost());
            let (moves, nearest) =
                starts.iter().map(|&node| (unfiltered.moves(node), node)).min()?;
            if moves <= MAX_KNOWN && (need != Need::Length || !filter.is_empty()) {
                meter.charge(unfiltered.prefetch(moves.into()));
            }
            let is_nearest = |&node: &Node| node == nearest || unfiltered.is_within(node, moves);
            let settles = |&start: &Node| unfiltered.settles(start, moves, need);
            *is_settled = patch.is_none() || starts.iter().filter(|it| is_nearest(it)).all(settles);
            if moves <= MAX_KNOWN && filter.is_empty() && *is_settled {
                starts.retain(is_nearest);
                return route(unfiltered, starts, moves.into());
            } else if moves <= MAX_KNOWN {
                let (end, unfiltered, balance) = (end.node, &unfiltered, filter.balance());
                let search_work = *search_work;
                let search = GuidedSearch {
                    component,
                    starts,
                    end,
                    allowed,
                    unfiltered,
                    is_plain_length,
                    search_work,
                    balance,
                };
                match search.run((nearest, moves), need, (bfs, path), meter).await {
                    Guided::Found(moves) => found = Some(moves),
                    Guided::NoLadder => return None,
                    Guided::GaveUp => {}
                }
            }
        } else if let Some(ComponentDistances::Patched(patch)) = self.known(end.component) {
            // A base is never given the steps that it lacks, but a fresh build may get them.
            *is_settled = !matches!(patch.base.oracle, Oracle::Labels(_, None));
        }

        let moves = match (found, self.algorithm, self.shared) {
            (Some(moves), ..) => moves,
            (_, _, Shared::Begin) if is_ordinary(end_word) => {
                let tree = tree.get((end.component, component), starts, allowed, meter).await;
                let moves = tree.depth_of(end.node)?;
                if need != Need::Length {
                    bfs.from_end.start(component, &[end.node]);
                    meter.charge(bfs.from_end.trace_back(component, tree, moves));
                }
                moves
            }
            (_, Algorithm::Fastest | Algorithm::Bidirectional, _) => {
                let moves = if let ([begin], Some(ComponentDistances::Landmarks(landmarks))) =
                    (&starts[..], self.known(end.component))
                    && filter.is_empty()
                    && (need == Need::Length || landmarks.plan.helps_ladders)
                {
                    landmarks
                        .search((component, *begin, end.node), need != Need::Length, bfs, meter)
                        .await?
                } else {
                    let allowed = (!filter.is_empty()).then_some(allowed);
                    bfs.search(component, starts, end.node, allowed, meter).await?
                };
                if need != Need::Length {
                    meter.charge(bfs.complete(component));
                }
                moves
            }
            (_, Algorithm::DepthFirst, _) => {
                depth_first::search(component, starts, end.node, allowed, path, meter).await?;
                depth_first::mark(component, path, &mut bfs.from_end)
            }
            (_, Algorithm::Pattern | Algorithm::Alphabet, _) => {
                let is_pattern = self.algorithm == Algorithm::Pattern;
                let source =
                    if is_pattern { LetterSource::Patterns } else { LetterSource::Alphabet };
                bfs.from_end.start(component, &[end.node]);
                let search = TextBfs { index, component, source, finder };
                search.run(&mut bfs.from_end, starts, allowed, meter).await?
            }
        };
        if need != Need::Length {
            starts.retain(|&node| bfs.from_end.is_at(node, moves));
        }
        route(DistancesToEnd::Bfs(&bfs.from_end), starts, moves)
    }

    /// What is known about a component, if the algorithm may use that.
    fn known(self, component: u32) -> Option<&'a ComponentDistances> {
        self.distances.get(component).filter(|_| self.algorithm == Algorithm::Fastest)
    }

    /// A component's distances and their patch, if they are quicker than a search.
    fn precomputed(
        self,
        component: u32,
        need: Need,
        filter: QueryFilter,
    ) -> Option<(&'a Precomputed, Option<&'a Patch>)> {
        let (precomputed, patch) = self.known(component)?.precomputed()?;
        let is_quicker = precomputed.beats_search
            || need != Need::Ladders && matches!(precomputed.oracle, Oracle::Labels(_, Some(_)))
            || need == Need::Length && filter.is_empty();
        is_quicker.then_some((precomputed, patch))
    }
}
