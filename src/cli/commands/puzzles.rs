//! The `puzzles` command, which picks pairs of words for a game.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use wordladder::proto::GeneratePuzzlesRequest;

use crate::cli::{
    client::{
        SearchFlags, Target, read_words,
        transfer::{self, MAX_REQUEST_WORDS},
    },
    input::{Source, pairs, words::WordFileFlags},
    output::{self, FormatFlag, Records, Value, counted, progress},
};

/// No request could hold more words than this, so no more are read.
const MAX_USED_WORDS: usize = 1 << 20;
/// This leaves half of a request for its other lists of words.
const MAX_PICK_FROM_BYTES: usize = 2 << 20;

/// Pick pairs of words whose shortest ladder has a given length
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder puzzles --length 5
  wordladder puzzles --length 6 --letters 4 --count 365 --seed 2027 \\
      --max-solution-rarity 20 --distinct-words --used-file last-year.csv --format csv
  wordladder puzzles --length 7 --max-shortest-count 1 --min-detour 2
  wordladder puzzles --length 5 --count 10 --pick-from animals.txt

The last column is effort: how many words a model of a player tries. More is harder.")]
pub struct Puzzles {
    /// Words in each puzzle's shortest ladder, both ends included
    #[arg(long, value_name = "N")]
    length: u32,
    /// Letters in the first word and in the last [default: any]
    #[arg(long, value_name = "N")]
    letters: Option<u32>,
    /// How many puzzles
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    count: u32,
    /// The same seed gives the same puzzles [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// End every puzzle on this word
    #[arg(long, value_name = "WORD")]
    end: Option<String>,
    /// Keep puzzles fair: some shortest ladder has no rarer word
    #[arg(long, value_name = "N")]
    max_solution_rarity: Option<u32>,
    /// The most shortest ladders that a puzzle may have; 1 makes its solution unique
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_shortest_count: Option<u32>,
    /// Need at least this many more moves than there are letters to change
    #[arg(long, value_name = "N")]
    min_detour: Option<u32>,
    /// Use no word twice as a first or a last word
    #[arg(long)]
    distinct_words: bool,
    /// Do not begin or end on a word in this file: earlier puzzles as csv or jsonl, or a word file
    #[arg(long, value_name = "FILE")]
    used_file: Vec<PathBuf>,
    /// Begin and end only on words in this word file, such as base forms or a theme
    #[arg(long, value_name = "FILE")]
    pick_from: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    search: SearchFlags,
}

impl Puzzles {
    pub(super) async fn run(self) -> Result<()> {
        let cap = self.max_solution_rarity.map(|_| "--max-solution-rarity");
        let (mut target, filter) = self.search.open(cap).await?;
        let mut used_words = Vec::new();
        for path in &self.used_file {
            used_words.extend(read_used(path, &target)?);
        }
        let pick_from = self.read_pick_from(&mut target).await?;
        let Target { mut client, list, .. } = target;
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let call = client.generate_puzzles(GeneratePuzzlesRequest {
            word_list: list,
            ladder_length: self.length,
            letters: self.letters.unwrap_or(0),
            count: self.count,
            seed,
            filter,
            end: self.end.unwrap_or_default(),
            max_solution_rarity: self.max_solution_rarity,
            max_shortest_count: self.max_shortest_count.unwrap_or(0),
            min_detour: self.min_detour.unwrap_or(0),
            distinct_words: self.distinct_words,
            used_words,
            pick_from,
        });
        let response = progress::during("searching", call).await?.into_inner();

        let columns = ["begin", "end", "shortest_count", "solution", "effort"];
        let mut out = Records::new(self.format.format, &columns)?;
        for puzzle in &response.puzzles {
            let (solution, count) = (&puzzle.solution, puzzle.shortest_count);
            let [begin, end] =
                [solution.first(), solution.last()].map(|it| it.map_or("", String::as_str));
            let values = [
                Value::Text(begin),
                Value::Text(end),
                Value::Number(count),
                Value::Ladder(solution),
                puzzle.effort.into(),
            ];
            out.plain_row(&[], &values)?;
        }
        out.flush()?;
        let found = response.puzzles.len() as u64;
        if found < self.count.into() {
            let why = if response.exhausted && self.pick_from.is_some() {
                "the list has no more that fit these flags, between the --pick-from words that it has"
            } else if response.exhausted {
                "the list has no more that fit these flags"
            } else {
                "another --seed may find more"
            };
            output::note(&format!("found {} of {}: {why}", counted(found, "puzzle"), self.count));
        }
        if self.seed.is_none() && found > 0 {
            output::note(&format!("--seed {seed} repeats this"));
        }
        Ok(())
    }

    /// A dictionary can have more words than a request takes. It is then cut down to those that
    /// could be picked, which are in the list and have the letters asked for.
    async fn read_pick_from(&self, target: &mut Target) -> Result<Vec<String>> {
        let Some(path) = &self.pick_from else { return Ok(Vec::new()) };
        let file =
            transfer::read_file(path, &WordFileFlags::default().only(&[]), target.rule_flags())?;
        if file.words.len() <= MAX_REQUEST_WORDS
            && file.words.as_slice().len() <= MAX_PICK_FROM_BYTES
        {
            return Ok(file.words.iter().map(str::to_owned).collect());
        }
        let list = transfer::download(&mut target.client, &target.list).await?;
        let spelling = list.spelling()?;
        let letters = self.letters.unwrap_or(0) as usize;
        let fits = |word: &String| letters == 0 || spelling.letters(word).count() == letters;
        let listed = list.words.iter().filter_map(|word| spelling.normalize(word));
        let mut listed: HashSet<_> = listed.filter(fits).collect();
        let words = file.words.iter().filter_map(|word| spelling.normalize(word));
        let words = Vec::from_iter(words.filter(|word| listed.remove(word.as_str())));
        // The server would take no words to mean any word.
        ensure!(!words.is_empty(), "{}: the list has none of these words to pick", path.display());
        Ok(words)
    }
}

/// Reads a word file, or else the begins and ends of earlier puzzles. Their text format names no
/// columns, so it is refused rather than guessed at.
fn read_used(path: &Path, target: &Target) -> Result<Vec<String>> {
    // Only a regular file can be read a second time.
    read_words(path, target)
        .or_else(|error| path.is_file().then(|| read_pairs(path)).flatten().ok_or(error))
}

/// The words of a file in which every row is a pair.
fn read_pairs(path: &Path) -> Option<Vec<String>> {
    let (source, mut words, mut is_whole) = (Source::open(path).ok()?, Vec::new(), true);
    let read = pairs::read(source, None, &Default::default(), |chunk| {
        words.extend(chunk.queries_from(0).into_iter().flat_map(|pair| [pair.begin, pair.end]));
        is_whole &= chunk.bad_rows.is_empty() && words.len() <= MAX_USED_WORDS;
        is_whole
    });
    (read.is_ok() && is_whole && !words.is_empty()).then(|| {
        let puzzles = counted(words.len() as u64 / 2, "puzzle");
        output::note(&format!("{}: read the begins and ends of {puzzles}", path.display()));
        words
    })
}
