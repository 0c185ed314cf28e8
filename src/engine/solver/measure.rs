//! Each word's neighbors, and how many words it reaches in how many moves.

use std::ops::Range;

use super::Solver;
use crate::engine::{
    Node, Word, WordId,
    bfs::{MultiSourceBfs, SourceSet},
    index::{Component, Place},
    word::RawWords,
};

/// Searches are made once they have this many starts between them. An unlisted word has one for
/// each neighbor, which can be thousands.
const MAX_STARTS: usize = 1 << 16;

/// What is within reach of one word, not counting the word itself. An invalid word has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    pub neighbors: u32,
    pub reach: u32,
    /// The length of the shortest ladder to the farthest word.
    pub longest_length: u32,
    pub move_sum: u64,
}

impl Measures {
    /// Counts `words` that are `moves` away, unless their ladders are longer than `max_length`.
    fn add(&mut self, words: usize, moves: u32, max_length: u32) {
        if words > 0 && (1..max_length).contains(&moves) {
            self.neighbors += if moves == 1 { words as u32 } else { 0 };
            self.reach += words as u32;
            self.longest_length = self.longest_length.max(moves + 1);
            self.move_sum += words as u64 * u64::from(moves);
        }
    }
}

/// A word's search starts at the word itself or, if that is unlisted, at each of its neighbors.
#[derive(Clone, Copy)]
struct Start {
    place: Place,
    /// The word's position among those that are measured.
    word: usize,
    /// The moves from the word to this start, which are 0 or 1.
    moves: u32,
}

/// The figures so far, and the longest ladder that counts towards them.
struct Totals {
    by_word: Vec<Measures>,
    max_length: u32,
}

impl Solver<'_> {
    /// Measures a range of `words`, or with none, of the list's own. The filter does not apply.
    pub async fn measure(
        &mut self,
        words: Option<&RawWords>,
        range: Range<usize>,
        max_length: u32,
    ) -> Vec<Measures> {
        let (index, mut buffer, mut starts) = (self.searcher.index, String::new(), Vec::new());
        let mut totals = Totals { by_word: vec![Measures::default(); range.len()], max_length };
        for (word, at) in range.enumerate() {
            let raw = words.map(|words| words.get(at));
            self.meter.spend(16 + raw.map_or(0, |raw| Word::cost(index, raw))).await;
            let listed = Ok(Word::Listed(WordId(at as u32)));
            let Ok(found) = raw.map_or(listed, |raw| Word::find(index, raw, &mut buffer)) else {
                continue;
            };
            let (measures, finder) = (&mut totals.by_word[word], &mut self.scratch.search.moves);
            measures.longest_length = 1;
            let start = |id, moves| Start { place: index.graph.place(id), word, moves };
            match found {
                Word::Listed(id) if max_length <= 2 => {
                    let Place { component, node } = index.graph.place(id);
                    measures.add(index.graph.component(component).degree(node), 1, max_length);
                }
                Word::Unlisted(text) if max_length <= 2 => {
                    measures.add(
                        finder.degree_of_unlisted(index, text, &mut self.meter).await,
                        1,
                        max_length,
                    );
                }
                Word::Listed(id) => starts.push(start(id, 0)),
                Word::Unlisted(text) => {
                    let neighbors =
                        finder.neighbors_of_unlisted(index, text, &mut self.meter).await;
                    starts.extend(neighbors.iter().map(|&id| start(id, 1)));
                }
            }
            if starts.len() >= MAX_STARTS {
                self.search_from_starts(&mut starts, &mut totals).await;
            }
        }
        self.search_from_starts(&mut starts, &mut totals).await;
        totals.by_word
    }

    /// Makes one search for each word in each component where it has starts, and empties `starts`.
    async fn search_from_starts(&mut self, starts: &mut Vec<Start>, totals: &mut Totals) {
        self.meter.spend(8 * starts.len()).await;
        starts.sort_by_key(|start| start.place.component);
        let (mut multi_source, mut held) = (MultiSourceBfs::default(), 0);
        for starts in starts.chunk_by(|a, b| a.place.component == b.place.component) {
            let component = self.searcher.index.graph.component(starts[0].place.component);
            let mut searches = Vec::from_iter(starts.chunk_by(|a, b| a.word == b.word));
            // A batch passes over the whole component once for each move. One search shows whether
            // that is less work than the rest would be, one at a time.
            while let Some(search) = searches.pop() {
                self.search_from_one(component, search, totals).await;
                let bfs = &self.scratch.search.bfs.from_begin;
                let batch = searches.len().min(MultiSourceBfs::WIDTH);
                if (bfs.depth() as usize + 1) * component.len() < batch * bfs.reached().len()
                    && component.len() <= MultiSourceBfs::MAX_NODES
                {
                    // Searches that start equally far out end together, which spares passes.
                    searches.sort_by_key(|search| bfs.depth_of(search[0].place.node));
                    break;
                }
            }
            for batch in searches.chunks(MultiSourceBfs::WIDTH) {
                let bytes =
                    component.len() * (MultiSourceBfs::BYTES_PER_NODE + size_of::<SourceSet>());
                self.meter.hold(bytes.saturating_sub(held));
                held = held.max(bytes);
                self.search_from_many(component, batch, &mut multi_source, totals).await;
            }
        }
        starts.clear();
    }

    async fn search_from_one(
        &mut self,
        component: Component<'_>,
        starts: &[Start],
        totals: &mut Totals,
    ) {
        let (bfs, Start { word, moves: first, .. }) =
            (&mut self.scratch.search.bfs.from_begin, starts[0]);
        bfs.start(component, &Vec::<Node>::from_iter(starts.iter().map(|start| start.place.node)));
        for moves in first.. {
            totals.by_word[word].add(bfs.level().len(), moves, totals.max_length);
            if bfs.level().is_empty() || moves + 1 >= totals.max_length {
                break;
            }
            self.meter.spend(8 + bfs.expand(component)).await;
        }
    }

    async fn search_from_many(
        &mut self,
        component: Component<'_>,
        searches: &[&[Start]],
        bfs: &mut MultiSourceBfs,
        Totals { by_word, max_length }: &mut Totals,
    ) {
        let sources = searches.iter().map(|starts| starts.iter().map(|start| start.place.node));
        bfs.start_from_sets(component, sources, |_| true);
        let (mut counts, mut arrivals) =
            (Vec::from_iter(searches.iter().map(|it| it.len())), Vec::new());
        for depth in 0.. {
            for (starts, &count) in searches.iter().zip(&counts) {
                by_word[starts[0].word].add(count, starts[0].moves + depth, *max_length);
            }
            if depth + 1 >= *max_length {
                break;
            }
            let Some(work) = bfs.advance(component, |_, from| arrivals.push(from)) else { break };
            SourceSet::count_each(&mut arrivals, &mut counts);
            self.meter.spend(work).await;
        }
    }
}
