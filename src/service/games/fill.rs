//! The `FillLadder` RPC.

use std::{ops::ControlFlow, sync::Arc};

use super::{ResolvedRequest, find, spell_ladder};
use crate::{
    catalog::Workspace,
    engine::{FillBounds, Ladder, Template, Word},
    error::{Error, excerpt},
    limits::{LIMITS, at_most},
    proto,
    service::{
        Service,
        solve::max_ladders,
        wire::{Filtered, bytes_len, ladder_len},
    },
    work::WorkMeter,
};

/// A million distances take about 20 MiB, and cover any component of a real dictionary many times.
const BOUNDS: FillBounds = FillBounds { work: LIMITS.fill_work, distances: 1 << 20 };

impl Service {
    pub async fn fill(
        &self,
        request: Filtered<proto::FillLadderRequest>,
    ) -> Result<proto::FillLadderResponse, Error> {
        at_most(LIMITS.fill_entries, "words", request.words.len())?;
        let max = max_ladders("max_ladders", request.fields.max_ladders)? as usize;
        let resolved = self.resolve(request, |request| &request.word_list).await?;
        self.workers.spawn(move |meter| fill(resolved, max, meter)).join().await?
    }
}

async fn fill(
    resolved: Arc<ResolvedRequest<proto::FillLadderRequest>>,
    max: usize,
    mut meter: WorkMeter,
) -> Result<proto::FillLadderResponse, Error> {
    let ResolvedRequest { list, filter, words, .. } = &*resolved;
    let (mut entries, mut buffers) = (Vec::new(), vec![String::new(); words.len()]);
    for (raw, buffer) in words.iter().zip(&mut buffers) {
        meter.spend(Word::cost(raw)).await;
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
        if ladders.len() == max || size > LIMITS.answer_bytes {
            return ControlFlow::Break(());
        }
        ladders.push(proto::Ladder { words: spell_ladder(list, ladder) });
        ControlFlow::Continue(())
    };
    let template = Template { begin, between, end };
    let exhausted = Workspace::new(list).solver(filter, meter).fill(template, BOUNDS, add).await;
    Ok(proto::FillLadderResponse { ladders, exhausted, version: list.version.to_string() })
}
