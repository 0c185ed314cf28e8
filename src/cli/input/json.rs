//! Takes JSON apart one level at a time. Values stay slices of the text until they are needed, since
//! a tree of a large file would take many times its size.

use std::{borrow::Cow, fmt};

use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Strings;
use super::columns::{Columns, MAX_COLUMNS};
use super::message::{Message, Result, excerpt, refuse};

/// This is above the 20 million words of the largest list.
const MAX_MEMBERS: usize = 30_000_000;

pub fn is_json(line: &str) -> bool {
    line.starts_with(['{', '['])
}

/// The text of a value, if it is a string.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok() } else { Some(inner.into()) }
}

/// A value as the cell of a table would hold it.
pub fn cell(json: &str) -> Cow<'_, str> {
    string(json).unwrap_or(if json == "null" { "" } else { json }.into())
}

/// The text of a value that must be a word. A null is an empty one.
pub fn word(json: &str) -> Result<Cow<'_, str>> {
    match string(json) {
        None if json != "null" => refuse!("{} is not a word", excerpt(json)),
        word => Ok(word.unwrap_or_default()),
    }
}

impl From<serde_json::Error> for Message {
    fn from(error: serde_json::Error) -> Self {
        Self::new(format!("this is not valid JSON ({error})"), &[])
    }
}

/// An object, or an array, which has no keys. The keys and the values are still JSON.
#[derive(Default)]
pub struct Record<'a> {
    pub keys: Vec<&'a str>,
    pub values: Vec<&'a str>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let record = parser.deserialize_any(Self::default())?;
        Ok(parser.end().map(|()| record)?)
    }

    /// The columns hold only the start of each value, since one may be a whole list.
    pub fn columns(&self) -> Columns {
        let start = |json: &&str| String::from_iter(cell(json).chars().take(1024));
        let cells = |all: &[&str]| all.iter().take(MAX_COLUMNS).map(start).collect();
        Columns { names: cells(&self.keys), first_values: cells(&self.values) }
    }

    pub fn fill(&self, cells: &mut Strings) {
        cells.clear();
        self.values.iter().take(MAX_COLUMNS).for_each(|value| cells.push_field(&cell(value)));
    }

    /// Whether what was picked from the `columns` of an earlier record holds for this one.
    pub fn has_shape_of(&self, columns: &Columns) -> bool {
        let names = self.keys.iter().map(|key| key.trim_matches('"'));
        self.values.len() == columns.len() && columns.len() > 0 && names.eq(&columns.names)
    }

    /// The positions of the values that start with one of `characters`.
    pub fn starting_with(&self, characters: &str) -> Vec<usize> {
        let starts = |&at: &usize| self.values[at].starts_with(|c| characters.contains(c));
        (0..self.values.len().min(MAX_COLUMNS)).filter(starts).collect()
    }

    fn push<E: Error>(&mut self, value: &'a RawValue) -> Result<(), E> {
        self.values.push(value.get());
        if self.values.len() > MAX_MEMBERS { Err(E::custom("too many values")) } else { Ok(()) }
    }
}

impl<'a> Visitor<'a> for Record<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut array: A) -> Result<Self, A::Error> {
        while let Some(value) = array.next_element()? {
            self.push(value)?;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = object.next_entry::<&RawValue, _>()? {
            self.keys.push(key.get());
            self.push(value)?;
        }
        Ok(self)
    }
}
