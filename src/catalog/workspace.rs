//! Lends a solver its scratch space and a list's distances, and reports the demand for those.

use std::{
    cell::Cell,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use super::list::{Content, List};
use crate::{
    engine::{Filter, Scratch, Solver, distance::Pins},
    memory::Lease,
    scheduler::work::{JobReport, WorkMeter},
};

/// A thread keeps no more scratch space than this, which serves components of 100,000 words. More
/// stays with the list that needed it, where it is counted, and is freed with it.
const MAX_IDLE_BYTES: usize = 4 << 20;

thread_local! {
    static IDLE_SPACE: Cell<Option<Box<Space>>> = const { Cell::new(None) };
}

/// Scratch space that one job after another reuses.
#[derive(Default)]
pub struct Space {
    scratch: Scratch,
    pins: Pins,
    /// Pays for it from when a list first keeps it.
    lease: Option<Lease>,
}

/// What a [`Solver`] borrows while it works on a list.
pub struct Checkout<'a> {
    content: &'a Arc<Content>,
    /// This goes to whichever thread drops the workspace.
    space: Option<Box<Space>>,
    report: Option<Arc<JobReport>>,
}

impl<'a> Checkout<'a> {
    /// Takes the list's spare space or else this thread's, unless paused jobs have them.
    pub fn new(list: &'a List) -> Self {
        let spare = list.spare_space.lock().pop();
        Self { content: &list.content, space: spare.or_else(|| IDLE_SPACE.take()), report: None }
    }

    pub fn solver<'s>(&'s mut self, filter: &'s Filter, meter: WorkMeter) -> Solver<'s> {
        let Space { scratch, pins, .. } = &mut **self.space.get_or_insert_default();
        self.report.clone_from(&meter.report);
        Solver::new(&self.content.index, pins.view(&**self.content), filter, scratch, meter)
    }
}

impl Drop for Checkout<'_> {
    fn drop(&mut self) {
        let Some(mut space) = self.space.take() else { return };
        space.pins.release(|component, demand| {
            let slot = &self.content.slots[component as usize];
            if slot.add_demand(demand) {
                self.content.warmer.promote(self.content, component);
            }
            if let Some(report) = self.report.as_ref().filter(|_| demand > 0 && slot.is_awaited()) {
                report.awaits_warming.store(true, Relaxed);
            }
        });
        match space.scratch.memory() + space.pins.memory() {
            // A thread that is ending has no place left for it, and no use.
            ..=MAX_IDLE_BYTES if space.lease.is_none() => {
                _ = IDLE_SPACE.try_with(|idle| idle.set(Some(space)))
            }
            bytes => self.content.keep_space(space, bytes),
        }
    }
}

impl Content {
    /// Keeps space for the next job on this list, if the budget has room for it.
    fn keep_space(&self, mut space: Box<Space>, bytes: usize) {
        let lease = space.lease.take().map_or_else(|| self.warmer.budget.evictable_lease(0), Ok);
        if let Ok(mut lease) = lease
            && lease.grow(bytes.saturating_sub(lease.bytes())).is_ok()
        {
            space.lease = Some(lease);
            self.spare_space.lock().push(space);
        }
    }

    /// Drops the spare space, and returns the bytes that it held.
    pub(super) fn drop_spare_space(&self) -> usize {
        let spare = std::mem::take(&mut *self.spare_space.lock());
        spare.iter().flat_map(|space| &space.lease).map(Lease::bytes).sum()
    }
}
