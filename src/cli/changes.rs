//! The changes between two versions of a list: their rows, the file that keeps them, and their undoing.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    iter::zip,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use foldhash::HashMap;
use wordladder::{Spelling, proto::WordChange};

use super::{
    input::{Source, Text, excerpt, lines, words::Words},
    output::{self, escape},
};

/// What turns `old` into `new`, in the order in which an edit lists its changes.
pub fn between(old: &Words, new: &Words) -> Result<Vec<WordChange>> {
    let mut unmatched: HashMap<_, _> = zip(&old.words, old.rarities.iter().copied()).collect();
    let mut changes = Vec::new();
    let mut compare = |word: &str, old_rarity, new_rarity| {
        if old_rarity != new_rarity {
            changes.push(WordChange { word: word.to_owned(), old_rarity, new_rarity });
        }
    };
    for (word, &rarity) in zip(&new.words, &new.rarities) {
        compare(word, unmatched.remove(word), Some(rarity));
    }
    unmatched.into_iter().for_each(|(word, rarity)| compare(word, Some(rarity), None));
    let spelling = new.spelling()?;
    changes.sort_by_cached_key(|it| (spelling.normalize(&it.word), it.word.clone()));
    Ok(changes)
}

/// Reads the changes to undo in `list`. Each word must be as the change left it or as it found it,
/// since undoing one that has changed again would lose the later edit.
pub fn to_undo(path: &Path, list: &Words) -> Result<Vec<WordChange>> {
    let source = Source::open(path)?;
    let name = source.name.clone();
    let changes = read(source, &list.spelling()?).context(name.clone())?;
    let listed = zip(&list.words, list.rarities.iter().copied());
    let present: HashMap<_, _> = listed.filter(|(word, _)| changes.contains_key(*word)).collect();
    let now = |change: &WordChange| present.get(&*change.word).copied();
    let pending = || changes.values().filter(|change| now(change) != change.old_rarity);

    let mut conflicts = Vec::from_iter(pending().filter(|change| now(change) != change.new_rarity));
    conflicts.sort_by_key(|change| &change.word);
    let describe = |change: &&WordChange| match now(change) {
        Some(rarity) => format!("{} now has rarity {rarity}", excerpt(&change.word)),
        None => format!("{} is now removed", excerpt(&change.word)),
    };
    ensure!(
        conflicts.is_empty(),
        "{name}: nothing was undone, because words have changed again: {}; delete such a word's \
         line to leave it as it is, or give the line its present new_rarity to undo it too",
        output::first_few(conflicts.iter().map(describe))
    );
    if pending().next().is_none() {
        output::note(&format!(
            "{name}: nothing is left to undo, since each word is as it was before"
        ));
    }
    Ok(changes.into_values().collect())
}

/// Reads changes by their words, as the list spells those. The lines of several edits may follow
/// each other, and a word's lines then make one change.
fn read(source: Source, spelling: &Spelling) -> Result<HashMap<String, WordChange>> {
    let mut changes = HashMap::default();
    for (number, line) in lines(&Text::new(source.reader, None)?.read_all()?) {
        let writers = "`edit --changes` and `diff --format jsonl` write one JSON object a line";
        let WordChange { word, old_rarity, new_rarity } = serde_json::from_str(line)
            .map_err(|error| anyhow!("line {number} is no change ({error}); {writers}"))?;
        ensure!(old_rarity.or(new_rarity).is_some(), "line {number} has neither rarity");
        let word = spelling.as_listed(&word);
        let word = word.with_context(|| format!("line {number} has no valid word"))?;
        let first = WordChange { word: word.clone(), old_rarity, new_rarity };
        changes.entry(word).or_insert(first).new_rarity = new_rarity;
    }
    Ok(changes)
}

/// The file for an edit's changes. It is opened before the edit, and keeps what it held until the
/// edit has been made.
pub struct ChangeFile {
    file: File,
    path: PathBuf,
    /// Whether `open` made the file and nothing has been saved in it, so that it is to be removed.
    is_unused: bool,
}

impl ChangeFile {
    pub fn open(path: &Path) -> Result<Self> {
        ensure!(path != Path::new("-"), "--changes needs the name of a file");
        let open = || {
            let is_unused = path.symlink_metadata().is_err();
            let file = File::options().write(true).create(true).truncate(false).open(path)?;
            let mut opened = Self { file, path: path.to_owned(), is_unused };
            // Only a write shows that a disk is full. JSON ignores the space, if a pipe keeps it.
            let length = opened.file.metadata()?.len();
            opened.cut_to(length)?;
            opened.file.write_all(b" ")?;
            opened.cut_to(length)?;
            io::Result::Ok(opened)
        };
        open().with_context(|| format!("the edit was not made: cannot write {}", path.display()))
    }

    /// If the file fails even so, the changes go to standard output, so that they are not lost.
    pub fn save(mut self, changes: &[WordChange]) -> Result<()> {
        // An edit that is run a second time must not wipe out the record of the first.
        if changes.is_empty() && self.file.metadata().is_ok_and(|file| file.len() > 0) {
            output::note(&format!("nothing changed, so {} is left as it was", self.path.display()));
            return Ok(());
        }
        let mut text = Vec::new();
        for change in changes {
            escape::json(&mut text, change)?;
            text.push(b'\n');
        }
        if let Err(error) = self.cut_to(0).and_then(|()| self.file.write_all(&text)) {
            let _ = output::print(|out| out.write_all(&text));
            let made = "the edit was made, and its changes are on standard output";
            return Err(anyhow!("{made}: cannot write {}: {error}", self.path.display()));
        }
        self.is_unused = false;
        Ok(())
    }

    /// Makes the file end at `length`, and moves there. A pipe or a device has no length to set.
    fn cut_to(&mut self, length: u64) -> io::Result<()> {
        if self.file.metadata()?.is_file() {
            self.file.set_len(length)?;
            self.file.seek(SeekFrom::Start(length))?;
        }
        Ok(())
    }
}

impl Drop for ChangeFile {
    fn drop(&mut self) {
        if self.is_unused {
            let _ = fs::remove_file(&self.path);
        }
    }
}
