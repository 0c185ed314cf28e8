//! The first load of the store, which brings back every list that the same budget accepted.
//!
//! Indexing takes working memory on top of a list's final size. A large list had that when it was
//! registered, but later lists may have filled it since. So the largest lists load first, and a
//! list that loads alone may use the whole budget again until it is indexed.

use std::{
    cmp::Reverse,
    sync::{Arc, atomic::Ordering::Acquire},
};

use tokio::task::JoinSet;

use super::{Catalog, store_sync::Memory};
use crate::{error::Error, name::ListName};

/// A list is small if its stored size is at most the budget over this. An index takes about ten
/// times that size, so the small lists that load at once take a minor part of the budget.
const SMALL_LISTS_PER_BUDGET: u64 = 512;

impl Catalog {
    /// Whether the store has been listed, and each of its lists is loaded or is known to be
    /// damaged or too large. A later outage does not undo this.
    pub fn is_ready(&self) -> bool {
        self.ready.initialized()
    }

    /// Completes once [`Catalog::is_ready`] holds.
    pub async fn ready(&self) {
        self.ready.wait().await;
    }

    /// Completes once warming has ended for the components that the lists have now. It does not
    /// wait for those of later versions, so a stream of edits cannot hold it back for ever.
    pub async fn warmed(&self) {
        // Loading one list may have evicted the builds of another.
        self.warmer.resume();
        let mut slots = Vec::new();
        for list in self.lists().into_iter().filter_map(|(_, list)| list) {
            slots.extend(list.slots.iter().map(Arc::downgrade));
        }
        for slot in slots {
            let has_ended = || slot.upgrade().is_none_or(|slot| !slot.is_warming.load(Acquire));
            self.warmer.wait_until(has_ended).await;
        }
    }

    /// Tries once to become ready. Failures are logged, and [`Catalog::poll_store`] tries again.
    pub async fn load_stored_lists(self: &Arc<Self>) {
        let Ok(changed) = self.changed_lists().await else { return };
        let mut changed: Vec<_> = changed.into_iter().collect();
        changed.sort_unstable_by_key(|(_, size)| Reverse(*size));
        let small_size = self.budget.limit() as u64 / SMALL_LISTS_PER_BUDGET;
        let (large, small) = changed.split_at(changed.partition_point(|it| it.1 > small_size));

        let mut is_complete = true;
        for (name, _) in large {
            is_complete &= self.load_alone(name).await.is_ok();
        }
        let mut loads = JoinSet::new();
        for (name, _) in small {
            let (catalog, name) = (self.clone(), name.clone());
            loads.spawn(async move { catalog.refresh(&name).await });
        }
        is_complete &= loads.join_all().await.iter().all(Result::is_ok);
        for (name, _) in small {
            if self.entry(name).is_some_and(|entry| entry.out_of_memory.is_some()) {
                is_complete &= self.load_alone(name).await.is_ok();
            }
        }
        if is_complete {
            _ = self.ready.set(());
        }
    }

    async fn load_alone(&self, name: &ListName) -> Result<(), Error> {
        let _guard = self.locks.lock(name).await;
        self.load(name, Memory::AsIfEmpty).await
    }
}
