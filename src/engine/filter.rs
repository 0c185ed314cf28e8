//! Words to treat as absent from a list.

use foldhash::HashSet;

use super::{
    Word, WordId,
    deepening_balance::DeepeningBalance,
    index::Index,
    word::{RawWords, WordSet},
};
use crate::scheduler::work::WorkMeter;

/// Up to this many avoided words are quicker to rule out one by one than to look for on a ladder.
const FEW_WORDS: usize = 32;

/// The words that a request leaves out, resolved to ids once.
#[derive(Default)]
pub struct Filter {
    avoid: Option<IdSet>,
    /// The first words of `avoid`, up to one more than [`FEW_WORDS`].
    first_avoided: Vec<WordId>,
    max_rarity: Option<u32>,
    balance: DeepeningBalance,
}

/// A set of one list's words.
enum IdSet {
    /// A bit for each word of the list, which is the quickest to test.
    Bits(Vec<u64>),
    /// For a few words of a list so large that clearing its bits would take longer than the call.
    Hashed(HashSet<WordId>),
}

impl IdSet {
    fn new(list_words: usize, capacity: usize) -> Self {
        if list_words <= 1024 * (capacity + 128) {
            Self::Bits(vec![0; list_words.div_ceil(64)])
        } else {
            Self::Hashed(HashSet::with_capacity_and_hasher(capacity, Default::default()))
        }
    }

    #[inline]
    fn insert(&mut self, id: WordId) {
        match self {
            Self::Bits(bits) => bits[id.index() / 64] |= 1 << (id.index() % 64),
            Self::Hashed(ids) => _ = ids.insert(id),
        }
    }

    #[inline]
    fn contains(&self, id: WordId) -> bool {
        match self {
            Self::Bits(bits) => bits[id.index() / 64] >> (id.index() % 64) & 1 > 0,
            Self::Hashed(ids) => ids.contains(&id),
        }
    }
}

impl Filter {
    /// A word to avoid that is invalid or unlisted is absent already, and is ignored.
    pub async fn resolve(
        index: &Index,
        avoid: &RawWords,
        max_rarity: Option<u32>,
        meter: &mut WorkMeter,
    ) -> Self {
        let (mut ids, mut first_avoided) = (None, Vec::new());
        let new_set = || IdSet::new(index.words().len(), avoid.len());
        let insert = |word: Result<Word, _>| {
            if let Ok(Word::Listed(id)) = word {
                ids.get_or_insert_with(new_set).insert(id);
                if first_avoided.len() <= FEW_WORDS {
                    first_avoided.push(id);
                }
            }
        };
        Word::find_all(index, avoid, meter, insert).await;
        // A filter that leaves out nothing must not slow anything down.
        let max_rarity = max_rarity.filter(|&max| max < index.words().max_rarity());
        Self { avoid: ids, first_avoided, max_rarity, balance: DeepeningBalance::default() }
    }

    /// The bytes that it holds.
    pub fn memory(&self) -> usize {
        match &self.avoid {
            Some(IdSet::Bits(bits)) => size_of_val(&**bits),
            Some(IdSet::Hashed(ids)) => 6 * ids.capacity(),
            None => 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.avoid.is_none() && self.max_rarity.is_none()
    }

    /// Every word that it leaves out, if those are only a few.
    pub(super) fn few_words(&self) -> Option<&[WordId]> {
        let are_few = self.max_rarity.is_none() && self.first_avoided.len() <= FEW_WORDS;
        are_few.then_some(&self.first_avoided)
    }

    pub(super) fn except(&self, named: [Option<WordId>; 2]) -> QueryFilter<'_> {
        QueryFilter { filter: self, named }
    }
}

/// A filter as it applies to one query. It never removes the query's own two words.
#[derive(Clone, Copy)]
pub struct QueryFilter<'a> {
    filter: &'a Filter,
    named: [Option<WordId>; 2],
}

impl<'a> QueryFilter<'a> {
    pub fn without_exceptions(self) -> Self {
        self.filter.except([None; 2])
    }

    pub fn balance(self) -> &'a DeepeningBalance {
        &self.filter.balance
    }

    pub fn is_empty(self) -> bool {
        self.filter.is_empty()
    }

    #[inline]
    pub fn allows(self, words: &WordSet, id: WordId) -> bool {
        self.filter.max_rarity.is_none_or(|max| words.rarity(id) <= max)
            && self.filter.avoid.as_ref().is_none_or(|avoid| !avoid.contains(id))
            || self.named.contains(&Some(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_set_hold_just_what_was_put_in() {
        let (mut sets, ids) =
            ([1000, 1 << 20].map(|words| IdSet::new(words, 3)), [0, 64, 999].map(WordId));
        assert!(matches!(sets, [IdSet::Bits(_), IdSet::Hashed(_)]));
        for set in &mut sets {
            ids.into_iter().for_each(|id| set.insert(id));
            assert!(WordId::up_to(1000).filter(|&id| set.contains(id)).eq(ids));
        }
    }
}
