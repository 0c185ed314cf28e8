//! The `CheckLadder` RPC.

use std::sync::Arc;

use super::{ResolvedRequest, find, find_end, sendable, spell, spell_ladder};
use crate::{
    catalog::Workspace,
    engine::{Verdict, Word},
    error::Error,
    limits::LIMITS,
    proto,
    service::{
        Service,
        wire::{Filtered, ladder_len},
    },
    work::WorkMeter,
};

impl Service {
    pub async fn check(
        &self,
        request: Filtered<proto::CheckLadderRequest>,
    ) -> Result<proto::CheckLadderResponse, Error> {
        let resolved = self.resolve(request, |request| &request.word_list).await?;
        sendable(self.workers.run(move |meter| check(resolved.clone(), meter)).await??)
    }
}

async fn check(
    resolved: Arc<ResolvedRequest<proto::CheckLadderRequest>>,
    mut meter: WorkMeter,
) -> Result<proto::CheckLadderResponse, Error> {
    let (ResolvedRequest { list, filter, request, words }, mut buffer) =
        (&*resolved, String::new());
    if words.len() == 0 {
        let problem = "there are none; the first must be the puzzle's begin".to_owned();
        return Err(Error::BadOption { field: "words", problem });
    }
    let (begin, played) = (words.get(0), words.iter().skip(1));
    meter.spend(Word::cost(begin) + Word::cost(&request.end)).await;
    let ends = (find(list, "words[0]", begin, &mut buffer)?, find_end(list, &request.end)?);
    let mut workspace = Workspace::new(list);
    let mut solver = workspace.solver(filter, meter);
    let judgment = solver.check(ends, played, request.max_solution_rarity).await;
    let fits = |&ladder: &_| ladder_len(ladder, list.index.words()) <= LIMITS.answer_bytes;
    let solution = judgment.solution.filter(fits).map(|ladder| spell_ladder(list, ladder));
    let verdict = match judgment.verdict {
        Verdict::Complete => proto::Verdict::Complete,
        Verdict::Unfinished => proto::Verdict::Unfinished,
        Verdict::NotInList => proto::Verdict::NotInList,
        Verdict::FilteredOut => proto::Verdict::FilteredOut,
        Verdict::IllegalMove => proto::Verdict::IllegalMove,
    };
    Ok(proto::CheckLadderResponse {
        verdict: verdict.into(),
        legal_count: judgment.legal_count,
        shortest_length: judgment.shortest_length,
        remaining_length: judgment.remaining_length,
        hints: spell(list, &judgment.hints),
        version: list.version.to_string(),
        solution: solution.unwrap_or_default(),
    })
}
