//! Reads pairs of words from a stream of any length, in bounded memory.

mod layout;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, mem};

use anyhow::{Result, anyhow};
use wordladder::proto::Query;

use self::layout::{Layout, Line};
use super::{
    EncodingFlag, Source, Strings,
    cells::{Splitter, respace, trim},
    decoder::Decoder,
    messages::{Tally, excerpt},
    numbers::is_number,
};

/// The rest of a longer line is thrown away unread.
const MAX_LINE_BYTES: usize = 64 << 10;
/// Batches of a few thousand are the fastest.
const MAX_ROWS: usize = 4096;
/// A header is looked for until this many lines have arrived, comments and blank ones included.
const MAX_TOP_LINES: u64 = 100;
/// A layout is refused only once this many lines have come, since a header may still mend it.
const LINES_TO_REFUSE: usize = 5;

/// The flags that say where a query's two words are.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Query file")]
pub struct PairFlags {
    /// End every query on this word, so that a row need only hold a begin
    #[arg(long, value_name = "WORD", conflicts_with = "end_column")]
    end: Option<String>,
    /// The column or JSON key of each begin: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    begin_column: Option<String>,
    /// The column or JSON key of each end: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    end_column: Option<String>,
    /// Read the first row as a pair, even if it looks like a header
    #[arg(long)]
    no_header: bool,
    /// Copy these columns or JSON keys to the output: their names, or their numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub keep_columns: Vec<String>,
    /// The list's, which then separates no cells.
    #[arg(skip)]
    pub letter_separator: Option<char>,
}

impl PairFlags {
    fn any(&self) -> bool {
        self.end.is_some() || self.has_columns()
    }

    fn has_columns(&self) -> bool {
        self.begin_column.is_some() || self.end_column.is_some()
    }

    /// Whether a column is asked for by name, which says that the file has a header.
    fn has_name(&self) -> bool {
        self.begin_column.iter().chain(&self.end_column).any(|it| it.parse::<usize>().is_err())
    }
}

/// Consecutive rows that fit one request: they come from one read and the line that it completed.
#[derive(Default)]
pub struct Chunk {
    /// Each pair's begin, then its end.
    words: Strings,
    /// Each pair's cells in `--keep-columns`, if that was given.
    pub kept: Vec<Vec<String>>,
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

    fn rows(&self) -> usize {
        self.pairs() + self.bad_rows.len()
    }
}

/// Hands `deliver` the rows of each read at once, so that a typed line never waits for the next.
/// Stops early if it returns false.
pub fn read(
    source: Source,
    encoding: EncodingFlag,
    flags: &PairFlags,
    mut deliver: impl FnMut(Chunk) -> bool,
) -> Result<()> {
    let spreadsheet = source.is_spreadsheet();
    let mut decoder = Decoder::new(source.reader, encoding)?;
    let (mut splitter, mut layout) = (Splitter::default(), Layout::default());
    let (mut chunk, mut skipped) = (Chunk::default(), Tally::default());
    let (mut line, mut pairs, mut guess_told, mut ends_are_numbers) = (0, 0_u64, false, false);
    // `opening` is all the text so far, while the layout is open. From `done` on, it is not yet read.
    let (mut opening, mut done, mut refusal, mut has_short_rows) = (String::new(), 0, None, false);
    while let Some(mut text) = decoder.read_lines(MAX_LINE_BYTES)? {
        if decoder.guessed && !mem::replace(&mut guess_told, true) {
            chunk.notes.push(format!("read as {}", decoder.describe()));
        }
        if layout.header.is_none() && line < MAX_TOP_LINES {
            opening += &text;
            (layout, refusal) = match Layout::of(&opening, flags, spreadsheet) {
                Err(error) if opening.lines().count() >= LINES_TO_REFUSE => return Err(error),
                Err(error) => (layout, Some(error)),
                Ok(found) => (found, None),
            };
            if refusal.is_some() {
                continue;
            }
            text = opening[mem::replace(&mut done, opening.len())..].to_owned();
        }
        for raw in text.split_terminator('\n') {
            line += 1;
            let parsed = if raw.len() > MAX_LINE_BYTES {
                Err(anyhow!("the line is longer than 64 KiB"))
            } else if decoder.damaged && raw.contains(char::REPLACEMENT_CHARACTER) {
                Err(decoder.damage())
            } else {
                layout.parse((line, raw), flags, &mut splitter)
            };
            match parsed {
                Ok(Line::Header) => chunk.notes.push(format!(
                    "took {} as the header; --no-header reads it as a pair",
                    excerpt(trim(raw))
                )),
                Ok(Line::Skipped(kind)) => skipped.add(kind, trim(raw)),
                Ok(Line::Pair(begin, end)) => {
                    pairs += 1;
                    let takes_first = flags.end.is_some() && layout.columns.is_none();
                    if pairs == 1 && takes_first && begin != trim(raw) {
                        let example = format!("{} from {}", excerpt(&begin), excerpt(trim(raw)));
                        chunk
                            .notes
                            .push(format!("took one begin from each line, such as {example}"));
                    }
                    // The second pair starts afresh, since the first may be an unknown header.
                    ends_are_numbers =
                        (ends_are_numbers || pairs <= 2) && is_number(&end) && !is_number(&begin);
                    for word in [begin, end] {
                        chunk.words.push_field(&respace(&word, flags.letter_separator));
                    }
                    if !flags.keep_columns.is_empty() {
                        chunk.kept.push(layout.kept(raw, flags, &mut splitter));
                    }
                }
                Err(error) => {
                    let (position, reason) = (chunk.pairs(), error.to_string());
                    has_short_rows |= !reason.contains("--begin-column");
                    let kept = layout.kept(raw, flags, &mut splitter);
                    chunk.bad_rows.push_back(BadRow { position, line, reason, kept });
                }
            }
            if chunk.rows() == MAX_ROWS && !deliver(mem::take(&mut chunk)) {
                return Ok(());
            }
        }
        if chunk.rows() + chunk.notes.len() > 0 && !deliver(mem::take(&mut chunk)) {
            return Ok(());
        }
    }
    refusal.map_or(Ok(()), Err)?;
    if flags.end.is_none() && (ends_are_numbers || pairs == 0 && has_short_rows) {
        let fault =
            if pairs > 0 { "the second column is all numbers" } else { "no line holds a pair" };
        chunk.notes.push(format!("{fault}; to lead each first word to one end, pass --end WORD"));
    }
    chunk.notes.extend((!skipped.is_empty()).then(|| format!("skipped {skipped}")));
    deliver(chunk);
    Ok(())
}
