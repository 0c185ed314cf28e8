use std::collections::{BTreeMap, BTreeSet};

use tokio::task::JoinSet;
use tonic::{Code, Status};

use crate::harness::*;

pub fn adding(list: &str, word: &str) -> EditWordListRequest {
    EditWordListRequest { word_list: list.into(), add: vec![word.into()], ..Default::default() }
}

pub async fn edit(api: &Api, request: EditWordListRequest) -> Result<EditWordListResponse, Status> {
    Ok(api.client().edit_word_list(request).await?.into_inner())
}

/// Checks that of edits that race on two replicas all take effect, or one if they name a version.
pub async fn race_edits(replicas: [&Api; 2]) {
    let race = async |list: &str, tag: &str| {
        let mut edits = JoinSet::new();
        for n in 0..30 {
            let (api, request) = (replicas[n % 2].clone(), adding(list, &format!("{tag}{n}")));
            edits.spawn(async move { edit(&api, request).await });
        }
        edits.join_all().await
    };
    replicas[0].register("t", &CLASSIC).await;
    assert!(race("t", "a").await.into_iter().all(|it| it.unwrap().added_count == 1));
    let raced = edit(replicas[0], adding("t", "cog")).await.unwrap().word_list.unwrap();
    assert_eq!(raced.word_count, 36);

    let pinned = race(&format!("t@{}", raced.version), "b").await;
    let (won, lost): (Vec<_>, Vec<_>) = pinned.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    for lost in lost {
        fails(lost, Code::FailedPrecondition, "VERSION_MISMATCH");
    }
    assert_eq!(replicas[1].export("t").await.len(), 37);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn racing_edits_all_take_effect_in_a_folder_and_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    race_edits([&one, &two]).await;
    let alone = start().await;
    race_edits([&alone, &alone]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_racing_edit_undoes_neither_an_upload_nor_a_deletion() {
    let folder = tempfile::tempdir().unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    let (old, stored) = (chain(3000), folder.path().join("t.wordlist"));
    for _ in 0..10 {
        one.register("t", &old).await;
        let (edited, _) = tokio::join!(edit(&one, adding("t", "a")), two.register("t", &["new"]));
        edited.unwrap();
        assert!(edit(&one, adding("t", "a")).await.unwrap().word_list.unwrap().word_count == 2);

        one.register("t", &old).await;
        let (_, deleted) = tokio::join!(edit(&one, adding("t", "a")), two.delete("t"));
        assert!(deleted.is_ok() && !stored.exists());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_replica_that_never_pauses_starves_no_other_and_a_dead_ones_claim_lapses() {
    let folder = tempfile::tempdir().unwrap();
    let (busy, other) = (start_on(folder.path()).await, start_on(folder.path()).await);
    busy.register("t", &chain(5000)).await;
    let claim = folder.path().join("t.wordlist=claim");
    std::fs::write(&claim, "").unwrap();
    edit(&busy, adding("t", "a")).await.unwrap();
    assert!(!claim.exists());

    let without_pause = async {
        for n in 0..1000 {
            edit(&busy, adding("t", &format!("a{n}"))).await.unwrap();
        }
    };
    let few = async {
        for word in ["b", "c", "d"] {
            edit(&other, adding("t", word)).await.unwrap();
        }
    };
    tokio::select! {
        () = without_pause => panic!("three edits waited for a thousand"),
        () = few => {}
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_deletion_of_a_version_never_takes_a_racing_upload() {
    let folder = tempfile::tempdir().unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    for _ in 0..30 {
        let old = format!("t@{}", one.register("t", &chain(300)).await);
        let _ = tokio::join!(two.delete(&old), one.register("t", &["new"]));
        assert!(folder.path().join("t.wordlist").exists());
    }
}

#[tokio::test]
async fn an_edit_gives_the_list_that_an_upload_would() {
    let (server, mut random) = (start().await, fastrand::Rng::with_seed(5));
    let rules = Rules { anagram: true, strip_accents: true, ..Rules::default() };
    let normal = |raw: &String| raw.trim().to_lowercase().replace('á', "a");
    let upload = async |name, list: &BTreeMap<String, u32>| {
        let words = list.keys().cloned().collect::<Vec<_>>().join(" ");
        let rarities: Vec<_> = list.values().copied().collect();
        server.upload(whole(name, &words, &rarities, rules)).await.unwrap().word_list.unwrap()
    };
    let mut model = BTreeMap::new();
    upload("t", &model).await;
    for round in 0..200 {
        let [remove, add]: [Vec<String>; 2] = [5, 9].map(|most| {
            let count = random.usize(..most);
            let mut letter = || random.choice(["a", "á", "B", "b", "c", ""]).unwrap();
            (0..count).map(|_| format!("{}{} ", letter(), letter())).collect()
        });
        let rated = if random.bool() { add.len() } else { 0 };
        let rarities: Vec<_> = (0..rated).map(|_| random.u32(..9)).collect();
        let max_rarity = random.bool().then(|| random.u32(3..9));

        let before: BTreeSet<_> = model.keys().cloned().collect();
        let highest = model.values().copied().max().unwrap_or(0);
        model.retain(|word, rarity| {
            !remove.iter().any(|raw| normal(raw) == *word) && *rarity <= max_rarity.unwrap_or(9)
        });
        let mut added = BTreeMap::new();
        for (at, word) in add.iter().map(normal).enumerate().filter(|it| !it.1.is_empty()) {
            let rarity = *rarities.get(at).or(model.get(&word)).unwrap_or(&highest);
            added.entry(word).and_modify(|it: &mut u32| *it = rarity.min(*it)).or_insert(rarity);
        }
        model.extend(added);
        let after: BTreeSet<_> = model.keys().cloned().collect();

        let request = EditWordListRequest { remove, add, rarities, max_rarity, ..adding("t", "") };
        let got = edit(&server, request).await.unwrap();
        assert_eq!(got.word_list.unwrap().version, upload("u", &model).await.version, "{round}");
        let counts = [got.added_count, got.removed_count].map(|count| count as usize);
        assert_eq!(counts, [(&after - &before).len(), (&before - &after).len()], "{round}");
    }
}

#[tokio::test]
async fn a_copy_is_stored_as_an_upload_is_and_a_bad_edit_changes_nothing() {
    let server = start().await;
    let copy =
        |word, replace| EditWordListRequest { save_as: "u".into(), replace, ..adding("t", word) };
    let version = server.register("t", &CLASSIC).await;
    edit(&server, copy("cat", false)).await.unwrap();
    edit(&server, copy("cat", false)).await.unwrap();
    fails(edit(&server, copy("cut", false)).await, Code::AlreadyExists, "LIST_EXISTS");
    edit(&server, copy("cut", true)).await.unwrap();
    assert_eq!(server.export("u").await[1].0, "cut");

    let (good, many) = (|| adding("t", "cat"), || vec![String::new(); 100_001]);
    let (invalid, unmet) = (Code::InvalidArgument, Code::FailedPrecondition);
    type Edit = EditWordListRequest;
    for (request, code, reason, cause) in [
        (adding("english", "cat"), unmet, "LIST_READ_ONLY", "english"),
        (Edit { save_as: "english".into(), ..good() }, unmet, "LIST_READ_ONLY", "english"),
        (Edit { word_list: "t@old".into(), ..copy("a", true) }, unmet, "VERSION_MISMATCH", "old"),
        (adding("none", "cat"), Code::NotFound, "LIST_NOT_FOUND", "none"),
        (Edit { save_as: "U!".into(), ..good() }, invalid, "BAD_NAME", "U!"),
        (Edit { add: strings(&["a", "", "b\0"]), ..good() }, invalid, "BAD_WORD", "word 2"),
        (Edit { rarities: vec![1, 2], ..good() }, invalid, "BAD_OPTION", "rarities"),
        (Edit { replace: true, ..good() }, invalid, "BAD_OPTION", "save_as"),
        (Edit { add: many(), ..good() }, Code::OutOfRange, "LIMIT_EXCEEDED", "add"),
        (Edit { remove: many(), ..good() }, Code::OutOfRange, "LIMIT_EXCEEDED", "remove"),
        (Edit { remove_spellings: many(), ..good() }, Code::OutOfRange, "LIMIT_EXCEEDED", "spell"),
    ] {
        let message = fails(edit(&server, request).await, code, reason);
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(server.get("t").await.unwrap().version, version);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_edit_of_a_crowd_has_its_own_changes_or_error() {
    let folder = tempfile::tempdir().unwrap();
    let replicas = [start_on(folder.path()).await, start_on(folder.path()).await];
    let (words, mut edits) = (chain(5000), JoinSet::new());
    replicas[0].register("t", &words).await;
    for n in 0..60 {
        let new = if n % 10 == 9 { "bad\0".to_owned() } else { format!("new{n}") };
        let remove = vec![words[n].clone(), words[100].clone()];
        let request = EditWordListRequest { remove, list_changes: true, ..adding("t", &new) };
        let api = replicas[n % 2].api.clone();
        edits.spawn(async move { (n, edit(&api, request).await) });
    }
    let mut shared_removals = 0;
    for (n, result) in edits.join_all().await {
        if n % 10 == 9 {
            fails(result, Code::InvalidArgument, "BAD_WORD");
            continue;
        }
        let EditWordListResponse { added_count, removed_count, changes, .. } = result.unwrap();
        let changed = Vec::from_iter(changes.into_iter().map(|change| change.word));
        let expected = [format!("new{n}"), words[n].clone(), words[100].clone()];
        assert_eq!((added_count, &changed[..]), (1, &expected[..=removed_count as usize]));
        shared_removals += removed_count - 1;
    }
    assert_eq!(shared_removals, 1);
    assert_eq!(start_on(folder.path()).await.export("t").await.len(), words.len() - 1);
}

#[tokio::test]
async fn an_edit_whose_changes_do_not_fit_in_its_response_changes_nothing() {
    let server = start().await;
    let numbered = |count, width| Vec::from_iter((0..count).map(|n| format!("{n:0width$}")));
    // A change takes 6 bytes besides a short word, and 8 besides a long one.
    for (words, limit) in [(numbered(100_001, 6), "100000"), (numbered(3073, 1016), "3145728")] {
        let mut upload = parts("t", &words, true);
        upload.iter_mut().for_each(|part| part.rarities = vec![1; part.words.len()]);
        let version = server.upload(upload).await.unwrap().word_list.unwrap().version;
        let emptying =
            EditWordListRequest { max_rarity: Some(0), list_changes: true, ..adding("t", "") };
        let message =
            fails(edit(&server, emptying.clone()).await, Code::OutOfRange, "LIMIT_EXCEEDED");
        assert!(message.contains("list_changes") && message.contains(limit), "{message}");
        assert_eq!(server.get("t").await.unwrap().version, version);

        let one_less = EditWordListRequest { remove: words[..1].into(), ..adding("t", "") };
        edit(&server, one_less).await.unwrap();
        assert_eq!(edit(&server, emptying).await.unwrap().changes.len(), words.len() - 1);
    }
}
