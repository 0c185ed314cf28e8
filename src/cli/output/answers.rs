//! Writes the answers of `solve` and `batch`.

use std::io::Write;

use wordladder::proto::{Answer, Detail, Outcome};

use super::{Format, OutputError, Records, Value, escape, ladder};
use crate::cli::input::pairs::BadRow;

const COLUMNS: [&str; 10] = [
    "begin",
    "end",
    "outcome",
    "ladder_length",
    "ladder",
    "shortest_count",
    "all_ladders",
    "truncated",
    "error",
    "line",
];

/// Writes one row for each query, in the chosen format.
pub struct Answers {
    records: Records,
    detail: Detail,
}

impl Answers {
    /// `kept` names the columns that are copied from the input.
    pub fn new(format: Format, detail: Detail, kept: Vec<String>) -> Result<Self, OutputError> {
        Ok(Self { records: Records::keeping(kept, format, &COLUMNS)?, detail })
    }

    /// In the text format, a row is the begin, the end, the length and the rest, between tabs.
    pub fn row(
        &mut self,
        kept: &[String],
        (begin, end): (&str, &str),
        answer: &Answer,
    ) -> Result<(), OutputError> {
        let counted = matches!(self.detail, Detail::Count | Detail::AllLadders);
        let listed = self.detail == Detail::AllLadders;
        let only_if = |wanted, value| if wanted { value } else { Value::Absent };
        let values = [
            Value::Text(begin),
            Value::Text(end),
            Value::Text(answer.outcome().as_str_name()),
            answer.ladder_length.into(),
            Value::Ladder(&answer.ladder),
            only_if(counted, Value::Number(answer.shortest_count)),
            only_if(listed, Value::Ladders(&answer.all_ladders)),
            only_if(listed || answer.truncated, Value::Flag(answer.truncated)),
            only_if(!answer.error.is_empty(), Value::Text(&answer.error)),
            Value::Absent,
        ];
        self.records.row(kept, &values, |out| {
            for word in [begin, end] {
                out.write_all(escape::text(word).as_bytes())?;
                out.write_all(b"\t")?;
            }
            write!(out, "{}", answer.ladder_length)?;
            if answer.outcome() != Outcome::Found {
                out.write_all(b"\t")?;
                out.write_all(escape::text(failure(answer)).as_bytes())?;
            } else if counted {
                write!(out, "\t{}", answer.shortest_count)?;
            }
            for words in ladders(answer) {
                out.write_all(b"\t")?;
                ladder::write(out, words)?;
            }
            out.write_all(if answer.truncated { b"\t...\n" } else { b"\n" })
        })
    }

    pub fn bad_row(&mut self, row: &BadRow) -> Result<(), OutputError> {
        let values = [
            Value::Text(""),
            Value::Text(""),
            Value::Text(Outcome::Unspecified.as_str_name()),
            Value::Number(0),
            Value::Ladder(&[]),
            Value::Absent,
            Value::Absent,
            Value::Absent,
            Value::Text(&row.reason),
            Value::Number(row.line),
        ];
        let text = escape::text(&row.reason);
        self.records.row(&row.kept, &values, |out| {
            writeln!(out, "\t\t0\terror on line {}: {text}", row.line)
        })
    }

    pub fn flush(&mut self) -> Result<(), OutputError> {
        self.records.flush()
    }
}

/// Returns every ladder that the answer spells out.
pub fn ladders(answer: &Answer) -> impl Iterator<Item = &[String]> {
    let one =
        (answer.all_ladders.is_empty() && !answer.ladder.is_empty()).then_some(&answer.ladder[..]);
    answer.all_ladders.iter().map(|ladder| &ladder.words[..]).chain(one)
}

/// Says why there is no ladder.
pub fn failure(answer: &Answer) -> &str {
    match answer.outcome() {
        Outcome::InvalidWord => &answer.error,
        Outcome::LengthsDiffer => "the words differ in length",
        Outcome::EndNotInList => "the end is not in the list",
        Outcome::NoLadder => "nothing connects the words",
        _ => "an outcome that this release does not know",
    }
}
