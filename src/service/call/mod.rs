//! One call: its access, its limits, its requests and responses, and its work.

mod access;
mod admission;
mod blocking;
mod outbox;
mod peer;
mod requests;
mod workers;

pub use access::{Access, Role, Tokens};
pub use admission::{Call, Calls, Waiting};
pub use outbox::{Outbox, respond};
pub use peer::{Peer, Place};
pub use requests::Requests;
pub use workers::Task;
