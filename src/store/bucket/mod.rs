//! A store in an S3 bucket, or in memory.

mod conditions;
mod edit_markers;
mod http;

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use bytes::Bytes;
use object_store::{
    Attribute, Attributes, ClientConfigKey, Error, GetOptions, GetResult, ObjectMeta, ObjectStore,
    ObjectStoreExt, PutMode, PutOptions, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    list::{PaginatedListOptions, PaginatedListStore},
    memory::InMemory,
    path::Path,
};
use tokio::sync::OnceCell;
use tokio_stream::StreamExt;

use self::{
    conditions::TagForm,
    http::{Connector, LostReply},
};
use super::{
    format::EncodedList,
    object::{
        Cause, ClaimRequest, ConditionalChange, ETag, Metadata, Precondition, REQUEST_TIMEOUT,
        Refusal, file_name, list_name,
    },
};
use crate::name::ListName;

/// The object metadata that names the write that made it, as `upload-NUMBER` or `edit-NUMBER`.
const WRITE_ID: Attribute = Attribute::Metadata(Cow::Borrowed("write-id"));

/// The lists under one prefix of an object store.
pub struct Bucket {
    objects: Arc<dyn ObjectStore>,
    prefix: Path,
    /// The same store as `objects`, unless that is in memory. It deletes with `DELETE`, which can be
    /// conditional, where `objects` uses `POST /?delete`.
    s3: Option<AmazonS3>,
    /// What the trial of each [`ConditionalChange`] found, once one has had an answer.
    trials: [OnceCell<Option<TagForm>>; 3],
}

impl Bucket {
    pub fn in_memory() -> Self {
        let objects = Arc::new(InMemory::new());
        Self { objects, prefix: Path::default(), s3: None, trials: Default::default() }
    }

    /// `path` is `bucket/prefix`. The rest of the settings come from the `AWS_*` variables.
    pub fn on_s3(path: &str) -> Result<Self, Cause> {
        // An error means that the program around this library has already chosen a provider.
        #[allow(deprecated, reason = "ring is far smaller, and lacks only post-quantum keys")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        if bucket.is_empty() {
            return Err("name a bucket, as in s3://BUCKET/PREFIX".into());
        }
        let retry =
            RetryConfig { max_retries: 2, retry_timeout: REQUEST_TIMEOUT, ..Default::default() };
        let builder = AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            .with_retry(retry)
            .with_http_connector(Connector)
            // The queue times each request. The library's 30 s is too short for a large list.
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "1h");
        let objects = Arc::new(builder.clone().build()?);
        let builder = builder.with_credentials(objects.credentials().clone());
        let s3 = Some(builder.with_config(AmazonS3ConfigKey::DisableBulkDelete, "true").build()?);
        Ok(Self { objects, prefix: Path::parse(prefix)?, s3, trials: Default::default() })
    }

    pub async fn list(&self) -> Result<HashMap<ListName, Metadata>, Cause> {
        let found = self.objects.list_with_delimiter(Some(&self.prefix)).await?.objects;
        let named = |meta: &ObjectMeta| Some((list_name(meta.location.filename()?)?, meta.into()));
        Ok(found.iter().filter_map(named).collect())
    }

    pub async fn head(&self, name: &ListName) -> Result<Option<Metadata>, Cause> {
        self.find(&self.key(name)).await
    }

    async fn find(&self, key: &Path) -> Result<Option<Metadata>, Cause> {
        match self.objects.head(key).await {
            Err(Error::NotFound { .. }) => self.find_by_listing(key).await,
            found => Ok(Some((&found?).into())),
        }
    }

    pub async fn read(
        &self,
        name: &ListName,
        mut buffer: EncodedList,
    ) -> Result<Option<(ETag, EncodedList)>, Cause> {
        let key = self.key(name);
        let found = self.if_found(&key, self.objects.get(&key).await).await?;
        let Some(found) = found else { return Ok(None) };
        let (etag, mut parts) = (Metadata::from(&found.meta).etag, found.into_stream());
        while let Some(part) = parts.try_next().await? {
            buffer.lease.reserve(&mut buffer.bytes, part.len())?;
            buffer.bytes.extend_from_slice(&part);
        }
        Ok(Some((etag, buffer)))
    }

    pub async fn write(
        &self,
        name: &ListName,
        list: EncodedList,
        precondition: Precondition,
    ) -> Result<Result<ETag, Refusal>, Cause> {
        let number = getrandom::u64().map_err(|error| error.to_string())?;
        let Precondition::Matches(etag) = &precondition else {
            let is_new = precondition == Precondition::Absent;
            let mode = if is_new { PutMode::Create } else { PutMode::Overwrite };
            return self.put(name, list, mode, format!("upload-{number}")).await;
        };
        let form = self.tag_form(name, ConditionalChange::Update).await?;
        let (mode, id) = (form.if_match(etag), format!("edit-{number}"));
        let marker = self.mark_edit(name, &id, form).await?;
        let Some(marker) = marker else { return self.put(name, list, mode, id).await };
        let written = match self.head(name).await {
            Ok(Some(_)) => self.put(name, list, mode, id).await,
            gone => gone.map(|_| Err(Refusal::Certain)),
        };
        // A marker that is left behind only slows the list's deletion, which then removes it.
        let _ = self.objects.delete(&marker).await;
        written
    }

    async fn put(
        &self,
        name: &ListName,
        list: EncodedList,
        mode: PutMode,
        id: String,
    ) -> Result<Result<ETag, Refusal>, Cause> {
        let (attributes, lost_reply) =
            (Attributes::from_iter([(WRITE_ID, id.clone())]), LostReply::default());
        let mut options = PutOptions { mode, attributes, ..Default::default() };
        options.extensions.insert(lost_reply.clone());
        let (key, payload) = (self.key(name), Bytes::from_owner(list).into());
        let error = match self.objects.put_opts(&key, payload, options).await {
            Ok(written) => return Ok(Ok(ETag::unquoted(&written.e_tag.unwrap_or_default()))),
            Err(error) => error,
        };
        if lost_reply.happened()
            && let Some((_, etag)) = self.last_write(name).await?.filter(|(last, _)| *last == id)
        {
            return Ok(Ok(etag));
        }
        let refusal =
            if lost_reply.happened() { Refusal::AfterLostReply } else { Refusal::Certain };
        match error {
            Error::AlreadyExists { .. } | Error::Precondition { .. } => Ok(Err(refusal)),
            other => Err(other.into()),
        }
    }

    pub async fn delete(&self, name: &ListName, only: Option<ETag>) -> Result<bool, Cause> {
        let key = self.key(name);
        // In memory, nothing can have changed the list since the caller saw its tag.
        if let Some(etag) = only.filter(|_| self.s3.is_some()) {
            let form = self.tag_form(name, ConditionalChange::Delete).await?;
            return self.delete_if_match(&key, form, etag).await;
        }
        loop {
            self.if_found(&key, self.objects.delete(&key).await).await?;
            self.wait_for_edits(name).await?;
            let is_edited =
                self.last_write(name).await?.is_some_and(|(id, _)| id.starts_with("edit-"));
            if !is_edited || !self.lets_edits_revive(name).await? {
                return Ok(true);
            }
        }
    }

    pub async fn claim(&self, name: &ListName, request: ClaimRequest) -> Result<bool, Cause> {
        let key = self.key_beside(name, "claim")?;
        let done = match request {
            ClaimRequest::Exists => self.objects.head(&key).await.map(drop),
            ClaimRequest::Create => {
                self.objects.put_opts(&key, "claim".into(), PutMode::Create.into()).await.map(drop)
            }
            ClaimRequest::Remove => self.objects.delete(&key).await,
        };
        match done {
            Err(Error::NotFound { .. } | Error::AlreadyExists { .. }) => Ok(false),
            done => Ok(done.map(|()| true)?),
        }
    }

    /// Returns the [`WRITE_ID`] of a list, with its tag.
    async fn last_write(&self, name: &ListName) -> Result<Option<(String, ETag)>, Cause> {
        let found = self.objects.get_opts(&self.key(name), GetOptions::new().with_head(true)).await;
        if let Err(Error::NotFound { .. }) = found {
            return Ok(None);
        }
        let GetResult { attributes, meta, .. } = found?;
        Ok(attributes.get(&WRITE_ID).map(|id| (id.to_string(), Metadata::from(&meta).etag)))
    }

    /// Returns `None` for a 404, if a listing bears it out.
    async fn if_found<T>(&self, key: &Path, result: Result<T, Error>) -> Result<Option<T>, Cause> {
        match result {
            Err(Error::NotFound { .. }) if self.find_by_listing(key).await?.is_none() => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    /// Settles what a 404 meant. A missing bucket and a proxy's error page give one as well, but
    /// only a bucket that is there can be listed.
    async fn find_by_listing(&self, key: &Path) -> Result<Option<Metadata>, Cause> {
        // Of the keys that start with this one, it comes first.
        let page = self.first_page(key.as_ref()).await?;
        Ok(page.iter().find(|meta| meta.location == *key).map(Metadata::from))
    }

    /// Lists the first objects whose keys start with `prefix`. A store in memory never needs to.
    async fn first_page(&self, prefix: &str) -> Result<Vec<ObjectMeta>, Cause> {
        let Some(s3) = &self.s3 else { return Ok(Vec::new()) };
        let options = PaginatedListOptions { delimiter: Some("/".into()), ..Default::default() };
        Ok(s3.list_paginated(Some(prefix), options).await?.result.objects)
    }

    fn key(&self, name: &ListName) -> Path {
        self.prefix.clone().join(file_name(name))
    }

    /// The key of a small object that belongs to a list. No list name holds an equals sign.
    fn key_beside(&self, name: &ListName, suffix: &str) -> Result<Path, Cause> {
        Ok(Path::parse(format!("{}={suffix}", self.key(name)))?)
    }
}

impl From<&ObjectMeta> for Metadata {
    fn from(meta: &ObjectMeta) -> Self {
        let untagged = || ETag(format!("{} {}", meta.last_modified, meta.size));
        Self { etag: meta.e_tag.as_deref().map_or_else(untagged, ETag::unquoted), size: meta.size }
    }
}
