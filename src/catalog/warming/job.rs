//! Patches, plans or builds the distances of one component.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use super::policy::{Forecast, Outcome};
use crate::{
    catalog::list::List,
    engine::{
        distance::{
            ComponentDistances, LandmarkPlan, Landmarks, Patch, Plan, Precomputed, Technique,
        },
        index::Snapshot,
    },
    memory::Lease,
    scheduler::{turn::Turn, work::Interrupted},
};

/// A job with all that it needs, except for its component.
pub struct ReadyJob {
    /// The memory reservation for a snapshot, and for planning.
    pub working: Lease,
    /// The memory reservation for the distances that it makes.
    pub lease: Lease,
    pub work: Work,
}

pub enum Work {
    /// It chooses among these bases, which have these numbers.
    Patch(Vec<Arc<Precomputed>>, Vec<u64>),
    Landmarks(LandmarkPlan),
    Plan,
    /// It has the plan if one has just been made, and otherwise makes it again.
    Build(Technique, Option<Box<Plan>>),
}

/// How a job ended, and what it made.
pub struct Product {
    pub outcome: Outcome,
    pub distances: Option<ComponentDistances>,
    pub plan: Option<Box<Plan>>,
}

impl Product {
    pub fn nothing(outcome: Outcome) -> Self {
        Self { outcome, distances: None, plan: None }
    }

    pub fn new(outcome: Outcome, distances: ComponentDistances) -> Self {
        Self { outcome, distances: Some(distances), plan: None }
    }
}

impl ReadyJob {
    /// What it does, for the log.
    pub fn name(&self) -> String {
        match &self.work {
            Work::Patch(..) => "Patch".to_owned(),
            Work::Landmarks(_) => "Landmarks".to_owned(),
            Work::Plan => "Plan".to_owned(),
            Work::Build(technique, _) => format!("{technique:?}"),
        }
    }

    /// Works on the component with this number. It holds the list only until it has copied that.
    pub fn run(self, list: Arc<List>, component: u32, turn: &mut Turn) -> Product {
        match catch_unwind(AssertUnwindSafe(|| self.try_run(list, component, turn))) {
            Ok(Ok(product)) => product,
            Ok(Err(cause)) => Product::nothing(Outcome::Interrupted(cause)),
            Err(_) => Product::nothing(Outcome::Panicked),
        }
    }

    fn try_run(
        self,
        list: Arc<List>,
        number: u32,
        turn: &mut Turn,
    ) -> Result<Product, Interrupted> {
        let Self { working: _working, lease, work } = self;
        turn.check()?;
        if let Work::Build(technique, Some(plan)) = work {
            drop(list);
            return follow(*plan, Some(technique), lease, turn);
        }
        let snapshot = Snapshot::take(&list.index, list.index.graph.component(number));
        drop(list);
        match work {
            Work::Patch(bases, numbers) => {
                let Some(patch) = Patch::build(&snapshot, &bases, lease, turn)? else {
                    return Ok(Product::nothing(Outcome::NoBase));
                };
                let at = bases.iter().position(|base| Arc::ptr_eq(base, &patch.base));
                let base = numbers[at.expect("a patch is of one of the bases")];
                let outcome = Outcome::Patched { base, is_half_full: patch.is_half_full };
                Ok(Product::new(outcome, ComponentDistances::Patched(patch.into())))
            }
            Work::Landmarks(plan) => {
                let landmarks = Landmarks::build(&snapshot, plan, lease, turn)?.into();
                Ok(Product::new(Outcome::Landmarks, ComponentDistances::Landmarks(landmarks)))
            }
            Work::Plan => follow(Plan::make(snapshot, turn)?, None, lease, turn),
            Work::Build(technique, _) => {
                follow(Plan::make(snapshot, turn)?, Some(technique), lease, turn)
            }
        }
    }
}

/// Builds `technique` if the plan has it, which it may not if that was chosen from a relative's
/// forecast. Otherwise it gives the plan's own forecast, with any landmarks.
fn follow(
    plan: Plan,
    technique: Option<Technique>,
    lease: Lease,
    turn: &mut Turn,
) -> Result<Product, Interrupted> {
    if let Some(technique) = technique
        && plan.choices.iter().any(|choice| choice.technique == technique)
    {
        let built = plan.build(technique, lease, turn)?.into();
        return Ok(Product::new(Outcome::Built, ComponentDistances::Built(built)));
    }
    let landmarks = plan.landmarks(lease, turn)?;
    let forecast = Forecast {
        nodes: plan.snapshot.component().len(),
        choices: plan.choices.clone(),
        landmarks: landmarks.as_ref().map(|landmarks| landmarks.plan.clone()),
    };
    let distances = landmarks.map(|landmarks| ComponentDistances::Landmarks(landmarks.into()));
    Ok(Product { outcome: Outcome::Planned(forecast), distances, plan: Some(plan.into()) })
}
