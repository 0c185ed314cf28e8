//! A query's own list, in JSON or in the text of the problem, as in
//! `beginWord = "hit", endWord = "cog", wordList = ["hot", "cog"]`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::value::RawValue;

use crate::cli::input::json::{Record, is_json, string};
use crate::cli::input::message::{Result, excerpt, refuse};
use crate::cli::input::{Strings, columns::is_among};

/// The names of a query's own list. Any may have "word" before it.
pub const LISTS: &str = "list words set dict dictionary bank vocab vocabulary lexicon";
/// Arrays under these names are what a solver gave, and no list to solve on.
const ANSWERS: &str = "ladder allladders solution path hints";

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)(\w+)\s*=").expect("valid"));

pub fn is_statement(line: &str) -> bool {
    let is_part = |name: &str| is_among(name, "beginword startword endword wordlist startgene");
    line.contains('=') && !is_json(line) && NAME.captures_iter(line).any(|it| is_part(&it[1]))
}

/// Takes each `name = value` of a statement, whatever label stands before them.
pub fn statement(mut line: &str) -> Result<Record<'_>> {
    let mut record = Record::default();
    while let Some(found) = NAME.captures(line) {
        let (name, after) = (found.extract::<1>().1[0], &line[found.get_match().end()..]);
        let mut values = serde_json::Deserializer::from_str(after).into_iter::<&RawValue>();
        let Some(Ok(value)) = values.next() else {
            refuse!("{} needs a value on its line, with words in double quotes", excerpt(name));
        };
        record.keys.push(name);
        record.values.push(value.get());
        line = &after[values.byte_offset()..];
    }
    Ok(record)
}

/// Refuses `text` if its `first` line opens a JSON document, and says how to turn that into lines.
pub fn refuse_document(first: &str, text: &str) -> Result<()> {
    let has_records = first.strip_prefix('[').is_some_and(|it| is_json(it.trim_start()));
    if is_json(first) && (has_records || first.ends_with(['{', '[', ',', ':'])) {
        let keys = ["begin", "beginWord", "start", "from", "source"];
        let key = keys.iter().find(|key| text.contains(&format!("\"{key}\":")));
        let filter =
            key.map_or(".[]".into(), |key| format!(".. | objects | select(has(\"{key}\"))"));
        refuse!("this is one JSON document; give one pair a line, as `jq -c '{filter}'` does");
    }
    Ok(())
}

/// Reads a query's own list, from the names and values of the columns that are named like one.
pub fn own_list<'a>(columns: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Option<Strings>> {
    let mut list = None;
    // A column such as `list` or `set` often holds a mere label.
    for (name, value) in columns.filter(|it| it.1.contains('[') || is_among(it.0, "wordlist")) {
        let array = Record::parse(value).ok().filter(|it| it.keys.is_empty() && list.is_none());
        let words: Option<Vec<_>> =
            array.and_then(|it| it.values.into_iter().map(string).collect());
        let Some(words) = words else {
            refuse!(
                "{} must be the pair's only list, and a JSON array of words",
                excerpt(name.trim_matches('"'))
            );
        };
        list = Some(words.iter().map(|word| &**word).collect());
    }
    Ok(list)
}

/// Refuses a record with an array that has a word as long as `begin`, unless it is `kept`.
pub fn refuse_unnamed_list(record: &Record, kept: &[Option<usize>], begin: &str) -> Result<()> {
    for (at, value) in record.values.iter().enumerate().filter(|(_, value)| is_json(value)) {
        let name = record.keys.get(at).map_or(*value, |key| key.trim_matches('"'));
        let mut words = value.split('[').skip(1).flat_map(|it| it.split('"').skip(1).step_by(2));
        let could_be_list = words.any(|word| word.chars().count() == begin.chars().count());
        if could_be_list && !is_among(name, ANSWERS) && !kept.contains(&Some(at)) {
            let advice = "if it is, name it wordList, and if not, pass it to --keep-columns";
            refuse!("{} could be this pair's own list; {advice}", excerpt(name));
        }
    }
    Ok(())
}
