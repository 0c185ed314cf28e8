//! The `matrix` command, which gives the ladder length from every begin to every end.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use prost::Message;
use wordladder::proto::{Detail, SolveOptions, SolvePackedRequest};

use crate::cli::{
    client::{
        SearchFlags,
        transfer::{FULL_REQUEST_BYTES, MAX_REQUEST_WORDS, fitting, read_file},
    },
    input::Advice,
    output::{Format, FormatFlag, Records, Value},
};

/// What a request's ends and filter may take of its 4 MiB. The rest is for begins.
const MAX_FIXED_BYTES: usize = 3584 << 10;

/// Give the ladder length from every word of one file to every word of another
#[derive(Args)]
#[command(after_help = "\
Rows and columns keep the files' order and repeats. A length of 0 means no ladder.

Examples:
  wordladder matrix some-words.txt
  wordladder matrix begins.txt ends.txt --max-rarity 35 --format csv > lengths.csv")]
pub struct Matrix {
    /// A word file, with a word for each row; - is standard input
    begins_file: PathBuf,
    /// A word file, with a word for each column [default: BEGINS_FILE]
    ends_file: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    search: SearchFlags,
}

impl Matrix {
    pub(super) async fn run(self) -> Result<()> {
        let (mut target, filter) = self.search.open(None).await?;
        let flags = self.search.list.file.only(&[Advice::Encoding]);
        let read = |path| {
            let list = read_file(path, &flags, target.rule_flags())?;
            anyhow::Ok(Vec::from_iter(list.words.iter().map(str::to_owned)))
        };
        let begins = read(&self.begins_file)?;
        let ends = self.ends_file.as_ref().map_or_else(|| Ok(begins.clone()), |it| read(it))?;
        let width = ends.len();
        let options = SolveOptions { detail: Detail::Length.into(), filter, ..Default::default() };
        let mut request =
            SolvePackedRequest { ends, matrix: true, options: Some(options), ..Default::default() };
        let fixed_bytes = request.encoded_len();
        ensure!(
            width <= MAX_REQUEST_WORDS && fixed_bytes <= MAX_FIXED_BYTES,
            "a matrix takes any number of begins, but at most 100,000 ends, which with the words to avoid must fit in 3.5 MiB; split these {width} ends between several ENDS_FILEs"
        );

        request.word_list = target.pinned();
        // Nothing is written until the server has accepted a request.
        let (mut writer, mut rest) = (None, &begins[..]);
        while !rest.is_empty() {
            let rows;
            (rows, rest) = rest.split_at(fitting(rest, FULL_REQUEST_BYTES - fixed_bytes));
            let part = SolvePackedRequest { begins: rows.to_vec(), ..request.clone() };
            let mut responses = target.client.solve_packed(part).await?.into_inner();
            let (mut rows, mut lengths) = (rows.iter(), Vec::new());
            while let Some(response) = responses.message().await? {
                let out = match &mut writer {
                    Some(out) => out,
                    None => writer.insert(start_table(self.format.format, &request.ends)?),
                };
                lengths.extend(response.ladder_lengths);
                for row in lengths.chunks_exact(width) {
                    let begin = rows.next().context("the server sent too many lengths")?;
                    out.plain_row(&[], &[Value::Text(begin), Value::Numbers(row)])?;
                }
                lengths.drain(..lengths.len() - lengths.len() % width);
                out.flush()?;
            }
            ensure!(rows.next().is_none(), "the server sent too few lengths");
        }
        Ok(())
    }
}

/// As text and as CSV, a matrix has a header that names the ends.
fn start_table(format: Format, ends: &[String]) -> Result<Records> {
    if format == Format::Jsonl {
        return Ok(Records::new(format, &["begin", "ladder_lengths"])?);
    }
    let header = Vec::from_iter(["begin"].into_iter().chain(ends.iter().map(String::as_str)));
    let mut out = Records::new(format, &header)?;
    if format == Format::Text {
        out.plain_row(&[], &Vec::from_iter(header.into_iter().map(Value::Text)))?;
    }
    Ok(out)
}
