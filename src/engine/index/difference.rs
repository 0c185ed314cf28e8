//! How a new set of words differs from one that has an index.

use std::mem;

use super::{Index, moves::MoveFinder};
use crate::{
    engine::{WordId, word::WordSet},
    memory::Lease,
    scheduler::work::{CancelFlag, Interrupted, WorkMeter, within_one_slice},
};

/// The new id of a word that was removed.
pub const REMOVED: WordId = WordId(u32::MAX);
/// Old words are compared, and renumbered, in blocks of this many.
const BLOCK: usize = 256;

/// The words that were removed and added. Those that both sets have, the *survivors*, keep their
/// order and the moves between them.
#[derive(Default)]
pub struct Difference {
    /// Unlike a table of every new id, this fits in the processor's cache.
    blocks: Vec<Block>,
    /// The new ids of the words in the blocks that changed.
    new_ids: Vec<WordId>,
    /// Old ids, in order.
    pub removed: Vec<WordId>,
    /// New ids, in order.
    pub added: Vec<WordId>,
    /// The old ids of the words that are one move from an added word, in order.
    pub neighbors: Vec<WordId>,
}

/// Where the new ids of a block of old words are.
#[derive(Clone, Copy)]
enum Block {
    /// They follow each other from this one on.
    Unchanged(u32),
    /// They are listed in [`Difference::new_ids`] from this position on.
    Changed(u32),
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
        let (mut this, mut unmatched) = (Self::default(), (0..new.len() as u32).peekable());
        lease.reserve(&mut this.blocks, old.len().div_ceil(BLOCK))?;
        for first in (0..old.len() as u32).step_by(BLOCK) {
            if let Some(&next) = unmatched.peek()
                && old.has_same_run(WordId(first), new, WordId(next), BLOCK)
            {
                this.blocks.push(Block::Unchanged(next));
                unmatched.nth(BLOCK - 1);
                continue;
            }
            this.blocks.push(Block::Changed(this.new_ids.len() as u32));
            lease.reserve(&mut this.new_ids, BLOCK)?;
            lease.reserve(&mut this.removed, BLOCK)?;
            for id in (first..old.len() as u32).take(BLOCK).map(WordId) {
                let order = |it: &u32| new.bytes(WordId(*it)).cmp(old.bytes(id));
                while let Some(added) = unmatched.next_if(|it| order(it).is_lt()) {
                    lease.reserve(&mut this.added, 1)?;
                    this.added.push(WordId(added));
                }
                let same = unmatched.next_if(|it| order(it).is_eq()).map(WordId);
                this.new_ids.push(same.unwrap_or(REMOVED));
                this.removed.extend(same.is_none().then_some(id));
            }
        }
        lease.reserve(&mut this.added, unmatched.len())?;
        this.added.extend(unmatched.map(WordId));
        Ok(this)
    }

    /// Returns `None` for a word that was removed.
    #[inline]
    pub fn new_id(&self, old: WordId) -> Option<WordId> {
        let offset = old.0 % BLOCK as u32;
        match *self.blocks.get(old.index() / BLOCK)? {
            Block::Unchanged(first) => Some(WordId(first + offset)),
            Block::Changed(at) => {
                Some(self.new_ids[(at + offset) as usize]).filter(|&it| it != REMOVED)
            }
        }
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
