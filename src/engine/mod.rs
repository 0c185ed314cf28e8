//! Everything about words and ladders. It builds without the feature `server`.
//!
//! `word`, `index` and `distance` prepare a list. Every question about it then goes to a [`Solver`].

mod bfs;
mod deepening_balance;
pub mod distance;
mod filter;
mod ids;
pub mod index;
mod prefetch;
mod puzzle;
mod query;
mod search;
mod solver;
#[cfg(test)]
pub mod testing;
pub mod word;
mod word_finder;

pub use filter::Filter;
use ids::Node;
pub use ids::WordId;
pub use puzzle::{FillBounds, PuzzleSpec, Template, Verdict};
pub use query::{Unsolved, Word};
pub use search::Algorithm;
pub use solver::{
    Answer, Detail, Ladder, LadderList, Question, Scratch, Solver,
    graph::{Edges, Numbering},
    matrix::Matrix,
    measure::Measures,
    pairs::Queries,
};
