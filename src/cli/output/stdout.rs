//! Standard output, and the failure to write to it.

use std::io::{self, BufWriter, StdoutLock, Write};

pub const BUFFER_BYTES: usize = 64 << 10;

/// Standard output, locked and buffered.
pub type Stdout = BufWriter<StdoutLock<'static>>;

pub fn stdout() -> Stdout {
    BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock())
}

/// A failure to write results. It has its own type so that a closed pipe is never confused with a
/// broken connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to standard output: {0}")]
pub struct OutputError(io::Error);

impl From<io::Error> for OutputError {
    fn from(error: io::Error) -> Self {
        Self(error)
    }
}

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
