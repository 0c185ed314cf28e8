//! The `diff` command, which compares two of a server's lists.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use wordladder::proto::WordChange;

use crate::cli::{
    changes,
    client::{ServerFlags, transfer},
    exit::Exit,
    output::{self, FormatFlag, Records, Value, escape},
};

/// Show the words that were added, removed or re-rated between two of a server's lists
#[derive(Args)]
#[command(after_help = "\
The exit code is 0 if there are none, and otherwise 1.

Examples:
  wordladder diff english game
  wordladder diff backup game --format jsonl | wordladder edit game --revert -")]
pub struct Diff {
    /// The earlier list, as NAME or NAME@VERSION
    old: String,
    /// The later list
    new: String,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    server: ServerFlags,
}

impl Diff {
    pub(super) async fn run(self) -> Result<Exit> {
        let mut client = self.server.connect().await?;
        let old = transfer::download(&mut client, &self.old).await?;
        let new = transfer::download(&mut client, &self.new).await?;
        if (old.rules, &old.alphabet) != (new.rules, &new.alphabet) {
            output::note(
                "warning: the lists also differ in their rules, which `wordladder lists` shows; \
                 words are compared as each list spells them",
            );
        }
        let changes = changes::between(&old, &new)?;
        output::unless_closed(self.write(&changes))?;
        Ok(if changes.is_empty() { Exit::Success } else { Exit::No })
    }

    fn write(&self, changes: &[WordChange]) -> Result<()> {
        let mut out = Records::new(self.format.format, &["word", "old_rarity", "new_rarity"])?;
        for WordChange { word, old_rarity, new_rarity } in changes {
            let [old, new] = [old_rarity, new_rarity].map(|it| it.map_or(Value::Absent, u32::into));
            let shown = escape::text(word);
            out.row(&[], &[Value::Text(word), old, new], |out| match (old_rarity, new_rarity) {
                (None, _) => writeln!(out, "added {shown}, of rarity {new}"),
                (_, None) => writeln!(out, "removed {shown}, of rarity {old}"),
                _ => writeln!(out, "re-rated {shown}, from {old} to {new}"),
            })?;
        }
        Ok(out.flush()?)
    }
}
