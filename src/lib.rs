//! A gRPC server that solves word ladders in bulk, and its generated client.
#![allow(dead_code)]
mod bfs;
mod distance;
mod index;
mod limits;
mod memory;
mod pace;
pub mod proto;
mod puzzle;
mod search;
#[cfg(test)]
mod testing;
mod word;
