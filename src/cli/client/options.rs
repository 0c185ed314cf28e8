//! The flags that become a request's filter and options.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use prost::Message;
use wordladder::proto::{self, Detail, SolveOptions, WordFilter};

use super::{ListFlags, Target, transfer};
use crate::cli::{input::words::WordFileFlags, output, rules::RuleFlags};

/// This leaves 1 MiB of each request for its queries.
const MAX_FILTER_BYTES: usize = 3 << 20;

/// The flags that pick a list, and leave some of its words out of a search.
#[derive(Args)]
#[command(next_help_heading = "Filter")]
pub struct SearchFlags {
    /// Treat these words as absent from the list
    #[arg(long, value_name = "WORD,...", value_delimiter = ',')]
    avoid: Vec<String>,
    /// Treat the words in this file as absent from the list
    #[arg(long, value_name = "FILE")]
    avoid_file: Vec<PathBuf>,
    /// Leave out rarer words; in english, 10 is the most common and 50 the rarest
    #[arg(long, value_name = "N")]
    max_rarity: Option<u32>,
    #[command(flatten)]
    pub list: ListFlags,
}

impl SearchFlags {
    /// Opens the list, and reads the filter under its rules. `rarity_flag` is a flag of the command's
    /// own that was given, and that needs a list with rarities.
    pub async fn open(&self, rarity_flag: Option<&str>) -> Result<(Target, Option<WordFilter>)> {
        let mut target = self.list.open().await?;
        if let Some(flag) = rarity_flag.or(self.max_rarity.map(|_| "--max-rarity")) {
            transfer::warn_if_unrated(&mut target.client, &target.list, flag).await;
        }
        let mut avoid = typed_words("--avoid", &self.avoid, &target.rule_flags());
        for path in &self.avoid_file {
            avoid.extend(read_words(path, &target)?);
        }
        let filter = WordFilter { avoid, max_rarity: self.max_rarity };
        ensure!(
            filter.encoded_len() <= MAX_FILTER_BYTES,
            "the words to avoid pass 3 MiB; register a list without them instead"
        );
        Ok((target, (filter != WordFilter::default()).then_some(filter)))
    }
}

/// The words that were given to `flag`, less any blanks. It notes those that look like a slip, since
/// the server would take each as one word and not complain.
pub fn typed_words(flag: &str, typed: &[String], rules: &RuleFlags) -> Vec<String> {
    let words = Vec::from_iter(typed.iter().filter(|word| !word.trim().is_empty()).cloned());
    for word in words.iter().filter(|word| rules.is_odd(word)) {
        output::note(&format!(
            "{flag} took \"{word}\" as one word; put commas between words, and give a file to {flag}-file"
        ));
    }
    words
}

/// Reads the file of a flag that names words. It may be empty, and takes no flags of its own.
pub fn read_words(path: &Path, target: &Target) -> Result<Vec<String>> {
    let mut flags = WordFileFlags::default().only(&[]);
    flags.may_be_empty = true;
    let list = transfer::read_file(path, &flags, target.rule_flags())?;
    Ok(list.words.iter().take(MAX_FILTER_BYTES).map(str::to_owned).collect())
}

/// The flags that say what an answer holds, and how it is found.
#[derive(Args)]
#[command(next_help_heading = "Answers")]
pub struct SolveFlags {
    /// Give the length alone, which is the fastest
    #[arg(long, group = "detail")]
    length_only: bool,
    /// Count the shortest ladders
    #[arg(long, group = "detail")]
    count: bool,
    /// List the shortest ladders, in alphabetical order
    #[arg(long, group = "detail")]
    all: bool,
    /// Of the shortest ladders, pick the one with the most common words
    #[arg(long, group = "detail")]
    prefer_common: bool,
    /// Pick the ladder with the most common words, however long; implies --prefer-common
    #[arg(long, conflicts_with_all = ["length_only", "count", "all", "algorithm"])]
    allow_longer: bool,
    /// The most ladders that --all lists [default: 100]
    #[arg(long, value_name = "N", requires = "all", value_parser = value_parser!(u32).range(1..))]
    max_ladders: Option<u32>,
    /// How to search [default: the fastest way]
    #[arg(long)]
    algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub search: SearchFlags,
}

/// The algorithms that `--algorithm` can name, with their numbers in the contract.
#[derive(Clone, Copy, ValueEnum)]
enum Algorithm {
    /// From both ends
    BidirectionalBfs = proto::Algorithm::BidirectionalBfs as isize,
    /// From one end, through patterns such as h*t
    PatternBfs = proto::Algorithm::PatternBfs as isize,
    /// From one end, trying each letter in each place
    AlphabetBfs = proto::Algorithm::AlphabetBfs as isize,
    /// Finds some ladder, seldom a shortest
    DepthFirst = proto::Algorithm::DepthFirst as isize,
}

impl SolveFlags {
    /// Opens the list, and makes the options for asking it.
    pub async fn open(&self) -> Result<(Target, SolveOptions)> {
        let rarity_flag = match self {
            Self { allow_longer: true, .. } => Some("--allow-longer"),
            _ => self.prefer_common.then_some("--prefer-common"),
        };
        let (target, filter) = self.search.open(rarity_flag).await?;
        let detail = match self {
            Self { length_only: true, .. } => Detail::Length,
            Self { count: true, .. } => Detail::Count,
            Self { all: true, .. } => Detail::AllLadders,
            _ => Detail::Ladder,
        };
        let options = SolveOptions {
            detail: detail.into(),
            algorithm: self.algorithm.map_or(0, |algorithm| algorithm as i32),
            max_ladders: self.max_ladders.unwrap_or(0),
            filter,
            prefer_common: self.prefer_common || self.allow_longer,
            allow_longer: self.allow_longer,
        };
        Ok((target, options))
    }
}
