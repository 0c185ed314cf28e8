//! The lists that a server has in memory, by name. They follow the store, which is the authority.

mod changes;
mod checkout;
mod claim;
pub mod edit;
mod edit_queue;
#[cfg(test)]
mod edit_tests;
mod list;
mod name_locks;
mod sharing;
mod sketch;
mod slot;
mod startup;
mod store_errors;
mod store_sync;
#[cfg(test)]
mod tests;
mod warming;

use std::{
    io,
    sync::{Arc, Weak},
    time::Duration,
};

pub use checkout::Checkout;
use dashmap::DashMap;
use edit_queue::EditQueues;
use list::Content;
pub use list::List;
use name_locks::NameLocks;
use sharing::Sharing;
use store_errors::StoreErrors;
use tokio::{
    sync::{Semaphore, SetOnce},
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use warming::Warmer;

use crate::{
    engine::{
        index::{HashSeed, Index},
        word::{Collector, RawWords, Rules, WordSet},
    },
    error::{Error, excerpt},
    memory::{Budget, Loan},
    name::{ListName, split_version},
    scheduler::{pool::BlockingPool, queue::Scheduler, work::CancelFlag},
    store::{ETag, Store, Unavailable},
};

/// How many stored lists may be read and indexed at once.
const MAX_CONCURRENT_LOADS: usize = 8;
/// A new version waits this long for its patches, while the old one goes on answering.
const MAX_PATCH_WAIT: Duration = Duration::from_secs(1);
/// A replaced list that some stream still holds after this long is no longer counted as in flight.
const MAX_LOAN_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct Entry {
    /// The list, or the reason why it could not be loaded.
    list: Result<Arc<List>, Error>,
    /// The stored object's tag. A read-only list is not stored and has none.
    etag: Option<ETag>,
    /// If the list did not fit, when that was, and the bytes that lists and uploads then held.
    out_of_memory: Option<(Instant, usize)>,
}

impl Entry {
    fn ready(list: &Arc<List>, etag: Option<ETag>) -> Option<Self> {
        Some(Self { list: Ok(list.clone()), etag, out_of_memory: None })
    }

    fn loaded(&self) -> Option<Arc<List>> {
        self.list.as_ref().ok().cloned()
    }
}

/// Finds lists by name, and makes every change to them.
pub struct Catalog {
    /// Entries are cloned out at once: a guard held across an `await` would deadlock.
    entries: DashMap<ListName, Entry>,
    locks: NameLocks,
    edit_queues: EditQueues,
    loads: Semaphore,
    store: Store,
    /// These threads are separate from the query workers, so that no registration stalls a query.
    indexers: BlockingPool,
    sharing: Arc<Sharing>,
    warmer: Arc<Warmer>,
    pub budget: Arc<Budget>,
    in_flight: Arc<Budget>,
    store_errors: StoreErrors,
    ready: SetOnce<()>,
}

impl Catalog {
    pub fn new(
        store: Store,
        budget: Arc<Budget>,
        in_flight: Arc<Budget>,
        scheduler: Arc<Scheduler>,
    ) -> io::Result<Arc<Self>> {
        let (threads, warmer) = (scheduler.threads(), Warmer::start(scheduler, &budget)?);
        Ok(Arc::new(Self {
            entries: DashMap::new(),
            locks: NameLocks::default(),
            edit_queues: EditQueues::new(),
            loads: Semaphore::new(MAX_CONCURRENT_LOADS),
            store,
            indexers: BlockingPool::new("indexer", threads).map_err(io::Error::other)?,
            sharing: Arc::new(Sharing::new()),
            warmer,
            budget,
            in_flight,
            store_errors: StoreErrors::default(),
            ready: SetOnce::new(),
        }))
    }

    /// Finds the list `name` or `name@version`. The store is asked only if it is not in memory.
    pub async fn get(self: &Arc<Self>, reference: &str) -> Result<Arc<List>, Error> {
        if let Ok(list) = self.loaded(reference) {
            return Ok(list);
        }
        let name = ListName::parse(split_version(reference).0)?;
        // This is a task, so that a stream whose client stops reading cannot hold the name's lock.
        let (catalog, wanted, mut task) = (self.clone(), reference.to_owned(), JoinSet::new());
        task.spawn(async move {
            catalog.refresh_unless(&name, || catalog.loaded(&wanted).is_ok()).await
        });
        task.join_next().await.ok_or(Error::Internal)???;
        self.loaded(reference)
    }

    fn loaded(&self, reference: &str) -> Result<Arc<List>, Error> {
        let (name, version) = split_version(reference);
        let Some(list) = self.entries.get(name).map(|entry| entry.list.clone()) else {
            return Err(Error::ListNotFound(ListName::parse(name)?));
        };
        let list = list?;
        match version {
            Some(wanted) if *wanted != *list.version => Err(Error::VersionMismatch {
                name: list.name.clone(),
                held: list.version.to_string(),
                wanted: excerpt(wanted),
            }),
            _ => Ok(list),
        }
    }

    /// Returns every name in order, with its list unless that could not be loaded.
    pub fn lists(&self) -> Vec<(ListName, Option<Arc<List>>)> {
        let entries = self.entries.iter().map(|entry| (entry.key().clone(), entry.loaded()));
        let mut lists: Vec<_> = entries.collect();
        lists.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        lists
    }

    pub fn store_errors(&self) -> u64 {
        self.store_errors.count()
    }

    /// Runs `work` on the indexers. Dropping the future sets the [`CancelFlag`].
    pub async fn on_indexers<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Budget>, &CancelFlag) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (budget, cancel) = (self.budget.clone(), CancelFlag::default());
        let _waiting = cancel.on_drop();
        self.indexers.run(move || work(&budget, &cancel)).await.ok_or(Error::Internal)?
    }

    /// Indexes a list that has no name in the catalog and gets no distances. It blocks.
    pub fn index_for_one_call(
        words: &RawWords,
        rules: Rules,
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<Arc<List>, Error> {
        let mut collector = Collector::new(rules, budget)?;
        for word in words.iter() {
            cancel.check()?;
            collector.add(word, 0)?;
        }
        let index = Index::build(collector.finish()?.0, HashSeed::random(), budget, cancel)?;
        let content = Content::new(index, Vec::new(), budget)?;
        Ok(List::new(&ListName::parse("inline")?, content.into()))
    }

    /// Indexes the words and starts to warm them. It shares the index of any list in memory that has
    /// exactly these words, and otherwise starts from that of a `similar` one, if it is given.
    async fn index(
        &self,
        name: &ListName,
        words: WordSet,
        similar: Option<Arc<List>>,
        budget: Arc<Budget>,
    ) -> Result<Arc<List>, Error> {
        if let Ok(list) = self.loaded(&format!("{name}@{}", words.version())) {
            return Ok(list);
        }
        let sharing = self.sharing.clone();
        let content = self.on_indexers(move |_, cancel| {
            if let Some(content) = sharing.find(&words) {
                return Ok(content);
            }
            let index = match &similar {
                Some(similar) => similar.index.derive(words, &budget, cancel)?,
                None => Index::build(words, HashSeed::random(), &budget, cancel)?,
            };
            let content = sharing.add(index, similar.as_ref().map(|it| &*it.content), &budget)?;
            budget.check_within_limit(content.index.memory())?;
            Ok(content)
        });
        let (list, replaces) = (List::new(name, content.await?), self.current(name));
        let (warmer, adopted, is_replacing) =
            (self.warmer.clone(), list.clone(), replaces.is_some());
        // Adopting reviews every slot of the server, which is too slow for a thread that serves calls.
        let adopt = move || warmer.adopt(&adopted, replaces.as_deref());
        self.indexers.run(adopt).await.ok_or(Error::Internal)?;
        if is_replacing {
            _ = timeout(MAX_PATCH_WAIT, self.warmer.wait_until(|| !list.is_patching())).await;
        }
        Ok(list)
    }

    /// The budget for making the version that will replace a name's list. Two versions are in memory
    /// only for a moment, so where that could evict distances, the new one borrows its room from the
    /// in-flight budget until the old one goes.
    fn budget_to_replace(&self, name: &ListName) -> Arc<Budget> {
        let Some(old) = self.current(name) else { return self.budget.clone() };
        // The new version's patches need free room too, and seldom more than the index takes.
        let new_loan = || Loan::new(&self.budget, &self.in_flight, old.index.memory());
        old.loan.get_or_init(new_loan).budget()
    }

    /// The list that a name has in memory.
    fn current(&self, name: &ListName) -> Option<Arc<List>> {
        self.entries.get(name)?.loaded()
    }

    fn entry(&self, name: &ListName) -> Option<Entry> {
        self.entries.get(name).map(|entry| entry.clone())
    }

    /// Replaces or removes a name's entry. The caller holds the name's lock.
    fn set(&self, name: &ListName, entry: Option<Entry>) {
        let old = self.current(name);
        let new = entry.as_ref().and_then(Entry::loaded);
        if old.as_ref().map(Arc::as_ptr) != new.as_ref().map(Arc::as_ptr) {
            match &new {
                Some(list) => {
                    tracing::info!(list = %name, version = &*list.version, words = list.index.words().len(), "list ready")
                }
                None => tracing::info!(list = %name, "list removed"),
            }
            if let Some(old) = old.as_ref().filter(|old| old.loan.get().is_some()) {
                tokio::spawn(end_loan_later(Arc::downgrade(old)));
            }
        }
        match entry {
            Some(entry) => drop(self.entries.insert(name.clone(), entry)),
            None => drop(self.entries.remove(name)),
        }
    }

    /// Passes on the result of a store request, and records it if it is a failure.
    fn counted<T>(&self, result: Result<T, Unavailable>) -> Result<T, Error> {
        Ok(result.inspect_err(|error| self.store_errors.record(error))?)
    }
}

async fn end_loan_later(replaced: Weak<List>) {
    sleep(MAX_LOAN_TIME).await;
    if let Some(list) = replaced.upgrade() {
        list.loan.get().inspect(|loan| loan.end());
    }
}
