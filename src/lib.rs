//! A gRPC server that solves word ladders in bulk, and its generated client. [`Dictionary`] solves
//! them with no server.
//!
//! The server and the client need the feature `server`, which is on by default.

// Much of the engine answers only the server's questions. The default build finds what is unused.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports))]

#[cfg(feature = "server")]
mod audit;
#[cfg(feature = "server")]
mod catalog;
mod dictionary;
mod engine;
#[cfg(feature = "server")]
mod error;
mod limits;
mod machine;
mod memory;
#[cfg(feature = "server")]
mod name;
#[cfg(feature = "server")]
pub mod proto;
mod scheduler;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod service;
mod setup_error;
#[cfg(feature = "server")]
mod store;

pub use dictionary::Dictionary;
pub use engine::word::given_rules::{Alphabet, Rules, Spelling};
#[cfg(feature = "server")]
pub use server::{Config, Credentials, Running, Server, explain_tls_error};
pub use setup_error::Error;

/// The checks that the targets in `fuzz/` run.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::{
        service::wire::against_prost::check_requests, store::round_trip::check_stored_list,
    };
}
