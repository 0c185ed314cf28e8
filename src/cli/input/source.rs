//! Opens a path or standard input.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};

/// Any stream of bytes that another thread can read.
pub type Reader = Box<dyn Read + Send>;

/// An open file, or standard input.
pub struct Source {
    /// The name that messages give it.
    pub name: String,
    /// Only a regular file has a size.
    pub size: Option<u64>,
    pub reader: Reader,
}

impl Source {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
        if path == Path::new("-") {
            let name = "standard input".to_owned();
            let is_taken = STDIN_TAKEN.swap(true, Ordering::Relaxed);
            ensure!(!is_taken, "{name}: it can be read only once; name a file for the other input");
            return Ok(Self { name, size: None, reader: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        let file = File::open(path).context(name.clone())?;
        let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { name, size, reader: Box::new(file) })
    }

    /// Whether the name says that the file is a table, even if it has a single column.
    pub fn is_spreadsheet(&self) -> bool {
        let name = self.name.to_lowercase();
        [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
    }
}
