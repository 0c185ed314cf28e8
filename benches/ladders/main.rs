//! `cargo bench [-- WORD_FILE]`: the server through gRPC, beside a peer and tonic's own ceiling.

mod bulk;
mod ceiling;
mod edits;
mod games;
mod servers;
mod wire;
mod workload;

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use ceiling::Ceiling;
use prost::Message;
use serde_json::json;
use servers::Running;
use wire::Client;
use wordladder::proto::*;
use workload::Workload;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each rate is the median of this many rounds, which alternate with the ceilings' where there are any.
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(250);
const BULK: usize = 8192;
const CALLS: usize = 5000;

struct Bench {
    work: Workload,
    server: Running,
    ceiling: Running,
    transport: Running,
    peer: f64,
}

fn main() -> Result<()> {
    let argument = std::env::args().skip(1).find(|argument| argument != "--bench");
    let role = [("--ceiling", true), ("--transport", false)]
        .into_iter()
        .find(|role| Some(role.0) == argument.as_deref());
    match role {
        Some((_, decodes)) => tokio::runtime::Runtime::new()?.block_on(Ceiling { decodes }.serve()),
        // One thread for the client leaves the other cores to the server.
        None => tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(run(argument.as_deref())),
    }
}

async fn run(file: Option<&str>) -> Result<()> {
    let (list, server) =
        (if file.is_some() { "file" } else { "english" }, Running::wordladder(file, &[]).await?);
    let (warming, bytes) = server.warm(list).await?;
    let work = Workload::new(list, server.words(list).await?)?;
    let peer = median((0..ROUNDS).map(|_| work.peer_rate(ROUND)).collect());
    println!(
        "{}: warm in {warming:.1?}, {} MiB; pairs from a component of {} words",
        file.unwrap_or(list),
        bytes >> 20,
        work.component().count()
    );
    println!(
        "The peer, pathfinding's bfs_bidirectional, finds {peer:.0} ladders a second in this process.\n"
    );
    let (ceiling, transport) =
        (Running::ceiling("--ceiling").await?, Running::ceiling("--transport").await?);
    let bench = Bench { work, server, ceiling, transport, peer };

    let (lengths, ladders) = (
        options(Detail::Length, Algorithm::Unspecified),
        options(Detail::Ladder, Algorithm::Unspecified),
    );
    println!(
        "{:<36}{:>12}{:>10}{:>12}{:>14}",
        "One stream", "queries/s", "x peer", "x ceiling", "x transport"
    );
    for batch in [BULK, 512, 64, 8, 1] {
        bench.against_ceilings(&format!("warm lengths, batch {batch}"), batch, &lengths).await?;
    }
    bench.against_ceilings("warm ladders", BULK, &ladders).await?;
    // A cold component is searched just as these are.
    let cold =
        [Detail::Length, Detail::Ladder].map(|detail| options(detail, Algorithm::BidirectionalBfs));
    let commonest = SolveOptions { prefer_common: true, allow_longer: true, ..ladders.clone() };
    for (name, batch, options) in [
        ("warm counts", BULK, &options(Detail::Count, Algorithm::Unspecified)),
        ("cold lengths (bidirectional BFS)", 512, &cold[0]),
        ("cold ladders (bidirectional BFS)", 512, &cold[1]),
        ("commonest ladders of any length", 512, &commonest),
        ("ladders by pattern BFS", 16, &options(Detail::Ladder, Algorithm::PatternBfs)),
        ("ladders by alphabet BFS", 16, &options(Detail::Ladder, Algorithm::AlphabetBfs)),
        ("ladders, depth-first", 16, &options(Detail::Ladder, Algorithm::DepthFirst)),
    ] {
        bench.alone(name, &bench.server, batch, options).await?;
    }
    let one_worker = Running::wordladder(file, &["--workers", "1"]).await?;
    one_worker.warm(list).await?;
    for (name, batch, options) in [
        ("warm lengths", BULK, &lengths),
        ("warm ladders", BULK, &ladders),
        ("cold ladders", 512, &cold[1]),
    ] {
        bench.alone(&format!("{name}, 1 worker"), &one_worker, batch, options).await?;
    }
    drop(one_worker);
    match Running::wordladder(file, &["--max-memory", "64MiB"]).await {
        Ok(small) => {
            small.warm(list).await?;
            bench.alone("lengths, --max-memory 64MiB", &small, 512, &lengths).await?;
            bench.alone("ladders, --max-memory 64MiB", &small, 512, &ladders).await?;
        }
        Err(error) => println!("With --max-memory 64MiB, {error}"),
    }
    bench.filters().await?;
    bench.packed().await?;
    bench.under_edits().await?;

    println!("\n{:<36}{:>12}{:>10}{:>12}", "One call at a time", "p50 µs", "p99 µs", "x ceiling");
    bench.latencies(&ladders, &cold[1]).await?;
    bench.blocklist().await?;
    bench.whole_list_calls().await?;
    games::run(&bench.server).await
}

impl Bench {
    async fn against_ceilings(
        &self,
        name: &str,
        batch: usize,
        options: &SolveOptions,
    ) -> Result<()> {
        self.work.check(&self.server.client, options).await?;
        let (requests, mut rates) =
            (self.work.requests(batch, options), [(); 3].map(|()| Vec::new()));
        for _ in 0..ROUNDS {
            let mut answer_bytes = 0;
            for (rates, server) in
                rates.iter_mut().zip([&self.server, &self.ceiling, &self.transport])
            {
                let flow = Client { answer_bytes, ..server.client.clone() }
                    .stream(&requests, ROUND)
                    .await?;
                answer_bytes = flow.bytes_a_request;
                rates.push(flow.requests_a_second * batch as f64);
            }
        }
        let [ours, ceiling, transport] = rates.map(median);
        println!(
            "{name:<36}{ours:>12.0}{:>10.1}{:>12.2}{:>14.2}",
            ours / self.peer,
            ours / ceiling,
            ours / transport
        );
        Ok(())
    }

    async fn alone(
        &self,
        name: &str,
        server: &Running,
        batch: usize,
        options: &SolveOptions,
    ) -> Result<()> {
        if options.algorithm() != Algorithm::DepthFirst && !options.allow_longer {
            self.work.check(&server.client, options).await?;
        }
        let (requests, mut rates) = (self.work.requests(batch, options), Vec::new());
        for _ in 0..ROUNDS {
            rates.push(
                server.client.stream(&requests, ROUND).await?.requests_a_second * batch as f64,
            );
        }
        let ours = median(rates);
        println!("{name:<36}{ours:>12.0}{:>10.2}", ours / self.peer);
        Ok(())
    }

    async fn latencies(&self, ladders: &SolveOptions, bulk: &SolveOptions) -> Result<()> {
        let (ours, solves) = (&self.server.client, self.work.requests(1, ladders));
        let checks = self.work.queries().take(CALLS).map(|Query { begin, end }| {
            CheckLadderRequest {
                word_list: self.work.list.clone(),
                words: vec![begin],
                end,
                ..Default::default()
            }
            .encode_to_vec()
            .into()
        });
        let checks: Vec<Bytes> = checks.collect();
        let json_checks = self.work.queries().take(CALLS).map(|Query { begin, end }| {
            json!({ "wordList": self.work.list, "words": [begin], "end": end }).to_string().into()
        });
        let json_checks: Vec<Bytes> = json_checks.collect();
        let ceiling = Client {
            answer_bytes: ours.unary("Solve", solves[0].clone()).await?.len(),
            ..self.ceiling.client.clone()
        };
        let idle = time_calls([
            (&ceiling, "Solve", &solves),
            (ours, "Solve", &solves),
            (ours, "CheckLadder", &checks),
            (&Client { json: true, ..ours.clone() }, "CheckLadder", &json_checks),
        ])
        .await?;

        let (streamer, requests) =
            (Client::connect(&self.server.address).await?, self.work.requests(512, bulk));
        let stream =
            tokio::spawn(async move { streamer.stream(&requests, Duration::from_secs(60)).await });
        let busy = time_calls([(ours, "Solve", &solves)]).await;
        stream.abort();
        let rebuilding = self.during_rebuilds(&solves).await?;

        let floor = idle[0][CALLS / 2];
        let names = [
            "the ceiling",
            "Solve, one ladder",
            "CheckLadder",
            "CheckLadder in JSON",
            "Solve, beside a cold bulk stream",
            "The same, during a rebuild",
        ];
        for (name, times) in
            names.into_iter().zip(idle.into_iter().chain(busy?).chain([rebuilding]))
        {
            let (p50, p99) = (times[CALLS / 2], times[CALLS * 99 / 100]);
            println!("{name:<36}{p50:>12.0}{p99:>10.0}{:>12.2}", p50 / floor);
        }
        Ok(())
    }

    async fn whole_list_calls(&self) -> Result<()> {
        let word_list = self.work.list.clone();
        let year = GeneratePuzzlesRequest {
            word_list: word_list.clone(),
            ladder_length: 6,
            count: 365,
            ..Default::default()
        };
        let began = Instant::now();
        let puzzles = self.server.api().generate_puzzles(year).await?.into_inner().puzzles.len();
        println!("\n{puzzles} puzzles of 6 words in {:.1?}", began.elapsed());
        let began = Instant::now();
        let analysis = self
            .server
            .api()
            .analyze_word_list(AnalyzeWordListRequest { word_list, letters: 0, find_longest: true })
            .await?;
        println!(
            "The longest ladder, of {} words, in {:.1?}",
            analysis.get_ref().longest_ladder.len(),
            began.elapsed()
        );
        Ok(())
    }
}

/// Each kind of call's microseconds, sorted. The kinds take turns, so that noise falls on all alike.
async fn time_calls<const N: usize>(
    kinds: [(&Client, &str, &[Bytes]); N],
) -> Result<[Vec<f64>; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for first in (0..CALLS).step_by(100) {
        for (times, (client, method, requests)) in times.iter_mut().zip(kinds) {
            for request in &requests[first..first + 100] {
                let began = Instant::now();
                client.unary(method, request.clone()).await?;
                times.push(began.elapsed().as_secs_f64() * 1e6);
            }
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times)
}

fn options(detail: Detail, algorithm: Algorithm) -> SolveOptions {
    SolveOptions { detail: detail.into(), algorithm: algorithm.into(), ..Default::default() }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
