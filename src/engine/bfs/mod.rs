//! Breadth-first search over one component: from one end, from both, and from 256 at once.

mod bidirectional;
mod multi_source;
mod single_source;

pub use bidirectional::{BidirectionalBfs, Side};
pub use multi_source::{MultiSourceBfs, SourceSet};
pub use single_source::Bfs;
