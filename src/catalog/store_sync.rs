//! Keeps the catalog in step with a store that other replicas change too.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::{
    task::JoinSet,
    time::{Instant, MissedTickBehavior, interval},
};

use super::{Catalog, Entry, List};
use crate::{
    error::Error,
    memory::Budget,
    name::ListName,
    store::{Damage, ETag, EncodedList, Metadata, format},
};

/// Changes are promised to spread in two seconds. This leaves one of them for loading.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Loading a list that does not fit evicts the distances of all the others. So unless memory has
/// been freed, it is not tried again for this long.
const OUT_OF_MEMORY_BACKOFF: Duration = Duration::from_secs(60);

/// How much working memory a load may take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    WithinBudget,
    /// See [`Budget::as_if_empty`].
    AsIfEmpty,
}

impl Catalog {
    /// Polls the store until it is dropped.
    pub async fn poll_store(self: Arc<Self>) {
        let (mut ticks, mut refreshes) = (interval(POLL_INTERVAL), JoinSet::new());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            while refreshes.try_join_next().is_some() {}
            if !self.is_ready() {
                self.load_stored_lists().await;
            } else if let Ok(changed) = self.changed_lists().await {
                for name in changed.into_keys().filter(|name| !self.locks.is_locked(name)) {
                    let catalog = self.clone();
                    refreshes.spawn(async move { catalog.refresh(&name).await });
                }
            }
        }
    }

    /// Finds the names whose entries differ from the store, each with its stored size or else 0.
    /// A listing may be stale by the time it arrives, so it only says which names to look at.
    pub(super) async fn changed_lists(&self) -> Result<HashMap<ListName, u64>, Error> {
        let mut stored = self.counted(self.store.list().await)?;
        self.store_errors.record_success();
        let mut changed = HashMap::new();
        for entry in &self.entries {
            let found = stored.remove(entry.key());
            if entry.etag.is_some() && entry.etag.as_ref() != found.as_ref().map(|it| &it.etag) {
                changed.insert(entry.key().clone(), found.map_or(0, |found| found.size));
            }
        }
        changed.extend(stored.into_iter().map(|(name, found)| (name, found.size)));
        Ok(changed)
    }

    /// Brings one name up to date. Callers that wait together share one store request.
    pub(super) async fn refresh(self: &Arc<Self>, name: &ListName) -> Result<(), Error> {
        self.refresh_unless(name, || false).await
    }

    /// Brings one name up to date, unless `is_fresh` holds once the name's lock is taken.
    pub(super) async fn refresh_unless(
        self: &Arc<Self>,
        name: &ListName,
        is_fresh: impl Fn() -> bool,
    ) -> Result<(), Error> {
        let asked = Instant::now();
        let mut guard = self.locks.lock(name).await;
        match &*guard.last_refresh {
            _ if is_fresh() => return Ok(()),
            Some((as_of, outcome)) if *as_of > asked => return outcome.clone(),
            _ => {}
        }
        let (catalog, name) = (self.clone(), name.clone());
        let task = async move {
            let began = Instant::now();
            let outcome = catalog.load(&name, Memory::WithinBudget).await;
            // A success is only as fresh as its start, but a failure is shared by all who waited.
            *guard.last_refresh =
                Some((if outcome.is_ok() { began } else { Instant::now() }, outcome.clone()));
            drop(guard);
            outcome
        };
        tokio::spawn(task).await?
    }

    /// Loads a list if it has changed. The caller holds the name's lock. Only a store failure is an
    /// error here: a list that is damaged or does not fit becomes an entry that says so.
    pub(super) async fn load(&self, name: &ListName, memory: Memory) -> Result<(), Error> {
        let held = self.entry(name);
        if let Some(Entry { etag: None, .. }) = held {
            return Ok(());
        }
        let Some(Metadata { mut etag, size }) = self.counted(self.store.head(name).await)? else {
            self.set(name, None);
            return Ok(());
        };
        let is_still_full = |(at, needed): (Instant, _)| {
            memory == Memory::WithinBudget
                && at.elapsed() < OUT_OF_MEMORY_BACKOFF
                && self.budget.usage().required >= needed
        };
        let needs_no_retry = |entry: &Entry| entry.out_of_memory.is_none_or(is_still_full);
        if held.is_some_and(|entry| entry.etag.as_ref() == Some(&etag) && needs_no_retry(&entry)) {
            return Ok(());
        }

        let _load = self.loads.acquire().await;
        let budget = match memory {
            Memory::WithinBudget => self.budget_to_replace(name),
            Memory::AsIfEmpty => self.budget.as_if_empty(),
        };
        let list = match self.read_and_index(name, size, &mut etag, budget).await {
            Err(error @ Error::StoreUnavailable(_)) => return Err(error),
            list => list.transpose(),
        };
        if let Some(Err(error)) = &list {
            // What was read may be a proxy's page, which must not displace a list that answers.
            if self.entry(name).is_some_and(|entry| entry.list.is_ok()) {
                let listing = self.counted(self.store.list().await)?;
                if listing.get(name).is_none_or(|listed| listed.etag != etag) {
                    return Ok(());
                }
            }
            tracing::error!(list = %name, %error, "cannot load a stored list");
        }
        let did_not_fit = matches!(list, Some(Err(Error::OutOfMemory(_))));
        let out_of_memory = did_not_fit.then(|| (Instant::now(), self.budget.usage().required));
        self.set(name, list.map(|list| Entry { list, etag: Some(etag), out_of_memory }));
        Ok(())
    }

    /// Updates `etag` to that of the object that was read, in case it has just been replaced.
    async fn read_and_index(
        &self,
        name: &ListName,
        size: u64,
        etag: &mut ETag,
        budget: Arc<Budget>,
    ) -> Result<Option<Arc<List>>, Error> {
        let (list_name, words_budget) = (name.clone(), budget.clone());
        let damaged = |damage| Error::ListDamaged { name: list_name, damage };
        if size > format::MAX_BYTES as u64 {
            return Err(damaged(Damage::NotAList));
        }
        let buffer = EncodedList::with_capacity(size as usize, &budget)?;
        let Some((read, object)) = self.counted(self.store.read(name, buffer).await)? else {
            return Ok(None);
        };
        *etag = read;
        let words = self.on_indexers(move |_, _| {
            Ok(format::decode(object.as_ref(), &words_budget).map_err(damaged)??)
        });
        self.index(name, words.await?, self.current(name), budget).await.map(Some)
    }
}
