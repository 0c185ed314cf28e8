use tonic::{Code, Status};

use crate::harness::*;

/// Each word's neighbors, reach, longest length and sum of moves, and the words that were sent back.
async fn measure(
    api: &Api,
    list: &str,
    words: Option<&[String]>,
    max_ladder_length: u32,
) -> Result<(Vec<[u64; 4]>, Vec<String>), Status> {
    let (all_words, words) = (words.is_none(), words.unwrap_or_default().to_vec());
    let request =
        MeasureWordsRequest { word_list: list.into(), words, all_words, max_ladder_length };
    let (mut parts, mut rows, mut words) =
        (api.client().measure_words(request).await?.into_inner(), Vec::new(), Vec::new());
    while let Some(part) = parts.message().await? {
        for (at, &moves) in part.move_sums.iter().enumerate() {
            let counts =
                [part.neighbor_counts[at], part.reach_counts[at], part.longest_lengths[at]];
            rows.push([counts[0].into(), counts[1].into(), counts[2].into(), moves]);
        }
        words.extend(part.words);
    }
    Ok((rows, words))
}

#[tokio::test]
async fn many_words_come_back_in_order_with_their_own_figures() {
    let (server, line) = (start().await, chain(3000));
    server.register("t", &line).await;
    let figures = |at: u64| {
        let (left, right) = (at, 2999 - at);
        [
            left.min(1) + right.min(1),
            2999,
            left.max(right) + 1,
            (left * (left + 1) + right * (right + 1)) / 2,
        ]
    };
    let (rows, words) = measure(&server, "t", None, 0).await.unwrap();
    assert!(rows.into_iter().eq((0..3000).map(figures)) && words == line);

    let given = strings(&[&*line[7], "", "zzz", &line[7]]);
    let (rows, words) = measure(&server, "t", Some(&given), 0).await.unwrap();
    assert_eq!((rows, words), (vec![figures(7), [0; 4], [0, 0, 1, 0], figures(7)], vec![]));
    assert_eq!(measure(&server, "t", Some(&given), 3).await.unwrap().0[0], [2, 4, 3, 6]);
}

#[tokio::test]
async fn an_unlisted_word_in_two_large_groups_counts_their_shared_word_once() {
    let (server, letters) = (start().await, (0..100).map(|n| char::from_u32(0x4E00 + n).unwrap()));
    let words = Vec::from_iter(letters.flat_map(|it| [format!("一{it}"), format!("{it}一")]));
    let rules = Rules { add_or_drop_letter: true, ..Rules::default() };
    server.upload(whole("t", &words.join(" "), &[], rules)).await.unwrap();
    for limit in [2, 0] {
        let (rows, _) = measure(&server, "t", Some(&strings(&["一"])), limit).await.unwrap();
        assert_eq!(rows, [[199, 199, 2, 199]]);
    }
}

#[tokio::test]
async fn a_bad_request_is_refused_and_an_empty_one_gets_the_version() {
    let server = start().await;
    let many = vec!["cat".to_owned(); 100_001];
    fails(measure(&server, "english", Some(&many), 2).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    let empty = MeasureWordsRequest { word_list: "english".into(), ..Default::default() };
    let both = MeasureWordsRequest { words: strings(&["cat"]), all_words: true, ..empty.clone() };
    fails(server.client().measure_words(both).await, Code::InvalidArgument, "BAD_OPTION");
    let first = server.client().measure_words(empty).await.unwrap().into_inner().message().await;
    assert_eq!(first.unwrap().unwrap().version, server.get("english").await.unwrap().version);
}
