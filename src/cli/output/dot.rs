//! Draws ladders as a graph for Graphviz.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Write},
};

use super::escape;

/// Writes one node for each word and one edge for each move, however many ladders share them.
pub fn write(out: &mut impl Write, ladders: &[&[String]]) -> io::Result<()> {
    writeln!(out, "digraph ladders {{\n  rankdir=LR;\n  node [shape=box, style=rounded];")?;
    let (mut nodes, mut edges) = (HashMap::new(), HashSet::new());
    for ladder in ladders {
        let mut before = None;
        for word in *ladder {
            let fresh = nodes.len();
            let node = *nodes.entry(word).or_insert(fresh);
            if node == fresh {
                writeln!(out, "  n{node} [label=\"{}\"];", escape::label(word))?;
            }
            let edge = before.replace(node).map(|before| (before, node));
            if let Some((before, _)) = edge.filter(|&edge| edges.insert(edge)) {
                writeln!(out, "  n{before} -> n{node};")?;
            }
        }
    }
    writeln!(out, "}}")
}
