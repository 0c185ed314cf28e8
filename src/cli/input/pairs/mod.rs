//! Reads pairs of words from a stream of any length, in bounded memory.

mod flags;
mod layout;
mod problem;
mod template;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, mem};

use encoding_rs::Encoding;
use wordladder::proto::Query;

pub use self::flags::PairFlags;
use self::layout::{Layout, Parsed};
use super::message::{Result, Tally};
use super::{Source, Strings, cells::respace, lines::trim, table::pass_row, text::Text};

/// A line may take as much as a request, since it may hold a list.
const MAX_MIB: usize = 4;
/// This much of the top of a file is enough to show its layout.
const TOP_BYTES: usize = 32 << 10;
/// Batches of a few thousand are the fastest.
const MAX_ROWS: usize = 4096;
/// A chunk is sent once its words take this much, so that it fits one request.
const MAX_WORD_BYTES: usize = 1 << 20;

/// Consecutive rows that fit one request.
#[derive(Default)]
pub struct Chunk {
    /// Each pair's begin, then its end.
    words: Strings,
    /// Each pair's cells in `--keep-columns`, if that was given.
    pub kept: Vec<Vec<String>>,
    /// A pair that brings its own list is alone in its chunk. This is its line, and the list.
    pub own_list: Option<(u64, Strings)>,
    pub bad_rows: VecDeque<BadRow>,
    /// Notes that tell the user how these rows were read.
    pub notes: Vec<String>,
}

/// A row that holds no query, and its place among those that do.
pub struct BadRow {
    /// How many of the chunk's pairs come before it.
    pub position: usize,
    pub line: u64,
    pub reason: String,
    pub kept: Vec<String>,
}

impl Chunk {
    pub fn pairs(&self) -> usize {
        self.words.len() / 2
    }

    pub fn pair(&self, index: usize) -> (&str, &str) {
        (&self.words[2 * index], &self.words[2 * index + 1])
    }

    pub fn queries_from(&self, start: usize) -> Vec<Query> {
        let query = |(begin, end): (&str, &str)| Query { begin: begin.into(), end: end.into() };
        (start..self.pairs()).map(|index| query(self.pair(index))).collect()
    }

    fn is_full(&self) -> bool {
        let (rows, bytes) =
            (self.pairs() + self.bad_rows.len(), self.words.as_byte_record().as_slice());
        rows >= MAX_ROWS || bytes.len() > MAX_WORD_BYTES || self.own_list.is_some()
    }

    fn is_empty(&self) -> bool {
        self.words.is_empty() && self.bad_rows.is_empty() && self.notes.is_empty()
    }
}

/// Hands `deliver` the rows of each read at once, so that a typed line never waits for the next.
/// Stops early if it returns false.
pub fn read(
    source: Source,
    encoding: Option<&'static Encoding>,
    flags: &PairFlags,
    mut deliver: impl FnMut(Chunk) -> bool,
) -> Result<()> {
    let (is_spreadsheet, mut text) = (source.is_spreadsheet(), String::new());
    let mut input = Text::new(source.reader, encoding)?;
    // Until the first row has come, there is nothing to answer, and the layout may still change.
    // A label such as `Input:` is no row.
    let mut layout = loop {
        let has_more = input.read_lines(&mut text, MAX_MIB, MAX_MIB)? && text.len() < TOP_BYTES;
        if !(has_more && (input.has_partial_line() || text.trim_end().ends_with(':'))) {
            let layout = Layout::of(&text, flags, is_spreadsheet)?;
            if layout.has_rows || !has_more {
                break layout;
            }
        }
    };
    let (mut chunk, mut skipped, mut line) = (Chunk::default(), Tally::default(), 1);
    chunk.notes.extend(layout.note.take());
    let mut send = |it: &mut Chunk| it.is_empty() || deliver(mem::take(it));
    while !text.is_empty() {
        while text.len() < MAX_MIB << 20
            && layout.is_unfinished(&text)
            && input.read_lines(&mut text, MAX_MIB, MAX_MIB)?
        {}
        let mut rest = &*text;
        while !rest.is_empty() {
            if let Some((pair, after)) = layout.read_alike(rest, flags).filter(|_| !chunk.is_full())
            {
                chunk.words.extend(pair);
                (rest, line) = (after, line + 1);
                continue;
            }
            let (row, mut kept) = (layout.first_row(rest), Vec::new());
            match layout.parse((line, row), flags, &mut kept) {
                Ok(Parsed::Skipped(kind)) => skipped.add(kind, trim(row)),
                Ok(Parsed::Pair(_, Some(_))) if !send(&mut chunk) => return Ok(()),
                Ok(Parsed::Pair(pair, list)) => {
                    for word in pair {
                        chunk.words.push_field(&respace(word, flags.letter_separator));
                    }
                    chunk.kept.extend((!kept.is_empty()).then_some(kept));
                    chunk.own_list = list.map(|list| (line, list));
                }
                Err(refusal) => {
                    kept.resize(flags.keep_columns.len(), String::new());
                    let (position, reason) = (chunk.pairs(), refusal.to_string());
                    chunk.bad_rows.push_back(BadRow { position, line, reason, kept });
                }
            }
            pass_row(row, &mut rest, &mut line);
            if chunk.is_full() && !send(&mut chunk) {
                return Ok(());
            }
        }
        text.clear();
        if !send(&mut chunk) {
            return Ok(());
        }
        while text.is_empty() && input.read_lines(&mut text, MAX_MIB, MAX_MIB)? {}
    }
    chunk.notes.extend((!skipped.is_empty()).then(|| format!("skipped {skipped}")));
    send(&mut chunk);
    Ok(())
}
