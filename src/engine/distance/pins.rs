//! One job's view of a list's distances, which others may build or evict at any time.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;

use super::{Landmarks, Patch, Precomputed};
use crate::memory::Lease;

/// The distances that one component has.
#[derive(Clone)]
pub enum ComponentDistances {
    Built(Arc<Precomputed>),
    Patched(Arc<Patch>),
    /// A component that has only these is still cold.
    Landmarks(Arc<Landmarks>),
}

impl ComponentDistances {
    /// Their memory reservation. That of a patch leaves out its base.
    pub fn lease(&self) -> &Arc<Lease> {
        match self {
            Self::Built(built) => &built.lease,
            Self::Patched(patch) => &patch.lease,
            Self::Landmarks(landmarks) => &landmarks.lease,
        }
    }

    /// The bytes that they hold, with those of a patch's base.
    pub fn memory(&self) -> usize {
        let base = if let Self::Patched(patch) = self { patch.base.lease.bytes() } else { 0 };
        self.lease().bytes() + base
    }

    /// The distances between all pairs, and the patch that they need, if any.
    #[inline]
    pub fn precomputed(&self) -> Option<(&Arc<Precomputed>, Option<&Patch>)> {
        match self {
            Self::Built(built) => Some((built, None)),
            Self::Patched(patch) => Some((&patch.base, Some(patch))),
            Self::Landmarks(_) => None,
        }
    }
}

/// A keeper of the distances of a list's components.
pub trait DistanceSource: Sync {
    /// How many components, from the largest down, can have distances.
    fn component_count(&self) -> usize;

    fn load(&self, component: u32) -> Option<ComponentDistances>;
}

/// Distances that never change once they are built.
impl DistanceSource for Vec<OnceLock<ComponentDistances>> {
    fn component_count(&self) -> usize {
        self.len()
    }

    fn load(&self, component: u32) -> Option<ComponentDistances> {
        self[component as usize].get().cloned()
    }
}

/// How much a component is asked about, in units of work.
#[derive(Default)]
pub struct Demand {
    /// The work that searches took, or would have taken without distances.
    pub total: AtomicU64,
    /// The work on the queries that a patch did not settle, which a build would have saved.
    pub unsettled: AtomicU64,
}

#[derive(Default)]
struct Pin {
    distances: OnceLock<Option<ComponentDistances>>,
    demand: Demand,
}

/// Keeps alive the distances that one job has read, and no others, and counts its [`Demand`].
#[derive(Default)]
pub struct Pins {
    by_component: Vec<Pin>,
    pinned: Mutex<Vec<u32>>,
}

impl Pins {
    /// Gives a job its view of `source`. Anything pinned from another source must have been released.
    pub fn view<'a>(&'a mut self, source: &'a dyn DistanceSource) -> Distances<'a> {
        let count = source.component_count();
        self.by_component.resize_with(count.max(self.by_component.len()), Pin::default);
        Distances { source, pins: &self.by_component[..count], pinned: &self.pinned }
    }

    /// Unpins all distances, and reports the demand for each component that was asked about.
    pub fn release(&mut self, mut report: impl FnMut(u32, Demand)) {
        for component in self.pinned.get_mut().drain(..) {
            let pin = std::mem::take(&mut self.by_component[component as usize]);
            report(component, pin.demand);
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.by_component)
    }
}

/// What is precomputed for one list. A component stays as it was when it was first asked about.
#[derive(Clone, Copy)]
pub struct Distances<'a> {
    source: &'a dyn DistanceSource,
    pins: &'a [Pin],
    pinned: &'a Mutex<Vec<u32>>,
}

impl<'a> Distances<'a> {
    #[inline]
    pub fn get(self, component: u32) -> Option<&'a ComponentDistances> {
        let load = || {
            self.pinned.lock().push(component);
            self.source.load(component)
        };
        self.pins.get(component as usize)?.distances.get_or_init(load).as_ref()
    }

    /// A component's distances, and the patch that they need, if any.
    #[inline]
    pub fn of(self, component: u32) -> Option<(&'a Precomputed, Option<&'a Patch>)> {
        self.get(component)?.precomputed().map(|(built, patch)| (&**built, patch))
    }

    /// Counts work towards [`Demand::total`].
    #[inline]
    pub fn count_demand(self, component: u32, work: u64) {
        self.count(component, |demand| &demand.total, work);
    }

    /// Counts work towards [`Demand::unsettled`].
    pub fn count_unsettled(self, component: u32, work: u64) {
        self.count(component, |demand| &demand.unsettled, work);
    }

    #[inline]
    fn count(self, component: u32, counter: impl Fn(&Demand) -> &AtomicU64, work: u64) {
        if let Some(counter) = self.pins.get(component as usize).map(|pin| counter(&pin.demand)) {
            // Demand is reported only for a pinned component.
            self.get(component);
            // A job runs on one thread at a time, so this needs no locked instruction.
            counter.store(counter.load(Relaxed) + work, Relaxed);
        }
    }
}
