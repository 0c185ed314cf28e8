//! The questions that games ask of a [`Solver`](super::Solver), besides a ladder between two words.

mod analyze;
mod best_first;
mod check;
mod counts;
mod explore;
mod fill;
mod generate;
mod hints;
mod picker;
#[cfg(test)]
mod tests;

pub use check::Verdict;
pub use fill::{FillBounds, Template};
pub use picker::PuzzleSpec;
