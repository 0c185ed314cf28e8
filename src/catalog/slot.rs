//! Holds one graph's distances, which every component with that graph shares.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::Thread,
};

use parking_lot::RwLock;

use super::sketch::Sketch;
use crate::engine::distance::{ComponentDistances, Demand};

/// Where jobs and the warmer meet. Jobs read the distances and add to the demand, and the warmer
/// does the rest.
pub struct Slot {
    pub nodes: usize,
    pub sketch: Sketch,
    pub known: RwLock<Option<ComponentDistances>>,
    pub demand: Demand,
    /// The total demand at which the warmer wants to be woken.
    pub wake_at: AtomicU64,
    /// Whether distances are being built, or wait to be.
    pub is_warming: AtomicBool,
    /// Whether a patch is being built, or a floor on known hubs. It is true until the warmer first sees the slot.
    pub is_patching: AtomicBool,
    /// The warmer's number for this slot, and its thread.
    pub watcher: OnceLock<(u64, Thread)>,
}

impl Slot {
    pub fn new(nodes: usize, sketch: Sketch) -> Self {
        let (known, demand, wake_at, watcher) = Default::default();
        let (is_warming, is_patching) = (true.into(), true.into());
        Self { nodes, sketch, known, demand, wake_at, is_warming, is_patching, watcher }
    }

    pub fn load(&self) -> Option<ComponentDistances> {
        self.known.read().clone()
    }

    pub fn is_cold(&self) -> bool {
        self.known.read().as_ref().and_then(ComponentDistances::precomputed).is_none()
    }

    pub fn add_demand(&self, Demand { total, unsettled }: Demand) {
        self.demand.unsettled.fetch_add(unsettled.into_inner(), Relaxed);
        let work = total.into_inner();
        let before = self.demand.total.fetch_add(work, Relaxed);
        if (before + 1..=before + work).contains(&self.wake_at.load(Relaxed)) {
            self.wake_warmer();
        }
    }

    fn wake_warmer(&self) {
        self.watcher.get().inspect(|(_, thread)| thread.unpark());
    }
}

/// The warmer then drops whatever no other slot needs of it.
impl Drop for Slot {
    fn drop(&mut self) {
        self.wake_warmer();
    }
}
