//! Writes results to standard output, and notes and progress to standard error.

pub mod answers;
pub mod dot;
pub mod escape;
pub mod export;
pub mod ladder;
pub mod progress;
mod records;

use std::io::{self, BufWriter, StdoutLock, Write};

pub use records::{Format, FormatFlag, Records, Value};

pub type Stdout = BufWriter<StdoutLock<'static>>;

pub fn stdout() -> Stdout {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// A type of its own, so that a closed pipe is never confused with a broken connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to standard output: {0}")]
pub struct OutputError(io::Error);

impl From<io::Error> for OutputError {
    fn from(error: io::Error) -> Self {
        Self(error)
    }
}

impl OutputError {
    pub fn is_closed_pipe(&self) -> bool {
        self.0.kind() == io::ErrorKind::BrokenPipe
    }
}

/// Writes one command's whole output.
pub fn print(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<(), OutputError> {
    let mut out = stdout();
    write(&mut out)?;
    Ok(out.flush()?)
}

/// One line on standard error, whose failure is no reason to stop.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape::text(line));
}

/// `1 word`, `2 words`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
