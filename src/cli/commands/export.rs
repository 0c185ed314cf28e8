//! The `export` command, which writes out a server's list.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use serde_json::json;
use wordladder::proto::Alphabet;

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

/// Writes one word a line if the reader gets the whole list back from that, and otherwise JSON.
fn write(out: &mut impl Write, list: &Words) -> io::Result<()> {
    let plain: String = list.words.iter().flat_map(|word| [word, "\n"]).collect();
    if !list.words.iter().any(|word| word.contains(escape::is_active))
        && words::reads_back(&plain, list)
    {
        return out.write_all(plain.as_bytes());
    }
    let mut rules = json!(list.rules);
    if list.alphabet != Alphabet::default() {
        rules["alphabet"] = json!(list.alphabet);
    }
    out.write_all(b"{\n\"rules\": ")?;
    escape::json(out, rules)?;
    out.write_all(b",\n\"words\": [")?;
    for (at, word) in list.words.iter().enumerate() {
        out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        escape::json(out, word)?;
    }
    out.write_all(b"\n],\n\"rarities\": ")?;
    escape::json(out, &list.rarities)?;
    out.write_all(b"\n}\n")
}
