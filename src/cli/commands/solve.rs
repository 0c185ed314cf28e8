//! The `solve` command, which answers one pair.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use wordladder::proto::{Algorithm, Answer, Detail, Outcome, Query, SolveRequest};

use crate::cli::{
    Exit,
    client::{CallError, ListFlags, SolveFlags, Target},
    output::{
        self, Format,
        answers::{self, Answers},
        counted, dot, escape, ladder,
    },
};

/// The count that stands for any greater one too.
const SATURATED: u64 = (1 << 53) - 1;

/// Find the shortest ladder between two words
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder solve cold warm
  wordladder solve head tail --prefer-common --avoid teal,tell
  wordladder solve cold warm --allow-longer
  wordladder solve cat horse --add-or-drop-letter
  wordladder solve cold warm --all --format dot | dot -Tsvg > ladders.svg")]
pub struct Solve {
    /// The first word, which need not be in the list
    begin: String,
    /// The last word
    end: String,
    /// How to write the answer
    #[arg(long, default_value = "text", help_heading = "Output")]
    format: LadderFormat,
    #[command(flatten)]
    solve: SolveFlags,
    #[command(flatten)]
    list: ListFlags,
}

/// A format that `--format` can name where the results are ladders or edges.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum LadderFormat {
    /// For people
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated, with a header
    Csv,
    /// A graph for Graphviz
    Dot,
}

impl Solve {
    pub(super) async fn run(self) -> Result<Exit> {
        let target = self.list.open_rated(self.solve.rarity_flag()).await?;
        let options = self.solve.options(&target)?;
        let (detail, algorithm) = (options.detail(), options.algorithm());
        let filtered = options.filter.is_some();
        ensure!(
            self.format != LadderFormat::Dot
                || matches!(detail, Detail::Ladder | Detail::AllLadders),
            "--format dot draws ladders, which --count and --length-only leave out"
        );
        let Target { mut client, list, .. } = target;
        let query = Query { begin: self.begin.clone(), end: self.end.clone() };
        let request = SolveRequest {
            word_list: list,
            queries: vec![query],
            options: Some(options),
            inline_list: None,
        };
        let mut response = client.solve(request).await.map_err(CallError::from)?.into_inner();
        let answer = response.answers.pop().context("the server sent no answer")?;

        let found = answer.outcome() == Outcome::Found;
        output::unless_closed(self.write(detail, &answer))?;
        if filtered && answer.outcome() == Outcome::NoLadder {
            output::note("the search left out the avoided and the too rare words");
        }
        if answer.truncated {
            let shown = answers::ladders(&answer).count() as u64;
            output::note(&format!(
                "only {} shown, to stay within --max-ladders and 1 MiB",
                counted(shown, "ladder")
            ));
        }
        if found && algorithm == Algorithm::DepthFirst {
            output::note("depth-first search seldom finds a shortest ladder");
        }
        Ok(match answer.outcome() {
            Outcome::Found => Exit::Success,
            Outcome::InvalidWord => Exit::Error,
            _ => Exit::No,
        })
    }

    fn write(&self, detail: Detail, answer: &Answer) -> Result<()> {
        let found = answer.outcome() == Outcome::Found;
        match self.format {
            LadderFormat::Jsonl => self.record(Format::Jsonl, detail, answer)?,
            LadderFormat::Csv => self.record(Format::Csv, detail, answer)?,
            _ if answer.outcome() == Outcome::InvalidWord => bail!("{}", answer.error),
            LadderFormat::Text if found => output::print(|out| text(out, detail, answer))?,
            LadderFormat::Text => {
                output::print(|out| writeln!(out, "{}", escape::text(&self.refusal(answer))))?
            }
            LadderFormat::Dot if found => {
                output::print(|out| {
                    dot::write(out, &answers::ladders(answer).collect::<Vec<_>>())
                })?;
            }
            LadderFormat::Dot => output::note(&self.refusal(answer)),
        }
        Ok(())
    }

    fn record(&self, format: Format, detail: Detail, answer: &Answer) -> Result<()> {
        let mut out = Answers::new(format, detail, Vec::new())?;
        out.row(&[], (&self.begin, &self.end), answer)?;
        Ok(out.flush()?)
    }

    fn refusal(&self, answer: &Answer) -> String {
        format!("no ladder from {} to {}: {}", self.begin, self.end, answers::failure(answer))
    }
}

fn text(out: &mut impl Write, detail: Detail, answer: &Answer) -> io::Result<()> {
    for words in answers::ladders(answer) {
        ladder::write(out, words)?;
        writeln!(out)?;
    }
    let length = counted(answer.ladder_length, "word");
    match detail {
        Detail::Count | Detail::AllLadders => {
            let bound = if answer.shortest_count == SATURATED { "at least " } else { "" };
            writeln!(
                out,
                "{bound}{} of {length}",
                counted(answer.shortest_count, "shortest ladder")
            )
        }
        _ if answer.ladder.is_empty() => writeln!(out, "{length}"),
        _ => Ok(()),
    }
}
