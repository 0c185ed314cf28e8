//! The flags that set a list's rules and its alphabet.

use anyhow::{Context, Result, ensure};
use clap::Args;
use wordladder::{
    Spelling,
    proto::{Alphabet, Rules, WordList},
};

use super::input::excerpt;

/// The flags that say how a list is played.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Rules")]
pub struct RuleFlags {
    /// Adding or dropping one letter is also a move
    #[arg(long, env = "WORDLADDER_ADD_OR_DROP_LETTER")]
    add_or_drop_letter: bool,
    /// Rearranging the letters is also a move
    #[arg(long, env = "WORDLADDER_ANAGRAM")]
    anagram: bool,
    /// Do not lower-case words
    #[arg(long, env = "WORDLADDER_KEEP_CASE")]
    keep_case: bool,
    /// Remove accents from words
    #[arg(long, env = "WORDLADDER_STRIP_ACCENTS")]
    strip_accents: bool,
    /// Show each word as the list spells it, however it is typed
    #[arg(long, env = "WORDLADDER_KEEP_SPELLINGS")]
    keep_spellings: bool,
    /// Count each of these as one letter, such as ll,ch
    #[arg(long, value_name = "LETTER,...", env = "WORDLADDER_DIGRAPHS")]
    digraphs: Vec<String>,
    /// Replace one character by others in every word, such as ё=е,ß=ss
    #[arg(long, value_name = "FROM=TO,...", env = "WORDLADDER_FOLD")]
    fold: Vec<String>,
    /// Lower-case I to ı and İ to i, as Turkish and Azerbaijani do
    #[arg(long, env = "WORDLADDER_TURKIC_CASE")]
    turkic_case: bool,
    /// A letter is whatever stands between two of these, as a sound does in "k ae t" with ' '
    #[arg(long, value_name = "CHAR", env = "WORDLADDER_LETTER_SEPARATOR")]
    #[arg(conflicts_with = "digraphs")]
    pub letter_separator: Option<char>,
    /// Whether these are the rules of a list that exists, so that no flag can change them.
    #[arg(skip)]
    pub are_fixed: bool,
}

impl RuleFlags {
    /// The flags that make a file's words spell and count as a list's do.
    pub fn spelling_of(list: WordList) -> Self {
        let Rules { keep_case, strip_accents, keep_spellings, .. } = list.rules.unwrap_or_default();
        let Alphabet { letters: digraphs, folds, turkic_case, separator } =
            list.alphabet.unwrap_or_default();
        let fold = folds.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let letter_separator = separator.chars().next();
        let plain = Self { are_fixed: true, ..Self::default() };
        Self {
            keep_case,
            strip_accents,
            keep_spellings,
            digraphs,
            fold,
            turkic_case,
            letter_separator,
            ..plain
        }
    }

    /// Whether a word that was typed for a flag is more likely several words, or a file's name.
    pub fn is_odd(&self, word: &str) -> bool {
        word.trim().contains(|c| " ./".contains(c) && Some(c) != self.letter_separator)
    }

    pub fn any(&self) -> bool {
        self.added_to(Rules::default(), Alphabet::default()).ok() != Some(Default::default())
    }

    /// A server takes an alphabet only in normal form, so `LL` is sent as `ll`. A letter that loses
    /// its accent is refused, since the flag would then act on another letter.
    pub fn added_to(&self, rules: Rules, alphabet: Alphabet) -> Result<(Rules, Alphabet)> {
        let rules = Rules {
            add_or_drop_letter: rules.add_or_drop_letter || self.add_or_drop_letter,
            anagram: rules.anagram || self.anagram,
            keep_case: rules.keep_case || self.keep_case,
            strip_accents: rules.strip_accents || self.strip_accents,
            keep_spellings: rules.keep_spellings || self.keep_spellings,
        };
        let turkic_case = alphabet.turkic_case || self.turkic_case;
        let mut merged = Alphabet { turkic_case, ..Alphabet::default() };
        let spelling = Spelling::new(rules, merged.clone())?;
        let accented = Spelling::new(Rules { strip_accents: false, ..rules }, merged.clone())?;
        let normal = |text: &str| {
            let normal = accented.normalize(text);
            ensure!(
                spelling.normalize(text) == normal,
                "{} never occurs in a word under --strip-accents; to keep a letter such as ñ, \
                 leave that flag out and name the accents to drop, as in --fold á=a,é=e",
                excerpt(text)
            );
            Ok(normal.unwrap_or_else(|| text.to_owned()))
        };

        let letters = alphabet.letters.iter().map(String::as_str).chain(items(&self.digraphs));
        merged.letters = letters.map(normal).collect::<Result<_>>()?;
        let kept = alphabet.folds.iter().map(|(key, value)| Ok((&**key, &**value)));
        let added = items(&self.fold).map(|fold| {
            let sides = fold.split_once('=').filter(|it| !it.0.is_empty() && !it.1.is_empty());
            let usage = "--fold takes FROM=TO with no spaces, such as ß=ss";
            sides.with_context(|| format!("{usage}, and not {}", excerpt(fold)))
        });
        for fold in kept.chain(added) {
            let (key, value) = fold?;
            let value = normal(value)?;
            // The rules may do what the fold asks already, as --strip-accents does for á=a.
            if spelling.normalize(key).as_ref() == Some(&value) {
                continue;
            }
            ensure!(
                (key, &*value) != ("I", "ı") || rules.keep_case,
                "--fold I=ı would fold every i, since I is lower-cased first; use --turkic-case"
            );
            let key = normal(key)?;
            ensure!(
                *merged.folds.entry(key.clone()).or_insert(value.clone()) == value,
                "{} is folded twice, to different things",
                excerpt(&key)
            );
        }
        merged.separator = self.letter_separator.map_or(alphabet.separator, String::from);
        Ok((rules, merged))
    }
}

/// People separate items with spaces as readily as with commas.
fn items(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().flat_map(|value| value.split(',')).flat_map(str::split_whitespace)
}
