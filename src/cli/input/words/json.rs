//! Reads words from JSON: an array, an object's keys, JSON Lines, or what `export` writes.
//!
//! Values stay unparsed slices of the text until they are needed, since a tree of a large file
//! would take many times its size.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use wordladder::proto::{Alphabet, Rules};

use super::{Collector, flags::Layout};
use crate::cli::input::{
    columns::{Columns, WORDS},
    messages::{excerpt, line_at},
};

/// An object with more keys is a dictionary, not a record or a wrapper around a list.
const MAX_FIELDS: usize = 64;
const NOT_A_LIST: &str = "this JSON is not a list of words; pick them out, as `jq '.a.b'` does";

pub fn read(text: &str, out: &mut Collector) -> Result<String> {
    let line = |value: &str| line_at(text, value.as_ptr().addr() - text.as_ptr().addr());
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let is_bare = !text.chars().take(200).any(|c| "\"',".contains(c));
    let advice = if is_bare { "; if each line is a word, pass --layout lines" } else { "" };
    let invalid = |error| anyhow!("this is not valid JSON ({error}){advice}");
    let mut entries: Vec<_> = values.collect::<Result<_, _>>().map_err(invalid)?;
    let mut layout = "JSON Lines".to_owned();
    if let [array] = entries[..]
        && array.get().starts_with('[')
    {
        (entries, layout) = (serde_json::from_str(array.get())?, "a JSON array".to_owned());
    } else if let [object] = entries[..] {
        let (keys, values) = Columns::of_json(object.get())?;
        let may_wrap = values.len() <= MAX_FIELDS && out.flags.layout != Some(Layout::Keys);
        let value = |name| keys.labels.iter().position(|key| key == name).map(|at| values[at]);
        let has_rules = may_wrap && value("rules").is_some_and(|it| it.starts_with('{'));
        if has_rules && value("words").and(value("rarities")).is_some() {
            exported(object, out).context("this exported list is damaged")?;
            return Ok("an exported list, with its rules and rarities".to_owned());
        }
        let array = if may_wrap { wrapped(&keys, &values, out) } else { Ok(None) };
        let Some((key, array)) = array.with_context(|| line(object.get()))? else {
            let are_ids = keys.labels.iter().all(|key| key.parse::<u32>().is_ok());
            ensure!(!are_ids || values.is_empty() || out.flags.layout.is_some(), "{NOT_A_LIST}");
            for (key, value) in keys.labels.iter().zip(values) {
                keyed_entry(key, value, out).with_context(|| line(value))?;
            }
            return Ok("the keys of a JSON object".to_owned());
        };
        (entries, layout) = (serde_json::from_str(array)?, format!("the JSON array {key}"));
    }
    for value in entries {
        entry(value.get(), out).with_context(|| line(value.get()))?;
    }
    Ok(layout)
}

/// Finds the array inside a wrapper such as `{"name": "pets", "words": [...]}`, and quotes its key.
/// Returns `None` if the keys are the words, which they are only if their values are alike.
fn wrapped<'a>(
    keys: &Columns,
    values: &[&'a str],
    out: &Collector,
) -> Result<Option<(String, &'a str)>> {
    let members = keys.labels.iter().cloned().zip(values);
    let (labels, arrays): (_, Vec<&str>) = members.filter(|(_, it)| it.starts_with('[')).unzip();
    let (keys, wanted) = (Columns { labels, are_named: true }, out.flags.column.as_ref());
    let named = keys.labels.iter().position(|key| Some(key) == wanted).or(keys.find(WORDS));
    let largest_object = starting_with(values, "{").into_iter().map(|at| values[at].len()).max();
    let are_flat = largest_object.is_none() || values.len() > 1 && shape(values[0]).1.is_some();
    let shapes = Vec::from_iter(values.iter().filter(|it| **it != "null").map(|it| shape(it)));
    let are_alike = are_flat && shapes.windows(2).all(|pair| pair[0] == pair[1]);
    let other = if are_alike { "; if the keys are the words, pass --layout keys" } else { "" };
    let at = match (named, &arrays[..]) {
        (Some(at), _) => at,
        (None, [only]) if Some(only.len()) > largest_object => 0,
        (None, []) if wanted.is_none() && are_alike => return Ok(None),
        (None, []) => bail!(NOT_A_LIST),
        _ => bail!("cannot tell which array holds the words; pass --column KEY{other}; {keys}"),
    };
    Ok(Some((excerpt(&keys.labels[at]), arrays[at])))
}

/// The kind of a value and, if it is an object with no object or array in it, its keys.
fn shape(value: &str) -> (Option<usize>, Option<Vec<String>>) {
    let record = Columns::of_json(value).ok().filter(|it| it.0.are_named);
    let flat = record.filter(|(_, values)| starting_with(values, "[{").is_empty());
    ("\"[{".find(&value[..1]), flat.map(|(keys, _)| keys.labels))
}

/// Reads one element of a list: a string, or a record such as `{"word": "cat"}` or `["cat", 5]`.
fn entry(value: &str, out: &mut Collector) -> Result<bool> {
    let not_a_word = |_| anyhow!("{} is not a word, nor a record that holds one", excerpt(value));
    if let Ok(word) = serde_json::from_str::<Option<String>>(value) {
        return out.offer(&word.unwrap_or_default(), None);
    }
    let (columns, values) = Columns::of_json(value).map_err(not_a_word)?;
    let column = out.word_column(&columns, &starting_with(&values, "\""))?;
    let word: String = serde_json::from_str(values[column]).map_err(not_a_word)?;
    let frequency = out.frequency_column(&columns, &starting_with(&values, "0123456789"))?;
    out.offer(&word, frequency.map(|it| values[it].trim_matches('"')))
}

/// Reads a key as a word. Its value is its frequency, or a record that holds it.
fn keyed_entry(key: &str, mut value: &str, out: &mut Collector) -> Result<bool> {
    if out.flags.wants_frequencies()
        && let Ok((columns, values)) = Columns::of_json(value)
    {
        let frequency = out.frequency_column(&columns, &starting_with(&values, "0123456789"))?;
        value = frequency.map_or(value, |it| values[it]);
    }
    out.offer(key, Some(value.trim_matches('"')))
}

/// Returns the positions of the values that start with one of `characters`.
fn starting_with(values: &[&str], characters: &str) -> Vec<usize> {
    (0..values.len()).filter(|&at| values[at].starts_with(|c| characters.contains(c))).collect()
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

fn exported(value: &RawValue, out: &mut Collector) -> Result<()> {
    let ExportedList { rules, words, rarities, alphabet } = serde_json::from_str(value.get())?;
    ensure!(words.len() == rarities.len(), "it needs one rarity for each word");
    ensure!(alphabet.is_none(), "its alphabet belongs inside its rules");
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
