//! The `lists` command, which shows a server's lists.

use std::io::Write;

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use wordladder::proto::{Alphabet, ListWordListsRequest, WordList};

use crate::cli::{
    client::{Client, ServerFlags, failure, transfer},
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
        let mut client = self.server.connect().await?;
        let lists = all(&mut client).await?;
        let width = lists.iter().map(|list| list.name.len()).max().unwrap_or(0).min(64);
        // CSV has the first seven columns, and shows the alphabet in the rules' cell.
        let is_csv = self.format.format == Format::Csv;
        let count = if is_csv { 7 } else { COLUMNS.len() };
        let mut out = Records::new(self.format.format, &COLUMNS[..count])?;
        for list in lists {
            let (list, error) = explained(&mut client, list).await;
            let (flags, shown) = (list.rules.unwrap_or_default(), rules(&list).join(", "));
            let values = [
                Value::Text(&list.name),
                Value::Text(&list.version),
                if is_csv { Value::Text(&shown) } else { Value::Rules(flags) },
                list.word_count.into(),
                Value::Number(list.index_bytes),
                Value::Flag(list.warming),
                error.as_deref().map_or(Value::Absent, Value::Text),
                list.alphabet.as_ref().map_or(Value::Absent, Value::Alphabet),
                list.cold_word_count.into(),
            ];
            let state = error.as_ref().map_or(describe(&list), |it| format!("not loaded: {it}"));
            out.row(&[], &values[..count], |out| {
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
    match transfer::describe(client, &list.name).await {
        Ok(loaded) => (loaded, None),
        Err(status) => (list, Some(failure::cause(&status))),
    }
}

fn describe(list: &WordList) -> String {
    let mut facts = vec![counted(list.word_count, "word"), ByteSize(list.index_bytes).to_string()];
    facts.extend(rules(list));
    facts.extend(list.warming.then(|| "warming".to_owned()));
    format!("{}  {}", list.version, facts.join(", "))
}

/// Names the rules that are set, and then the parts of the alphabet.
fn rules(list: &WordList) -> Vec<String> {
    let flags = json!(list.rules);
    let set = flags.as_object().into_iter().flatten().filter(|(_, is_set)| **is_set == true);
    let mut rules = Vec::from_iter(set.map(|(name, _)| name.clone()));
    let Alphabet { letters, folds, turkic_case, separator } =
        list.alphabet.clone().unwrap_or_default();
    let folds = Vec::from_iter(folds.iter().map(|(key, value)| format!("{key}={value}")));
    rules.extend((!letters.is_empty()).then(|| format!("letters {}", letters.join(" "))));
    rules.extend((!folds.is_empty()).then(|| format!("folds {}", folds.join(" "))));
    rules.extend(turkic_case.then(|| "turkic_case".to_owned()));
    rules.extend((!separator.is_empty()).then(|| format!("separator {separator:?}")));
    rules
}
