//! Reads a pair's own list, and the statement of the problem that brings one, as in
//! `beginWord = "hit", endWord = "cog", wordList = ["hot", "cog"]`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::value::RawValue;

use super::flags::Picked;
use crate::cli::input::json::{Record, is_json, string};
use crate::cli::input::message::{Result, excerpt, refuse};
use crate::cli::input::{Strings, columns::is_among};

/// Arrays under these names are what a solver gave, and no list to solve on.
const ANSWERS: &str = "ladder allladders solution path hints";

/// Matches `name =`, but not in the query of a web address.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[^?&.A-Za-z_])([A-Za-z_]+)\s*=\s*").expect("valid"));

pub fn is_statement(line: &str) -> bool {
    let is_part = |name: &str| is_among(name, "begin start endword wordlist startgene");
    !is_json(line) && line.contains('=') && NAME.captures_iter(line).any(|it| is_part(&it[1]))
}

/// Whether a line among statements is prose, and not a plain pair.
pub fn is_remark(line: &str) -> bool {
    let words = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
    line.contains([':', '：']) || words.count() != 2
}

/// Takes each `name = value` of a statement, whatever label stands before them.
pub fn statement(mut text: &str) -> Result<Record<'_>> {
    let mut record = Record::default();
    while let Some(found) = NAME.captures(text) {
        let (name, after) = (found.extract::<1>().1[0], &text[found.get_match().end()..]);
        let mut values = serde_json::Deserializer::from_str(after).into_iter::<&RawValue>();
        let Some(Ok(value)) = values.next() else {
            refuse!("{} needs a value on its line, as JSON writes it", excerpt(name));
        };
        record.keys.push(name);
        record.values.push(value.get());
        text = &after[values.byte_offset()..];
    }
    Ok(record)
}

/// Reads the list among a row's cells. Another cell that could be one is refused, unless it is kept.
pub fn own_list(names: &Strings, cells: &Strings, picked: &Picked) -> Result<Option<Strings>> {
    let (mut list, mut doubtful) = (None, None);
    let is_like_begin = |word: &str| word.chars().count() == cells[picked.begin].chars().count();
    for at in (0..cells.len()).filter(|&at| at != picked.begin && Some(at) != picked.end) {
        let (cell, is_named) = (&cells[at], picked.lists.contains(&at));
        let name = names.get(at).unwrap_or(cell);
        // A column such as `list` or `set` often holds a mere label.
        if is_named && (cell.contains('[') || !cell.is_empty() && is_among(name, "wordlist")) {
            let Some(words) = words(cell).filter(|_| list.is_none()) else {
                refuse!("{} must be the pair's only list, and a JSON array", excerpt(name));
            };
            list = Some(words);
        } else if is_named && cell.split([' ', ',', ';', '|']).skip(1).any(is_like_begin)
            || is_json(cell)
                && quoted_in_arrays(cell).any(is_like_begin)
                && !is_among(name, ANSWERS)
        {
            doubtful = doubtful.or((!picked.kept.contains(&Some(at))).then_some(name));
        }
    }
    if let Some(name) = doubtful.filter(|_| list.is_none()) {
        let advice = "make it a JSON array named wordList, or else pass it to --keep-columns";
        refuse!("{} could be this pair's own list; {advice}", excerpt(name));
    }
    Ok(list)
}

fn words(json: &str) -> Option<Strings> {
    let array = Record::parse(json).ok().filter(|it| it.keys.is_empty())?;
    array.values.into_iter().map(|it| string(it).map(String::from)).collect()
}

fn quoted_in_arrays(json: &str) -> impl Iterator<Item = &str> {
    json.split('[').skip(1).flat_map(|it| it.split(['"', '\'']).skip(1).step_by(2))
}
