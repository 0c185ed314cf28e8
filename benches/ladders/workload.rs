//! Random pairs from a list's largest component, and the peer that answers them in this process.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use pathfinding::prelude::{bfs_bidirectional, bfs_reach};
use prost::Message;
use unicode_segmentation::UnicodeSegmentation;
use wordladder::proto::{Query, SolveOptions, SolveResponse, SolveStreamRequest};

use crate::wire::Client;

/// Enough that going round them again finds nothing in the processor's cache.
const PAIRS: usize = 1 << 20;

pub struct Workload {
    pub list: String,
    component: Vec<u32>,
    words: Vec<String>,
    neighbors: Vec<Vec<u32>>,
    pairs: Vec<[u32; 2]>,
}

impl Workload {
    pub fn new(list: &str, words: Vec<String>) -> Result<Self> {
        let mut neighbors = vec![Vec::new(); words.len()];
        let mut by_length = HashMap::<_, Vec<u32>>::new();
        (0..).zip(&words).for_each(|(id, word)| {
            by_length.entry(word.graphemes(true).count()).or_default().push(id)
        });
        for ids in by_length.into_values() {
            let mut patterns = HashMap::<_, Vec<u32>>::new();
            for (id, word) in ids.into_iter().map(|id| (id, &words[id as usize])) {
                for (at, letter) in word.grapheme_indices(true) {
                    patterns.entry((&word[..at], &word[at + letter.len()..])).or_default().push(id);
                }
            }
            for (sharing, &id) in
                patterns.values().flat_map(|sharing| sharing.iter().map(move |id| (sharing, id)))
            {
                neighbors[id as usize].extend(sharing.iter().filter(|&&other| other != id));
            }
        }
        let (mut seen, mut largest) = (vec![false; words.len()], Vec::new());
        for id in 0..words.len() as u32 {
            if !seen[id as usize] {
                let component: Vec<_> =
                    bfs_reach(id, |&id| neighbors[id as usize].iter().copied()).collect();
                component.iter().for_each(|&id| seen[id as usize] = true);
                largest = if component.len() > largest.len() { component } else { largest };
            }
        }
        largest.sort_unstable();
        let mut random = fastrand::Rng::with_seed(1);
        let mut pick = || random.choice(&largest).copied().context("the list is empty");
        let pairs = (0..PAIRS).map(|_| Ok([pick()?, pick()?])).collect::<Result<_>>()?;
        Ok(Self { list: list.to_owned(), component: largest, words, neighbors, pairs })
    }

    /// The words that the pairs are drawn from.
    pub fn component(&self) -> impl Iterator<Item = &str> {
        self.component.iter().map(|&id| self.words[id as usize].as_str())
    }

    pub fn queries(&self) -> impl Iterator<Item = Query> {
        self.pairs
            .iter()
            .map(|pair| pair.map(|id| self.words[id as usize].clone()))
            .map(|[begin, end]| Query { begin, end })
    }

    /// `SolveStreamRequest`s, which are `SolveRequest`s too.
    pub fn requests(&self, batch: usize, options: &SolveOptions) -> Vec<Bytes> {
        let mut queries = self.queries();
        let request = |_| SolveStreamRequest {
            word_list: self.list.clone(),
            queries: queries.by_ref().take(batch).collect(),
            options: Some(options.clone()),
            ..Default::default()
        };
        (0..(PAIRS / batch).min(1 << 17))
            .map(request)
            .map(|request| request.encode_to_vec().into())
            .collect()
    }

    fn peer_ladder(&self, [begin, end]: [u32; 2]) -> Vec<u32> {
        let near = |id: &u32| self.neighbors[*id as usize].iter().copied();
        bfs_bidirectional(&begin, &end, near, near).unwrap_or_default()
    }

    /// Ladders a second, on one thread, with integer ids.
    pub fn peer_rate(&self, at_least: Duration) -> f64 {
        let began = Instant::now();
        let pairs = self.pairs.iter().take_while(|_| began.elapsed() < at_least);
        pairs
            .map(|&pair| std::hint::black_box(self.peer_ladder(pair)))
            .fold(0.0, |count, _| count + 1.0)
            / began.elapsed().as_secs_f64()
    }

    /// A fast wrong answer is no result.
    pub async fn check(&self, server: &Client, options: &SolveOptions) -> Result<()> {
        let request = SolveStreamRequest {
            word_list: self.list.clone(),
            queries: self.queries().take(50).collect(),
            options: Some(options.clone()),
            ..Default::default()
        };
        let answers =
            SolveResponse::decode(server.unary("Solve", request.encode_to_vec().into()).await?)?
                .answers;
        let expected = self.pairs[..50].iter().map(|&pair| self.peer_ladder(pair).len());
        ensure!(
            answers.iter().map(|answer| answer.ladder_length as usize).eq(expected),
            "the server and the peer disagree"
        );
        Ok(())
    }
}
