//! Reads a word file, and says how it did.

mod collector;
mod flags;
mod hunspell;
mod json;
mod plain;
mod rarity;
mod table;
#[cfg(test)]
mod tests;

use std::{io::Cursor, path::Path};

use anyhow::{bail, ensure};

use self::{collector::Collector, flags::Layout, flags::RaritySource, hunspell::Affixes};
pub use self::{collector::Words, flags::WordFileFlags};
use super::json::is_json;
use super::lines::{content, trim};
use super::message::{Advice, Message, Result};
use super::{Source, text::Text};
use crate::cli::rules::RuleFlags;

/// Returns the file's words, and for each file used, a line that says how it was read.
pub fn read(
    path: &Path,
    flags: &WordFileFlags,
    rules: RuleFlags,
) -> anyhow::Result<(Words, Vec<String>)> {
    let mut flags = WordFileFlags { rules, ..flags.clone() };
    let rarity_from = flags.rarity_from.take_if(|_| flags.rarity_file.is_some());
    let (mut words, note) = read_file(path, &flags)?;
    let Some(path) = &flags.rarity_file else { return Ok((words, vec![note])) };

    let wants_stated_rarities = flags.wants_stated_rarities;
    let mut flags = WordFileFlags::default().only(&[Advice::RarityFrom]);
    flags.wants_stated_rarities = wants_stated_rarities;
    flags.rules.letter_separator = words.alphabet.separator.chars().next();
    flags.rarity_from = rarity_from.or(Some(RaritySource::Any));
    let (ranking, how) = read_file(path, &flags)?;
    let places = rarity::places_in(&ranking, &words)?;
    let (found, all) = (places.iter().flatten().count(), places.len());
    ensure!(found > 0 || all == 0, "{how}; it has none of the list's words to rank");
    if ranking.stated_rarities.is_some() {
        words.stated_rarities = Some(places);
        return Ok((words, vec![note, format!("{how}; it rates {found} of the {all} words")]));
    }
    let places = Vec::from_iter(places.into_iter().map(|place| place.map(f64::from)));
    words.rarities = rarity::ranks(&words.words, &places, &words.spelling()?);
    words.stated_rarities = None;
    let how =
        format!("{how}; it ranks {found} of the list's {all} words, and any others come last");
    Ok((words, vec![note, how]))
}

/// Reads one file. Its note or its refusal names only the flags that the file takes.
fn read_file(path: &Path, flags: &WordFileFlags) -> anyhow::Result<(Words, String)> {
    let (source, affixes) = (Source::open(path)?, Affixes::beside(path)?);
    let name = source.name.clone();
    let applies = |advice: &Advice| flags.takes.is_none_or(|takes| takes.contains(advice));
    match read_source(source, affixes, flags) {
        Ok((words, mut note)) => {
            note.advice.retain(applies);
            Ok((words, format!("{name}: {note}")))
        }
        Err(mut refusal) => {
            let other =
                "; to need no flag, save it as CSV in UTF-8, and name the column of words \"word\"";
            let has_other = refusal.advice.extract_if(.., |it| !applies(it)).count() > 0;
            bail!("{name}: {refusal}{}", if has_other { other } else { "" })
        }
    }
}

/// Whether `text`, saved under any name and read with no flags, gives exactly `words`.
pub fn reads_back(text: &str, words: &Words) -> bool {
    // A spreadsheet's name only ever drops more, so that is the case to try.
    let reader = Box::new(Cursor::new(text.to_owned()));
    let source = Source { name: "list.csv".to_owned(), size: None, reader };
    read_source(source, None, &WordFileFlags::default()).is_ok_and(|(read, _)| read == *words)
}

/// Returns the words, and the note that tells how they were read.
fn read_source(
    source: Source,
    affixes: Option<Affixes>,
    flags: &WordFileFlags,
) -> Result<(Words, Message)> {
    let is_spreadsheet = source.is_spreadsheet();
    let mut input =
        Text::new(source.reader, flags.encoding.or(affixes.as_ref().and_then(|it| it.encoding)))?;
    let mut collector = Collector::new(flags.clone())?;
    let out = &mut collector;
    let text = &*without_skipped_lines(input.read_all()?, out);
    let first = content(text).next().map_or("", |(_, line)| line);
    let layout = match (&flags.extract, flags.layout) {
        (Some(pattern), _) => plain::matches(text, pattern, out),
        (_, Some(Layout::Lines)) => plain::whole_lines(text, out),
        (_, Some(Layout::Words)) => plain::every_cell(text, out),
        (_, Some(Layout::Keys)) => json::read(text, out),
        (_, Some(Layout::Hunspell)) => hunspell::read(text, affixes, out),
        _ if is_json(first) && flags.separator.is_none() => json::read(text, out),
        _ if flags.is_table() && !flags.shares_column => table::read(text, is_spreadsheet, out),
        _ if affixes.is_some() || hunspell::recognizes(text) => hunspell::read(text, affixes, out),
        _ if plain::is_graphbase(text) => plain::graphbase(text, out),
        _ if plain::has_definitions(text, out.letter_separator()) => plain::definitions(text, out),
        _ => table::read(text, is_spreadsheet, out),
    };
    let layout = layout.map_err(|refusal| {
        let is_about_layout = refusal.advice != [Advice::RarityFrom];
        refusal.advise(Advice::Extract, is_about_layout)
    })?;
    collector.finish(&format!("{} as {layout}", input.encoding.name()))
}

/// Empties the lines that `--skip-lines` names, so that the rest keep their numbers, and counts
/// the blank ones.
fn without_skipped_lines(mut text: String, out: &mut Collector) -> String {
    let (mut skipped_lines, mut skipped_bytes) = (0, 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if number <= out.flags.skip_lines.unwrap_or(0) {
            out.dropped.add("skipped line", trim(line));
            (skipped_lines, skipped_bytes) = (skipped_lines + 1, skipped_bytes + line.len());
        } else if trim(line).is_empty() {
            out.dropped.add("blank line", "");
        }
    }
    text.replace_range(..skipped_bytes, &"\n".repeat(skipped_lines));
    text
}
