//! Lends a solver its scratch space and a list's distances, and reports the demand for those.

use std::cell::Cell;

use super::list::{Content, List, PooledScratch};
use crate::{
    engine::{Filter, Solver},
    scheduler::work::WorkMeter,
};

/// A thread keeps no more scratch space than this, which serves components of 100,000 words. More
/// stays with the list that needed it, where it is counted, and is freed with it.
const MAX_IDLE_BYTES: usize = 4 << 20;

thread_local! {
    static IDLE: Cell<Option<Box<PooledScratch>>> = const { Cell::new(None) };
}

/// A loan of scratch space for work on a list. Dropping it returns that to the thread or the list.
pub struct Checkout<'a> {
    content: &'a Content,
    borrowed: Option<Box<PooledScratch>>,
}

impl<'a> Checkout<'a> {
    /// Takes the list's spare scratch space or else this thread's, unless paused jobs have them.
    pub fn new(list: &'a List) -> Self {
        let spare = list.spare_scratch.lock().pop();
        Self { content: list, borrowed: spare.or_else(|| IDLE.take()) }
    }

    pub fn solver<'s>(&'s mut self, filter: &'s Filter, meter: WorkMeter) -> Solver<'s> {
        let PooledScratch { scratch, pins, .. } = &mut **self.borrowed.get_or_insert_default();
        Solver::new(&self.content.index, pins.view(self.content), filter, scratch, meter)
    }
}

impl Drop for Checkout<'_> {
    fn drop(&mut self) {
        let (Some(mut pooled), content) = (self.borrowed.take(), self.content) else { return };
        pooled
            .pins
            .release(|component, demand| content.slots[component as usize].add_demand(demand));
        let bytes = pooled.scratch.memory() + pooled.pins.memory();
        if bytes <= MAX_IDLE_BYTES && pooled.lease.is_none() {
            // A thread that is ending has no place left for it, and no use.
            _ = IDLE.try_with(|idle| idle.set(Some(pooled)));
        } else if let Ok(mut lease) =
            pooled.lease.take().map_or_else(|| content.budget.evictable_lease(0), Ok)
            && lease.grow(bytes.saturating_sub(lease.bytes())).is_ok()
            && content.budget.excess() == 0
        {
            pooled.lease = Some(lease);
            content.spare_scratch.lock().push(pooled);
        }
    }
}
