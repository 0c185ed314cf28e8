//! One request's queries, with their list and options resolved.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use super::options::question;
use crate::{
    catalog::{Checkout, List},
    engine::{Answer, Detail, Filter, Matrix, Queries, Question},
    error::Error,
    proto::Outcome,
    scheduler::work::WorkMeter,
    service::{
        Context,
        metrics::Outcomes,
        wire::{
            AnswerFormat, AnswerWriter, Batch, Decode, MessageWriter, PackedWriter, RawQueries,
        },
    },
};

/// A piece stops once its answers pass this size, and its other queries become a new piece.
pub const PIECE_BYTES: usize = 256 << 10;
/// What the words of a ladder take in a list like `english`.
const USUAL_LADDER_BYTES: usize = 90;

/// A request that is ready to be answered, by any number of workers at once.
pub struct Request {
    pub list: Arc<List>,
    pub queries: Queries,
    pub question: Question,
    /// The bytes that it holds.
    pub memory: usize,
    filter: Arc<Filter>,
    format: AnswerFormat,
}

/// The encoded answers to consecutive queries.
pub struct EncodedAnswers {
    pub bytes: Vec<u8>,
    pub answered: usize,
    pub outcomes: Outcomes,
    pub work: u64,
    pub version: Arc<str>,
    /// Whether these include the request's last query.
    pub ends_request: bool,
    /// Why the query after these cannot be answered, which ends the call.
    pub failure: Option<Box<Error>>,
}

impl Request {
    pub async fn new(cx: &Context, list: Arc<List>, batch: Batch) -> Result<Self, Error> {
        let (memory, format) = (batch.memory(), batch.format);
        let question = question(&batch.options, format)?;
        let filter = cx.call.run((list.clone(), batch.filter), |(list, filter), mut meter| {
            Box::pin(async move { filter.resolve(&list.index, &mut meter).await })
        });
        let filter = Arc::new(filter.await?);
        let queries = match batch.queries {
            RawQueries::Pairs(words) => Queries::Pairs(words),
            RawQueries::Matrix(sides) => {
                let matrix = cx.call.run((list.clone(), sides), |(list, sides), mut meter| {
                    Box::pin(async move {
                        Box::new(Matrix::resolve(&list.index, sides.each_ref(), &mut meter).await)
                    })
                });
                Queries::Matrix(Box::pin(matrix).await?)
            }
        };
        let memory = memory + filter.memory();
        Ok(Self { list, queries, question, memory, filter, format })
    }

    /// Answers queries from the start of `range`: at least one, and perhaps not all.
    pub async fn answer(&self, range: Range<usize>, meter: WorkMeter) -> EncodedAnswers {
        match self.format {
            AnswerFormat::Messages => self.answer_with::<MessageWriter>(range, meter).await,
            AnswerFormat::Packed | AnswerFormat::StreamColumns => {
                self.answer_with::<PackedWriter>(range, meter).await
            }
        }
    }

    async fn answer_with<W: AnswerWriter>(
        &self,
        range: Range<usize>,
        meter: WorkMeter,
    ) -> EncodedAnswers {
        let (words, mut checkout) = (self.list.index.words(), Checkout::new(&self.list));
        let mut solver = checkout.solver(&self.filter, meter);
        let ladders = if self.question.detail == Detail::Length { 0 } else { range.len() };
        let word_bytes = (ladders * USUAL_LADDER_BYTES).min(PIECE_BYTES + 4096);
        let mut writer = W::new(self.format, range.len().min(PIECE_BYTES), word_bytes);
        let (mut outcomes, mut failure) = (Outcomes::default(), None);
        let solving = solver.solve(
            &self.queries,
            range.clone(),
            self.question,
            #[inline(always)]
            |answer| {
                if let Answer::Unsolved(reason) = answer {
                    outcomes[Outcome::from(reason) as usize] += 1;
                }
                match writer.write(answer, words) {
                    Ok(()) if writer.size() < PIECE_BYTES => return ControlFlow::Continue(()),
                    Ok(()) => {}
                    Err(error) => failure = Some(Box::new(error)),
                }
                ControlFlow::Break(())
            },
        );
        let answered = solving.await - usize::from(failure.is_some());
        outcomes[Outcome::Found as usize] = answered as u64 - outcomes.iter().sum::<u64>();
        EncodedAnswers {
            bytes: writer.finish(),
            answered,
            outcomes,
            work: solver.meter.spent(),
            version: self.list.version.clone(),
            ends_request: range.start + answered == self.queries.len(),
            failure,
        }
    }
}
