//! A store in a local or mounted folder. Every call here blocks.
//!
//! `object_store` has such a store, but it has no compare-and-swap, needs hard links, and fails a
//! whole listing on one odd file name.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::{
    format::EncodedList,
    mount::{Mount, file_id, sync},
    object::{
        BULK_TIMEOUT, ClaimRequest, ConditionalChange, ETag, Metadata, Precondition, Refusal,
        file_name, list_name,
    },
};
use crate::name::ListName;

/// A staged file this old belongs to no live write, whichever replica began it.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The lists in one folder, a file each.
pub struct Folder(Mount);

impl Folder {
    /// The folder must exist, unless `may_create` lets the first write make it.
    pub fn open(path: &Path, may_create: bool) -> io::Result<Self> {
        let mount = Mount::new(path, may_create);
        match mount.check() {
            Err(error) if !path.is_dir() => Err(error),
            // A folder that cannot be read is an outage, which may end.
            _ => Ok(Self(mount)),
        }
    }

    /// Whether the folder has ever held a list.
    pub fn was_used(&self) -> bool {
        self.0.is_marked()
    }

    pub fn list(&self) -> io::Result<HashMap<ListName, Metadata>> {
        let mut lists = HashMap::new();
        if !self.0.check()? {
            return Ok(lists);
        }
        for entry in fs::read_dir(&self.0.path)? {
            let entry = entry?;
            let Ok(file) = entry.file_name().into_string() else { continue };
            if let Some(name) = list_name(&file) {
                // A file that cannot be examined must not hide the others.
                let found = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file);
                lists.extend(found.map(|found| (name, (&found).into())));
            } else if is_abandoned(&entry, &file) && fs::remove_file(entry.path()).is_ok() {
                tracing::info!(file, "removed an unfinished write");
            }
        }
        Ok(lists)
    }

    pub fn head(&self, name: &ListName) -> io::Result<Option<Metadata>> {
        self.0.check()?;
        let found = self.if_found(fs::metadata(self.path(name)))?;
        Ok(found.filter(fs::Metadata::is_file).as_ref().map(Metadata::from))
    }

    pub fn read(
        &self,
        name: &ListName,
        mut buffer: EncodedList,
    ) -> io::Result<Option<(ETag, EncodedList)>> {
        let Some(file) = self.if_found(File::open(self.path(name)))? else { return Ok(None) };
        let Metadata { etag, size } = (&file.metadata()?).into();
        buffer.lease.reserve(&mut buffer.bytes, size as usize).map_err(io::Error::other)?;
        file.take(size).read_to_end(&mut buffer.bytes)?;
        Ok(Some((etag, buffer)))
    }

    /// A conditional change needs a file lock, but for a new list a hard link will do.
    pub fn supports(&self, name: &ListName, change: ConditionalChange) -> io::Result<bool> {
        self.0.prepare()?;
        let has_locks = self.lock()?.is_ok();
        if has_locks || change != ConditionalChange::Create {
            return Ok(has_locks);
        }
        let link = self.staged_path(name);
        let has_links = fs::hard_link(self.0.marker(), &link).is_ok();
        let _ = fs::remove_file(link);
        Ok(has_links)
    }

    /// Writes to a staged file, `NAME.wordlist#NUMBER`, and then gives that the list's name.
    pub fn write(
        &self,
        name: &ListName,
        list: EncodedList,
        precondition: Precondition,
    ) -> io::Result<Result<ETag, Refusal>> {
        self.0.prepare()?;
        let staged = self.staged_path(name);
        let mut file = File::create_new(&staged)?;
        let written = file.write_all(&list.bytes).and_then(|()| file.sync_all());
        let published = written.and_then(|()| self.publish(name, &file, &staged, &precondition));
        // It is still there after a hard link, a refusal or a failure.
        let _ = fs::remove_file(&staged);
        if !published? {
            return Ok(Err(Refusal::Certain));
        }
        sync(&self.0.path)?;
        Ok(Ok(Metadata::from(&file.metadata()?).etag))
    }

    fn publish(
        &self,
        name: &ListName,
        file: &File,
        staged: &Path,
        precondition: &Precondition,
    ) -> io::Result<bool> {
        let (lock, path) = (self.lock()?, self.path(name));
        let old = self.current(name)?;
        if !precondition.holds_for(old.as_ref().map(Metadata::from).as_ref()) {
            return Ok(false);
        }
        make_newer(file, old.as_ref());
        if *precondition == Precondition::Absent {
            // A hard link is also safe against an earlier release, which takes no lock.
            match fs::hard_link(staged, &path) {
                Ok(()) => return Ok(true),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
                // The volume has no hard links.
                Err(_) => {}
            }
        }
        require(&lock, precondition)?;
        fs::rename(staged, path).map(|()| true)
    }

    pub fn delete(&self, name: &ListName, only: Option<ETag>) -> io::Result<bool> {
        self.0.prepare()?;
        let (lock, precondition) =
            (self.lock()?, only.map_or(Precondition::None, Precondition::Matches));
        if !precondition.holds_for(self.current(name)?.as_ref().map(Metadata::from).as_ref()) {
            return Ok(false);
        }
        require(&lock, &precondition)?;
        self.if_found(fs::remove_file(self.path(name)))?;
        drop(lock);
        sync(&self.0.path).map(|()| true)
    }

    pub fn claim(&self, name: &ListName, request: ClaimRequest) -> io::Result<bool> {
        let path = self.0.path.join(format!("{}=claim", file_name(name)));
        let done = match request {
            ClaimRequest::Exists => File::open(path).map(drop),
            ClaimRequest::Create => File::create_new(path).map(drop),
            ClaimRequest::Remove => fs::remove_file(path),
        };
        match done.as_ref().map_err(io::Error::kind) {
            Err(ErrorKind::NotFound | ErrorKind::AlreadyExists) => Ok(false),
            _ => done.map(|()| true),
        }
    }

    /// The metadata of a list's file. NFS may answer from its cache unless the file is opened.
    fn current(&self, name: &ListName) -> io::Result<Option<fs::Metadata>> {
        let path = self.path(name);
        let opened = File::open(&path).and_then(|it| it.metadata());
        self.if_found(opened.or_else(|_| fs::metadata(&path)))
    }

    /// Locks the marker against every replica, until the file is dropped or the process dies. The
    /// inner error means that the volume has no locks, which only some changes need.
    fn lock(&self) -> io::Result<io::Result<File>> {
        // NFS locks only a file that is open for writing, but another user may own the marker.
        let path = self.0.marker();
        let marker = File::options().write(true).open(&path).or_else(|_| File::open(&path))?;
        // The lock is held for a rename only, but a replica may freeze, and `lock` has no timeout.
        let deadline = Instant::now() + BULK_TIMEOUT;
        while Instant::now() < deadline {
            match marker.try_lock() {
                Ok(()) => return Ok(Ok(marker)),
                Err(TryLockError::Error(error)) => return Ok(Err(error)),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
            }
        }
        Err(io::Error::other("another process keeps the folder locked"))
    }

    /// A missing file proves a list absent only if the store is still there.
    fn if_found<T>(&self, result: io::Result<T>) -> io::Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => self.0.check().map(|_| None),
            found => found.map(Some),
        }
    }

    fn path(&self, name: &ListName) -> PathBuf {
        self.0.path.join(file_name(name))
    }

    fn staged_path(&self, name: &ListName) -> PathBuf {
        self.0.path.join(format!("{}#{}", file_name(name), fastrand::u64(..)))
    }
}

/// Fails if a change has a precondition and no lock, as when a lock server has just gone down.
fn require(lock: &io::Result<File>, precondition: &Precondition) -> io::Result<()> {
    match lock {
        Err(error) if *precondition != Precondition::None => {
            Err(io::Error::other(format!("this change needs a file lock: {error}")))
        }
        _ => Ok(()),
    }
}

impl From<&fs::Metadata> for Metadata {
    fn from(file: &fs::Metadata) -> Self {
        let ((_, inode), size) = (file_id(file), file.len());
        Self { etag: ETag(format!("{inode} {:?} {size}", modified(file))), size }
    }
}

fn modified(file: &fs::Metadata) -> SystemTime {
    file.modified().unwrap_or(UNIX_EPOCH)
}

/// Dates a file after the one that it replaces, where the volume lets times be set. Inodes are
/// reused and file times tick slowly (every 2 s on FAT), so quick changes could share an [`ETag`].
fn make_newer(file: &File, old: Option<&fs::Metadata>) {
    let old = old.map_or(UNIX_EPOCH, modified);
    for time in [SystemTime::now(), old + Duration::from_millis(10), old + Duration::from_secs(2)] {
        let set = file.set_modified(time).and_then(|()| file.metadata());
        if set.is_ok_and(|new| modified(&new) > old) {
            return;
        }
    }
}

/// Whether this is a staged file that a crash left behind.
fn is_abandoned(entry: &fs::DirEntry, file: &str) -> bool {
    let is_staged = |(list, number): (_, &str)| list_name(list).and(number.parse::<u64>().ok());
    let age = || modified(&entry.metadata().ok()?).elapsed().ok();
    file.split_once('#').and_then(is_staged).is_some() && age() > Some(ABANDONED_AFTER)
}
