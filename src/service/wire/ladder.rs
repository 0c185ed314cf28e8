//! Writes a ladder's words as a repeated string field.

use super::fields::{bytes_len, put_bytes};
use crate::engine::{Ladder, word::WordSet};

/// The size of what [`put_ladder`] writes.
#[inline]
pub fn ladder_len(ladder: Ladder, words: &WordSet) -> usize {
    let listed: usize = ladder.listed.iter().map(|&id| bytes_len(words.shown_padded(id).0)).sum();
    listed + ladder.unlisted_begin.map_or(0, |begin| bytes_len(begin.len()))
}

#[inline]
pub fn put_ladder(key: u8, ladder: Ladder, words: &WordSet, out: &mut Vec<u8>) {
    if let Some(begin) = ladder.unlisted_begin {
        put_bytes(key, begin.as_bytes(), out);
    }
    for &id in ladder.listed {
        match words.shown_padded(id) {
            // A copy of fixed size is two instructions; one of any size is a call.
            (len @ ..=16, padded) => {
                let end = out.len() + 2 + len;
                out.extend_from_slice(&[key, len as u8]);
                out.extend_from_slice(padded);
                out.truncate(end);
            }
            _ => put_bytes(key, words.shown(id).as_bytes(), out),
        }
    }
}
