//! Reads and writes protobuf fields one at a time, which prost has no public API for.

use bytes::{BufMut, Bytes};

use crate::{
    engine::word::{RawWords, Span},
    error::Error,
    limits::{self, at_most},
};

// The wire types, which are the low three bits of a field's key.
pub const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
pub const DELIMITED: u8 = 2;
const GROUP_START: u8 = 3;
const GROUP_END: u8 = 4;
const FIXED_32: u8 = 5;

/// Groups may nest as deep as prost lets them.
const MAX_DEPTH: u32 = 100;

/// The field numbers that lead from a request to a field in it, through any messages between.
pub type Path = &'static [u32];

/// One field of a message, still encoded.
pub struct Field<'a> {
    pub number: u32,
    /// The content of a string, a message or a packed list.
    pub payload: Option<&'a [u8]>,
    /// The whole field, with its key.
    pub encoded: &'a [u8],
}

/// Takes the first field off a message that is not empty.
#[inline(always)]
pub fn take_field<'a>(rest: &mut &'a [u8]) -> Result<Field<'a>, Error> {
    // Nearly every field is a short word, whose key and length are a byte each.
    if let [key @ 8..0x80, len @ ..0x80, ..] = **rest
        && key & 7 == DELIMITED
        && let Some(encoded) = rest.split_off(..2 + usize::from(len))
    {
        return Ok(Field { number: u32::from(key >> 3), payload: Some(&encoded[2..]), encoded });
    }
    take_nested_field(rest, 0).ok_or_else(|| Error::BadMessage("a field is malformed".to_owned()))
}

fn take_nested_field<'a>(rest: &mut &'a [u8], depth: u32) -> Option<Field<'a>> {
    let start = *rest;
    let key = u32::try_from(take_varint(rest)?).ok().filter(|key| key >> 3 > 0)?;
    let mut payload = None;
    match key as u8 & 7 {
        DELIMITED => {
            let len = take_varint(rest)?.try_into().ok()?;
            payload = Some(rest.split_off(..len)?);
        }
        VARINT => _ = take_varint(rest)?,
        FIXED_64 => _ = rest.split_off(..8)?,
        FIXED_32 => _ = rest.split_off(..4)?,
        GROUP_START if depth < MAX_DEPTH => skip_group(rest, key, depth + 1)?,
        _ => return None,
    }
    Some(Field { number: key >> 3, payload, encoded: &start[..start.len() - rest.len()] })
}

#[cold]
fn skip_group(rest: &mut &[u8], start_key: u32, depth: u32) -> Option<()> {
    let end_key = u64::from(start_key & !7 | u32::from(GROUP_END));
    while take_varint(&mut &**rest)? != end_key {
        take_nested_field(rest, depth)?;
    }
    take_varint(rest).map(drop)
}

#[inline]
pub fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        // The tenth byte has room for one bit.
        let byte = rest.split_off_first().filter(|&&byte| shift < 63 || byte < 2)?;
        value |= u64::from(byte & 0x7F) << shift;
        if *byte < 0x80 {
            break;
        }
    }
    Some(value)
}

/// Calls `visit` with the payload of each field at `path`.
pub fn for_each_at<'a>(
    mut message: &'a [u8],
    path: &[u32],
    visit: &mut impl FnMut(Option<&'a [u8]>) -> Result<(), Error>,
) -> Result<(), Error> {
    while !message.is_empty() {
        let field = take_field(&mut message)?;
        match (path, field.payload) {
            ([number], payload) if *number == field.number => visit(payload)?,
            ([number, deeper @ ..], Some(payload)) if *number == field.number => {
                for_each_at(payload, deeper, visit)?
            }
            _ => {}
        }
    }
    Ok(())
}

/// The number of fields at `path`.
pub fn count_at(message: &[u8], path: &[u32]) -> Result<usize, Error> {
    let mut count = 0;
    for_each_at(message, path, &mut |_| {
        count += 1;
        Ok(())
    })?;
    Ok(count)
}

/// A message, if all of it is UTF-8. Most are, since short fields have ASCII keys and lengths. One
/// check of the whole is far quicker than one for each word.
#[derive(Clone, Copy)]
pub struct WholeText<'a>(Option<&'a str>);

impl<'a> WholeText<'a> {
    pub fn of(message: &'a [u8]) -> Self {
        Self(simdutf8::basic::from_utf8(message).ok())
    }

    /// Whether `part` of the message is known to be UTF-8, because it cuts no character.
    #[inline]
    pub fn covers(self, part: &[u8]) -> bool {
        self.0.is_some_and(|whole| {
            let start = Span::of(part, whole.as_bytes()).start as usize;
            whole.get(start..start + part.len()).is_some()
        })
    }
}

/// The repeated string field at `path`, which errors call `name`.
pub fn words_at(message: &Bytes, path: Path, name: &'static str) -> Result<RawWords, Error> {
    let (mut spans, whole) = (Vec::new(), WholeText::of(message));
    for_each_at(message, path, &mut |payload| {
        if spans.len() == limits::REQUEST_ITEMS {
            at_most(limits::REQUEST_ITEMS, name, count_at(message, path)?)?;
        }
        let word = match payload {
            Some(word) if whole.covers(word) => word,
            _ => text(payload, || format!("{name}[{}]", spans.len()))?.as_bytes(),
        };
        spans.push(Span::of(word, message));
        Ok(())
    })?;
    Ok(RawWords { buffer: message.clone(), spans })
}

/// A copy of a message without the fields at any of `paths`.
pub fn without(mut message: &[u8], paths: &[Path]) -> Result<Vec<u8>, Error> {
    let mut kept = Vec::new();
    while !message.is_empty() {
        let field = take_field(&mut message)?;
        match (paths.iter().find(|path| path.first() == Some(&field.number)), field.payload) {
            (Some([_]), _) => {}
            (Some([_, deeper @ ..]), Some(payload)) => put_bytes(
                (field.number as u8) << 3 | DELIMITED,
                &without(payload, &[deeper])?,
                &mut kept,
            ),
            _ => kept.extend_from_slice(field.encoded),
        }
    }
    Ok(kept)
}

/// The text of a string field, named by `what` if it is not one.
#[inline]
pub fn text(payload: Option<&[u8]>, what: impl Fn() -> String) -> Result<&str, Error> {
    let text = payload.and_then(|bytes| str::from_utf8(bytes).ok());
    text.ok_or_else(|| Error::BadMessage(format!("{} is not UTF-8 text", what())))
}

#[inline]
pub fn put_varint(mut value: u64, out: &mut impl BufMut) {
    while value >= 0x80 {
        out.put_u8(value as u8 | 0x80);
        value >>= 7;
    }
    out.put_u8(value as u8);
}

/// Writes a number field, or the key and the length of a delimited one.
pub fn put_number(key: u8, value: u64, out: &mut impl BufMut) {
    out.put_u8(key);
    put_varint(value, out);
}

pub fn put_bytes(key: u8, payload: &[u8], out: &mut impl BufMut) {
    put_number(key, payload.len() as u64, out);
    out.put_slice(payload);
}

/// The size of what [`put_number`] writes.
#[inline]
pub fn number_len(value: u64) -> usize {
    if value < 0x80 { 2 } else { 2 + value.ilog2() as usize / 7 }
}

/// The size of what [`put_bytes`] writes.
#[inline]
pub fn bytes_len(payload: usize) -> usize {
    number_len(payload as u64) + payload
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_may_not_borrow_the_end_of_its_last_character_from_the_next_key() {
        let message = Bytes::from_static(b"\x0A\x02a\xC3\xA8\x01\x00");
        assert!(str::from_utf8(&message).is_ok());
        assert!(matches!(words_at(&message, &[1], "words"), Err(Error::BadMessage(_))));
    }
}
