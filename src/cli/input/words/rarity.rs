//! Ranks a list by the frequencies or the order of a second file.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, anyhow, ensure};

use super::{WordFile, WordFileFlags, Words, collector::NoFrequencies, flags::RaritySource};
use crate::cli::input::{EncodingFlag, advise, without_flags};

const ADVICE: &str = "save it as UTF-8, with a word and its count on each line";

/// Gives each word of `list` the number of listed words that `path` shows to be more common, and
/// returns a note on how. With no `source`, it uses the file's frequencies or rarities, or else its
/// order.
pub fn rank(list: &mut Words, path: &Path, source: Option<RaritySource>) -> Result<String> {
    let trimmed = |message: &str| without_flags(message, Some("--rarity-from"));
    let refusal = |error| anyhow!(trimmed(&format!("{:#}", advise(error, ADVICE))));
    let file = WordFile::open(path, EncodingFlag::default()).map_err(refusal)?;
    let mut plain = WordFileFlags::default();
    plain.rules.letter_separator = list.alphabet.separator.chars().next();
    let read = |source| file.read(&WordFileFlags { rarity_from: Some(source), ..plain.clone() });
    let (ranking, note) = match source {
        Some(source) => read(source),
        None => match read(RaritySource::Frequency) {
            // Numbers that only ever rise are ranks, whatever their column is called.
            Ok(found) if !found.0.rarities.is_sorted_by(|a, b| a > b) => Ok(found),
            failed => match (file.read(&plain), failed) {
                // An exported list is in alphabetical order, and brings its own rarities.
                (Ok(own), _) if own.0.rarities.iter().any(|&rarity| rarity > 0) => Ok(own),
                (_, Err(error)) if !error.is::<NoFrequencies>() => Err(error),
                _ => read(RaritySource::Order)
                    .map(|(words, note)| (words, note + "; ranked by order")),
            },
        },
    }
    .map(|(ranking, note)| (ranking, trimmed(&note)))
    .map_err(refusal)?;

    const MISSING: u32 = u32::MAX;
    // Words are compared as the server will spell them, so `CAT` in one file is `cat` in the other.
    let spelling = list.spelling()?;
    let mut best: HashMap<_, _> =
        list.words.iter().map(|word| (spelling.normalize(word), MISSING)).collect();
    for (word, &rarity) in ranking.words.iter().zip(&ranking.rarities) {
        if let Some(best) = best.get_mut(&spelling.normalize(word)) {
            *best = rarity.min(*best);
        }
    }
    let mut sorted: Vec<_> = best.values().copied().collect();
    sorted.sort_unstable();
    let more_common = |rarity| sorted.partition_point(|&other| other < rarity);
    let found = more_common(MISSING);
    ensure!(found > 0 || sorted.is_empty(), "{note}; it has none of the list's words to rank");
    list.rarities =
        list.words.iter().map(|word| more_common(best[&spelling.normalize(word)]) as u32).collect();
    Ok(format!(
        "{note}; it ranks {found} of the list's {} words, and any others come last",
        sorted.len()
    ))
}
