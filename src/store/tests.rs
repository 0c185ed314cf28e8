//! Tests the stored format against damage. `tests/server/storage.rs` tests the store itself.

use super::{format::*, round_trip::check_stored_list};
use crate::engine::testing::{Sample, budget, mutate};

#[test]
fn damage_is_always_noticed() {
    for seed in 0..60 {
        let Sample { index, mut random, .. } = Sample::new(seed);
        let whole = encode(index.words(), &budget()).unwrap().bytes;
        let read = decode(&whole, &budget()).unwrap().unwrap();
        assert_eq!(read.version(), index.words().version());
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
    for seed in 0..60 {
        let Sample { index, mut random, .. } = Sample::new(seed);
        let whole = encode(index.words(), &budget()).unwrap().bytes;
        for _ in 0..200 {
            let mut content = whole[44..].to_vec();
            mutate(&mut content, &mut random);
            *if check_stored_list(&content) { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
