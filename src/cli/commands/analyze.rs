//! The `analyze` command, which measures a list's graph.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use wordladder::proto::AnalyzeWordListRequest;

use crate::cli::{
    client::{ListFlags, Target},
    output::{FormatFlag, Records, Value, counted, ladder, progress},
};

/// Measure the graph that a list's words form
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder analyze
  wordladder analyze --words mots.txt --letters 5 --longest")]
pub struct Analyze {
    /// Only words of this many letters [default: all]
    #[arg(long, value_name = "N")]
    letters: Option<u32>,
    /// Also find the ladder between two words that are as far apart as any
    #[arg(long)]
    longest: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    list: ListFlags,
}

impl Analyze {
    pub(super) async fn run(self) -> Result<()> {
        let Target { mut client, list, .. } = self.list.open().await?;
        let call = client.analyze_word_list(AnalyzeWordListRequest {
            word_list: list,
            letters: self.letters.unwrap_or(0),
            find_longest: self.longest,
        });
        let graph = progress::during("analyzing", call).await?.into_inner();
        let longest = Value::Ladder(&graph.longest_ladder);
        let fields = [
            ("word_count", graph.word_count.into()),
            ("edge_count", Value::Number(graph.edge_count)),
            ("component_count", graph.component_count.into()),
            ("isolated_count", graph.isolated_count.into()),
            ("largest_component_size", graph.largest_component_size.into()),
            ("longest_ladder", if self.longest { longest } else { Value::Absent }),
            ("version", Value::Text(&graph.version)),
        ];
        Ok(Records::write_one(self.format.format, &fields, |out| {
            let labels = ["words", "edges", "components", "isolated words", "largest component"];
            for (label, (_, value)) in labels.into_iter().zip(fields) {
                writeln!(out, "{label}: {value}")?;
            }
            if !graph.longest_ladder.is_empty() {
                let length = counted(graph.longest_ladder.len() as u64, "word");
                write!(out, "longest ladder, {length}: ")?;
                ladder::write_line(out, &graph.longest_ladder)?;
            }
            Ok(())
        })?)
    }
}
