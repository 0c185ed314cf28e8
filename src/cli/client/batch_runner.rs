//! Streams a bulk job through a server, and resumes it when the stream breaks.
//!
//! A row stays in `pending` until its answer is written, and a new stream is sent exactly what is
//! still there. So every row is written once, in order, however often the stream breaks. A pair
//! that brings its own list is a call of its own, between streams.

use std::{collections::VecDeque, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use tokio::{
    sync::mpsc,
    time::{self, Instant},
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status};
use wordladder::proto::{Answer, InlineWordList, SolveOptions, SolveRequest, SolveStreamRequest};

use super::{Target, failure};
use crate::cli::{
    input::pairs::{BadRow, Chunk},
    output::{self, OutputError, answers::Answers},
};

/// This many unanswered chunks keep a distant server busy, and the limit bounds memory.
const MAX_PENDING_CHUNKS: usize = 32;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const MAX_BACKOFF: Duration = Duration::from_secs(2);

/// Sends the queries of `batch` to a server, and writes their answers.
pub struct BatchRunner {
    target: Target,
    options: SolveOptions,
    /// The rules of a pair's own list, with no words.
    own_list: InlineWordList,
    out: Answers,
    bar: ProgressBar,
    pending: VecDeque<Chunk>,
    /// How many pairs of the first pending chunk are written.
    done: usize,
    input_ended: bool,
    /// When the failures began, and how long to wait next. Any answer clears it.
    outage: Option<(Instant, Duration)>,
    pub totals: Totals,
}

/// How many rows a batch answered, and how many held no query.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub answers: u64,
    pub bad_rows: u64,
    pub first_bad_line: Option<u64>,
}

impl BatchRunner {
    pub fn new(
        target: Target,
        options: SolveOptions,
        own_list: InlineWordList,
        out: Answers,
        bar: ProgressBar,
    ) -> Self {
        let (pending, done, input_ended, outage, totals) = Default::default();
        Self { target, options, own_list, out, bar, pending, done, input_ended, outage, totals }
    }

    /// Gives up once the stream has failed for `retry_for` with no answer between.
    pub async fn run(
        &mut self,
        mut input: mpsc::Receiver<Chunk>,
        retry_for: Duration,
    ) -> Result<()> {
        loop {
            // A stream opens only for work, so waiting for a typed line needs no server.
            while self.pending.is_empty() {
                let Some(chunk) = input.recv().await else { return Ok(()) };
                self.accept(chunk)?;
            }
            let result = match self.pending[0].own_list {
                Some(_) => self.solve_on_own_list().await,
                None => self.stream(&mut input).await,
            };
            if let Err(error) = result {
                let answers = output::counted(self.totals.answers, "answer");
                self.back_off(error, retry_for)
                    .await
                    .context(format!("stopped after {answers}"))?;
            }
        }
    }

    /// Answers the first pending chunk, or makes it a bad row if the server refuses its list.
    async fn solve_on_own_list(&mut self) -> Result<()> {
        let chunk = &self.pending[0];
        let (line, words) = chunk.own_list.as_ref().context("the pair has no list")?;
        let words = words.iter().map(str::to_owned).collect();
        let request = SolveRequest {
            word_list: String::new(),
            queries: chunk.queries_from(0),
            options: Some(self.options.clone()),
            inline_list: Some(InlineWordList { words, ..self.own_list.clone() }),
        };
        match self.target.client.solve(request).await {
            Ok(response) => self.write(&response.get_ref().answers),
            Err(status) if matches!(status.code(), Code::InvalidArgument | Code::OutOfRange) => {
                let kept = chunk.kept.first().cloned().unwrap_or_default();
                let row =
                    BadRow { position: 0, line: *line, reason: failure::cause(&status), kept };
                self.pending[0] = Chunk::default();
                self.pending[0].bad_rows.push_back(row);
                self.write_bad_rows()?;
                Ok(self.out.flush()?)
            }
            Err(status) => Err(status.into()),
        }
    }

    /// Runs one stream, until it ends, the input is all answered, or the next pair has its own list.
    async fn stream(&mut self, input: &mut mpsc::Receiver<Chunk>) -> Result<()> {
        // The channel is unbounded, but it never holds more than the pending chunks.
        let (requests, outgoing) = mpsc::unbounded_channel();
        for (at, chunk) in self.pending.iter().take_while(|it| it.own_list.is_none()).enumerate() {
            let mut request = self.request(chunk, if at == 0 { self.done } else { 0 });
            if at == 0 {
                request.word_list.clone_from(&self.target.list);
            }
            let _ = requests.send(request);
        }
        let call = self.target.client.solve_stream(UnboundedReceiverStream::new(outgoing));
        let mut responses = call.await?.into_inner();
        let mut received = 0;
        while self.pending.front().map_or(!self.input_ended, |it| it.own_list.is_none()) {
            let has_room = self.pending.len() < MAX_PENDING_CHUNKS
                && self.pending.back().is_none_or(|it| it.own_list.is_none());
            tokio::select! {
                biased;
                chunk = input.recv(), if !self.input_ended && has_room => {
                    self.input_ended = chunk.is_none();
                    let Some(chunk) = chunk else { continue };
                    if chunk.pairs() > 0 && chunk.own_list.is_none() {
                        // If the stream has closed, its responses will say why.
                        let _ = requests.send(self.request(&chunk, 0));
                    }
                    self.accept(chunk)?;
                }
                response = responses.message() => {
                    if self.pending.is_empty() && !matches!(response, Ok(Some(_))) {
                        return Ok(());
                    }
                    let response = response?.ok_or_else(|| Status::unavailable("the stream ended early"))?;
                    ensure!(response.first_query_index == received, "the server answered out of order");
                    received += response.answers.len() as u64;
                    // Every later stream must be answered from the same words.
                    if !self.target.list.contains('@') {
                        self.target.list = format!("{}@{}", self.target.list, response.version);
                    }
                    self.write(&response.answers)?;
                }
            }
        }
        // Ending the stream, not cancelling it, lets the server count the call as a success.
        drop(requests);
        let _ = time::timeout(MAX_BACKOFF, responses.message()).await;
        Ok(())
    }

    fn request(&self, chunk: &Chunk, start: usize) -> SolveStreamRequest {
        let options = Some(self.options.clone());
        SolveStreamRequest { queries: chunk.queries_from(start), options, ..Default::default() }
    }

    fn accept(&mut self, chunk: Chunk) -> Result<(), OutputError> {
        chunk.notes.iter().for_each(|note| self.bar.suspend(|| output::note(note)));
        self.pending.push_back(chunk);
        self.write_bad_rows()?;
        self.out.flush()
    }

    fn write(&mut self, answers: &[Answer]) -> Result<()> {
        for answer in answers {
            let Some(chunk) = self.pending.front() else { bail!("the server answered too much") };
            let kept = chunk.kept.get(self.done).map_or(&[][..], Vec::as_slice);
            self.out.row(kept, chunk.pair(self.done), answer)?;
            self.done += 1;
            self.totals.answers += 1;
            self.outage = None;
            self.write_bad_rows()?;
        }
        Ok(self.out.flush()?)
    }

    /// Writes the rows that wait for no answer. After it, what is pending starts with a pair.
    fn write_bad_rows(&mut self) -> Result<(), OutputError> {
        while let Some(chunk) = self.pending.front_mut() {
            while let Some(row) = chunk.bad_rows.pop_front_if(|row| row.position == self.done) {
                self.totals.bad_rows += 1;
                self.totals.first_bad_line.get_or_insert(row.line);
                self.out.bad_row(&row)?;
            }
            if self.done < chunk.pairs() {
                break;
            }
            self.pending.pop_front();
            self.done = 0;
        }
        Ok(())
    }

    /// Waits before the next stream, or returns the error if another would not help.
    async fn back_off(&mut self, error: anyhow::Error, retry_for: Duration) -> Result<()> {
        let Some(status) = error.downcast_ref().filter(|it| failure::is_transient(it)) else {
            return Err(error);
        };
        let cause = failure::cause(status);
        let (since, pause) = self.outage.unwrap_or((Instant::now(), FIRST_BACKOFF));
        if since.elapsed() >= retry_for {
            bail!("{cause}; gave up after --retry-for {}", humantime::format_duration(retry_for));
        } else if self.outage.is_none() {
            let note = format!("{cause}; resuming on {}", self.target.list);
            self.bar.suspend(|| output::note(&note));
        }
        self.outage = Some((since, MAX_BACKOFF.min(pause * 2)));
        // The jitter keeps many jobs from returning to one replica in step.
        time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        Ok(())
    }
}
