//! The RPCs that games use, one to a file.

mod analyze;
mod check;
mod explore;
mod fill;
mod puzzles;

pub use analyze::analyze;
pub use check::check;
pub use explore::explore;
pub use fill::fill;
pub use puzzles::generate;
