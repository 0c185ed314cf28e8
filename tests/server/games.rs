use std::collections::{BTreeSet, HashMap, HashSet};

use prost::Message;
use tokio_stream::StreamExt;
use tonic::Code;

use crate::harness::*;

async fn with_small_list() -> Running {
    let server = start().await;
    server
        .upload(whole("t", "hot dot dog lot log cog zzz", &[0, 3, 0, 1, 1, 0, 0], Rules::default()))
        .await
        .unwrap();
    server
}

#[tokio::test]
async fn explore_streams_words_nearest_first() {
    let server = with_small_list().await;
    let explore = async |word: &str, max_ladder_length| {
        let request = ExploreRequest {
            word_list: "t".into(),
            word: word.into(),
            max_ladder_length,
            filter: None,
        };
        let parts = server.client().explore(request).await?.into_inner();
        parts
            .map(|part| part.map(|part| format!("{} {}", part.ladder_length, part.words.join(" "))))
            .collect::<Result<Vec<_>, _>>()
            .await
    };
    assert_eq!(
        explore("HIT", 0).await.unwrap(),
        ["1 hit", "2 hot", "3 dot lot", "4 dog log", "5 cog"]
    );
    assert_eq!(explore("dog", 2).await.unwrap(), ["1 dog", "2 cog dot log"]);
    fails(explore(" ", 0).await, Code::InvalidArgument, "BAD_WORD");
}

#[tokio::test]
async fn check_ladder_gives_a_verdict_par_and_hints() {
    let server = with_small_list().await;
    let check = async |words: &[&str], end: &str| {
        let filter = Some(WordFilter { avoid: strings(&["zzz"]), max_rarity: None });
        let request = CheckLadderRequest {
            word_list: "t".into(),
            words: strings(words),
            end: end.into(),
            filter,
            ..Default::default()
        };
        server.client().check_ladder(request).await.map(tonic::Response::into_inner)
    };
    for (words, expected) in [
        (&["hit", "HOT"][..], (Verdict::Unfinished, 2, 5, 4, "lot dot")),
        (&["dog", "cog"], (Verdict::Complete, 2, 2, 1, "")),
        (&["dog", "cog", "log"], (Verdict::IllegalMove, 2, 2, 1, "")),
        (&["hit", ""], (Verdict::NotInList, 1, 5, 5, "hot")),
        (&["hit", "zzz"], (Verdict::FilteredOut, 1, 5, 5, "hot")),
    ] {
        let got = check(words, "cog").await.unwrap();
        assert_eq!(
            (
                got.verdict(),
                got.legal_count,
                got.shortest_length,
                got.remaining_length,
                &*got.hints.join(" ")
            ),
            expected
        );
    }
    fails(check(&["hit"], "fox").await, Code::FailedPrecondition, "END_NOT_IN_LIST");
    fails(check(&[""], "cog").await, Code::InvalidArgument, "BAD_WORD");
    fails(check(&[], "cog").await, Code::InvalidArgument, "BAD_OPTION");
}

#[tokio::test]
async fn a_player_who_follows_fair_hints_meets_no_rare_word() {
    let server = start().await;
    let year = GeneratePuzzlesRequest {
        word_list: "english".into(),
        ladder_length: 6,
        count: 40,
        max_solution_rarity: Some(20),
        ..Default::default()
    };
    let too_rare = Some(WordFilter { max_rarity: Some(20), ..Default::default() });
    for puzzle in server.client().generate_puzzles(year).await.unwrap().into_inner().puzzles {
        let mut game = CheckLadderRequest {
            word_list: "english".into(),
            words: puzzle.solution[..1].to_vec(),
            end: puzzle.solution[5].clone(),
            max_solution_rarity: Some(20),
            ..Default::default()
        };
        while game.words.len() < 6 {
            let mut got = server.client().check_ladder(game.clone()).await.unwrap().into_inner();
            assert!(game.words.len() > 1 || got.solution == puzzle.solution);
            // The last hint is the rarest.
            game.words.push(got.hints.pop().unwrap());
        }
        game.filter = too_rare.clone();
        let got = server.client().check_ladder(game).await.unwrap().into_inner();
        assert_eq!((got.verdict(), &*got.solution), (Verdict::Complete, &puzzle.solution[5..]));
    }
}

#[tokio::test]
async fn par_and_hints_keep_to_common_words_and_lead_a_stray_player_back() {
    let server = start().await;
    // The common way is aa ab cb cc dc dd. `ad` is a shortcut, and `ax` leads only to `xx` and `xy`.
    let rated = whole(
        "t",
        "aa ab cb cc dc dd ad ax xx xy",
        &[1, 1, 1, 1, 1, 1, 9, 9, 9, 1],
        Rules::default(),
    );
    server.upload(rated).await.unwrap();
    for (played, avoid, cap, expected) in [
        ("aa", "", None, (3, 3, "ad", "")),
        ("aa", "", Some(9), (3, 3, "ad", "aa ad dd")),
        ("aa", "", Some(1), (6, 6, "ab", "aa ab cb cc dc dd")),
        ("AA ad", "", Some(1), (6, 2, "dd", "ad dd")),
        ("aa ad ab", "", Some(1), (6, 3, "ad", "ab ad dd")),
        ("aa ax xx", "", Some(1), (6, 7, "ax", "xx ax ab cb cc dc dd")),
        // A word that was not legally played is not spared.
        ("aa xy ad", "", Some(1), (6, 6, "ab", "aa ab cb cc dc dd")),
        ("aq", "", Some(1), (6, 6, "ab", "aq ab cb cc dc dd")),
        ("aa", "cc", Some(1), (3, 3, "ad", "aa ad dd")),
        ("aa", "cc ad", Some(1), (0, 0, "", "")),
    ] {
        let split = |words: &str| words.split(' ').map(str::to_owned).collect();
        let request = CheckLadderRequest {
            word_list: "t".into(),
            words: split(played),
            end: "dd".into(),
            filter: Some(WordFilter { avoid: split(avoid), max_rarity: None }),
            max_solution_rarity: cap,
        };
        let got = server.client().check_ladder(request).await.unwrap().into_inner();
        let (hints, solution) = (got.hints.join(" "), got.solution.join(" "));
        assert_eq!(
            (got.shortest_length, got.remaining_length, &*hints, &*solution),
            expected,
            "{played}"
        );
    }
}

#[tokio::test]
async fn each_hint_takes_one_move_off_the_count_however_far_a_player_strayed() {
    let (server, mut random) = (start().await, fastrand::Rng::with_seed(1));
    let rarities = HashMap::<_, _>::from_iter(server.export("english").await);
    let year = GeneratePuzzlesRequest {
        word_list: "english".into(),
        ladder_length: 6,
        count: 30,
        max_solution_rarity: Some(20),
        ..Default::default()
    };
    let mut steps_back = 0;
    for puzzle in server.client().generate_puzzles(year).await.unwrap().into_inner().puzzles {
        let (mut words, end) = (puzzle.solution[..1].to_vec(), &puzzle.solution[5]);
        for _ in 0..4 {
            let word = words.last().unwrap().clone();
            let request = ExploreRequest {
                word_list: "english".into(),
                word,
                max_ladder_length: 2,
                filter: None,
            };
            let parts = server.client().explore(request).await.unwrap().into_inner();
            let mut near = parts.map(Result::unwrap).collect::<Vec<_>>().await.remove(1).words;
            random.shuffle(&mut near);
            words.extend(near.into_iter().max_by_key(|word| rarities[word]));
        }
        let mut expected = None;
        while words.last() != Some(end) {
            let request = CheckLadderRequest {
                word_list: "english".into(),
                words: words.clone(),
                end: end.clone(),
                max_solution_rarity: Some(20),
                ..Default::default()
            };
            let got = server.client().check_ladder(request).await.unwrap().into_inner();
            assert_eq!(got.shortest_length, 6);
            assert_eq!(got.remaining_length, expected.unwrap_or(got.remaining_length), "{words:?}");
            let hint = random.choice(got.hints).unwrap();
            assert!(words.contains(&hint) || rarities[&hint] <= 20, "{words:?}: {hint}");
            steps_back += usize::from(words.contains(&hint));
            words.push(hint);
            expected = Some(got.remaining_length - 1);
        }
        assert_eq!(expected, Some(1));
    }
    assert!(steps_back > 10, "{steps_back}");
}

#[tokio::test]
async fn puzzles_are_picked_from_chosen_words_and_have_an_effort() {
    let server = with_small_list().await;
    let generate = async |pick_from: &[&str], used: &[&str], end: &str| {
        let request = GeneratePuzzlesRequest {
            word_list: "t".into(),
            ladder_length: 3,
            count: 10,
            end: end.into(),
            used_words: strings(used),
            pick_from: strings(pick_from),
            ..Default::default()
        };
        let got = server.client().generate_puzzles(request).await.unwrap().into_inner();
        assert!(got.exhausted);
        let describe = |it: Puzzle| format!("{} in {}", it.solution.join(" "), it.effort);
        BTreeSet::from_iter(got.puzzles.into_iter().map(describe)).into_iter().collect::<Vec<_>>()
    };
    assert_eq!(generate(&[], &[], "cog").await, ["dot dog cog in 2", "lot log cog in 2"]);
    assert_eq!(generate(&[" LOT", "", "a\tb", "fox"], &[], "cog").await, ["lot log cog in 2"]);
    assert_eq!(generate(&["lot", "dot"], &["lot"], "cog").await, ["dot dog cog in 2"]);
    let only = generate(&["hot", "log"], &[], "").await;
    assert!(only == ["hot lot log in 2"] || only == ["log lot hot in 2"], "{only:?}");
    for nothing in [&["fox"][..], &[""], &["hot"]] {
        assert_eq!(generate(nothing, &[], "").await, [""; 0]);
    }

    // `baa` looks more like the end than `aac` does, so it is tried first, but it leads nowhere.
    server.upload(whole("t", "aaa baa aac abc bbc bbb", &[0; 6], Rules::default())).await.unwrap();
    let request = GeneratePuzzlesRequest {
        word_list: "t".into(),
        ladder_length: 5,
        end: "bbb".into(),
        ..Default::default()
    };
    let puzzle =
        server.client().generate_puzzles(request).await.unwrap().into_inner().puzzles.remove(0);
    assert_eq!((&*puzzle.solution.join(" "), puzzle.effort), ("aaa aac abc bbc bbb", 5));
}

#[tokio::test]
async fn efforts_count_against_the_limit_on_work() {
    let server = start().await;
    // One search from the end finds that each word of a crowd is 3 moves away. The rest of the work
    // is for efforts: the model of a player compares all the other long words with the end.
    let word = |start: &str| format!("{start} {}", "-".repeat(1000));
    let crowd = (0..2000).map(|n| format!("a {n} a")).chain(strings(&["a b a", "a b b", "a c b"]));
    let mut upload = parts("t", &Vec::from_iter(crowd.map(|it| word(&it))), true);
    upload[0].alphabet = Some(Alphabet { separator: " ".into(), ..Default::default() });
    server.upload(upload).await.unwrap();
    let request = GeneratePuzzlesRequest {
        word_list: "t".into(),
        ladder_length: 4,
        count: 1000,
        end: word("a c b"),
        ..Default::default()
    };
    let got = server.client().generate_puzzles(request).await.unwrap().into_inner();
    assert!((1..1000).contains(&got.puzzles.len()) && !got.exhausted, "{}", got.puzzles.len());
}

#[tokio::test]
async fn the_words_to_pick_from_count_as_in_flight_until_the_call_ends() {
    let server = start().await;
    // Among so many long neighbors, the efforts take all the work that a call may do.
    let words =
        (0x4E00..0x5600).map(|n| format!("{}{}", char::from_u32(n).unwrap(), "-".repeat(500)));
    let mut pick_from = Vec::from_iter(words);
    server.register("t", &pick_from).await;
    pick_from.resize(100_000, String::new());
    let request = GeneratePuzzlesRequest {
        word_list: "t".into(),
        ladder_length: 2,
        count: 10_000,
        pick_from,
        ..Default::default()
    };
    // Each word takes 8 bytes beside its place in the message.
    let (bytes, mut client) = (request.encoded_len() as u64 + 800_000, server.client());
    let call = tokio::spawn(async move { client.generate_puzzles(request).await });
    let in_flight = async || server.metric("memory_in_flight_bytes").await;
    eventually(async || in_flight().await >= bytes).await;
    assert!(in_flight().await < 2 * bytes);
    call.abort();
    eventually(async || in_flight().await == 0).await;
}

#[tokio::test]
async fn a_year_of_puzzles_is_varied_and_the_same_warm_or_cold() {
    let server = start().await;
    let year = GeneratePuzzlesRequest {
        word_list: "english".into(),
        ladder_length: 6,
        count: 365,
        seed: 1,
        max_solution_rarity: Some(20),
        ..Default::default()
    };
    let generate = async |request| {
        server.client().generate_puzzles(request).await.map(tonic::Response::into_inner)
    };
    // This server has no room for the distances of any large component.
    let cold = start_with(|config| config.max_memory = Some(12 << 20)).await;
    assert!(
        cold.warm("english").await.index_bytes + (24 << 20)
            < server.warm("english").await.index_bytes
    );
    let puzzles = cold.client().generate_puzzles(year.clone()).await.unwrap().into_inner().puzzles;
    let ends: HashSet<_> =
        puzzles.iter().flat_map(|puzzle| [&puzzle.solution[0], &puzzle.solution[5]]).collect();
    assert!(puzzles.len() == 365 && ends.len() > 665, "{} ends", ends.len());

    assert!(generate(year.clone()).await.unwrap().puzzles == puzzles);
    assert!(
        generate(GeneratePuzzlesRequest { seed: 2, ..year.clone() }).await.unwrap().puzzles
            != puzzles
    );
    let none =
        generate(GeneratePuzzlesRequest { ladder_length: u32::MAX, ..year.clone() }).await.unwrap();
    assert!(none.puzzles.is_empty() && none.exhausted);

    let refused = generate(GeneratePuzzlesRequest { ladder_length: 1, ..year.clone() }).await;
    assert!(fails(refused, Code::InvalidArgument, "BAD_OPTION").contains("ladder_length"));
    let refused = generate(GeneratePuzzlesRequest { count: 10_001, ..year.clone() }).await;
    assert!(fails(refused, Code::OutOfRange, "LIMIT_EXCEEDED").contains("count"));
    fails(
        generate(GeneratePuzzlesRequest { end: "qzqz".into(), ..year }).await,
        Code::FailedPrecondition,
        "END_NOT_IN_LIST",
    );
}

#[tokio::test]
async fn a_second_season_shares_no_word_with_the_first() {
    let (server, mut used) = (start().await, HashSet::<String>::new());
    for seed in [1, 2] {
        let season = GeneratePuzzlesRequest {
            word_list: "english".into(),
            ladder_length: 7,
            count: 90,
            seed,
            max_shortest_count: 1,
            min_detour: 3,
            distinct_words: true,
            used_words: used.iter().map(|word| word.to_uppercase()).collect(),
            ..Default::default()
        };
        for puzzle in server.client().generate_puzzles(season).await.unwrap().into_inner().puzzles {
            let (begin, end) = (&puzzle.solution[0], &puzzle.solution[6]);
            let differences = begin.chars().zip(end.chars()).filter(|(a, b)| a != b).count();
            assert!(differences <= 3 && puzzle.shortest_count == 1, "{puzzle:?}");
            used.extend([begin.clone(), end.clone()]);
        }
    }
    assert_eq!(used.len(), 2 * 2 * 90);
}

#[tokio::test]
async fn the_commonest_ladder_may_be_longer_than_the_shortest() {
    let server = with_small_list().await;
    let solve = async |options| {
        let request = SolveRequest {
            word_list: "t".into(),
            queries: vec![Query { begin: "hit".into(), end: "dog".into() }],
            options: Some(options),
            inline_list: None,
        };
        server.client().solve(request).await.map(|response| response.into_inner().answers.remove(0))
    };
    let longer = SolveOptions { prefer_common: true, allow_longer: true, ..Default::default() };
    let answer = solve(longer.clone()).await.unwrap();
    assert_eq!((answer.ladder_length, &*answer.ladder.join(" ")), (5, "hit hot lot log dog"));
    for options in [
        SolveOptions { prefer_common: false, ..longer.clone() },
        SolveOptions { detail: Detail::Length.into(), ..longer.clone() },
        SolveOptions { algorithm: Algorithm::BidirectionalBfs.into(), ..longer },
    ] {
        assert!(
            fails(solve(options).await, Code::InvalidArgument, "BAD_OPTION")
                .contains("allow_longer")
        );
    }
}

/// Each `_` of the template is a blank.
async fn fill(
    server: &Running,
    (list, template): (&str, &str),
    max_ladders: u32,
) -> Result<FillLadderResponse, tonic::Status> {
    let words = template.split_terminator(' ').map(|word| word.replace('_', "")).collect();
    let request =
        FillLadderRequest { word_list: list.into(), words, max_ladders, ..Default::default() };
    server.client().fill_ladder(request).await.map(tonic::Response::into_inner)
}

#[tokio::test]
async fn fill_ladder_lists_fillings_and_says_whether_those_are_all() {
    let server = with_small_list().await;
    for (template, max, expected, exhausted) in [
        ("hit _ _ _ COG", 0, "hit hot dot dog cog, hit hot lot log cog", true),
        ("hit _ _ _ cog", 2, "hit hot dot dog cog, hit hot lot log cog", true),
        ("hit _ _ _ cog", 1, "hit hot dot dog cog", false),
        ("hot _ lot _ _ cog", 0, "hot dot lot log dog cog", true),
        ("hot _ cog", 0, "", true),
        ("hot _ hot", 0, "", true),
        ("hot pot _ dog", 0, "", true),
        ("hot _ zzz", 0, "", true),
    ] {
        let got = fill(&server, ("t", template), max).await.unwrap();
        let ladders: Vec<_> = got.ladders.iter().map(|ladder| ladder.words.join(" ")).collect();
        assert_eq!((&*ladders.join(", "), got.exhausted), (expected, exhausted), "{template}");
    }
    for (template, max, code, reason) in [
        ("", 0, Code::InvalidArgument, "BAD_OPTION"),
        ("hot", 0, Code::InvalidArgument, "BAD_OPTION"),
        ("_ hot", 0, Code::InvalidArgument, "BAD_OPTION"),
        ("hot _", 0, Code::InvalidArgument, "BAD_OPTION"),
        ("hot d\0t dog", 0, Code::InvalidArgument, "BAD_WORD"),
        ("hot _ fox", 0, Code::FailedPrecondition, "END_NOT_IN_LIST"),
        ("hot _ dog", 10_001, Code::OutOfRange, "LIMIT_EXCEEDED"),
        (&format!("hot {}dog", "_ ".repeat(999)), 0, Code::OutOfRange, "LIMIT_EXCEEDED"),
    ] {
        fails(fill(&server, ("t", template), max).await, code, reason);
    }

    let eight = fill(&server, ("english", "cold _ _ _ _ _ _ warm"), 10_000).await.unwrap();
    assert_eq!((eight.ladders.len(), eight.exhausted), (6946, true));
    // A ladder of 1,000 words takes 6,003 bytes, so 174 fit in 1 MiB.
    let longest = format!("cold {}warm", "_ ".repeat(998));
    let longest = fill(&server, ("english", &longest), 10_000).await.unwrap();
    assert_eq!((longest.ladders.len(), longest.exhausted), (174, false));
}

#[tokio::test]
async fn analysis_measures_the_graph() {
    let server = with_small_list().await;
    let request = AnalyzeWordListRequest { word_list: "t".into(), letters: 0, find_longest: true };
    let got = server.client().analyze_word_list(request).await.unwrap().into_inner();
    assert_eq!(
        (got.word_count, got.edge_count, got.component_count, got.isolated_count),
        (7, 8, 2, 1)
    );
    assert_eq!((got.largest_component_size, got.longest_ladder.len()), (6, 4));
}
