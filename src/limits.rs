//! Every bound on what a client may ask for. A limit may rise in a later release, never fall.

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The fixed limits of the server. [`LIMITS`] has their values.
pub struct Limits {
    /// The size of a request or a response. It is what stock gRPC clients accept.
    pub message_bytes: usize,
    /// The size of a health or reflection request. Health needs no token, so it must be cheap.
    pub probe_bytes: usize,
    /// The size of one answer, and roughly of one streamed response.
    pub answer_bytes: usize,
    /// The number of queries in a request, or of words in one of its fields.
    pub request_items: usize,
    pub word_bytes: usize,
    /// The number of an alphabet's letters, and of its folds.
    pub alphabet_entries: usize,
    /// The size of each string of an alphabet.
    pub letter_bytes: usize,
    pub list_words: usize,
    pub list_bytes: usize,
    pub lists: usize,
    /// The largest `max_ladders`, and the largest puzzle `count`.
    pub results: usize,
    /// The number of words and blanks in a ladder to fill.
    pub fill_entries: usize,
    /// The work after which the search for fillings gives up: a second or two of one core.
    pub fill_work: u64,
    /// The work after which the search for puzzles gives up: a few seconds of one core.
    pub puzzle_work: u64,
    pub connections: usize,
    pub streams_per_connection: u32,
    /// The number of calls open at once, over all connections.
    pub calls: usize,
    /// The number of probes, such as health watches, that any connection may have open.
    pub probes_per_connection: usize,
    /// The number of further probes that all connections share.
    pub shared_probes: usize,
    /// The size up to which a buffer does not count against the in-flight budget.
    pub uncounted_bytes: usize,
}

pub const LIMITS: Limits = Limits {
    message_bytes: 4 * MIB,
    probe_bytes: 4 * KIB,
    answer_bytes: MIB,
    request_items: 100_000,
    word_bytes: KIB,
    alphabet_entries: 256,
    letter_bytes: 32,
    list_words: 20_000_000,
    list_bytes: 512 * MIB,
    lists: 10_000,
    results: 10_000,
    fill_entries: 1000,
    fill_work: 1_000_000_000,
    puzzle_work: 2_000_000_000,
    connections: 16_384,
    streams_per_connection: 256,
    calls: 4096,
    probes_per_connection: 4,
    shared_probes: 1024,
    uncounted_bytes: 64 * KIB,
};

/// The error for a value that is over one of the [`LIMITS`].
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
