//! Keeps a replica that edits without pause from starving another's edit.
//!
//! The replica that won the last race has the newest version in memory, so it is ready first for the
//! next. An edit that loses therefore leaves a claim in the store, and other edits wait while that is
//! there. A claim only decides who goes first: compare-and-swap is what keeps edits safe.

use std::{mem, sync::Arc, time::Duration};

use tokio::{
    runtime::Handle,
    task::JoinHandle,
    time::{Instant, timeout},
};

use super::{Catalog, List};
use crate::{error::Error, name::ListName, store::ClaimRequest};

/// A claim that lasts this long, and longer for each word of its list, has been abandoned.
const MAX_WAIT: Duration = Duration::from_secs(5);
const MAX_WAIT_PER_WORD: Duration = Duration::from_micros(10);
/// How long an edit's reply waits for its claim to be removed.
const RELEASE_WAIT: Duration = Duration::from_millis(100);

/// Waits for a list's claim, or takes it, on behalf of one edit. Dropping this removes a claim that it made.
pub struct Claim {
    catalog: Arc<Catalog>,
    name: ListName,
    is_ours: bool,
    /// When to stop waiting for another's claim.
    wait_until: Option<Instant>,
}

impl Claim {
    pub fn new(catalog: &Arc<Catalog>, name: &ListName) -> Self {
        Self { catalog: catalog.clone(), name: name.clone(), is_ours: false, wait_until: None }
    }

    /// Returns false while another edit's claim is to be waited for. It removes that claim once the
    /// wait is over, which is after at most half of the time that was left before `deadline`.
    pub async fn try_go_next(&mut self, list: &List, deadline: Instant) -> Result<bool, Error> {
        let (catalog, store) = (&self.catalog, &self.catalog.store);
        if !self.is_ours && catalog.counted(store.claim(&self.name, ClaimRequest::Exists).await)? {
            let (now, words) = (Instant::now(), list.index.words().len() as u32);
            let wait = (MAX_WAIT + words * MAX_WAIT_PER_WORD).min((deadline - now) / 2);
            if now < *self.wait_until.get_or_insert(now + wait) {
                return Ok(false);
            }
            catalog.counted(store.claim(&self.name, ClaimRequest::Remove).await)?;
        }
        self.wait_until = None;
        Ok(true)
    }

    /// Claims the next turn, unless another edit has.
    pub async fn take(&mut self) {
        let created = self.catalog.store.claim(&self.name, ClaimRequest::Create).await;
        self.is_ours |= self.catalog.counted(created).unwrap_or(false);
    }

    pub async fn release(&mut self) {
        if let Some(removal) = self.start_removal() {
            let _ = timeout(RELEASE_WAIT, removal).await;
        }
    }

    /// If the removal fails, the next edit removes the claim after a wait.
    fn start_removal(&mut self) -> Option<JoinHandle<()>> {
        let runtime = Handle::try_current().ok().filter(|_| mem::take(&mut self.is_ours))?;
        let (catalog, name) = (self.catalog.clone(), self.name.clone());
        Some(runtime.spawn(async move {
            let _ = catalog.counted(catalog.store.claim(&name, ClaimRequest::Remove).await);
        }))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.start_removal();
    }
}
