//! Runs the real binary, against servers that the tests start on loopback.

mod access;
mod batch;
mod binary;
mod edits;
mod graphs;
mod letters;
mod lists;
mod manners;
mod misreads;
mod questions;
mod sounds;
mod spellings;
