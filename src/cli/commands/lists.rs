//! The `lists` command, which shows a server's lists.

use std::{array, io::Write};

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use wordladder::proto::{GetWordListRequest, ListWordListsRequest, WordList};

use crate::cli::{
    client::{Client, ServerFlags, failure},
    output::{Format, FormatFlag, Records, Value, counted, escape},
};

const COLUMNS: [&str; 9] = [
    "name",
    "version",
    "rules",
    "word_count",
    "index_bytes",
    "warming",
    "error",
    "alphabet",
    "cold_word_count",
];

/// Show a server's lists
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder lists
  wordladder lists --server https://ladders.example.com --token-file token.txt --format jsonl")]
pub struct Lists {
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    server: ServerFlags,
}

impl Lists {
    pub(super) async fn run(self) -> Result<()> {
        // CSV has the first seven columns, and shows the alphabet in the rules' cell.
        if self.format.format == Format::Csv {
            self.show::<7>().await
        } else {
            self.show::<9>().await
        }
    }

    /// Writes the first `N` of the [`COLUMNS`].
    async fn show<const N: usize>(self) -> Result<()> {
        let mut client = self.server.connect().await?;
        let lists = all(&mut client).await?;
        let width = lists.iter().map(|list| list.name.len()).max().unwrap_or(0).min(64);
        let mut out = Records::<N>::new(self.format.format, array::from_fn(|at| COLUMNS[at]))?;
        for list in lists {
            let (list, error) = explained(&mut client, list).await;
            let alphabet = list.alphabet.as_ref();
            let values = [
                Value::Text(&list.name),
                Value::Text(&list.version),
                Value::Rules(
                    list.rules.unwrap_or_default(),
                    alphabet.filter(|_| N < COLUMNS.len()),
                ),
                list.word_count.into(),
                Value::Number(list.index_bytes),
                Value::Flag(list.warming),
                error.as_deref().map_or(Value::Absent, Value::Text),
                alphabet.map_or(Value::Absent, Value::Alphabet),
                list.cold_word_count.into(),
            ];
            out.row(array::from_fn(|at| values[at]), |out| {
                let state = error
                    .as_ref()
                    .map_or_else(|| describe(&list), |it| format!("not loaded: {it}"));
                writeln!(out, "{:width$}  {}", escape::text(&list.name), escape::text(&state))
            })?;
        }
        Ok(out.flush()?)
    }
}

async fn all(client: &mut Client) -> Result<Vec<WordList>> {
    let (mut lists, mut page_token) = (Vec::new(), String::new());
    loop {
        let request = ListWordListsRequest { page_size: 1000, page_token };
        let page = client.list_word_lists(request).await?.into_inner();
        lists.extend(page.word_lists);
        page_token = page.next_page_token;
        if page_token.is_empty() {
            return Ok(lists);
        }
    }
}

/// A list with no version is stored but not loaded, and asking for it by name gives the reason.
async fn explained(client: &mut Client, list: WordList) -> (WordList, Option<String>) {
    if !list.version.is_empty() {
        return (list, None);
    }
    match client.get_word_list(GetWordListRequest { name: list.name.clone() }).await {
        Ok(response) => (response.into_inner().word_list.unwrap_or(list), None),
        Err(status) => (list, Some(failure::cause(&status))),
    }
}

fn describe(list: &WordList) -> String {
    let facts = [
        counted(list.word_count, "word"),
        ByteSize(list.index_bytes).to_string(),
        Value::Rules(list.rules.unwrap_or_default(), list.alphabet.as_ref()).to_string(),
        if list.warming { "warming".to_owned() } else { String::new() },
    ];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    format!("{}  {}", list.version, facts.join(", "))
}
