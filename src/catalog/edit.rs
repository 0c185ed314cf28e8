//! Stores a group of edits: reads the list's current version, builds the next, and writes that by
//! compare-and-swap.

use std::{borrow::Borrow, iter::zip, mem, sync::Arc, time::Duration};

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::{
    Catalog, List, claim::Claim, edit_queue::Pending, name_locks::NameGuard, store_sync::Memory,
};
use crate::{
    audit::ChangeLog,
    engine::word::{Draft, Edit, Effect, WordSet},
    error::Error,
    memory::Budget,
    name::{ListName, split_version},
    store::{ConditionalChange, ETag, Precondition, Refusal},
};

/// After each lost race, and between looks at a claim, a group waits for a random part of this.
const MAX_BACKOFF: Duration = Duration::from_millis(50);
/// The time kept before a deadline to tell the client of a conflict.
const REPLY_TIME: Duration = Duration::from_millis(200);

/// What an edit did, and the list that holds it.
pub struct Edited {
    pub list: Arc<List>,
    pub effect: Effect,
}

/// What each edit of a group did to one version, or why it was refused.
struct Applied {
    previous_version: Arc<str>,
    effects: Vec<Result<Effect, Error>>,
}

/// How one try to store a group ended.
enum Attempt {
    /// Every edit has its reply, or every caller has left.
    Done,
    /// Another replica changed the list first.
    Lost,
    /// The write of this version was refused, but only after a reply was lost, so it may have
    /// taken effect.
    Unconfirmed(Applied, Arc<str>),
}

impl Catalog {
    /// Replies to every edit of a group.
    pub(super) async fn store_group(self: Arc<Self>, name: ListName, group: Vec<Pending>) {
        let mut groups = vec![group];
        while let Some(mut group) = groups.pop() {
            match self.race(&name, &mut group).await {
                Ok(()) => {}
                // An edit that does not fit must not fail the others, so each half is tried alone.
                Err(Error::OutOfMemory(_)) if group.len() > 1 => {
                    groups.extend([group.split_off(group.len() / 2), group]);
                }
                Err(error) => {
                    group.into_iter().for_each(|it| _ = it.reply.send(Err(error.clone())))
                }
            }
        }
    }

    /// If another replica changes the list meanwhile, the group starts again from that version. An
    /// edit leaves the group when it has its reply. An error is for all that are left.
    async fn race(
        self: &Arc<Self>,
        name: &ListName,
        group: &mut Vec<Pending>,
    ) -> Result<(), Error> {
        let (mut claim, mut unconfirmed) = (Claim::new(self, name), None::<(Applied, Arc<str>)>);
        loop {
            let (began, guard) = (Instant::now(), self.locks.lock(name).await);
            self.load(name, Memory::WithinBudget).await?;
            let old = self.loaded(name.borrow())?;
            if let Some((applied, written)) = unconfirmed.take()
                && (old.version == written || self.holds_already(&old, edits_of(group)).await?)
            {
                applied.log(group, &old);
                claim.release().await;
                applied.reply(group, &old);
                return Ok(());
            }
            group.retain(|pending| !pending.reply.is_closed());
            refuse(group, |pending| self.loaded(&pending.reference).err());
            let Some(deadline) = group.iter().map(|it| it.deadline).min() else { return Ok(()) };
            let etag = self.entry(name).and_then(|entry| entry.etag);
            let etag = etag.ok_or_else(|| Error::ListReadOnly(name.clone()))?;
            self.check_store_supports(name, ConditionalChange::Update).await?;

            if claim.try_go_next(&old, deadline).await? {
                match self.attempt(group, (old, etag), guard, &mut claim).await? {
                    Attempt::Done => return Ok(()),
                    Attempt::Unconfirmed(applied, version) => {
                        unconfirmed = Some((applied, version))
                    }
                    Attempt::Lost => {
                        // The next try also loads the version that won, so it may take twice as long.
                        let end = Instant::now() + 2 * began.elapsed() + MAX_BACKOFF + REPLY_TIME;
                        let conflict = || Error::EditConflict(name.clone());
                        refuse(group, |pending| (pending.deadline <= end).then(conflict));
                        if group.is_empty() {
                            return Ok(());
                        }
                        claim.take().await;
                    }
                }
            } else {
                drop((guard, old));
            }
            sleep(MAX_BACKOFF.mul_f32(fastrand::f32())).await;
        }
    }

    /// Applies the group to `old`, and stores the result if the stored object still has `etag`.
    async fn attempt(
        self: &Arc<Self>,
        group: &mut Vec<Pending>,
        (old, etag): (Arc<List>, ETag),
        guard: NameGuard,
        claim: &mut Claim,
    ) -> Result<Attempt, Error> {
        let (edits, budget) = (edits_of(group), self.budget_to_replace(&old.name));
        let building = async {
            let (applied, words) = self.apply(&old, edits, budget.clone()).await?;
            let Some(words) = words else { return Ok((applied, None)) };
            let prepared = self.prepare(&old.name, words, Some(old.clone()), budget).await?;
            Ok::<_, Error>((applied, Some(prepared)))
        };
        // To start again whenever one caller leaves would let a backlog of deadlines starve them all.
        let all_cancelled = join_all(group.iter_mut().map(|it| it.reply.closed()));
        let (applied, prepared) = tokio::select! {
            built = building => built?,
            _ = all_cancelled => return Ok(Attempt::Done),
        };
        let mut list = old;
        if let Some((new, encoded)) = prepared {
            let precondition = Precondition::Matches(etag);
            match self.commit(&guard, &new, encoded, precondition).await? {
                Ok(()) => list = new,
                Err(Refusal::Certain) => return Ok(Attempt::Lost),
                Err(Refusal::AfterLostReply) => {
                    return Ok(Attempt::Unconfirmed(applied, new.version.clone()));
                }
            }
        }
        applied.log(group, &list);
        drop(guard);
        claim.release().await;
        applied.reply(group, &list);
        Ok(Attempt::Done)
    }

    /// Registers an edited copy of a list.
    pub async fn edit_copy(
        self: &Arc<Self>,
        reference: &str,
        edit: Edit,
        save_as: ListName,
        replace: bool,
    ) -> Result<Edited, Error> {
        self.check_writable(&save_as)?;
        // The copy must have every change that was acknowledged, on whichever replica.
        self.refresh(&ListName::parse(split_version(reference).0)?).await?;
        let (source, budget) = (self.loaded(reference)?, self.budget_to_replace(&save_as));
        let edited = source.clone();
        let (effect, words) = self
            .on_indexers(move |_, _| {
                let mut draft = Draft::new(edited.index.words(), &budget);
                Ok((draft.apply(&edit)?, draft.finish()?))
            })
            .await?;
        let log = ChangeLog::current().of_edit(&source.version, &effect);
        let list = self.register_from(Some(source), log, save_as, words, replace).await?;
        Ok(Edited { list, effect })
    }

    /// Whether the edits would change nothing in `list`.
    async fn holds_already(&self, list: &Arc<List>, edits: Vec<Arc<Edit>>) -> Result<bool, Error> {
        let (_, new_words) = self.apply(list, edits, self.budget_to_replace(&list.name)).await?;
        Ok(new_words.is_none())
    }

    /// Applies edits in turn. It also returns the new words, unless they are those of `old`.
    async fn apply(
        &self,
        old: &Arc<List>,
        edits: Vec<Arc<Edit>>,
        budget: Arc<Budget>,
    ) -> Result<(Applied, Option<WordSet>), Error> {
        let old = old.clone();
        self.on_indexers(move |_, cancel| {
            let (mut draft, mut effects) = (Draft::new(old.index.words(), &budget), Vec::new());
            for edit in edits {
                cancel.check()?;
                match draft.apply(&edit).map_err(Error::from) {
                    // The edits before it may be holding the memory.
                    Err(error @ Error::OutOfMemory(_)) => return Err(error),
                    effect => effects.push(effect),
                }
            }
            let words = draft.is_changed().then(|| draft.finish()).transpose()?;
            let words = words.filter(|words| words.digest() != old.index.words().digest());
            Ok((Applied { previous_version: old.version.clone(), effects }, words))
        })
        .await
    }
}

impl Applied {
    /// Gives each edit that changed anything a line in the log.
    fn log(&self, group: &[Pending], list: &List) {
        for (pending, effect) in zip(group, &self.effects) {
            if let Some(effect) = effect.as_ref().ok().filter(|it| it.change_count > 0) {
                let log = pending.log.of_edit(&self.previous_version, effect);
                log.record(&list.name, Some(&list.version));
            }
        }
    }

    fn reply(self, group: &mut Vec<Pending>, list: &Arc<List>) {
        for (pending, effect) in zip(group.drain(..), self.effects) {
            _ = pending.reply.send(effect.map(|effect| Edited { list: list.clone(), effect }));
        }
    }
}

fn edits_of(group: &[Pending]) -> Vec<Arc<Edit>> {
    group.iter().map(|pending| pending.edit.clone()).collect()
}

/// Replies to each edit for which there is an error, and takes it out of the group.
fn refuse(group: &mut Vec<Pending>, error_for: impl Fn(&Pending) -> Option<Error>) {
    for pending in mem::take(group) {
        match error_for(&pending) {
            Some(error) => _ = pending.reply.send(Err(error)),
            None => group.push(pending),
        }
    }
}
