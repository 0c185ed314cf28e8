//! Decides whose distances give way, and to what.

use std::sync::Arc;

use super::slot::Slot;

/// Distances give way only to others that have this many times the demand of all that are evicted
/// for them. So two busy lists do not evict each other in turn.
const DEMAND_MARGIN: u64 = 2;

struct Victim {
    slot: Arc<Slot>,
    demand: u64,
    bytes: usize,
}

/// The slots that hold memory: the least in demand first, and of those the longest unused.
pub struct EvictionOrder(Vec<Victim>);

impl EvictionOrder {
    /// Each slot must come once.
    pub fn new(slots: impl Iterator<Item = Arc<Slot>>) -> Self {
        let victim = |slot: Arc<Slot>| Victim {
            demand: slot.recent_demand(),
            bytes: slot.held_bytes(),
            slot,
        };
        let mut victims = Vec::from_iter(slots.map(victim).filter(|victim| victim.bytes > 0));
        victims.sort_by_cached_key(|victim| (victim.demand, victim.slot.state.lock().last_used));
        Self(victims)
    }

    /// The victims that give way to `claimant`. `None` stands for a list, to which they all give way.
    fn giving_way(&self, claimant: Option<&Slot>) -> impl Iterator<Item = &Victim> {
        let (limit, mut demand) = (claimant.map(Slot::recent_demand), 0);
        let is_claimant =
            move |victim: &Victim| claimant.is_some_and(|it| std::ptr::eq(it, &*victim.slot));
        self.0.iter().filter(move |victim| !is_claimant(victim)).take_while(move |victim| {
            demand += victim.demand;
            limit.is_none_or(|limit| demand < limit.div_ceil(DEMAND_MARGIN))
        })
    }

    pub fn held_bytes(&self) -> usize {
        self.0.iter().map(|victim| victim.bytes).sum()
    }

    /// The most bytes that can be freed for `claimant`.
    pub fn evictable_bytes(&self, claimant: &Slot) -> usize {
        self.giving_way(Some(claimant)).map(|victim| victim.bytes).sum()
    }

    /// Evicts until `bytes` are freed or nothing more gives way.
    pub fn evict(&self, mut bytes: usize, claimant: Option<&Slot>) {
        for victim in self.giving_way(claimant) {
            if bytes == 0 {
                return;
            }
            victim.slot.evict();
            bytes = bytes.saturating_sub(victim.bytes);
            tracing::debug!(words = victim.slot.nodes, bytes = victim.bytes, "evicted distances");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::{
        catalog::slot::Phase,
        engine::{testing, word::Rules},
    };

    #[test]
    fn only_the_idle_and_the_far_less_used_give_way() {
        let index = testing::index(&testing::chain(30), Rules::default());
        let slots = [1000, 0, 300, 900, 0].map(|demand| {
            let slot = Slot::new(index.graph.component(0));
            slot.state.lock().phase = Phase::Building(Default::default(), 10);
            slot.add_demand(demand);
            Arc::new(slot)
        });
        let order = || EvictionOrder::new(slots.iter().rev().cloned());
        let held = || slots.each_ref().map(|slot| slot.held_bytes());
        assert_eq!(slots.each_ref().map(|slot| order().evictable_bytes(slot)), [30, 0, 20, 30, 0]);

        order().evict(1, Some(&slots[0]));
        assert_eq!(held(), [10, 0, 10, 10, 10], "the longest unused goes first");
        order().evict(100, Some(&slots[0]));
        assert_eq!(held(), [10, 0, 0, 10, 0], "one as busy stays");
        for busy in [&[0, 3][..], &[0, 3], &[0, 3], &[0], &[0]] {
            assert_eq!(order().evictable_bytes(&slots[0]), 0);
            slots.iter().for_each(|slot| slot.end_period(Instant::now()));
            busy.iter().for_each(|&at| _ = slots[at].add_demand(1000));
        }
        assert_eq!(order().evictable_bytes(&slots[0]), 10, "until it has been idle for a while");
        order().evict(100, None);
        assert_eq!(held(), [0; 5]);
    }
}
