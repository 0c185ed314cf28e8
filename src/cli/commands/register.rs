//! The `register` command, which uploads a word file.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use crate::cli::{
    client::{ServerFlags, transfer},
    input::words::WordFileFlags,
    output::{FormatFlag, Records, Value, counted, escape},
    rules::RuleFlags,
};

/// Upload a word file to a server
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder register french mots.txt
  wordladder register us /usr/share/dict/words --skip-proper-nouns --skip-non-letters
  wordladder register common counts.csv --column lemma --rarity-from frequency --replace")]
pub struct Register {
    /// What to call the list: a-z, 0-9, '-', '_' and '.'
    name: String,
    /// Text, CSV, JSON or Hunspell, gzipped or not; - is standard input
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Replace a different list of that name
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    file: WordFileFlags,
    #[command(flatten)]
    server: ServerFlags,
}

impl Register {
    pub(super) async fn run(self) -> Result<()> {
        let words = transfer::read_file(&self.path, &self.file, self.rules.clone())?;
        let mut client = self.server.connect().await?;
        let rules = words.rules;
        if rules.keep_spellings {
            transfer::refuse_older_server(&mut client, "--keep-spellings").await?;
        }
        let response = transfer::upload(&mut client, &self.name, words, self.replace).await?;
        let list = response.word_list.unwrap_or_default();
        ensure!(
            list.rules.unwrap_or_default().keep_spellings == rules.keep_spellings,
            "an older replica stored the list without its spellings; upgrade it, and pass --replace"
        );
        let fields = [
            ("name", Value::Text(&list.name)),
            ("version", Value::Text(&list.version)),
            ("word_count", list.word_count.into()),
            ("duplicate_count", response.duplicate_count.into()),
            ("blank_count", response.blank_count.into()),
        ];
        Ok(Records::write_one(self.format.format, &fields, |out| {
            let pinned = format!("{}@{}", list.name, list.version);
            let (pinned, words) = (escape::text(&pinned), counted(list.word_count, "word"));
            write!(out, "registered {pinned} with {words}")?;
            let dropped =
                [(response.duplicate_count, "duplicate"), (response.blank_count, "blank")];
            for (count, noun) in dropped.into_iter().filter(|&(count, _)| count > 0) {
                write!(out, "; dropped {}", counted(count, noun))?;
            }
            writeln!(out)
        })?)
    }
}
