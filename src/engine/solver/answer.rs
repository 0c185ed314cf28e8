//! What can be asked about a pair of words, and the answers, which borrow from the solver.

use super::Unsolved;
use crate::engine::{
    WordId,
    search::{Algorithm, DagPaths},
    word::WordSet,
};

/// What to find out about each pair of words, and by which algorithm.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub detail: Detail,
    pub algorithm: Algorithm,
}

/// What an answer says about a pair's ladders. Only [`Detail::CommonestOfAnyLength`] looks beyond
/// the shortest ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Length,
    /// The alphabetically first.
    FirstLadder,
    /// The one whose rarities have the least sum.
    CommonLadder,
    /// Of all ladders, however long, the one whose rarities have the least sum.
    CommonestOfAnyLength,
    Count,
    /// The count, and up to `max` of the ladders.
    AllLadders {
        max: u32,
    },
}

/// The answer to one query. Every length counts words, both ends included.
pub enum Answer<'a> {
    Unsolved(Unsolved),
    Length(u32),
    Ladder(Ladder<'a>),
    Count { length: u32, count: u64 },
    AllLadders { length: u32, count: u64, ladders: LadderList<'a> },
}

/// The words of one ladder. Only the first can be missing from the list, and so have no id.
#[derive(Clone, Copy)]
pub struct Ladder<'a> {
    pub unlisted_begin: Option<&'a str>,
    pub listed: &'a [WordId],
}

impl Ladder<'_> {
    pub fn length(self) -> u32 {
        self.listed.len() as u32 + u32::from(self.unlisted_begin.is_some())
    }

    pub fn spell(self, words: &WordSet) -> Vec<String> {
        let listed = self.listed.iter().map(|&id| words.shown(id));
        self.unlisted_begin.into_iter().chain(listed).map(str::to_owned).collect()
    }
}

/// A pair's shortest ladders in alphabetical order, each made only when it is asked for.
pub struct LadderList<'a> {
    pub(super) unlisted_begin: Option<&'a str>,
    pub(super) paths: DagPaths<'a>,
    pub(super) remaining: u64,
}

impl LadderList<'_> {
    pub fn next(&mut self) -> Option<Ladder<'_>> {
        self.remaining = self.remaining.checked_sub(1)?;
        Some(Ladder { unlisted_begin: self.unlisted_begin, listed: self.paths.next()? })
    }
}
