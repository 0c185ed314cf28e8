//! The server's promises, each tested through a real socket.

mod access;
mod bucket;
mod connections;
mod crowding;
mod dictionary;
mod edits;
mod folder;
mod games;
mod graph;
mod harness;
mod http_client;
mod inline;
mod letters;
mod limits;
mod lists;
mod measures;
#[cfg(unix)]
mod mock_s3;
mod operators;
mod packed;
mod process;
mod protocol;
mod replicas;
mod revocation;
mod shutdown;
mod solving;
mod spellings;
mod storage;
mod streams;
mod unicode;
mod unread;
mod warming;
mod web;
