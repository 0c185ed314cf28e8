//! A gRPC server that solves word ladders in bulk, and its generated client. [`Dictionary`] solves
//! them with no server.
//!
//! ```
//! use wordladder::proto::{Query, SolveRequest, word_ladder_service_client::WordLadderServiceClient};
//! use wordladder::{Config, Server};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! let address = format!("http://{}", listener.local_addr()?);
//! tokio::spawn(Server::new(Config::default()).await?.serve(listener, std::future::pending()));
//!
//! let request = SolveRequest {
//!     word_list: "english".into(),
//!     queries: vec![Query { begin: "cold".into(), end: "warm".into(), ..Default::default() }],
//!     ..Default::default()
//! };
//! let response = WordLadderServiceClient::connect(address).await?.solve(request).await?;
//! assert_eq!(response.get_ref().answers[0].ladder, ["cold", "cord", "card", "ward", "warm"]);
//! # Ok(())
//! # }
//! ```

mod audit;
mod catalog;
mod dictionary;
mod engine;
mod error;
mod limits;
mod memory;
mod name;
pub mod proto;
mod scheduler;
mod server;
mod service;
mod store;

pub use dictionary::Dictionary;
pub use server::{Config, Credentials, Error, Running, Server, Spelling};

/// The checks that the targets in `fuzz/` run.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::{
        service::wire::against_prost::check_requests, store::round_trip::check_stored_list,
    };
}
