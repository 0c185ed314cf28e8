//! Tests the stored format against damage. `tests/server/storage.rs` tests the store itself.

use fastrand::Rng;

use super::{format::*, round_trip::check_stored_list};
use crate::engine::{
    index::Index,
    testing::{Sample, budget, mutate},
};

/// A list in any of the formats.
fn sample(seed: u64) -> (Index, Rng) {
    let mut sample = Sample::new(seed * 2 / 3);
    (if seed % 3 == 1 { sample.spelled_index() } else { sample.index }, sample.random)
}

#[test]
fn damage_is_always_noticed() {
    for seed in 0..90 {
        let (index, mut random) = sample(seed);
        let whole = encode(index.words(), &budget()).unwrap().bytes;
        let read = decode(&whole, &budget()).unwrap().unwrap();
        assert_eq!(read.version(), index.words().version());
        assert!(read.all_entries().eq(index.words().all_entries()));
        assert_eq!(read.rules(), index.words().rules());
        for _ in 0..200 {
            let mut bytes = whole.clone();
            mutate(&mut bytes, &mut random);
            assert_eq!(decode(&bytes, &budget()).is_ok(), bytes == whole, "seed {seed}");
        }
    }
}

#[test]
fn content_under_a_true_checksum_is_refused_or_read_exactly() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..90 {
        let (index, mut random) = sample(seed);
        let whole = encode(index.words(), &budget()).unwrap().bytes;
        for _ in 0..200 {
            let mut content = whole[44..].to_vec();
            mutate(&mut content, &mut random);
            *if check_stored_list(&content) { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
