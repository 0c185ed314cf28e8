//! The memory budget. Whatever grows with a client's input takes a [`Lease`] before it allocates.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytesize::ByteSize;
use parking_lot::Mutex;

/// The error for a reservation that the budget cannot cover.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "{} more would pass the server's memory budget of {}; delete a list or raise --max-memory",
    ByteSize(*.wanted as u64),
    ByteSize(*.limit as u64)
)]
pub struct OutOfMemory {
    pub wanted: usize,
    pub limit: usize,
}

/// The bytes that are reserved in a [`Budget`].
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Bytes held by lists and uploads.
    pub needed: usize,
    /// Bytes held by precomputed distances, which are evicted to make room for needed bytes.
    pub optional: usize,
}

/// A purging budget lets the allocator keep at most this much freed memory.
const UNPURGED_BYTES: usize = 16 << 20;

/// A limit on memory, with a count of how much of it is reserved.
pub struct Budget {
    limit: usize,
    /// How far needed bytes may pass the limit.
    overdraft: usize,
    account: Arc<Account>,
}

/// What a budget shares with those that [`Budget::with_overdraft`] makes from it.
#[derive(Default)]
struct Account {
    usage: Mutex<Usage>,
    evict: OnceLock<Box<dyn Fn(usize) + Send + Sync>>,
    /// Bytes given back since the last purge, if this budget purges.
    unpurged: Option<AtomicUsize>,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, overdraft: 0, account: Arc::default() })
    }

    /// Makes a budget that returns freed memory to the system at once. mimalloc would keep it for
    /// a second, which suits buffers, but lets one upload grow to several times the budget.
    pub fn purging(limit: usize) -> Arc<Self> {
        let account = Account { unpurged: Some(0.into()), ..Account::default() }.into();
        Arc::new(Self { limit, overdraft: 0, account })
    }

    /// Returns the same budget, for one task that may use as much as if nothing else were reserved.
    /// The task ends with [`Budget::check_repaid`].
    pub fn with_overdraft(&self) -> Arc<Self> {
        let overdraft = self.usage().needed.min(self.limit);
        Arc::new(Self { limit: self.limit, overdraft, account: self.account.clone() })
    }

    /// Fails if more is needed than the limit allows, naming `wanted` bytes as the cause.
    pub fn check_repaid(&self, wanted: usize) -> Result<(), OutOfMemory> {
        let limit = self.limit;
        if self.usage().needed > limit { Err(OutOfMemory { wanted, limit }) } else { Ok(()) }
    }

    /// Sets the function that frees a given number of optional bytes. Only the first call counts.
    pub fn on_pressure(&self, evict: impl Fn(usize) + Send + Sync + 'static) {
        self.account.evict.get_or_init(|| Box::new(evict));
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn usage(&self) -> Usage {
        *self.account.usage.lock()
    }

    pub fn available(&self) -> usize {
        let usage = self.usage();
        self.limit.saturating_sub(usage.needed + usage.optional)
    }

    pub fn lease(self: &Arc<Self>, bytes: usize) -> Result<Lease, OutOfMemory> {
        Lease { budget: self.clone(), bytes: 0, optional: false }.with_bytes(bytes)
    }

    pub fn optional_lease(self: &Arc<Self>, bytes: usize) -> Result<Lease, OutOfMemory> {
        Lease { budget: self.clone(), bytes: 0, optional: true }.with_bytes(bytes)
    }
}

/// A reservation of bytes in a [`Budget`], which lasts until it is dropped.
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
    optional: bool,
}

impl Lease {
    fn with_bytes(mut self, bytes: usize) -> Result<Self, OutOfMemory> {
        self.grow(bytes).map(|()| self)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn grow(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let limit = self.budget.limit;
        let mut usage = self.budget.account.usage.lock();
        let unevictable = usage.needed + if self.optional { usage.optional } else { 0 };
        if bytes > limit.saturating_add(self.budget.overdraft).saturating_sub(unevictable) {
            return Err(OutOfMemory { wanted: bytes, limit });
        }
        *self.counter(&mut usage) += bytes;
        let excess = (usage.needed + usage.optional).saturating_sub(limit);
        // Evicting drops leases, which take the lock.
        drop(usage);
        self.bytes += bytes;
        if let Some(evict) =
            self.budget.account.evict.get().filter(|_| excess > 0 && !self.optional)
        {
            evict(excess);
        }
        Ok(())
    }

    pub fn shrink(&mut self, bytes: usize) {
        *self.counter(&mut self.budget.account.usage.lock()) -= bytes;
        self.bytes -= bytes;
        if let Some(unpurged) = &self.budget.account.unpurged
            && unpurged.fetch_add(bytes, Relaxed) + bytes >= UNPURGED_BYTES
        {
            unpurged.store(0, Relaxed);
            mimalloc::collect(true);
        }
    }

    /// Reserves and allocates a vector of `len` copies of `value`.
    pub fn filled<T: Clone>(&mut self, value: T, len: usize) -> Result<Vec<T>, OutOfMemory> {
        self.grow(len.saturating_mul(size_of::<T>()))?;
        Ok(vec![value; len])
    }

    /// Makes room for `more` items in a vector whose capacity this lease covers.
    pub fn reserve<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
        let (old, wanted) = (items.capacity(), items.len() + more);
        if wanted > old {
            // Both buffers exist while the items move.
            let new = wanted.max(old + old / 2);
            self.grow(new * size_of::<T>())?;
            items.reserve_exact(new - items.len());
            self.shrink(old * size_of::<T>());
        }
        Ok(())
    }

    fn counter<'a>(&self, usage: &'a mut Usage) -> &'a mut usize {
        if self.optional { &mut usage.optional } else { &mut usage.needed }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink(self.bytes);
    }
}

/// A lease that is taken ahead for a forecast size, and that several threads then draw on. It
/// grows if they draw more.
pub struct Allowance(Mutex<(Lease, usize)>);

impl Allowance {
    pub fn new(lease: Lease) -> Self {
        Self(Mutex::new((lease, 0)))
    }

    pub fn take(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let (lease, taken) = &mut *self.0.lock();
        if *taken + bytes > lease.bytes() {
            lease.grow(*taken + bytes - lease.bytes())?;
        }
        *taken += bytes;
        Ok(())
    }

    pub fn give_back(&self, bytes: usize) {
        self.0.lock().1 -= bytes;
    }

    /// Counts and allocates a vector of `len` copies of `value`.
    pub fn filled<T: Clone>(&self, value: T, len: usize) -> Result<Vec<T>, OutOfMemory> {
        self.take(len * size_of::<T>())?;
        Ok(vec![value; len])
    }

    /// Returns a lease of what is still taken, and frees the rest.
    pub fn into_lease(self) -> Lease {
        let (mut lease, taken) = self.0.into_inner();
        lease.shrink(lease.bytes() - taken);
        lease
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn optional_memory_gives_way_to_needed_memory() {
        let budget = Budget::new(100);
        let optional = Arc::new(Mutex::new(Some(budget.optional_lease(60).unwrap())));
        let evictable = optional.clone();
        budget.on_pressure(move |_| drop(evictable.lock().take()));

        let mut needed = budget.lease(40).unwrap();
        assert!(budget.optional_lease(1).is_err());
        assert_eq!(needed.grow(61), Err(OutOfMemory { wanted: 61, limit: 100 }));
        assert!(optional.lock().is_some(), "a refusal evicts nothing");
        needed.grow(10).unwrap();
        assert_eq!(budget.available(), 50);
        drop(needed);
        assert_eq!(budget.available(), 100);
    }
}
