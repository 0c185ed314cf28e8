//! The server's protobuf codec. Words in bulk are borrowed from the request and copied straight
//! into the response; everything else is prost's.

mod answers;
mod batch;
mod fields;
#[cfg(test)]
mod tests;
mod upload;

use std::marker::PhantomData;

pub use answers::{AnswerWriter, Answers, Outcomes, Speller};
pub use batch::Batch;
use bytes::{Buf, BufMut, Bytes};
use fields::count_at;
use prost::Message;
use tonic::{
    Status,
    codec::{self, DecodeBuf, EncodeBuf},
};
pub use upload::UploadPart;

use crate::{
    error::Error,
    limits::{LIMITS, at_most},
    proto,
};

pub trait Decode: Sized {
    fn decode(body: Bytes) -> Result<Self, Error>;
    /// Roughly the bytes that the decoded message holds.
    fn memory(&self) -> usize;
}

pub trait Encode {
    fn encode(self, out: &mut impl BufMut);
    fn len(&self) -> usize;
}

impl<M: Message> Encode for M {
    fn encode(self, out: &mut impl BufMut) {
        self.encode_raw(out);
    }

    fn len(&self) -> usize {
        self.encoded_len()
    }
}

/// A repeated field, by the field numbers that lead to it, and its name.
type Repeated = (&'static [u32], &'static str);

/// Decodes with prost, which would turn 4 MiB of empty words into 50 MB, once they are counted.
fn counted<M: Message + Default>(body: &[u8], repeated: &[Repeated]) -> Result<M, Error> {
    for (path, name) in repeated {
        at_most(LIMITS.request_items, name, count_at(body, path)?)?;
    }
    Ok(M::decode(body)?)
}

macro_rules! decode_with_prost {
    ($($message:ident: $repeated:expr,)*) => {$(
        impl Decode for proto::$message {
            fn decode(body: Bytes) -> Result<Self, Error> {
                counted(&body, &$repeated)
            }

            fn memory(&self) -> usize {
                self.encoded_len()
            }
        }
    )*};
}

decode_with_prost! {
    GetWordListRequest: [],
    ListWordListsRequest: [],
    DeleteWordListRequest: [],
    ExportWordListRequest: [],
    AnalyzeWordListRequest: [],
    ExploreRequest: [(&[4, 1], "filter.avoid")],
    CheckLadderRequest: [(&[2], "words"), (&[4, 1], "filter.avoid")],
    GeneratePuzzlesRequest: [(&[6, 1], "filter.avoid")],
}

impl From<prost::DecodeError> for Error {
    fn from(error: prost::DecodeError) -> Self {
        Self::BadMessage(error.to_string())
    }
}

/// `build.rs` has the generated server use this in place of tonic's prost codec.
pub struct Codec<Out, In>(PhantomData<fn(Out) -> In>);

impl<Out, In> Default for Codec<Out, In> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Out: Encode + Send + 'static, In: Decode + Send + 'static> codec::Codec for Codec<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Out: Encode, In> codec::Encoder for Codec<Out, In> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, message: Out, out: &mut EncodeBuf) -> Result<(), Status> {
        out.reserve(message.len());
        message.encode(out);
        Ok(())
    }
}

impl<Out, In: Decode> codec::Decoder for Codec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, body: &mut DecodeBuf) -> Result<Option<In>, Status> {
        Ok(Some(In::decode(body.copy_to_bytes(body.remaining()))?))
    }
}
