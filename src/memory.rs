//! Limits on memory. A server has two: the list budget and the in-flight budget, which the table in
//! `docs/architecture.md` describes. Memory counts against one for as long as its [`Lease`] lives.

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
    /// Bytes that cannot be taken back: those of lists and uploads, and all that are in flight.
    pub required: usize,
    /// Bytes of distances and spare scratch space, which are evicted to make room for required ones.
    pub evictable: usize,
    /// Those of the required bytes that a [`Loan`] covers.
    borrowed: usize,
}

impl Usage {
    /// The required bytes that no other budget covers.
    pub fn own(self) -> usize {
        self.required.saturating_sub(self.borrowed)
    }

    fn total(self) -> usize {
        self.own() + self.evictable
    }
}

/// A purging budget lets the allocator keep at most this much freed memory.
const UNPURGED_BYTES: usize = 16 << 20;

/// A limit on memory, with a count of how much of it is reserved.
pub struct Budget {
    limit: usize,
    /// Bytes that others held when [`Budget::as_if_empty`] made this, by which it may pass the limit.
    excused: usize,
    /// If [`Loan::budget`] made this, where its required bytes go once room is short.
    debt: Option<Arc<Debt>>,
    account: Arc<Account>,
}

/// What a budget shares with those that [`Budget::as_if_empty`] and [`Loan::budget`] make from it.
#[derive(Default)]
struct Account {
    usage: Mutex<Usage>,
    evict: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// Bytes given back since the last purge, if this budget purges.
    unpurged: Option<AtomicUsize>,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, excused: 0, debt: None, account: Arc::default() })
    }

    /// Makes a budget that returns freed memory to the system at once. mimalloc would keep it for
    /// a second, which suits buffers, but lets one upload grow to several times the budget.
    pub fn purging(limit: usize) -> Arc<Self> {
        let account = Account { unpurged: Some(0.into()), ..Account::default() }.into();
        Arc::new(Self { limit, excused: 0, debt: None, account })
    }

    /// Returns the same budget for loading one list at the start, which may pass the limit by what
    /// the other lists hold. The load ends with [`Budget::check_within_limit`].
    pub fn as_if_empty(&self) -> Arc<Self> {
        let excused = self.usage().required.min(self.limit);
        Arc::new(Self { limit: self.limit, excused, debt: None, account: self.account.clone() })
    }

    /// Fails if more bytes are required than the limit allows, naming `wanted` bytes as the cause.
    pub fn check_within_limit(&self, wanted: usize) -> Result<(), OutOfMemory> {
        let limit = self.limit;
        if self.usage().required > limit { Err(OutOfMemory { wanted, limit }) } else { Ok(()) }
    }

    /// Sets the function that evicts until [`Budget::excess`] is gone. Only the first call counts.
    pub fn on_pressure(&self, evict: impl Fn() + Send + Sync + 'static) {
        self.account.evict.get_or_init(|| Box::new(evict));
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn usage(&self) -> Usage {
        *self.account.usage.lock()
    }

    pub fn available(&self) -> usize {
        self.limit.saturating_sub(self.usage().total())
    }

    /// How far required bytes have pushed it over its limit, until evictable ones give way.
    pub fn excess(&self) -> usize {
        self.usage().total().saturating_sub(self.limit)
    }

    pub fn lease(self: &Arc<Self>, bytes: usize) -> Result<Lease, OutOfMemory> {
        Lease { budget: self.clone(), bytes: 0, evictable: false }.with_bytes(bytes)
    }

    pub fn evictable_lease(self: &Arc<Self>, bytes: usize) -> Result<Lease, OutOfMemory> {
        Lease { budget: self.clone(), bytes: 0, evictable: true }.with_bytes(bytes)
    }
}

/// A reservation of bytes in a [`Budget`], which lasts until it is dropped.
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
    evictable: bool,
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
        let (in_the_way, excused) = match self.evictable {
            true => (usage.total(), 0),
            false => (usage.required, self.budget.excused),
        };
        if bytes > limit.saturating_add(excused).saturating_sub(in_the_way) {
            return Err(OutOfMemory { wanted: bytes, limit });
        }
        if let Some(debt) = self.debt() {
            let room = limit.saturating_sub(usage.total() + debt.keep_free);
            usage.borrowed += debt.borrow(bytes.saturating_sub(room));
        }
        *self.counter(&mut usage) += bytes;
        let excess = usage.total().saturating_sub(limit);
        // Evicting drops leases, which take the lock.
        drop(usage);
        self.bytes += bytes;
        if let Some(evict) =
            self.budget.account.evict.get().filter(|_| excess > 0 && !self.evictable)
        {
            evict();
        }
        Ok(())
    }

    pub fn shrink(&mut self, bytes: usize) {
        let mut usage = self.budget.account.usage.lock();
        *self.counter(&mut usage) -= bytes;
        if let Some(debt) = self.debt() {
            usage.borrowed -= debt.repay(bytes);
        }
        drop(usage);
        self.bytes -= bytes;
        if let Some(unpurged) = &self.budget.account.unpurged
            && unpurged.fetch_add(bytes, Relaxed) + bytes >= UNPURGED_BYTES
        {
            unpurged.store(0, Relaxed);
            #[cfg(feature = "server")]
            mimalloc::collect(true);
        }
    }

    /// Reserves and allocates a vector of `len` copies of `value`.
    pub fn filled<T: Clone>(&mut self, value: T, len: usize) -> Result<Vec<T>, OutOfMemory> {
        self.grow(len.saturating_mul(size_of::<T>()))?;
        Ok(vec![value; len])
    }

    /// Makes room for `more` items in a vector whose capacity this lease covers.
    #[inline]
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

    fn debt(&self) -> Option<&Debt> {
        self.budget.debt.as_deref().filter(|_| !self.evictable)
    }

    fn counter<'a>(&self, usage: &'a mut Usage) -> &'a mut usize {
        if self.evictable { &mut usage.evictable } else { &mut usage.required }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink(self.bytes);
    }
}

/// Room in one budget, the lender, that stands in for room in another until this is dropped. Bytes
/// that it covers still count as required, so they can be refused, but they evict nothing.
pub struct Loan {
    borrower: Arc<Budget>,
    debt: Arc<Debt>,
}

struct Debt {
    /// The lease in the lender, until the loan has ended. It is locked after the borrower's usage.
    lease: Mutex<Option<Lease>>,
    keep_free: usize,
}

impl Loan {
    /// It covers only what would leave the borrower with less than `keep_free` bytes available.
    pub fn new(borrower: &Arc<Budget>, lender: &Arc<Budget>, keep_free: usize) -> Self {
        let debt = Debt { lease: lender.lease(0).ok().into(), keep_free }.into();
        Self { borrower: borrower.clone(), debt }
    }

    /// The borrower's budget, for leases that draw on this loan.
    pub fn budget(&self) -> Arc<Budget> {
        let (limit, account) = (self.borrower.limit, self.borrower.account.clone());
        Arc::new(Budget { limit, excused: 0, debt: Some(self.debt.clone()), account })
    }

    /// Moves what it still covers to the borrower, which may then have an [`Budget::excess`].
    pub fn end(&self) {
        let mut usage = self.borrower.account.usage.lock();
        usage.borrowed -= self.debt.lease.lock().take().map_or(0, |lease| lease.bytes());
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.end();
    }
}

impl Debt {
    /// Returns how many of the bytes were lent. The lender keeps an eighth of its limit for itself.
    fn borrow(&self, bytes: usize) -> usize {
        let Some(lease) = &mut *self.lease.lock() else { return 0 };
        let lent = bytes.min(lease.budget.available().saturating_sub(lease.budget.limit / 8));
        lease.grow(lent).map_or(0, |()| lent)
    }

    /// Returns how many of the bytes had been lent.
    fn repay(&self, bytes: usize) -> usize {
        let Some(lease) = &mut *self.lease.lock() else { return 0 };
        let repaid = bytes.min(lease.bytes());
        lease.shrink(repaid);
        repaid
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
    fn evictable_memory_gives_way_to_required_memory() {
        let budget = Budget::new(100);
        let evictable = Arc::new(Mutex::new(Some(budget.evictable_lease(60).unwrap())));
        let shared = evictable.clone();
        budget.on_pressure(move || drop(shared.lock().take()));

        let mut required = budget.lease(40).unwrap();
        assert!(budget.evictable_lease(1).is_err());
        assert_eq!(required.grow(61), Err(OutOfMemory { wanted: 61, limit: 100 }));
        assert!(evictable.lock().is_some(), "a refusal evicts nothing");
        required.grow(10).unwrap();
        assert_eq!(budget.available(), 50);
        drop(required);
        assert_eq!(budget.available(), 100);
    }

    #[test]
    fn a_loan_spares_evictable_memory_until_it_ends() {
        let (budget, lender) = (Budget::new(200), Budget::new(80));
        let (old, _distances) = (budget.lease(60).unwrap(), budget.evictable_lease(140).unwrap());
        let loan = Loan::new(&budget, &lender, 0);
        let mut new = loan.budget().lease(65).unwrap();
        assert_eq!((budget.excess(), lender.available()), (0, 15));
        new.grow(10).unwrap();
        assert_eq!((budget.excess(), lender.available()), (5, 10), "the lender keeps an eighth");
        assert!(new.grow(66).is_err(), "required bytes must fit all the same");
        new.shrink(12);
        assert_eq!((budget.excess(), lender.available()), (5, 22));
        drop((old, loan));
        assert_eq!((budget.excess(), lender.available()), (3, 80));
        drop(new);
        assert_eq!((budget.available(), lender.available()), (60, 80));

        let loan = Loan::new(&budget, &lender, 25);
        let _new = loan.budget().lease(40).unwrap();
        assert_eq!((budget.available(), lender.available()), (25, 75), "its own room goes first");
    }
}
