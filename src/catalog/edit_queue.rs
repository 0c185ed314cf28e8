//! Group commit: the edits that arrive while one version of a list is being made wait for the next,
//! which takes them all.

use std::{mem, sync::Arc, time::Duration};

use dashmap::{DashMap, Entry};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};

use super::{Catalog, edit::Edited};
use crate::{
    audit::ChangeLog,
    engine::word::Edit,
    error::Error,
    limits,
    name::{ListName, split_version},
};

/// An edit stops retrying after this long, even if its call has no deadline.
const MAX_RETRY_TIME: Duration = Duration::from_secs(600);
/// After a group of several, the next waits a quarter of the time that it took, and at most this.
/// Callers who edit again at once then join one group, and not every other one.
const MAX_COMMIT_DELAY: Duration = Duration::from_millis(20);
/// A group names no more words than one edit may, which bounds its working memory.
const MAX_GROUP_WORDS: usize = 3 * limits::REQUEST_ITEMS;

/// An edit whose caller waits for its result.
pub(super) struct Pending {
    /// `name` or `name@version`.
    pub reference: String,
    pub edit: Arc<Edit>,
    pub deadline: Instant,
    pub log: ChangeLog,
    /// It is closed if the call has been cancelled.
    pub reply: oneshot::Sender<Result<Edited, Error>>,
}

impl Pending {
    /// An edit that demands a version goes alone. The versions between a group's edits are never
    /// made, and its caller may count on the next version holding no other change.
    fn can_share(&self) -> bool {
        split_version(&self.reference).1.is_none()
    }
}

/// The edits that wait, by list. A name is here for as long as a task is storing its edits.
pub(super) type EditQueues = DashMap<ListName, Vec<Pending>>;

impl Catalog {
    /// Edits `name` or `name@version` in place, and returns once the result is durable.
    pub async fn edit(
        self: &Arc<Self>,
        reference: &str,
        edit: Edit,
        deadline: Instant,
    ) -> Result<Edited, Error> {
        let (name, (reply, replied)) =
            (ListName::parse(split_version(reference).0)?, oneshot::channel());
        let pending = Pending {
            reference: reference.to_owned(),
            edit: edit.into(),
            deadline: deadline.min(Instant::now() + MAX_RETRY_TIME),
            log: ChangeLog::current(),
            reply,
        };
        match self.edit_queues.entry(name.clone()) {
            Entry::Occupied(mut queue) => {
                // No call counts the memory of a cancelled edit any more.
                queue.get_mut().retain(|other| !other.reply.is_closed());
                queue.get_mut().push(pending);
            }
            Entry::Vacant(queue) => {
                queue.insert(vec![pending]);
                tokio::spawn(self.clone().store_queued_edits(name));
            }
        }
        replied.await.unwrap_or(Err(Error::Internal))
    }

    async fn store_queued_edits(self: Arc<Self>, name: ListName) {
        while let Some(group) = self.take_group(&name) {
            let (began, is_crowd) = (Instant::now(), group.len() > 1);
            // In a task of its own, a panic fails only this group.
            _ = tokio::spawn(self.clone().store_group(name.clone(), group)).await;
            if is_crowd {
                sleep(MAX_COMMIT_DELAY.min(began.elapsed() / 4)).await;
            }
        }
    }

    /// Takes the first edit that waits, and the others that can share its version. If none waits, it
    /// removes the queue.
    fn take_group(&self, name: &ListName) -> Option<Vec<Pending>> {
        let Entry::Occupied(mut queue) = self.edit_queues.entry(name.clone()) else { return None };
        let (mut group, mut words) = (Vec::new(), 0);
        for pending in mem::take(queue.get_mut()) {
            let can_follow = group.first().is_some_and(Pending::can_share)
                && pending.can_share()
                && words + pending.edit.len() <= MAX_GROUP_WORDS;
            if group.is_empty() || can_follow {
                words += pending.edit.len();
                group.push(pending);
            } else {
                queue.get_mut().push(pending);
            }
        }
        if group.is_empty() {
            queue.remove();
            return None;
        }
        Some(group)
    }
}
