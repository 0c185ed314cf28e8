//! The `completions` command, which writes a shell's completion script.

use std::io::Write;

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::cli::output;

/// Write a shell's completion script
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(wordladder completions bash)
  wordladder completions fish > ~/.config/fish/completions/wordladder.fish")]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, mut program: Command) -> Result<()> {
        // The generator panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "wordladder", &mut script);
        Ok(output::print(|out| out.write_all(&script))?)
    }
}
