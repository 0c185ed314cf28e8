//! Steps through a protobuf message's fields without decoding them.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::error::Error;

pub struct Field<'a> {
    pub number: u32,
    /// The content of a string, a message or a packed list.
    pub payload: Option<&'a [u8]>,
    /// Key and all.
    pub whole: &'a [u8],
}

/// Takes the first field off a message that is not empty.
#[inline]
pub fn take_field<'a>(rest: &mut &'a [u8]) -> Result<Field<'a>, Error> {
    let start = *rest;
    let (number, wire_type) = decode_key(rest)?;
    let payload = if wire_type == WireType::LengthDelimited {
        let len = usize::try_from(decode_varint(rest)?).unwrap_or(usize::MAX);
        Some(
            rest.split_off(..len)
                .ok_or_else(|| Error::BadMessage(format!("field {number} is cut short")))?,
        )
    } else {
        skip_field(wire_type, number, rest, DecodeContext::default())?;
        None
    };
    Ok(Field { number, payload, whole: &start[..start.len() - rest.len()] })
}

/// How many fields there are at the end of a path of field numbers.
pub fn count_at(mut message: &[u8], path: &[u32]) -> Result<usize, Error> {
    let Some((&number, deeper)) = path.split_first() else { return Ok(1) };
    let mut count = 0;
    while !message.is_empty() {
        let field = take_field(&mut message)?;
        if let Some(payload) = field.payload.filter(|_| field.number == number) {
            count += count_at(payload, deeper)?;
        }
    }
    Ok(count)
}

/// The text of a string field, named by `what` if it is not one.
#[inline]
pub fn text(payload: Option<&[u8]>, what: impl Fn() -> String) -> Result<&str, Error> {
    let text = payload.and_then(|bytes| str::from_utf8(bytes).ok());
    text.ok_or_else(|| Error::BadMessage(format!("{} is not UTF-8 text", what())))
}
