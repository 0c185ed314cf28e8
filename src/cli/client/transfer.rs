//! Moves whole lists: from a file, to a server, and back.

use std::{iter, path::Path};

use anyhow::ensure;
use tonic::Status;
use wordladder::proto::*;

use super::Client;
use crate::cli::{
    input::words::{self, WordFileFlags, Words},
    output::{self, progress},
    rules::RuleFlags,
};

/// A part is far under the 4 MiB of a message, even with each word's framing and rarity.
const PART_BYTES: usize = 256 << 10;
/// The most words that one field of a request takes.
pub const MAX_REQUEST_WORDS: usize = 100_000;
/// Once a request is this large it takes no more words, which leaves room for its last.
pub const FULL_REQUEST_BYTES: usize = 4000 << 10;
/// No call says whether a list has rarities, so its first words are read, up to about this many.
/// A list that has them nearly always shows one in its first response.
const MAX_SAMPLE_WORDS: usize = 100_000;

/// Reads a word file, and tells the user how.
pub fn read_file(path: &Path, flags: &WordFileFlags, rules: RuleFlags) -> anyhow::Result<Words> {
    // A spinner would draw over words that are being typed.
    let spinner = (path != Path::new("-")).then(|| progress::start("reading", None));
    let (words, notes) = words::read(path, flags, rules)?;
    drop(spinner);
    notes.iter().for_each(|note| output::note(note));
    Ok(words)
}

pub async fn upload(
    client: &mut Client,
    name: &str,
    list: Words,
    replace: bool,
) -> Result<RegisterWordListResponse, Status> {
    let bar = progress::start("uploading", Some(list.words.as_slice().len() as u64));
    let first = RegisterWordListRequest {
        name: name.to_owned(),
        rules: Some(list.rules),
        alphabet: Some(list.alphabet.clone()),
        replace,
        ..Default::default()
    };
    let mut entries = list.into_entries().peekable();
    let sending = bar.clone();
    let parts = iter::from_fn(move || {
        let (mut part, mut bytes) = (RegisterWordListRequest::default(), 0);
        while let Some((word, rarity)) = entries.next_if(|_| bytes < PART_BYTES) {
            bytes += word.len();
            part.words.push(word);
            part.rarities.push(rarity);
        }
        sending.inc(bytes as u64);
        sending.set_message(if entries.peek().is_some() { "uploading" } else { "indexing" });
        (!part.words.is_empty()).then_some(part)
    });
    let last = RegisterWordListRequest { commit: true, ..Default::default() };
    let requests = iter::once(first).chain(parts).chain([last]);
    let response = client.register_word_list(tokio_stream::iter(requests)).await;
    bar.finish_and_clear();
    Ok(response?.into_inner())
}

/// A server ignores a field that it does not know, so this finds out before anything is changed.
/// Spellings and changes came in one release, and an inline list shows whether spellings are kept.
pub async fn refuse_older_server(client: &mut Client, flag: &str) -> anyhow::Result<()> {
    let rules = Some(Rules { keep_spellings: true, ..Default::default() });
    let request = SolveRequest {
        inline_list: Some(InlineWordList { words: vec!["A".into()], rules, alphabet: None }),
        queries: vec![Query { begin: "a".into(), end: "a".into() }],
        ..Default::default()
    };
    let answers = client.solve(request).await?.into_inner().answers;
    let is_kept = answers.iter().any(|answer| answer.ladder == ["A"]);
    ensure!(is_kept, "{flag} needs a server of release 0.2.0 or later");
    Ok(())
}

pub async fn describe(client: &mut Client, name: &str) -> Result<WordList, Status> {
    let response = client.get_word_list(GetWordListRequest { name: name.to_owned() }).await?;
    Ok(response.into_inner().word_list.unwrap_or_default())
}

pub async fn download(client: &mut Client, name: &str) -> Result<Words, Status> {
    let _spinner = progress::start("downloading", None);
    let request = ExportWordListRequest { name: name.to_owned() };
    let mut parts = client.export_word_list(request).await?.into_inner();
    let mut list = Words::default();
    while let Some(part) = parts.message().await? {
        if let Some(described) = part.word_list {
            list.rules = described.rules.unwrap_or_default();
            list.alphabet = described.alphabet.unwrap_or_default();
        }
        part.words.iter().for_each(|word| list.words.push_field(word));
        list.rarities.extend(part.rarities);
        list.rarities.resize(list.words.len(), 0);
    }
    Ok(list)
}

/// How many of the first `words` one request takes, when it is full after `room` bytes of them.
pub fn fitting(words: &[String], room: usize) -> usize {
    let mut bytes = 0;
    let fits = |word: &&String| {
        let had_room = bytes < room;
        // A word's key and length take up to 3 bytes.
        bytes += word.len() + 3;
        had_room
    };
    words.iter().take(MAX_REQUEST_WORDS).take_while(fits).count()
}

/// Warns if a `flag` about rarity is used on a list that has no rarities.
/// A call that fails here is left for the command's own call to report.
pub async fn warn_if_unrated(client: &mut Client, list: &str, flag: &str) {
    let request = ExportWordListRequest { name: list.to_owned() };
    let Ok(parts) = client.export_word_list(request).await else { return };
    let (mut parts, mut read) = (parts.into_inner(), 0);
    let finding = loop {
        match parts.message().await {
            Ok(None) => break format!("the list has no rarities, so {flag} takes"),
            Ok(Some(_)) if read >= MAX_SAMPLE_WORDS => {
                break format!(
                    "the list's first {read} words have no rarities, so {flag} may take"
                );
            }
            Ok(Some(part)) if part.rarities.iter().all(|&it| it == 0) => read += part.words.len(),
            _ => return,
        }
    };
    output::note(&format!(
        "warning: {finding} every word as common; --rarity-from reads rarities from a word file"
    ));
}
