//! The `batch` command, which answers a file of pairs.

use std::{
    io::{self, IsTerminal},
    mem,
    path::PathBuf,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use indicatif::ProgressBar;
use tokio::sync::mpsc;
use wordladder::proto::{Alphabet, InlineWordList, Rules, SolveRequest, WordList};

use super::duration::duration;
use crate::cli::{
    client::{BatchRunner, RULES_ARE_FIXED, SolveFlags, transfer},
    exit::Exit,
    input::{
        Source,
        pairs::{self, PairFlags},
    },
    output::{self, FormatFlag, answers::Answers, ladder, progress},
};

/// Answer a file of pairs: one row for each, in order
#[derive(Args)]
#[command(after_help = r#"Examples:
  echo cold warm | wordladder batch
  echo '{"beginWord":"hit","endWord":"cog","wordList":["hot","dot","dog","cog"]}' | wordladder batch
  wordladder batch pairs.csv --format csv > answers.csv
  wordladder batch pairs.csv --keep-columns id --format csv
  wordladder batch guesses.txt --end warm
  wordladder batch pairs.txt.gz --list french --length-only --format jsonl"#)]
pub struct Batch {
    /// Pairs separated by space, tab, comma or semicolon, JSON Lines, or the problem's own text; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// When the stream breaks, keep trying to resume for this long
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = duration)]
    #[arg(env = "WORDLADDER_RETRY_FOR")]
    retry_for: Duration,
    #[command(flatten)]
    pairs: PairFlags,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    solve: SolveFlags,
}

impl Batch {
    pub(super) async fn run(mut self) -> Result<Exit> {
        let Source { name, size, reader } = Source::open(&self.file)?;
        // The rule flags are those of a pair's own list too, and so may be given with a server.
        let list = &mut self.solve.search.list;
        let (rules, encoding) = (list.rules.clone(), list.file.encoding);
        let is_for_own_lists = list.is_remote() && mem::take(&mut list.rules).any();
        let (rules, alphabet) = rules.added_to(Rules::default(), Alphabet::default())?;
        let own_list =
            InlineWordList { words: vec![], rules: Some(rules), alphabet: Some(alphabet) };
        if is_for_own_lists {
            let alphabet = own_list.alphabet.clone();
            ladder::mark_letters_of(WordList {
                rules: Some(rules),
                alphabet,
                ..Default::default()
            });
        }
        let (mut target, options) = self.solve.open().await?;
        if is_for_own_lists && rules.keep_spellings {
            transfer::refuse_older_server(&mut target.client, "--keep-spellings").await?;
        }
        self.pairs.letter_separator = target.rule_flags().letter_separator;
        // An empty batch finds a wrong list, option or token before any input is taken.
        let probe = SolveRequest {
            word_list: target.list.clone(),
            options: Some(options.clone()),
            ..Default::default()
        };
        target.client.solve(probe).await?;

        // A bar would draw over answers, or over pairs that are being typed.
        let crowded = io::stdout().is_terminal() || size.is_none() && io::stdin().is_terminal();
        let bar = if crowded { ProgressBar::hidden() } else { progress::start("solving", size) };
        let source = Source { name: name.clone(), size, reader: Box::new(bar.wrap_read(reader)) };
        let (chunks, input) = mpsc::channel(2);
        let (file, kept) = (name.clone(), self.pairs.keep_columns.clone());
        let reading = thread::spawn(move || {
            let mut has_plain_pair = false;
            pairs::read(source, encoding, &self.pairs, |mut chunk| {
                chunk.notes.iter_mut().for_each(|note| *note = format!("{file}: {note}"));
                has_plain_pair = is_for_own_lists && chunk.own_list.is_none() && chunk.pairs() > 0;
                !has_plain_pair && chunks.blocking_send(chunk).is_ok()
            })?;
            ensure!(!has_plain_pair, "a pair has no wordList, and {RULES_ARE_FIXED}");
            Ok(())
        });

        let out = Answers::new(self.format.format, options.detail(), kept)?;
        let mut runner = BatchRunner::new(target, options, own_list, out, bar.clone());
        let ran = runner.run(input, self.retry_for).await;
        bar.finish_and_clear();
        // After a closed pipe, the reader may still be waiting for input.
        if output::unless_closed(ran)?.is_some() || reading.is_finished() {
            let read = reading.join().map_err(|_| anyhow!("{name}: reading stopped early"))?;
            read.context(name.clone())?;
        }
        let totals = runner.totals;
        let Some(line) = totals.first_bad_line else { return Ok(Exit::Success) };
        output::note(&format!(
            "error: {name}: {} held no pair, the first on line {line}; {} answered",
            output::counted(totals.bad_rows, "row"),
            output::counted(totals.answers, "pair"),
        ));
        Ok(Exit::Error)
    }
}
