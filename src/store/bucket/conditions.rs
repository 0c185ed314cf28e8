//! Finds out which conditions a provider honors, by trying each on an object of no importance.

use object_store::Error::{
    AlreadyExists, NotFound, NotImplemented, PermissionDenied, Precondition,
};
use object_store::{ObjectStoreExt, PutMode, UpdateVersion, path::Path};

use super::{Bucket, http::DELETE_IF_MATCH};
use crate::{
    name::ListName,
    store::object::{Cause, ConditionalChange, ETag},
};

/// How a provider wants the tag in `If-Match` to be written.
#[derive(Clone, Copy)]
pub enum TagForm {
    /// As HTTP says.
    Quoted,
    /// As some versions of Ceph compare it.
    Bare,
}

impl TagForm {
    fn write(self, ETag(tag): &ETag) -> String {
        match self {
            Self::Quoted => format!("\"{tag}\""),
            Self::Bare => tag.clone(),
        }
    }

    pub fn if_match(self, tag: &ETag) -> PutMode {
        PutMode::Update(UpdateVersion { e_tag: Some(self.write(tag)), version: None })
    }
}

impl Bucket {
    /// A store in memory belongs to one server, which makes one change to a list at a time.
    pub async fn supports(
        &self,
        name: &ListName,
        change: ConditionalChange,
    ) -> Result<bool, Cause> {
        Ok(self.s3.is_none() || self.trial(name, change).await?.is_some())
    }

    /// The form of tag with which the provider honors `change`. It is an error if there is none.
    pub(super) async fn tag_form(
        &self,
        name: &ListName,
        change: ConditionalChange,
    ) -> Result<TagForm, Cause> {
        Ok(self.trial(name, change).await?.ok_or("the bucket does not honor If-Match")?)
    }

    /// `None` if the provider ignores or refuses the condition. Only the first call that gets an
    /// answer asks, with an object that is named after `name`.
    async fn trial(
        &self,
        name: &ListName,
        change: ConditionalChange,
    ) -> Result<Option<TagForm>, Cause> {
        let trial = async || {
            let key = self.key_beside(name, &format!("probe-{}", fastrand::u64(..)))?;
            let update = |form: TagForm, tag: ETag| self.put_probe(&key, form.if_match(&tag));
            let delete = |form, tag| self.delete_if_match(&key, form, tag);
            let form = match change {
                ConditionalChange::Create => self.try_create(&key).await,
                ConditionalChange::Update => self.try_tag_forms(&key, update).await,
                // An edit that brings a deleted list back would call for a second, blind deletion.
                ConditionalChange::Delete if self.lets_edits_revive(name).await? => {
                    return Ok(None);
                }
                ConditionalChange::Delete => self.try_tag_forms(&key, delete).await,
            };
            let _ = self.objects.delete(&key).await;
            form
        };
        self.trials[change as usize].get_or_try_init(trial).await.copied()
    }

    /// `If-None-Match` has no tag, so either form stands for success.
    async fn try_create(&self, key: &Path) -> Result<Option<TagForm>, Cause> {
        // The first write is also refused if its reply was lost and it was sent again.
        let creates =
            self.put_probe(key, PutMode::Create).await? || self.find(key).await?.is_some();
        Ok((creates && !self.put_probe(key, PutMode::Create).await?).then_some(TagForm::Quoted))
    }

    /// Finds the form in which a change is refused with a wrong tag, and is made with the right one.
    async fn try_tag_forms<F: Future<Output = Result<bool, Cause>>>(
        &self,
        key: &Path,
        is_made: impl Fn(TagForm, ETag) -> F,
    ) -> Result<Option<TagForm>, Cause> {
        let tag =
            ETag::unquoted(&self.objects.put(key, "probe".into()).await?.e_tag.unwrap_or_default());
        for form in [TagForm::Quoted, TagForm::Bare] {
            if is_made(form, ETag::impossible()).await? {
                break;
            } else if is_made(form, tag.clone()).await? {
                return Ok(Some(form));
            }
        }
        Ok(None)
    }

    /// Returns whether the write was made.
    async fn put_probe(&self, key: &Path, mode: PutMode) -> Result<bool, Cause> {
        match self.objects.put_opts(key, "probe".into(), mode.into()).await {
            Err(Precondition { .. } | AlreadyExists { .. } | NotImplemented { .. }) => Ok(false),
            written => Ok(written.map(|_| true)?),
        }
    }

    /// Returns whether the object is gone.
    pub(super) async fn delete_if_match(
        &self,
        key: &Path,
        form: TagForm,
        tag: ETag,
    ) -> Result<bool, Cause> {
        let s3 = self.s3.as_ref().ok_or("a store in memory has no conditional delete")?;
        match DELETE_IF_MATCH.scope(form.write(&tag).parse()?, s3.delete(key)).await {
            // This may have been the retry of a delete whose reply was lost.
            Err(Precondition { .. } | NotFound { .. } | PermissionDenied { .. }) => {
                Ok(self.find(key).await?.is_none())
            }
            deleted => Ok(deleted.map(|()| true)?),
        }
    }
}
