//! The `measure` command, which gives each word's neighbors and how far it is from the others.

use std::{iter::zip, path::PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use wordladder::proto::{MeasureWordsRequest, MeasureWordsResponse};

use crate::cli::{
    client::{ListFlags, Target, transfer},
    input::Strings,
    output::{FormatFlag, Records, Value},
};

/// Give each word's number of neighbors, its reach and its mean distance
#[derive(Args)]
#[command(after_help = "\
The columns are word, neighbor_count, reach_count, longest_length and mean_moves, whose inverse is closeness.

Examples:
  wordladder measure --format csv > measures.csv
  wordladder measure nonwords.txt --max-length 2
  wordladder measure stimuli.csv --column item --keep-columns id,condition --format csv
  wordladder measure --words cmudict.dict --letter-separator ' ' --column 2 --add-or-drop-letter")]
pub struct Measure {
    /// A word file, whose words need not be in the list; - is standard input [default: every listed word]
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// Stop at ladders of this many words: 2 counts the neighbors alone, and is far quicker
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_length: Option<u32>,
    /// Copy these columns or JSON keys of FILE to the output: their names, or their numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "path")]
    keep_columns: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    list: ListFlags,
}

impl Measure {
    pub(super) async fn run(mut self) -> Result<()> {
        let file = self.path.map(|path| (self.list.take_file_flags(&path), path));
        let mut target = self.list.open().await?;
        let (mut words, mut kept) = (None, Strings::new());
        if let Some((mut flags, path)) = file {
            flags.keep_columns.clone_from(&self.keep_columns);
            let list = transfer::read_file(&path, &flags, target.rule_flags())?;
            (words, kept) = (Some(Vec::from_iter(list.words.iter().map(str::to_owned))), list.kept);
        }
        let (mut kept, width) = (kept.iter().map(str::to_owned), self.keep_columns.len());
        let columns = ["word", "neighbor_count", "reach_count", "longest_length", "mean_moves"];
        let mut out = Records::keeping(self.keep_columns, self.format.format, &columns)?;
        let write = |part: MeasureWordsResponse| {
            let counts = zip(part.neighbor_counts, zip(part.reach_counts, part.longest_lengths));
            let figures = zip(counts, part.move_sums);
            for (word, ((neighbors, (reach, longest)), moves)) in zip(part.words, figures) {
                let mean = Value::Fraction(moves as f64 / f64::from(reach));
                let mean = if reach == 0 { Value::Absent } else { mean };
                let row =
                    [Value::Text(&word), neighbors.into(), reach.into(), longest.into(), mean];
                out.plain_row(&Vec::from_iter(kept.by_ref().take(width)), &row)?;
            }
            Ok(out.flush()?)
        };
        each_response(&mut target, words.as_deref(), self.max_length.unwrap_or(0), write).await
    }
}

/// Measures any number of `words`, or with none every listed word, in one version of the list.
/// Each response is given the words that it is about.
pub async fn each_response(
    target: &mut Target,
    words: Option<&[String]>,
    max_ladder_length: u32,
    mut take: impl FnMut(MeasureWordsResponse) -> Result<()>,
) -> Result<()> {
    let (mut rest, all_words) = (words.unwrap_or_default(), words.is_none());
    loop {
        let count = transfer::fitting(rest, transfer::FULL_REQUEST_BYTES);
        let mut asked = rest.split_off(..count).unwrap_or_default();
        let (word_list, words) = (target.pinned(), asked.to_vec());
        let request = MeasureWordsRequest { word_list, words, all_words, max_ladder_length };
        let mut parts = target.client.measure_words(request).await?.into_inner();
        while let Some(mut part) = parts.message().await? {
            let words = asked.split_off(..part.move_sums.len()).unwrap_or_default();
            part.words.extend_from_slice(words);
            take(part)?;
        }
        ensure!(asked.is_empty(), "the server sent too few figures");
        if rest.is_empty() {
            return Ok(());
        }
    }
}
