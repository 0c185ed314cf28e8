//! The `fill` command, which fills in a ladder's blanks.

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use wordladder::proto::{
    Detail, FillLadderRequest, FillLadderResponse, Outcome, Query, SolveOptions, SolveRequest,
};

use crate::cli::{
    client::{Client, SearchFlags, Target},
    exit::Exit,
    output::{self, Format, Records, Value, counted, dot, ladder, progress},
};

/// What the server lists when a request does not say.
const DEFAULT_MAX_LADDERS: u32 = 100;

/// List the ways to fill in a ladder's blanks, shortest or not, with no word twice
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder fill cold _ _ _ _ warm                   ladders of six words
  wordladder fill cold _ _ wood _ _ warm              ladders through a word
  wordladder fill cold _ card _ warm --max-ladders 1  is there only one?")]
pub struct Fill {
    /// The ladder, with _ for each blank; only the first word need not be in the list
    #[arg(required = true, num_args = 2.., value_name = "WORD")]
    entries: Vec<String>,
    /// The most ladders to list [default: 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_ladders: Option<u32>,
    /// How to write the ladders
    #[arg(long, default_value = "text", help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    search: SearchFlags,
}

impl Fill {
    pub(super) async fn run(self) -> Result<Exit> {
        let (Target { mut client, list, .. }, filter) = self.search.open(None).await?;
        // A blank may have an underscore for each letter, as it would on paper.
        let is_blank = |entry: &str| entry.chars().all(|c| c == '_');
        let words = self.entries.iter().map(|it| if is_blank(it) { "" } else { it }.to_owned());
        let request = FillLadderRequest {
            word_list: list,
            words: words.collect(),
            filter,
            max_ladders: self.max_ladders.unwrap_or(0),
        };
        let call = progress::during("searching", client.fill_ladder(request.clone()));
        let response = call.await?.into_inner();
        ensure!(
            response.exhausted || !response.ladders.is_empty(),
            "the search gave up before it found a ladder or ruled one out; give it fewer blanks in a row"
        );
        output::unless_closed(self.write(&response))?;

        let count = response.ladders.len() as u64;
        let is_full = count == u64::from(self.max_ladders.unwrap_or(DEFAULT_MAX_LADDERS));
        let ladders = counted(count, "ladder");
        output::note(&match count {
            0 => match obstacle(&mut client, &request).await {
                Some(obstacle) => format!("no ladder fits: {obstacle}"),
                None => "no ladder fits".to_owned(),
            },
            _ if response.exhausted => format!("{ladders}, and there are no others"),
            _ if is_full => format!("the first {ladders}; --max-ladders gives more"),
            _ => format!(
                "the first {ladders}; the search stopped at 1 MiB of ladders or at its limit of work"
            ),
        });
        Ok(if count > 0 { Exit::Success } else { Exit::No })
    }

    fn write(&self, response: &FillLadderResponse) -> Result<()> {
        let ladders: Vec<_> = response.ladders.iter().map(|ladder| &ladder.words[..]).collect();
        if self.format == Format::Dot {
            return Ok(output::print(|out| dot::write(out, &ladders))?);
        }
        let mut out = Records::new(self.format, &["ladder", "exhausted"])?;
        for words in ladders {
            let values = [Value::Ladder(words), Value::Flag(response.exhausted)];
            out.row(&[], &values, |out| ladder::write_line(out, words))?;
        }
        Ok(out.flush()?)
    }
}

/// Why no ladder fits, if two neighboring given words are enough to show it.
async fn obstacle(client: &mut Client, request: &FillLadderRequest) -> Option<String> {
    let given: Vec<_> = (0..).zip(&request.words).filter(|(_, word)| !word.is_empty()).collect();
    let query =
        |pair: &[(u32, &String)]| Query { begin: pair[0].1.clone(), end: pair[1].1.clone() };
    let (detail, filter) = (Detail::Length.into(), request.filter.clone());
    let lengths = SolveRequest {
        word_list: request.word_list.clone(),
        queries: given.windows(2).map(query).collect(),
        options: Some(SolveOptions { detail, filter, ..Default::default() }),
        inline_list: None,
    };
    let answers = client.solve(lengths).await.ok()?.into_inner().answers;
    given.windows(2).zip(answers).find_map(|(pair, answer)| {
        let ((first, from), (last, to)) = (pair[0], pair[1]);
        match (answer.outcome(), answer.ladder_length) {
            (_, 0) if !to.chars().any(char::is_alphanumeric) => {
                Some(format!("{to} is not in the list; write a blank as _"))
            }
            (Outcome::EndNotInList, _) => Some(format!("{to} is not in the list")),
            (_, 0) => Some(format!("nothing connects {from} and {to}")),
            (_, 1) => Some(format!("{to} is given twice")),
            (_, length) if length > last - first + 1 => {
                Some(format!("{from} and {to} need {} between them", counted(length - 2, "blank")))
            }
            _ => None,
        }
    })
}
