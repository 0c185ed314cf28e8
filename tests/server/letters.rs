use std::fs;

use tonic::Code;

use crate::harness::*;

/// Every later release must open this file, and give it this version.
const FORMAT_2: &[u8] = include_bytes!("format-2.wordlist");
const FORMAT_2_VERSION: &str = "1b92e43c8115635d4974503c5331f328";

fn alphabet(letters: &[&str], folds: &[(&str, &str)]) -> Alphabet {
    let folds = folds.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Alphabet { letters: strings(letters), folds, turkic_case: true, ..Default::default() }
}

fn upload(name: &str, words: &str, alphabet: Alphabet) -> Vec<RegisterWordListRequest> {
    let mut parts = whole(name, words, &[], Rules::default());
    parts[0].alphabet = Some(alphabet);
    parts
}

#[tokio::test]
async fn an_alphabet_applies_to_lists_queries_filters_and_games() {
    let server = start().await;
    let welsh = alphabet(&["ll", "ch"], &[("á", "a")]);
    server.upload(upload("t", "LLÁW llaw naw NIW chaw glaw", welsh)).await.unwrap();
    let ladder = server.one("t", "CHÁT", "NIW", detail(Detail::Ladder)).await.unwrap().ladder;
    assert_eq!(ladder, ["chat", "chaw", "naw", "nıw"]);
    let longer = server.one("t", "llaw", "glaw", detail(Detail::Length)).await.unwrap();
    assert_eq!(longer.outcome(), Outcome::LengthsDiffer);

    let request = CheckLadderRequest {
        word_list: "t".into(),
        words: strings(&["llaw", "chaw", "naw"]),
        end: "NIW".into(),
        filter: Some(WordFilter { avoid: strings(&["náw"]), max_rarity: None }),
        ..Default::default()
    };
    let checked = server.client().check_ladder(request).await.unwrap().into_inner();
    assert_eq!((checked.verdict(), checked.legal_count), (Verdict::FilteredOut, 2));
    let request = AnalyzeWordListRequest { word_list: "t".into(), letters: 3, find_longest: false };
    assert_eq!(server.client().analyze_word_list(request).await.unwrap().get_ref().word_count, 4);
}

#[tokio::test]
async fn a_list_stored_in_format_2_opens_whole_and_is_written_the_same() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.wordlist"), FORMAT_2).unwrap();
    let server = start_on(folder.path()).await;
    let (list, folds) = (server.get("old").await.unwrap(), [("ß", "ss"), ("á", "a")]);
    assert_eq!(list.version, FORMAT_2_VERSION);
    assert_eq!(list.alphabet, Some(alphabet(&["ch", "ll"], &folds)));
    assert_eq!(server.length("old", "LLÁW", "chaw").await.unwrap(), 2);

    let anagram = Rules { anagram: true, ..Rules::default() };
    let mut again = whole("new", "chaw KIRIK llaw Maß náw", &[1, 70_000, 0, 2, 3], anagram);
    again[0].alphabet = Some(alphabet(&["ll", "ch", "ll"], &folds));
    server.upload(again).await.unwrap();
    assert_eq!(fs::read(folder.path().join("new.wordlist")).unwrap(), FORMAT_2);
}

#[tokio::test]
async fn an_empty_alphabet_is_none_and_stays_in_format_1() {
    let folder = tempfile::tempdir().unwrap();
    let server = start_on(folder.path()).await;
    server.upload(upload("empty", "cat", Alphabet::default())).await.unwrap();
    server.register("none", &["cat"]).await;
    let stored = |name| fs::read(folder.path().join(format!("{name}.wordlist"))).unwrap();
    assert_eq!((stored("empty"), stored("empty")[8]), (stored("none"), 1));
    assert_eq!(server.get("empty").await.unwrap().alphabet, None);
}

#[tokio::test]
async fn a_bad_alphabet_is_refused_with_its_cause() {
    let server = start().await;
    let refusal = async |alphabet| server.upload(upload("t", "cat", alphabet)).await;
    let message = fails(refusal(alphabet(&["LL"], &[])).await, Code::InvalidArgument, "BAD_OPTION");
    assert!(message.starts_with("alphabet: \"LL\"") && message.ends_with("\"ll\""), "{message}");
    let many = (0..257).map(|n| n.to_string());
    for alphabet in [
        alphabet(&[&"l".repeat(33)], &[]),
        Alphabet { letters: many.clone().collect(), ..Alphabet::default() },
        Alphabet { folds: many.map(|key| (key, "a".into())).collect(), ..Alphabet::default() },
        alphabet(&vec![""; 100_001], &[]),
    ] {
        fails(refusal(alphabet).await, Code::OutOfRange, "LIMIT_EXCEEDED");
    }
    let mut late = parts("t", &["cat"], false);
    late[1].alphabet = Some(alphabet(&["ll"], &[]));
    fails(server.upload(late).await, Code::InvalidArgument, "BAD_UPLOAD");
    assert_eq!(server.names().await, ["english"]);
}

#[tokio::test]
async fn large_alphabets_shorten_a_page_and_no_list_is_lost() {
    let server = start().await;
    let letters = (0..256).map(|n| format!("{n:032}")).collect();
    let large = Alphabet { letters, ..Alphabet::default() };
    for n in 0..130 {
        server.upload(upload(&format!("t{n}"), "cat", large.clone())).await.unwrap();
    }
    let page = async |page_token| {
        let request = ListWordListsRequest { page_size: 1000, page_token };
        server.client().list_word_lists(request).await.unwrap().into_inner()
    };
    let first = page(String::new()).await;
    let second = page(first.next_page_token).await;
    assert_eq!(first.word_lists.len() + second.word_lists.len(), 131);
    assert_eq!(second.next_page_token, "");
}

#[tokio::test]
async fn a_list_with_a_separator_is_stored_in_format_3_and_opens_from_it() {
    // Every later release must open these bytes. They follow the header.
    const CONTENT: &[u8] = b"\x50\0\0\0\0\x01.\x04\0ae.t\0\0\0\0\x06\0k.ae.t\0\0\0\0";
    let separated =
        |separator: &str| Alphabet { separator: separator.into(), ..Default::default() };
    let folder = tempfile::tempdir().unwrap();
    let server = start_on(folder.path()).await;
    server.upload(upload("t", ".K..AE.T k.ae.t .. ae.t.", separated("."))).await.unwrap();
    let stored = fs::read(folder.path().join("t.wordlist")).unwrap();
    assert_eq!((&stored[..12], &stored[44..]), (&b"WLADDER\n\x03\0\0\0"[..], CONTENT));
    let again = start_on(folder.path()).await;
    assert_eq!(again.length("t", "sh . ae . t", "k.ae.t").await.unwrap(), 2);

    let with_letters = Alphabet { letters: strings(&["ch"]), ..separated(".") };
    for bad in ["..", "\t", "X"].map(separated).into_iter().chain([with_letters]) {
        fails(server.upload(upload("u", "a", bad)).await, Code::InvalidArgument, "BAD_OPTION");
    }
}
