//! Reads the stems of a Hunspell `.dic` file. The `.aff` file beside it gives its encoding, the flags
//! that mark entries which are not words, and the letters that it stores in another form.

use std::{fs, path::Path};

use anyhow::Context;
use encoding_rs::{Encoding, UTF_8};
use foldhash::HashMap;
use regex::Regex;

use super::Collector;
use crate::cli::input::lines::{content, is_comment, raw_lines, trim};
use crate::cli::input::{message::Result, text::encoding_named};

/// Returns the line and the value of the count that opens a dictionary, which may have a remark.
fn declared_count(text: &str) -> Option<(u64, usize)> {
    let (number, line) = content(text).next()?;
    Some((number, line.split(['\t', '#']).next()?.trim().parse().ok()?))
}

/// A plain list may start with a number too, so the count must be right, or stems must have flags.
pub fn recognizes(text: &str) -> bool {
    let Some((_, count)) = declared_count(text) else { return false };
    let stems = content(text).filter(|(_, line)| !line.starts_with(|c: char| c.is_ascii_digit()));
    let has_flags = |line: &str| line.matches(['/', ' ', '\t', ',', ';']).next() == Some("/");
    let (entries, flagged) = (stems.clone().count(), stems.filter(|it| has_flags(it.1)).count());
    entries > 0 && (flagged * 10 > entries || count.abs_diff(entries) * 10 <= entries)
}

pub fn read(text: &str, affixes: Option<Affixes>, out: &mut Collector) -> Result<String> {
    let count_line = declared_count(text);
    // A stem ends at its `/flags`, at a tab, or at a field such as `po:noun`.
    let after_stem = Regex::new(r"[^\\](/)|.(\t| ..:| # )").expect("valid");
    let caveat =
        if affixes.is_some() { "" } else { "; with no .aff beside it, forbidden words are kept" };
    let affixes = affixes.unwrap_or_default();
    for (number, line) in raw_lines(text) {
        let end = after_stem.captures(line).and_then(|it| it.iter().flatten().nth(1));
        let (stem, rest) = line.split_at(end.map_or(line.len(), |it| it.start()));
        let flags = rest.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        if count_line.is_some_and(|(first, _)| first == number) {
            out.dropped.add("count line", "");
        } else if line.starts_with(['\t', '/']) || is_comment(trim(line)) {
            out.dropped.add("comment line", trim(line));
        } else if let Some(kind) = flags.and_then(|flags| affixes.exclusion(stem, flags)) {
            out.dropped.add(kind, stem);
        } else {
            out.push(number, &affixes.written(stem), "")?;
        }
    }
    Ok(format!("a Hunspell dictionary (stems only: affixes are not expanded{caveat})"))
}

/// The settings of an `.aff` file. Flags stay bytes, since some files spell them in no encoding.
#[derive(Default)]
pub struct Affixes {
    pub encoding: Option<&'static Encoding>,
    /// How flags are spelled: `long` is two bytes each, and `num` is numbers between commas.
    flag_style: Vec<u8>,
    /// Sets of flags that entries name by number. The first holds only their count.
    aliases: Vec<Vec<u8>>,
    /// Each flag that marks a non-word, and what the note calls such an entry.
    exclusions: Vec<(Vec<u8>, &'static str)>,
    empty_affixes: Vec<EmptyAffix>,
    /// Each letter that is only stored, such as the Dutch `ĳ`, and how it is written.
    conversions: HashMap<char, String>,
}

/// An affix that gives a stem back, since it adds what it strips.
struct EmptyAffix {
    flag: Vec<u8>,
    /// The flags that it passes on to the word.
    continuation: Vec<u8>,
    /// The stem must match both what is stripped and the rule's condition.
    patterns: [Regex; 2],
}

impl EmptyAffix {
    fn parse(
        kind: &[u8],
        flag: &[u8],
        rule: [&[u8]; 3],
        decode: impl Fn(&[u8]) -> String,
    ) -> Option<Self> {
        let [stripped, added, condition] = rule;
        let mut added = added.splitn(2, |&byte| byte == b'/');
        added.next().filter(|&it| it == stripped)?;
        let stripped = regex::escape(&decode(if stripped == b"0" { b"" } else { stripped }));
        let anchored = |it| if kind == b"PFX" { format!("^{it}") } else { format!("{it}$") };
        let [a, b] = [stripped, decode(condition)].map(|it| Regex::new(&anchored(it)).ok());
        let continuation = added.next().unwrap_or_default().into();
        Some(Self { flag: flag.into(), continuation, patterns: [a?, b?] })
    }
}

const BARE_STEM: &str = "stem* that cannot stand alone";

impl Affixes {
    /// Returns `None` unless `path` is a `.dic` or `.dic.gz` with an `.aff` of the same name.
    pub fn beside(path: &Path) -> anyhow::Result<Option<Self>> {
        let name = path.to_string_lossy();
        let path = match name.trim_end_matches(".gz").rsplit_once('.') {
            Some((stem, "dic")) => format!("{stem}.aff"),
            Some((stem, "DIC")) => format!("{stem}.AFF"),
            _ => return Ok(None),
        };
        let bytes = Path::new(&path).is_file().then(|| fs::read(&path)).transpose();
        Ok(bytes.context(path)?.map(|bytes| Self::parse(&bytes)))
    }

    pub fn parse(bytes: &[u8]) -> Self {
        let mut affixes = Self::default();
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        for line in bytes.split(|byte| matches!(byte, b'\n' | b'\r')) {
            let mut fields = line.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty());
            let (Some(name), Some(value)) = (fields.next(), fields.next()) else { continue };
            let encoding = affixes.encoding.unwrap_or(UTF_8);
            let decode = |bytes: &[u8]| encoding.decode(bytes).0.into_owned();
            match name {
                b"SET" => {
                    let label = String::from_utf8_lossy(value);
                    let label = label.trim_start_matches("microsoft-").trim_end_matches("-2533");
                    affixes.encoding = encoding_named(&label.replace("TIS620", "TIS-620")).ok();
                }
                b"FLAG" => affixes.flag_style = value.into(),
                b"AF" => affixes.aliases.push(value.into()),
                b"FORBIDDENWORD" => affixes.exclusions.push((value.into(), "forbidden word")),
                b"ONLYINCOMPOUND" => affixes.exclusions.push((value.into(), "part* of compounds")),
                b"NEEDAFFIX" | b"PSEUDOROOT" => affixes.exclusions.push((value.into(), BARE_STEM)),
                b"PFX" | b"SFX" => {
                    let rule = [(); 3].map(|()| fields.next().unwrap_or(b"."));
                    affixes.empty_affixes.extend(EmptyAffix::parse(name, value, rule, decode));
                }
                b"OCONV" => {
                    let (stored, written) = (decode(value), fields.next().map(decode));
                    let letter = stored.parse().ok().filter(|it: &char| it.is_alphabetic());
                    affixes.conversions.extend(letter.zip(written));
                }
                _ => {}
            }
        }
        affixes
    }

    /// Returns what to call a stem with these flags, if it is not a word.
    fn exclusion(&self, stem: &str, flags: &str) -> Option<&'static str> {
        let flags = self.encoding.unwrap_or(UTF_8).encode(flags).0;
        let stands_alone = || {
            self.empty_affixes.iter().any(|EmptyAffix { flag, continuation: own, patterns }| {
                let is_marked = || self.exclusions.iter().any(|(mark, _)| self.has(own, mark));
                self.has(&flags, flag)
                    && !is_marked()
                    && patterns.iter().all(|it| it.is_match(stem))
            })
        };
        let kinds = self.exclusions.iter().filter(|(flag, _)| self.has(&flags, flag));
        kinds.map(|(_, kind)| *kind).find(|&kind| kind != BARE_STEM || !stands_alone())
    }

    /// Spells a stem as people write it, with no backslash before a slash.
    fn written(&self, stem: &str) -> String {
        let mut word = String::with_capacity(stem.len());
        for c in stem.replace("\\/", "/").chars() {
            match self.conversions.get(&c) {
                Some(letters) => word.push_str(letters),
                None => word.push(c),
            }
        }
        word
    }

    fn has(&self, flags: &[u8], flag: &[u8]) -> bool {
        let number = str::from_utf8(flags).ok().and_then(|it| it.parse::<usize>().ok());
        let flags = number.and_then(|it| self.aliases.get(it)).map_or(flags, |alias| alias);
        match &self.flag_style[..] {
            b"long" => flags.chunks(2).any(|it| it == flag),
            b"num" => flags.split(|&byte| byte == b',').any(|it| it == flag),
            _ => flags.windows(flag.len()).any(|it| it == flag),
        }
    }
}
