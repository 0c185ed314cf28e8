//! The `graph` command, which writes out a list's words and the moves between them.

use std::io::Write;

use anyhow::{Result, ensure};
use clap::Args;
use tonic::Streaming;
use wordladder::proto::{ExportGraphRequest, ExportGraphResponse, MeasureWordsResponse};

use super::measure;
use crate::cli::{
    client::{ListFlags, Target},
    input::Strings,
    output::{self, Format, LadderFormat, OutputError, Records, Value, escape},
};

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
        let mut graph = Download {
            parts,
            words: Strings::default(),
            components: Vec::new(),
            next: None,
            degrees: None,
        };
        // A word's neighbors in the list are those in the graph, unless some have another length.
        let has_every_edge =
            letters == 0 || !target.described.rules.is_some_and(|it| it.add_or_drop_letter);
        if self.nodes && has_every_edge {
            graph.ask_for_degrees(&mut target).await?;
        }
        match self.format.of_rows() {
            None => dot(graph, self.nodes).await,
            Some(format) if self.nodes => nodes(graph, format).await,
            Some(format) => edges(graph, format).await,
        }
    }
}

/// A graph as it arrives. Its words are kept, and its edges are not.
struct Download {
    parts: Streaming<ExportGraphResponse>,
    words: Strings,
    components: Vec<usize>,
    /// The first part with edges, if it was read while looking for the last word.
    next: Option<ExportGraphResponse>,
    /// `None` if they have to be counted from the edges.
    degrees: Option<Vec<u32>>,
}

impl Download {
    /// Reads the next part, and keeps its words.
    async fn read_part(&mut self) -> Result<Option<ExportGraphResponse>> {
        let Some(part) = self.parts.message().await? else {
            return Ok(None);
        };
        self.words.extend(&part.words);
        let numbers = [&part.components, &part.edge_sources, &part.edge_targets];
        ensure!(
            part.components.len() == part.words.len()
                && numbers.into_iter().flatten().all(|&it| (it as usize) < self.words.len()),
            "the server sent a graph that refers to a word that it lacks"
        );
        self.components.extend(part.components.iter().map(|&first| first as usize));
        Ok(Some(part))
    }

    /// Reads the words and has the server count their neighbors, so that no edge need be read.
    async fn ask_for_degrees(&mut self, target: &mut Target) -> Result<()> {
        while self.next.is_none()
            && let Some(part) = self.read_part().await?
        {
            self.next = (!part.edge_sources.is_empty()).then_some(part);
        }
        let is_whole = self.words.len() == target.described.word_count as usize;
        let words = (!is_whole).then(|| Vec::from_iter(self.words.iter().map(str::to_owned)));
        let mut degrees = Vec::new();
        let keep = |part: MeasureWordsResponse| {
            degrees.extend(part.neighbor_counts);
            Ok(())
        };
        measure::each_response(target, words.as_deref(), 2, keep).await?;
        ensure!(degrees.len() == self.words.len(), "the server did not measure every word");
        self.degrees = Some(degrees);
        Ok(())
    }

    /// Reads to the end, and hands over each edge with the words that its numbers refer to.
    async fn for_each_edge(
        &mut self,
        mut visit: impl FnMut(&Strings, usize, usize) -> Result<(), OutputError>,
    ) -> Result<()> {
        while let Some(part) = match self.next.take() {
            None => self.read_part().await?,
            next => next,
        } {
            for (&source, &target) in part.edge_sources.iter().zip(&part.edge_targets) {
                visit(&self.words, source as usize, target as usize)?;
            }
        }
        Ok(())
    }

    /// Returns each word's degree. Unless those are known, it reads and visits every edge.
    async fn degrees(
        &mut self,
        mut visit: impl FnMut(usize, usize) -> Result<(), OutputError>,
    ) -> Result<Vec<u32>> {
        if let Some(degrees) = self.degrees.take() {
            return Ok(degrees);
        }
        let mut degrees = Vec::new();
        let counting = self.for_each_edge(|words, source, target| {
            degrees.resize(words.len(), 0);
            degrees[source] += 1;
            degrees[target] += 1;
            visit(source, target)
        });
        counting.await?;
        degrees.resize(self.words.len(), 0);
        Ok(degrees)
    }
}

async fn edges(mut graph: Download, format: Format) -> Result<()> {
    let mut out = Records::new(format, ["source", "target"])?;
    let writing = graph.for_each_edge(|words, source, target| {
        let (source, target) = (&words[source], &words[target]);
        out.row([Value::Text(source), Value::Text(target)], |out| {
            writeln!(out, "{}\t{}", escape::text(source), escape::text(target))
        })
    });
    writing.await?;
    Ok(out.flush()?)
}

async fn nodes(mut graph: Download, format: Format) -> Result<()> {
    let degrees = graph.degrees(|_, _| Ok(())).await?;
    let mut out = Records::new(format, ["word", "degree", "component"])?;
    for (at, word) in graph.words.iter().enumerate() {
        let (degree, first) = (degrees[at], &graph.words[graph.components[at]]);
        out.row([Value::Text(word), degree.into(), Value::Text(first)], |out| {
            writeln!(out, "{}\t{degree}\t{}", escape::text(word), escape::text(first))
        })?;
    }
    Ok(out.flush()?)
}

/// The nodes come after the edges, since only then are their degrees known.
async fn dot(mut graph: Download, nodes_only: bool) -> Result<()> {
    let mut out = output::stdout();
    writeln!(out, "graph words {{\n  node [shape=box, style=rounded];")
        .map_err(OutputError::from)?;
    let writing = graph.degrees(|source, target| match nodes_only {
        true => Ok(()),
        false => Ok(writeln!(out, "  n{source} -- n{target};")?),
    });
    let degrees = writing.await?;
    out.flush().map_err(OutputError::from)?;
    Ok(output::print(|out| {
        for (at, degree) in degrees.into_iter().enumerate() {
            let [word, first] =
                [at, graph.components[at]].map(|at| escape::label(&graph.words[at]));
            writeln!(out, "  n{at} [label=\"{word}\", degree={degree}, component=\"{first}\"];")?;
        }
        writeln!(out, "}}")
    })?)
}
