//! A gRPC server that solves word ladders in bulk, and its generated client.

pub mod proto;
