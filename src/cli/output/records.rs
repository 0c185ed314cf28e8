//! Writes rows of named values as JSON Lines or CSV, or lets the command word them as text.

use std::{
    collections::BTreeMap,
    fmt::{self, Write as _},
    io::{self, StdoutLock, Write},
    iter::zip,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde::Serialize;
use wordladder::proto::{Alphabet, Ladder, Rules};

use super::{OutputError, Stdout, escape, ladder};

/// A format that `--format` can name. A command words its own text and draws its own graphs.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated, with a header
    Csv,
    /// A graph for Graphviz
    Dot,
}

/// The `--format` flag of a command that has nothing to draw.
#[derive(Args)]
pub struct FormatFlag {
    /// How to write the results
    #[arg(long, default_value = "text", value_parser = table_format(), help_heading = "Output")]
    pub format: Format,
}

fn table_format() -> impl TypedValueParser<Value = Format> {
    let names = [Format::Text, Format::Jsonl, Format::Csv].map(|it| it.to_possible_value());
    PossibleValuesParser::new(names.into_iter().flatten())
        .try_map(|it| Format::from_str(&it, false))
}

/// One field of a row.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// The field has no key in JSON, and an empty cell in CSV.
    Absent,
    Text(&'a str),
    Number(u64),
    /// In a table, each of these has a cell of its own.
    Numbers(&'a [u32]),
    Fraction(f64),
    Flag(bool),
    Words(&'a [String]),
    Ladder(&'a [String]),
    Ladders(&'a [Ladder]),
    /// This and those below are for JSON alone.
    Rules(Rules),
    Alphabet(&'a Alphabet),
    /// The cells that are copied from the input share one field.
    Kept(&'a BTreeMap<&'a String, &'a String>),
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

/// Shows the value as one cell of a table, not yet escaped.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Absent | Self::Rules(_) | Self::Alphabet(_) | Self::Kept(_) => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Number(number) => number.fmt(f),
            Self::Numbers(numbers) => join(f, numbers, "\t"),
            Self::Fraction(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Words(words) => join(f, words, ", "),
            Self::Ladder(words) => join(f, words, ladder::ARROW),
            Self::Ladders(ladders) => {
                join(f, ladders.iter().map(|ladder| Value::Ladder(&ladder.words)), " | ")
            }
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

/// A table on standard output.
pub struct Records {
    /// The names of columns that are copied from the input. They come first, or under `kept` in JSON.
    kept: Vec<String>,
    columns: Vec<String>,
    writer: Writer,
    /// CSV cells are spelled here, so that a row allocates nothing.
    cell: String,
}

enum Writer {
    Text(Stdout),
    Jsonl(Stdout),
    Csv(Box<csv::Writer<StdoutLock<'static>>>),
}

impl Records {
    pub fn new(format: Format, columns: &[&str]) -> Result<Self, OutputError> {
        Self::keeping(Vec::new(), format, columns)
    }

    /// Writes a whole table that has one row, from its columns' names and values.
    pub fn write_one(
        format: Format,
        fields: &[(&str, Value)],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let (names, values): (Vec<_>, Vec<_>) = fields.iter().copied().unzip();
        let mut out = Self::new(format, &names)?;
        out.row(&[], &values, text)?;
        out.flush()
    }

    pub fn keeping(kept: Vec<String>, format: Format, names: &[&str]) -> Result<Self, OutputError> {
        let columns = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        let writer = match format {
            Format::Text | Format::Dot => Writer::Text(super::stdout()),
            Format::Jsonl => Writer::Jsonl(super::stdout()),
            Format::Csv => {
                let mut csv = csv::WriterBuilder::new()
                    .buffer_capacity(super::streams::BUFFER_BYTES)
                    .from_writer(io::stdout().lock());
                let header = kept.iter().chain(&columns);
                csv.write_record(header.map(|name| escape::cell(name).into_owned()))?;
                Writer::Csv(Box::new(csv))
            }
        };
        Ok(Self { kept, columns, writer, cell: String::new() })
    }

    /// Writes a row whose text format is its values between tabs.
    pub fn plain_row(&mut self, kept: &[String], values: &[Value]) -> Result<(), OutputError> {
        self.row(kept, values, |out| {
            for (at, value) in values.iter().enumerate() {
                match value {
                    Value::Text(text) => out.write_all(escape::text(text).as_bytes())?,
                    Value::Ladder(words) => ladder::write(out, words)?,
                    Value::Number(_) | Value::Numbers(_) => write!(out, "{value}")?,
                    _ => out.write_all(escape::text(&value.to_string()).as_bytes())?,
                }
                out.write_all(if at + 1 < values.len() { b"\t" } else { b"\n" })?;
            }
            Ok(())
        })
    }

    /// Writes a cell for each kept column and then `values`, which `text` words as text or a graph.
    pub fn row(
        &mut self,
        kept: &[String],
        values: &[Value],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        match &mut self.writer {
            Writer::Text(out) => {
                // A spreadsheet reads text with tabs as readily as CSV.
                kept.iter().try_for_each(|cell| write!(out, "{}\t", escape::kept(cell)))?;
                text(out)?;
            }
            Writer::Jsonl(out) => {
                let kept = zip(&self.kept, kept).collect();
                let kept = (!self.kept.is_empty()).then_some(("kept", Value::Kept(&kept)));
                let fields = zip(self.columns.iter().map(String::as_str), values.iter().copied());
                let fields = fields.filter(|(_, value)| !matches!(value, Value::Absent));
                escape::json_object(out, kept.into_iter().chain(fields))?;
                out.write_all(b"\n")?;
            }
            Writer::Csv(csv) => {
                kept.iter().try_for_each(|cell| csv.write_field(&*escape::kept(cell)))?;
                for value in values {
                    self.cell.clear();
                    match value {
                        Value::Absent => csv.write_field("")?,
                        Value::Text(text) => csv.write_field(&*escape::cell(text))?,
                        Value::Numbers(numbers) => {
                            for number in *numbers {
                                self.cell.clear();
                                write!(self.cell, "{number}").map_err(io::Error::other)?;
                                csv.write_field(&self.cell)?;
                            }
                        }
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
