//! Standard output, the failure to write to it, and the notes that go to standard error.

use std::io::{self, BufWriter, StdoutLock, Write};

use super::escape;

pub const BUFFER_BYTES: usize = 64 << 10;

/// Standard output, locked and buffered.
pub type Stdout = BufWriter<StdoutLock<'static>>;

pub fn stdout() -> Stdout {
    BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock())
}

/// A failure to write results. It has its own type so that a closed pipe is never confused with a
/// broken connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to standard output")]
pub struct OutputError(#[from] io::Error);

impl From<csv::Error> for OutputError {
    fn from(error: csv::Error) -> Self {
        match error.kind() {
            csv::ErrorKind::Io(cause) => Self(io::Error::new(cause.kind(), error)),
            _ => Self(error.into()),
        }
    }
}

/// Turns the failure to write to a closed pipe into `None`. A reader that has seen enough is no
/// error, and does not change the command's verdict.
pub fn unless_closed<T>(result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
    let is_closed = |it: &OutputError| it.0.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Err(error) if error.downcast_ref().is_some_and(is_closed) => Ok(None),
        result => result.map(Some),
    }
}

/// Writes one command's whole output.
pub fn print(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<(), OutputError> {
    let mut out = stdout();
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Writes one line to standard error. A failure to do so is no reason to stop.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape::text(line));
}

/// Joins the first ten items with commas, and counts the rest.
pub fn first_few(mut items: impl Iterator<Item = String>) -> String {
    let first = Vec::from_iter(items.by_ref().take(10)).join(", ");
    match items.count() {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}

/// Puts a count before a noun, as in `1 word` and `2 words`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
