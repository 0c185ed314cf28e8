use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use tonic::Code;

use crate::harness::*;

/// Every later release must open this file, and give it this version.
const FORMAT_1: &[u8] = include_bytes!("format-1.wordlist");
const FORMAT_1_VERSION: &str = "a63071e53861a309a28a34bb9eabb518";

#[tokio::test]
async fn a_list_stored_in_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.wordlist"), FORMAT_1).unwrap();
    let server = start_on(folder.path()).await;
    let (list, rules) = (
        server.get("old").await.unwrap(),
        Rules { add_or_drop_letter: true, keep_case: true, ..Rules::default() },
    );
    assert_eq!((&*list.version, list.rules), (FORMAT_1_VERSION, Some(rules)));
    let (words, rarities): (Vec<_>, Vec<_>) = server.export("old").await.into_iter().unzip();
    assert_eq!(words, ["Cold", "card", "cold", "cord", "ice cream", "ward", "warm", "사랑"]);
    assert_eq!(rarities, [7, 70_000, 0, 300, 1, 2, u32::MAX, 3]);

    let again = RegisterWordListRequest {
        name: "new".into(),
        rules: Some(rules),
        words,
        rarities,
        commit: true,
        ..Default::default()
    };
    assert_eq!(
        server.upload(vec![again]).await.unwrap().word_list.unwrap().version,
        FORMAT_1_VERSION
    );
}

#[tokio::test]
async fn a_damaged_list_is_named_kept_and_can_be_replaced_or_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let changed = |at: usize| [&FORMAT_1[..at], &[99], &FORMAT_1[at + 1..]].concat();
    let damaged = [
        ("empty", Vec::new(), "not a wordladder list"),
        ("flipped", changed(60), "checksum"),
        ("newer", changed(8), "format 99"),
    ];
    for (name, bytes, _) in &damaged {
        fs::write(folder.path().join(format!("{name}.wordlist")), bytes).unwrap();
    }
    fs::write(folder.path().join("good.wordlist"), FORMAT_1).unwrap();
    let server = start_on(folder.path()).await;
    assert_eq!(server.names().await, ["empty", "english", "flipped", "good", "newer"]);
    assert_eq!(server.length("good", "cold", "warm").await.unwrap(), 5);
    for (name, bytes, cause) in &damaged {
        let message = fails(server.get(name).await, Code::DataLoss, "LIST_DAMAGED");
        assert!(message.contains(name) && message.contains(cause), "{message}");
        fails(server.upload(parts(name, &CLASSIC, false)).await, Code::DataLoss, "LIST_DAMAGED");
        assert_eq!(&fs::read(folder.path().join(format!("{name}.wordlist"))).unwrap(), bytes);
    }
    server.register("flipped", &CLASSIC).await;
    server.delete("newer").await.unwrap();
    assert_eq!(server.metric("lists_unloaded").await, 1);
}

#[tokio::test]
async fn only_old_unfinished_writes_are_cleared_away() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [("t.wordlist#1", 7200, false), ("t.wordlist#2", 0, true), ("notes.txt#1", 7200, true)];
    for (file, age, _) in files {
        File::create(folder.path().join(file))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(age))
            .unwrap();
    }
    assert_eq!(start_on(folder.path()).await.names().await, ["english"]);
    for (file, _, is_kept) in files {
        assert_eq!(folder.path().join(file).exists(), is_kept, "{file}");
    }
}

#[tokio::test]
async fn a_store_that_cannot_be_one_is_refused_at_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let missing = file.path().with_extension("missing");
    for store in [file.path().to_str().unwrap(), missing.to_str().unwrap(), "ftp://lists"] {
        let mut config = wordladder::Config::default();
        config.store = store.to_owned();
        assert!(wordladder::Server::new(config).await.err().unwrap().to_string().contains(store));
    }
}

/// Words that are no move apart. Those of one-byte letters take several times their size to index.
/// Lists with different tags share nothing.
fn long_words(count: usize, letter: &str, tag: u64) -> Vec<String> {
    (0..count)
        .map(|n| format!("{tag:03}{n:05}").repeat(2) + &letter.repeat(984 / letter.len()))
        .collect()
}

#[tokio::test]
async fn every_list_that_was_accepted_loads_again_with_the_same_flags() {
    let folder = tempfile::tempdir().unwrap();
    let flags = |config: &mut wordladder::Config, memory| {
        config.store = folder.path().to_str().unwrap().to_owned();
        (config.max_memory, config.english) = (Some(memory), None);
    };
    // The hungry list is accepted first, but is not the largest in the store.
    let server = start_with(|config| flags(config, 4 << 20)).await;
    server.register("hungry", &long_words(600, "x", 0)).await;
    let mut count = 1;
    for size in [700, 100, 5] {
        while server
            .upload(parts(&format!("t{count}"), &long_words(size, "𝒙", count), false))
            .await
            .is_ok()
        {
            count += 1;
        }
    }
    let again = start_with(|config| flags(config, 4 << 20)).await;
    assert_eq!([again.metric("lists").await, again.metric("lists_unloaded").await], [count, 0]);

    let smaller = start_with(|config| flags(config, 3 << 20)).await;
    assert!(smaller.metric("lists_unloaded").await > 0);
    assert!(smaller.metric("memory_lists_bytes").await <= 3 << 20);
}

#[tokio::test]
async fn a_read_only_list_loads_if_it_fits_beside_the_stored_ones() {
    let folder = tempfile::tempdir().unwrap();
    start_on(folder.path()).await.register("stored", &long_words(1500, "𝒙", 0)).await;
    let mut config = wordladder::Config::default();
    config.store = folder.path().to_str().unwrap().to_owned();
    (config.max_memory, config.english) = (Some(4 << 20), None);
    let server = wordladder::Server::new(config).await.unwrap();
    for tag in 0..5 {
        let (name, fits) = (&format!("t{tag}"), tag < 4);
        let words = long_words(600, "x", tag).into_iter().map(|word| (word, 0));
        assert_eq!(server.load(name, Default::default(), words).await.is_ok(), fits, "{name}");
    }
}
