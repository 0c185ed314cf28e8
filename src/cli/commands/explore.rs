//! The `explore` command, which lists the words within reach of one word.

use anyhow::Result;
use clap::{Args, value_parser};
use wordladder::proto::ExploreRequest;

use crate::cli::{
    client::{SearchFlags, Target},
    output::{FormatFlag, Records, Value},
};

/// List every word within reach of one word, nearest first
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder explore cold --max-length 2
  wordladder explore warm --format csv > distances.csv")]
pub struct Explore {
    /// Where to start; it need not be in the list
    word: String,
    /// Stop at ladders of this many words: 2 gives the neighbors
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_length: Option<u32>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    search: SearchFlags,
}

impl Explore {
    pub(super) async fn run(self) -> Result<()> {
        let (Target { mut client, list, .. }, filter) = self.search.open(None).await?;
        let max_ladder_length = self.max_length.unwrap_or(0);
        let request =
            ExploreRequest { word_list: list, word: self.word, max_ladder_length, filter };
        let mut levels = client.explore(request).await?.into_inner();
        let mut out = Records::new(self.format.format, &["word", "ladder_length"])?;
        while let Some(level) = levels.message().await? {
            for word in &level.words {
                out.plain_row(&[], &[Value::Text(word), level.ladder_length.into()])?;
            }
        }
        Ok(out.flush()?)
    }
}
