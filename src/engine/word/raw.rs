//! Words as a client sent them, which stay in the buffer that they arrived in.

use bytes::Bytes;

/// Where one word lies in a buffer.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// The place of `word`, which is a part of `buffer`.
    #[inline]
    pub fn of(word: &[u8], buffer: &[u8]) -> Self {
        let start = word.as_ptr().addr() - buffer.as_ptr().addr();
        Self { start: start as u32, len: word.len() as u32 }
    }
}

/// A sequence of words that are not yet normalized, with no `String` for each.
#[derive(Default)]
pub struct RawWords {
    pub buffer: Bytes,
    /// Each span holds valid UTF-8.
    pub spans: Vec<Span>,
}

impl RawWords {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn memory(&self) -> usize {
        self.buffer.len() + size_of_val(&*self.spans)
    }

    pub fn get(&self, at: usize) -> &str {
        let (rest, len) = self.padded(at);
        str::from_utf8(&rest[..len]).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The buffer from the start of a word on, and the word's length.
    #[inline]
    pub fn padded(&self, at: usize) -> (&[u8], usize) {
        let span = self.spans[at];
        (&self.buffer[span.start as usize..], span.len as usize)
    }
}

impl<S: AsRef<str>> FromIterator<S> for RawWords {
    fn from_iter<I: IntoIterator<Item = S>>(words: I) -> Self {
        let (mut buffer, mut spans) = (String::new(), Vec::new());
        for word in words {
            spans.push(Span { start: buffer.len() as u32, len: word.as_ref().len() as u32 });
            buffer.push_str(word.as_ref());
        }
        Self { buffer: buffer.into(), spans }
    }
}
