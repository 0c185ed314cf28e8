//! Judges a player's ladder.

use foldhash::HashSet;

use crate::engine::{Ladder, Scratch, Solver, Word, WordId, search::Need, word::is_move};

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
    pub legal_count: u32,
    pub shortest_length: u32,
    pub remaining_length: u32,
    /// The next words of the shortest ladders, the most common first and then alphabetically.
    pub hints: Vec<WordId>,
    /// The most common of the ladders that give the hints, if those were to be fair.
    pub solution: Option<Ladder<'a>>,
}

impl Solver<'_> {
    /// `played` is the player's words after `begin`, as typed. Hints keep to ladders with no word
    /// between their ends rarer than `max_solution_rarity`, if any shortest ladder is like that.
    pub async fn check<'s>(
        &'s mut self,
        (begin, end): (Word<'s>, WordId),
        played: impl Iterator<Item = &str>,
        max_solution_rarity: Option<u32>,
    ) -> Judgment<'s> {
        let Self { searcher, scratch: Scratch { search, dag, ladder, .. }, meter, .. } = self;
        let (index, words) = (searcher.index, searcher.index.words());
        let filter = self.filter.except([begin.id(), Some(end)]);
        let (mut last, mut legal_count, mut fault, mut buffer) = (begin, 1, None, String::new());
        for raw in played {
            meter.spend(2 * Word::cost(index, raw)).await;
            let id = Word::find(index, raw, &mut buffer).ok().and_then(Word::id);
            let follows = |id| {
                last.id() != Some(end) && is_move(last.text(index), words.word(id), words.rules())
            };
            fault = Some(match id {
                None => Verdict::NotInList,
                Some(id) if !filter.allows(words, id) => Verdict::FilteredOut,
                Some(id) if !follows(id) => Verdict::IllegalMove,
                Some(id) => {
                    (last, legal_count) = (Word::Listed(id), legal_count + 1);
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

        let (mut remaining_length, mut hints, mut solution) = (0, Vec::new(), None);
        if let Some(rest) = searcher.route((last, end), filter, Need::Ladders, search, meter).await
        {
            (remaining_length, hints) = (rest.length(), rest.next_words());
            if let Some(max) = max_solution_rarity {
                dag.build(&rest, meter).await;
                let rarity = |id| u64::from(words.rarity(id));
                let is_fair = |id| words.rarity(id) <= max || id == end || last.id() == Some(id);
                dag.cheapest(|id| if is_fair(id) { rarity(id) } else { u64::MAX }, ladder);
                if ladder.iter().all(|&id| is_fair(id)) {
                    let fair: HashSet<_> = dag.words_with_finite_cost().collect();
                    hints.retain(|id| fair.contains(id));
                } else {
                    dag.cheapest(rarity, ladder);
                }
                solution = Some(Ladder { unlisted_begin: last.unlisted(), listed: ladder });
            }
        }
        hints.sort_unstable_by_key(|&id| (words.rarity(id), id));
        let shortest_length = if legal_count == 1 {
            remaining_length
        } else {
            searcher
                .route((begin, end), filter, Need::Length, search, meter)
                .await
                .map_or(0, |route| route.length())
        };
        Judgment { verdict, legal_count, shortest_length, remaining_length, hints, solution }
    }
}
