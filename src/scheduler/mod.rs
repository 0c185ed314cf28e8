//! Shares the machine's threads among calls, warming and indexing.
//!
//! `work` lets a search pause, and `queue` decides whose job each worker runs next. `turn` lets
//! blocking code take its share of those workers, and `pool` has threads for work that takes none.

#[cfg(feature = "server")]
pub mod pool;
pub mod queue;
pub mod turn;
pub mod work;
