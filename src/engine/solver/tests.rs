//! Every detail, algorithm and precomputation against the plain reference.

use std::ops::ControlFlow;

use super::{
    Algorithm::{Bidirectional, Fastest},
    *,
};
use crate::{
    engine::{
        Matrix, Measures, Queries,
        distance::Forced,
        testing::{self, Fixture, Reference, Sample, TextFilter, Warmth},
        word::Rules,
    },
    scheduler::work::finish,
};

const DETAILS: [Detail; 5] = [
    Detail::Length,
    Detail::FirstLadder,
    Detail::CommonLadder,
    Detail::Count,
    Detail::AllLadders { max: 40 },
];

/// An answer in a form that can be compared. A query with no ladder gets the default.
#[derive(Clone, Debug, Default, PartialEq)]
struct Owned {
    length: u32,
    count: u64,
    ladders: Vec<Vec<String>>,
}

impl Owned {
    fn new(index: &Index, answer: Answer) -> Self {
        let (length, count, ladders) = match answer {
            Answer::Unsolved(_) => Default::default(),
            Answer::Length(length) => (length, 0, vec![]),
            Answer::Ladder(ladder) => (ladder.length(), 0, vec![ladder.spell(index.words())]),
            Answer::Count { length, count } => (length, count, vec![]),
            Answer::AllLadders { length, count, mut ladders } => {
                let next = || Some(ladders.next()?.spell(index.words()));
                (length, count, std::iter::from_fn(next).collect())
            }
        };
        Self { length, count, ladders }
    }

    /// What `detail` should say of a pair whose shortest ladders are `all`.
    fn expected(reference: &Reference, all: &[Vec<String>], detail: Detail) -> Self {
        let common = all.iter().min_by_key(|ladder| reference.rarity_sum(ladder));
        let (count, ladders) = match detail {
            Detail::Length => (0, vec![]),
            Detail::FirstLadder => (0, all.iter().take(1).cloned().collect()),
            Detail::CommonLadder => (0, common.into_iter().cloned().collect()),
            Detail::CommonestOfAnyLength => unreachable!("it need not be a shortest ladder"),
            Detail::Count => (all.len(), vec![]),
            Detail::AllLadders { max } => {
                (all.len(), all.iter().take(max as usize).cloned().collect())
            }
        };
        Self { length: all.first().map_or(0, Vec::len) as u32, count: count as u64, ladders }
    }
}

/// One way to put queries to a solver.
#[derive(Clone, Copy, Debug)]
struct Asking<'a> {
    question: Question,
    filter: &'a TextFilter,
    slice: u64,
    /// The most queries to ask for at a time.
    piece: usize,
}

static NO_FILTER: TextFilter = (Vec::new(), None);

/// Asks with no filter, in slices that are long enough to fill blocks.
fn ask(detail: Detail, algorithm: Algorithm) -> Asking<'static> {
    let question = Question { detail, algorithm };
    Asking { question, filter: &NO_FILTER, slice: 100_000, piece: usize::MAX }
}

impl Asking<'_> {
    fn pairs(self, fixture: &mut Fixture, pairs: &[[String; 2]]) -> Vec<Owned> {
        self.queries(fixture, &Queries::Pairs(pairs.as_flattened().iter().collect()))
    }

    /// Asks for a piece at a time, from wherever the solver stopped, as the service does.
    fn queries(self, fixture: &mut Fixture, queries: &Queries) -> Vec<Owned> {
        let Self { question, filter, slice, piece } = self;
        let (index, mut answers) = (fixture.index, Vec::new());
        while answers.len() < queries.len() {
            let range = answers.len()..queries.len().min(piece.saturating_add(answers.len()));
            let mut solver = fixture.solver_with(filter, WorkMeter::new(slice));
            let answered = finish(solver.solve(queries, range.clone(), question, |answer| {
                answers.push(Owned::new(index, answer));
                ControlFlow::Continue(())
            }));
            assert_eq!(range.start + answered, answers.len());
        }
        answers
    }
}

fn matrix(index: &Index, sides: [&[String]; 2]) -> Box<Matrix> {
    let sides = sides.map(|side| side.iter().collect());
    finish(Matrix::resolve(index, sides.each_ref(), &mut WorkMeter::new(50))).into()
}

fn reference_ladders(
    reference: &Reference,
    pairs: &[[String; 2]],
    filter: &TextFilter,
) -> Vec<Vec<Vec<String>>> {
    let absent = |begin, end| reference.absent(filter, &[begin, end]);
    pairs.iter().map(|[begin, end]| reference.ladders(begin, end, &absent(begin, end))).collect()
}

#[test]
fn every_technique_gives_the_reference_ladders() {
    let (mut found, mut grouped, mut patched) = (0, 0, 0);
    for seed in 0..140 {
        let mut sample = Sample::new(seed);
        let rounds = [3, 3, 3, 3, seed % 80].map(|count| {
            let pairs: Vec<_> = (0..count).map(|_| [sample.any_word(), sample.listed()]).collect();
            (pairs, sample.filter())
        });
        let Sample { index, reference, .. } = &sample;
        let mut fixtures = Fixture::all(index);
        patched += fixtures.iter().filter(|fixture| fixture.is_patched()).count();
        grouped += index.graph.component(0).group_count();
        for (pairs, filter) in &rounds {
            let all = reference_ladders(reference, pairs, filter);
            found += all.iter().filter(|ladders| !ladders.is_empty()).count();
            // Short rounds pause in every search. The long one fills blocks.
            let slice = if pairs.len() > 3 { 100_000 } else { 50 };
            let mut searches = vec![Bidirectional];
            if pairs.len() <= 3 {
                searches.extend([Algorithm::Pattern, Algorithm::Alphabet]);
            }
            let fastest = (0..fixtures.len()).map(|fixture| (fixture, Fastest));
            let ways: Vec<_> = fastest.chain(searches.into_iter().map(|way| (1, way))).collect();
            for detail in DETAILS {
                let expected = all.iter().map(|all| Owned::expected(reference, all, detail));
                let expected: Vec<_> = expected.collect();
                for &(fixture, algorithm) in &ways {
                    let asking = Asking { filter, slice, ..ask(detail, algorithm) };
                    let (technique, got) =
                        (fixtures[fixture].technique, asking.pairs(&mut fixtures[fixture], pairs));
                    assert_eq!(got, expected, "seed {seed}: {asking:?}, {technique:?}, {pairs:?}");
                }
            }
        }
    }
    assert!(found > 2000 && grouped > 20, "thin samples: {found} ladders, {grouped} groups");
    assert!(patched > 100 * Forced::ALL.len(), "thin samples: {patched} patches");
}

#[test]
fn a_matrix_of_any_shape_gives_what_searching_its_pairs_gives() {
    for seed in 0..60 {
        let mut sample = Sample::new(seed);
        let shape = [[2, 90], [300, 2], [40, 40], [3, 5], [300, 280]][seed as usize % 11 % 5];
        let mut word = |at: usize| match at % 16 {
            7 => [String::new(), sample.any_word(), sample.any_word()][at % 3].clone(),
            _ => sample.listed(),
        };
        let [begins, ends] = shape.map(|count| Vec::from_iter((6..6 + count).map(&mut word)));
        let (filter, index) = (sample.filter(), &sample.index);
        let pairs = begins.iter().flat_map(|a| ends.iter().map(move |b| [a.clone(), b.clone()]));
        let (pairs, mut fixtures) = (Vec::from_iter(pairs), Fixture::all(index));
        for &detail in &DETAILS[..if pairs.len() > 2000 { 1 } else { 3 }] {
            let searched = Asking { filter: &filter, slice: 1 << 20, ..ask(detail, Bidirectional) };
            let expected = searched.pairs(&mut fixtures[0], &pairs);
            // Pieces may start and end in the middle of a row.
            let piece = if seed % 2 == 0 { pairs.len() } else { pairs.len() * 2 / 3 + 1 };
            let asking = Asking { filter: &filter, slice: 500, piece, ..ask(detail, Fastest) };
            for fixture in &mut fixtures {
                let matrix = Queries::Matrix(matrix(index, [&begins, &ends]));
                let got = asking.queries(fixture, &matrix);
                assert!(got == expected, "seed {seed}: {detail:?}, {:?}", fixture.technique);
            }
        }
    }
}

#[test]
fn measures_are_the_reference_ones_for_listed_and_unlisted_words() {
    for seed in 0..120 {
        let mut sample = Sample::new(seed);
        // A few words are searched from one at a time, and many in batches.
        let given = Vec::from_iter((0..[5, 300][seed as usize / 60]).map(|_| sample.any_word()));
        let Sample { index, reference, .. } = &sample;
        let listed = Vec::from_iter(reference.rarities.keys().cloned());
        for (words, raw) in [(&given, Some(given.iter().collect())), (&listed, None)] {
            let lengths = Vec::from_iter(
                words.iter().map(|it| reference.lengths_from(it, &Default::default())),
            );
            for max in [1, 2, 3, 4, u32::MAX] {
                let expected = lengths[2..].iter().map(|lengths| {
                    let within = lengths.values().filter(|length| (2..=max).contains(length));
                    Measures {
                        neighbors: within.clone().filter(|&&length| length == 2).count() as u32,
                        reach: within.clone().count() as u32,
                        longest_length: *within.clone().max().unwrap_or(&1),
                        move_sum: within.map(|&length| u64::from(length) - 1).sum(),
                    }
                });
                let mut fixture = Fixture::cold(index);
                let got =
                    finish(fixture.solver(&NO_FILTER).measure(raw.as_ref(), 2..words.len(), max));
                assert_eq!(got, Vec::from_iter(expected), "seed {seed}, up to {max}");
            }
        }
    }
}

#[test]
fn the_commonest_ladder_of_any_length_is_the_reference_one() {
    let commonest = ask(Detail::CommonestOfAnyLength, Fastest);
    let mut longer = 0;
    for seed in 0..80 {
        let mut sample = Sample::new(seed);
        let pairs: Vec<_> = (0..24).map(|_| [sample.any_word(), sample.listed()]).collect();
        let (filter, Sample { index, reference, .. }) = (sample.filter(), &sample);
        let expected = pairs.iter().map(|[begin, end]| {
            let absent = reference.absent(&filter, &[begin, end]);
            let Some(ladder) = reference.commonest(begin, end, &absent) else {
                return Owned::default();
            };
            let length = ladder.len() as u32;
            longer += usize::from(length > reference.lengths_from(begin, &absent)[end]);
            Owned { length, count: 0, ladders: vec![ladder] }
        });
        let expected: Vec<_> = expected.collect();
        let asking = Asking { filter: &filter, slice: 50, ..commonest };
        for mut fixture in Fixture::all(index) {
            assert_eq!(asking.pairs(&mut fixture, &pairs), expected, "seed {seed}");
        }
    }
    assert!(longer > 50, "thin samples: {longer} ladders are longer than the shortest");
}

#[test]
fn the_commonest_ladder_visits_a_large_group_once() {
    // Every word of the group costs less than the last two, so each may be expanded.
    let group: Vec<_> = (0..20_000).map(|n| format!("{}aa", testing::han(n))).collect();
    let [step, end] = ["ab", "bb"].map(|rest| format!("{}{rest}", testing::han(7)));
    let rated =
        group.iter().map(|word| (&**word, 0)).chain([(&*step, u32::MAX), (&*end, u32::MAX)]);
    let index = testing::rated_index(rated, Rules::default());
    let question = Detail::CommonestOfAnyLength;
    let mut fixture = Fixture::cold(&index);
    for ends in [[&group[0], &end], [&end, &group[0]], [&group[0], &group[19_999]]] {
        let words = ends.map(|word| Word::Listed(index.lexicon.find(word.as_bytes()).unwrap()));
        let mut solver = fixture.solver(&NO_FILTER);
        let answer = Owned::new(&index, finish(solver.answer(Ok(words), question, false)).unwrap());
        assert_eq!(answer.length, if ends.contains(&&end) { 4 } else { 2 });
        assert!(solver.meter.spent() < 200 * 20_000, "{}", solver.meter.spent());
    }
}

#[test]
fn depth_first_search_finds_some_ladder_whenever_there_is_one() {
    for seed in 0..140 {
        let mut sample = Sample::new(seed);
        let pairs: Vec<_> = (0..24).map(|_| [sample.any_word(), sample.listed()]).collect();
        let (filter, Sample { index, reference, .. }) = (sample.filter(), &sample);
        let depth_first = ask(Detail::FirstLadder, Algorithm::DepthFirst);
        let asking = Asking { filter: &filter, slice: 50, ..depth_first };
        let answers = asking.pairs(&mut Fixture::cold(index), &pairs);
        for ([begin, end], answer) in pairs.iter().zip(answers) {
            let absent = reference.absent(&filter, &[begin, end]);
            let is_joined = !reference.ladders(begin, end, &absent).is_empty();
            assert_eq!(answer.length > 0, is_joined, "seed {seed}: {begin} to {end}");
            for ladder in answer.ladders {
                assert!(reference.is_ladder(&ladder, &absent), "seed {seed}: {ladder:?}");
                assert_eq!((&ladder[0], ladder.last()), (begin, Some(end)), "seed {seed}");
            }
        }
    }
}

#[test]
fn labels_of_every_width_agree_with_a_search() {
    // A component of more words than the widest head, so that every width leaves tails.
    let mut random = fastrand::Rng::with_seed(1);
    let mut words = testing::every_word("abcdefg", 5);
    words.retain(|_| random.u8(..100) < 11);
    let index = testing::index(&words, Rules::default());
    assert!(index.graph.component(0).len() > 1200);
    let mut pick = || random.choice(&words).unwrap().clone();
    let pairs: Vec<_> = (0..300).map(|_| [pick(), pick()]).collect();
    for labels in Forced::labels_of_every_width() {
        let mut labelled = Fixture::new(&index, Some(Warmth::Built(labels)));
        let filters = [Default::default(), (pairs[..40].as_flattened().to_vec(), None)];
        for (detail, filter) in
            DETAILS.into_iter().flat_map(|detail| filters.each_ref().map(|it| (detail, it)))
        {
            let [fastest, searched] = [Fastest, Bidirectional]
                .map(|way| Asking { filter, ..ask(detail, way) }.pairs(&mut labelled, &pairs));
            assert!(fastest == searched, "{labels:?}, {detail:?}");
        }
    }
}

#[test]
fn an_unlisted_begin_takes_its_nearest_neighbor_where_distances_near_a_byte() {
    // Each begin is a move from four words of the chain: two at one place and two further on.
    let chain = testing::chain(300);
    let index = testing::index(&chain, Rules::default());
    let begins = (122..130).map(|n| format!("{}{}", testing::han(n), testing::han(n + 1)));
    let pairs =
        begins.flat_map(|begin| chain[..4].iter().map(move |end| [begin.clone(), end.clone()]));
    let pairs = Vec::from_iter(pairs);
    for mut fixture in Fixture::all(&index) {
        let [fastest, searched] = [Fastest, Bidirectional]
            .map(|way| ask(Detail::FirstLadder, way).pairs(&mut fixture, &pairs));
        assert!(fastest == searched && searched.iter().any(|answer| answer.length == 253));
    }
}

#[test]
fn distances_past_a_byte_stay_exact() {
    let chain = testing::chain(700);
    let index = testing::index(&chain, Rules::default());
    let spans = [0, 100, 180]
        .map(|from| [250, 251, 252, 253, 254, 255, 256, 510, 511].map(|moves| from..=from + moves));
    let ladders: Vec<_> = spans.into_iter().flatten().map(|span| &chain[span]).collect();
    let pairs: Vec<_> = ladders
        .iter()
        .map(|ladder| [ladder[0].clone(), ladder[ladder.len() - 1].clone()])
        .collect();
    for mut fixture in Fixture::all(&index) {
        let asking = Asking { slice: 500, ..ask(Detail::Length, Fastest) };
        let rows = Queries::Matrix(matrix(&index, [&chain[..4], &chain]));
        let lengths = asking.queries(&mut fixture, &rows);
        for (at, answer) in (0_u32..).zip(lengths) {
            assert_eq!(answer.length, (at / 700).abs_diff(at % 700) + 1);
        }
        let tall = matrix(&index, [&chain, &chain[..1]]);
        let lengths = asking.queries(&mut fixture, &Queries::Matrix(tall));
        assert!(lengths.iter().map(|answer| answer.length).eq(1..=700));
        for algorithm in [Fastest, Bidirectional, Algorithm::Pattern] {
            let [lengths, firsts] = [Detail::Length, Detail::FirstLadder]
                .map(|detail| ask(detail, algorithm).pairs(&mut fixture, &pairs));
            for ((length, first), ladder) in lengths.iter().zip(firsts).zip(&ladders) {
                assert_eq!(
                    (length.length as usize, &first.ladders[0][..]),
                    (ladder.len(), *ladder)
                );
            }
        }
    }
}

#[test]
fn a_patch_answers_most_pairs_with_no_search_and_the_rest_rightly() {
    let (mut random, mut words) = (fastrand::Rng::with_seed(1), testing::every_word("abcdefg", 5));
    words.retain(|_| random.u8(..100) < 9);
    let index = testing::index(&words, Rules::default());
    let (component, mut cold) = (index.graph.component(0), Fixture::cold(&index));
    let mut pick = || component.word(crate::engine::Node(random.u32(..component.len() as u32)));
    let pairs = Vec::from_iter((0..200).map(|_| [pick(), pick()].map(Word::Listed)));
    for (technique, detail) in
        Forced::ALL.into_iter().flat_map(|it| DETAILS.map(|detail| (it, detail)))
    {
        let (mut patched, mut searches) =
            (Fixture::new(&index, Some(Warmth::Patched(technique))), 0);
        for &pair in &pairs {
            let [(got, has_searched), (expected, _)] = [&mut patched, &mut cold].map(|fixture| {
                let mut solver = fixture.solver(&NO_FILTER);
                *solver.scratch = Scratch::default();
                let answer =
                    Owned::new(&index, finish(solver.answer(Ok(pair), detail, false)).unwrap());
                (answer, solver.scratch.search.bfs.from_begin.memory() > 0)
            });
            assert_eq!(got, expected, "{technique:?}, {detail:?}");
            searches += usize::from(has_searched);
        }
        assert!((1..100).contains(&searches), "{technique:?}, {detail:?}: {searches} searches");
    }
}
