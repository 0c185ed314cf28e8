//! Turns bytes in any usual encoding into text whose lines end in `\n`.

use std::{borrow::Cow, mem};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Fault;

/// More than this adds time to a guess, and no accuracy.
const EVIDENCE_BYTES: usize = 256 << 10;

/// Files that people mistake for lists, by their first bytes.
const SIGNATURES: [(&[u8], &str); 10] = [
    (b"PK\x03\x04", "a zip archive or an Office document"),
    (b"\xd0\xcf\x11\xe0", "an Office document"),
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "an RTF document"),
    (b"\x89PNG", "a picture"),
    (b"\xff\xd8\xff", "a picture"),
    (b"\xfd7zXZ", "an xz archive"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive"),
    (b"\xff\xfe\0\0", "UTF-32"),
    (b"\0\0\xfe\xff", "UTF-32"),
];

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
pub struct EncodingFlag {
    /// The input's encoding, such as utf-16le or iso-8859-2 [default: detected]
    #[arg(long, value_name = "NAME", value_parser = by_label, env = "WORDLADDER_ENCODING")]
    encoding: Option<&'static Encoding>,
}

fn by_label(label: &str) -> Result<&'static Encoding, &'static str> {
    // Python and iconv spell some of the web's labels differently.
    [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or("try a name such as utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis")
}

/// Decodes a stream piece by piece. The encoding stays open for as long as the text is ASCII.
pub struct Decoder {
    inner: Option<encoding_rs::Decoder>,
    guessed: bool,
    /// Some bytes became U+FFFD.
    pub damaged: bool,
    /// The start of a character, kept back while the encoding is open.
    held: Vec<u8>,
    after_return: bool,
}

impl Decoder {
    /// Refuses what is not text. `head`, the start of the stream, is only looked at.
    pub fn new(head: &[u8], flag: EncodingFlag) -> Result<Self, Fault> {
        if let Some((_, kind)) = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
            return Err(Fault::NotText(kind));
        }
        let known = Encoding::for_bom(head).map(|(marked, _)| marked).or(flag.encoding);
        let encoding = known.or_else(|| unmarked_utf16(head));
        // A stray control character is one bad line; text never has many.
        let controls = head.iter().filter(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31)).count();
        if encoding.is_none() && controls > 2 && controls * 20 > head.len() {
            return Err(Fault::Binary);
        }
        Ok(Self {
            inner: encoding.map(Encoding::new_decoder_with_bom_removal),
            guessed: known.is_none() && encoding.is_some(),
            damaged: false,
            held: Vec::new(),
            after_return: false,
        })
    }

    pub fn name(&self) -> &'static str {
        self.inner.as_ref().map_or(UTF_8, encoding_rs::Decoder::encoding).name()
    }

    /// The encoding for a note to the user, who must learn of every guess.
    pub fn describe(&self) -> String {
        let doubt = if self.guessed { " (a guess; --encoding overrides)" } else { "" };
        format!("{}{doubt}", self.name())
    }

    pub fn guessed(&self) -> bool {
        self.guessed
    }

    pub fn decode(&mut self, bytes: &[u8], last: bool) -> String {
        let bytes = match mem::take(&mut self.held) {
            held if held.is_empty() => Cow::Borrowed(bytes),
            held => Cow::Owned([&held, bytes].concat()),
        };
        let ascii = Encoding::ascii_valid_up_to(&bytes);
        let cut_short = || bytes.len() - ascii < 4 && !last && !bytes[ascii..].contains(&b'\n');
        let text = if self.inner.is_none() && (ascii == bytes.len() || cut_short()) {
            self.held = bytes[ascii..].to_vec();
            String::from_utf8_lossy(&bytes[..ascii]).into_owned()
        } else {
            let inner = self.inner.get_or_insert_with(|| {
                let encoding = if mostly_utf8(&bytes, last) { UTF_8 } else { guess(&bytes) };
                self.guessed = encoding != UTF_8;
                encoding.new_decoder_without_bom_handling()
            });
            let mut text = String::new();
            for piece in bytes.chunks(1 << 20).map(Some).chain(last.then_some(None)) {
                let bytes = piece.unwrap_or_default();
                text.reserve(inner.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                self.damaged |= inner.decode_to_string(bytes, &mut text, piece.is_none()).2;
            }
            text
        };
        self.unify_line_ends(text)
    }

    fn unify_line_ends(&mut self, mut text: String) -> String {
        if text.is_empty() {
            return text;
        }
        if mem::replace(&mut self.after_return, text.ends_with('\r')) && text.starts_with('\n') {
            text.remove(0);
        }
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
    }
}

/// In UTF-16 every line end and ASCII letter has a zero byte, always on the same side.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side| head.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let enough = even.max(odd) > 2 && even.max(odd) * 40 > head.len();
    (enough && even.min(odd) * 4 < even.max(odd)).then_some(if odd > even {
        UTF_16LE
    } else {
        UTF_16BE
    })
}

/// True for UTF-8 with a little damage too, which a legacy encoding would garble throughout.
fn mostly_utf8(bytes: &[u8], last: bool) -> bool {
    if str::from_utf8(bytes).map_or_else(|error| error.error_len().is_none() && !last, |_| true) {
        return true;
    }
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    sound >= broken
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let evidence: Vec<u8> =
        lines.filter(|line| !line.is_ascii()).flatten().copied().take(EVIDENCE_BYTES).collect();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&evidence, false);
    detector.guess(None, Utf8Detection::Deny)
}
