//! The order in which memory is given up.

use super::{family::Member, state::Phase};

/// Distances give way only to others that have this many times the usage of all that are evicted
/// for them. So two busy lists do not evict each other in turn.
const USAGE_MARGIN: u64 = 2;

#[derive(Clone, Copy)]
pub enum Victim {
    SpareScratch,
    /// The distances and the job of the member at this position.
    Slot(usize),
}

/// Spare scratch space goes first. Then come the least used slots, and of those the longest unused.
/// A base counts the usage of its patches, and goes after them.
pub struct Victims {
    order: Vec<Victim>,
    /// The usage and the bytes of the first 0, 1, 2... of them together.
    totals: Vec<(u64, usize)>,
    taken: usize,
}

impl Victims {
    pub fn new(members: &[Member], spare_scratch: usize) -> Self {
        let mut slots = Vec::from_iter((0..members.len()).filter(|&at| bytes(&members[at]) > 0));
        slots.sort_by_key(|&at| {
            let member = &members[at];
            (member.usage(), member.dependent_usage.is_some(), member.state.used_at)
        });
        let mut victims = Self { order: Vec::new(), totals: vec![(0, 0)], taken: 0 };
        if spare_scratch > 0 {
            victims.push(Victim::SpareScratch, 0, spare_scratch);
        }
        for at in slots {
            victims.push(Victim::Slot(at), members[at].usage(), bytes(&members[at]));
        }
        victims
    }

    fn push(&mut self, victim: Victim, usage: u64, bytes: usize) {
        let before = self.totals[self.order.len()];
        self.totals.push((before.0 + usage, before.1 + bytes));
        self.order.push(victim);
    }

    /// The bytes that would give way to a slot with this usage, which is never among them itself.
    pub fn yielding_to(&self, usage: u64) -> usize {
        let rest = &self.totals[self.taken..];
        let count = rest.partition_point(|it| it.0 - rest[0].0 < usage.div_ceil(USAGE_MARGIN));
        rest[count.saturating_sub(1)].1 - rest[0].1
    }

    /// Takes the next victim, and gives it with the bytes that it frees.
    pub fn pop(&mut self) -> Option<(Victim, usize)> {
        let victim = *self.order.get(self.taken)?;
        self.taken += 1;
        Some((victim, self.totals[self.taken].1 - self.totals[self.taken - 1].1))
    }
}

/// What evicting a slot would free.
fn bytes(Member { state, .. }: &Member) -> usize {
    state.held_bytes + if let Phase::Running(job) = state.phase { job.step.bytes } else { 0 }
}
