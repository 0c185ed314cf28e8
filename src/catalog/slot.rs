//! Holds one graph's distances, which every component with that graph shares.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::Thread,
};

use parking_lot::RwLock;

use crate::engine::distance::Precomputed;

/// Where jobs and the warmer meet. Jobs read the distances and add to the demand, and the warmer
/// does the rest.
pub struct Slot {
    pub nodes: usize,
    pub distances: RwLock<Option<Arc<Precomputed>>>,
    /// The work of all searches so far, or what they would have taken without distances.
    pub demand: AtomicU64,
    /// The demand at which the warmer wants to be woken.
    pub wake_at: AtomicU64,
    /// Whether distances are being built, or wait to be.
    pub is_warming: AtomicBool,
    /// The warmer's number for this slot, and its thread.
    pub watcher: OnceLock<(u64, Thread)>,
}

impl Slot {
    pub fn new(nodes: usize) -> Self {
        let (distances, demand, wake_at, watcher) = Default::default();
        Self { nodes, distances, demand, wake_at, is_warming: true.into(), watcher }
    }

    pub fn load(&self) -> Option<Arc<Precomputed>> {
        self.distances.read().clone()
    }

    pub fn is_cold(&self) -> bool {
        self.distances.read().is_none()
    }

    pub fn add_demand(&self, work: u64) {
        let before = self.demand.fetch_add(work, Relaxed);
        if (before + 1..=before + work).contains(&self.wake_at.load(Relaxed)) {
            self.wake_warmer();
        }
    }

    fn wake_warmer(&self) {
        self.watcher.get().inspect(|(_, thread)| thread.unpark());
    }
}

/// The warmer then cancels any build for it.
impl Drop for Slot {
    fn drop(&mut self) {
        self.wake_warmer();
    }
}
