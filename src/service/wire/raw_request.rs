//! Requests with lists of words, such as a blocklist, which can be thousands of words in every call.

use bytes::Bytes;
use prost::Message;

use super::{
    Decode,
    fields::{Path, without, words_at},
};
use crate::{
    engine::{
        Filter,
        index::Index,
        word::{RawWords, Span},
    },
    error::Error,
    proto,
    scheduler::work::WorkMeter,
};

/// A request message with lists of words. prost would turn 4 MiB of empty ones into 50 MB.
pub trait HasWords: Message + Default {
    /// Where its filter's `avoid` is, and its name in errors.
    const AVOID: Option<(Path, &'static str)>;
    /// The same for its other lists of words, which are two at most.
    const WORDS: &[(Path, &str)];

    fn word_list(&self) -> &str;
    fn filter(&self) -> Option<&proto::WordFilter>;
}

/// Each row has a message, its `AVOID`, its `WORDS` and the way to its filter.
macro_rules! has_words {
    ($($message:ident: $avoid:expr, $words:expr, $filter:expr;)*) => {$(
        impl HasWords for proto::$message {
            const AVOID: Option<(Path, &'static str)> = $avoid;
            const WORDS: &[(Path, &str)] = &$words;

            fn word_list(&self) -> &str {
                &self.word_list
            }

            fn filter(&self) -> Option<&proto::WordFilter> {
                Some(self).and_then($filter)
            }
        }
    )*};
}

has_words! {
    MeasureWordsRequest: None, [(&[2], "words")], |_| None;
    ExploreRequest: Some((&[4, 1], "filter.avoid")), [], |it| it.filter.as_ref();
    CheckLadderRequest: Some((&[4, 1], "filter.avoid")), [(&[2], "words")], |it| it.filter.as_ref();
    FillLadderRequest: Some((&[3, 1], "filter.avoid")), [(&[2], "words")], |it| it.filter.as_ref();
    GeneratePuzzlesRequest: Some((&[6, 1], "filter.avoid")), [(&[12], "used_words"), (&[13], "pick_from")],
        |it| it.filter.as_ref();
    SolvePackedRequest: Some((&[5, 4, 1], "options.filter.avoid")), [], |it| it.options.as_ref()?.filter.as_ref();
    SolveStreamRequest: Some((&[3, 4, 1], "options.filter.avoid")), [], |it| it.options.as_ref()?.filter.as_ref();
    SolveRequest: Some((&[3, 4, 1], "options.filter.avoid")), [(&[4, 1], "inline_list.words")],
        |it| it.options.as_ref()?.filter.as_ref();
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
pub struct RawRequest<M> {
    /// Every field but [`HasWords::AVOID`] and [`HasWords::WORDS`].
    pub fields: M,
    pub filter: RawFilter,
    /// The lists of [`HasWords::WORDS`], in that order. One that the message lacks is empty.
    pub words: [RawWords; 2],
}

impl<M: HasWords> Decode for RawRequest<M> {
    fn decode(body: Bytes) -> Result<Self, Error> {
        let lists = [M::WORDS.first().copied(), M::WORDS.get(1).copied(), M::AVOID];
        let [first, second, avoid] = lists.map(|list| {
            list.map_or_else(|| Ok(RawWords::default()), |(path, name)| words_at(&body, path, name))
        });
        let (words, avoid) = ([first?, second?], avoid?);
        let fields = if avoid.len() + words[0].len() + words[1].len() == 0 {
            M::decode(body)?
        } else {
            M::decode(&*without(&body, &lists.map(|list| list.unwrap_or_default().0))?)?
        };
        let max_rarity = fields.filter().and_then(|filter| filter.max_rarity);
        Ok(Self { fields, filter: RawFilter { avoid, max_rarity }, words })
    }

    fn memory(&self) -> usize {
        // The lists share one buffer.
        let (avoid, [first, second]) = (&self.filter.avoid, &self.words);
        let spans = (avoid.len() + first.len() + second.len()) * size_of::<Span>();
        self.fields.encoded_len() + avoid.buffer.len().max(first.buffer.len()) + spans
    }
}
