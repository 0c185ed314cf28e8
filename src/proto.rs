//! The messages and the client, generated from `proto/wordladder/v1/wordladder.proto`.
//!
//! Messages may gain fields in any release, so build them with `..Default::default()`.

tonic::include_proto!("wordladder.v1");
