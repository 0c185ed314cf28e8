//! Counts a call's large buffers against the in-flight budget, for as long as they live.

use std::{ops::Deref, sync::Arc};

use bytes::Bytes;
use bytesize::ByteSize;

use crate::{
    error::Error,
    limits,
    memory::{Budget, Lease, OutOfMemory},
};

/// One buffer's share of the in-flight budget, which is returned when this is dropped. A small
/// buffer has no share, so it takes no lock.
#[derive(Default)]
pub struct Reservation(Option<Lease>);

impl Reservation {
    /// Covers a buffer that now has this many bytes, or fails if the budget is full.
    #[inline]
    pub fn resize(&mut self, budget: &Arc<Budget>, bytes: usize) -> Result<(), Error> {
        match &mut self.0 {
            _ if bytes <= limits::UNCOUNTED_BYTES => self.0 = None,
            Some(lease) if bytes < lease.bytes() => lease.shrink(lease.bytes() - bytes),
            Some(lease) => lease.grow(bytes - lease.bytes()).map_err(overloaded)?,
            None => self.0 = Some(budget.lease(bytes).map_err(overloaded)?),
        }
        Ok(())
    }
}

/// A value, with the reservation that covers its memory.
pub struct Counted<T>(pub T, pub Reservation);

impl<T> Counted<T> {
    /// Ends the reservation, for a value that its next owner counts.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl AsRef<[u8]> for Counted<Bytes> {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The error for bytes that do not fit in the in-flight budget.
pub fn overloaded(OutOfMemory { limit, .. }: OutOfMemory) -> Error {
    Error::Overloaded(format!("{} in flight", ByteSize(limit as u64)))
}
