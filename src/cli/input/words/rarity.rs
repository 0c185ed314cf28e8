//! Turns frequencies, or the order of a file, into rarities.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use wordladder::Spelling;

use super::{WordFileFlags, Words, flags::RaritySource, read_file};
use crate::cli::input::{Advice, Strings};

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

/// Ranks `list` as the file at `path` ranks the same words, and returns a note on how.
pub fn rank_by_file(list: &mut Words, path: &Path, by: RaritySource) -> anyhow::Result<String> {
    let mut flags = WordFileFlags::default().only(&[Advice::RarityFrom]);
    flags.rules.letter_separator = list.alphabet.separator.chars().next();
    flags.rarity_from = Some(by);
    let (ranking, note) = read_file(path, &flags)?;
    // Words are compared as the server will spell them, so `CAT` in one file is `cat` in the other.
    let spelling = Spelling::new(list.rules, list.alphabet.clone())?;
    let normal = |word| spelling.normalize(word);
    let mut best: HashMap<_, _> = list.words.iter().map(|word| (normal(word), None)).collect();
    for (word, &rarity) in ranking.words.iter().zip(&ranking.rarities) {
        if let Some(best) = best.get_mut(&normal(word)) {
            *best = Some(f64::min(rarity.into(), best.unwrap_or(f64::INFINITY)));
        }
    }
    let (found, all) = (best.values().flatten().count(), best.len());
    anyhow::ensure!(found > 0 || all == 0, "{note}; it has none of the list's words to rank");
    let places = Vec::from_iter(list.words.iter().map(|word| best[&normal(word)]));
    list.rarities = ranks(&list.words, &places, &spelling);
    Ok(format!("{note}; it ranks {found} of the list's {all} words, and any others come last"))
}
