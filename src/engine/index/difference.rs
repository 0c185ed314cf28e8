//! How a new set of words differs from one that has an index.

use std::{cmp::Ordering, mem};

use super::{Index, moves::MoveFinder};
use crate::{
    engine::{WordId, word::WordSet},
    memory::Lease,
    scheduler::work::{CancelFlag, Interrupted, WorkMeter, within_one_slice},
};

/// The new id of a word that was removed.
const REMOVED: WordId = WordId(u32::MAX);
/// Words are first compared this many at a time.
const RUN: usize = 256;

/// The words that were removed and added. Those that both sets have, the *survivors*, keep their
/// order and the moves between them.
pub struct Difference {
    /// By old id, the new id of the same word.
    new_ids: Vec<WordId>,
    /// Old ids, in order.
    pub removed: Vec<WordId>,
    /// New ids, in order.
    pub added: Vec<WordId>,
    /// The old ids of the words that are one move from an added word, in order.
    pub neighbors: Vec<WordId>,
}

impl Difference {
    /// Returns `None` if the rules differ, or if finding the added words' neighbors would take more
    /// than `max_work`.
    pub fn between(
        old: &Index,
        new: &WordSet,
        max_work: u64,
        lease: &mut Lease,
        cancel: &CancelFlag,
    ) -> Result<Option<Self>, Interrupted> {
        if old.words().rules() != new.rules() {
            return Ok(None);
        }
        let mut difference = Self::by_merging(old.words(), new, lease)?;
        let mut is_neighbor = lease.filled(false, old.words().len())?;
        let (mut finder, mut meter) = (MoveFinder::default(), WorkMeter::new(max_work));
        let search = async {
            for &id in &difference.added {
                cancel.check()?;
                for &neighbor in finder.neighbors_of_unlisted(old, new.word(id), &mut meter).await {
                    if !mem::replace(&mut is_neighbor[neighbor], true) {
                        lease.reserve(&mut difference.neighbors, 1)?;
                        difference.neighbors.push(neighbor);
                    }
                }
                meter.pause_if_due().await;
            }
            Ok::<_, Interrupted>(())
        };
        let finished = within_one_slice(search).transpose()?;
        difference.neighbors.sort_unstable();
        Ok(finished.map(|()| difference))
    }

    fn by_merging(old: &WordSet, new: &WordSet, lease: &mut Lease) -> Result<Self, Interrupted> {
        let (mut new_ids, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
        lease.reserve(&mut new_ids, old.len())?;
        let (mut next_new, mut steps_alone) = (WordId(0), 0);
        while new_ids.len() < old.len() || next_new.index() < new.len() {
            let next_old = WordId(new_ids.len() as u32);
            // After a run that differs, as many words are compared one by one.
            if steps_alone == 0 && old.has_same_run(next_old, new, next_new, RUN) {
                new_ids.extend((next_new.0..next_new.0 + RUN as u32).map(WordId));
                next_new.0 += RUN as u32;
                continue;
            }
            steps_alone = (steps_alone + 1) % RUN;
            let order = match (next_old.index() < old.len(), next_new.index() < new.len()) {
                (true, true) => old.bytes(next_old).cmp(new.bytes(next_new)),
                (true, false) => Ordering::Less,
                (false, _) => Ordering::Greater,
            };
            match order {
                Ordering::Equal => new_ids.push(next_new),
                Ordering::Less => {
                    lease.reserve(&mut removed, 1)?;
                    removed.push(next_old);
                    new_ids.push(REMOVED);
                }
                Ordering::Greater => {
                    lease.reserve(&mut added, 1)?;
                    added.push(next_new);
                }
            }
            next_new.0 += u32::from(order.is_ge());
        }
        Ok(Self { new_ids, removed, added, neighbors: Vec::new() })
    }

    /// Returns `None` for a word that was removed.
    #[inline]
    pub fn new_id(&self, old: WordId) -> Option<WordId> {
        self.new_ids.get(old.index()).copied().filter(|&id| id != REMOVED)
    }

    /// By old id, the new id of each survivor. The entries of removed words mean nothing.
    pub fn new_ids(&self) -> &[WordId] {
        &self.new_ids
    }

    pub fn is_added(&self, new: WordId) -> bool {
        self.added.binary_search(&new).is_ok()
    }

    /// The new ids of the added words and their neighbors, in order. Every new pattern and every
    /// new edge lies among these.
    pub fn neighborhood(&self) -> Vec<WordId> {
        let neighbors = self.neighbors.iter().filter_map(|&id| self.new_id(id));
        let mut ids = Vec::from_iter(neighbors.chain(self.added.iter().copied()));
        ids.sort();
        ids
    }
}
