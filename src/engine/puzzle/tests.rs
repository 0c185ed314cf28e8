//! The game calls against the plain reference.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::{
    engine::{
        Word,
        testing::{self, Fixture, Sample, TextFilter, texts},
        word::Rules,
    },
    scheduler::work::finish,
};

#[test]
fn explore_lists_words_by_distance() {
    for seed in 0..60 {
        let mut sample = Sample::new(seed);
        for max_length in [1, 2, 3, u32::MAX, u32::MAX] {
            let (word, filter, mut buffer) = (sample.any_word(), sample.filter(), String::new());
            let Sample { index, reference, .. } = &sample;
            let lengths = reference.lengths_from(&word, &reference.absent(&filter, &[&word]));
            let expected = lengths.into_iter().map(|(word, length)| (length, word));
            let expected: BTreeSet<_> =
                expected.filter(|(length, _)| (2..=max_length).contains(length)).collect();

            let from = Word::find(index, &word, &mut buffer).unwrap();
            let found = finish(Fixture::cold(index).solver(&filter).explore(from, max_length));
            let found: Vec<_> = found
                .iter()
                .map(|&(length, id)| (length, index.words().word(id).to_owned()))
                .collect();
            assert_eq!(found, Vec::from_iter(expected), "seed {seed}: {word}");
        }
    }
}

#[test]
fn check_judges_random_play() {
    let (mut verdicts, mut seen) = (BTreeSet::new(), BTreeMap::new());
    for seed in 0..60 {
        let mut sample = Sample::new(seed);
        for _ in 0..30 {
            let (mut words, filter) = (vec![sample.any_word()], sample.filter());
            for _ in 0..sample.random.u32(..5) {
                // Of two steps, the player takes the rarer.
                let near = sample.reference.neighbors(words.last().unwrap());
                let steps = sample.random.choose_multiple(near, 2).into_iter();
                let step = steps.max_by_key(|word| sample.reference.rarities[word]);
                words.push(
                    step.filter(|_| sample.random.u8(..8) > 0).unwrap_or_else(|| sample.any_word()),
                );
            }
            let reached = sample
                .random
                .choice(&words)
                .filter(|word| sample.reference.rarities.contains_key(*word));
            let end = reached
                .filter(|_| sample.random.bool())
                .cloned()
                .unwrap_or_else(|| sample.listed());

            let cap = sample.random.choice([None, Some(0), Some(1), Some(2)]).unwrap();

            let Sample { index, reference, .. } = &sample;
            let absent = reference.absent(&filter, &[&words[0], &end]);
            let fault = (1..words.len()).find_map(|at| match &words[at] {
                word if !reference.rarities.contains_key(word) => Some((Verdict::NotInList, at)),
                word if absent.contains(word) => Some((Verdict::FilteredOut, at)),
                word if words[at - 1] == end || !reference.is_move(&words[at - 1], word) => {
                    Some((Verdict::IllegalMove, at))
                }
                _ => None,
            });
            let state =
                if words.last() == Some(&end) { Verdict::Complete } else { Verdict::Unfinished };
            let (verdict, legal) = fault.unwrap_or((state, words.len()));
            let (played, last) = (&words[..legal], &words[legal - 1]);
            let whole = reference.fair_ladders((&words[0], &end), &absent, (cap, &words[..1]));
            let rest = reference.fair_ladders((last, &end), &absent, (cap, played));
            let any = reference.ladders(last, &end, &absent);
            if let (Some(cap), Some(first)) = (cap, rest.first()) {
                let is_rare = |word: &&String| **word != end && reference.rarities[*word] > cap;
                let rare = Vec::from_iter(first[1..].iter().filter(is_rare));
                let is_longer = first.len() > any[0].len();
                let cases = [
                    ("fewer", !is_longer && rest.len() < any.len()),
                    ("longer", is_longer),
                    (
                        "longer from an unlisted word",
                        is_longer && !reference.rarities.contains_key(last),
                    ),
                    (
                        "longer par",
                        whole[0].len() > reference.ladders(&words[0], &end, &absent)[0].len(),
                    ),
                    ("back over a rare word", is_longer && !rare.is_empty()),
                    ("none fair", rare.iter().any(|word| !played.contains(word))),
                ];
                cases
                    .into_iter()
                    .for_each(|(case, met)| *seen.entry(case).or_insert(0) += u32::from(met));
            }
            let solution = cap.and(rest.iter().min_by_key(|ladder| reference.rarity_sum(ladder)));
            let hints: BTreeSet<_> = rest
                .iter()
                .filter_map(|ladder| ladder.get(1))
                .map(|word| (played.contains(word), reference.rarities[word], word))
                .collect();
            let hints: Vec<_> = hints.into_iter().map(|(.., word)| word.clone()).collect();
            let length = |ladders: &[Vec<String>]| ladders.first().map_or(0, Vec::len) as u32;
            verdicts.insert(verdict as u8);

            let mut buffer = String::new();
            let ends = (
                Word::find(index, &words[0], &mut buffer).unwrap(),
                index.lexicon.find(end.as_bytes()).unwrap(),
            );
            for mut fixture in Fixture::all(index) {
                let (mut solver, played) = (fixture.solver(&filter), words[1..].iter());
                let got = finish(solver.check(ends, played.map(String::as_str), cap));
                let spelled = got.solution.map(|ladder| ladder.spell(index.words()));
                assert_eq!(spelled.as_ref(), solution, "seed {seed}: {words:?} to {end}");
                assert_eq!(
                    (
                        got.verdict,
                        Vec::from_iter(
                            ends.0
                                .unlisted()
                                .map(str::to_owned)
                                .into_iter()
                                .chain(texts(index, &got.played))
                        ),
                        got.shortest_length,
                        got.remaining_length,
                        texts(index, &got.hints)
                    ),
                    (
                        verdict,
                        words[..legal].to_vec(),
                        length(&whole),
                        length(&rest),
                        hints.clone()
                    ),
                    "seed {seed}: {words:?} to {end}"
                );
            }
        }
    }
    assert_eq!(verdicts.len(), 5);
    assert!(seen.values().all(|&count| count >= 5), "thin samples: {seen:?}");
}

/// A solution, the number of shortest ladders, and the effort.
type Puzzle = (Vec<String>, u64, u32);

/// The puzzles, and whether the list has no more.
fn generate(fixture: &mut Fixture, filter: &TextFilter, spec: PuzzleSpec) -> (Vec<Puzzle>, bool) {
    let (index, mut puzzles) = (fixture.index, Vec::new());
    let exhausted = finish(fixture.solver(filter).generate(spec, |solution, count, effort| {
        puzzles.push((texts(index, solution), count, effort));
        Ok::<_, ()>(())
    }));
    (puzzles, exhausted.unwrap())
}

#[test]
fn asking_for_every_puzzle_leaves_none_that_could_join() {
    let (mut total, mut cut_short, mut strayed) = (0, 0, 0);
    for seed in 0..140 {
        let mut sample = Sample::new(seed);
        // Lists that have groups hold too many pairs for the reference, unless the end is named.
        let has_groups = sample.index.graph.component(0).group_count() > 0;
        let end = (has_groups || sample.random.u8(..3) == 0).then(|| sample.listed());
        let (filter, used) = (sample.filter(), sample.filter().0);
        let chosen = Vec::from_iter((0..seed % 3 / 2 * 90).map(|_| sample.any_word()));
        let Sample { index, reference, random, .. } = &mut sample;
        let spec = PuzzleSpec {
            ladder_length: random.u32(2..7),
            letters: (random.u8(..4) == 0).then_some(3),
            count: 10_000,
            seed,
            end: end.as_ref().and_then(|end| index.lexicon.find(end.as_bytes())),
            max_solution_rarity: random.bool().then_some(2),
            max_shortest_count: random.bool().then(|| random.u64(1..4)),
            min_detour: (random.u8(..3) == 0).then(|| random.u32(1..3)),
            distinct_words: random.bool(),
            used_words: &used.iter().collect(),
            pick_from: &chosen.iter().collect(),
            max_work: 1 << 40,
        };
        let absent = reference.absent(&filter, end.as_deref().as_slice());
        let is_named = |word: &String| end.as_ref() == Some(word);
        let is_fair = |word: &String| {
            is_named(word)
                || spec.max_solution_rarity.is_none_or(|most| reference.rarities[word] <= most)
        };
        let puzzle = |from: &str, to: &str| {
            let ladders = reference.ladders(from, to, &absent);
            let fair = ladders.iter().filter(|ladder| ladder.iter().all(is_fair));
            let best = fair.min_by_key(|ladder| reference.rarity_sum(ladder))?;
            let (count, differences) = (ladders.len() as u64, reference.differences(from, to));
            (spec.max_shortest_count.is_none_or(|most| count <= most)
                && spec.min_detour.is_none_or(|least| best.len() > differences + least as usize))
            .then(|| (best.clone(), count))
        };
        let fits = |word: &String| {
            !absent.contains(word)
                && (is_named(word)
                    || !used.contains(word) && (chosen.is_empty() || chosen.contains(word)))
                && spec.letters.is_none_or(|n| reference.letters(word).len() == n)
        };
        let mut possible = BTreeSet::new();
        for to in reference.rarities.keys().filter(|to| fits(to) && (end.is_none() || is_named(to)))
        {
            for (from, length) in reference.lengths_from(to, &absent) {
                if length == spec.ladder_length && fits(&from) && puzzle(&from, to).is_some() {
                    possible.insert(BTreeSet::from([from, to.clone()]));
                }
            }
        }

        let mut fixtures = Fixture::all(index);
        let (puzzles, exhausted) = generate(random.choice(&mut fixtures).unwrap(), &filter, spec);
        assert!(exhausted);
        let unfair = reference.rarities.keys().filter(|word| !is_fair(word));
        let unknown = unfair.chain(&absent).cloned().collect();
        for (solution, count, effort) in &puzzles {
            let ends = [solution[0].clone(), solution[solution.len() - 1].clone()];
            assert_eq!(Some((solution.clone(), *count)), puzzle(&ends[0], &ends[1]), "seed {seed}");
            assert_eq!(*effort, reference.effort(&ends[0], &ends[1], &unknown), "seed {seed}");
            strayed += usize::from(*effort >= spec.ladder_length);
            assert!(end.is_none() || is_named(&ends[1]));
            assert!(possible.remove(&BTreeSet::from(ends.clone())), "seed {seed}: {ends:?}");
            for word in ends.iter().filter(|word| spec.distinct_words && !is_named(word)) {
                possible.retain(|pair| !pair.contains(word));
            }
            total += 1;
        }
        assert_eq!(possible, BTreeSet::new(), "seed {seed}: missed");

        let scant = PuzzleSpec { max_work: random.u64(..20_000), ..spec };
        let cold = generate(&mut fixtures[0], &filter, scant);
        assert!(puzzles.starts_with(&cold.0) && (!cold.1 || cold.0 == puzzles), "seed {seed}");
        cut_short += usize::from((1..puzzles.len()).contains(&cold.0.len()));
        for warm in &mut fixtures[1..] {
            assert_eq!(generate(warm, &filter, scant), cold, "seed {seed}");
        }
    }
    assert!(total > 500 && cut_short > 5, "thin samples: {total} puzzles, {cut_short} cut short");
    assert!(strayed > 100, "the model of a player strayed in only {strayed} puzzles");
}

#[test]
fn effort_counts_against_the_limit_on_work() {
    // With a named end, one search finds every begin, and all the work after that is for efforts.
    let index = testing::index(&testing::every_word("abcdef", 3), Rules::default());
    let spec = PuzzleSpec {
        ladder_length: 4,
        letters: None,
        count: 1000,
        seed: 1,
        end: index.lexicon.find(b"aaa"),
        max_solution_rarity: None,
        max_shortest_count: None,
        min_detour: None,
        distinct_words: false,
        used_words: &Default::default(),
        pick_from: &Default::default(),
        max_work: 1 << 40,
    };
    let run = |spec| generate(&mut Fixture::cold(&index), &Default::default(), spec);
    let (all, some) = (run(spec), run(PuzzleSpec { max_work: 100_000, ..spec }));
    assert_eq!((all.0.len(), all.1, some.1), (125, true, false));
    assert!((10..100).contains(&some.0.len()) && all.0.starts_with(&some.0), "{}", some.0.len());
}

#[test]
fn analysis_matches_a_search_from_every_word() {
    for (seed, letters) in
        (0..60).flat_map(|seed| [(seed, None), (seed, Some(2 + seed as usize % 2))])
    {
        let Sample { index, reference, .. } = Sample::new(seed);
        let (words, absent): (BTreeSet<_>, _) = reference
            .rarities
            .keys()
            .cloned()
            .partition(|word| letters.is_none_or(|n| reference.letters(word).len() == n));
        let reach: Vec<_> =
            words.iter().map(|word| reference.lengths_from(word, &absent)).collect();
        let lengths = || reach.iter().flat_map(|lengths| lengths.values().copied());

        let got = finish(Fixture::cold(&index).solver(&Default::default()).analyze(letters, true));
        let longest = texts(&index, &got.longest_ladder);
        let expected = analyze::Analysis {
            words: words.len() as u32,
            edges: lengths().filter(|&length| length == 2).count() as u64 / 2,
            components: reach
                .iter()
                .map(|lengths| lengths.keys().next())
                .collect::<BTreeSet<_>>()
                .len() as u32,
            isolated: reach.iter().filter(|lengths| lengths.len() == 1).count() as u32,
            largest_component: reach.iter().map(|lengths| lengths.len() as u32).max().unwrap_or(0),
            longest_ladder: got.longest_ladder.clone(),
        };
        assert_eq!(
            (got, longest.len() as u32),
            (expected, lengths().max().unwrap_or(0)),
            "seed {seed}"
        );
        if let (Some(first), Some(last)) = (longest.first(), longest.last()) {
            assert!(reference.ladders(first, last, &absent).contains(&longest), "seed {seed}");
        }
    }
}

#[test]
fn the_longest_ladder_is_found_where_bounds_do_not_help() {
    // Among all words over four letters, each is 5 moves from some other, so a search rules out
    // only its own source. Removing the five first steps from one word to another makes them the
    // only pair that is 6 moves apart, which the searches from single words mostly miss.
    let (all, mut random) = (testing::every_word("acgt", 5), fastrand::Rng::with_seed(1));
    for _ in 0..8 {
        let from = random.choice(&all).unwrap();
        let differs =
            |word: &&String| std::iter::zip(word.bytes(), from.bytes()).all(|(a, b)| a != b);
        let to = random.choice(Vec::from_iter(all.iter().filter(differs))).unwrap();
        let steps = [0, 1, 2, 3, 4].map(|at| [&from[..at], &to[at..=at], &from[at + 1..]].concat());
        let words: Vec<_> = all.iter().filter(|word| !steps.contains(word)).cloned().collect();
        let index = testing::index(&words, Rules::default());
        let got = finish(Fixture::cold(&index).solver(&Default::default()).analyze(None, true));
        let longest = texts(&index, &got.longest_ladder);
        assert!(
            longest.len() == 7 && longest.contains(from) && longest.contains(to),
            "{longest:?}"
        );
    }
}
