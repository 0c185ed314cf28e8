//! The `analyze` command, which measures a list's graph.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use wordladder::proto::AnalyzeWordListRequest;

use crate::cli::{
    Exit,
    client::{CallError, ListFlags, Target},
    output::{FormatFlag, Records, Value, counted, ladder, progress},
};

const COLUMNS: [&str; 7] = [
    "word_count",
    "edge_count",
    "component_count",
    "isolated_count",
    "largest_component_size",
    "longest_ladder",
    "version",
];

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
    pub(super) async fn run(self) -> Result<Exit> {
        let Target { mut client, list, .. } = self.list.open().await?;
        let call = client.analyze_word_list(AnalyzeWordListRequest {
            word_list: list,
            letters: self.letters.unwrap_or(0),
            find_longest: self.longest,
        });
        let graph =
            progress::during("analyzing", call).await.map_err(CallError::from)?.into_inner();
        let values = [
            graph.word_count.into(),
            Value::Number(graph.edge_count),
            graph.component_count.into(),
            graph.isolated_count.into(),
            graph.largest_component_size.into(),
            if self.longest { Value::Ladder(&graph.longest_ladder) } else { Value::Absent },
            Value::Text(&graph.version),
        ];
        let mut out = Records::new(self.format.format, COLUMNS)?;
        out.row(values, |out| {
            let labels = ["words", "edges", "components", "isolated words", "largest component"];
            for (label, value) in labels.into_iter().zip(values) {
                writeln!(out, "{label}: {value}")?;
            }
            if !graph.longest_ladder.is_empty() {
                write!(
                    out,
                    "longest ladder, {}: ",
                    counted(graph.longest_ladder.len() as u64, "word")
                )?;
                ladder::write(out, &graph.longest_ladder)?;
                writeln!(out)?;
            }
            Ok(())
        })?;
        out.flush()?;
        Ok(Exit::Success)
    }
}
