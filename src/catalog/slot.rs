//! Holds the distances of one component, for every list that has its words under the same rules.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::Thread,
};

use parking_lot::RwLock;

use super::{sketch::Sketch, warming::SlotId};
use crate::engine::distance::{ComponentDistances, Demand, Precomputed};

/// Queries read a slot's distances and add to its demand. The warmer writes everything else.
#[derive(Default)]
pub struct Slot {
    pub nodes: usize,
    pub sketch: Sketch,
    pub distances: RwLock<Option<ComponentDistances>>,
    /// The demand that the warmer has not read yet.
    pub demand: Demand,
    /// The unread demand at which the warmer is woken.
    pub wake_at: AtomicU64,
    /// Whether distances are being built, or wait to be.
    pub is_warming: AtomicBool,
    /// Whether an edit should wait for it, since it is about to get a patch or landmarks.
    pub is_patching: AtomicBool,
    /// The warmer's name for this slot, and its thread.
    pub watcher: OnceLock<(SlotId, Thread)>,
}

impl Slot {
    /// `None` until the warmer has adopted a list that has it.
    pub fn id(&self) -> Option<SlotId> {
        Some(self.watcher.get()?.0)
    }

    pub fn load(&self) -> Option<ComponentDistances> {
        self.distances.read().clone()
    }

    /// Its own distances, if it has any.
    pub fn base(&self) -> Option<Arc<Precomputed>> {
        if let ComponentDistances::Built(built) = self.load()? { Some(built) } else { None }
    }

    pub fn is_cold(&self) -> bool {
        self.distances.read().as_ref().and_then(ComponentDistances::precomputed).is_none()
    }

    pub fn add_demand(&self, Demand { total, unsettled }: Demand) {
        self.demand.unsettled.fetch_add(unsettled.into_inner(), Relaxed);
        let work = total.into_inner();
        let before = self.demand.total.fetch_add(work, Relaxed);
        if (before + 1..=before + work).contains(&self.wake_at.load(Relaxed)) {
            self.wake_warmer();
        }
    }

    /// Takes the unread demand, if there is any.
    pub fn take_demand(&self) -> Option<Demand> {
        let take = |counter: &AtomicU64| counter.swap(0, Relaxed).into();
        let Demand { total, unsettled } = &self.demand;
        (total.load(Relaxed) > 0).then(|| Demand { total: take(total), unsettled: take(unsettled) })
    }

    pub fn wake_warmer(&self) {
        self.watcher.get().inspect(|(_, thread)| thread.unpark());
    }
}
