//! Opens a path or standard input, and unpacks gzip.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use flate2::read::MultiGzDecoder;

use super::{Fault, InputError};

/// The most that one read asks for.
pub const READ_BYTES: usize = 64 << 10;

pub type Reader = Box<dyn Read + Send>;

pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Known for a regular file only.
    pub size: Option<u64>,
    pub reader: Reader,
}

impl Source {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
        if path == Path::new("-") {
            let name = "standard input".to_owned();
            if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
                return Err(InputError::from(Fault::StdinTaken).in_file(name));
            }
            return Ok(Self { name, size: None, reader: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| InputError::from(error).in_file(&name))?;
        let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { name, size, reader: Box::new(file) })
    }
}

/// The plain bytes, and whether they were gzipped. Never waits for more than one typed line.
pub fn unpack(mut reader: Reader) -> io::Result<(Reader, bool)> {
    let mut head = vec![0; READ_BYTES];
    let mut filled = 0;
    // Four bytes tell gzip and every byte-order mark.
    while filled < 4 && !head[..filled].contains(&b'\n') {
        match reader.read(&mut head[filled..])? {
            // A terminal would wait again if it were read past its end.
            0 => return Ok((Box::new(Cursor::new(head[..filled].to_vec())), false)),
            count => filled += count,
        }
    }
    head.truncate(filled);
    let gzipped = head.starts_with(&[0x1f, 0x8b]);
    let whole = Cursor::new(head).chain(reader);
    Ok((if gzipped { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) }, gzipped))
}
