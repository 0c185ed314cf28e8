//! Words the notes that go to standard error.

use std::io::{self, Write};

use super::escape;

/// Writes one line to standard error. A failure to do so is no reason to stop.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape::text(line));
}

/// Puts a count before a noun, as in `1 word` and `2 words`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
