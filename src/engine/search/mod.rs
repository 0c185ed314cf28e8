//! Finds the shortest ladders between two words.
//!
//! For one pair, every algorithm and every precomputation yields the same thing, a [`Route`]: how
//! far each word on a shortest ladder is from the end. Whatever is asked about the ladders is a walk
//! over that. `block` and `many_to_many` are shortcuts for many pairs, and `dijkstra` goes by rarity.

mod block;
mod dag;
mod depth_first;
mod dijkstra;
mod estimate;
mod guided;
mod many_to_many;
mod route;
mod text_bfs;
mod tree;

pub use block::{BLOCK, BlockNeed, BlockResult};
pub use dag::{DagPaths, LadderDag};
pub use dijkstra::RatedGraph;
pub use many_to_many::{Line, ManyToMany, UNKNOWN, WORK_PER_NODE, searches_together};
pub use route::{Need, Route};
pub use tree::SEARCHES_PER_TREE;

use self::{
    block::BlockLookup, dijkstra::BidirectionalDijkstra, guided::Guided, route::DistancesToEnd,
    text_bfs::TextBfs, tree::Tree,
};
use super::{
    Node, Word, WordId,
    bfs::BidirectionalBfs,
    distance::{ComponentDistances, Distances, LabelScratch},
    filter::QueryFilter,
    index::{
        Component, Index,
        moves::{LetterSource, MoveFinder},
    },
    word::WordSet,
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
    /// Its route holds one ladder, which is seldom a shortest one.
    DepthFirst,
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
    /// Whether the next queries have the same begin, and so can share one whole search from it.
    pub shares_begin: bool,
}

/// One query, placed in the component of its end.
struct Pair<'a> {
    words: &'a WordSet,
    component: Component<'a>,
    /// The number of the component.
    number: u32,
    end: Node,
    filter: QueryFilter<'a>,
    need: Need,
}

impl Pair<'_> {
    #[inline]
    fn allows(&self, node: Node) -> bool {
        self.filter.allows(self.words, self.component.word(node))
    }

    /// Whether a search that is shared with other queries passes this word. The filter may allow it
    /// only because this query names it.
    fn is_always_allowed(&self, word: WordId) -> bool {
        self.filter.without_exceptions().allows(self.words, word)
    }

    /// Whether only its length is needed, and there is no filter.
    #[inline]
    fn is_plain_length(&self) -> bool {
        self.need == Need::Length && self.filter.is_empty()
    }
}

impl<'a> Searcher<'a> {
    /// Returns `None` if no ladder joins the two words. It tries precomputed distances, then a search
    /// that other queries share, and then a search of the pair's own.
    pub async fn route(
        self,
        (begin, end): (Word<'_>, WordId),
        filter: QueryFilter<'_>,
        need: Need,
        scratch: &'a mut SearchBuffers,
        meter: &mut WorkMeter,
    ) -> Option<Route<'a>> {
        let (index, place, spent) = (self.index, self.index.graph.place(end), meter.spent());
        let (number, component) = (place.component, index.graph.component(place.component));
        let mut pair =
            Pair { words: index.words(), component, number, end: place.node, filter, need };
        scratch.find_starts(index, begin, number, filter, meter).await;
        let SearchBuffers { bfs, moves: finder, labels, tree, starts, path, .. } = scratch;
        if starts.is_empty() {
            return None;
        }
        let begin_is_unlisted = begin.id().is_none();
        let route = |distances, starts, moves| Route {
            component,
            distances,
            starts,
            moves,
            begin_is_unlisted,
        };

        let (guided, is_settled) = match self.estimate(&mut pair, starts, labels, meter) {
            Some(estimate) if estimate.is_exact(&pair) => {
                self.count_demand(&pair, true, true, 0);
                starts.retain(|&start| estimate.is_nearest(start));
                return Some(route(estimate.distances, starts, estimate.moves.into()));
            }
            Some(estimate) => (
                estimate.guide_search(&pair, starts, (bfs, path), meter).await,
                estimate.is_settled,
            ),
            None => (Guided::GaveUp, !self.is_patch_without_steps(&pair)),
        };
        let moves = match guided {
            Guided::Found(moves) => Some(moves),
            Guided::NoLadder => None,
            Guided::GaveUp if self.shares_begin && pair.is_always_allowed(end) => {
                tree.search(&pair, starts, &mut bfs.from_end, meter).await
            }
            Guided::GaveUp => self.search(&pair, starts, (bfs, finder, path), meter).await,
        };
        self.count_demand(&pair, moves.is_some(), is_settled, meter.spent() - spent);
        let moves = moves?;
        if need != Need::Length {
            starts.retain(|&node| bfs.from_end.is_at(node, moves));
        }
        Some(route(DistancesToEnd::Bfs(&bfs.from_end), starts, moves))
    }

    /// Searches for one pair alone, and returns its moves. Unless only a length is needed, it leaves
    /// the ladders in `bfs.from_end`.
    async fn search(
        self,
        pair: &Pair<'_>,
        starts: &[Node],
        (bfs, finder, path): (&mut BidirectionalBfs, &mut MoveFinder, &mut Vec<Node>),
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let (&Pair { component, end, .. }, allowed) = (pair, |node| pair.allows(node));
        let source = match self.algorithm {
            Algorithm::Fastest | Algorithm::Bidirectional => {
                return self.search_from_both_ends(pair, starts, bfs, meter).await;
            }
            Algorithm::DepthFirst => {
                depth_first::search(component, starts, end, allowed, path, meter).await?;
                return Some(depth_first::mark(component, path, &mut bfs.from_end));
            }
            Algorithm::Pattern => LetterSource::Patterns,
            Algorithm::Alphabet => LetterSource::Alphabet,
        };
        bfs.from_end.start(component, &[end]);
        let search = TextBfs { index: self.index, component, source, finder };
        search.run(&mut bfs.from_end, starts, allowed, meter).await
    }

    /// Bidirectional search, which the component's landmarks shorten where they can.
    async fn search_from_both_ends(
        self,
        pair: &Pair<'_>,
        starts: &[Node],
        bfs: &mut BidirectionalBfs,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        let &Pair { component, end, filter, need, .. } = pair;
        let needs_ladders = need != Need::Length;
        let moves = match (starts, self.distances_of(pair)) {
            (&[begin], Some(ComponentDistances::Landmarks(landmarks)))
                if filter.is_empty() && (!needs_ladders || landmarks.plan.helps_ladders) =>
            {
                landmarks.search((component, begin, end), needs_ladders, bfs, meter).await?
            }
            _ => {
                let allowed = (!filter.is_empty()).then_some(|node| pair.allows(node));
                bfs.search(component, starts, end, allowed, meter).await?
            }
        };
        if needs_ladders {
            meter.charge(bfs.complete(component));
        }
        Some(moves)
    }

    /// Counts the `work` on a pair towards its component's demand. A ladder that was found in a warm
    /// component counts as the search that it would have taken in a cold one.
    #[inline]
    fn count_demand(self, pair: &Pair, is_found: bool, is_settled: bool, work: u64) {
        if self.algorithm == Algorithm::Fastest {
            let warm = self.distances.of(pair.number).filter(|_| is_found);
            let cold_work = warm.map_or(work, |(precomputed, _)| precomputed.search_work as u64);
            self.distances.count_demand(pair.number, cold_work);
            if !is_settled {
                self.distances.count_unsettled(pair.number, work);
            }
        }
    }

    /// The distances of a pair's component, if the algorithm may use them.
    #[inline]
    fn distances_of(self, pair: &Pair) -> Option<&'a ComponentDistances> {
        self.distances.get(pair.number).filter(|_| self.algorithm == Algorithm::Fastest)
    }
}
