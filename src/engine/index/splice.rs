//! Replaces some components of a graph by those of another.

use std::{cmp::Reverse, convert::identity, ops::Range};

use super::{Graph, Place, csr::Csr};
use crate::{
    engine::{Node, WordId, ids::partition_point},
    memory::{Lease, OutOfMemory},
};

/// A graph, and a function that gives the id that each of its words takes in the result.
pub type Source<'a> = (&'a Graph, &'a dyn Fn(WordId) -> WordId);

/// Components that follow each other both in their source and in the result.
#[derive(Clone)]
struct Run<'a> {
    graph: &'a Graph,
    ids: &'a dyn Fn(WordId) -> WordId,
    components: Range<usize>,
}

impl Graph {
    /// Joins the components of `old`, less those in the sorted list `dropped`, and those of `new`.
    /// A node is a word's rank in its own component, so the edges are copied as they are.
    pub(super) fn splice(
        old: Source,
        dropped: &[u32],
        new: Source,
        lease: &mut Lease,
    ) -> Result<Self, OutOfMemory> {
        let runs = merge(old, dropped, new);
        let word_rows = runs
            .iter()
            .cloned()
            .map(|Run { graph, ids, components }| (&graph.words, components, ids));
        let words = Csr::concat(word_rows, lease)?;
        let edge_rows = runs.iter().map(|Run { graph, components, .. }| {
            let rows = graph.words.start(components.start)..graph.words.start(components.end);
            (&graph.edges, rows, identity)
        });
        let edges = Csr::concat(edge_rows, lease)?;

        let mut places = lease.filled(Place::default(), edges.len())?;
        for component in 0..words.len() as u32 {
            for (node, &id) in (0..).map(Node).zip(words.row(component as usize)) {
                places[id] = Place { component, node };
            }
        }

        let (mut groups, mut first) = (Vec::new(), 0);
        for Run { graph, components, .. } in runs {
            let theirs = graph.groups.iter().skip(components.start).take(components.len());
            for (number, it) in (first..).zip(theirs).filter_map(|(n, it)| Some((n, it.as_ref()?)))
            {
                lease.grow(it.of_node.memory() + it.members.memory())?;
                groups.resize_with(number, || None);
                groups.push(Some(it.clone()));
            }
            first += components.len();
        }
        Ok(Self { places, words, edges, groups })
    }
}

/// Puts the components of both in the order that a fresh graph would give them.
fn merge<'a>(old: Source<'a>, dropped: &[u32], new: Source<'a>) -> Vec<Run<'a>> {
    let order = |(graph, ids): Source, component| {
        let words = graph.words.row(component);
        (Reverse(words.len()), ids(words[0]))
    };
    let run = |(graph, ids): Source<'a>, components| Run { graph, ids, components };
    let (mut runs, mut start, mut next_new) = (Vec::new(), 0, 0);
    for end in dropped.iter().map(|&number| number as usize).chain([old.0.words.len()]) {
        // The old components `start..end` all stay. Binary search finds where new ones cut in.
        while start < end {
            let comes_first = |component| {
                next_new == new.0.words.len() || order(old, component) < order(new, next_new)
            };
            let cut = partition_point(start..end, comes_first);
            runs.push(run(old, start..cut));
            if cut < end {
                runs.push(run(new, next_new..next_new + 1));
                next_new += 1;
            }
            start = cut;
        }
        start = end + 1;
    }
    runs.push(run(new, next_new..new.0.words.len()));
    runs.retain(|run| !run.components.is_empty());
    runs
}
