//! Translates between canonical protobuf JSON and the binary encoding, by a message's descriptor.
//!
//! Each direction goes straight from bytes to bytes. `prost_reflect::DynamicMessage` does the same
//! job, and the tests compare with it, but it builds a tree of several hundred bytes for each query
//! or answer. With it, a full `Solve` took 100 MiB more to read and 130 MiB more to write, on each
//! worker and outside every budget. Only the kinds of field that the contract uses are translated,
//! and the tests fail if it gains another.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::to_protobuf;
pub use write::from_protobuf;
