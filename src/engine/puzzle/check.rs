//! Judges a player's ladder.

use foldhash::HashSet;

use crate::engine::{Ladder, Solver, Word, WordId, word::is_move};

/// The state of a player's ladder, or its first fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Complete,
    Unfinished,
    NotInList,
    FilteredOut,
    IllegalMove,
}

/// What a player is told about a ladder.
pub struct Judgment<'a> {
    pub verdict: Verdict,
    /// The words that were played legally, from the begin on, unless that is not in the list.
    pub played: Vec<WordId>,
    pub shortest_length: u32,
    pub remaining_length: u32,
    /// The words that can come next: those not yet played, then the most common, then alphabetically.
    pub hints: Vec<WordId>,
    /// The most common of the ladders that give the hints, if those were to be fair.
    pub solution: Option<Ladder<'a>>,
}

impl Solver<'_> {
    /// `typed` is the player's words after `begin`, as they were sent. Par and hints leave out words rarer
    /// than `max_solution_rarity` wherever a ladder remains, but hints may go back over played ones.
    pub async fn check<'s>(
        &'s mut self,
        (begin, end): (Word<'s>, WordId),
        typed: impl Iterator<Item = &str>,
        max_solution_rarity: Option<u32>,
    ) -> Judgment<'s> {
        let (index, words) = (self.searcher.index, self.searcher.index.words());
        let filter = self.filter.except([begin.id(), Some(end)]);
        let (mut last, mut fault, mut buffer) = (begin, None, String::new());
        let (mut played, mut has_moved) = (Vec::from_iter(begin.id()), false);
        for raw in typed {
            self.meter.spend(2 * Word::cost(index, raw)).await;
            let id = Word::find(index, raw, &mut buffer).ok().and_then(Word::id);
            let follows = |id| {
                last.id() != Some(end) && is_move(last.text(index), words.word(id), words.rules())
            };
            fault = Some(match id {
                None => Verdict::NotInList,
                Some(id) if !filter.allows(words, id) => Verdict::FilteredOut,
                Some(id) if !follows(id) => Verdict::IllegalMove,
                Some(id) => {
                    (last, has_moved) = (Word::Listed(id), true);
                    played.push(id);
                    continue;
                }
            });
            break;
        }
        let verdict = fault.unwrap_or(if last.id() == Some(end) {
            Verdict::Complete
        } else {
            Verdict::Unfinished
        });

        let is_common =
            max_solution_rarity.map(|max| move |id| words.rarity(id) <= max || id == end);
        let mut par = None;
        if has_moved {
            let is_fair =
                is_common.map(|is_common| move |id| is_common(id) || begin.id() == Some(id));
            par = Some(self.length_and_hints((begin, end), filter, is_fair).await.0);
        }
        let visited = &HashSet::from_iter(played.iter().copied());
        let is_fair = is_common.map(|is_common| move |id| is_common(id) || visited.contains(&id));
        let (remaining_length, mut hints) =
            self.length_and_hints((last, end), filter, is_fair).await;
        hints.sort_unstable_by_key(|&id| (visited.contains(&id), words.rarity(id), id));
        let solution = (is_fair.is_some() && remaining_length > 0)
            .then(|| Ladder { unlisted_begin: last.unlisted(), listed: &self.scratch.ladder });
        let shortest_length = par.unwrap_or(remaining_length);
        Judgment { verdict, played, shortest_length, remaining_length, hints, solution }
    }
}
