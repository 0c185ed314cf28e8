//! A word list for Rust programs that want no server.

use std::{
    ops::ControlFlow,
    sync::{Arc, Once, OnceLock},
};

use parking_lot::Mutex;

use crate::{
    engine::{
        Algorithm, Answer, Detail, Filter, Queries, Question, Scratch, Solver, Word, WordId,
        distance::{ComponentDistances, Pins, Plan, worthwhile},
        index::{HashSeed, Index, Snapshot},
        word::{Collector, given_rules::Spelling},
    },
    machine,
    memory::Budget,
    scheduler::{
        turn::Turn,
        work::{CancelFlag, Interrupted, WorkMeter, finish},
    },
    setup_error::{Error, failed},
};

/// A word list that solves ladders on the calling thread, with the same answers as a server.
/// Under [`Rules::keep_spellings`](crate::Rules::keep_spellings), they show words as they were given.
///
/// ```
/// use wordladder::{Dictionary, Spelling};
///
/// let words = Dictionary::new(&Spelling::default(), ["cat", "cot", "cog"])?;
/// words.warm();
/// assert_eq!(words.ladder("cat", "cog"), ["cat", "cot", "cog"]);
/// assert_eq!(words.length("cat", "emu"), 0);
/// assert_eq!(words.neighbors("cot"), ["cat", "cog"]);
/// # Ok::<(), wordladder::Error>(())
/// ```
pub struct Dictionary {
    index: Index,
    distances: Vec<OnceLock<ComponentDistances>>,
    warmed: Once,
    /// The scratch space that no call is using.
    spare_space: Mutex<Vec<(Scratch, Pins)>>,
}

impl Dictionary {
    /// Indexes `words`, less any blanks and repeats. Fails on a word that a server would refuse.
    pub fn new(
        spelling: &Spelling,
        words: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let index = index(spelling, words).map_err(failed("index the words"))?;
        let distances = worthwhile(&index.graph).map(|_| OnceLock::new()).collect();
        Ok(Self { index, distances, warmed: Once::new(), spare_space: Mutex::default() })
    }

    /// The built-in list `english`, under the plain rules.
    pub fn english() -> Self {
        let words = english_words().map(|(word, _)| word);
        Self::new(&Spelling::default(), words).expect("the built-in words are valid")
    }

    /// Precomputes distances, which makes later answers quicker and never changes them. It uses
    /// every core and at most half of the machine's memory, and returns when it is done.
    pub fn warm(&self) {
        self.warmed.call_once(|| {
            let budget = Budget::new(machine::memory_limit(None));
            let mut turn = Turn::unscheduled(machine::thread_count(None));
            for (component, slot) in worthwhile(&self.index.graph).zip(&self.distances) {
                let plan = |turn: &mut _| Plan::make(Snapshot::take(&self.index, component), turn);
                if let Ok(Some(distances)) = precompute(plan, &budget, &mut turn) {
                    slot.get_or_init(|| distances);
                }
            }
        });
    }

    /// The alphabetically first of the shortest ladders, or nothing if there is no ladder.
    pub fn ladder(&self, begin: &str, end: &str) -> Vec<String> {
        self.solve([begin, end], Detail::FirstLadder, |answer| match answer {
            Answer::Ladder(ladder) => ladder.spell(self.index.words()),
            _ => Vec::new(),
        })
    }

    /// The number of words in a shortest ladder, or 0 if there is no ladder.
    pub fn length(&self, begin: &str, end: &str) -> usize {
        self.solve([begin, end], Detail::Length, |answer| match answer {
            Answer::Length(length) => length as usize,
            _ => 0,
        })
    }

    /// The listed words that are one move from `word`, alphabetically. It need not be listed itself.
    pub fn neighbors(&self, word: &str) -> Vec<String> {
        let mut buffer = String::new();
        let Ok(word) = Word::find(&self.index, word, &mut buffer) else { return Vec::new() };
        let spell = |(_, id): (u32, WordId)| self.index.words().shown(id).to_owned();
        self.with_solver(|mut solver| finish(solver.explore(word, 2)))
            .into_iter()
            .map(spell)
            .collect()
    }

    fn solve<T: Default>(&self, pair: [&str; 2], detail: Detail, read: impl Fn(Answer) -> T) -> T {
        let (queries, mut result) = (Queries::Pairs(pair.into_iter().collect()), T::default());
        let question = Question { detail, algorithm: Algorithm::Fastest };
        self.with_solver(|mut solver| {
            finish(solver.solve(&queries, 0..1, question, |answer| {
                result = read(answer);
                ControlFlow::Continue(())
            }))
        });
        result
    }

    fn with_solver<T>(&self, ask: impl FnOnce(Solver) -> T) -> T {
        let (mut space, filter) =
            (self.spare_space.lock().pop().unwrap_or_default(), Filter::default());
        let (scratch, pins) = &mut space;
        let answer = ask(Solver::new(
            &self.index,
            pins.view(&self.distances),
            &filter,
            scratch,
            WorkMeter::unlimited(),
        ));
        pins.release(|_, _| {});
        self.spare_space.lock().push(space);
        answer
    }
}

fn index(
    spelling: &Spelling,
    words: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Index, Box<dyn std::error::Error>> {
    let budget = Budget::new(usize::MAX);
    let mut collector = Collector::new(spelling.0.clone(), &budget)?;
    words.into_iter().try_for_each(|word| collector.add(word.as_ref(), 0))?;
    let (words, _) = collector.finish()?;
    let built = Index::build(words, HashSeed::random(), &budget, &CancelFlag::default());
    Ok(built.expect("nothing cancels this build or limits its memory"))
}

/// The built-in list, with each word's SCOWL size as its rarity.
pub fn english_words() -> impl Iterator<Item = (&'static str, u32)> {
    let lines =
        include_str!("../data/english.tsv").lines().filter_map(|line| line.split_once('\t'));
    lines.filter_map(|(word, size)| Some((word, size.parse().ok()?)))
}

/// Builds the best technique that fits and does not fail, or else landmarks.
fn precompute(
    make_plan: impl Fn(&mut Turn) -> Result<Plan, Interrupted>,
    budget: &Arc<Budget>,
    turn: &mut Turn,
) -> Result<Option<ComponentDistances>, Interrupted> {
    let mut plan = make_plan(turn)?;
    for choice in plan.choices.clone().into_iter().filter(|it| it.room <= budget.available()) {
        let cause = match plan.build(choice.technique, budget.evictable_lease(0)?, turn) {
            Ok(built) => return Ok(Some(ComponentDistances::Built(built.into()))),
            Err(cause) => cause,
        };
        plan = make_plan(turn)?;
        // The lesser techniques begin with the same work, so they would overrun too.
        if let Interrupted::Overran = cause {
            break;
        }
    }
    let landmarks = plan.landmarks(budget.evictable_lease(0)?, turn)?;
    Ok(landmarks.map(|landmarks| ComponentDistances::Landmarks(landmarks.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{distance::Oracle, testing::every_word};

    #[test]
    fn a_build_that_outgrows_its_forecast_gives_way_to_the_next_technique() {
        let index = index(&Spelling::default(), every_word("abcd", 5)).unwrap();
        let hopeful_plan = |turn: &mut _| {
            let mut plan = Plan::make(Snapshot::take(&index, index.graph.component(0)), turn)?;
            plan.choices.iter_mut().for_each(|choice| choice.room = 0);
            Ok(plan)
        };
        // A table with steps takes 2 MiB.
        let built = precompute(hopeful_plan, &Budget::new(1 << 20), &mut Turn::unscheduled(1));
        let Ok(Some(ComponentDistances::Built(built))) = built else { panic!("it is cold") };
        assert!(matches!(built.oracle, Oracle::CompactTable(_)));
    }
}
