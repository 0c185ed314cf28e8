//! Reads words from JSON: an array of words or of records, a flat object's keys, an object around
//! one array, JSON Lines, or what `export` writes.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use wordladder::proto::{Alphabet, Rules};

use super::{Collector, flags::Layout};
use crate::cli::input::columns::{WORDS, only};
use crate::cli::input::json::{Record, cell, is_json, string};
use crate::cli::input::lines::{is_comment, trim};
use crate::cli::input::message::{Advice, Message, Result, excerpt, refuse};
use crate::cli::input::numbers::is_number;

/// An object with more keys is a dictionary, not a record or a wrapper around a list.
const MAX_FIELDS: usize = 64;
const DIGITS: &str = "-0123456789";

pub fn read(text: &str, out: &mut Collector) -> Result<String> {
    let mut json = String::with_capacity(text.len() + 1);
    for line in text.lines().map(trim) {
        match is_comment(line) {
            true => out.dropped.add("comment line", line),
            false => json.push_str(line),
        }
        json.push('\n');
    }
    let entries = |mut values: &mut dyn Iterator<Item = Result<&str>>, out: &mut Collector| {
        (&mut values).try_for_each(|value| {
            let (value, start) = (value?, json.as_ptr().addr());
            let line = || json[..value.as_ptr().addr() - start].matches('\n').count() as u64 + 1;
            entry(value, out).map_err(|refusal| refusal.on_line(line()))
        })
    };
    let values = || serde_json::Deserializer::from_str(&json).into_iter::<&RawValue>();
    if values().nth(1).is_some() {
        entries(&mut values().map(|value| Ok(value?.get())), out)?;
        return Ok("JSON Lines".to_owned());
    }
    let top = Record::parse(&json)?;
    if top.keys.is_empty() {
        entries(&mut top.values.into_iter().map(Ok), out)?;
        return Ok("a JSON array".to_owned());
    }
    let keys = top.columns();
    let member = |name: &str| keys.names.iter().position(|key| key == name);
    let is_array = |&at: &usize| top.values[at].starts_with('[');
    let flagged = out.flags.column.as_deref().and_then(member);
    let wrapped = flagged.or(keys.find(WORDS)).or(only(&top.starting_with("[{")));
    if keys.len() <= MAX_FIELDS && out.flags.layout != Some(Layout::Keys) {
        if member("rules").is_some() && member("rarities").is_some_and(|it| is_array(&it)) {
            return exported(&json, out).map(|()| "an exported list, with its rules".to_owned());
        } else if let Some(at) = wrapped.filter(is_array) {
            // A flag that names the array names no key of its records.
            out.flags.column.take_if(|_| flagged.is_some());
            entries(&mut Record::parse(top.values[at])?.values.into_iter().map(Ok), out)?;
            return Ok(format!("the JSON array {}", excerpt(&keys.names[at])));
        } else if flagged.is_some() {
            return entry(json.trim(), out).map(|()| "one JSON record".to_owned());
        }
    }
    // The keys are surely the words if the values are all numbers, or all definitions.
    let [strings, arrays, objects, others] =
        ["\"", "[", "{", "-0123456789tf"].map(|it| top.starting_with(it).len());
    let are_alike = [strings, arrays, objects, others].iter().filter(|&&it| it > 0).count() <= 1;
    let are_prose = keys.first_values.iter().filter(|it| it.contains(' ')).count() * 2 >= strings;
    let is_sure =
        are_alike && are_prose && arrays + objects == 0 && !keys.names.iter().all(is_number);
    if !(is_sure && (out.flags.column.is_none() || out.flags.shares_column)
        || out.flags.layout.is_some())
    {
        let text = format!("no key surely holds the words, which `jq` can pick out; {keys}");
        return Err(Message::new(
            text,
            &[Advice::Column, Advice::Keys][..1 + usize::from(are_alike)],
        ));
    }
    for (key, &(mut value)) in top.keys.iter().zip(&top.values) {
        if out.flags.wants_frequencies() && is_json(value) {
            let record = Record::parse(value)?;
            let frequency =
                out.frequency_column(&record.columns(), &record.starting_with(DIGITS))?;
            value = frequency.map_or("", |at| record.values[at]);
        }
        out.offer(&cell(key), Some(&cell(value)))?;
    }
    Ok("the keys of a JSON object".to_owned())
}

/// Reads one element of a list: a string, or a record such as `{"word": "cat"}` or `["cat", 5]`.
fn entry(value: &str, out: &mut Collector) -> Result<()> {
    let word = |value| match string(value) {
        None if value != "null" => refuse!("{} is not a word", excerpt(value)),
        word => Ok(word.unwrap_or_default()),
    };
    if !is_json(value) {
        return out.offer(&word(value)?, None).map(drop);
    }
    let record = Record::parse(value)?;
    let (columns, text) = (record.columns(), |at: usize| cell(record.values[at]));
    let column = match &out.flags.column {
        Some(wanted) => Some(columns.get(wanted)?),
        None if record.keys.is_empty() => only(&record.starting_with("\"")),
        None => columns.find(WORDS),
    };
    let Some(column) = column else { refuse!([Column], "no key surely holds the word; {columns}") };
    let frequency = out.frequency_column(&columns, &record.starting_with(DIGITS))?;
    if out.offer(&word(record.values[column])?, frequency.map(text).as_deref())? {
        for name in &out.flags.keep_columns {
            // The first record must have the key, and a later one may leave it out.
            let kept = columns.get(name).map(text);
            out.list.kept.push_field(&if out.list.words.len() == 1 {
                kept?
            } else {
                kept.unwrap_or_default()
            });
        }
    }
    Ok(())
}

/// A rule of a later release is refused, since dropping it would change the list. The alphabet is
/// among the rules so that releases without alphabets refuse it too.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExportedRules {
    add_or_drop_letter: bool,
    anagram: bool,
    keep_case: bool,
    strip_accents: bool,
    #[serde(with = "ExportedAlphabet")]
    alphabet: Alphabet,
}

#[derive(Deserialize)]
#[serde(remote = "Alphabet", default = "Alphabet::default", deny_unknown_fields)]
struct ExportedAlphabet {
    letters: Vec<String>,
    folds: BTreeMap<String, String>,
    turkic_case: bool,
    separator: String,
}

#[derive(Deserialize)]
struct ExportedList {
    rules: ExportedRules,
    words: Vec<Box<str>>,
    rarities: Vec<u32>,
    /// This is where the contract has it, so a file made by hand may too.
    alphabet: Option<IgnoredAny>,
}

fn exported(json: &str, out: &mut Collector) -> Result<()> {
    let list = serde_json::from_str(json);
    let ExportedList { rules, words, rarities, alphabet } =
        list.map_err(|it| Message::new(format!("this exported list is damaged: {it}"), &[]))?;
    if words.len() != rarities.len() || alphabet.is_some() {
        refuse!("an exported list has one rarity for each word, and its alphabet inside its rules");
    }
    let ExportedRules { add_or_drop_letter, anagram, keep_case, strip_accents, alphabet } = rules;
    out.set_rules(Rules { add_or_drop_letter, anagram, keep_case, strip_accents }, alphabet)?;
    out.exported = true;
    for (word, rarity) in words.iter().zip(rarities) {
        if out.offer(word, None)? {
            out.list.rarities.push(rarity);
        }
    }
    Ok(())
}
