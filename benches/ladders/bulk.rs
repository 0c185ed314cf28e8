//! Filters, packed calls and matrices.

use std::time::Instant;

use anyhow::{Result, ensure};
use bytes::Bytes;
use prost::Message;
use wordladder::proto::*;

use crate::{BULK, Bench, CALLS, ROUND, ROUNDS, median, options, time_calls};

/// The most pairs that one request may hold.
const PACKED: usize = 100_000;
const MATRIX_SIDE: usize = 1000;
const BLOCKLIST: usize = 1000;

impl Bench {
    pub async fn filters(&self) -> Result<()> {
        println!("\n{:<36}{:>12}{:>10}{:>12}", "Words avoided", "queries/s", "x peer", "x search");
        let size = self.work.component().count();
        for (detail, name, count) in [
            (Detail::Length, "lengths, 1 word", 1),
            (Detail::Length, "lengths, 1%", size / 100),
            (Detail::Ladder, "ladders, 1%", size / 100),
            (Detail::Ladder, "ladders, 10%", size / 10),
            (Detail::Ladder, "ladders, 40%", size * 2 / 5),
            (Detail::Count, "counts, 1%", size / 100),
        ] {
            let [guided, searched] = [Algorithm::Unspecified, Algorithm::BidirectionalBfs]
                .map(|algorithm| self.avoiding(count, options(detail, algorithm)));
            self.check_alike(&guided, &searched).await?;
            let mut rates = [Vec::new(), Vec::new()];
            let requests = [guided, searched].map(|options| self.work.requests(BULK / 4, &options));
            for _ in 0..ROUNDS {
                for (rates, requests) in rates.iter_mut().zip(&requests) {
                    let flow = self.server.client.stream(requests, ROUND).await?;
                    rates.push(flow.requests_a_second * (BULK / 4) as f64);
                }
            }
            let [ours, search] = rates.map(median);
            println!("{name:<36}{ours:>12.0}{:>10.1}{:>12.2}", ours / self.peer, ours / search);
        }
        Ok(())
    }

    /// One call with a long blocklist beside one with none. The blocked words are spread over the
    /// whole list, as real ones are.
    pub async fn blocklist(&self) -> Result<()> {
        let words = self.server.words(&self.work.list).await?;
        let avoid = words.iter().step_by(words.len().div_ceil(BLOCKLIST)).cloned().collect();
        let filters = [None, Some(WordFilter { avoid, max_rarity: None })];
        let [plain, blocking] = filters.map(|filter| {
            let options = Some(SolveOptions { filter, ..Default::default() });
            let request = |query| SolveRequest {
                word_list: self.work.list.clone(),
                queries: vec![query],
                options: options.clone(),
                inline_list: None,
            };
            let queries = self.work.queries().take(CALLS);
            Vec::from_iter(queries.map(|query| Bytes::from(request(query).encode_to_vec())))
        });
        let client = &self.server.client;
        let times = time_calls([(client, "Solve", &plain), (client, "Solve", &blocking)]).await?;
        let [plain, blocking] = times.map(median);
        println!(
            "\nOne Solve with {BLOCKLIST} words avoided takes {blocking:.0} µs, {:.2} times one with none",
            blocking / plain
        );
        Ok(())
    }

    pub async fn packed(&self) -> Result<()> {
        println!("\n{:<36}{:>12}{:>10}", "SolvePacked, a call at a time", "queries/s", "x peer");
        let (lengths, ladders) =
            [Detail::Length, Detail::Ladder].map(|it| options(it, Algorithm::Unspecified)).into();
        let filtered = self.avoiding(self.work.component().count() / 10, lengths.clone());
        for (name, words, matrix, options) in [
            ("lengths of pairs", PACKED, false, &lengths),
            ("ladders of pairs", PACKED, false, &ladders),
            ("matrix of lengths", MATRIX_SIDE, true, &lengths),
            ("matrix of lengths, 10% avoided", MATRIX_SIDE, true, &filtered),
            ("matrix of ladders", MATRIX_SIDE / 4, true, &ladders),
        ] {
            let (mut queries, mut rates) = (self.work.queries(), Vec::new());
            for _ in 0..ROUNDS {
                let (begins, ends) =
                    queries.by_ref().take(words).map(|it| (it.begin, it.end)).unzip();
                let (word_list, options) = (self.work.list.clone(), Some(options.clone()));
                let request = SolvePackedRequest { word_list, begins, ends, matrix, options };
                let (encoded, began) = (request.encode_to_vec().into(), Instant::now());
                let responses = self.server.client.all_responses("SolvePacked", encoded).await?;
                let count = if matrix { words * words } else { words };
                rates.push(count as f64 / began.elapsed().as_secs_f64());
                self.check_packed(request, responses[0].clone()).await?;
            }
            let ours = median(rates);
            println!("{name:<36}{ours:>12.0}{:>10.1}", ours / self.peer);
        }
        Ok(())
    }

    /// Leaves out this many random words of the component.
    fn avoiding(&self, count: usize, options: SolveOptions) -> SolveOptions {
        let mut avoid = Vec::from_iter(self.work.component().map(str::to_owned));
        fastrand::Rng::with_seed(2).shuffle(&mut avoid);
        avoid.truncate(count);
        let filter = WordFilter { avoid, max_rarity: None };
        SolveOptions { filter: Some(filter), ..options }
    }

    async fn solve(&self, queries: Vec<Query>, options: &SolveOptions) -> Result<Vec<Answer>> {
        let (word_list, options) = (self.work.list.clone(), Some(options.clone()));
        let response = self
            .server
            .api()
            .solve(SolveRequest { word_list, queries, options, inline_list: None })
            .await?;
        Ok(response.into_inner().answers)
    }

    async fn check_alike(&self, options: &SolveOptions, other: &SolveOptions) -> Result<()> {
        let queries = || self.work.queries().take(200).collect();
        let is_same = self.solve(queries(), options).await? == self.solve(queries(), other).await?;
        ensure!(is_same, "the answers under a filter are not those of a search");
        Ok(())
    }

    async fn check_packed(&self, request: SolvePackedRequest, first: Bytes) -> Result<()> {
        let query = |at: usize| Query {
            begin: request.begins[if request.matrix { 0 } else { at }].clone(),
            end: request.ends[at].clone(),
        };
        let mut options = request.options.clone().unwrap_or_default();
        options.set_algorithm(Algorithm::BidirectionalBfs);
        let searched = self.solve((0..20).map(query).collect(), &options).await?;
        let lengths = SolvePackedResponse::decode(first)?.ladder_lengths;
        let is_same =
            searched.iter().map(|answer| answer.ladder_length).eq(lengths.into_iter().take(20));
        ensure!(is_same, "the packed lengths are not those of a search");
        Ok(())
    }
}
