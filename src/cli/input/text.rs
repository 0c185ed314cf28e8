//! Turns bytes, gzipped or not, into text whose lines end in `\n`. The encoding is that of a
//! byte-order mark, or the one that the user names, or else UTF-8.

use std::io::{self, BufRead, BufReader};
use std::mem;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::message::{Result, refuse};
use super::source::Reader;

/// One read asks for at most this many bytes.
const READ_BYTES: usize = 64 << 10;
/// No file that a person or a program meant has this much blank space in one place.
const MAX_BLANK_BYTES: usize = 1 << 20;

pub fn encoding_named(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("try a name such as utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis")
}

/// Reads a file or a pipe as text, either whole or as its lines arrive.
pub struct Text {
    utf8: BufReader<Reader>,
    pub encoding: &'static Encoding,
    lines_read: u64,
    blank_bytes: usize,
    after_return: bool,
}

impl Text {
    pub fn new(reader: Reader, named: Option<&'static Encoding>) -> Result<Self> {
        let mut bytes = buffered(reader)?;
        if bytes.buffer().starts_with(&[0x1f, 0x8b]) {
            bytes = buffered(Box::new(MultiGzDecoder::new(bytes)))?;
        }
        let encoding = Encoding::for_bom(bytes.buffer()).map(|it| it.0).or(named).unwrap_or(UTF_8);
        let utf8 = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding).filter(|&it| it != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build_with_buffer(bytes, vec![0; READ_BYTES])?;
        let utf8 = BufReader::with_capacity(READ_BYTES, Box::new(utf8) as Reader);
        Ok(Self { utf8, encoding, lines_read: 0, blank_bytes: 0, after_return: false })
    }

    /// Reads a whole word file.
    pub fn read_all(&mut self) -> Result<String> {
        let mut text = String::new();
        while self.read_lines(&mut text, 16, 512)? {
            // These are twice the largest list, to leave room for repeats and for other columns.
            if text.len() >= 1 << 30 || self.lines_read > 50_000_000 {
                refuse!("it has 1 GiB of text or 50 million lines, too much for one list");
            }
        }
        text.shrink_to_fit();
        Ok(text)
    }

    /// Appends the whole lines that have arrived, and waits only if there is none. Returns false at
    /// the end. A line may take `mib` MiB, or `json_mib` if it starts as JSON does.
    pub fn read_lines(&mut self, text: &mut String, mib: usize, json_mib: usize) -> Result<bool> {
        let mut bytes = Vec::new();
        loop {
            let arrived = self.utf8.fill_buf()?;
            let line_end = arrived.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
            let count = line_end.map_or(arrived.len(), |at| at + 1);
            let is_done = line_end.is_some() || count == 0 || arrived.contains(&0);
            bytes.extend_from_slice(&arrived[..count]);
            self.utf8.consume(count);
            if count == 0 {
                // A terminal would wait again if it were read past its end.
                *self.utf8.get_mut() = Box::new(io::empty());
            }
            let start = bytes.iter().take(100).find(|byte| !byte.is_ascii_whitespace());
            let limit = if start.is_some_and(|it| b"[{\"".contains(it)) { json_mib } else { mib };
            if is_done {
                self.append(&bytes, text).map_err(|it| it.on_line(self.lines_read + 1))?;
                return Ok(!bytes.is_empty());
            } else if bytes.len() > limit << 20 {
                refuse!("line {} is over {limit} MiB long", self.lines_read + 1);
            }
        }
    }

    /// Whether a line has begun to arrive, so that waiting for it keeps no typed line waiting.
    pub fn has_partial_line(&self) -> bool {
        !self.utf8.buffer().is_empty()
    }

    fn append(&mut self, mut bytes: &[u8], text: &mut String) -> Result<()> {
        if mem::replace(&mut self.after_return, bytes.ends_with(b"\r")) {
            bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
        }
        // UTF-8 arrives as it is, and the decoders of other encodings mark what they cannot read.
        let mark = if self.encoding == UTF_8 { '\0' } else { char::REPLACEMENT_CHARACTER };
        let valid_start = |_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let valid = str::from_utf8(bytes).unwrap_or_else(valid_start);
        let end = [valid.find('\0'), valid.find(mark)].into_iter().flatten().min();
        let valid = &valid[..end.unwrap_or(valid.len())];
        let start = text.len();
        for (at, piece) in valid.split('\r').enumerate() {
            text.extend((at > 0 && !piece.starts_with('\n')).then_some('\n'));
            text.push_str(piece);
        }
        self.lines_read += text[start..].bytes().filter(|&byte| byte == b'\n').count() as u64;
        self.blank_bytes = if valid.trim().is_empty() { self.blank_bytes + valid.len() } else { 0 };
        if valid.len() < bytes.len() {
            let others = "a spreadsheet or a Parquet file must be saved as CSV";
            refuse!([Encoding], "this is not {} text ({others})", self.encoding.name());
        } else if self.blank_bytes > MAX_BLANK_BYTES {
            refuse!("over 1 MiB of blank lines comes before it");
        }
        Ok(())
    }
}

/// Buffers a reader, and waits for its first bytes.
fn buffered(reader: Reader) -> io::Result<BufReader<Reader>> {
    let mut reader = BufReader::with_capacity(READ_BYTES, reader);
    // A terminal would wait again if it were read past its end.
    let is_empty = reader.fill_buf()?.is_empty();
    Ok(if is_empty { BufReader::new(Box::new(io::empty())) } else { reader })
}
