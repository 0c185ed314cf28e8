//! Reads words from JSON: an array of words or of records, a flat object's keys, an object around
//! one array, JSON Lines, or what `export` writes.

use serde_json::{Map, Value, from_value, value::RawValue};

use super::{Collector, collector::Picked, flags::Layout};
use crate::cli::input::columns::{Columns, WORDS, is_known, only};
use crate::cli::input::json::{Record, cell, is_json, word};
use crate::cli::input::message::{Advice, Message, Result, excerpt, refuse};
use crate::cli::input::{Strings, numbers::is_number};

/// An object with more keys is a dictionary, not a record or a wrapper around a list.
const MAX_FIELDS: usize = 64;

pub fn read(json: &str, out: &mut Collector) -> Result<String> {
    let values = || serde_json::Deserializer::from_str(json).into_iter::<&RawValue>();
    if values().nth(1).is_some() {
        entries(values().map(|value| Ok(value?.get())), json, out)?;
        return Ok("JSON Lines".to_owned());
    }
    let top = Record::parse(json)?;
    if top.keys.is_empty() {
        entries(top.values.into_iter().map(Ok), json, out)?;
        return Ok("a JSON array".to_owned());
    }
    let keys = top.columns();
    let member = |name: &str| keys.names.iter().position(|key| key == name);
    let is_array = |&at: &usize| top.values[at].starts_with('[');
    let flagged = out.flags.column.as_deref().and_then(member);
    let wrapped = flagged.or(keys.find(WORDS)).or(only(&top.starting_with("[{")));
    if keys.len() <= MAX_FIELDS && out.flags.layout != Some(Layout::Keys) {
        if let [Some(rules), Some(words), Some(rarities)] =
            ["rules", "words", "rarities"].map(member)
        {
            if member("alphabet").is_some() {
                refuse!("an exported list has its alphabet inside its rules");
            }
            exported([rules, words, rarities].map(|at| top.values[at]), out)?;
            return Ok("an exported list, with its rules".to_owned());
        } else if let Some(at) = wrapped.filter(is_array) {
            // A flag that names the array names no key of its records.
            out.flags.column.take_if(|_| flagged.is_some());
            entries(Record::parse(top.values[at])?.values.into_iter().map(Ok), json, out)?;
            return Ok(format!("the JSON array {}", excerpt(&keys.names[at])));
        }
    }
    read_keys(&top, &keys, out).map(|()| "the keys of a JSON object".to_owned())
}

/// The keys are surely the words if the values are all numbers, or if they are all definitions and
/// too many for the fields of a record such as `{"answers": "cold cord"}`.
fn read_keys(top: &Record, keys: &Columns, out: &mut Collector) -> Result<()> {
    let counts = ["\"", "[", "{", "-0123456789tf"].map(|it| top.starting_with(it).len());
    let [strings, arrays, objects, _] = counts;
    let are_alike = counts.iter().filter(|&&count| count > 0).count() <= 1;
    let are_prose = keys.first_values.iter().filter(|it| it.contains(' ')).count() * 2 >= strings;
    let are_definitions = are_prose && keys.len() > MAX_FIELDS;
    let is_flat = are_alike && arrays + objects == 0 && (strings == 0 || are_definitions);
    let has_column = out.flags.column.is_some() && !out.flags.shares_column;
    if out.flags.layout.is_none() && (!is_flat || has_column || keys.names.iter().all(is_number)) {
        let text = format!("no key surely holds the words, which `jq` can pick out; {keys}");
        let refusal = Message::new(text, &[]).advise(Advice::Column, arrays > 0);
        return Err(refusal.advise(Advice::Keys, are_alike && !keys.names.iter().all(is_known)));
    }
    for (key, value) in top.keys.iter().zip(&top.values) {
        out.has_json_numbers |= is_number(value);
        out.offer(&cell(key), &cell(value))?;
    }
    Ok(())
}

/// Reads slices of `json` that are strings, or records such as `{"word": "cat"}` or `["cat", 5]`.
fn entries<'a>(
    values: impl IntoIterator<Item = Result<&'a str>>,
    json: &str,
    out: &mut Collector,
) -> Result<()> {
    let (mut columns, mut picked, mut cells) = <(Columns, Picked, Strings)>::default();
    let mut read = |value| {
        if !is_json(value) {
            return out.offer(&word(value)?, "").map(drop);
        }
        let record = Record::parse(value)?;
        // Where the last record's frequency was null, this one's may show its column.
        let lacks_frequency = out.flags.wants_frequencies() && picked.frequency.is_none();
        if !record.has_shape_of(&columns) || lacks_frequency {
            columns = record.columns();
            let column = match &out.flags.column {
                Some(wanted) => Some(columns.get(wanted)?),
                None if record.keys.is_empty() => only(&record.starting_with("\"")),
                None => columns.find(WORDS),
            };
            let Some(at) = column else { refuse!([Column], "no key surely has words; {columns}") };
            picked = out.pick(&columns, at, &record.starting_with("-0123456789"))?;
        }
        record.fill(&mut cells);
        out.has_json_numbers |= picked.frequency.is_some_and(|at| is_number(record.values[at]));
        out.push_row(&word(record.values[picked.word])?, &cells, &picked)
    };
    values.into_iter().try_for_each(|value| {
        let value = value?;
        let before = &json[..value.as_ptr().addr() - json.as_ptr().addr()];
        read(value).map_err(|refusal| refusal.on_line(before.matches('\n').count() as u64 + 1))
    })
}

/// A rule of a later release is refused, since dropping it would change the list. The alphabet is
/// among the rules so that releases without alphabets refuse it too.
fn exported([rules, words, rarities]: [&str; 3], out: &mut Collector) -> Result<()> {
    let damaged = |error| Message::new(format!("this exported list is damaged: {error}"), &[]);
    let mut rules: Map<String, Value> = serde_json::from_str(rules).map_err(damaged)?;
    let alphabet = from_value(rules.remove("alphabet").unwrap_or(Map::new().into()));
    out.set_rules(from_value(rules.into()).map_err(damaged)?, alphabet.map_err(damaged)?)?;
    out.exported = true;
    let (words, rarities) = (Record::parse(words)?.values, Record::parse(rarities)?.values);
    if words.len() != rarities.len() {
        refuse!("an exported list has one rarity for each word");
    }
    for (value, rarity) in words.into_iter().zip(rarities) {
        if out.offer(&word(value)?, "")? {
            out.list.rarities.push(serde_json::from_str(rarity).map_err(damaged)?);
        }
    }
    Ok(())
}
