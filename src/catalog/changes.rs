//! Registers and deletes lists. Each change updates the store and then the catalog in a task of
//! its own, so that a cancelled call cannot leave one updated without the other.

use std::sync::Arc;

use super::{Catalog, Entry, List, name_locks::NameGuard, store_sync::Memory};
use crate::{
    audit::ChangeLog,
    engine::word::WordSet,
    error::Error,
    limits::{self, at_most},
    memory::Budget,
    name::{ListName, split_version},
    store::{ConditionalChange, ETag, EncodedList, Precondition, Refusal, format},
};

impl Catalog {
    /// Adds a list that is not stored and cannot be changed. It hides a stored one of its name.
    pub async fn add_read_only(&self, name: ListName, words: WordSet) -> Result<Arc<List>, Error> {
        let _guard = self.locks.lock(&name).await;
        self.check_writable(&name)?;
        if self.entries.contains_key(&name) {
            tracing::warn!(list = %name, "a read-only list hides the stored list of this name");
        }
        // These lists come after the stored ones, which may have filled the budget since.
        let list = self.index(&name, words, None, self.budget.as_if_empty()).await?;
        self.set(&name, Entry::ready(&list, None));
        Ok(list)
    }

    /// Makes the checks on a registration that are possible before its words arrive.
    pub fn check_writable(&self, name: &ListName) -> Result<(), Error> {
        match self.entry(name) {
            Some(Entry { etag: None, .. }) => Err(Error::ListReadOnly(name.clone())),
            Some(_) => Ok(()),
            None => Ok(at_most(limits::LISTS, "lists", self.entries.len() + 1)?),
        }
    }

    /// The store is asked in a task of its own, so that a short deadline does not waste its trial.
    pub(super) async fn check_store_supports(
        self: &Arc<Self>,
        name: &ListName,
        change: ConditionalChange,
    ) -> Result<(), Error> {
        let (catalog, name) = (self.clone(), name.clone());
        let asking = async move { catalog.counted(catalog.store.supports(&name, change).await) };
        tokio::spawn(asking).await??.then_some(()).ok_or(Error::UnsafeChange(change))
    }

    /// Stores an upload.
    pub async fn register(
        self: &Arc<Self>,
        name: ListName,
        words: WordSet,
        replace: bool,
    ) -> Result<Arc<List>, Error> {
        let replaced = self.current(&name);
        self.register_from(replaced, ChangeLog::current(), name, words, replace).await
    }

    /// Stores a list whose words may be mostly those of `similar`.
    pub(super) async fn register_from(
        self: &Arc<Self>,
        similar: Option<Arc<List>>,
        log: ChangeLog,
        name: ListName,
        words: WordSet,
        replace: bool,
    ) -> Result<Arc<List>, Error> {
        if !replace {
            self.refresh(&name).await?;
            if let Some(same) = self.already_holds(&name, &words.version())? {
                return Ok(same);
            }
            self.check_store_supports(&name, ConditionalChange::Create).await?;
        }
        let budget = self.budget_to_replace(&name);
        let (list, encoded) = self.prepare(&name, words, similar, budget).await?;
        let precondition = if replace { Precondition::None } else { Precondition::Absent };
        let (guard, catalog, new) = (self.locks.lock(&name).await, self.clone(), list.clone());
        let commit = async move {
            let committed = catalog.commit(&guard, &new, encoded, precondition).await?;
            Ok::<_, Error>(committed.inspect(|()| log.record(&new.name, Some(&new.version))))
        };
        if tokio::spawn(commit).await??.is_ok() {
            return Ok(list);
        }
        // Another upload won the race.
        self.refresh(&name).await?;
        self.already_holds(&name, &list.version)?.ok_or_else(|| contested(&name))
    }

    /// Indexes and encodes a list. Indexing comes first, so that no list is stored unless it fits.
    pub(super) async fn prepare(
        &self,
        name: &ListName,
        words: WordSet,
        similar: Option<Arc<List>>,
        budget: Arc<Budget>,
    ) -> Result<(Arc<List>, EncodedList), Error> {
        let list = self.index(name, words, similar, budget.clone()).await?;
        self.on_indexers(move |_, _| {
            let encoded = format::encode(list.index.words(), &budget)?;
            Ok((list, encoded))
        })
        .await
    }

    /// Stores a list and then serves it. It does neither if `precondition` fails. The caller must be
    /// a task that no call can cancel.
    pub(super) async fn commit(
        &self,
        _name_is_locked: &NameGuard,
        list: &Arc<List>,
        encoded: EncodedList,
        precondition: Precondition,
    ) -> Result<Result<(), Refusal>, Error> {
        self.check_writable(&list.name)?;
        let written = self.counted(self.store.write(&list.name, encoded, precondition).await)?;
        Ok(written.map(|etag| self.set(&list.name, Entry::ready(list, Some(etag)))))
    }

    /// Returns the name's list if it has this version, and an error if it has another.
    fn already_holds(&self, name: &ListName, version: &str) -> Result<Option<Arc<List>>, Error> {
        match self.entry(name).map(|entry| entry.list).transpose()? {
            Some(list) if *list.version != *version => {
                Err(Error::ListExists { name: name.clone(), version: list.version.to_string() })
            }
            same => Ok(same),
        }
    }

    pub async fn delete(self: &Arc<Self>, reference: String) -> Result<(), Error> {
        let name = ListName::parse(split_version(&reference).0)?;
        let (guard, catalog) = (self.locks.lock(&name).await, self.clone());
        let log = ChangeLog::current();
        let commit = async move {
            let _guard = guard;
            if let Some(Entry { etag: None, .. }) = catalog.entry(&name) {
                return Err(Error::ListReadOnly(name));
            }
            // The list is loaded only to check a version, so that a damaged one can be deleted.
            let mut only = None;
            if split_version(&reference).1.is_some() {
                only = catalog.tag_of_version(&name, &reference).await?;
                catalog.check_store_supports(&name, ConditionalChange::Delete).await?;
            } else if catalog.counted(catalog.store.head(&name).await)?.is_none() {
                catalog.set(&name, None);
                return Err(Error::ListNotFound(name));
            }
            if !catalog.counted(catalog.store.delete(&name, only).await)? {
                // Another replica has just changed it, and probably to another version.
                catalog.tag_of_version(&name, &reference).await?;
                return Err(contested(&name));
            }
            let deleted = catalog.current(&name);
            log.record(&name, deleted.as_ref().map(|list| &*list.version));
            catalog.set(&name, None);
            Ok(())
        };
        tokio::spawn(commit).await?
    }

    /// Loads a list, checks that it has the version in `reference`, and returns its tag in the store.
    async fn tag_of_version(
        &self,
        name: &ListName,
        reference: &str,
    ) -> Result<Option<ETag>, Error> {
        self.load(name, Memory::WithinBudget).await?;
        self.loaded(reference)?;
        Ok(self.entry(name).and_then(|entry| entry.etag))
    }
}

fn contested(name: &ListName) -> Error {
    Error::Overloaded(format!("changes to list \"{name}\" at one time"))
}
