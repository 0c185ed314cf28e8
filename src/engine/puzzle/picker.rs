//! Picks the ends of puzzles. The picking never reads precomputed distances or a clock, so the same
//! request gets the same puzzles from a warm server and a cold one.

use fastrand::Rng;
use foldhash::{HashMap, HashSet};

use super::{best_first::best_first, counts::PathCounts};
use crate::{
    engine::{
        Node, WordId,
        bfs::{Bfs, BidirectionalBfs},
        filter::QueryFilter,
        index::{Component, Index},
        word::RawWords,
    },
    scheduler::work::WorkMeter,
};

/// What kind of puzzles to pick, and how many.
#[derive(Clone, Copy)]
pub struct PuzzleSpec<'a> {
    /// The words in each puzzle's shortest ladder, which are two or more.
    pub ladder_length: u32,
    pub letters: Option<usize>,
    pub count: usize,
    pub seed: u64,
    pub end: Option<WordId>,
    pub max_solution_rarity: Option<u32>,
    pub max_shortest_count: Option<u64>,
    /// The least number by which the moves exceed the positions at which the ends differ.
    pub min_detour: Option<u32>,
    /// No word is a begin or an end twice.
    pub distinct_words: bool,
    /// These are not picked as a begin or an end.
    pub used_words: &'a RawWords,
    /// If there are any, only these are picked as a begin or an end.
    pub pick_from: &'a RawWords,
    /// The picking gives up after this much work, which includes finding each puzzle's effort.
    pub max_work: u64,
}

/// Chooses the begin and the end of each puzzle.
pub struct Picker<'a> {
    pub index: &'a Index,
    pub filter: QueryFilter<'a>,
    /// This leaves out the ends of earlier puzzles.
    pub unused: QueryFilter<'a>,
    /// The named end and the words of `pick_from`, if that has any.
    pub candidates: Option<HashSet<WordId>>,
    pub spec: PuzzleSpec<'a>,
}

/// Each puzzle's begin, end and effort.
pub struct Picked {
    pub puzzles: Vec<(WordId, WordId, u32)>,
    /// There are fewer than asked because the list has no more.
    pub exhausted: bool,
}

impl Picker<'_> {
    pub async fn pick(&self, searches: &mut BidirectionalBfs, meter: &mut WorkMeter) -> Picked {
        let mut random = Rng::with_seed(self.spec.seed);
        let Some(end) = self.spec.end else {
            return self.pick_both_ends(&mut random, searches, meter).await;
        };
        let (mut begins, give_up_at) = (Vec::new(), meter.spent() + self.spec.max_work);
        if self.may_be_picked(end) {
            begins =
                self.partners(end, |_| true, (searches, &mut PathCounts::default()), meter).await;
        }
        random.shuffle(&mut begins);
        let mut puzzles = Vec::new();
        for &begin in begins.iter().take(self.spec.count) {
            let effort = self.effort(begin, end, &mut searches.from_end, meter).await;
            puzzles.push((begin, end, effort));
            if meter.spent() >= give_up_at {
                break;
            }
        }
        let exhausted = puzzles.len() == begins.len() && begins.len() < self.spec.count;
        Picked { puzzles, exhausted }
    }

    /// Goes round the possible begins in random order, one puzzle each, so that none comes twice
    /// before all have come once. Each takes the least used of its possible ends.
    async fn pick_both_ends(
        &self,
        random: &mut Rng,
        searches: &mut BidirectionalBfs,
        meter: &mut WorkMeter,
    ) -> Picked {
        let (graph, moves) = (&self.index.graph, self.spec.ladder_length - 1);
        let mut begins = Vec::new();
        for component in graph.components().take_while(|component| component.len() > moves as usize)
        {
            meter.spend(4 * component.len()).await;
            let words = component.nodes().map(|node| component.word(node));
            begins.extend(words.filter(|&id| self.may_be_picked(id) && self.is_fair(id)));
        }
        let (mut puzzles, mut taken) = (Vec::new(), HashSet::default());
        let (mut uses, mut too_central) = (HashMap::<WordId, u32>::default(), HashSet::default());
        let (mut waiting, give_up_at) = (begins.len(), meter.spent() + self.spec.max_work);
        let mut counts = PathCounts::default();
        while !begins.is_empty() && puzzles.len() < self.spec.count && meter.spent() < give_up_at {
            // The begins that have had their turn in this round lie after those that wait for it.
            waiting = if waiting == 0 { begins.len() - 1 } else { waiting - 1 };
            begins.swap(waiting, random.u32(..=waiting as u32) as usize);
            let begin = begins[waiting];
            let mut ends = Vec::new();
            let is_free = |id| !(self.spec.distinct_words && uses.contains_key(&id));
            if is_free(begin) && !too_central.contains(&begin) {
                ends = self.partners(begin, is_free, (searches, &mut counts), meter).await;
                let component = graph.component(graph.place(begin).component);
                too_central.extend(too_central_words(component, &searches.from_begin, moves));
            }
            let pair = |end: WordId| (begin.min(end), begin.max(end));
            meter.spend(16 + 16 * ends.len()).await;
            let fresh = ends.into_iter().filter(|&end| !taken.contains(&pair(end)));
            let Some(end) = fresh.min_by_key(|end| (uses.get(end).copied(), random.u32(..))) else {
                begins.swap_remove(waiting);
                continue;
            };
            taken.insert(pair(end));
            [begin, end].into_iter().for_each(|id| *uses.entry(id).or_default() += 1);
            let effort = self.effort(begin, end, &mut searches.from_end, meter).await;
            puzzles.push((begin, end, effort));
        }
        Picked { puzzles, exhausted: begins.is_empty() }
    }

    /// The free words that make a puzzle with `word`. One search finds true distances, and a second
    /// keeps step with it through fair words only.
    async fn partners(
        &self,
        word: WordId,
        is_free: impl Fn(WordId) -> bool,
        (searches, counts): (&mut BidirectionalBfs, &mut PathCounts),
        meter: &mut WorkMeter,
    ) -> Vec<WordId> {
        let (index, place) = (self.index, self.index.graph.place(word));
        let component = index.graph.component(place.component);
        let BidirectionalBfs { from_begin: shortest, from_end: fair } = searches;
        shortest.start(component, &[place.node]);
        fair.start(component, &[place.node]);
        for depth in 1..self.spec.ladder_length {
            meter.spend(shortest.expand(component) + fair.expand(component)).await;
            shortest.retain(|node| self.filter.allows(index.words(), component.word(node)));
            fair.retain(|node| shortest.is_at(node, depth) && self.is_fair(component.word(node)));
            if fair.level().is_empty() {
                break;
            }
        }
        let is_partner = |id| self.may_be_picked(id) && is_free(id);
        let mut nodes = fair.level().to_vec();
        nodes.retain(|&node| is_partner(component.word(node)));
        if let Some(detour) = self.spec.min_detour {
            let moves = (self.spec.ladder_length - 1) as usize;
            meter.spend(nodes.len() * self.differences_work(word)).await;
            nodes.retain(|&node| {
                self.differences(word, component.word(node)) + detour as usize <= moves
            });
        }
        if let Some(max) = self.spec.max_shortest_count.filter(|_| !nodes.is_empty()) {
            counts.count((component, shortest), &nodes, meter).await;
            nodes.retain(|&node| counts.get(node) <= max);
        }
        nodes.into_iter().map(|node| component.word(node)).collect()
    }

    /// The number of words tried by a model of a player, who knows only fair words and always tries
    /// the one that looks most like the end.
    async fn effort(
        &self,
        begin: WordId,
        end: WordId,
        seen: &mut Bfs,
        meter: &mut WorkMeter,
    ) -> u32 {
        let (words, begin) = (self.index.words(), self.index.graph.place(begin));
        let component = self.index.graph.component(begin.component);
        let key = |node, _, meter: &mut WorkMeter| {
            let id = Some(component.word(node)).filter(|&id| self.is_fair(id))?;
            meter.charge(self.differences_work(end));
            Some((self.differences(id, end), words.rarity(id)))
        };
        let is_end = |node| component.word(node) == end;
        best_first((component, seen), begin.node, is_end, key, meter).await.len() as u32 - 1
    }

    /// About the work of [`Picker::differences`] between this word and any other.
    fn differences_work(&self, id: WordId) -> usize {
        let word = self.index.words().word(id);
        16 + 8 * word.len() + self.index.words().alphabet().work(word)
    }

    /// The number of positions at which two words differ. A missing letter differs from any.
    fn differences(&self, a: WordId, b: WordId) -> usize {
        let lexicon = &self.index.lexicon;
        let split = |id| lexicon.words.alphabet().split(lexicon.words.word(id));
        let alike = split(a).zip(split(b)).filter(|(a, b)| a == b).count();
        lexicon.letter_count(a).max(lexicon.letter_count(b)) - alike
    }

    fn may_be_picked(&self, id: WordId) -> bool {
        self.spec.letters.is_none_or(|letters| self.index.lexicon.letter_count(id) == letters)
            && self.unused.allows(self.index.words(), id)
            && self.candidates.as_ref().is_none_or(|ids| ids.contains(&id))
    }

    pub fn is_fair(&self, id: WordId) -> bool {
        let words = self.index.words();
        let is_common = self.spec.max_solution_rarity.is_none_or(|most| words.rarity(id) <= most);
        self.spec.end == Some(id) || is_common && self.filter.allows(words, id)
    }
}

/// If the search ran out of words, returns those that are too near its source to have any
/// word `moves` away.
fn too_central_words(component: Component, bfs: &Bfs, moves: u32) -> impl Iterator<Item = WordId> {
    let is_central = move |node: &&Node| {
        bfs.level().is_empty()
            && bfs.depth_of(**node).is_some_and(|depth| depth + bfs.radius() < moves)
    };
    bfs.reached().iter().take_while(is_central).map(move |&node| component.word(node))
}
