//! Turns frequencies, or the order of a file, into rarities.

use std::iter::zip;

use foldhash::{HashMap, HashSet};
use wordladder::Spelling;
use wordladder::proto::{Alphabet, Rules};

use super::Words;
use crate::cli::input::message::{Result, excerpt, refuse};
use crate::cli::input::{Strings, numbers};

/// Gives each entry the number of different words that have an earlier place. An entry with no
/// place comes last. A server keeps the least rarity of a word that is repeated.
pub fn ranks(words: &Strings, places: &[Option<f64>], spelling: &Spelling) -> Vec<u32> {
    let mut order = Vec::from_iter(places.iter().map(|it| it.unwrap_or(f64::INFINITY)).zip(0..));
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut rarities, mut earlier) = (vec![0; order.len()], HashSet::default());
    earlier.reserve(order.len());
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        ties.iter().for_each(|&(_, at)| rarities[at] = earlier.len() as u32);
        earlier.extend(ties.iter().map(|&(_, at)| spelling.normalize(&words[at])));
    }
    rarities
}

/// Parses a column of rarities that are to be taken as they stand.
pub fn stated(cells: &Strings, are_json: bool) -> Result<Vec<Option<u32>>> {
    let whole = |(cell, value): (&str, Option<f64>)| match value {
        Some(value) if f64::from(value as u32) == value => Ok(Some(value as u32)),
        None if numbers::is_missing(cell) => Ok(None),
        _ => refuse!("the rarity {} is not a whole number from 0 to {}", excerpt(cell), u32::MAX),
    };
    zip(cells, numbers::values(cells, are_json)?).map(whole).collect()
}

/// Gives each entry of `list` its least rarity in `ranking`, if it is there. Words are compared as
/// the server will compare them, so `CAT` in one file is `cat` in the other. A spelling that is kept
/// has a rarity of its own, and so is compared with only its case set aside.
pub fn places_in(ranking: &Words, list: &Words) -> anyhow::Result<Vec<Option<u32>>> {
    let rarity = |at: usize| match &ranking.stated_rarities {
        Some(stated) => stated[at],
        None => Some(ranking.rarities[at]),
    };
    // Each way of comparing is tried on the entries that those before it did not find.
    let mut places = vec![None; list.words.len()];
    let mut match_by = |key: &dyn Fn(&str) -> Option<String>| {
        let mut best: HashMap<_, _> = list.words.iter().map(|word| (key(word), None)).collect();
        for (at, word) in ranking.words.iter().enumerate() {
            best.entry(key(word))
                .and_modify(|it| *it = [*it, rarity(at)].into_iter().flatten().min());
        }
        zip(&mut places, &list.words).for_each(|(place, word)| *place = place.or(best[&key(word)]));
    };
    let spelling = list.spelling()?;
    if !list.rules.keep_spellings || ranking.loses_marks() {
        match_by(&|word| spelling.normalize(word));
        return Ok(places);
    }
    if list.rules.keep_case || ranking.rules.keep_spellings || ranking.stated_rarities.is_some() {
        match_by(&|word| spelling.as_listed(word));
    }
    let Alphabet { turkic_case, separator, .. } = list.alphabet.clone();
    let lower =
        Spelling::new(Rules::default(), Alphabet { turkic_case, separator, ..Default::default() })?;
    match_by(&|word| lower.normalize(word));
    // Some frequency lists are case-folded, which also changes these two letters.
    match_by(&|word| Some(lower.normalize(word)?.replace('ß', "ss").replace('ς', "σ")));
    Ok(places)
}
