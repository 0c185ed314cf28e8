//! Holds the server's own decoders to prost, for the tests and the fuzzer. Each check panics if the
//! two differ, and returns whether the bytes were a valid request.

use std::fmt::Debug;

use bytes::Bytes;
use prost::Message;

use super::{
    AnswerFormat, Batch, Decode, HasWords, PackedBatch, RawQueries, RawRequest, UnaryBatch,
    UploadPart,
};
use crate::{engine::word::RawWords, proto::*};

type Check = fn(&[u8]) -> bool;

/// The check of each decoder, by an RPC that uses it.
pub const DECODERS: [(&str, Check); 10] = [
    ("Solve", unary_agrees),
    ("SolveStream", batch_agrees),
    ("SolvePacked", packed_agrees),
    ("RegisterWordList", upload_agrees),
    ("EditWordList", |bytes| agrees::<EditWordListRequest, _>(bytes, Some, Some)),
    ("MeasureWords", |bytes| {
        raw_agrees::<MeasureWordsRequest>(bytes, |it| (None, vec![&mut it.words]))
    }),
    ("Explore", |bytes| raw_agrees::<ExploreRequest>(bytes, |it| (it.filter.as_mut(), vec![]))),
    ("GeneratePuzzles", |bytes| {
        raw_agrees::<GeneratePuzzlesRequest>(bytes, |it| {
            (it.filter.as_mut(), vec![&mut it.used_words, &mut it.pick_from])
        })
    }),
    ("FillLadder", |bytes| {
        raw_agrees::<FillLadderRequest>(bytes, |it| (it.filter.as_mut(), vec![&mut it.words]))
    }),
    ("CheckLadder", |bytes| {
        raw_agrees::<CheckLadderRequest>(bytes, |it| (it.filter.as_mut(), vec![&mut it.words]))
    }),
];

/// Tries the bytes on every decoder, and returns whether any took them.
#[cfg(fuzzing)]
pub fn check_requests(bytes: &[u8]) -> bool {
    DECODERS.iter().filter(|(_, agrees)| agrees(bytes)).count() > 0
}

/// Decodes the bytes both ways. `ours` rebuilds prost's message from what the server decoded, and
/// `theirs` makes the changes to prost's that the server is meant to make.
fn agrees<D: Decode, M: Message + Default + PartialEq + Debug>(
    bytes: &[u8],
    ours: impl FnOnce(D) -> Option<M>,
    theirs: impl FnOnce(M) -> Option<M>,
) -> bool {
    let ours = D::decode(Bytes::copy_from_slice(bytes)).ok().and_then(ours);
    assert_eq!(ours, M::decode(bytes).ok().and_then(theirs), "{bytes:02x?}");
    ours.is_some()
}

/// The fields of a request that [`RawRequest`] takes out: its filter, and its lists of words.
type TakenFields<'a> = (Option<&'a mut WordFilter>, Vec<&'a mut Vec<String>>);

fn raw_agrees<M: HasWords + PartialEq + Debug>(
    bytes: &[u8],
    taken: fn(&mut M) -> TakenFields,
) -> bool {
    let ours = |mut request: RawRequest<M>| {
        let (filter, lists) = taken(&mut request.fields);
        filter.into_iter().for_each(|filter| filter.avoid = texts(&request.filter.avoid));
        lists.into_iter().zip(&request.words).for_each(|(list, raw)| *list = texts(raw));
        Some(request.fields)
    };
    agrees(bytes, ours, Some)
}

fn texts(words: &RawWords) -> Vec<String> {
    words.iter().map(str::to_owned).collect()
}

fn as_packed(Batch { word_list, mut options, filter, queries, .. }: Batch) -> SolvePackedRequest {
    options.filter.iter_mut().for_each(|it| it.avoid = texts(&filter.avoid));
    let (matrix, [begins, ends]) = match queries {
        RawQueries::Matrix(sides) => (true, sides.each_ref().map(texts)),
        RawQueries::Pairs(words) => {
            (false, [0, 1].map(|side| texts(&words).into_iter().skip(side).step_by(2).collect()))
        }
    };
    SolvePackedRequest { word_list, begins, ends, matrix, options: Some(options) }
}

fn as_streamed(batch: Batch) -> SolveStreamRequest {
    let has_columns = batch.format == AnswerFormat::StreamColumns;
    let SolvePackedRequest { word_list, begins, ends, matrix, options } = as_packed(batch);
    assert!(!matrix && begins.len() == ends.len());
    if has_columns {
        return SolveStreamRequest { word_list, queries: Vec::new(), options, begins, ends };
    }
    let queries = begins.into_iter().zip(ends).map(|(begin, end)| Query { begin, end }).collect();
    SolveStreamRequest { word_list, queries, options, ..Default::default() }
}

fn packed_agrees(bytes: &[u8]) -> bool {
    let theirs = |mut it: SolvePackedRequest| {
        it.options.get_or_insert_default();
        (it.matrix || it.begins.len() == it.ends.len()).then_some(it)
    };
    agrees(bytes, |PackedBatch(batch)| Some(as_packed(batch)), theirs)
}

fn batch_agrees(bytes: &[u8]) -> bool {
    let theirs = |mut it: SolveStreamRequest| {
        it.options.get_or_insert_default();
        let is_mixed = !it.queries.is_empty() && !it.begins.is_empty();
        (!is_mixed && it.begins.len() == it.ends.len()).then_some(it)
    };
    agrees(bytes, |batch| Some(as_streamed(batch)), theirs)
}

fn unary_agrees(bytes: &[u8]) -> bool {
    let ours = |UnaryBatch { batch, inline_list }| {
        let SolveStreamRequest { word_list, queries, options, .. } = as_streamed(batch);
        let inline_list =
            inline_list.map(|(list, words)| InlineWordList { words: texts(&words), ..list });
        Some(SolveRequest { word_list, queries, options, inline_list })
    };
    agrees(bytes, ours, |it| {
        Some(SolveRequest { options: Some(it.options.unwrap_or_default()), ..it })
    })
}

fn upload_agrees(bytes: &[u8]) -> bool {
    let ours = |part: UploadPart| {
        let words: Vec<_> =
            part.words().map(|word| Some(word.ok()?.to_owned())).collect::<Option<_>>()?;
        assert_eq!(words.len(), part.word_count);
        Some(RegisterWordListRequest { words, ..part.fields })
    };
    agrees(bytes, ours, Some)
}
