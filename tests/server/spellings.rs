//! Lists that keep their spellings.

use std::fs;

use sha2::{Digest, Sha256};
use tokio_stream::StreamExt;
use tonic::Code;

use crate::{edits::edit, harness::*};

/// Each entry's word, rarity and other spelling, in the order in which they are stored.
const ENTRIES: [(&str, u32, &str); 7] = [
    ("cire", 9, "Cire"),
    ("cite", 2, "cité"),
    ("cite", 2, "Cité"),
    ("cote", 1, "côté"),
    ("cote", 5, ""),
    ("cote", 5, "côte"),
    ("note", 3, ""),
];

fn rules() -> Rules {
    Rules { strip_accents: true, keep_spellings: true, ..Rules::default() }
}

async fn register(server: &Api) -> RegisterWordListResponse {
    let words = "côte note Cité cote co\u{302}té Cire cité côté";
    server.upload(whole("t", words, &[5, 3, 2, 5, 7, 9, 2, 1], rules())).await.unwrap()
}

/// The object as the manual describes it, which every later release must open.
fn format_4() -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
    let mut content = vec![8 + 128];
    for (word, rarity, spelling) in ENTRIES {
        content.extend([text(word), rarity.to_le_bytes().into(), text(spelling)].concat());
    }
    [b"WLADDER\n\x04\0\0\0", &Sha256::digest(&content)[..], &content].concat()
}

#[tokio::test]
async fn spellings_are_stored_in_format_4_and_open_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.wordlist"), format_4()).unwrap();
    let server = start_on(folder.path()).await;
    let spelled = ENTRIES.map(|(word, rarity, other)| {
        (if other.is_empty() { word } else { other }.to_owned(), rarity)
    });
    assert_eq!(server.export("old").await, spelled);

    let RegisterWordListResponse { word_list, duplicate_count, .. } = register(&server).await;
    let list = word_list.unwrap();
    assert_eq!((list.word_count, duplicate_count, list.rules), (4, 1, Some(rules())));
    assert_eq!(list.version, server.get("old").await.unwrap().version);
    assert_eq!(fs::read(folder.path().join("t.wordlist")).unwrap(), format_4());
}

#[tokio::test]
async fn every_answer_shows_the_first_spelling() {
    let (server, word_list) = (start().await, || "t".to_owned());
    register(&server).await;
    let mut client = server.client();
    let ladder = ["note", "côté", "cité", "Cire"];

    let solve = async |begin, asked| server.one("t", begin, "CIRÉ", detail(asked)).await.unwrap();
    assert_eq!(solve("NÔTE", Detail::Ladder).await.ladder, ladder);
    assert_eq!(solve("note", Detail::AllLadders).await.all_ladders[0].words, ladder);
    assert_eq!(solve("CÂTE", Detail::Ladder).await.ladder, ["cate", "cité", "Cire"]);

    let (begins, ends) = (strings(&["Note"]), strings(&["cire"]));
    for matrix in [false, true] {
        let (word_list, begins, ends) = (word_list(), begins.clone(), ends.clone());
        let request = SolvePackedRequest { word_list, begins, ends, matrix, options: None };
        let mut parts = client.solve_packed(request).await.unwrap().into_inner();
        assert_eq!(parts.message().await.unwrap().unwrap().ladder_words, ladder);
    }

    let request =
        ExploreRequest { word_list: word_list(), word: "CIRE".into(), ..Default::default() };
    let levels = client.explore(request).await.unwrap().into_inner();
    let words: Vec<_> = levels.map(|level| level.unwrap().words.concat()).collect().await;
    assert!(words.iter().rev().eq(ladder));

    let in_order = ["Cire", "cité", "côté", "note"];
    let request = ExportGraphRequest { word_list: word_list(), letters: 0 };
    let mut parts = client.export_graph(request).await.unwrap().into_inner();
    assert_eq!(parts.message().await.unwrap().unwrap().words, in_order);
    let request =
        MeasureWordsRequest { word_list: word_list(), all_words: true, ..Default::default() };
    let parts = client.measure_words(request).await.unwrap().into_inner();
    let words: Vec<_> = parts.map(|part| part.unwrap().words).collect().await;
    assert_eq!(words.concat(), in_order);

    let words = strings(&["note", "", "", "cire"]);
    let request = FillLadderRequest { word_list: word_list(), words, ..Default::default() };
    assert_eq!(client.fill_ladder(request).await.unwrap().into_inner().ladders[0].words, ladder);

    let request = CheckLadderRequest {
        word_list: word_list(),
        words: strings(&["NOTE", "Cote", "zzzz"]),
        end: "cire".into(),
        max_solution_rarity: Some(5),
        filter: None,
    };
    let judged = client.check_ladder(request).await.unwrap().into_inner();
    assert_eq!(
        [judged.played, judged.hints, judged.solution],
        [&ladder[..2], &ladder[2..3], &ladder[1..]]
    );

    let request = GeneratePuzzlesRequest {
        word_list: word_list(),
        ladder_length: 4,
        end: "cire".into(),
        ..Default::default()
    };
    let puzzles = client.generate_puzzles(request).await.unwrap().into_inner().puzzles;
    assert_eq!(puzzles[0].solution, ladder);
    let request = AnalyzeWordListRequest { word_list: word_list(), letters: 0, find_longest: true };
    let mut longest = client.analyze_word_list(request).await.unwrap().into_inner().longest_ladder;
    longest.sort_unstable();
    assert_eq!(longest, in_order);

    let inline_list =
        Some(InlineWordList { words: strings(&ladder), rules: Some(rules()), alphabet: None });
    let request =
        SolveRequest { inline_list, queries: vec![query("NOTE", "cire")], ..Default::default() };
    assert_eq!(client.solve(request).await.unwrap().into_inner().answers[0].ladder, ladder);
}

#[tokio::test]
async fn an_edit_takes_a_word_or_one_spelling() {
    let server = start().await;
    register(&server).await;
    let request = EditWordListRequest {
        word_list: "t".into(),
        remove: strings(&["CITE"]),
        remove_spellings: strings(&["côté", "COTE"]),
        add: strings(&["noté"]),
        list_changes: true,
        ..Default::default()
    };
    let edited = edit(&server, request).await.unwrap();
    assert_eq!((edited.added_count, edited.removed_count), (0, 1));
    let changed = Vec::from_iter(edited.changes.iter().map(|it| (&*it.word, it.new_rarity)));
    assert_eq!(changed, [("Cité", None), ("cité", None), ("côté", None), ("noté", Some(9))]);
    let answer = server.one("t", "noté", "côté", SolveOptions::default()).await.unwrap();
    assert_eq!(answer.ladder, ["note", "cote"]);
}

#[tokio::test]
async fn a_spelling_must_be_valid_even_if_its_word_is() {
    let upload = whole("t", &"é".repeat(600), &[], rules());
    let message = fails(start().await.upload(upload).await, Code::InvalidArgument, "BAD_WORD");
    assert!(message.contains("1200 bytes"), "{message}");
}
