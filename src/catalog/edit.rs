//! Edits a list: reads its current version, builds the next, and stores that by compare-and-swap.

use std::{sync::Arc, time::Duration};

use foldhash::HashSet;
use tokio::time::{Instant, sleep};

use super::{Catalog, List, store_sync::Memory};
use crate::{
    engine::word::{Collector, WordSet, normalize},
    error::Error,
    memory::Budget,
    name::{ListName, split_version},
    store::Precondition,
};

/// After each lost race, an edit waits for a random part of this.
const MAX_BACKOFF: Duration = Duration::from_millis(50);
/// The time kept before a deadline to tell the client of a conflict.
const REPLY_TIME: Duration = Duration::from_millis(200);
/// An edit stops retrying after this long, even if its call has no deadline.
const MAX_RETRY_TIME: Duration = Duration::from_secs(600);

/// Changes to a list's words, as a client sent them. They apply in the order of the fields.
pub struct Edit {
    pub remove: Vec<String>,
    pub max_rarity: Option<u32>,
    pub add: Vec<String>,
    /// One for each word in `add`, or none, in which case listed words keep theirs.
    pub rarities: Vec<u32>,
}

/// The list that an edit gave, and how many words it gained and lost.
pub struct Edited {
    pub list: Arc<List>,
    pub added: usize,
    pub removed: usize,
}

impl Catalog {
    /// Edits `name` or `name@version` in place. If another replica changes the list meanwhile, the
    /// edit starts again from that version, for as long as another try fits before `deadline`.
    pub async fn edit(
        self: &Arc<Self>,
        reference: &str,
        edit: Arc<Edit>,
        deadline: Instant,
    ) -> Result<Edited, Error> {
        let name = ListName::parse(split_version(reference).0)?;
        let deadline = deadline.min(Instant::now() + MAX_RETRY_TIME);
        loop {
            let began = Instant::now();
            let guard = self.locks.lock(&name).await;
            self.load(&name, Memory::WithinBudget).await?;
            let old = self.loaded(reference)?;
            let etag = self.entry(&name).and_then(|entry| entry.etag);
            let etag = etag.ok_or_else(|| Error::ListReadOnly(name.clone()))?;
            let (words, added, removed) = self.edited_words(old.clone(), edit.clone()).await?;
            if words.digest() == old.index.words().digest() {
                return Ok(Edited { list: old, added, removed });
            }
            let (list, encoded) = self.prepare(&name, words).await?;
            if self.commit(guard, list.clone(), encoded, Precondition::Matches(etag)).await? {
                return Ok(Edited { list, added, removed });
            }
            drop((old, list));
            // The next try also loads the version that won, so it may take twice as long.
            if Instant::now() + 2 * began.elapsed() + MAX_BACKOFF + REPLY_TIME >= deadline {
                return Err(Error::EditConflict(name));
            }
            sleep(MAX_BACKOFF.mul_f32(fastrand::f32())).await;
        }
    }

    /// Registers an edited copy of a list.
    pub async fn edit_copy(
        self: &Arc<Self>,
        reference: &str,
        edit: Arc<Edit>,
        save_as: ListName,
        replace: bool,
    ) -> Result<Edited, Error> {
        self.check_writable(&save_as)?;
        // The copy must have every change that was acknowledged, on whichever replica.
        self.refresh(&ListName::parse(split_version(reference).0)?).await?;
        let (words, added, removed) = self.edited_words(self.loaded(reference)?, edit).await?;
        Ok(Edited { list: self.register(save_as, words, replace).await?, added, removed })
    }

    async fn edited_words(
        &self,
        list: Arc<List>,
        edit: Arc<Edit>,
    ) -> Result<(WordSet, usize, usize), Error> {
        self.on_indexers(move |budget, _| edit.apply(&list, budget)).await
    }
}

impl Edit {
    /// Returns the new words, with the numbers added and removed. They are collected as an
    /// upload's are, so they get the same checks, limits and version.
    fn apply(&self, list: &List, budget: &Arc<Budget>) -> Result<(WordSet, usize, usize), Error> {
        let (old, mut buffer) = (list.index.words(), String::new());
        let mut find = |raw: &String| {
            list.index.lexicon.find(normalize(raw, old.rules(), &mut buffer).ok()?.as_bytes())
        };
        let to_remove: HashSet<_> = self.remove.iter().filter_map(&mut find).collect();
        let stays = |id| {
            !to_remove.contains(&id) && self.max_rarity.is_none_or(|max| old.rarity(id) <= max)
        };

        // The added words go first, so that an error gives a bad word's position in `add`.
        let (mut collector, mut added_again) =
            (Collector::new(old.rules().clone(), budget)?, HashSet::default());
        for (at, word) in self.add.iter().enumerate() {
            let listed = find(word);
            let own_rarity = listed.filter(|&id| stays(id)).map_or(0, |id| old.rarity(id));
            collector.add(word, self.rarities.get(at).copied().unwrap_or(own_rarity))?;
            added_again.extend(listed);
        }
        let mut kept = added_again.len();
        for id in old.ids().filter(|&id| stays(id) && !added_again.contains(&id)) {
            collector.add(old.word(id), old.rarity(id))?;
            kept += 1;
        }
        let (words, _) = collector.finish()?;
        let (added, removed) = (words.len().saturating_sub(kept), old.len() - kept);
        Ok((words, added, removed))
    }
}
