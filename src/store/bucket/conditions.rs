//! Finds out how a provider treats `If-Match`, by trying it on an object of no importance.

use object_store::{Error, ObjectStoreExt, PutMode, UpdateVersion, path::Path};

use super::{Bucket, Cause, ETag, unquoted};
use crate::name::ListName;

/// How a provider wants the tag in `If-Match` to be written.
#[derive(Clone, Copy)]
pub enum TagForm {
    /// As HTTP says.
    Quoted,
    /// As some versions of Ceph compare it.
    Bare,
}

impl TagForm {
    pub const ALL: [Self; 2] = [Self::Quoted, Self::Bare];

    pub fn write(self, ETag(tag): &ETag) -> String {
        match self {
            Self::Quoted => format!("\"{tag}\""),
            Self::Bare => tag.clone(),
        }
    }

    pub fn if_match(self, tag: &ETag) -> PutMode {
        PutMode::Update(UpdateVersion { e_tag: Some(self.write(tag)), version: None })
    }

    /// A condition that no object meets.
    pub fn if_impossible(self) -> PutMode {
        self.if_match(&ETag("0".repeat(32)))
    }
}

impl Bucket {
    /// `None` if the provider does not honor `If-Match` in either form. Only the first call that
    /// gets an answer asks, with an object that is named after `name`.
    pub async fn tag_form(&self, name: &ListName) -> Result<Option<TagForm>, Cause> {
        let probe = async || {
            let key = self.key_beside(name, &format!("probe-{}", fastrand::u64(..)))?;
            let form = self.try_tag_forms(&key).await;
            let _ = self.objects.delete(&key).await;
            if let Ok(None) = form {
                tracing::warn!("the bucket does not honor If-Match, so edits in place are refused");
            }
            form
        };
        self.tag_form.get_or_try_init(probe).await.copied()
    }

    async fn try_tag_forms(&self, key: &Path) -> Result<Option<TagForm>, Cause> {
        let is_accepted = async |mode: PutMode| match self
            .objects
            .put_opts(key, "probe".into(), mode.into())
            .await
        {
            Err(Error::Precondition { .. } | Error::NotImplemented { .. }) => Ok(false),
            written => written.map(|_| true),
        };
        let tag = unquoted(&self.objects.put(key, "probe".into()).await?.e_tag.unwrap_or_default());
        for form in TagForm::ALL {
            if is_accepted(form.if_match(&tag)).await? {
                return Ok((!is_accepted(form.if_impossible()).await?).then_some(form));
            }
        }
        Ok(None)
    }
}
