//! Splits one row of a table into cells.

use std::{
    borrow::Cow,
    io::{Cursor, SeekFrom},
};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use csv::{ByteRecord, Position, ReaderBuilder, StringRecord, Terminator};

/// The character between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Separator {
    Tab,
    Comma,
    Semicolon,
    Pipe,
    Colon,
    Space,
}

/// The punctuation that may separate the cells of a word file.
pub const MARKS: [Separator; 4] =
    [Separator::Comma, Separator::Semicolon, Separator::Pipe, Separator::Colon];

impl Separator {
    /// Picks the likeliest separator of a trimmed line: a tab, or else the first of `marks`, or
    /// else a space. What separates letters never separates cells, nor then does a colon, which
    /// marks a long vowel.
    pub fn of(line: &str, marks: &[Self], letter_separator: Option<char>) -> Option<Self> {
        let paired_quotes = line.bytes().filter(|&byte| byte == b'"').count() % 2 == 0;
        let digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let (mut quoted, mut mark, mut space, mut in_number) = (false, None, None, None);
        for (at, c) in line.char_indices().filter(|(_, c)| !c.is_ascii_alphanumeric()) {
            match c {
                '"' => quoted = paired_quotes && !quoted,
                _ if quoted || letter_separator.is_some_and(|it| c == it || c == ':') => {}
                '\t' => return Some(Self::Tab),
                _ if c.is_whitespace() => space = Some(Self::Space),
                _ => {
                    let found = marks.iter().copied().find(|mark| mark.matches(c));
                    // The comma of "cat 1,200" and the colon of "12:30" do not separate cells.
                    if matches!(c, ',' | ':') && at > 0 && digit(at - 1) && digit(at + 1) {
                        in_number = in_number.or(found);
                    } else {
                        mark = mark.or(found);
                    }
                }
            }
        }
        mark.or(space).or(in_number)
    }

    /// The separator to use on a line that has none, so that it stays one cell.
    pub fn absent(letter_separator: Option<char>) -> Self {
        if letter_separator.is_some() { Self::Tab } else { Self::Space }
    }

    pub fn name(self) -> &'static str {
        ["tab", "comma", "semicolon", "pipe", "colon", "space"][self as usize]
    }

    pub fn byte(self) -> u8 {
        b"\t,;|: "[self as usize]
    }

    fn matches(self, c: char) -> bool {
        match self {
            Self::Space => c.is_whitespace(),
            Self::Comma => matches!(c, ',' | '，' | '、'),
            _ => c == char::from(self.byte()),
        }
    }
}

/// Trims as the server does.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Where a space separates letters, a no-break space does too, since nobody can tell the two apart.
pub fn respace(word: &str, letter_separator: Option<char>) -> Cow<'_, str> {
    let has_any = letter_separator == Some(' ') && word.contains('\u{a0}');
    if has_any { word.replace('\u{a0}', " ").into() } else { word.into() }
}

/// This byte ends each row that the CSV reader is given, since it never occurs in UTF-8.
const ROW_END: u8 = 0xff;

/// Splits rows one at a time, because a query file may change its separator on any line.
pub struct Splitter {
    /// A CSV reader for each separator, since building one costs as much as reading 100 rows.
    readers: Vec<csv::Reader<Cursor<Vec<u8>>>>,
    record: StringRecord,
    cells: StringRecord,
    row: String,
}

impl Splitter {
    pub fn new() -> Self {
        let reader = |separator: &Separator| {
            let mut reader = ReaderBuilder::new()
                .delimiter(separator.byte())
                .terminator(Terminator::Any(ROW_END))
                .flexible(true)
                .from_reader(Cursor::default());
            reader.set_byte_headers(ByteRecord::new());
            reader
        };
        let readers = Separator::value_variants().iter().map(reader).collect();
        Self {
            readers,
            record: StringRecord::new(),
            cells: StringRecord::new(),
            row: String::new(),
        }
    }

    /// Returns the trimmed, unquoted cells of `row`.
    pub fn cells(&mut self, row: &str, separator: Separator) -> Result<&StringRecord> {
        let is_cell = |cell: &&str| separator != Separator::Space || !cell.is_empty();
        self.cells.clear();
        if row.contains('"') {
            if self.read_csv(row, separator).is_some() {
                self.cells.extend(self.record.iter().map(trim).filter(is_cell));
                return Ok(&self.cells);
            }
            // Files with tabs or spaces seldom quote, and often hold a lone quotation mark.
            let is_lenient = matches!(separator, Separator::Tab | Separator::Space);
            ensure!(is_lenient, "a quotation mark is never closed");
        }
        self.cells.extend(row.split(|c| separator.matches(c)).map(trim).filter(is_cell));
        Ok(&self.cells)
    }

    /// Reads `row` into `self.record`. It fails unless each quoted cell ends at its closing mark.
    fn read_csv(&mut self, row: &str, separator: Separator) -> Option<()> {
        // People type a space before an opening mark, where CSV allows none.
        self.row.clear();
        for part in row.split_inclusive(char::from(separator.byte())) {
            let unpadded = part.trim_start_matches(' ');
            self.row.push_str(if unpadded.starts_with('"') { unpadded } else { part });
        }
        let reader = &mut self.readers[separator as usize];
        let input = reader.get_mut().get_mut();
        input.clear();
        input.extend(self.row.bytes().chain([ROW_END]));
        reader.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        reader.read_record(&mut self.record).ok()?;
        // The reader joins `"a"b` into `ab`, which would let a stray mark swallow later rows.
        let mut parts = self.record.iter().flat_map(|cell| trim(cell).split('"'));
        parts.try_fold(&*self.row, |rest, part| Some(rest.split_once(part)?.1)).map(drop)
    }
}

/// Removes the quotation marks of source code and word processors, which CSV does not know.
pub fn unquote(cell: &str) -> &str {
    [('\'', '\''), ('“', '”'), ('‘', '’')]
        .iter()
        .find_map(|&(open, close)| cell.strip_prefix(open)?.strip_suffix(close))
        .filter(|inner| !inner.is_empty())
        .unwrap_or(cell)
}
