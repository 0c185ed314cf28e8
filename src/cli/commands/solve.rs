//! The `solve` command, which answers one pair.

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use clap::Args;
use wordladder::proto::{Algorithm, Answer, Detail, Outcome, Query, SolveRequest};

use crate::cli::{
    client::{SolveFlags, Target},
    exit::Exit,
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
    format: Format,
    #[command(flatten)]
    solve: SolveFlags,
}

impl Solve {
    pub(super) async fn run(self) -> Result<Exit> {
        let (Target { mut client, list, .. }, options) = self.solve.open().await?;
        let (detail, algorithm) = (options.detail(), options.algorithm());
        let filtered = options.filter.is_some();
        if self.format == Format::Dot && matches!(detail, Detail::Length | Detail::Count) {
            bail!("--format dot draws ladders, which --count and --length-only leave out");
        }
        let queries = vec![Query { begin: self.begin.clone(), end: self.end.clone() }];
        let request =
            SolveRequest { word_list: list, queries, options: Some(options), inline_list: None };
        let mut response = client.solve(request).await?.into_inner();
        let answer = response.answers.pop().context("the server sent no answer")?;

        let found = answer.outcome() == Outcome::Found;
        output::unless_closed(self.write(detail, &answer))?;
        if filtered && answer.outcome() == Outcome::NoLadder {
            output::note("the search left out the avoided and the too rare words");
        }
        if answer.truncated {
            let shown = counted(answers::ladders(&answer).count() as u64, "ladder");
            output::note(&format!("only {shown} shown, to stay within --max-ladders and 1 MiB"));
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
        let ladders = Vec::from_iter(answers::ladders(answer));
        let refusal =
            format!("no ladder from {} to {}: {}", self.begin, self.end, answers::failure(answer));
        match self.format {
            Format::Jsonl | Format::Csv => {
                let mut out = Answers::new(self.format, detail, Vec::new())?;
                out.row(&[], (&self.begin, &self.end), answer)?;
                out.flush()?;
            }
            _ if answer.outcome() == Outcome::InvalidWord => bail!("{}", answer.error),
            Format::Text if found => output::print(|out| text(out, detail, answer))?,
            Format::Text => output::print(|out| writeln!(out, "{}", escape::text(&refusal)))?,
            Format::Dot if found => output::print(|out| dot::write(out, &ladders))?,
            Format::Dot => output::note(&refusal),
        }
        Ok(())
    }
}

fn text(out: &mut impl Write, detail: Detail, answer: &Answer) -> io::Result<()> {
    for words in answers::ladders(answer) {
        ladder::write_line(out, words)?;
    }
    let length = counted(answer.ladder_length, "word");
    match detail {
        Detail::Count | Detail::AllLadders => {
            let bound = if answer.shortest_count == SATURATED { "at least " } else { "" };
            let count = counted(answer.shortest_count, "shortest ladder");
            writeln!(out, "{bound}{count} of {length}")
        }
        _ if answer.ladder.is_empty() => writeln!(out, "{length}"),
        _ => Ok(()),
    }
}
