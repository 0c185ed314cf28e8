//! Every word within reach of one word.

use crate::engine::{Solver, Word, WordId};

impl Solver<'_> {
    /// The words besides `word` that a ladder of at most `max_length` words reaches, each after the
    /// length of its shortest one, in order.
    pub async fn explore(&mut self, word: Word<'_>, max_length: u32) -> Vec<(u32, WordId)> {
        let (index, scratch, meter) =
            (self.searcher.index, &mut self.scratch.search, &mut self.meter);
        let filter = self.filter.except([word.id(), None]);
        let allowed = |id| filter.allows(index.words(), id);
        let (first_words, first_length) = match &word {
            Word::Listed(id) => (std::slice::from_ref(id), 1),
            Word::Unlisted(text) => {
                (scratch.moves.neighbors_of_unlisted(index, text, meter).await, 2)
            }
        };
        // An unlisted word may touch several components.
        let first_words = first_words.iter().filter(|&&id| allowed(id));
        let mut places = Vec::from_iter(first_words.map(|&id| index.graph.place(id)));
        places.sort_by_key(|place| place.component);

        let (bfs, mut found) = (&mut scratch.bfs.from_begin, Vec::new());
        for places in places.chunk_by(|a, b| a.component == b.component) {
            let component = index.graph.component(places[0].component);
            bfs.start(component, &places.iter().map(|place| place.node).collect::<Vec<_>>());
            for length in first_length..=max_length {
                if length > first_length {
                    meter.spend(bfs.expand(component)).await;
                    bfs.retain(|node| allowed(component.word(node)));
                }
                if bfs.level().is_empty() {
                    break;
                }
                if length > 1 {
                    found.extend(bfs.level().iter().map(|&node| (length, component.word(node))));
                }
            }
        }
        found.sort_by_key(|&(length, _)| length);
        for level in found.chunk_by_mut(|a, b| a.0 == b.0) {
            meter.spend(16 * level.len()).await;
            level.sort_unstable();
        }
        found
    }
}
