//! Encodes JSON as protobuf while it is parsed.
//!
//! A value is refused at its first byte if its field has no place for it, so nesting goes no
//! deeper than the contract's messages do.

use std::fmt;

use prost_reflect::{Kind, MessageDescriptor};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{
    error::{Error, excerpt},
    limits::{self, LimitExceeded, at_most},
    service::wire::fields::{DELIMITED, VARINT, put_varint},
};

/// A JSON number with a point or an exponent is read as an `f64`, which is exact below this.
const MAX_EXACT_FLOAT: f64 = (1u64 << 53) as f64;

/// Encodes `json` as a `message`. An error names the field at fault.
pub fn to_protobuf(json: &[u8], message: MessageDescriptor) -> Result<Vec<u8>, Error> {
    // Windows editors start a file with a byte order mark, and `curl -d @FILE` sends it.
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let mut parser = serde_json::Deserializer::from_slice(json);
    let mut out =
        Output { bytes: Vec::with_capacity(json.len()), fault: String::new(), too_long: None };
    let kind = Kind::Message(message);
    let request = Value { place: Place::Request, number: 0, kind: &kind, out: &mut out };
    match request.deserialize(&mut parser).and_then(|()| parser.end()) {
        Ok(()) => Ok(out.bytes),
        Err(error) => {
            let field = out.fault.strip_prefix('.').unwrap_or("the request's JSON");
            Err(match out.too_long {
                Some(limit) => limit.named(format!("{field}, as far as it was read")).into(),
                None => Error::BadBody(format!("{field}: {error}")),
            })
        }
    }
}

struct Output {
    bytes: Vec<u8>,
    /// The path to a bad value, such as `.queries[2].end`, which grows as its error returns.
    fault: String,
    /// Set if the fault is an array that is over the limit. The rest of it is not parsed.
    too_long: Option<LimitExceeded>,
}

impl Output {
    fn key(&mut self, number: u32, wire_type: u8) {
        put_varint(u64::from(number) << 3 | u64::from(wire_type), &mut self.bytes);
    }

    fn integer(&mut self, number: u32, value: u64) {
        self.key(number, VARINT);
        put_varint(value, &mut self.bytes);
    }

    fn text(&mut self, number: u32, text: &str) {
        self.key(number, DELIMITED);
        put_varint(text.len() as u64, &mut self.bytes);
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// Writes a field that holds a message, whose length is known only once `fill` has written it.
    fn message<E>(
        &mut self,
        number: u32,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.key(number, DELIMITED);
        let start = self.bytes.len();
        fill(self)?;
        let end = self.bytes.len();
        put_varint((end - start) as u64, &mut self.bytes);
        let length_bytes = self.bytes.len() - end;
        self.bytes[start..].rotate_right(length_bytes);
        Ok(())
    }

    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        message: &MessageDescriptor,
        mut object: A,
    ) -> Result<(), A::Error> {
        let mut seen = Vec::new();
        while let Some(name) = object.next_key::<String>()? {
            let field = message.get_field_by_json_name(&name);
            let Some(field) = field.or_else(|| message.get_field_by_name(&name)) else {
                let known = message.fields().map(|field| field.json_name().to_owned());
                return Err(unknown("field", &name, known));
            };
            let (number, kind) = (field.number(), field.kind());
            if seen.contains(&number) {
                return Err(de::Error::custom(format!("the field {name:?} is given twice")));
            }
            seen.push(number);
            let place = if field.is_list() { Place::List } else { Place::Field };
            object
                .next_value_seed(Value { place, number, kind: &kind, out: self })
                .inspect_err(|_| self.fault.insert_str(0, &format!(".{name}")))?;
        }
        Ok(())
    }
}

fn unknown<E: de::Error>(what: &str, name: &str, known: impl Iterator<Item = String>) -> E {
    let known = known.collect::<Vec<_>>().join(", ");
    E::custom(format!("unknown {what} {:?} (known: {known})", excerpt(name)))
}

/// Where a JSON value stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The whole body, which is encoded with no key or length.
    Request,
    /// A field that is not repeated, or is a map.
    Field,
    /// A repeated field, whose value is an array of `Item`s.
    List,
    /// An element of an array, or a value in a map. Unlike a field, it may not be null.
    Item,
}

/// What the next JSON value must be, and the field that it is encoded as.
struct Value<'a> {
    place: Place,
    number: u32,
    kind: &'a Kind,
    out: &'a mut Output,
}

impl Value<'_> {
    /// The kind that this value must have, unless it must be an array.
    fn single(&self) -> Option<&Kind> {
        (self.place != Place::List).then_some(self.kind)
    }

    /// serde's own message would quote the value, which can be megabytes long.
    fn mismatch<E: de::Error>(&self) -> E {
        E::custom(format!("expected {}", self as &dyn de::Expected))
    }

    fn integer<E: de::Error>(self, value: i128) -> Result<(), E> {
        match self.single() {
            Some(Kind::Uint32) if u32::try_from(value).is_ok() => {}
            Some(Kind::Uint64) if u64::try_from(value).is_ok() => {}
            Some(Kind::Enum(_)) if i32::try_from(value).is_ok() => {}
            _ => return Err(self.mismatch()),
        }
        self.out.integer(self.number, value as u64);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.single() {
            None => "an array",
            Some(Kind::Message(_)) => "an object",
            Some(Kind::String) => "a string",
            Some(Kind::Bool) => "true or false",
            Some(Kind::Enum(_)) => "the name or number of an enum value",
            Some(Kind::Uint32) => "a whole number from 0 to 2^32 - 1",
            Some(Kind::Uint64) => "a whole number from 0 to 2^64 - 1",
            Some(_) => "nothing, as this kind of field has no JSON form here",
        })
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        if matches!(self.place, Place::Field | Place::List) { Ok(()) } else { Err(self.mismatch()) }
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        let Some(Kind::Bool) = self.single() else { return Err(self.mismatch()) };
        self.out.integer(self.number, value.into());
        Ok(())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.integer(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.integer(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        let is_whole = value.fract() == 0.0 && value.abs() < MAX_EXACT_FLOAT;
        if is_whole { self.integer(value as i128) } else { Err(self.mismatch()) }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        match self.single() {
            Some(Kind::String) => {
                self.out.text(self.number, text);
                Ok(())
            }
            Some(Kind::Enum(values)) => match values.get_value_by_name(text) {
                Some(value) => self.integer(value.number().into()),
                None => Err(unknown("value", text, values.values().map(|v| v.name().to_owned()))),
            },
            // A number may be quoted, as JavaScript must do with a large one.
            _ => match (text.parse(), text.parse()) {
                (Ok(integer), _) => self.integer(integer),
                (_, Ok(float)) => self.visit_f64(float),
                _ => Err(self.mismatch()),
            },
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        let Self { place: Place::List, number, kind, out } = self else {
            return Err(self.mismatch());
        };
        for index in 0.. {
            let item = array
                .next_element_seed(Value { place: Place::Item, number, kind, out })
                .inspect_err(|_| out.fault.insert_str(0, &format!("[{index}]")))?;
            if item.is_none() {
                break;
            } else if let Err(limit) = at_most(limits::REQUEST_ITEMS, "items", index + 1) {
                out.too_long = Some(limit);
                return Err(de::Error::custom("too long"));
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        match (self.place, self.kind) {
            (Place::Request, Kind::Message(message)) => self.out.fields(message, object),
            // On the wire, a map is a repeated message whose fields 1 and 2 are a key and a value.
            (Place::Field, Kind::Message(entry)) if entry.is_map_entry() => {
                let kind = &entry.map_entry_value_field().kind();
                while let Some(key) = object.next_key::<String>()? {
                    self.out.message(self.number, |out| {
                        out.text(1, &key);
                        object.next_value_seed(Value { place: Place::Item, number: 2, kind, out })
                    })?;
                }
                Ok(())
            }
            (Place::Field | Place::Item, Kind::Message(message)) => {
                self.out.message(self.number, |out| out.fields(message, object))
            }
            _ => Err(self.mismatch()),
        }
    }
}
