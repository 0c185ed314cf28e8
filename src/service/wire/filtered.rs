//! Requests that have a `WordFilter`, whose blocklist can be thousands of words in every call.

use bytes::Bytes;
use prost::Message;

use super::{
    Decode,
    fields::{Path, without, words_at},
};
use crate::{
    engine::{Filter, index::Index, word::RawWords},
    error::Error,
    proto,
    scheduler::work::WorkMeter,
};

/// A request message that has a filter somewhere in it.
pub trait HasFilter: Message + Default {
    /// Where the filter's `avoid` is, and its name in errors.
    const AVOID: (Path, &'static str);
    /// The same for its other repeated string field, if it has one. prost would turn 4 MiB of empty
    /// words into 50 MB.
    const WORDS: Option<(Path, &'static str)> = None;

    fn filter(&self) -> Option<&proto::WordFilter>;
}

macro_rules! has_filter {
    ($message:ident, field $number:literal $(, $words:expr)?) => {
        impl HasFilter for proto::$message {
            const AVOID: (Path, &'static str) = (&[$number, 1], "filter.avoid");
            $(const WORDS: Option<(Path, &'static str)> = Some($words);)?

            fn filter(&self) -> Option<&proto::WordFilter> {
                self.filter.as_ref()
            }
        }
    };
}

has_filter!(ExploreRequest, field 4);
has_filter!(CheckLadderRequest, field 4, (&[2], "words"));
has_filter!(FillLadderRequest, field 3, (&[2], "words"));
has_filter!(GeneratePuzzlesRequest, field 6, (&[12], "used_words"));

impl HasFilter for proto::SolveStreamRequest {
    const AVOID: (Path, &'static str) = (&[3, 4, 1], "options.filter.avoid");

    fn filter(&self) -> Option<&proto::WordFilter> {
        self.options.as_ref()?.filter.as_ref()
    }
}

impl HasFilter for proto::SolveRequest {
    const AVOID: (Path, &'static str) = proto::SolveStreamRequest::AVOID;
    const WORDS: Option<(Path, &'static str)> = Some((&[4, 1], "inline_list.words"));

    fn filter(&self) -> Option<&proto::WordFilter> {
        self.options.as_ref()?.filter.as_ref()
    }
}

/// A request's `WordFilter`, with its words still in the request's buffer.
#[derive(Default)]
pub struct RawFilter {
    pub avoid: RawWords,
    pub max_rarity: Option<u32>,
}

impl RawFilter {
    pub async fn resolve(&self, index: &Index, meter: &mut WorkMeter) -> Filter {
        Filter::resolve(index, &self.avoid, self.max_rarity, meter).await
    }
}

/// A decoded request, with its lists of words still in the request's buffer.
pub struct Filtered<M> {
    /// Every field but the filter's `avoid` and [`HasFilter::WORDS`].
    pub fields: M,
    pub filter: RawFilter,
    pub words: RawWords,
}

impl<M> Filtered<M> {
    /// A request that has no filter and no list of words.
    pub fn by_nothing(fields: M) -> Self {
        Self { fields, filter: RawFilter::default(), words: RawWords::default() }
    }
}

impl<M: HasFilter> Decode for Filtered<M> {
    fn decode(body: Bytes) -> Result<Self, Error> {
        let words = M::WORDS.map(|(path, name)| words_at(&body, path, name));
        let words = words.transpose()?.unwrap_or_default();
        let avoid = words_at(&body, M::AVOID.0, M::AVOID.1)?;
        let fields = match M::WORDS {
            _ if avoid.len() + words.len() == 0 => M::decode(body)?,
            Some((path, _)) => M::decode(&*without(&body, &[M::AVOID.0, path])?)?,
            None => M::decode(&*without(&body, &[M::AVOID.0])?)?,
        };
        let max_rarity = fields.filter().and_then(|filter| filter.max_rarity);
        Ok(Self { fields, filter: RawFilter { avoid, max_rarity }, words })
    }

    fn memory(&self) -> usize {
        // The two lists share one buffer.
        self.fields.encoded_len() + self.filter.avoid.memory() + size_of_val(&*self.words.spans)
    }
}

impl Decode for Filtered<proto::MeasureWordsRequest> {
    fn decode(body: Bytes) -> Result<Self, Error> {
        let (words, others) = (words_at(&body, &[2], "words")?, without(&body, &[&[2]])?);
        Ok(Self { words, ..Self::by_nothing(Message::decode(&*others)?) })
    }

    fn memory(&self) -> usize {
        self.words.memory()
    }
}
