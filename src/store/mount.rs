//! Tells a store folder with no lists from the empty mount point that a lost volume leaves.
//!
//! A store holds a marker file from its first list on. A folder with lists and no marker, as an
//! earlier release or a restored backup leaves it, is a store too, and is given one.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::object::list_name;

const MARKER: &str = ".wordladder";

/// The device and inode numbers of a file or a folder.
type FileId = (u64, u64);

/// What was at the path when it was last taken for the store.
#[derive(Clone, Copy, PartialEq)]
enum Seen {
    Nothing,
    /// A folder that has had no list yet, or that is read-only.
    Unmarked(FileId),
    Marked,
}

/// The path of a folder store, and what has been seen there.
pub struct Mount {
    pub path: PathBuf,
    /// Whether the folder may be missing until the first write makes it.
    may_create: bool,
    seen: Mutex<Seen>,
}

impl Mount {
    pub fn new(path: &Path, may_create: bool) -> Self {
        Self { path: path.to_owned(), may_create, seen: Mutex::new(Seen::Nothing) }
    }

    /// Whether the folder had its marker when it was last checked.
    pub fn is_marked(&self) -> bool {
        *self.seen.lock() == Seen::Marked
    }

    pub fn marker(&self) -> PathBuf {
        self.path.join(MARKER)
    }

    /// Fails if the store has gone. Returns whether its folder exists yet.
    pub fn check(&self) -> io::Result<bool> {
        // The lock is held throughout, so that no thread compares an old look with a newer one.
        let mut seen = self.seen.lock();
        *seen = self.look(*seen)?;
        Ok(*seen != Seen::Nothing)
    }

    /// Checks the store, and makes its folder and its marker if this is the first write.
    pub fn prepare(&self) -> io::Result<()> {
        let mut seen = self.seen.lock();
        if self.look(*seen)? != Seen::Marked {
            let new: Vec<_> = self.path.ancestors().take_while(|it| !it.exists()).collect();
            fs::create_dir_all(&self.path)?;
            new.into_iter().filter_map(Path::parent).try_for_each(sync)?;
            self.mark()?;
        }
        *seen = Seen::Marked;
        Ok(())
    }

    fn look(&self, before: Seen) -> io::Result<Seen> {
        if fs::exists(self.marker())? {
            return Ok(Seen::Marked);
        }
        let mut entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && before == Seen::Nothing => {
                let advice = "there is no such folder; check the path and that its volume is \
                              mounted, or create the folder to start a new store";
                return if self.may_create { Ok(before) } else { Err(io::Error::other(advice)) };
            }
            entries => entries?.flatten(),
        };
        let unmarked = Seen::Unmarked(file_id(&fs::metadata(&self.path)?));
        if entries.any(|entry| entry.file_name().to_str().and_then(list_name).is_some()) {
            Ok(self.mark().map_or(unmarked, |()| Seen::Marked))
        } else if before == Seen::Nothing || before == unmarked {
            Ok(unmarked)
        } else {
            Err(io::Error::other(format!(
                "its folder is now empty, as if a mount were lost; to start afresh in it, create \
                 an empty file {MARKER} there"
            )))
        }
    }

    fn mark(&self) -> io::Result<()> {
        File::options().append(true).create(true).open(self.marker())?;
        sync(&self.path)
    }
}

#[cfg(unix)]
pub fn file_id(file: &fs::Metadata) -> FileId {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
pub fn file_id(_: &fs::Metadata) -> FileId {
    (0, 0)
}

/// Makes the changes to a folder's entries durable. Only Unix can open a folder to do so.
pub fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
