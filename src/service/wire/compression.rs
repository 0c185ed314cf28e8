//! Decompresses a message within a limit, for gRPC and for plain HTTP.

use std::io::Read;

use flate2::bufread::{GzDecoder, ZlibDecoder};

use crate::{error::Error, limits::at_most};

/// A gzip stream may be several members, and each takes microseconds to start even if it is empty.
/// Tools that compress in parallel write one for every 64 KiB or more.
const MAX_GZIP_MEMBERS: usize = 1024;

/// A way in which a request may be compressed.
#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Deflate,
    Zstd,
}

impl Compression {
    /// Appends the result to `out`. It stops once that is over `limit`, however much more there is.
    /// `malformed` makes the error for bytes that do not decompress.
    pub fn decompress(
        self,
        mut bytes: &[u8],
        limit: usize,
        out: &mut Vec<u8>,
        malformed: fn(String) -> Error,
    ) -> Result<(), Error> {
        let start = out.len();
        for _ in 0..MAX_GZIP_MEMBERS {
            let room = (start + limit + 1 - out.len()) as u64;
            let read = match self {
                Self::Gzip => GzDecoder::new(&mut bytes).take(room).read_to_end(out),
                Self::Deflate => ZlibDecoder::new(&mut bytes).take(room).read_to_end(out),
                Self::Zstd => zstd::Decoder::with_buffer(&mut bytes)
                    .and_then(|it| it.take(room).read_to_end(out)),
            };
            read.map_err(|error| malformed(format!("it does not decompress ({error})")))?;
            at_most(limit, "bytes decompressed so far", out.len() - start)?;
            if bytes.is_empty() || !matches!(self, Self::Gzip) {
                return Ok(());
            }
        }
        Err(malformed(format!("it has over {MAX_GZIP_MEMBERS} gzip members")))
    }
}
