//! The notes and refusals that tell the user what became of a file, and what to try.

use std::{fmt, io};

pub type Result<T, E = Message> = std::result::Result<T, E>;

/// A flag that could read a file another way, and when to pass it.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Advice {
    #[error("name its --encoding, such as windows-1252 or utf-16le")]
    Encoding,
    #[error("--column takes the name or the number of the words' column")]
    Column,
    #[error("--skip-lines N skips a title")]
    SkipLines,
    #[error("--layout lines reads each line as one word, and --layout words each cell")]
    Layout,
    #[error("if the keys are the words, pass --layout keys")]
    Keys,
    #[error("--extract REGEX picks the words out of any layout")]
    Extract,
    #[error("--skip-non-letters drops such words, and --extract can trim them")]
    NonLetters,
    #[error("pass --keep-case to keep apart {0} that differ only in case")]
    KeepCase(usize),
    #[error("pass --keep-spellings to show words as written, before --strip-accents and --fold")]
    KeepSpellings,
    #[error("if spaces stand between the sounds of a word, pass --letter-separator ' '")]
    LetterSeparator,
    #[error("--rarity-from takes a column's name or number, or `order`")]
    RarityFrom,
}

/// A note or a refusal, with its advice kept apart until it is known which flags the file takes.
#[derive(Debug, Default, thiserror::Error)]
pub struct Message {
    pub text: String,
    pub advice: Vec<Advice>,
}

impl Message {
    pub fn new(text: impl Into<String>, advice: &[Advice]) -> Self {
        Self { text: text.into(), advice: advice.into() }
    }

    pub fn advise(mut self, advice: Advice, could_work: bool) -> Self {
        self.advice.extend(could_work.then_some(advice));
        self
    }

    pub fn on_line(self, line: u64) -> Self {
        Self { text: format!("line {line}: {}", self.text), ..self }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)?;
        self.advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}

impl From<io::Error> for Message {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string(), &[])
    }
}

/// Returns a refusal: any advice in brackets, and then the arguments of `format!`.
macro_rules! refuse {
    ($([$($advice:ident),*],)? $text:literal $($argument:tt)*) => {{
        use $crate::cli::input::message as m;
        let advice = [$($(m::Advice::$advice),*)?];
        return Err(m::Message::new(format!($text $($argument)*), &advice));
    }};
}
pub(super) use refuse;

/// Quotes the start of a user's text.
pub fn excerpt(text: &str) -> String {
    let (start, rest) = text.split_at(text.char_indices().nth(40).map_or(text.len(), |it| it.0));
    format!("\"{}{}\"", start.replace('\n', "\\n"), if rest.is_empty() { "" } else { "..." })
}

/// A count for each kind of line or entry, with the first of that kind as an example.
#[derive(Default)]
pub struct Tally(Vec<(&'static str, usize, String)>);

impl Tally {
    /// In `kind`, a `*` marks where a plural's s goes, if not at the end.
    pub fn add(&mut self, kind: &'static str, text: &str) {
        match self.0.iter_mut().find(|(known, ..)| *known == kind) {
            Some((_, count, _)) => *count += 1,
            None => self.0.push((kind, 1, excerpt(text))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let describe = |(kind, count, first): &(&str, usize, String)| {
            let (noun, rest) = kind.split_once('*').unwrap_or((kind, ""));
            let (plural, more) = if *count == 1 { ("", "") } else { ("s", ", ...") };
            let example = if first == "\"\"" { String::new() } else { format!(" ({first}{more})") };
            format!("{count} {noun}{plural}{rest}{example}")
        };
        let kinds = self.0.iter().map(describe).collect::<Vec<_>>().join(", ");
        f.write_str(if self.is_empty() { "nothing" } else { &kinds })
    }
}
