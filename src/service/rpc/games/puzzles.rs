//! The `GeneratePuzzles` RPC.

use prost::Message;

use crate::{
    catalog::List,
    engine::{PuzzleSpec, Solver, Word, WordId},
    error::Error,
    limits::{LIMITS, at_most},
    proto::{self, GeneratePuzzlesRequest, GeneratePuzzlesResponse},
    service::{
        Context, Counted,
        rpc::ask::{ask_filtered, find_end, letters, sendable, spell},
        wire::RawRequest,
    },
};

pub async fn generate(
    cx: &Context,
    request: Counted<RawRequest<GeneratePuzzlesRequest>>,
) -> Result<GeneratePuzzlesResponse, Error> {
    let GeneratePuzzlesRequest { ladder_length, count, .. } = request.fields;
    if ladder_length < 2 {
        let problem = format!("{ladder_length} is too short; a puzzle has 2 words or more");
        return Err(Error::BadOption { field: "ladder_length", problem });
    }
    at_most(LIMITS.results, "count", count as usize)?;
    ask_filtered(cx, request, |raw, list, solver| Box::pin(answer(raw, list, solver))).await
}

async fn answer(
    RawRequest { fields: request, words, more_words, .. }: &RawRequest<GeneratePuzzlesRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<GeneratePuzzlesResponse, Error> {
    solver.meter.spend(Word::cost(&list.index, &request.end)).await;
    let spec = PuzzleSpec {
        ladder_length: request.ladder_length,
        letters: letters(request.letters),
        count: request.count.max(1) as usize,
        seed: request.seed,
        end: (!request.end.is_empty()).then(|| find_end(list, &request.end)).transpose()?,
        max_solution_rarity: request.max_solution_rarity,
        max_shortest_count: (request.max_shortest_count > 0)
            .then_some(request.max_shortest_count.into()),
        // Other kinds of move can take fewer moves than there are differences, so 0 must not apply.
        min_detour: (request.min_detour > 0).then_some(request.min_detour),
        distinct_words: request.distinct_words,
        used_words: words,
        pick_from: more_words,
        max_work: LIMITS.puzzle_work,
    };
    let (mut puzzles, mut size) = (Vec::new(), 0);
    let add = |solution: &[WordId], shortest_count, effort| {
        let puzzle = proto::Puzzle { solution: spell(list, solution), shortest_count, effort };
        size += puzzle.encoded_len();
        puzzles.push(puzzle);
        at_most(LIMITS.message_bytes, "count: bytes of puzzles in one response", size)
    };
    let exhausted = solver.generate(spec, add).await?;
    sendable(GeneratePuzzlesResponse { puzzles, version: list.version.to_string(), exhausted })
}
