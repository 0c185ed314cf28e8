//! One job's view of a list's distances, which others may build or evict at any time.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;

use super::Precomputed;

/// Whoever keeps the distances of a list's components.
pub trait DistanceSource: Sync {
    /// How many components, from the largest down, can have distances.
    fn component_count(&self) -> usize;

    fn load(&self, component: u32) -> Option<Arc<Precomputed>>;
}

/// Distances that never change once they are built.
impl DistanceSource for Vec<OnceLock<Arc<Precomputed>>> {
    fn component_count(&self) -> usize {
        self.len()
    }

    fn load(&self, component: u32) -> Option<Arc<Precomputed>> {
        self[component as usize].get().cloned()
    }
}

#[derive(Default)]
struct Pin {
    precomputed: OnceLock<Option<Arc<Precomputed>>>,
    demand: AtomicU64,
}

/// Keeps alive the distances that one job has read, and no others, and counts its demand for each
/// component. *Demand* is the work that searches took, or would have taken without distances.
#[derive(Default)]
pub struct Pins {
    by_component: Vec<Pin>,
    pinned: Mutex<Vec<u32>>,
}

impl Pins {
    /// Anything that was pinned from another source must have been released.
    pub fn view<'a>(&'a mut self, source: &'a dyn DistanceSource) -> Distances<'a> {
        let count = source.component_count();
        self.by_component.resize_with(count.max(self.by_component.len()), Pin::default);
        Distances { source, pins: &self.by_component[..count], pinned: &self.pinned }
    }

    /// Lets go of everything, and reports the demand for each component that was asked about.
    pub fn release(&mut self, mut report: impl FnMut(u32, u64)) {
        for component in self.pinned.get_mut().drain(..) {
            let pin = std::mem::take(&mut self.by_component[component as usize]);
            report(component, pin.demand.into_inner());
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
    pub fn of(self, component: u32) -> Option<&'a Precomputed> {
        let load = || {
            self.pinned.lock().push(component);
            self.source.load(component)
        };
        self.pins.get(component as usize)?.precomputed.get_or_init(load).as_deref()
    }

    /// Counts work towards a component's demand.
    #[inline]
    pub fn count_demand(self, component: u32, work: u64) {
        if let Some(Pin { demand, .. }) = self.pins.get(component as usize) {
            // Only what is pinned gets reported.
            self.of(component);
            // A job runs on one thread at a time, so this needs no locked instruction.
            demand.store(demand.load(Relaxed) + work, Relaxed);
        }
    }
}
