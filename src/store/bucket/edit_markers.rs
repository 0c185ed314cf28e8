//! Keeps an edit from bringing back a deleted list, on providers that let it.
//!
//! A write with `If-Match` must fail if the object is gone, but MinIO (as of January 2025) creates
//! it. There, an edit first leaves a marker, `NAME.wordlist=edit-NUMBER`, then checks that the list
//! exists, writes it, and removes the marker. So any edit that a deletion has overtaken is either
//! finished or marked, and the deletion waits for it and deletes the list again.

use std::time::Duration;

use object_store::{Error, ObjectStoreExt, PutPayload, path::Path};
use tokio::time::{Instant, sleep};

use super::{Bucket, conditions::TagForm};
use crate::{
    name::ListName,
    store::object::{Cause, ETag},
};

/// A marker that lasts this long was left by a replica that has died.
const MARKER_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

impl Bucket {
    /// Returns the marker's key. The marker is written with an `If-Match` that cannot hold, so a
    /// provider that needs no marker refuses it.
    pub(super) async fn mark_edit(
        &self,
        name: &ListName,
        id: &str,
        form: TagForm,
    ) -> Result<Option<Path>, Cause> {
        let marker = self.key_beside(name, id)?;
        let never = form.if_match(&ETag::impossible());
        match self.objects.put_opts(&marker, PutPayload::new(), never.into()).await {
            Err(Error::Precondition { .. }) => Ok(None),
            written => Ok(written.map(|_| Some(marker))?),
        }
    }

    /// Whether this provider is one of those that need markers.
    pub(super) async fn lets_edits_revive(&self, name: &ListName) -> Result<bool, Cause> {
        let id = format!("edit-{}", fastrand::u64(..));
        let Some(marker) = self.mark_edit(name, &id, TagForm::Quoted).await? else {
            return Ok(false);
        };
        self.objects.delete(&marker).await?;
        Ok(true)
    }

    /// Waits for the edits of a list that are now under way.
    pub(super) async fn wait_for_edits(&self, name: &ListName) -> Result<(), Cause> {
        let deadline = Instant::now() + MARKER_TIMEOUT;
        for marker in self.first_page(self.key_beside(name, "")?.as_ref()).await? {
            while !matches!(self.objects.head(&marker.location).await, Err(Error::NotFound { .. }))
            {
                if Instant::now() >= deadline {
                    self.objects.delete(&marker.location).await?;
                    break;
                }
                sleep(POLL_INTERVAL).await;
            }
        }
        Ok(())
    }
}
