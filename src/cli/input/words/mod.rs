//! Reads a word file of any usual shape, and says how it did.

mod collector;
mod flags;
mod header;
mod json;
mod numbers;
mod published;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::{io::Read, path::Path};

use wordladder::proto::Rules;

use self::collector::Collector;
pub use self::flags::{RuleFlags, WordFileFlags};
use super::{
    Fault, InputError, Source, Strings,
    decoder::Decoder,
    source::{self, READ_BYTES, Reader},
};

/// Twice the largest list, to leave room for other columns. It also stops a gzip bomb.
const MAX_BYTES: u64 = 1 << 30;

/// A list as it is uploaded: not yet normalized, and with its repeats.
#[derive(Debug, Default, PartialEq)]
pub struct Words {
    pub words: Strings,
    /// One for each word.
    pub rarities: Vec<u32>,
    pub rules: Rules,
}

impl Words {
    pub fn into_entries(self) -> impl Iterator<Item = (String, u32)> {
        (0..self.words.len()).map(move |at| (self.words.get(at).to_owned(), self.rarities[at]))
    }
}

/// The file's words, and one line that says how it was read and what was dropped.
pub fn read(path: &Path, flags: &WordFileFlags) -> Result<(Words, String), InputError> {
    let Source { name, reader, .. } = Source::open(path)?;
    parse(reader, &name, flags).map_err(|error| error.in_file(&name))
}

/// Whether `text`, saved under any name and read with no flags, gives exactly `words`.
pub fn reads_back(text: &str, words: &Words) -> bool {
    let flags = WordFileFlags::default();
    Decoder::new(&text.as_bytes()[..text.len().min(READ_BYTES)], flags.encoding).is_ok()
        // A spreadsheet's name only ever drops more.
        && interpret(text, true, &flags).is_ok_and(|(read, _)| read == *words)
}

fn parse(reader: Reader, name: &str, flags: &WordFileFlags) -> Result<(Words, String), InputError> {
    let (mut reader, gzipped) = source::unpack(reader)?;
    let mut bytes = Vec::new();
    let more = reader.by_ref().take(READ_BYTES as u64).read_to_end(&mut bytes)? == READ_BYTES;
    let mut decoder = Decoder::new(&bytes, flags.encoding)?;
    if more {
        reader.take(MAX_BYTES - READ_BYTES as u64).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 == MAX_BYTES {
        return Err(Fault::TooLarge("1 GiB of text").into());
    }
    let text = decoder.decode(&bytes, true);
    drop(bytes);
    if decoder.damaged {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Fault::Undecodable(decoder.name()).at(line_at(&text, at)));
    }

    let lower = name.to_lowercase();
    let spreadsheet = [".csv", ".tsv"].iter().any(|it| lower.trim_end_matches(".gz").ends_with(it));
    let (words, how) = interpret(&text, spreadsheet, flags)?;
    let count = words.words.len();
    let note = format!(
        "{name}: read {count} {} from {}{} as {how}",
        if count == 1 { "word" } else { "words" },
        if gzipped { "gzipped " } else { "" },
        decoder.describe(),
    );
    Ok((words, note))
}

/// `spreadsheet` says that the file's name does, so that a lone column may have a header.
fn interpret(
    text: &str,
    spreadsheet: bool,
    flags: &WordFileFlags,
) -> Result<(Words, String), InputError> {
    let mut out = Collector::new(flags);
    let text = text::without_comments(text, &mut out);
    let shape = text::read(&text, spreadsheet, &mut out)?;
    Ok(out.finish(&shape)?)
}

fn line_at(text: &str, offset: usize) -> u64 {
    text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() as u64 + 1
}
