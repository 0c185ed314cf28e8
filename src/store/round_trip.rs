//! A check of the stored format on arbitrary bytes, for the tests and the fuzzer.

use sha2::{Digest, Sha256};

use super::format::{Damage, decode, encode};
use crate::memory::Budget;

/// Puts `content` under a true checksum in each format. Panics unless each is refused or is read
/// exactly, and returns whether one was read.
pub fn check_stored_list(content: &[u8]) -> bool {
    let (budget, mut was_read) = (Budget::new(1 << 30), false);
    // As a whole object, it need only not cause a panic.
    let _ = decode(content, &budget);
    for format in 1..=4 {
        let bytes =
            [b"WLADDER\n", &[format, 0, 0, 0][..], &Sha256::digest(content), content].concat();
        match decode(&bytes, &budget) {
            Ok(list) => {
                assert_eq!(encode(&list.unwrap(), &budget).unwrap().bytes, bytes);
                was_read = true;
            }
            Err(damage) => assert_eq!(damage, Damage::Content),
        }
    }
    was_read
}
