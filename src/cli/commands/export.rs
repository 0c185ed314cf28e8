//! The `export` command, which writes out a server's list.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use wordladder::proto::{Alphabet, Rules};

use crate::cli::{
    client::{ServerFlags, transfer},
    input::words::{self, Words},
    output::{self, escape},
};

/// Write a server's list, in a form that `register` reads back to the same version
#[derive(Args)]
#[command(after_help = "\
The form is one word a line where that loses nothing, and otherwise JSON with rules and rarities.

Examples:
  wordladder export french > french.txt
  wordladder export english | wordladder register mine - --anagram")]
pub struct Export {
    /// The list, as NAME or NAME@VERSION
    name: String,
    #[command(flatten)]
    server: ServerFlags,
}

impl Export {
    pub(super) async fn run(self) -> Result<()> {
        let list = transfer::download(&mut self.server.connect().await?, &self.name).await?;
        Ok(output::print(|out| write(out, &list))?)
    }
}

#[derive(Serialize)]
struct RulesWithAlphabet<'a> {
    #[serde(flatten)]
    rules: Rules,
    #[serde(skip_serializing_if = "Option::is_none")]
    alphabet: Option<&'a Alphabet>,
}

/// Writes one word a line if the reader gets the whole list back from that, and otherwise JSON.
fn write(out: &mut impl Write, list: &Words) -> io::Result<()> {
    let plain: String = list.words.iter().flat_map(|word| [word, "\n"]).collect();
    if !list.words.iter().any(|word| word.contains(escape::is_active))
        && words::reads_back(&plain, list)
    {
        return out.write_all(plain.as_bytes());
    }
    let alphabet = Some(&list.alphabet).filter(|it| **it != Alphabet::default());
    out.write_all(b"{\n\"rules\": ")?;
    escape::json(out, RulesWithAlphabet { rules: list.rules, alphabet })?;
    out.write_all(b",\n\"words\": [")?;
    for (at, word) in list.words.iter().enumerate() {
        out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        escape::json(out, word)?;
    }
    out.write_all(b"\n],\n\"rarities\": ")?;
    escape::json(out, &list.rarities)?;
    out.write_all(b"\n}\n")
}
