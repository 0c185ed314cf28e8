//! Turns frequencies, or the order of a file, into rarities.

use foldhash::{HashMap, HashSet};
use wordladder::Spelling;

use crate::cli::input::Strings;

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

/// Gives each of `words` its least rarity among the `ranked` words, if it is one of them. They are
/// compared as the server will spell them, so `CAT` in one file is `cat` in the other.
pub fn places_in(
    ranked: &Strings,
    rarities: &[u32],
    words: &Strings,
    spelling: &Spelling,
) -> Vec<Option<f64>> {
    let mut best: HashMap<_, _> = words.iter().map(|it| (spelling.normalize(it), None)).collect();
    for (word, &rarity) in ranked.iter().zip(rarities) {
        best.entry(spelling.normalize(word))
            .and_modify(|it| *it = Some(rarity.min(it.unwrap_or(rarity))));
    }
    words.iter().map(|word| best[&spelling.normalize(word)].map(f64::from)).collect()
}
