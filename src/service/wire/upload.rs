//! `RegisterWordListRequest`.

use bytes::Bytes;
use prost::Message;

use super::{
    Decode,
    fields::{count_at, take_field, text, without},
    rules::check_alphabet_size,
};
use crate::{error::Error, proto::RegisterWordListRequest};

const WORDS: u32 = 4;
const ALPHABET: u32 = 7;

/// One message of an upload, whose words stay in its buffer.
pub struct UploadPart {
    /// Every field but `words`.
    pub fields: RegisterWordListRequest,
    pub word_count: usize,
    body: Bytes,
}

impl UploadPart {
    /// Each is checked to be text only as it is read.
    pub fn words(&self) -> impl Iterator<Item = Result<&str, Error>> {
        let mut rest = &self.body[..];
        let fields =
            std::iter::from_fn(move || (!rest.is_empty()).then(|| take_field(&mut rest).ok())?);
        let words = fields.filter(|field| field.number == WORDS).enumerate();
        words
            .map(|(at, field)| text(field.payload, || format!("word {at} of a part of the upload")))
    }
}

impl Decode for UploadPart {
    fn memory(&self) -> usize {
        self.body.len() + size_of_val(&*self.fields.rarities)
    }

    fn decode(body: Bytes) -> Result<Self, Error> {
        let (word_count, others) = (count_at(&body, &[WORDS])?, without(&body, &[&[WORDS]])?);
        check_alphabet_size(&others, &[ALPHABET])?;
        Ok(Self { fields: RegisterWordListRequest::decode(&others[..])?, word_count, body })
    }
}
