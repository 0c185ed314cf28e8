//! Writes rows of named values as JSON Lines or CSV, or lets the command word them as text.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use csv_core::WriterBuilder;
use wordladder::proto::{Ladder, Rules};

use super::{OutputError, Stdout, escape, ladder::ARROW};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated, with a header
    Csv,
}

#[derive(Args)]
pub struct FormatFlag {
    /// How to write the results
    #[arg(long, default_value = "text", help_heading = "Output")]
    pub format: Format,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// No key in JSON, and an empty cell in CSV.
    Absent,
    Text(&'a str),
    Number(u64),
    Flag(bool),
    Words(&'a [String]),
    Ladder(&'a [String]),
    Ladders(&'a [Ladder]),
    Rules(Rules),
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

/// Each rule's name in the contract, and whether it is set.
fn named_rules(rules: Rules) -> [(&'static str, bool); 4] {
    let Rules { add_or_drop_letter, anagram, keep_case, strip_accents } = rules;
    [
        ("add_or_drop_letter", add_or_drop_letter),
        ("anagram", anagram),
        ("keep_case", keep_case),
        ("strip_accents", strip_accents),
    ]
}

impl Value<'_> {
    pub fn json(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Absent => out.write_all(b"null"),
            Self::Text(text) => escape::json(out, text),
            Self::Number(number) => Ok(serde_json::to_writer(out, &number)?),
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Words(words) | Self::Ladder(words) => {
                array(out, words, |out, word| escape::json(out, word))
            }
            Self::Ladders(ladders) => array(out, ladders, |out, ladder| {
                object(out, [("words", Value::Ladder(&ladder.words))])
            }),
            Self::Rules(rules) => {
                object(out, named_rules(rules).map(|(name, set)| (name, Value::Flag(set))))
            }
        }
    }

    /// The value as one cell of a table, not yet escaped.
    pub fn cell(self) -> String {
        match self {
            Self::Absent => String::new(),
            Self::Text(text) => text.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Words(words) => words.join(", "),
            Self::Ladder(words) => words.join(ARROW),
            Self::Ladders(ladders) => ladders
                .iter()
                .map(|ladder| ladder.words.join(ARROW))
                .collect::<Vec<_>>()
                .join(" | "),
            Self::Rules(rules) => {
                let set = named_rules(rules).into_iter().filter(|(_, set)| *set);
                set.map(|(name, _)| name).collect::<Vec<_>>().join(", ")
            }
        }
    }
}

fn array<W: Write, T>(
    out: &mut W,
    items: &[T],
    write: impl Fn(&mut W, &T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (at, item) in items.iter().enumerate() {
        if at > 0 {
            out.write_all(b",")?;
        }
        write(out, item)?;
    }
    out.write_all(b"]")
}

fn object<'a>(
    out: &mut impl Write,
    fields: impl IntoIterator<Item = (&'static str, Value<'a>)>,
) -> io::Result<()> {
    let present = fields.into_iter().filter(|(_, value)| !matches!(value, Value::Absent));
    for (at, (name, value)) in present.enumerate() {
        out.write_all(if at == 0 { b"{\"" } else { b",\"" })?;
        out.write_all(name.as_bytes())?;
        out.write_all(b"\":")?;
        value.json(out)?;
    }
    out.write_all(b"}")
}

/// A table of `N` columns on standard output.
pub struct Records<const N: usize> {
    out: Stdout,
    format: Format,
    columns: [&'static str; N],
    csv: csv_core::Writer,
}

impl<const N: usize> Records<N> {
    pub fn new(format: Format, columns: [&'static str; N]) -> Result<Self, OutputError> {
        let mut out = super::stdout();
        if format == Format::Csv {
            writeln!(out, "{}", columns.join(","))?;
        }
        Ok(Self { out, format, columns, csv: WriterBuilder::new().build() })
    }

    /// Writes `values`, or in the text format, calls `text`.
    pub fn row(
        &mut self,
        values: [Value; N],
        text: impl FnOnce(&mut Stdout) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        match self.format {
            Format::Text => return Ok(text(&mut self.out)?),
            Format::Jsonl => object(&mut self.out, self.columns.into_iter().zip(values))?,
            Format::Csv => {
                for (at, value) in values.into_iter().enumerate() {
                    if at > 0 {
                        self.out.write_all(b",")?;
                    }
                    match value {
                        Value::Absent => {}
                        Value::Number(_) | Value::Flag(_) => value.json(&mut self.out)?,
                        Value::Text(text) => self.csv_cell(text)?,
                        _ => self.csv_cell(&value.cell())?,
                    }
                }
            }
        }
        Ok(self.out.write_all(b"\n")?)
    }

    fn csv_cell(&mut self, cell: &str) -> io::Result<()> {
        let cell = escape::cell(cell);
        if self.csv.should_quote(cell.as_bytes()) {
            write!(self.out, "\"{}\"", cell.replace('"', "\"\""))
        } else {
            self.out.write_all(cell.as_bytes())
        }
    }

    pub fn flush(&mut self) -> Result<(), OutputError> {
        Ok(self.out.flush()?)
    }
}
