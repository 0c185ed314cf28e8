//! Keeps the catalog in step with a store that other replicas change too.

use std::{sync::Arc, time::Duration};

use tokio::{
    task::JoinSet,
    time::{Instant, MissedTickBehavior, interval},
};

use super::{Catalog, Entry};
use crate::{
    error::Error,
    name::ListName,
    store::{Stamp, format::Stored},
};

/// Leaves a second of the promised two for loading what has changed.
const POLL: Duration = Duration::from_secs(1);
/// Loading a list that does not fit cools all the others, so unless memory has been freed, it is
/// not tried again for this long.
const CROWDED_PAUSE: Duration = Duration::from_secs(60);

impl Catalog {
    /// Loads every stored list.
    pub async fn catch_up(self: &Arc<Self>) -> Result<(), Error> {
        let mut refreshes = JoinSet::new();
        self.refresh_changed(&mut refreshes).await?;
        refreshes.join_all().await;
        Ok(())
    }

    /// Polls the store, and resumes warming when memory allows, until it is dropped.
    pub async fn follow(self: Arc<Self>) {
        let (mut ticks, mut refreshes) = (interval(POLL), JoinSet::new());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut was_reachable, mut was_needed) = (true, 0);
        loop {
            ticks.tick().await;
            while refreshes.try_join_next().is_some() {}
            let polled = self.refresh_changed(&mut refreshes).await;
            match &polled {
                Err(error) if was_reachable => {
                    tracing::error!(%error, "loaded lists keep answering")
                }
                Ok(()) if !was_reachable => tracing::info!("the store is back"),
                _ => {}
            }
            was_reachable = polled.is_ok();

            // While an upload grows, it would only take the memory back.
            let needed = self.budget.usage().needed;
            if std::mem::replace(&mut was_needed, needed) == needed {
                self.warmer.resume();
            }
        }
    }

    /// A listing may be stale by the time it arrives, so it only says which names to look at.
    async fn refresh_changed(self: &Arc<Self>, refreshes: &mut JoinSet<()>) -> Result<(), Error> {
        let mut stored = self.store.stamps().await.map_err(|error| self.store_failed(error))?;
        let is_changed = |name: &ListName, held: &Option<Stamp>, stored: Option<Stamp>| {
            (held.is_some() && *held != stored).then(|| name.clone())
        };
        let entries = self.entries.iter();
        let mut changed: Vec<_> = entries
            .filter_map(|entry| is_changed(entry.key(), &entry.stamp, stored.remove(entry.key())))
            .collect();
        changed.extend(stored.into_keys());
        for name in changed.into_iter().filter(|name| !self.turns.is_taken(name)) {
            let catalog = self.clone();
            refreshes.spawn(async move {
                if let Err(error) = catalog.refresh(&name, || false).await {
                    tracing::warn!(list = %name, %error, "could not load a stored list yet");
                }
            });
        }
        Ok(())
    }

    /// Brings one name up to date, unless `is_enough` holds by its turn. Callers that wait
    /// together share one look in the store.
    pub(super) async fn refresh(
        self: &Arc<Self>,
        name: &ListName,
        is_enough: impl Fn() -> bool,
    ) -> Result<(), Error> {
        let asked = Instant::now();
        let mut turn = self.turns.take(name).await;
        match &*turn.last_look {
            _ if is_enough() => return Ok(()),
            Some((as_of, outcome)) if *as_of > asked => return outcome.clone(),
            _ => {}
        }
        let (catalog, name) = (self.clone(), name.clone());
        let look = async move {
            let began = Instant::now();
            let outcome = catalog.load(&name).await;
            // What it found is only as new as its start, but a failure speaks for all who waited.
            *turn.last_look =
                Some((if outcome.is_ok() { began } else { Instant::now() }, outcome.clone()));
            drop(turn);
            outcome
        };
        tokio::spawn(look).await?
    }

    /// The caller has the name's turn. Only a store failure is an error here: a list that is
    /// damaged or does not fit becomes an entry that says so.
    pub(super) async fn load(&self, name: &ListName) -> Result<(), Error> {
        let held = self.entry(name);
        if let Some(Entry { stamp: None, .. }) = held {
            return Ok(());
        }
        let Some(meta) = self.store.head(name).await.map_err(|error| self.store_failed(error))?
        else {
            self.set(name, None);
            return Ok(());
        };
        let mut stamp = Stamp::from(&meta);
        let is_no_better = |(at, needed): (Instant, _)| {
            at.elapsed() < CROWDED_PAUSE && self.budget.usage().needed >= needed
        };
        let is_settled = |entry: &Entry| entry.crowded_out.is_none_or(is_no_better);
        if held.is_some_and(|entry| entry.stamp.as_ref() == Some(&stamp) && is_settled(&entry)) {
            return Ok(());
        }

        let _load = self.loads.acquire().await;
        let list = async {
            let Some((read, object)) = self.store.read(name, meta.size, &self.budget).await? else {
                return Ok(None);
            };
            stamp = read;
            let damaged = {
                let name = name.clone();
                |damage| Error::ListDamaged { name, damage }
            };
            let words = self.on_indexers(move |budget, _| {
                Ok(Stored::check(object.as_ref()).map_err(damaged)?.words(budget)?)
            });
            self.index(name, words.await?).await.map(Some)
        };
        let list = match list.await {
            Err(Error::StoreUnavailable(error)) => return Err(self.store_failed(error)),
            other => other.inspect_err(
                |error| tracing::error!(list = %name, %error, "cannot load a stored list"),
            ),
        };
        let did_not_fit = matches!(list, Err(Error::OutOfMemory(_)));
        let crowded_out = did_not_fit.then(|| (Instant::now(), self.budget.usage().needed));
        self.set(
            name,
            list.transpose().map(|list| Entry { list, stamp: Some(stamp), crowded_out }),
        );
        Ok(())
    }
}
