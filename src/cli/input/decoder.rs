//! Turns bytes, gzipped or not, into text whose lines end in `\n`. chardetng picks the encoding,
//! and encoding_rs decodes it.

use std::{
    io::{self, BufRead, BufReader, Read},
    mem,
};

use anyhow::{Error, Result, anyhow, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{messages::line_at, source::Reader};

/// One read asks for at most this many bytes.
const READ_BYTES: usize = 64 << 10;
/// A larger sample adds time to a guess, and no accuracy.
const SAMPLE_BYTES: usize = 256 << 10;

/// The `--encoding` flag, which word files and query files share.
#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
pub struct EncodingFlag {
    /// The input's encoding, such as utf-16le or iso-8859-2 [default: detected]
    #[arg(long, value_name = "NAME", value_parser = encoding_named, env = "WORDLADDER_ENCODING")]
    pub(super) encoding: Option<&'static Encoding>,
}

pub fn encoding_named(label: &str) -> Result<&'static Encoding, &'static str> {
    // Python and iconv spell some of the web's labels differently.
    [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or("try a name such as utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis")
}

/// Reads a file or a pipe as text, either whole or as its lines arrive.
pub struct Decoder {
    /// UTF-16 has already become UTF-8 here, so a line always ends in the byte `\n` or `\r`.
    reader: BufReader<Reader>,
    /// This stays `None` for as long as the text is ASCII and nothing has named an encoding.
    encoding: Option<&'static Encoding>,
    pub gzipped: bool,
    pub guessed: bool,
    /// Whether some bytes were not valid in the encoding, and became U+FFFD.
    pub damaged: bool,
    after_return: bool,
}

impl Decoder {
    /// Looks at the start of the input, and refuses it if it is binary.
    pub fn new(reader: Reader, flag: EncodingFlag) -> Result<Self> {
        let mut reader = buffered(reader)?;
        let gzipped = reader.buffer().starts_with(&[0x1f, 0x8b]);
        if gzipped {
            reader = buffered(Box::new(MultiGzDecoder::new(reader)))?;
        }
        let head = reader.buffer();
        let named = Encoding::for_bom(head).map(|(marked, _)| marked).or(flag.encoding);
        let encoding = named.or_else(|| unmarked_utf16(head));
        if encoding.is_some_and(is_utf16) {
            let mut builder = DecodeReaderBytesBuilder::new();
            let utf8 = builder.encoding(encoding).build_with_buffer(reader, vec![0; READ_BYTES])?;
            reader = buffered(Box::new(utf8))?;
        }
        ensure!(
            flag.encoding.is_some() || !is_binary(reader.buffer()),
            "this is binary data, such as an archive or an Office document; save it as UTF-8 text \
             or CSV; if it is text after all, name its --encoding"
        );
        let guessed = encoding != named;
        Ok(Self { reader, encoding, gzipped, guessed, damaged: false, after_return: false })
    }

    fn name(&self) -> &'static str {
        self.encoding.unwrap_or(UTF_8).name()
    }

    /// Names the encoding for a note to the user, who must learn of every guess.
    pub fn describe(&self) -> String {
        let caveat = if self.guessed { " (a guess; --encoding overrides)" } else { "" };
        format!("{}{caveat}", self.name())
    }

    /// The error for a line that is not valid in the encoding.
    pub fn damage(&self) -> Error {
        anyhow!("this is not valid {}; mend the line; or name the file's --encoding", self.name())
    }

    /// Reads the whole input, and refuses it if any of it is damaged.
    pub fn read_all(&mut self) -> Result<String> {
        // This is twice the largest list, to leave room for other columns. It also stops a
        // gzip bomb.
        const MAX_BYTES: u64 = 1 << 30;
        let mut bytes = Vec::new();
        let count = self.reader.by_ref().take(MAX_BYTES).read_to_end(&mut bytes)? as u64;
        ensure!(
            count < MAX_BYTES,
            "it holds 1 GiB of text or more, which is too much for one list"
        );
        let text = self.decode(&bytes);
        if self.damaged {
            let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(self.damage().context(line_at(&text, at)));
        }
        Ok(text)
    }

    /// Returns the whole lines that have arrived, and waits only if there is none. A line that
    /// passes `max_line_bytes` may lose part of its text. `None` is the end of the input.
    pub fn read_lines(&mut self, max_line_bytes: usize) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        loop {
            let arrived = self.reader.fill_buf()?;
            let line_end = arrived.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
            let count = line_end.map_or(arrived.len(), |at| at + 1);
            if line_end.is_some() || bytes.len() <= max_line_bytes {
                bytes.extend_from_slice(&arrived[..count]);
            }
            self.reader.consume(count);
            if count == 0 {
                // A terminal would wait again if it were read past its end.
                *self.reader.get_mut() = Box::new(io::empty());
            }
            if line_end.is_some() || count == 0 {
                return Ok((!bytes.is_empty()).then(|| self.decode(&bytes)));
            }
        }
    }

    fn decode(&mut self, mut bytes: &[u8]) -> String {
        if mem::replace(&mut self.after_return, bytes.ends_with(b"\r")) {
            bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
        }
        if self.encoding.is_none() && !bytes.is_ascii() {
            self.encoding = Some(guess(bytes));
            self.guessed = self.encoding != Some(UTF_8);
        }
        let encoding = self.encoding.filter(|&it| !is_utf16(it)).unwrap_or(UTF_8);
        let (text, damaged) = encoding.decode_with_bom_removal(bytes);
        self.damaged |= damaged
            || self.encoding.is_some_and(is_utf16) && text.contains(char::REPLACEMENT_CHARACTER);
        if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.into()
        }
    }
}

/// Buffers a reader, and waits for its first bytes.
fn buffered(reader: Reader) -> io::Result<BufReader<Reader>> {
    let mut reader = BufReader::with_capacity(READ_BYTES, reader);
    // A terminal would wait again if it were read past its end.
    let is_empty = reader.fill_buf()?.is_empty();
    Ok(if is_empty { BufReader::new(Box::new(io::empty())) } else { reader })
}

/// A stray control character spoils one line of a text, but no text has one in every 20 bytes.
fn is_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31)).count();
    controls > 2 && controls * 20 > head.len()
}

fn is_utf16(encoding: &Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// chardetng does not look for UTF-16, where every line end and ASCII letter has a zero byte,
/// always on the same side.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side| head.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let (fewer, more) = (even.min(odd), even.max(odd));
    let encoding = if odd > even { UTF_16LE } else { UTF_16BE };
    (more > 2 && more * 40 > head.len() && fewer * 4 < more).then_some(encoding)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let sample: Vec<u8> =
        lines.filter(|line| !line.is_ascii()).flatten().copied().take(SAMPLE_BYTES).collect();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < SAMPLE_BYTES);
    detector.guess(None, Utf8Detection::Allow)
}
