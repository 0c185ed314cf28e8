//! The `edit` command, which changes some of the words of a server's list.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args};
use wordladder::proto::EditWordListRequest;

use crate::cli::{
    client::{ServerFlags, transfer, typed_words},
    input::words::WordFileFlags,
    output::{FormatFlag, Records, Value, counted, escape},
    rules::RuleFlags,
};

/// Add, remove or re-rate words of a server's list, in place or in a copy
#[derive(Args)]
#[command(
    group = ArgGroup::new("change").required(true).multiple(true),
    group = ArgGroup::new("additions").multiple(true).args(["add", "add_file"]),
    after_help = "\
Examples:
  wordladder edit english --remove-file blocklist.txt --save-as game
  wordladder edit game --add vape,yeet --rarity 35 --remove thee"
)]
pub struct Edit {
    /// The list, as NAME or NAME@VERSION
    name: String,
    /// Add these words
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', group = "change")]
    add: Vec<String>,
    /// Add the words in this file, with their rarities if it has any
    #[arg(long, value_name = "FILE", group = "change")]
    add_file: Vec<PathBuf>,
    /// The rarity of added words that have none [default: a listed word's own, or else 0]
    #[arg(long, value_name = "N", requires = "additions")]
    rarity: Option<u32>,
    /// Remove these words, before any are added
    #[arg(long, value_name = "WORD,...", value_delimiter = ',', group = "change")]
    remove: Vec<String>,
    /// Remove the words in this file
    #[arg(long, value_name = "FILE", group = "change")]
    remove_file: Vec<PathBuf>,
    /// Remove rarer words; in english, 10 is the most common and 50 the rarest
    #[arg(long, value_name = "N", group = "change")]
    max_rarity: Option<u32>,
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
        // Words are split into letters as the list does it.
        let mut rules = RuleFlags::default();
        if has_files || !self.add.is_empty() || !self.remove.is_empty() {
            rules = RuleFlags::spelling_of(transfer::describe(&mut client, &self.name).await?);
        }
        let request = self.request(&rules)?;
        if self.max_rarity.is_some() {
            transfer::warn_if_unrated(&mut client, &self.name, "--max-rarity").await;
        }
        let response = client.edit_word_list(request).await?.into_inner();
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

    fn request(&self, rules: &RuleFlags) -> Result<EditWordListRequest> {
        let remove = self.words("--remove", &self.remove, &self.remove_file, rules)?;
        let add = self.words("--add", &self.add, &self.add_file, rules)?;
        let rarities: Vec<_> = add.iter().filter_map(|(_, own)| own.or(self.rarity)).collect();
        if !rarities.is_empty() && rarities.len() != add.len() {
            bail!("only some of the words to add have a rarity; give the rest one with --rarity");
        }
        Ok(EditWordListRequest {
            word_list: self.name.clone(),
            remove: remove.into_iter().map(|(word, _)| word).collect(),
            add: add.into_iter().map(|(word, _)| word).collect(),
            rarities,
            save_as: self.save_as.clone().unwrap_or_default(),
            replace: self.replace,
            max_rarity: self.max_rarity,
            ..Default::default()
        })
    }

    /// Gathers the words given to `flag` and to its file flag, each with its rarity if it has one.
    fn words(
        &self,
        flag: &str,
        typed: &[String],
        files: &[PathBuf],
        rules: &RuleFlags,
    ) -> Result<Vec<(String, Option<u32>)>> {
        let typed = typed_words(flag, typed, rules).into_iter();
        let mut words = Vec::from_iter(typed.map(|word| (word, None)));
        for path in files {
            let list = transfer::read_file(path, &self.file, rules.clone())?;
            let is_rated = self.file.gives_rarities() || list.rarities.iter().any(|&it| it > 0);
            words.extend(list.into_entries().map(|(word, it)| (word, is_rated.then_some(it))));
        }
        Ok(words)
    }
}
