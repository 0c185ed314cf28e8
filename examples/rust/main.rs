//! Registers the words of FILE, one a line, and prints the ladder from each to END.

use std::{
    env, fs,
    io::{self, Write},
    iter,
};

use anyhow::{Context, Result, bail};
use tonic::{Status, transport::Endpoint};
use tonic_types::StatusExt;
use wordladder::proto::{
    Outcome, Query, RegisterWordListRequest, SolveStreamRequest,
    word_ladder_service_client::WordLadderServiceClient,
};

const NAME: &str = "my-words";
const BATCH: usize = 1000;
/// h2 closes a connection whose unread small messages pass a share of this window.
const CONNECTION_WINDOW: u32 = 1 << 30;

fn upload(parts: Vec<Vec<String>>) -> impl Iterator<Item = RegisterWordListRequest> {
    let part = |words| RegisterWordListRequest { words, ..Default::default() };
    iter::once(RegisterWordListRequest { name: NAME.into(), ..Default::default() })
        .chain(parts.into_iter().map(part))
        .chain([RegisterWordListRequest { commit: true, ..Default::default() }])
}

#[allow(clippy::needless_update, reason = "messages may gain fields")]
fn batch(list: &str, begins: Vec<String>, end: &str) -> SolveStreamRequest {
    let query = |begin| Query { begin, end: end.into(), ..Default::default() };
    let queries = begins.into_iter().map(query).collect();
    SolveStreamRequest { word_list: list.into(), queries, ..Default::default() }
}

fn has_reason(status: &Status, reason: &str) -> bool {
    status.get_details_error_info().is_some_and(|info| info.reason == reason)
}

#[tokio::main]
async fn main() -> Result<()> {
    let Ok([_, address, file, end]) = <[String; 4]>::try_from(Vec::from_iter(env::args())) else {
        bail!("usage: rust ADDRESS FILE END");
    };
    let words: Vec<String> = fs::read_to_string(file)?.lines().map(String::from).collect();
    let parts: Vec<Vec<String>> = words.chunks(BATCH).map(<[String]>::to_vec).collect();
    let endpoint = Endpoint::from_shared(format!("http://{address}"))?
        .initial_connection_window_size(CONNECTION_WINDOW);
    let mut client = WordLadderServiceClient::new(endpoint.connect().await?);

    let registered =
        match client.register_word_list(tokio_stream::iter(upload(parts.clone()))).await {
            Err(status) if has_reason(&status, "LIST_EXISTS") => {
                bail!("{NAME} holds other words: delete it first")
            }
            response => response?.into_inner().word_list.context("no list in the response")?,
        };

    // tonic sends from the connection's task while this one reads.
    let list = format!("{NAME}@{}", registered.version);
    let batches = parts.into_iter().map(move |begins| batch(&list, begins, &end));
    let mut responses = client.solve_stream(tokio_stream::iter(batches)).await?.into_inner();
    while let Some(response) = responses.message().await? {
        for answer in response.answers.iter().filter(|answer| answer.outcome() == Outcome::Found) {
            writeln!(io::stdout(), "{}", answer.ladder.join(" "))?;
        }
    }
    Ok(())
}
