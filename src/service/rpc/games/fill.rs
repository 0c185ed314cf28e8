//! The `FillLadder` RPC.

use std::ops::ControlFlow;

use crate::{
    catalog::List,
    engine::{FillBounds, Ladder, Solver, Template, Word},
    error::{Error, excerpt},
    limits::{LIMITS, at_most},
    proto::{self, FillLadderRequest, FillLadderResponse},
    service::{
        Context, Counted,
        rpc::{
            ask::{ask_filtered, find},
            solve::max_ladders,
        },
        wire::{RawRequest, bytes_len, ladder_len},
    },
};

/// A million distances take about 20 MiB, and cover any component of a real dictionary many times.
const BOUNDS: FillBounds = FillBounds { work: LIMITS.fill_work, distances: 1 << 20 };

pub async fn fill(
    cx: &Context,
    mut request: Counted<RawRequest<FillLadderRequest>>,
) -> Result<FillLadderResponse, Error> {
    at_most(LIMITS.fill_entries, "words", request.words.len())?;
    request.0.fields.max_ladders = max_ladders("max_ladders", request.fields.max_ladders)?;
    ask_filtered(cx, request, |raw, list, solver| Box::pin(answer(raw, list, solver))).await
}

async fn answer(
    RawRequest { fields: request, words, .. }: &RawRequest<FillLadderRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<FillLadderResponse, Error> {
    let (mut entries, mut buffers) = (Vec::new(), vec![String::new(); words.len()]);
    for (raw, buffer) in words.iter().zip(&mut buffers) {
        solver.meter.spend(Word::cost(&list.index, raw)).await;
        let field = format!("words[{}]", entries.len());
        entries.push((!raw.is_empty()).then(|| find(list, &field, raw, buffer)).transpose()?);
    }
    let [Some(begin), ref between @ .., Some(end)] = entries[..] else {
        let problem = "give two or more, with a word and not a blank first and last".to_owned();
        return Err(Error::BadOption { field: "words", problem });
    };
    let end = end.id().ok_or_else(|| Error::EndNotInList(excerpt(words.get(words.len() - 1))))?;

    let (mut ladders, mut size) = (Vec::new(), 0);
    let add = |ladder: Ladder| {
        size += bytes_len(ladder_len(ladder, list.index.words()));
        if ladders.len() == request.max_ladders as usize || size > LIMITS.answer_bytes {
            return ControlFlow::Break(());
        }
        ladders.push(proto::Ladder { words: ladder.spell(list.index.words()) });
        ControlFlow::Continue(())
    };
    let template = Template { begin, between, end };
    let exhausted = solver.fill(template, BOUNDS, add).await;
    Ok(FillLadderResponse { ladders, exhausted, version: list.version.to_string() })
}
