//! Lists the ways to fill in a ladder's blanks, with no word twice.
//!
//! The search never reads precomputed distances or a clock, so a warm server and a cold one give
//! up at the same point.

mod backtracking;
mod stretch;
#[cfg(test)]
mod tests;

use std::{ops::ControlFlow, slice};

use foldhash::HashSet;

pub use self::stretch::Template;
use self::{
    backtracking::{Backtracking, Ending},
    stretch::Stretch,
};
use crate::engine::{Ladder, Scratch, Solver};

/// The size of a stored distance, when its hash table is at its emptiest.
const BYTES_PER_DISTANCE: usize = 21;

/// What filling in one template may use.
#[derive(Clone, Copy)]
pub struct FillBounds {
    /// The search gives up after this much work.
    pub work: u64,
    /// The most distances to keep for pruning. With fewer the search is slower, and still exact.
    pub distances: usize,
}

impl Solver<'_> {
    /// Gives `write` each ladder that fits the template, in alphabetical order, until it breaks or
    /// the work runs out. Returns whether `write` took every one that there is.
    pub async fn fill(
        &mut self,
        template: Template<'_>,
        bounds: FillBounds,
        mut write: impl FnMut(Ladder) -> ControlFlow<()>,
    ) -> bool {
        let Self { searcher, filter, scratch: Scratch { search, ladder, .. }, meter } = self;
        let (index, begin, give_up_at) =
            (searcher.index, template.begin, meter.spent() + bounds.work);
        let number = index.graph.place(template.end).component;
        let component = index.graph.component(number);
        let Some(mut stretches) = Stretch::divide(template, &index.graph) else { return true };

        let mut used = HashSet::default();
        let mut given = stretches[0].from.into_iter().chain(stretches.iter().map(|it| it.goal));
        if !given.all(|node| used.insert(node)) || template.between.len() >= component.len() {
            return true;
        }
        // The filter is for blanks only, and an unlisted begin may be next to a given word.
        let first_goal = component.word(stretches[0].goal);
        search
            .find_starts(index, begin, number, filter.except([Some(first_goal), None]), meter)
            .await;

        let share = component.len().min(bounds.distances / stretches.len());
        meter.hold(stretches.len() * share * BYTES_PER_DISTANCE);
        let filter = filter.except([None; 2]);
        let mut filler = Backtracking {
            component,
            starts: &search.starts,
            allowed: |node| filter.allows(index.words(), component.word(node)),
            used,
            bfs: &mut search.bfs,
            meter,
            give_up_at,
        };
        for stretch in &mut stretches {
            filler.measure(stretch, share).await;
        }
        // A stretch with no filling would otherwise be tried again for each filling of those before.
        for stretch in &stretches[1..] {
            let alone = filler.run(slice::from_ref(stretch), |_| ControlFlow::Break(())).await;
            if alone == Ending::Exhausted {
                return true;
            }
        }
        let ending = filler.run(&stretches, |path| {
            ladder.clear();
            ladder.extend(begin.id());
            ladder.extend(path.iter().map(|&node| component.word(node)));
            write(Ladder { unlisted_begin: begin.unlisted(), listed: ladder })
        });
        ending.await == Ending::Exhausted
    }
}
