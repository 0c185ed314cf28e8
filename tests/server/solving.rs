use tonic::Code;

use crate::harness::*;

const ALGORITHMS: [Algorithm; 5] = [
    Algorithm::Unspecified,
    Algorithm::BidirectionalBfs,
    Algorithm::PatternBfs,
    Algorithm::AlphabetBfs,
    Algorithm::DepthFirst,
];

/// What each case is about, its begin, its end, the list, and the ladder or why there is none.
type Case = (Text, Text, Text, Text, Result<Text, Outcome>);
type Text = &'static str;

const CASES: &[Case] = &[
    (
        "LeetCode's first example",
        "hit",
        "cog",
        "hot dot dog lot log cog",
        Ok("hit hot dot dog cog"),
    ),
    ("LeetCode's second example", "hit", "cog", "hot dot dog lot log", Err(Outcome::EndNotInList)),
    ("the letter z", "cat", "fez", "fat faz fez", Ok("cat fat faz fez")),
    ("an unlisted end one move away", "cat", "cot", "dot", Err(Outcome::EndNotInList)),
    ("one move, through no shared pattern", "cat", "cot", "cot", Ok("cat cot")),
    ("a longer way that sorts first", "cat", "cog", "bat bot cot cog", Ok("cat cot cog")),
    ("a listed word to itself", "cat", "cat", "cat", Ok("cat")),
    ("an unlisted word to itself", "cat", "cat", "cot", Err(Outcome::EndNotInList)),
    ("a gap", "cat", "dog", "cot dog", Err(Outcome::NoLadder)),
    ("one letter", "a", "c", "a b c", Ok("a c")),
    ("unequal lengths", "cat", "dogs", "cat dogs", Err(Outcome::LengthsDiffer)),
    (
        "unequal lengths come before an unlisted end",
        "cat",
        "dogs",
        "cat",
        Err(Outcome::LengthsDiffer),
    ),
    ("an empty word", "", "cat", "cat", Err(Outcome::InvalidWord)),
    ("a control character", "c\0t", "cat", "cat", Err(Outcome::InvalidWord)),
    ("a listed word and a zero byte", "cat\0", "cat", "cat", Err(Outcome::InvalidWord)),
    ("a star is no wildcard", "*b", "a*", "*b a*", Err(Outcome::NoLadder)),
    ("nor does it share a pattern", "cat", "*ot", "c*t *ot", Err(Outcome::NoLadder)),
    ("case and padding", " CAT\r", "Cog", "\u{FEFF}Cot COG", Ok("cat cot cog")),
    ("a decomposed accent", "ba\u{308}r", "bar", "bär bar", Ok("bär bar")),
    ("French", "mare", "père", "mère père", Ok("mare mère père")),
    ("Polish", "żal", "łan", "żar łat żat łan", Ok("żal żat łat łan")),
    (
        "Korean, decomposed",
        "가방",
        "사랑",
        "사방 \u{1109}\u{1161}\u{1105}\u{1161}\u{11BC}",
        Ok("가방 사방 사랑"),
    ),
    ("Chinese", "大人", "小孩", "小人 小孩", Ok("大人 小人 小孩")),
    ("Hindi", "कम", "काम", "काम", Ok("कम काम")),
    (
        "16 bytes",
        "abcdefghijklmnop",
        "abcdefghijklmnoq",
        "abcdefghijklmnop abcdefghijklmnoq",
        Ok("abcdefghijklmnop abcdefghijklmnoq"),
    ),
];

#[tokio::test]
async fn every_algorithm_answers_the_small_cases() {
    let server = start().await;
    for &(about, begin, end, words, expected) in CASES {
        server.upload(whole("t", words, &[], Rules::default())).await.unwrap();
        for chosen in ALGORITHMS {
            let answer = server.one("t", begin, end, algorithm(chosen)).await.unwrap();
            let ladder: Vec<_> = expected.unwrap_or("").split_terminator(' ').collect();
            assert_eq!(
                answer.outcome(),
                expected.err().unwrap_or(Outcome::Found),
                "{about}, {chosen:?}"
            );
            assert_eq!(answer.ladder_length as usize, answer.ladder.len(), "{about}, {chosen:?}");
            if chosen == Algorithm::DepthFirst {
                assert!(answer.ladder.len() >= ladder.len(), "{about}");
                assert_eq!(
                    answer.ladder.last().map(String::as_str),
                    ladder.last().copied(),
                    "{about}"
                );
            } else {
                assert_eq!(answer.ladder, ladder, "{about}, {chosen:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_bad_query_spares_its_batch_and_says_what_is_wrong() {
    let server = start().await;
    let queries =
        vec![query("cold", "warm"), query("cold", &"a".repeat(1025)), query("warm", "cold")];
    let answers = server.solve("english", queries, detail(Detail::Length)).await.unwrap().answers;
    assert_eq!(answers.iter().map(|answer| answer.ladder_length).collect::<Vec<_>>(), [5, 0, 5]);
    assert_eq!(answers[1].error, "end is 1025 bytes long, over the limit of 1024");
    assert!(answers[0].ladder.is_empty());
    assert_eq!(server.metric("answers_total{outcome=\"OUTCOME_FOUND\"}").await, 2);
}

#[tokio::test]
async fn rules_decide_spelling_and_moves() {
    let (server, plain) = (start().await, Rules::default());
    for (rules, words, begin, end, ladder) in [
        (Rules { keep_case: true, ..plain }, "Cot Cog cog", "Cat", "cog", "Cat Cot Cog cog"),
        (Rules { strip_accents: true, ..plain }, "mère père", "mere", "PÈRE", "mere pere"),
        (
            Rules { add_or_drop_letter: true, ..plain },
            "cart carts",
            "cat",
            "carts",
            "cat cart carts",
        ),
        (Rules { anagram: true, ..plain }, "act ace", "tac", "ace", "tac act ace"),
    ] {
        let list = server.upload(whole("t", words, &[], rules)).await.unwrap().word_list.unwrap();
        assert_eq!(list.rules, Some(rules));
        assert_eq!(
            server.one("t", begin, end, SolveOptions::default()).await.unwrap().ladder.join(" "),
            ladder
        );
    }
}

#[tokio::test]
async fn options_choose_among_the_shortest_ladders() {
    let server = start().await;
    server
        .upload(whole("t", "hot dot dog lot log cog", &[0, 3, 0, 1, 1, 9], Rules::default()))
        .await
        .unwrap();
    let ask = async |options| server.one("t", "hit", "cog", options).await.unwrap();
    let filter = |avoid: &[&str], max_rarity| SolveOptions {
        filter: Some(WordFilter { avoid: strings(avoid), max_rarity }),
        ..Default::default()
    };
    for options in [
        SolveOptions { prefer_common: true, ..Default::default() },
        filter(&["DOG", "cog", ""], None),
        filter(&[], Some(1)),
    ] {
        assert_eq!(ask(options).await.ladder.join(" "), "hit hot lot log cog");
    }
    assert_eq!(ask(filter(&[], Some(0))).await.outcome(), Outcome::NoLadder);
    assert_eq!(ask(detail(Detail::Count)).await.shortest_count, 2);
    for (max_ladders, expected) in
        [(0, &["hit hot dot dog cog", "hit hot lot log cog"][..]), (1, &["hit hot dot dog cog"])]
    {
        let answer = ask(SolveOptions { max_ladders, ..detail(Detail::AllLadders) }).await;
        assert_eq!(
            answer.all_ladders.iter().map(|ladder| ladder.words.join(" ")).collect::<Vec<_>>(),
            expected
        );
        assert_eq!((answer.shortest_count, answer.truncated), (2, expected.len() < 2));
    }
}

#[tokio::test]
async fn a_bad_option_is_named() {
    let (server, deep) = (start().await, algorithm(Algorithm::DepthFirst));
    for (options, code, reason, field) in [
        (
            SolveOptions { detail: 99, ..Default::default() },
            Code::InvalidArgument,
            "BAD_OPTION",
            "detail",
        ),
        (
            SolveOptions { algorithm: -1, ..Default::default() },
            Code::InvalidArgument,
            "BAD_OPTION",
            "algorithm",
        ),
        (
            SolveOptions { prefer_common: true, ..deep.clone() },
            Code::InvalidArgument,
            "BAD_OPTION",
            "prefer_common",
        ),
        (
            SolveOptions { detail: Detail::Count.into(), ..deep },
            Code::InvalidArgument,
            "BAD_OPTION",
            "algorithm",
        ),
        (
            SolveOptions { max_ladders: 10_001, ..detail(Detail::AllLadders) },
            Code::OutOfRange,
            "LIMIT_EXCEEDED",
            "max_ladders",
        ),
    ] {
        assert!(
            fails(server.one("english", "cold", "warm", options).await, code, reason)
                .contains(field)
        );
    }
}

#[tokio::test]
async fn counts_saturate_and_listings_stay_under_a_mebibyte() {
    let server = start().await;
    for (forks, expected) in [(50, 1 << 50), (70, (1 << 53) - 1)] {
        let word = |done: usize, middle: &str| {
            format!("{}{middle}{}", "yy".repeat(done), "xx".repeat(forks - done - 1))
        };
        let words: Vec<_> = (0..forks)
            .flat_map(|done| ["xy", "yx", "yy"].map(|middle| word(done, middle)))
            .collect();
        server.register("t", &words).await;
        let options = SolveOptions { max_ladders: 10_000, ..detail(Detail::AllLadders) };
        let answer =
            server.one("t", &"xx".repeat(forks), &"yy".repeat(forks), options).await.unwrap();
        assert_eq!((answer.shortest_count, answer.truncated), (expected, true));
        assert!((1_000_000..=1 << 20).contains(&prost::Message::encoded_len(&answer)));
        assert!(answer.all_ladders.is_sorted_by(|a, b| a.words < b.words));
    }
}

#[tokio::test]
async fn a_very_long_ladder_is_whole_or_said_to_be_left_out() {
    let (server, line) = (start().await, chain(30_000));
    server.register("t", &line).await;
    for chosen in [Algorithm::Unspecified, Algorithm::PatternBfs, Algorithm::DepthFirst] {
        assert!(
            server.one("t", &line[0], &line[29_999], algorithm(chosen)).await.unwrap().ladder
                == line
        );
    }
    let padded: Vec<_> =
        line[..1100].iter().map(|word| format!("{word}{}", "-".repeat(1000))).collect();
    server.register("t", &padded).await;
    let answer = server.one("t", &padded[0], &padded[1099], SolveOptions::default()).await.unwrap();
    assert_eq!((answer.ladder_length, answer.ladder.len(), answer.truncated), (1100, 0, true));
}

#[tokio::test]
async fn an_inline_list_answers_as_an_upload_of_it_would_and_leaves_nothing() {
    let server = start().await;
    let solve = async |word_list: &str, words: Vec<String>, query| {
        let inline_list = Some(InlineWordList { words, ..Default::default() });
        let (word_list, queries) = (word_list.into(), vec![query]);
        let request = SolveRequest { word_list, queries, inline_list, options: None };
        server.api.client().solve(request).await.map(tonic::Response::into_inner)
    };
    for (about, begin, end, words, expected) in CASES {
        let words = strings(&Vec::from_iter(words.split(' ')));
        let answer = solve("", words, query(begin, end)).await.unwrap().answers.remove(0);
        assert_eq!(answer.ladder.join(" "), expected.unwrap_or_default(), "{about}");
        assert_eq!(answer.outcome(), expected.err().unwrap_or(Outcome::Found), "{about}");
    }
    let line = chain(3000);
    let long = solve("", line.clone(), query(&line[0], &line[2999])).await.unwrap();
    assert_eq!((&long.answers[0].ladder, server.api.names().await), (&line, strings(&["english"])));
    assert_eq!(long.version, server.api.register("line", &line).await);

    let refused = async |list, words| solve(list, words, query("a", "b")).await;
    fails(refused("english", vec![]).await, Code::InvalidArgument, "BAD_OPTION");
    fails(refused("", strings(&["c\0t"])).await, Code::InvalidArgument, "BAD_WORD");
    fails(refused("", vec![String::new(); 100_001]).await, Code::OutOfRange, "LIMIT_EXCEEDED");
}
