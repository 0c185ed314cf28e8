//! One change to a name at a time, so that the catalog and the store agree on the order.

use std::sync::Arc;

use dashmap::DashMap;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::Instant,
};

use crate::{error::Error, name::ListName};

/// How the last look in the store went, and the time before which callers can take it as theirs.
type LastLook = Option<(Instant, Result<(), Error>)>;

/// Holds a lock only while somebody has it or waits for it, since clients choose the names.
#[derive(Clone, Default)]
pub struct Turns(Arc<DashMap<ListName, Arc<Mutex<LastLook>>>>);

pub struct Turn {
    pub last_look: OwnedMutexGuard<LastLook>,
    /// Dropped after the guard.
    _ticket: Ticket,
}

struct Ticket(Turns, ListName);

impl Turns {
    pub async fn take(&self, name: &ListName) -> Turn {
        let ticket = Ticket(self.clone(), name.clone());
        let lock = self.0.entry(name.clone()).or_default().clone();
        Turn { last_look: lock.lock_owned().await, _ticket: ticket }
    }

    pub fn is_taken(&self, name: &ListName) -> bool {
        self.0.contains_key(name)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let Self(Turns(locks), name) = self;
        locks.remove_if(name, |_, lock| Arc::strong_count(lock) == 1);
    }
}
