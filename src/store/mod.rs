//! Durable storage, which keeps each list as one object in a folder, a bucket or memory.
//!
//! A list is reported as absent only on proof that the store itself is there and lacks it. Anything
//! less is [`Unavailable`], because the catalog drops a list that is absent.

mod bucket;
mod folder;
pub mod format;
mod mount;
mod object;
mod queue;
#[cfg(any(test, fuzzing))]
pub mod round_trip;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Once},
    time::Duration,
};

use bucket::Bucket;
use folder::Folder;
pub use format::{Damage, EncodedList};
use futures_util::{FutureExt, future::BoxFuture};
use object::{BULK_TIMEOUT, Cause, REQUEST_TIMEOUT};
pub use object::{ClaimRequest, ConditionalChange, ETag, Metadata, Precondition, Refusal};
pub use queue::Unavailable;
use queue::{MAX_REQUESTS, RequestQueue};

use crate::{name::ListName, scheduler::pool::BlockingPool};

/// The place where lists are kept.
pub struct Store {
    /// The place as the log shows it. A folder's path is absolute here.
    pub location: String,
    backend: Backend,
    queue: RequestQueue,
    first_listing: Once,
}

enum Backend {
    Folder(FolderThreads),
    Bucket(Bucket),
}

/// A folder, with the threads that make its blocking calls.
struct FolderThreads(Arc<Folder>, BlockingPool);

impl FolderThreads {
    fn run<T: Send + 'static>(
        &self,
        name: &ListName,
        request: impl FnOnce(&Folder, &ListName) -> io::Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T, Cause>> {
        let (folder, name) = (self.0.clone(), name.clone());
        let running = self.1.run(move || request(&folder, &name));
        Box::pin(async { Ok(running.await.ok_or("it panicked")??) })
    }
}

impl Store {
    /// `location` is `memory`, `s3://bucket/prefix` or a folder that exists. No bucket is contacted yet.
    pub fn open(location: &str) -> Result<Self, Cause> {
        Self::new(location, false)
    }

    /// As [`Store::open`], but a folder that is missing is made by the first write.
    pub fn open_or_create(location: &str) -> Result<Self, Cause> {
        Self::new(location, true)
    }

    fn new(location: &str, may_create: bool) -> Result<Self, Cause> {
        let (backend, location) = match location.split_once("://") {
            None if location == "memory" => (Backend::Bucket(Bucket::in_memory()), location.into()),
            None => {
                let path = std::path::absolute(location)?;
                let (folder, threads) =
                    (Folder::open(&path, may_create)?, BlockingPool::new("store", MAX_REQUESTS)?);
                (Backend::Folder(FolderThreads(folder.into(), threads)), path.display().to_string())
            }
            Some(("s3", path)) => (Backend::Bucket(Bucket::on_s3(path)?), location.into()),
            Some(_) => return Err("use a folder, s3://BUCKET/PREFIX or memory".into()),
        };
        Ok(Self { location, backend, queue: RequestQueue::new(), first_listing: Once::new() })
    }

    /// Finds every list, and passes over whatever else the store holds.
    pub async fn list(&self) -> Result<HashMap<ListName, Metadata>, Unavailable> {
        let request = async {
            match &self.backend {
                Backend::Folder(FolderThreads(folder, threads)) => {
                    let folder = folder.clone();
                    Ok(threads.run(move || folder.list()).await.ok_or("it panicked")??)
                }
                Backend::Bucket(bucket) => bucket.list().await,
            }
        };
        let lists = self.queue.run_now("be listed", BULK_TIMEOUT, request).await?;
        self.first_listing.call_once(|| {
            if lists.is_empty() {
                self.warn_if_new();
            }
        });
        Ok(lists)
    }

    /// A store with no lists may be the wrong place, such as a mount point or a mistyped prefix.
    /// Only a folder shows whether it has had lists before.
    fn warn_if_new(&self) {
        let is_new = match &self.backend {
            Backend::Folder(FolderThreads(folder, _)) => !folder.was_used(),
            Backend::Bucket(_) => self.location != "memory",
        };
        if is_new {
            tracing::warn!(store = self.location, "the store is new, and has no lists");
        }
    }

    /// Returns `None` if the store has no such list.
    pub async fn head(&self, name: &ListName) -> Result<Option<Metadata>, Unavailable> {
        let request = match &self.backend {
            Backend::Folder(folder) => folder.run(name, Folder::head),
            Backend::Bucket(bucket) => bucket.head(name).boxed(),
        };
        let _slot = self.queue.lookup_slot().await?;
        self.queue.run_now("be reached", REQUEST_TIMEOUT, request).await
    }

    /// Reads a list into `buffer`, which grows if the list was replaced since [`Store::head`].
    pub async fn read(
        &self,
        name: &ListName,
        buffer: EncodedList,
    ) -> Result<Option<(ETag, EncodedList)>, Unavailable> {
        let timeout = transfer_timeout(&buffer);
        let request = match &self.backend {
            Backend::Folder(folder) => folder.run(name, |it, name| it.read(name, buffer)),
            Backend::Bucket(bucket) => bucket.read(name, buffer).boxed(),
        };
        let _slot = self.queue.transfer_slot().await?;
        self.queue.run_now(&format!("read list \"{name}\""), timeout, request).await
    }

    /// Writes atomically and durably, if `precondition` holds.
    pub async fn write(
        &self,
        name: &ListName,
        list: EncodedList,
        precondition: Precondition,
    ) -> Result<Result<ETag, Refusal>, Unavailable> {
        let _slot = self.queue.transfer_slot().await?;
        // This spares a transfer that would be refused, and it detects a hung store in seconds.
        if !precondition.holds_for(self.head(name).await?.as_ref()) {
            return Ok(Err(Refusal::Certain));
        }
        let timeout = self.change_timeout(transfer_timeout(&list));
        let request = match &self.backend {
            Backend::Folder(folder) => {
                folder.run(name, |it, name| it.write(name, list, precondition))
            }
            Backend::Bucket(bucket) => bucket.write(name, list, precondition).boxed(),
        };
        self.queue.run_now(&format!("write list \"{name}\""), timeout, request).await
    }

    /// Whether the store can make such a change safely. It is tried beside this list, and in a
    /// bucket only once.
    pub async fn supports(
        &self,
        name: &ListName,
        change: ConditionalChange,
    ) -> Result<bool, Unavailable> {
        let request = match &self.backend {
            Backend::Folder(folder) => folder.run(name, move |it, name| it.supports(name, change)),
            Backend::Bucket(bucket) => bucket.supports(name, change).boxed(),
        };
        let _slot = self.queue.transfer_slot().await?;
        self.queue.run_now("try a conditional write", BULK_TIMEOUT, request).await
    }

    /// Returns whether the claim exists, was created or was removed, as `request` asks.
    pub async fn claim(&self, name: &ListName, request: ClaimRequest) -> Result<bool, Unavailable> {
        let request = match &self.backend {
            Backend::Folder(folder) => folder.run(name, move |it, name| it.claim(name, request)),
            Backend::Bucket(bucket) => bucket.claim(name, request).boxed(),
        };
        let _slot = self.queue.lookup_slot().await?;
        self.queue.run_now(&format!("claim list \"{name}\""), BULK_TIMEOUT, request).await
    }

    /// Returns false, and deletes nothing, if `only` is given and the list does not have that tag.
    pub async fn delete(&self, name: &ListName, only: Option<ETag>) -> Result<bool, Unavailable> {
        let request = match &self.backend {
            Backend::Folder(folder) => folder.run(name, |it, name| it.delete(name, only)),
            Backend::Bucket(bucket) => bucket.delete(name, only).boxed(),
        };
        let _slot = self.queue.transfer_slot().await?;
        let timeout = self.change_timeout(BULK_TIMEOUT);
        self.queue.run_now(&format!("delete list \"{name}\""), timeout, request).await
    }

    /// A change to a folder has no timeout, because it cannot be cancelled. If it were abandoned,
    /// it could overwrite a later change.
    fn change_timeout(&self, usual: Duration) -> Duration {
        if matches!(self.backend, Backend::Folder(_)) { Duration::MAX } else { usual }
    }
}

fn transfer_timeout(list: &EncodedList) -> Duration {
    BULK_TIMEOUT + Duration::from_micros(list.bytes.capacity() as u64)
}
