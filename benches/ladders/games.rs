//! The game calls on `english`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wordladder::proto::{FillLadderRequest, GeneratePuzzlesRequest};

use crate::{ROUNDS, median, servers::Running};

pub async fn run(server: &Running) -> Result<()> {
    let fill = FillLadderRequest {
        word_list: "english".into(),
        words: ["cold", "", "", "", "", "", "", "warm"].map(String::from).into(),
        max_ladders: 10_000,
        ..Default::default()
    };
    let time = median_time(async || {
        let ladders = server.api().fill_ladder(fill.clone()).await?.into_inner().ladders.len();
        ensure!(ladders == 6946, "{ladders} ladders");
        Ok(())
    });
    println!("All 6,946 ladders of 8 words from cold to warm in {:.1?}", time.await?);

    let mut year = GeneratePuzzlesRequest {
        word_list: "english".into(),
        ladder_length: 7,
        count: 365,
        max_solution_rarity: Some(35),
        max_shortest_count: 1,
        min_detour: 2,
        distinct_words: true,
        ..Default::default()
    };
    for puzzle in server.api().generate_puzzles(year.clone()).await?.into_inner().puzzles {
        year.used_words.extend(puzzle.solution.into_iter().step_by(6));
    }
    let time = median_time(async || {
        let puzzles = server.api().generate_puzzles(year.clone()).await?.into_inner().puzzles.len();
        ensure!(puzzles == 365, "{puzzles} puzzles");
        Ok(())
    });
    println!(
        "A second year of puzzles with one solution, a detour and no word twice in {:.1?}",
        time.await?
    );
    Ok(())
}

async fn median_time(call: impl AsyncFn() -> Result<()>) -> Result<Duration> {
    let mut seconds = Vec::new();
    for _ in 0..ROUNDS {
        let began = Instant::now();
        call().await?;
        seconds.push(began.elapsed().as_secs_f64());
    }
    Ok(Duration::from_secs_f64(median(seconds)))
}
