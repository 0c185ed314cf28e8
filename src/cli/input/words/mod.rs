//! Reads a word file of any usual shape, and says how it did.

mod affixes;
mod collector;
mod definitions;
mod detect;
mod flags;
mod hunspell;
mod json;
mod plain;
mod rarity;
mod rules;
mod shape;
mod sounds;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Error, Result};
use wordladder::{
    Spelling,
    proto::{Alphabet, Rules},
};

use self::{
    affixes::Affixes,
    collector::{Collector, NoFrequencies},
};
pub use self::{flags::WordFileFlags, rules::RuleFlags};
use super::{EncodingFlag, Source, Strings, advise, decoder::Decoder};

const ADVICE: &str = "--extract REGEX picks the words out of any layout";

/// The refusal of a file with no words in it, which some commands accept.
#[derive(Debug, thiserror::Error)]
#[error("{0}, so it has no words; {ADVICE}")]
pub struct NoWords(String);

/// A list as it is uploaded: not yet normalized, and with its repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words {
    pub words: Strings,
    /// There is one rarity for each word.
    pub rarities: Vec<u32>,
    pub rules: Rules,
    pub alphabet: Alphabet,
}

impl Words {
    fn spelling(&self) -> Result<Spelling> {
        Ok(Spelling::new(self.rules, self.alphabet.clone())?)
    }

    pub fn into_entries(self) -> impl Iterator<Item = (String, u32)> {
        (0..self.words.len()).map(move |at| (self.words[at].to_owned(), self.rarities[at]))
    }
}

/// Returns the file's words, and for each file used, a line that says how it was read.
pub fn read(path: &Path, flags: &WordFileFlags, rules: RuleFlags) -> Result<(Words, Vec<String>)> {
    let mut flags = WordFileFlags { rules, ..flags.clone() };
    let rarity_from = flags.rarity_from.take_if(|_| flags.rarity_file.is_some());
    let (mut words, note) = WordFile::open(path, flags.encoding)?.read(&flags)?;
    let mut notes = vec![note];
    if let Some(path) = &flags.rarity_file {
        notes.push(rarity::rank(&mut words, path, rarity_from)?);
    }
    Ok((words, notes))
}

/// Whether `text`, saved under any name and read with no flags, gives exactly `words`.
pub fn reads_back(text: &str, words: &Words) -> bool {
    // A spreadsheet's name only ever drops more, so that is the case to try.
    let file = WordFile { text: text.to_owned(), spreadsheet: true, ..WordFile::default() };
    file.read(&WordFileFlags::default()).is_ok_and(|(read, _)| read == *words)
}

/// The decoded text of a word file, and what its name and its neighbors say about it.
#[derive(Default)]
struct WordFile {
    name: String,
    text: String,
    /// The compression and the encoding, as the note names them.
    format: String,
    /// In a `.csv` or `.tsv` file, a lone column may have a header.
    spreadsheet: bool,
    affixes: Option<Affixes>,
}

impl WordFile {
    fn open(path: &Path, flag: EncodingFlag) -> Result<Self> {
        Self::decode(Source::open(path)?, Affixes::beside(path)?, flag)
    }

    fn decode(source: Source, affixes: Option<Affixes>, mut flag: EncodingFlag) -> Result<Self> {
        flag.encoding = flag.encoding.or(affixes.as_ref().and_then(|it| it.encoding));
        let (spreadsheet, name) = (source.is_spreadsheet(), source.name);
        let mut decoder = Decoder::new(source.reader, flag).context(name.clone())?;
        let text = decoder.read_all().context(name.clone())?;
        let gzipped = if decoder.gzipped { "gzipped " } else { "" };
        let format = format!("{gzipped}{}", decoder.describe());
        Ok(Self { name, text, format, spreadsheet, affixes })
    }

    /// Returns the words, and the note that tells how they were read.
    fn read(&self, flags: &WordFileFlags) -> Result<(Words, String)> {
        let Self { name, format, .. } = self;
        let mut out = Collector::new(flags.clone())?;
        let how = detect::read(self, &mut out).and_then(|layout| out.finish(&layout));
        let advise = |it: Error| if it.is::<NoFrequencies>() { it } else { advise(it, ADVICE) };
        let how = how.context(name.clone()).map_err(advise)?;
        let count = out.list.words.len();
        let noun = if count == 1 { "word" } else { "words" };
        let note = format!("{name}: read {count} {noun} from {format} as {how}");
        if count == 0 && !out.exported { Err(NoWords(note).into()) } else { Ok((out.list, note)) }
    }
}
