//! How a message is decoded and encoded, and the codec through which tonic does that.

use std::marker::PhantomData;

use bytes::{Buf, BufMut, Bytes};
use prost::Message;
use tonic::{
    Status,
    codec::{self, DecodeBuf, EncodeBuf},
};

use super::fields::count_at;
use crate::{
    error::Error,
    limits::{self, at_most},
    proto,
};

/// In gRPC, a message comes after a compression flag and a 32-bit length.
pub const PREFIX_BYTES: usize = 5;

/// A request message.
pub trait Decode: Sized {
    fn decode(body: Bytes) -> Result<Self, Error>;
    /// Roughly the bytes that the decoded message holds.
    fn memory(&self) -> usize;
}

/// A response message.
pub trait Encode: Sized {
    fn encode(self, out: &mut impl BufMut);
    fn len(&self) -> usize;

    fn into_bytes(self) -> Bytes {
        let mut bytes = Vec::with_capacity(self.len());
        self.encode(&mut bytes);
        bytes.into()
    }
}

impl<M: Message> Encode for M {
    fn encode(self, out: &mut impl BufMut) {
        Message::encode(&self, out).expect("the buffer grows as needed");
    }

    fn len(&self) -> usize {
        self.encoded_len()
    }
}

macro_rules! decode_with_prost {
    ($($message:ident),*) => {$(
        impl Decode for proto::$message {
            fn decode(body: Bytes) -> Result<Self, Error> {
                Ok(Message::decode(body)?)
            }

            fn memory(&self) -> usize {
                self.encoded_len()
            }
        }
    )*};
}

// These have no repeated fields, so decoding cannot make them much larger.
decode_with_prost!(
    GetWordListRequest,
    ListWordListsRequest,
    DeleteWordListRequest,
    ExportWordListRequest,
    ExportGraphRequest,
    AnalyzeWordListRequest
);

impl Decode for proto::EditWordListRequest {
    /// The words are counted first, because prost would turn 4 MiB of empty ones into 50 MB.
    fn decode(body: Bytes) -> Result<Self, Error> {
        for (number, name) in [(2, "remove"), (3, "add"), (9, "remove_spellings")] {
            at_most(limits::REQUEST_ITEMS, name, count_at(&body, &[number])?)?;
        }
        Ok(Message::decode(body)?)
    }

    fn memory(&self) -> usize {
        let fields = [&self.remove, &self.add, &self.remove_spellings];
        let words: usize = fields.iter().map(|words| size_of_val(&words[..])).sum();
        self.encoded_len() + words + size_of_val(&*self.rarities)
    }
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
