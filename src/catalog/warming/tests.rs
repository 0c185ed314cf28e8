//! What the catalog's tests need of the warmer.

use super::{Warmer, job::Product, policy::Outcome};
use crate::{
    catalog::List,
    engine::distance::{ComponentDistances, Forced},
};

impl Warmer {
    /// Builds again, with another technique, whatever distances of its own a list has.
    pub fn force(&self, list: &List, technique: Forced) {
        let mut records = self.records.lock();
        for (slot, built) in list.slots.iter().zip(technique.build(&list.index)) {
            let id = slot.id().unwrap();
            if records.policy.pretend_to_rebuild(id) {
                records.finish(id, Product::new(Outcome::Built, ComponentDistances::Built(built)));
            }
        }
    }
}
