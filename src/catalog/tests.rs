//! Lists against the plain reference, while they are edited, copied, patched, deleted and evicted.

use std::{collections::BTreeMap, ops::ControlFlow, time::Duration};

use fastrand::Rng;
use tokio::time::sleep;

use super::*;
use crate::{
    engine::{
        Algorithm, Answer, Detail, Filter, Queries, Question,
        distance::{ComponentDistances, Forced, Oracle},
        testing::{self, Reference, every_word},
        word::{Edit, Rules},
    },
    scheduler::work::{WorkMeter, finish},
};

pub(super) fn catalog(budget: &Arc<Budget>, scheduler: &Arc<Scheduler>) -> Arc<Catalog> {
    let (store, in_flight) = (Store::open("memory").unwrap(), Budget::new(1 << 28));
    Catalog::new(store, budget.clone(), in_flight, scheduler.clone()).unwrap()
}

/// Each length has a component of its own, unless a letter may be added or dropped.
fn vocabulary() -> Vec<String> {
    [every_word("abcdefg", 2), every_word("abcd", 3), every_word("abc", 4)].concat()
}

fn first_ladders(list: &List, pairs: &[[String; 2]]) -> Vec<Option<Vec<String>>> {
    let queries = Queries::Pairs(pairs.as_flattened().iter().collect());
    let question = Question { detail: Detail::FirstLadder, algorithm: Algorithm::Fastest };
    let (mut checkout, filter, mut ladders) = (Checkout::new(list), Filter::default(), Vec::new());
    let mut solver = checkout.solver(&filter, WorkMeter::unlimited());
    finish(solver.solve(&queries, 0..pairs.len(), question, |answer| {
        ladders.push(match answer {
            Answer::Ladder(ladder) => Some(ladder.spell(list.index.words())),
            _ => None,
        });
        ControlFlow::Continue(())
    }));
    ladders
}

/// If a patch serves this pair, the position of its base's technique in [`Forced::ALL`].
fn patched_technique(list: &List, pair: &[String; 2]) -> Option<usize> {
    let id = |word: &String| list.index.lexicon.find(word.as_bytes()).unwrap();
    let [begin, end] = pair.each_ref().map(|word| list.index.graph.place(id(word)).component);
    let slot = list.slots.get(begin as usize).filter(|_| begin == end)?;
    let ComponentDistances::Patched(patch) = slot.load()? else { return None };
    Some(match patch.base.oracle {
        Oracle::StepTable(_) => 0,
        Oracle::CompactTable(_) => 1,
        Oracle::Labels(_, Some(_)) => 2,
        Oracle::Labels(_, None) => 3,
    })
}

/// Goes over the budget by some bytes for a moment, as an upload would.
fn evict(catalog: &Catalog, bytes: usize) {
    let budget = &catalog.budget;
    drop(budget.lease(budget.available() + bytes.min(budget.usage().evictable)));
}

/// A catalog, and beside it what each of its lists should hold.
struct Trial {
    catalog: Arc<Catalog>,
    references: BTreeMap<String, Arc<Reference>>,
    /// A version that may have been replaced or deleted since, as a stream holds one.
    held: Option<(Arc<List>, Arc<Reference>)>,
    /// What every base is turned into, since lists this small would all get the same.
    technique: Forced,
    /// How many pairs were asked of a patch, by the technique of its base.
    patched: [usize; 4],
    random: Rng,
}

impl Trial {
    fn name(&mut self) -> String {
        self.random.choice(self.references.keys()).unwrap().clone()
    }

    /// Edits a list in place, or into a copy. Some edits change nothing, or undo an earlier one.
    async fn edit(&mut self, save_as: Option<String>) {
        let (name, vocabulary) = (self.name(), vocabulary());
        let [remove, add] = [(); 2].map(|()| {
            let count = self.random.usize(..3);
            self.random.choose_multiple(vocabulary.iter().cloned(), count)
        });
        let old = &self.references[&name];
        let words = old.rarities.keys().filter(|word| !remove.contains(word)).chain(&add);
        let new =
            Reference::new(&Vec::from_iter(words.map(|word| (&**word, 0))), old.rules.clone());

        let edit = Edit { remove, add, ..Edit::default() };
        let edited = match &save_as {
            Some(copy) => {
                self.catalog.edit_copy(&name, edit, ListName::parse(copy).unwrap(), true).await
            }
            None => self.catalog.edit(&name, edit, Instant::now() + Duration::from_secs(600)).await,
        };
        edited.unwrap();
        self.references.insert(save_as.unwrap_or(name), new.into());
    }

    async fn change_something(&mut self) {
        let name = self.name();
        self.catalog.warmer.force(&self.catalog.get(&name).await.unwrap(), self.technique);
        match self.random.u8(..10) {
            0..3 => self.edit(None).await,
            3..6 => {
                let copy = format!("copy{}", self.random.u8(..3));
                self.edit(Some(copy)).await;
            }
            6 if self.references.len() > 1 => {
                self.references.remove(&name);
                self.catalog.delete(name).await.unwrap();
            }
            7 => {
                self.held =
                    Some((self.catalog.get(&name).await.unwrap(), self.references[&name].clone()))
            }
            _ => evict(&self.catalog, self.random.usize(..40_000)),
        }
        // Otherwise the lists are asked while they are cold, or being warmed.
        if self.random.bool() {
            self.catalog.warmed().await;
        }
    }

    /// Compares every list with its reference. Returns how many were wholly warm, and how many not.
    async fn check(&mut self, seed: u64) -> [usize; 2] {
        let (mut lists, mut counts) = (Vec::from_iter(self.held.clone()), [0; 2]);
        for (name, reference) in &self.references {
            lists.push((self.catalog.get(name).await.unwrap(), reference.clone()));
        }
        for (list, reference) in lists {
            let mut word = || self.random.choice(reference.rarities.keys()).unwrap().clone();
            let pairs = Vec::from_iter((0..12).map(|_| [word(), word()]));
            let first = |[begin, end]: &[String; 2]| {
                reference.ladders(begin, end, &Default::default()).into_iter().next()
            };
            counts[usize::from(list.cold_words() > 0)] += 1;
            pairs
                .iter()
                .filter_map(|pair| patched_technique(&list, pair))
                .for_each(|at| self.patched[at] += 1);
            assert_eq!(
                first_ladders(&list, &pairs),
                Vec::from_iter(pairs.iter().map(first)),
                "seed {seed}"
            );
        }
        counts
    }
}

#[tokio::test]
async fn answers_never_depend_on_what_is_warm() {
    let (scheduler, mut warm, mut cold) = (Scheduler::start(2).unwrap(), 0, 0);
    let mut patched = [0; 4];
    for seed in 0..12 {
        let budget = Budget::new(1 << 30);
        let catalog = catalog(&budget, &scheduler);
        let (mut random, mut words) = (Rng::with_seed(seed), vocabulary());
        words.retain(|_| random.u8(..10) < 6);
        let words = Vec::from_iter(words.iter().map(|word| (&**word, 0)));
        let rules = Rules { add_or_drop_letter: seed % 3 == 2, ..Rules::default() };
        let word_set = testing::word_set(words.clone(), rules.clone());
        catalog.register(ListName::parse("first").unwrap(), word_set, false).await.unwrap();

        let references = [("first".to_owned(), Reference::new(&words, rules).into())].into();
        let technique = Forced::ALL[seed as usize % 4];
        let mut trial = Trial { catalog, references, held: None, technique, patched, random };
        for _ in 0..30 {
            trial.change_something().await;
            let counts = trial.check(seed).await;
            (warm, cold) = (warm + counts[0], cold + counts[1]);
        }
        patched = trial.patched;
        drop(trial);
        let is_freed = async {
            while budget.available() < budget.limit() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(120), is_freed).await.expect("memory leaked");
    }
    scheduler.close();
    assert!(warm > 100 && cold > 20, "thin samples: {warm} warm lists and {cold} cold");
    assert!(patched.iter().all(|&pairs| pairs > 50), "thin samples: {patched:?} patched pairs");
}

#[tokio::test]
async fn distances_that_a_job_still_reads_are_not_made_up_for_by_evicting_more() {
    let (scheduler, budget) = (Scheduler::start(1).unwrap(), Budget::new(1 << 30));
    let catalog = catalog(&budget, &scheduler);
    let words = testing::word_set(vocabulary().iter().map(|word| (&**word, 0)), Rules::default());
    let list = catalog.add_read_only(ListName::parse("t").unwrap(), words).await.unwrap();
    catalog.warmed().await;
    let _read = Vec::from_iter(list.slots.iter().map(|slot| slot.load()));
    (0..3).for_each(|_| evict(&catalog, 1));
    assert_eq!(list.slots.iter().filter(|slot| slot.is_cold()).count(), 1);
    scheduler.close();
}

#[tokio::test]
async fn the_base_of_a_deleted_list_counts_as_releasing_after_its_slot_is_forgotten() {
    let (scheduler, budget) = (Scheduler::start(1).unwrap(), Budget::new(1 << 30));
    let catalog = catalog(&budget, &scheduler);
    let (words, others) = (every_word("abcd", 5), every_word("efgh", 5));
    for (name, words) in [("base", &words[..]), ("patch", &words[1..]), ("busy", &others[..])] {
        let words = testing::word_set(words.iter().map(|it| (&**it, 0)), Rules::default());
        catalog.register(ListName::parse(name).unwrap(), words, false).await.unwrap();
        catalog.warmed().await;
    }
    catalog.delete("base".to_owned()).await.unwrap();
    let (patch, busy) = (catalog.get("patch").await.unwrap(), catalog.get("busy").await.unwrap());
    first_ladders(&busy, &[["eeeee".into(), "hhhhh".into()]]);
    // A query still reads the patch and its base, which together free enough.
    let _read = patch.slots[0].load();
    (0..3).for_each(|_| evict(&catalog, 1 << 20));
    assert_eq!([patch.cold_words(), busy.cold_words()].map(|words| words > 0), [true, false]);
    scheduler.close();
}

#[tokio::test]
async fn distances_give_way_even_where_more_is_held_than_was_forecast() {
    let (scheduler, budget) = (Scheduler::start(1).unwrap(), Budget::new(1 << 30));
    let catalog = catalog(&budget, &scheduler);
    let words = testing::word_set(vocabulary().iter().map(|word| (&**word, 0)), Rules::default());
    catalog.add_read_only(ListName::parse("t").unwrap(), words).await.unwrap();
    catalog.warmed().await;
    // This is how a build grows past what it was given.
    let _overrun = budget.evictable_lease(1 << 20).unwrap();
    let _upload = budget.lease(budget.available() + 1).unwrap();
    assert_eq!(budget.excess(), 0);
    scheduler.close();
}

#[tokio::test]
async fn large_scratch_space_stays_counted_with_its_list_until_it_is_evicted() {
    let (scheduler, budget) = (Scheduler::start(1).unwrap(), Budget::new(1 << 30));
    let catalog = catalog(&budget, &scheduler);
    // With no workers nothing is warmed, so scratch space is all that can be evicted.
    scheduler.close();
    let words = every_word("abcdefghijklmnopqrst", 4);
    let word_set = testing::word_set(words.iter().map(|word| (&**word, 0)), Rules::default());
    let list = catalog.add_read_only(ListName::parse("t").unwrap(), word_set).await.unwrap();
    catalog.warmed().await;
    let ask = || {
        let ladders = first_ladders(&list, &[["aaaa".into(), "aatt".into()]]);
        assert_eq!(ladders[0].as_deref().unwrap(), ["aaaa", "aaat", "aatt"]);
        budget.usage().evictable
    };
    let kept = ask();
    assert!(kept > 4 << 20 && ask() == kept && list.spare_scratch.lock().len() == 1);
    evict(&catalog, 1);
    assert_eq!((budget.usage().evictable, ask()), (0, kept));
}

#[tokio::test]
async fn a_base_outlives_its_list_until_its_last_patch_goes() {
    let (scheduler, budget) = (Scheduler::start(1).unwrap(), Budget::new(1 << 30));
    let catalog = catalog(&budget, &scheduler);
    let (catalog, words) = (catalog, every_word("abcd", 5));
    for (name, first) in [("base", 0), ("one", 1), ("two", 2)] {
        let words = testing::word_set(words[first..].iter().map(|it| (&**it, 0)), Rules::default());
        catalog.register(ListName::parse(name).unwrap(), words, false).await.unwrap();
    }
    catalog.warmed().await;
    let (table, held) = (2 * 1024 * 1024, budget.usage().evictable);
    assert!((table..table * 3 / 2).contains(&held), "{held}");
    for (name, is_held) in [("base", true), ("one", true), ("two", false)] {
        catalog.delete(name.to_owned()).await.unwrap();
        catalog.warmed().await;
        assert_eq!(budget.usage().evictable > table, is_held, "{name}");
    }
    scheduler.close();
}
