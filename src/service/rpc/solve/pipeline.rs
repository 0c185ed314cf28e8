//! Spreads one call's requests over the workers in pieces, and gives the answers back in order.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::request::{EncodedAnswers, PIECE_BYTES, Request};
use crate::{
    catalog::List,
    error::Error,
    limits,
    service::{
        Context,
        call::Task,
        in_flight::Reservation,
        wire::{Batch, Decode},
    },
};

/// A piece aims at this much work: enough to dwarf its handover, and well inside a slice.
const PIECE_WORK: u64 = 300_000;
/// The size of a piece while nothing is known of what the queries cost.
const FIRST_PIECE: usize = 32;
/// A request this short starts on the calling thread, and often ends there.
const SHORT_REQUEST: usize = 512;

/// Consecutive queries of one request, which one worker answers.
struct Piece {
    request: Arc<Request>,
    range: Range<usize>,
    state: State,
}

enum State {
    Waiting,
    Running(Task<EncodedAnswers>),
    Done(EncodedAnswers),
}

/// The requests of one call that are not yet answered, in order.
pub struct Pipeline<'a> {
    cx: &'a Context,
    /// The list that answers the requests that name none: the one last named, or an inline one.
    list: Option<Arc<List>>,
    pieces: VecDeque<Piece>,
    /// Only this many pieces at the front of the queue may be running.
    window: usize,
    piece_size: usize,
    request_bytes: usize,
    /// Covers the requests that are not yet answered.
    requests: Reservation,
    /// Covers the answers that wait for their turn.
    answers: Reservation,
    /// How many queries it has been given.
    pub accepted: u64,
}

impl<'a> Pipeline<'a> {
    pub fn new(cx: &'a Context, list: Option<Arc<List>>) -> Self {
        let window = 2 * cx.service.calls.scheduler.threads() + 2;
        Self {
            cx,
            list,
            pieces: VecDeque::new(),
            window,
            piece_size: FIRST_PIECE,
            request_bytes: 0,
            requests: Reservation::default(),
            answers: Reservation::default(),
            accepted: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.pieces.len() < self.window && self.request_bytes < limits::MESSAGE_BYTES / 2
    }

    /// Adds a request. A short one may be answered at once.
    pub async fn push(&mut self, batch: Batch) -> Result<(), Error> {
        // The request counts from its arrival, since finding its list can take a while.
        self.requests.resize(self.cx.call.budget(), self.request_bytes + batch.memory())?;
        let list = match &self.list {
            Some(list) if batch.word_list.is_empty() => list.clone(),
            _ => self.list.insert(self.cx.list(&batch.word_list).await?).clone(),
        };
        let request = Request::new(self.cx, list, batch).await?;
        self.request_bytes += request.memory;
        self.requests.resize(self.cx.call.budget(), self.request_bytes)?;

        let range = 0..request.queries.len();
        self.accepted += range.len() as u64;
        let encoded = (range.len() <= SHORT_REQUEST)
            .then(|| self.cx.call.in_place(|meter| request.answer(range.clone(), meter)));
        let state = encoded.flatten().map_or(State::Waiting, State::Done);
        self.pieces.push_back(Piece { request: Arc::new(request), range, state });
        Ok(())
    }

    /// Returns the next answers in order, or `None` if there is no request in hand. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<EncodedAnswers>, Error> {
        self.start_pieces();
        if let Some(Piece { state, .. }) = self.pieces.front_mut()
            && let State::Running(task) = state
        {
            *state = State::Done(task.join().await?);
        }
        let Some(Piece { request, range, state: State::Done(encoded) }) = self.pieces.pop_front()
        else {
            return Ok(None);
        };
        let EncodedAnswers { ref bytes, answered, outcomes, work, ends_request, .. } = encoded;
        self.cx.service.metrics.count_answers(&outcomes);
        self.cx.call.log_usage(|usage| usage.queries += answered as u64);
        let by_work = answered as u64 * PIECE_WORK / work.max(1);
        self.piece_size =
            (by_work as usize).min(answered * (PIECE_BYTES / 2) / bytes.len().max(1)).max(1);

        let rest = range.start + answered..range.end;
        if encoded.failure.is_some() {
            self.pieces.clear();
        } else if ends_request {
            self.request_bytes -= request.memory;
            self.requests.resize(self.cx.call.budget(), self.request_bytes)?;
        } else if !rest.is_empty() {
            self.pieces.push_front(Piece { request, range: rest, state: State::Waiting });
        }
        self.answers.resize(self.cx.call.budget(), bytes.capacity() * self.pieces.len())?;
        // The workers go on while the caller sends this.
        self.start_pieces();
        Ok(Some(encoded))
    }

    fn start_pieces(&mut self) {
        // A piece that stopped short puts its rest in front, which pushes started ones out of the
        // window. Past a point, only the first may start until those have been taken.
        let window = if self.pieces.len() > 4 * self.window { 1 } else { self.window };
        for at in 0..window {
            let Some(piece) = self.pieces.get_mut(at) else { return };
            if !matches!(piece.state, State::Waiting) {
                continue;
            }
            let Range { start, end } = piece.range;
            let (request, to_run) = (piece.request.clone(), piece.request.clone());
            // Unless the solver has a size, the shares are equal, so that no sliver is left over.
            let size = request.queries.batch_size(request.question).unwrap_or_else(|| {
                (end - start).div_ceil((end - start).div_ceil(self.piece_size).max(1))
            });
            let split = end.min(start + size);
            piece.range.end = split;
            let run = move |meter| async move { to_run.answer(start..split, meter).await };
            piece.state = State::Running(self.cx.call.spawn(run));
            if split < end {
                self.pieces
                    .insert(at + 1, Piece { request, range: split..end, state: State::Waiting });
            }
        }
    }
}
