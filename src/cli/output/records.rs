//! Writes rows of named values as JSON Lines or CSV, or lets the command word them as text.

use std::{
    collections::BTreeMap,
    fmt::{self, Write as _},
    io::{self, StdoutLock, Write},
};

use clap::{Args, ValueEnum};
use serde::{Serialize, Serializer};
use wordladder::proto::Ladder;

use super::{OutputError, Stdout, escape, ladder::ARROW};

/// A format that `--format` can name.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated, with a header
    Csv,
}

/// A format that `--format` can name where the results are ladders or edges.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LadderFormat {
    /// For people
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated, with a header
    Csv,
    /// A graph for Graphviz
    Dot,
}

impl LadderFormat {
    /// The format of its rows. A drawing has none.
    pub fn of_rows(self) -> Option<Format> {
        match self {
            Self::Text => Some(Format::Text),
            Self::Jsonl => Some(Format::Jsonl),
            Self::Csv => Some(Format::Csv),
            Self::Dot => None,
        }
    }
}

/// The `--format` flag.
#[derive(Args)]
pub struct FormatFlag {
    /// How to write the results
    #[arg(long, default_value = "text", help_heading = "Output")]
    pub format: Format,
}

/// One field of a row.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// The field has no key in JSON, and an empty cell in CSV.
    Absent,
    Text(&'a str),
    Number(u64),
    Fraction(f64),
    Flag(bool),
    Words(&'a [String]),
    Ladder(&'a [String]),
    Ladders(&'a [Ladder]),
    Json(&'a serde_json::Value),
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

/// A JSON object of keys and their values.
struct Object<'a, const N: usize>([&'static str; N], [Value<'a>; N]);

impl<const N: usize> Serialize for Object<'_, N> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let fields = self.0.iter().zip(&self.1);
        out.collect_map(fields.filter(|(_, value)| !matches!(value, Value::Absent)))
    }
}

#[derive(Serialize)]
struct WithKept<'a, const N: usize> {
    kept: BTreeMap<&'a String, &'a String>,
    #[serde(flatten)]
    row: Object<'a, N>,
}

/// Shows the value as one cell of a table, not yet escaped.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Absent => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Number(number) => number.fmt(f),
            Self::Fraction(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Words(words) => join(f, words, ", "),
            Self::Ladder(words) => join(f, words, ARROW),
            Self::Ladders(ladders) => {
                join(f, ladders.iter().map(|ladder| Value::Ladder(&ladder.words)), " | ")
            }
            Self::Json(json) => json.fmt(f),
        }
    }
}

fn join(
    f: &mut fmt::Formatter,
    items: impl IntoIterator<Item: fmt::Display>,
    between: &str,
) -> fmt::Result {
    for (at, item) in items.into_iter().enumerate() {
        f.write_str(if at == 0 { "" } else { between })?;
        fmt::Display::fmt(&item, f)?;
    }
    Ok(())
}

/// A table of `N` columns on standard output.
pub struct Records<const N: usize> {
    /// The names of columns that are copied from the input. They come first, or under `kept` in JSON.
    kept: Vec<String>,
    columns: [&'static str; N],
    writer: Writer,
    /// CSV cells are spelled here, so that a row allocates nothing.
    cell: String,
}

enum Writer {
    Text(Stdout),
    Jsonl(Stdout),
    Csv(Box<csv::Writer<StdoutLock<'static>>>),
}

impl<const N: usize> Records<N> {
    pub fn new(format: Format, columns: [&'static str; N]) -> Result<Self, OutputError> {
        Self::keeping(Vec::new(), format, columns)
    }

    /// Writes a whole table that has one row, from its columns' names and values.
    pub fn write_one(
        format: Format,
        fields: [(&'static str, Value); N],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let mut out = Self::new(format, fields.map(|(name, _)| name))?;
        out.row(fields.map(|(_, value)| value), text)?;
        out.flush()
    }

    pub fn keeping(
        kept: Vec<String>,
        format: Format,
        columns: [&'static str; N],
    ) -> Result<Self, OutputError> {
        let writer = match format {
            Format::Text => Writer::Text(super::stdout()),
            Format::Jsonl => Writer::Jsonl(super::stdout()),
            Format::Csv => {
                let mut csv = csv::WriterBuilder::new()
                    .buffer_capacity(super::stdout::BUFFER_BYTES)
                    .from_writer(io::stdout().lock());
                kept.iter().try_for_each(|name| csv.write_field(&*escape::cell(name)))?;
                csv.write_record(columns)?;
                Writer::Csv(Box::new(csv))
            }
        };
        Ok(Self { kept, columns, writer, cell: String::new() })
    }

    /// Writes `values`, or in the text format, calls `text`.
    pub fn row(
        &mut self,
        values: [Value; N],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        self.row_after(&[], values, text)
    }

    /// The same, with a cell for each kept column.
    pub fn row_after(
        &mut self,
        kept: &[String],
        values: [Value; N],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        match &mut self.writer {
            Writer::Text(out) => {
                // A spreadsheet reads text with tabs as readily as CSV.
                kept.iter().try_for_each(|cell| write!(out, "{}\t", escape::kept(cell)))?;
                text(out)?;
            }
            Writer::Jsonl(out) => {
                let row = Object(self.columns, values);
                match kept {
                    [] => escape::json(out, row)?,
                    _ => escape::json(
                        out,
                        WithKept { kept: self.kept.iter().zip(kept).collect(), row },
                    )?,
                }
                out.write_all(b"\n")?;
            }
            Writer::Csv(csv) => {
                kept.iter().try_for_each(|cell| csv.write_field(&*escape::kept(cell)))?;
                for value in values {
                    self.cell.clear();
                    match value {
                        Value::Absent => csv.write_field("")?,
                        Value::Text(text) => csv.write_field(&*escape::cell(text))?,
                        _ => {
                            write!(self.cell, "{value}").map_err(io::Error::other)?;
                            csv.write_field(&*escape::cell(&self.cell))?;
                        }
                    }
                }
                csv.write_record(None::<&str>)?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), OutputError> {
        match &mut self.writer {
            Writer::Text(out) | Writer::Jsonl(out) => Ok(out.flush()?),
            Writer::Csv(csv) => Ok(csv.flush()?),
        }
    }
}
