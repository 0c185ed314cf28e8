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
    output::{self, LadderFormat, OutputError, Records, Value, escape},
};

const UNKNOWN_WORD: &str = "the server sent a graph that refers to a word that it lacks";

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
    format: LadderFormat,
    #[command(flatten)]
    list: ListFlags,
}

impl Graph {
    pub(super) async fn run(self) -> Result<()> {
        let mut target = self.list.open().await?;
        let letters = self.letters.unwrap_or(0);
        let request = ExportGraphRequest { word_list: target.pinned(), letters };
        let parts = target.client.export_graph(request).await?.into_inner();
        let (words, components, edges) = read_nodes(parts).await?;
        // A word's neighbors in the list are those in the graph, unless some have another length.
        let has_every_edge =
            letters == 0 || !target.described.rules.is_some_and(|it| it.add_or_drop_letter);

        let format = self.format.of_rows();
        if format.is_none() {
            output::print(|out| {
                writeln!(out, "graph words {{\n  node [shape=box, style=rounded];")
            })?;
        }
        let degrees = match format {
            _ if self.nodes && has_every_edge => measure_degrees(&mut target, &words).await?,
            _ if self.nodes => edges.read(|_, _| Ok(())).await?,
            Some(format) => {
                let mut out = Records::new(format, ["source", "target"])?;
                let word = |at: usize| Value::Text(&words[at]);
                edges.read(|a, b| out.plain_row(&[], &[word(a), word(b)])).await?;
                return Ok(out.flush()?);
            }
            None => {
                let mut out = output::stdout();
                let degrees = edges.read(|a, b| Ok(writeln!(out, "  n{a} -- n{b};")?)).await?;
                out.flush().map_err(OutputError::from)?;
                degrees
            }
        };
        let nodes = zip(&words, zip(degrees, components.iter().map(|&first| &words[first])));
        let Some(format) = format else { return Ok(output::print(|out| draw_nodes(out, nodes))?) };
        let mut out = Records::new(format, ["word", "degree", "component"])?;
        for (word, (degree, first)) in nodes {
            out.plain_row(&[], &[Value::Text(word), degree.into(), Value::Text(first)])?;
        }
        Ok(out.flush()?)
    }
}

/// Reads the words, which come before any edge, and the first word of each one's component.
async fn read_nodes(
    mut parts: Streaming<ExportGraphResponse>,
) -> Result<(Strings, Vec<usize>, Edges)> {
    let (mut words, mut components) = (Strings::new(), Vec::new());
    let mut next = None;
    while next.is_none()
        && let Some(part) = parts.message().await?
    {
        words.extend(&part.words);
        components.extend(part.components.iter().map(|&first| first as usize));
        next = (!part.edge_sources.is_empty()).then_some(part);
    }
    let word_count = words.len();
    ensure!(components.len() == word_count, UNKNOWN_WORD);
    ensure!(components.iter().all(|&first| first < word_count), UNKNOWN_WORD);
    Ok((words, components, Edges { word_count, next, parts }))
}

/// The edges of a graph, which are not kept as they arrive.
struct Edges {
    word_count: usize,
    next: Option<ExportGraphResponse>,
    parts: Streaming<ExportGraphResponse>,
}

impl Edges {
    /// Hands over the numbers of each edge's words, and returns each word's degree.
    async fn read(
        mut self,
        mut visit: impl FnMut(usize, usize) -> Result<(), OutputError>,
    ) -> Result<Vec<u32>> {
        let mut degrees = vec![0; self.word_count];
        while let Some(part) = self.next {
            for (source, target) in zip(part.edge_sources, part.edge_targets) {
                *degrees.get_mut(source as usize).context(UNKNOWN_WORD)? += 1;
                *degrees.get_mut(target as usize).context(UNKNOWN_WORD)? += 1;
                visit(source as usize, target as usize)?;
            }
            self.next = self.parts.message().await?;
        }
        Ok(degrees)
    }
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
