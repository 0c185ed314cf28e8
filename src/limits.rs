//! Every bound on what a client may ask for. A limit may rise in a later release, never fall.

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The size of a request or a response. It is what stock gRPC clients accept.
pub const MESSAGE_BYTES: usize = 4 * MIB;
/// The size of a health or reflection request. Health needs no token, so it must be cheap.
pub const PROBE_BYTES: usize = 4 * KIB;
/// The size of one answer, and roughly of one streamed response.
pub const ANSWER_BYTES: usize = MIB;
/// The number of queries in a request, or of words in one of its fields.
pub const REQUEST_ITEMS: usize = 100_000;
/// The number of changes that an edit may list, and their size in its response.
pub const CHANGES: usize = 100_000;
pub const CHANGE_BYTES: usize = 3 * MIB;
pub const WORD_BYTES: usize = KIB;
/// The number of an alphabet's letters, and of its folds.
pub const ALPHABET_ENTRIES: usize = 256;
/// The size of each string of an alphabet.
pub const LETTER_BYTES: usize = 32;
pub const LIST_WORDS: usize = 20_000_000;
pub const LIST_BYTES: usize = 512 * MIB;
pub const LISTS: usize = 10_000;
/// The largest `max_ladders`, and the largest puzzle `count`.
pub const RESULTS: usize = 10_000;
/// The number of words and blanks in a ladder to fill.
pub const FILL_ENTRIES: usize = 1000;
/// The work after which the search for fillings gives up: a second or two of one core.
pub const FILL_WORK: u64 = 1_000_000_000;
/// The work after which the search for puzzles gives up: a few seconds of one core.
pub const PUZZLE_WORK: u64 = 2_000_000_000;
pub const CONNECTIONS: usize = 16_384;
pub const STREAMS_PER_CONNECTION: u32 = 256;
/// The number of calls open at once, over all connections.
pub const CALLS: usize = 4096;
/// The number of probes, such as health watches, that any connection may have open.
pub const PROBES_PER_CONNECTION: usize = 4;
/// The number of further probes that all connections share.
pub const SHARED_PROBES: usize = 1024;
/// The size up to which a buffer does not count against the in-flight budget.
pub const UNCOUNTED_BYTES: usize = 64 * KIB;

/// The error for a value that is over one of these limits.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{what}: {value} is over the limit of {limit}")]
pub struct LimitExceeded {
    what: String,
    value: usize,
    limit: usize,
}

impl LimitExceeded {
    pub fn named(self, what: String) -> Self {
        Self { what, ..self }
    }
}

#[inline]
pub fn at_most(limit: usize, what: &'static str, value: usize) -> Result<(), LimitExceeded> {
    if value > limit { Err(LimitExceeded { what: what.to_owned(), value, limit }) } else { Ok(()) }
}
