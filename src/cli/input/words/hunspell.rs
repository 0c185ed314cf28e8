//! Reads the stems of a Hunspell `.dic` file. The `.aff` file beside it gives its encoding, the flags
//! that mark entries which are not words, and the letters that it stores in another form.

use std::{fs, path::Path};

use anyhow::{Context, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use foldhash::{HashMap, HashSet};
use regex::{Regex, RegexSet};

use super::Collector;
use crate::cli::input::lines::{content, is_comment, raw_lines, trim};
use crate::cli::input::{message::Result, text::encoding_named};

/// Each stem is tried against the affixes that add nothing, so only a limit on them keeps the work
/// linear. The French dictionary, which relies on them, has under 200.
const MAX_EMPTY_AFFIXES: usize = 1024;
/// What the note calls the entries that each of [`Affixes::marks`] marks.
const KINDS: [&str; 3] = ["forbidden word", "part* of compounds", "stem* that cannot stand alone"];
const FORBIDDEN: usize = 0;
const NEEDS_AFFIX: usize = 2;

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
    let (affixes, mut forbidden) = (affixes.unwrap_or_default(), HashSet::<&str>::default());
    for (number, line) in raw_lines(text) {
        let end = after_stem.captures(line).and_then(|it| it.iter().flatten().nth(1));
        let (stem, rest) = line.split_at(end.map_or(line.len(), |it| it.start()));
        let flags = rest.strip_prefix('/').and_then(|rest| rest.split([' ', '\t']).next());
        let exclusion = || affixes.exclusion(stem, flags?);
        if count_line.is_some_and(|(first, _)| first == number) {
            out.dropped.add("count line", "");
        } else if line.starts_with([' ', '\t', '/']) || is_comment(trim(line)) {
            out.dropped.add("comment line", trim(line));
        } else if let Some(kind) = forbidden.get(stem).map(|_| FORBIDDEN).or_else(exclusion) {
            forbidden.extend((kind == FORBIDDEN).then_some(stem));
            out.dropped.add(KINDS[kind], stem);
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
    /// The flags of forbidden words, of parts of compounds, and of stems that need an affix.
    marks: [Option<Vec<u8>>; 3],
    /// Each affix that gives a stem back, since it adds what it strips: its flag, and patterns for
    /// what it strips and for its condition.
    empty_affixes: Vec<(Vec<u8>, RegexSet)>,
    /// Each letter that is only stored, such as the Dutch `ĳ`, and how it is written.
    conversions: HashMap<char, String>,
}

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
        bytes.context(path.clone())?.map(|bytes| Self::parse(&bytes).context(path)).transpose()
    }

    pub fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        let (mut affixes, mut rules) = (Self::default(), Vec::new());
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
                b"AF" if value.len() > 4096 => bail!("an alias has over 4 KiB of flags"),
                b"AF" => affixes.aliases.push(value.into()),
                b"FORBIDDENWORD" => affixes.marks[FORBIDDEN] = Some(value.into()),
                b"ONLYINCOMPOUND" => affixes.marks[1] = Some(value.into()),
                b"NEEDAFFIX" | b"PSEUDOROOT" => affixes.marks[NEEDS_AFFIX] = Some(value.into()),
                b"PFX" | b"SFX" => {
                    let [cut, added, condition] = [(); 3].map(|()| fields.next().unwrap_or(b"."));
                    let mut added = added.splitn(2, |&byte| byte == b'/');
                    if added.next() == Some(cut) {
                        let cut = regex::escape(&decode(if cut == b"0" { b"" } else { cut }));
                        let (start, end) = if name == b"PFX" { ("^", "") } else { ("", "$") };
                        let patterns =
                            [cut, decode(condition)].map(|it| [start, &it, end].concat());
                        rules.push(((value, patterns), added.next().unwrap_or_default()));
                    }
                }
                b"OCONV" => {
                    let (stored, written) = (decode(value), fields.next().map(decode));
                    let letter = stored.parse().ok().filter(|it: &char| it.is_alphabetic());
                    affixes.conversions.extend(letter.zip(written));
                }
                _ => {}
            }
        }
        // An affix that passes a mark on to its word makes no word either.
        rules.retain(|it| affixes.marks[NEEDS_AFFIX].is_some() && affixes.mark(it.1).is_none());
        let rules = HashSet::from_iter(rules.into_iter().map(|(rule, _)| rule));
        ensure!(rules.len() <= MAX_EMPTY_AFFIXES, "over 1,024 different affixes add nothing");
        let sets = rules.iter().filter_map(|it| Some((it.0.into(), RegexSet::new(&it.1).ok()?)));
        Ok(Self { empty_affixes: sets.collect(), ..affixes })
    }

    /// Returns the first of the `marks` that is among these flags.
    fn mark(&self, flags: &[u8]) -> Option<usize> {
        self.marks.iter().position(|mark| mark.as_ref().is_some_and(|it| self.has(flags, it)))
    }

    /// Returns the mark that makes a stem with these flags no word.
    fn exclusion(&self, stem: &str, flags: &str) -> Option<usize> {
        let flags = self.encoding.unwrap_or(UTF_8).encode(flags).0;
        let mut own = self.empty_affixes.iter().filter(|(flag, _)| self.has(&flags, flag));
        let mark = self.mark(&flags)?;
        (mark != NEEDS_AFFIX || !own.any(|it| it.1.matches(stem).matched_all())).then_some(mark)
    }

    /// Spells a stem as people write it, with no backslash before a slash.
    fn written(&self, stem: &str) -> String {
        let written = |c: char| self.conversions.get(&c).cloned().unwrap_or_else(|| c.into());
        let stem = stem.replace("\\/", "/");
        if self.conversions.is_empty() { stem } else { stem.chars().map(written).collect() }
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
