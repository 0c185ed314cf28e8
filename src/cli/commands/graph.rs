//! The `graph` command, which writes out a list's words and the moves between them.

use std::{io::Write, iter::zip};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tonic::Streaming;
use wordladder::proto::{ExportGraphRequest, ExportGraphResponse, MeasureWordsResponse};

use super::measure;
use crate::cli::{
    client::{ListFlags, Target},
    input::Strings,
    output::{self, Format, Records, Value, escape},
};

const UNKNOWN_WORD: &str = "the server sent a graph that refers to a word that it lacks";
const NODE_COLUMNS: [&str; 3] = ["word", "degree", "component"];
const DOT_HEADING: &[u8] = b"graph words {\n  node [shape=box, style=rounded];\n";

/// Write each pair of words that are one move apart
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder graph --letters 5 --format csv > edges.csv
  wordladder graph --letters 5 --nodes
  wordladder graph --letters 2 --format dot | neato -Tsvg > graph.svg")]
pub struct Graph {
    /// Only words of this many letters [default: all]
    #[arg(long, value_name = "N")]
    letters: Option<u32>,
    /// Write each word, its degree and its component's first word, in place of the edges
    #[arg(long)]
    nodes: bool,
    /// How to write the graph
    #[arg(long, default_value = "text", help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    list: ListFlags,
}

impl Graph {
    pub(super) async fn run(self) -> Result<()> {
        let mut target = self.list.open().await?;
        let letters = self.letters.unwrap_or(0);
        let request = ExportGraphRequest { word_list: target.pinned(), letters };
        let mut parts = target.client.export_graph(request).await?.into_inner();
        let (words, components, mut next) = read_nodes(&mut parts).await?;
        // A word's neighbors in the list are those in the graph, unless some have another length.
        let has_every_edge =
            letters == 0 || !target.described.rules.is_some_and(|it| it.add_or_drop_letter);

        let is_drawn = self.format == Format::Dot;
        if is_drawn {
            output::print(|out| out.write_all(DOT_HEADING))?;
        }
        let columns = if self.nodes { &NODE_COLUMNS[..] } else { &["source", "target"] };
        let (mut out, mut degrees) = (Records::new(self.format, columns)?, vec![0; words.len()]);
        if self.nodes && has_every_edge {
            (degrees, next) = (measure_degrees(&mut target, &words).await?, None);
        }
        // The edges are written or counted as they arrive, and are not kept.
        while let Some(part) = next {
            for (a, b) in zip(part.edge_sources, part.edge_targets) {
                *degrees.get_mut(a as usize).context(UNKNOWN_WORD)? += 1;
                *degrees.get_mut(b as usize).context(UNKNOWN_WORD)? += 1;
                if is_drawn && !self.nodes {
                    out.row(&[], &[], |out| writeln!(out, "  n{a} -- n{b};"))?;
                } else if !self.nodes {
                    out.plain_row(&[], &[a, b].map(|at| Value::Text(&words[at as usize])))?;
                }
            }
            next = parts.message().await?;
        }

        let nodes = zip(&words, zip(degrees, components.iter().map(|&first| &words[first])));
        if is_drawn {
            out.row(&[], &[], |out| draw_nodes(out, nodes))?;
        } else if self.nodes {
            for (word, (degree, first)) in nodes {
                out.plain_row(&[], &[Value::Text(word), degree.into(), Value::Text(first)])?;
            }
        }
        Ok(out.flush()?)
    }
}

/// Reads the words, which come before any edge, and the first word of each one's component.
/// Also returns the first response that has edges.
async fn read_nodes(
    parts: &mut Streaming<ExportGraphResponse>,
) -> Result<(Strings, Vec<usize>, Option<ExportGraphResponse>)> {
    let (mut words, mut components, mut next) = (Strings::new(), Vec::new(), None);
    while next.is_none()
        && let Some(part) = parts.message().await?
    {
        words.extend(&part.words);
        components.extend(part.components.iter().map(|&first| first as usize));
        next = (!part.edge_sources.is_empty()).then_some(part);
    }
    ensure!(components.len() == words.len(), UNKNOWN_WORD);
    ensure!(components.iter().all(|&first| first < words.len()), UNKNOWN_WORD);
    Ok((words, components, next))
}

/// Has the server count each word's neighbors, so that no edge need be read.
async fn measure_degrees(target: &mut Target, words: &Strings) -> Result<Vec<u32>> {
    let is_whole = words.len() == target.described.word_count as usize;
    let asked = (!is_whole).then(|| Vec::from_iter(words.iter().map(str::to_owned)));
    let mut degrees = Vec::new();
    let keep = |part: MeasureWordsResponse| {
        degrees.extend(part.neighbor_counts);
        Ok(())
    };
    measure::each_response(target, asked.as_deref(), 2, keep).await?;
    ensure!(degrees.len() == words.len(), "the server did not measure every word");
    Ok(degrees)
}

/// Ends a drawing. The nodes come after the edges, since only then are their degrees known.
fn draw_nodes<'a>(
    out: &mut impl Write,
    nodes: impl Iterator<Item = (&'a str, (u32, &'a str))>,
) -> std::io::Result<()> {
    for (at, (word, (degree, first))) in nodes.enumerate() {
        let [word, first] = [word, first].map(escape::label);
        writeln!(out, "  n{at} [label=\"{word}\", degree={degree}, component=\"{first}\"];")?;
    }
    writeln!(out, "}}")
}
