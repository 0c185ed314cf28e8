//! Holds the server's own decoders to prost, for the tests and the fuzzer. Each check panics if the
//! two differ, and returns whether the bytes were a valid request.

use std::fmt::Debug;

use super::{
    Batch, Bytes, Decode, Error, Filtered, Message, PackedBatch, RawQueries, UnaryBatch,
    UploadPart, filtered::HasFilter,
};
use crate::{engine::word::RawWords, proto};

type Check = fn(&[u8]) -> bool;

/// The check of each decoder, by an RPC that uses it.
pub const DECODERS: [(&str, Check); 10] = [
    ("Solve", unary_agrees),
    ("SolveStream", batch_agrees),
    ("SolvePacked", packed_agrees),
    ("RegisterWordList", upload_agrees),
    ("EditWordList", edit_agrees),
    ("MeasureWords", measure_agrees),
    ("Explore", |bytes| {
        filtered_agrees::<proto::ExploreRequest>(bytes, |it| (&mut it.filter, None))
    }),
    ("GeneratePuzzles", |bytes| {
        filtered_agrees::<proto::GeneratePuzzlesRequest>(bytes, |it| {
            (&mut it.filter, Some(&mut it.used_words))
        })
    }),
    ("FillLadder", |bytes| {
        filtered_agrees::<proto::FillLadderRequest>(bytes, |it| {
            (&mut it.filter, Some(&mut it.words))
        })
    }),
    ("CheckLadder", |bytes| {
        filtered_agrees::<proto::CheckLadderRequest>(bytes, |it| {
            (&mut it.filter, Some(&mut it.words))
        })
    }),
];

/// Tries the bytes on every decoder, and returns whether any took them.
#[cfg(fuzzing)]
pub fn check_requests(bytes: &[u8]) -> bool {
    DECODERS.iter().filter(|(_, agrees)| agrees(bytes)).count() > 0
}

fn measure_agrees(bytes: &[u8]) -> bool {
    let ours = Filtered::<proto::MeasureWordsRequest>::decode(Bytes::copy_from_slice(bytes)).ok();
    let ours = ours.map(|it| proto::MeasureWordsRequest { words: texts(&it.words), ..it.fields });
    assert_eq!(ours, Message::decode(bytes).ok(), "{bytes:02x?}");
    ours.is_some()
}

fn edit_agrees(bytes: &[u8]) -> bool {
    let ours = <proto::EditWordListRequest as Decode>::decode(Bytes::copy_from_slice(bytes)).ok();
    assert_eq!(ours, Message::decode(bytes).ok(), "{bytes:02x?}");
    ours.is_some()
}

/// The fields of a request that [`Filtered`] takes out: its filter, and its list of words if any.
type TakenFields<'a> = (&'a mut Option<proto::WordFilter>, Option<&'a mut Vec<String>>);

fn filtered_agrees<M>(bytes: &[u8], taken: fn(&mut M) -> TakenFields) -> bool
where
    M: HasFilter + PartialEq + Debug,
{
    let ours = Filtered::<M>::decode(Bytes::copy_from_slice(bytes)).ok().map(|mut request| {
        let (filter, words) = taken(&mut request.fields);
        filter.iter_mut().for_each(|filter| filter.avoid = texts(&request.filter.avoid));
        words.into_iter().for_each(|words| *words = texts(&request.words));
        request.fields
    });
    assert_eq!(ours, M::decode(bytes).ok(), "{bytes:02x?}");
    ours.is_some()
}

fn texts(words: &RawWords) -> Vec<String> {
    (0..words.len()).map(|at| words.get(at).to_owned()).collect()
}

fn packed_agrees(bytes: &[u8]) -> bool {
    let ours = <PackedBatch as Decode>::decode(Bytes::copy_from_slice(bytes)).ok();
    let ours = ours.map(|PackedBatch(Batch { word_list, mut options, filter, queries })| {
        options.filter.iter_mut().for_each(|it| it.avoid = texts(&filter.avoid));
        let (matrix, [begins, ends]) = match queries {
            RawQueries::Matrix(sides) => (true, sides.each_ref().map(texts)),
            RawQueries::Pairs(words) => (
                false,
                [0, 1].map(|side| texts(&words).into_iter().skip(side).step_by(2).collect()),
            ),
        };
        proto::SolvePackedRequest { word_list, begins, ends, matrix, options: Some(options) }
    });
    let mut theirs = proto::SolvePackedRequest::decode(bytes).ok();
    theirs.take_if(|it| !it.matrix && it.begins.len() != it.ends.len());
    theirs.iter_mut().for_each(|it| _ = it.options.get_or_insert_default());
    assert_eq!(ours, theirs, "{bytes:02x?}");
    ours.is_some()
}

fn as_stream_request(batch: Batch) -> proto::SolveStreamRequest {
    let RawQueries::Pairs(words) = &batch.queries else { panic!("a matrix") };
    let (words, mut options) = (texts(words), batch.options);
    options.filter.iter_mut().for_each(|filter| filter.avoid = texts(&batch.filter.avoid));
    let queries = words.as_chunks().0.iter().cloned();
    let queries = queries.map(|[begin, end]| proto::Query { begin, end }).collect();
    proto::SolveStreamRequest { word_list: batch.word_list, queries, options: Some(options) }
}

fn batch_agrees(bytes: &[u8]) -> bool {
    let ours = <Batch as Decode>::decode(Bytes::copy_from_slice(bytes)).ok().map(as_stream_request);
    let mut theirs = <proto::SolveStreamRequest as Message>::decode(bytes).ok();
    theirs.iter_mut().for_each(|it| _ = it.options.get_or_insert_default());
    assert_eq!(ours, theirs, "{bytes:02x?}");
    ours.is_some()
}

fn unary_agrees(bytes: &[u8]) -> bool {
    let ours = <UnaryBatch as Decode>::decode(Bytes::copy_from_slice(bytes)).ok().map(|it| {
        let proto::SolveStreamRequest { word_list, queries, options } = as_stream_request(it.batch);
        let with_words = |(list, words)| proto::InlineWordList { words: texts(&words), ..list };
        proto::SolveRequest {
            word_list,
            queries,
            options,
            inline_list: it.inline_list.map(with_words),
        }
    });
    let mut theirs = <proto::SolveRequest as Message>::decode(bytes).ok();
    theirs.iter_mut().for_each(|it| _ = it.options.get_or_insert_default());
    assert_eq!(ours, theirs, "{bytes:02x?}");
    ours.is_some()
}

fn upload_agrees(bytes: &[u8]) -> bool {
    let ours = <UploadPart as Decode>::decode(Bytes::copy_from_slice(bytes)).and_then(|part| {
        let words: Vec<_> =
            part.words().map(|word| word.map(str::to_owned)).collect::<Result<_, Error>>()?;
        assert_eq!(words.len(), part.word_count);
        Ok(proto::RegisterWordListRequest { words, ..part.fields })
    });
    assert_eq!(
        ours.as_ref().ok(),
        <proto::RegisterWordListRequest as Message>::decode(bytes).ok().as_ref(),
        "{bytes:02x?}"
    );
    ours.is_ok()
}
