//! The `check` command, which judges a player's ladder.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use wordladder::proto::{CheckLadderRequest, CheckLadderResponse, Verdict};

use crate::cli::{
    client::{SearchFlags, Target},
    exit::Exit,
    output::{self, Format, FormatFlag, Records, Stdout, Value, counted, escape, ladder},
};

/// Judge a player's ladder, finished or not, and suggest the next word
#[derive(Args)]
#[command(after_help = "\
Examples:
  wordladder check cold cord --end warm --max-solution-rarity 20
  wordladder check cold cord card ward warm --end warm --format jsonl")]
pub struct Check {
    /// The words played so far, starting with the puzzle's first
    #[arg(required = true, value_name = "WORD")]
    played: Vec<String>,
    /// The puzzle's last word
    #[arg(long, value_name = "WORD")]
    end: String,
    /// Keep par and hints to words no rarer than this, and show a solution; rarer words stay legal
    #[arg(long, value_name = "N")]
    max_solution_rarity: Option<u32>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    search: SearchFlags,
}

impl Check {
    pub(super) async fn run(self) -> Result<Exit> {
        let cap = self.max_solution_rarity.map(|_| "--max-solution-rarity");
        let (Target { mut client, list, .. }, filter) = self.search.open(cap).await?;
        let request = CheckLadderRequest {
            word_list: list,
            words: self.played.clone(),
            end: self.end.clone(),
            filter,
            max_solution_rarity: self.max_solution_rarity,
        };
        let check = client.check_ladder(request).await?.into_inner();
        if let [only] = &self.played[..]
            && check.shortest_length == 0
            && only.trim().contains([' ', ','])
        {
            output::note(&format!(
                "took \"{only}\" as one word; give each word as an argument of its own"
            ));
        }
        output::unless_closed(self.write(&check))?;
        let legal = matches!(check.verdict(), Verdict::Complete | Verdict::Unfinished);
        Ok(if legal { Exit::Success } else { Exit::No })
    }

    fn write(&self, check: &CheckLadderResponse) -> Result<()> {
        let mut fields = vec![
            ("verdict", Value::Text(check.verdict().as_str_name())),
            ("legal_count", check.legal_count.into()),
            ("shortest_length", check.shortest_length.into()),
            ("remaining_length", check.remaining_length.into()),
            ("hints", Value::Words(&check.hints)),
            ("version", Value::Text(&check.version)),
        ];
        if self.max_solution_rarity.is_some() {
            fields.push(("solution", Value::Ladder(&check.solution)));
        }
        // The first word is always legal, so no words mean that the server left the field out.
        if self.format.format == Format::Jsonl && !check.played.is_empty() {
            fields.push(("played", Value::Ladder(&check.played)));
        }
        let text = |out: &mut Stdout| text(out, &self.played, check);
        Ok(Records::write_one(self.format.format, &fields, text)?)
    }
}

fn text(out: &mut impl Write, played: &[String], check: &CheckLadderResponse) -> io::Result<()> {
    let fault = |what| {
        let word = played.get(check.legal_count as usize).map_or("", String::as_str);
        format!("word {}, {}, {what}", check.legal_count + 1, escape::text(word))
    };
    let verdict = match check.verdict() {
        Verdict::Complete => format!("complete in {}", counted(check.legal_count, "word")),
        Verdict::Unfinished => "legal so far".to_owned(),
        Verdict::NotInList => fault("is not in the list"),
        Verdict::FilteredOut => fault("is avoided or too rare"),
        Verdict::IllegalMove if check.remaining_length == 1 => fault("comes after the end"),
        Verdict::IllegalMove => fault("is not one move from the word before"),
        _ => fault("has a fault that this release does not know"),
    };
    writeln!(out, "{verdict}")?;
    match check.shortest_length {
        0 => writeln!(out, "par: none, since the puzzle has no ladder")?,
        length => writeln!(out, "par: {}", counted(length, "word"))?,
    }
    match check.remaining_length {
        0 => writeln!(out, "to go: no ladder leads on from here"),
        1 => Ok(()),
        length => {
            writeln!(out, "to go: {}", counted(length - 1, "move"))?;
            writeln!(out, "hints: {}", escape::text(&check.hints.join(", ")))?;
            if !check.solution.is_empty() {
                write!(out, "solution: ")?;
                ladder::write_line(out, &check.solution)?;
            }
            Ok(())
        }
    }
}
