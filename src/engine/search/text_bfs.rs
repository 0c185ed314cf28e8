//! Pattern and alphabet breadth-first search. Both work from the words' text and never read the
//! adjacency, and both go from the end, since a route wants distances to it.

use crate::{
    engine::{
        Node,
        bfs::Bfs,
        index::{
            Component, Index,
            moves::{LetterSource, MoveFinder},
        },
    },
    scheduler::work::WorkMeter,
};

/// A search that finds each word's neighbors from its text.
pub struct TextBfs<'a> {
    pub index: &'a Index,
    pub component: Component<'a>,
    pub source: LetterSource,
    pub finder: &'a mut MoveFinder,
}

impl TextBfs<'_> {
    /// Continues a search from the end to the nearest of `starts`, and returns their depth.
    pub async fn run(
        self,
        bfs: &mut Bfs,
        starts: &[Node],
        allowed: impl Fn(Node) -> bool,
        meter: &mut WorkMeter,
    ) -> Option<u32> {
        self.finder.start_search();
        while !starts.iter().any(|&start| bfs.is_at(start, bfs.depth())) {
            for at in bfs.next_level() {
                let word = self.component.word(bfs.reached()[at]);
                for &near in
                    self.finder.neighbors_of_listed(self.index, word, self.source, meter).await
                {
                    bfs.visit(&[self.index.graph.place(near).node]);
                }
                // Of several starts, all the nearest are needed; a lone one ends the search at once.
                if matches!(*starts, [start] if bfs.is_at(start, bfs.depth())) {
                    break;
                }
            }
            bfs.retain(&allowed);
            meter.charge(starts.len());
            if bfs.level().is_empty() {
                return None;
            }
        }
        Some(bfs.depth())
    }
}
