//! Edits a list: reads its current version, builds the next, and stores that by compare-and-swap.

use std::{borrow::Borrow, sync::Arc, time::Duration};

use foldhash::HashSet;
use tokio::time::{Instant, sleep};

use super::{Catalog, List, claim::Claim, store_sync::Memory};
use crate::{
    audit::ChangeLog,
    engine::word::{Collector, WordSet, normalize},
    error::Error,
    memory::Budget,
    name::{ListName, split_version},
    scheduler::work::CancelFlag,
    store::{ConditionalChange, Precondition, Refusal},
};

/// After each lost race, and between looks at a claim, an edit waits for a random part of this.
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
        let (mut claim, deadline) =
            (Claim::new(self, &name), deadline.min(Instant::now() + MAX_RETRY_TIME));
        let edited = self.race(&name, reference, edit, deadline, &mut claim).await;
        claim.release().await;
        edited
    }

    async fn race(
        self: &Arc<Self>,
        name: &ListName,
        reference: &str,
        edit: Arc<Edit>,
        deadline: Instant,
        claim: &mut Claim,
    ) -> Result<Edited, Error> {
        // The words added and removed by a try that may have taken effect, although it was refused.
        let mut unconfirmed = None;
        loop {
            let (began, guard) = (Instant::now(), self.locks.lock(name).await);
            self.load(name, Memory::WithinBudget).await?;
            if let Some((added, removed)) = unconfirmed.take() {
                let list = self.loaded(name.borrow())?;
                let (words, ..) = self.edited_words(list.clone(), edit.clone()).await?;
                if words.digest() == list.index.words().digest() {
                    ChangeLog::current().record(name, Some(&list.version));
                    return Ok(Edited { list, added, removed });
                }
            }
            let old = self.loaded(reference)?;
            let etag = self.entry(name).and_then(|entry| entry.etag);
            let etag = etag.ok_or_else(|| Error::ListReadOnly(name.clone()))?;
            self.check_store_supports(name, ConditionalChange::Update).await?;
            if !claim.try_go_next(&old, deadline).await? {
                drop((guard, old));
            } else {
                let (words, added, removed) = self.edited_words(old.clone(), edit.clone()).await?;
                if words.digest() == old.index.words().digest() {
                    return Ok(Edited { list: old, added, removed });
                }
                let (list, encoded) = self.prepare(name, words).await?;
                // The next try also loads the version that won, so it may take twice as long.
                let is_last =
                    || Instant::now() + 2 * began.elapsed() + MAX_BACKOFF + REPLY_TIME >= deadline;
                match self.commit(guard, list.clone(), encoded, Precondition::Matches(etag)).await?
                {
                    Ok(()) => return Ok(Edited { list, added, removed }),
                    Err(Refusal::AfterLostReply) => unconfirmed = Some((added, removed)),
                    Err(Refusal::Certain) if is_last() => {
                        return Err(Error::EditConflict(name.clone()));
                    }
                    Err(Refusal::Certain) => claim.take().await,
                }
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
        self.on_indexers(move |budget, cancel| edit.apply(&list, budget, cancel)).await
    }
}

impl Edit {
    /// Returns the new words, with the numbers added and removed. They are collected as an
    /// upload's are, so they get the same checks, limits and version.
    fn apply(
        &self,
        list: &List,
        budget: &Arc<Budget>,
        cancel: &CancelFlag,
    ) -> Result<(WordSet, usize, usize), Error> {
        let (old, mut buffer) = (list.index.words(), String::new());
        let mut find = |raw: &String| {
            list.index.lexicon.find(normalize(raw, old.rules(), &mut buffer).ok()?.as_bytes())
        };
        let to_remove: HashSet<_> = self
            .remove
            .iter()
            .take_while(|_| cancel.check().is_ok())
            .filter_map(&mut find)
            .collect();
        let stays = |id| {
            !to_remove.contains(&id) && self.max_rarity.is_none_or(|max| old.rarity(id) <= max)
        };

        // The added words go first, so that an error gives a bad word's position in `add`.
        let (mut collector, mut added_again) =
            (Collector::new(old.rules().clone(), budget)?, HashSet::default());
        for (at, word) in self.add.iter().enumerate() {
            cancel.check()?;
            let listed = find(word);
            let own_rarity = listed.filter(|&id| stays(id)).map_or(0, |id| old.rarity(id));
            collector.add(word, self.rarities.get(at).copied().unwrap_or(own_rarity))?;
            added_again.extend(listed);
        }
        let mut kept = added_again.len();
        for id in old.ids().filter(|&id| stays(id) && !added_again.contains(&id)) {
            cancel.check()?;
            collector.add(old.word(id), old.rarity(id))?;
            kept += 1;
        }
        let (words, _) = collector.finish()?;
        let (added, removed) = (words.len().saturating_sub(kept), old.len() - kept);
        Ok((words, added, removed))
    }
}
