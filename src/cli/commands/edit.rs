//! The `edit` command, which changes some of the words of a server's list.

use std::{
    collections::HashSet,
    io::Write,
    iter::zip,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use tonic::Code;
use wordladder::{
    Spelling,
    proto::{EditWordListRequest, EditWordListResponse},
};

use crate::cli::{
    changes::{self, ChangeFile},
    client::{Client, ServerFlags, transfer, typed_words},
    input::{excerpt, words::WordFileFlags},
    output::{self, FormatFlag, Records, Value, counted, escape},
    rules::RuleFlags,
};

/// This leaves room in a request for a rarity of 5 bytes beside each word.
const UNDO_BYTES: usize = transfer::FULL_REQUEST_BYTES - 5 * transfer::MAX_REQUEST_WORDS;

/// Add, remove or re-rate words of a server's list, in place or in a copy
#[derive(Args)]
#[command(
    group = ArgGroup::new("change").required(true).multiple(true),
    group = ArgGroup::new("additions").multiple(true).args(["add", "add_file"]),
    after_help = "\
Examples:
  wordladder edit english --remove-file blocklist.txt --save-as game
  wordladder edit game --add vape,yeet --rarity 35 --remove thee --changes today.jsonl
  wordladder edit game --revert today.jsonl"
)]
pub struct Edit {
    /// The list, as NAME or NAME@VERSION
    name: String,
    /// Add these words
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', group = "change")]
    add: Vec<String>,
    /// Add the words in this file, with the rarities of its `rarity` column if it has one
    #[arg(long, value_name = "FILE", group = "change")]
    add_file: Vec<PathBuf>,
    /// The rarity of added words that have none [default: a listed word's own, or the list's highest]
    #[arg(long, value_name = "N", requires = "additions")]
    rarity: Option<u32>,
    /// Remove these words with all their spellings, before any are added
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', group = "change")]
    remove: Vec<String>,
    /// Remove the words in this file
    #[arg(long, value_name = "FILE", group = "change")]
    remove_file: Vec<PathBuf>,
    /// Remove just these spellings, from a list that keeps spellings
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', group = "change")]
    remove_spelling: Vec<String>,
    /// Remove rarer words; in english, 10 is the most common and 50 the rarest
    #[arg(long, value_name = "N", group = "change")]
    max_rarity: Option<u32>,
    /// Undo the changes in this file, from --changes or from `diff --format jsonl`
    #[arg(long, value_name = "FILE", group = "change")]
    #[arg(conflicts_with_all = ["additions", "remove", "remove_file", "remove_spelling", "max_rarity"])]
    revert: Option<PathBuf>,
    /// Write what changed to this file, for --revert
    #[arg(long, value_name = "FILE")]
    changes: Option<PathBuf>,
    /// Store the result under this name, and leave the list as it is
    #[arg(long, value_name = "NAME", group = "change")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    save_as: Option<String>,
    /// Replace a different list of the name given to --save-as
    #[arg(long, requires = "save_as")]
    replace: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    file: WordFileFlags,
    #[command(flatten)]
    server: ServerFlags,
}

impl Edit {
    pub(super) async fn run(mut self) -> Result<()> {
        let has_files = !self.add_file.is_empty() || !self.remove_file.is_empty();
        ensure!(
            has_files || !self.file.any(),
            "the flags for a word file need --add-file or --remove-file"
        );
        self.file.may_be_empty = true;
        let mut client = self.server.connect().await?;
        let written = self.changes.as_ref().and_then(|path| path.canonicalize().ok());
        let mut read =
            self.add_file.iter().chain(&self.remove_file).flat_map(|it| it.canonicalize());
        ensure!(!read.any(|it| Some(it) == written), "--changes would overwrite a file of words");
        let change_file = self.changes.as_deref().map(ChangeFile::open).transpose()?;
        if change_file.is_some() {
            transfer::refuse_older_server(&mut client, "--changes").await?;
        }
        let response = match &self.revert {
            Some(path) => self.undo(&mut client, path).await?,
            None => self.apply(&mut client).await?,
        };
        if let Some(file) = change_file {
            ensure!(
                !response.changes.is_empty() || response.added_count + response.removed_count == 0,
                "the edit was made, but by an older replica that does not list changes"
            );
            file.save(&response.changes)?;
        }

        let (added, removed) = (response.added_count, response.removed_count);
        let list = response.word_list.unwrap_or_default();
        let fields = [
            ("name", Value::Text(&list.name)),
            ("version", Value::Text(&list.version)),
            ("word_count", list.word_count.into()),
            ("added_count", added.into()),
            ("removed_count", removed.into()),
        ];
        Ok(Records::write_one(self.format.format, &fields, |out| {
            let pinned = format!("{}@{}", list.name, list.version);
            let (pinned, words) = (escape::text(&pinned), counted(list.word_count, "word"));
            writeln!(out, "saved {pinned} with {words}; added {added}, removed {removed}")
        })?)
    }

    /// A request that changes no word, with the flags that say where the result goes.
    fn empty_request(&self) -> EditWordListRequest {
        EditWordListRequest {
            word_list: self.name.clone(),
            save_as: self.save_as.clone().unwrap_or_default(),
            replace: self.replace,
            list_changes: self.changes.is_some(),
            ..Default::default()
        }
    }

    /// Makes the edit that the flags and their word files describe.
    async fn apply(&self, client: &mut Client) -> Result<EditWordListResponse> {
        // Words are split into letters as the list does it.
        let list = transfer::describe(client, &self.name).await?;
        let (rules, listed) =
            (RuleFlags::spelling_of(list.clone()), list.rules.unwrap_or_default());
        let mut request = self.empty_request();
        request.max_rarity = self.max_rarity;
        (request.add, request.rarities) = self.additions(client, &rules).await?;
        request.remove = typed_words("--remove", &self.remove, &rules);
        for path in &self.remove_file {
            let file = transfer::read_file(path, &self.file.without_rarities(), rules.clone())?;
            request.remove.extend(file.words.iter().map(str::to_owned));
        }
        remove_spellings(&mut request, self.remove_spelling.clone(), listed.keep_spellings);
        if self.max_rarity.is_some() {
            transfer::warn_if_unrated(client, &self.name, "--max-rarity").await;
        }

        // The counts are of words, so only the changes tell what happened to their spellings.
        if listed.keep_spellings {
            let listing = EditWordListRequest { list_changes: true, ..request.clone() };
            match client.edit_word_list(listing).await {
                // Changes that only the note needs are no reason to refuse a large edit.
                Err(status) if status.code() == Code::OutOfRange && !request.list_changes => {
                    output::note("the spellings that changed are too many to name");
                }
                response => {
                    let response = response?.into_inner();
                    let spelling = Spelling::new(listed, list.alphabet.unwrap_or_default())?;
                    note_spellings(&request, &response, &spelling);
                    return Ok(response);
                }
            }
        }
        Ok(client.edit_word_list(request).await?.into_inner())
    }

    /// Gathers the words to add, with a rarity for each or for none.
    async fn additions(
        &self,
        client: &mut Client,
        rules: &RuleFlags,
    ) -> Result<(Vec<String>, Vec<u32>)> {
        let mut words = typed_words("--add", &self.add, rules);
        let mut rarities = vec![self.rarity; words.len()];
        let mut flags = self.file.clone();
        flags.wants_stated_rarities = true;
        for path in &self.add_file {
            let file = transfer::read_file(path, &flags, rules.clone())?;
            if let Some(stated) = &file.stated_rarities {
                rarities.extend(stated.iter().map(|it| it.or(self.rarity)));
            } else if flags.gives_rarities() && !file.words.is_empty() {
                // Ranks mean something only among all of a list's words.
                let list = transfer::download(client, &self.name).await?;
                let spelling = list.spelling()?;
                let ranked: HashSet<_> =
                    file.words.iter().map(|it| spelling.normalize(it)).collect();
                ensure!(
                    list.words.iter().all(|word| ranked.contains(&spelling.normalize(word))),
                    "{}: ranking these words among themselves would make them the list's most common; \
                     give their rarities with --rarity, a column named rarity or an exported \
                     --rarity-file, or rank the whole list again with `register --replace`",
                    path.display()
                );
                rarities.extend(file.rarities.iter().copied().map(Some));
            }
            words.extend(file.words.iter().map(str::to_owned));
            rarities.resize(words.len(), self.rarity);
        }
        let unrated = zip(&words, &rarities).find(|(_, rarity)| rarity.is_none());
        if let Some((word, _)) = unrated.filter(|_| rarities.iter().any(Option::is_some)) {
            let word = excerpt(word);
            bail!(
                "some words to add have a rarity, but not {word}; give the rest one with --rarity"
            );
        }
        Ok((words, rarities.into_iter().flatten().collect()))
    }

    /// Undoes a file's changes, in as many edits as they need. Additions go first, so that no word
    /// is missing between two of the edits.
    async fn undo(&self, client: &mut Client, path: &Path) -> Result<EditWordListResponse> {
        let list = transfer::download(client, &self.name).await?;
        let mut changes = changes::to_undo(path, &list)?;
        changes.sort_by_key(|change| change.old_rarity.is_none());
        let rarities = Vec::from_iter(changes.iter().filter_map(|change| change.old_rarity));
        let words = Vec::from_iter(changes.into_iter().map(|change| change.word));
        let (mut words, mut rarities) = (&words[..], &rarities[..]);
        let (mut request, mut total) = (self.empty_request(), EditWordListResponse::default());
        loop {
            let (part, rated);
            (part, words) = words.split_at(transfer::fitting(words, UNDO_BYTES));
            (rated, rarities) = rarities.split_at(rarities.len().min(part.len()));
            ensure!(words.is_empty() || !request.list_changes, "too many changes for --changes");
            let (added, removed) = part.split_at(rated.len());
            (request.add, request.rarities) = (added.to_vec(), rated.to_vec());
            remove_spellings(&mut request, removed.to_vec(), list.rules.keep_spellings);
            let response = client.edit_word_list(request).await;
            let mut response = match total.word_list {
                None => response?.into_inner(),
                Some(_) => {
                    response.context("only some changes were undone; try again")?.into_inner()
                }
            };
            response.added_count += total.added_count;
            response.removed_count += total.removed_count;
            if words.is_empty() {
                return Ok(response);
            }
            let word_list = response.word_list.clone().unwrap_or_default().name;
            (request, total) = (EditWordListRequest { word_list, ..Default::default() }, response);
        }
    }
}

/// On a list that keeps no spellings, `remove` means the same, and an older server knows only that.
fn remove_spellings(request: &mut EditWordListRequest, spellings: Vec<String>, are_kept: bool) {
    if are_kept { &mut request.remove_spellings } else { &mut request.remove }.extend(spellings);
}

/// Names the spellings that went unasked, those that were not there to remove, and new ones of
/// words that were listed already.
fn note_spellings(
    request: &EditWordListRequest,
    response: &EditWordListResponse,
    rules: &Spelling,
) {
    let note = |words: Vec<&String>, before: &str, after: &str| {
        if !words.is_empty() {
            let words = output::first_few(words.into_iter().map(|word| excerpt(word)));
            output::note(&format!("{before} {words}; {after}"));
        }
    };
    let changes = || response.changes.iter();
    let gone = Vec::from_iter(changes().filter(|it| it.new_rarity.is_none()).map(|it| &it.word));
    let words: HashSet<_> = request.remove.iter().map(|word| rules.normalize(word)).collect();
    let named: HashSet<_> = request.remove.iter().filter_map(|it| rules.as_listed(it)).collect();
    let is_other = |it: &&String| !named.contains(*it) && words.contains(&rules.normalize(it));
    let others = gone.iter().copied().filter(is_other).collect();
    note(others, "also removed", "to keep a word's other spellings, use --remove-spelling");

    let gone: HashSet<_> = gone.into_iter().collect();
    let is_missed = |it: &&String| rules.as_listed(it).is_none_or(|it| !gone.contains(&it));
    let missed = request.remove_spellings.iter().filter(is_missed).collect();
    note(missed, "did not remove", "a spelling must match exactly, in capitals and accents too");

    let new = Vec::from_iter(changes().filter(|it| it.old_rarity.is_none()).map(|it| &it.word));
    if new.len() > response.added_count as usize {
        note(new, "added the spellings", "a word that has several is shown in the most common");
    }
}
