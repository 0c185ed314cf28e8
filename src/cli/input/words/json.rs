//! Reads words from JSON: an array, an object's keys, JSON Lines, or what `export` writes.
//!
//! Values stay unparsed slices of the text until they are needed, since a tree of a large file
//! would take many times its size.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;
use wordladder::proto::Rules;

use super::{
    Collector,
    flags::{Layout, RaritySource},
    header, line_at,
};
use crate::cli::input::{Fault, InputError, fault::Excerpt};

/// An object with more keys is a dictionary, not a record or a wrapper around a list.
const MAX_FIELDS: usize = 64;

/// A member of an object, or with an empty key, an element of an array.
type Member<'a> = (String, &'a RawValue);

pub fn read(text: &str, out: &mut Collector) -> Result<String, InputError> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let Some(first) = values.next().transpose().map_err(Fault::Json)? else {
        return Ok("an empty file".to_owned());
    };
    let locate = |value: &RawValue, fault: Fault| {
        fault.at(line_at(text, value.get().as_ptr().addr() - text.as_ptr().addr()))
    };
    let mut values = values.peekable();
    if values.peek().is_some() {
        for value in [Ok(first)].into_iter().chain(values) {
            let value = value.map_err(Fault::Json)?;
            entry(value, out).map_err(|fault| locate(value, fault))?;
        }
        return Ok("JSON Lines".to_owned());
    }

    let fields = fields(first);
    let field = |name| fields.iter().flatten().find(|(key, _)| key == name).map(|it| it.1);
    let keys_wanted = out.flags.layout == Some(Layout::Keys);
    if let (Some(rules), Some(words), Some(rarities)) =
        (field("rules"), field("words"), field("rarities"))
        && rules.get().starts_with('{')
        && !keys_wanted
    {
        exported(rules, words, rarities, out)?;
        return Ok("an exported list, with its rules and rarities".to_owned());
    }
    let (array, shape) = if is_array(first) {
        (first, "a JSON array".to_owned())
    } else if let Some(fields) = fields.as_ref().filter(|_| !keys_wanted)
        && let Some((key, array)) = wrapped(fields, out).map_err(|fault| locate(first, fault))?
    {
        (*array, format!("the JSON array {}", Excerpt::of(key)))
    } else {
        each_member(first, |(key, value)| {
            let frequency = match out.flags.wants_frequencies() {
                true => self::fields(value).map_or(Some(scalar(value)), |it| frequency(&it, out)),
                false => None,
            };
            out.push(&key, frequency.as_deref()).map(drop).map_err(|fault| locate(value, fault))
        })?;
        return Ok("the keys of a JSON object".to_owned());
    };
    each_member(array, |(_, value)| entry(value, out).map_err(|fault| locate(value, fault)))?;
    Ok(shape)
}

fn is_array(value: &RawValue) -> bool {
    value.get().starts_with('[')
}

/// The array inside a wrapper such as `{"name": "pets", "words": [...]}`.
fn wrapped<'a, 'b>(
    fields: &'a [Member<'b>],
    out: &Collector,
) -> Result<Option<&'a Member<'b>>, Fault> {
    let arrays: Vec<_> = fields.iter().filter(|(_, value)| is_array(value)).collect();
    let keys = || arrays.iter().map(|(key, _)| key.as_str());
    let named = out.flags.column.as_ref().and_then(|wanted| keys().position(|key| key == wanted));
    match (named.or_else(|| header::word_column(keys())), &arrays[..], &out.flags.column) {
        (Some(at), ..) => Ok(Some(arrays[at])),
        (None, [only], _) => Ok(Some(only)),
        (None, _, Some(wanted)) => Err(Fault::NoColumn(Excerpt::of(wanted))),
        (None, [(key, _), ..], None) => Err(Fault::JsonAmbiguous(Excerpt::of(key))),
        (None, [], None) => Ok(None),
    }
}

/// One element of a list: a string, or a record such as `{"word": "cat"}` or `["cat", 5]`.
fn entry(value: &RawValue, out: &mut Collector) -> Result<(), Fault> {
    let not_a_word = || Fault::JsonEntry(Excerpt::of(value.get()));
    let string = |value: &RawValue| serde_json::from_str::<String>(value.get()).ok();
    if let Some(word) = string(value) {
        return out.push(&word, None).map(drop);
    }
    if value.get() == "null" {
        return out.push("", None).map(drop);
    }
    let fields = fields(value).ok_or_else(not_a_word)?;
    let keys = || fields.iter().map(|(key, _)| key.as_str());
    let column = match &out.flags.column {
        Some(wanted) => header::named_column(keys(), wanted),
        None => header::word_column(keys()).or_else(|| only(&fields, |it| it.starts_with('"'))),
    };
    let word = column.and_then(|at| string(fields.get(at)?.1)).ok_or_else(not_a_word)?;
    let frequency = frequency(&fields, out);
    out.push(&word, frequency.as_deref()).map(drop)
}

fn frequency(fields: &[Member], out: &mut Collector) -> Option<String> {
    let keys = fields.iter().map(|(key, _)| key.as_str());
    let is_number = |value: &str| value.starts_with(|c: char| c.is_ascii_digit());
    let column = match out.flags.rarity_from.as_ref()? {
        RaritySource::Order => None,
        RaritySource::Frequency => {
            header::frequency_column(keys).or_else(|| only(fields, is_number))
        }
        RaritySource::Column(wanted) => header::named_column(keys, wanted),
    };
    let (key, value) = fields.get(column?)?;
    out.ranked = header::names_ranks(key);
    Some(scalar(value))
}

fn scalar(value: &RawValue) -> String {
    value.get().trim_matches('"').to_owned()
}

/// The position of the one value that passes `test`.
fn only(fields: &[Member], test: impl Fn(&str) -> bool) -> Option<usize> {
    let mut passing = (0..fields.len()).filter(|&at| test(fields[at].1.get()));
    passing.next().filter(|_| passing.next().is_none())
}

/// A rule of a later release is refused, since dropping it would change the list.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExportedRules {
    add_or_drop_letter: bool,
    anagram: bool,
    keep_case: bool,
    strip_accents: bool,
}

fn exported(
    rules: &RawValue,
    words: &RawValue,
    rarities: &RawValue,
    out: &mut Collector,
) -> Result<(), InputError> {
    let damaged = |error: serde_json::Error| Fault::Export(error.to_string());
    let uneven = || Fault::Export("it needs one rarity for each word".to_owned());
    let ExportedRules { add_or_drop_letter, anagram, keep_case, strip_accents } =
        serde_json::from_str(rules.get()).map_err(damaged)?;
    out.list.rules = Rules { add_or_drop_letter, anagram, keep_case, strip_accents };
    out.exported = true;
    let mut rarities =
        serde_json::from_str::<Vec<u32>>(rarities.get()).map_err(damaged)?.into_iter();
    each_member(words, |(_, word)| {
        let rarity = rarities.next().ok_or_else(uneven)?;
        if out.push(&serde_json::from_str::<String>(word.get()).map_err(damaged)?, None)? {
            out.list.rarities.push(rarity);
        }
        Ok(())
    })?;
    rarities.next().map_or(Ok(()), |_| Err(uneven().into()))
}

/// The members of a small object or array.
fn fields(value: &RawValue) -> Option<Vec<Member<'_>>> {
    let mut fields = Vec::new();
    let all = each_member(value, |member| {
        fields.push(member);
        if fields.len() > MAX_FIELDS { Err(Fault::TooLarge("64 fields").into()) } else { Ok(()) }
    });
    all.is_ok().then_some(fields)
}

fn each_member<'a>(
    container: &'a RawValue,
    mut visit: impl FnMut(Member<'a>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let mut refusal = None;
    let members = Members(|member| visit(member).map_err(|error| refusal = Some(error)).is_ok());
    let walked = container.deserialize_any(members);
    refusal.map_or_else(|| walked.map_err(|error| Fault::Json(error).into()), Err)
}

/// Hands over each member until the closure returns false.
struct Members<F>(F);

impl<'a, F: FnMut(Member<'a>) -> bool> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut array: A) -> Result<(), A::Error> {
        while array.next_element()?.is_some_and(|value| self.0((String::new(), value))) {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<(), A::Error> {
        while object.next_entry()?.is_some_and(&mut self.0) {}
        Ok(())
    }
}
