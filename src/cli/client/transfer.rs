//! Moves whole lists: from a file, to a server, and back.

use std::{iter, path::Path};

use tonic::Status;
use wordladder::proto::{ExportWordListRequest, RegisterWordListRequest, RegisterWordListResponse};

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
    let (sending, mut committed) = (bar.clone(), false);
    let parts = iter::from_fn(move || {
        let (mut part, mut bytes) = (RegisterWordListRequest::default(), 0);
        while let Some((word, rarity)) = entries.next_if(|_| bytes < PART_BYTES) {
            bytes += word.len();
            part.words.push(word);
            part.rarities.push(rarity);
        }
        sending.inc(bytes as u64);
        part.commit = entries.peek().is_none();
        if part.commit {
            sending.set_message("indexing");
        }
        (!std::mem::replace(&mut committed, part.commit)).then_some(part)
    });
    let response =
        client.register_word_list(tokio_stream::iter(iter::once(first).chain(parts))).await;
    bar.finish_and_clear();
    Ok(response?.into_inner())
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
