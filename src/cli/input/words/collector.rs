//! Takes the entries that a reader finds: checks and filters them, and counts what is dropped.

use foldhash::HashSet;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use wordladder::Spelling;
use wordladder::proto::{Alphabet, Rules};

use super::{WordFileFlags, flags::RaritySource, rarity};
use crate::cli::input::columns::{Columns, FREQUENCIES, RANKS, is_among, only};
use crate::cli::input::message::{Advice, Message, Result, Tally, excerpt, refuse};
use crate::cli::input::{Strings, cells::respace, lines::trim, numbers};

const MAX_WORD_BYTES: usize = 1024;
/// This is above the server's 20 million words, since a file may repeat some.
const MAX_ENTRIES: usize = 50_000_000;
/// A server takes no larger list, even before its repeats are dropped.
const MAX_LIST_BYTES: usize = 512 << 20;

/// Which columns hold the parts of an entry.
#[derive(Default)]
pub struct Picked {
    pub word: usize,
    pub frequency: Option<usize>,
    kept: Vec<Option<usize>>,
}

/// A list as it is uploaded: not yet normalized, and with its repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words {
    pub words: Strings,
    /// There is one rarity for each word.
    pub rarities: Vec<u32>,
    /// The rarities as the file states them, if it does and those were asked for.
    pub stated_rarities: Option<Vec<Option<u32>>>,
    /// Each word's cells in `--keep-columns`, one word after another.
    pub kept: Strings,
    pub rules: Rules,
    pub alphabet: Alphabet,
}

impl Words {
    pub fn spelling(&self) -> anyhow::Result<Spelling> {
        Ok(Spelling::new(self.rules, self.alphabet.clone())?)
    }

    /// Whether the list shows its words with accents stripped or letters folded.
    pub fn loses_marks(&self) -> bool {
        !self.rules.keep_spellings && (self.rules.strip_accents || !self.alphabet.folds.is_empty())
    }

    pub fn into_entries(self) -> impl Iterator<Item = (String, u32)> {
        (0..self.words.len()).map(move |at| (self.words[at].to_owned(), self.rarities[at]))
    }
}

/// Builds a list from a reader's entries, and the note that tells the user what became of them.
#[derive(Default)]
pub struct Collector {
    pub flags: WordFileFlags,
    /// Whether this is an exported list, which may be empty, and brings its own rarities and rules.
    pub exported: bool,
    pub list: Words,
    pub dropped: Tally,
    /// The first row of a table that has no header, which the note quotes.
    pub first_row: Option<String>,
    /// Whether a frequency is a JSON number, in which a point never groups thousands.
    pub has_json_numbers: bool,
    unusual: Tally,
    frequencies: Strings,
    /// Whether the numbers are ranks, so that the least is the most common.
    are_ranks: bool,
    /// Whether the numbers are rarities, to be taken as they stand.
    are_stated: bool,
    spelling: Spelling,
}

impl Collector {
    pub fn new(flags: WordFileFlags) -> Result<Self> {
        let mut out = Self { flags, ..Self::default() };
        out.set_rules(Rules::default(), Alphabet::default())?;
        Ok(out)
    }

    /// Gives the list the file's own rules and alphabet, and those of the flags.
    pub fn set_rules(&mut self, rules: Rules, alphabet: Alphabet) -> Result<()> {
        let set = || {
            (self.list.rules, self.list.alphabet) = self.flags.rules.added_to(rules, alphabet)?;
            self.spelling = self.list.spelling()?;
            anyhow::Ok(())
        };
        set().map_err(|error| Message::new(format!("{error:#}"), &[]))
    }

    pub fn letter_separator(&self) -> Option<char> {
        self.list.alphabet.separator.chars().next()
    }

    fn has_only_letters(&self, word: &str) -> bool {
        is_letters(word) || self.letter_separator().is_some_and(|it| word.split(it).all(is_letters))
    }

    /// The column of rarities to take as they stand, unless `--rarity-from` names another.
    pub fn rarity_column(&self, all: &Columns) -> Option<usize> {
        let is_meant = |&at: &usize| match &self.flags.rarity_from {
            Some(RaritySource::Column(wanted)) => all.get(wanted).ok() == Some(at),
            source => matches!(source, None | Some(RaritySource::Any)),
        };
        self.flags.wants_stated_rarities.then(|| all.find("rarity")).flatten().filter(is_meant)
    }

    /// Picks the columns to keep beside `word`, and the one that `--rarity-from` asks for: by its
    /// name, or as the only one of `numbers`.
    pub fn pick(&mut self, all: &Columns, word: usize, numbers: &[usize]) -> Result<Picked> {
        if self.list.words.is_empty() {
            all.require(&self.flags.keep_columns)?;
        }
        let kept = all.get_each(&self.flags.keep_columns);
        let stated = self.rarity_column(all);
        self.are_stated |= stated.is_some();
        let frequency = match &self.flags.rarity_from {
            _ if stated.is_some() => stated,
            None | Some(RaritySource::Order) => return Ok(Picked { word, frequency: None, kept }),
            Some(RaritySource::Column(wanted)) => Some(all.get(wanted)?),
            _ => all.find_all(FREQUENCIES).first().copied().or(only(numbers)),
        };
        if frequency.is_none() && !numbers.is_empty() {
            refuse!([RarityFrom], "no one column holds frequencies; {all}");
        }
        let name = frequency.and_then(|it| all.names.get(it));
        self.are_ranks = name.is_some_and(|it| is_among(it, RANKS));
        Ok(Picked { word, frequency, kept })
    }

    /// Takes the `word` of a row or a record, with the cells that were picked beside it.
    pub fn push_row(&mut self, word: &str, cells: &Strings, picked: &Picked) -> Result<()> {
        let cell = |at: Option<usize>| at.and_then(|at| cells.get(at)).unwrap_or_default();
        if self.offer(word, cell(picked.frequency))? {
            picked.kept.iter().for_each(|&at| self.list.kept.push_field(cell(at)));
        }
        Ok(())
    }

    /// Takes the entry on `line` and its frequency, which is empty if the file has none.
    pub fn push(&mut self, line: u64, word: &str, frequency: &str) -> Result<()> {
        self.offer(word, frequency).map(drop).map_err(|refusal| refusal.on_line(line))
    }

    /// The same for an entry whose line is not known. Returns whether it was kept.
    pub fn offer(&mut self, word: &str, frequency: &str) -> Result<bool> {
        let word = &*respace(trim(word), self.letter_separator().filter(|_| !self.exported));
        // The limit is on the composed word.
        let composed = || word.nfc().take(MAX_WORD_BYTES + 1).map(char::len_utf8).sum::<usize>();
        let list_bytes = self.list.words.as_byte_record().as_slice().len() + word.len();
        if word.len() > MAX_WORD_BYTES && composed() > MAX_WORD_BYTES {
            refuse!("{} is longer than a word's 1,024 bytes", excerpt(word));
        } else if self.list.words.len() == MAX_ENTRIES || list_bytes > MAX_LIST_BYTES {
            refuse!("a list may have at most 50 million entries and 512 MiB");
        } else if let Some(kind) = self.reason_to_skip(word) {
            self.dropped.add(kind, word);
            return Ok(false);
        } else if !self.has_only_letters(word) {
            if word.contains(char::is_control) {
                refuse!("{} holds a control character", excerpt(word));
            }
            self.unusual.add("word* with a digit, punctuation or a space", word);
        }
        let may_be_stated = self.flags.wants_stated_rarities && self.flags.rarity_from.is_none();
        if self.flags.wants_frequencies() || may_be_stated {
            self.frequencies.push_field(frequency);
        }
        self.list.words.push_field(word);
        Ok(true)
    }

    fn reason_to_skip(&self, word: &str) -> Option<&'static str> {
        let kept_length = || {
            let normal = self.spelling.normalize(word);
            let letters = self.spelling.letters(normal.as_deref().unwrap_or(word)).count();
            self.flags.keep_lengths.iter().any(|lengths| lengths.contains(&letters))
        };
        if word.is_empty() {
            Some("empty cell")
        } else if self.flags.skip_proper_nouns && word.contains(char::is_uppercase) {
            Some("word* with a capital")
        } else if self.flags.skip_non_letters && !self.has_only_letters(word) {
            Some("word* with a non-letter")
        } else if !self.flags.keep_lengths.is_empty() && !kept_length() {
            Some("word* of another length")
        } else {
            None
        }
    }

    /// Sets the rarities, and returns the list with a note on what was dropped and what looks odd.
    pub fn finish(mut self, layout: &str) -> Result<(Words, Message)> {
        let (count, dropped) = (self.list.words.len(), &self.dropped);
        let noun = if count == 1 { "word" } else { "words" };
        let mut note =
            Message::new(format!("read {count} {noun} from {layout}; dropped {dropped}"), &[]);
        if count == 0 && !self.exported && !self.flags.may_be_empty {
            refuse!([Extract], "{note}, so it has no words");
        } else if self.list.kept.len() < count * self.flags.keep_columns.len() {
            refuse!("{note}, so it has no columns to keep");
        } else if let Some(row) = &self.first_row {
            note.text += &format!("; took the first row, {row}, as data and not as a header");
            note.advice.push(Advice::Column);
        }
        if !self.unusual.is_empty() {
            note.text += &format!("; kept {}", self.unusual);
            let has_spaces = self.list.words.iter().take(10).all(|word| word.contains(' '));
            note.advice.push(if has_spaces { Advice::LetterSeparator } else { Advice::NonLetters });
        }
        if !self.flags.rules.are_fixed {
            let merged =
                if self.list.rules.keep_case { 0 } else { merged_by_case(&self.list.words) };
            note.advice.extend((merged > 0).then_some(Advice::KeepCase(merged)));
            note.advice.extend(self.discards_spellings().then_some(Advice::KeepSpellings));
        }
        let source = self.flags.rarity_from.as_ref();
        let has_own = self.list.rarities.iter().any(|&rarity| rarity > 0)
            || self.exported && source == Some(&RaritySource::Any);
        if self.are_stated {
            self.list.stated_rarities =
                Some(rarity::stated(&self.frequencies, self.has_json_numbers)?);
        } else if let Some(source) = source.filter(|&it| *it != RaritySource::Any || !has_own) {
            let places = self.places(source)?.unwrap_or_else(|| {
                note.text += "; ranked by order";
                (0..count).map(|at| Some(at as f64)).collect()
            });
            let missing = places.iter().filter(|place| place.is_none()).count();
            if missing > 0 {
                note.text += &format!("; ranked {missing} with no frequency last");
            }
            self.list.rarities = rarity::ranks(&self.list.words, &places, &self.spelling);
        } else if has_own && self.flags.wants_stated_rarities {
            self.list.stated_rarities =
                Some(self.list.rarities.iter().copied().map(Some).collect());
        }
        self.list.rarities.resize(count, 0);
        Ok((self.list, note))
    }

    /// Whether stripping accents or folding changes a word, and the list does not remember how.
    fn discards_spellings(&self) -> bool {
        let Words { words, rules, alphabet, .. } = &self.list;
        let unstripped = Rules { strip_accents: false, ..*rules };
        let unfolded = Alphabet { folds: Default::default(), ..alphabet.clone() };
        let is_changed = |plain: Spelling| {
            words.iter().any(|word| plain.normalize(word) != self.spelling.normalize(word))
        };
        self.list.loses_marks() && Spelling::new(unstripped, unfolded).is_ok_and(is_changed)
    }

    /// Gives each entry a number that is less the more common it is, unless the order must serve.
    fn places(&self, source: &RaritySource) -> Result<Option<Vec<Option<f64>>>> {
        let mut places = numbers::values(&self.frequencies, self.has_json_numbers)?;
        places.iter_mut().flatten().filter(|_| !self.are_ranks).for_each(|it| *it = -*it);
        let (has_any, is_unnamed) =
            (places.iter().any(Option::is_some), *source == RaritySource::Any);
        if !has_any && !is_unnamed && !places.is_empty() {
            refuse!([RarityFrom], "no column holds frequencies");
        } else if is_unnamed && places.len() > 2 && places.is_sorted_by(|a, b| a > b) {
            refuse!([RarityFrom], "its numbers only rise, so they could be ranks or counts");
        }
        Ok(has_any.then_some(places))
    }
}

/// How many different entries become another when all are in lower case.
fn merged_by_case(words: &Strings) -> usize {
    let capitalized = words.iter().filter(|word| word.contains(char::is_uppercase));
    let mut spellings: HashSet<_> = capitalized.collect();
    let lower: HashSet<_> = spellings.iter().map(|word| word.to_lowercase()).collect();
    spellings.extend(words.iter().filter(|word| lower.contains(*word)));
    spellings.len() - lower.len()
}

/// Persian and Indic spelling needs the zero-width joiners, so they count as parts of letters.
pub fn is_letters(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_alphabetic() || is_combining_mark(c) || "\u{200c}\u{200d}".contains(c))
}
