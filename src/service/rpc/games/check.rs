//! The `CheckLadder` RPC.

use crate::{
    catalog::List,
    engine::{Solver, Verdict, Word},
    error::Error,
    limits::LIMITS,
    proto::{self, CheckLadderRequest, CheckLadderResponse},
    service::{
        Context, Counted,
        rpc::ask::{ask_filtered, find, find_end, sendable, spell},
        wire::{RawRequest, ladder_len},
    },
};

pub async fn check(
    cx: &Context,
    request: Counted<RawRequest<CheckLadderRequest>>,
) -> Result<CheckLadderResponse, Error> {
    ask_filtered(cx, request, |raw, list, solver| Box::pin(answer(raw, list, solver))).await
}

async fn answer(
    RawRequest { fields: request, words, .. }: &RawRequest<CheckLadderRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<CheckLadderResponse, Error> {
    if words.len() == 0 {
        let problem = "there are none; the first must be the puzzle's begin".to_owned();
        return Err(Error::BadOption { field: "words", problem });
    }
    let (begin, played, mut buffer) = (words.get(0), words.iter().skip(1), String::new());
    solver
        .meter
        .spend(Word::cost(&list.index, begin) + Word::cost(&list.index, &request.end))
        .await;
    let ends = (find(list, "words[0]", begin, &mut buffer)?, find_end(list, &request.end)?);
    let judgment = solver.check(ends, played, request.max_solution_rarity).await;
    let fits = |&ladder: &_| ladder_len(ladder, list.index.words()) <= LIMITS.answer_bytes;
    let solution = judgment.solution.filter(fits).map(|ladder| ladder.spell(list.index.words()));
    let verdict = match judgment.verdict {
        Verdict::Complete => proto::Verdict::Complete,
        Verdict::Unfinished => proto::Verdict::Unfinished,
        Verdict::NotInList => proto::Verdict::NotInList,
        Verdict::FilteredOut => proto::Verdict::FilteredOut,
        Verdict::IllegalMove => proto::Verdict::IllegalMove,
    };
    sendable(CheckLadderResponse {
        verdict: verdict.into(),
        legal_count: judgment.legal_count,
        shortest_length: judgment.shortest_length,
        remaining_length: judgment.remaining_length,
        hints: spell(list, &judgment.hints),
        version: list.version.to_string(),
        solution: solution.unwrap_or_default(),
    })
}
