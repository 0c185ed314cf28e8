//! Patches, plans or builds the distances of one component.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Weak},
};

use crate::{
    catalog::list::Content,
    engine::{
        distance::{LandmarkPlan, Landmarks, Patch, Plan, Precomputed, Technique},
        index::Snapshot,
    },
    memory::Lease,
    scheduler::{turn::Turn, work::Interrupted},
};

pub struct Job {
    /// An index that has the component, and its number there.
    pub source: (Weak<Content>, u32),
    /// Pays for a snapshot, and for working memory.
    pub working: Lease,
    /// The forecast size of what it makes.
    pub lease: Lease,
    pub work: Work,
}

pub enum Work {
    /// It chooses among these bases.
    Patch(Vec<Arc<Precomputed>>),
    Landmarks(LandmarkPlan),
    Plan,
    /// It has the plan if one has just been made, and otherwise makes it again.
    Build(Technique, Option<Box<Plan>>),
}

pub enum Outcome {
    Patched(Option<Patch>),
    Landmarks(Landmarks),
    Planned(Box<Plan>, Option<Landmarks>),
    Built(Box<Precomputed>),
    /// Its list was gone before it began, though another may have the same graph.
    ListGone,
    Interrupted(Interrupted),
    Panicked,
}

impl Job {
    /// What it does, for the log.
    pub fn name(&self) -> String {
        match &self.work {
            Work::Patch(_) => "Patch".to_owned(),
            Work::Landmarks(_) => "Landmarks".to_owned(),
            Work::Plan => "Plan".to_owned(),
            Work::Build(technique, _) => format!("{technique:?}"),
        }
    }

    pub fn run(self, turn: &mut Turn) -> Outcome {
        let result = catch_unwind(AssertUnwindSafe(|| self.try_run(turn)));
        result.map_or(Outcome::Panicked, |it| it.unwrap_or_else(Outcome::Interrupted))
    }

    fn try_run(self, turn: &mut Turn) -> Result<Outcome, Interrupted> {
        let Self { source: (content, number), working: _working, lease, work } = self;
        turn.check()?;
        if let Work::Build(technique, Some(plan)) = work {
            return Ok(Outcome::Built(plan.build(technique, lease, turn)?.into()));
        }
        let take = |it: Arc<Content>| Snapshot::take(&it.index, it.index.graph.component(number));
        let Some(snapshot) = content.upgrade().map(take) else { return Ok(Outcome::ListGone) };
        Ok(match work {
            Work::Patch(bases) => Outcome::Patched(Patch::build(&snapshot, &bases, lease, turn)?),
            Work::Landmarks(plan) => {
                Outcome::Landmarks(Landmarks::build(&snapshot, plan, lease, turn)?)
            }
            Work::Plan | Work::Build(..) => {
                let plan = Plan::make(snapshot, turn)?;
                // A technique that was chosen from a relative's plan may not be in this one.
                if let Work::Build(technique, _) = work
                    && plan.choices.iter().any(|choice| choice.technique == technique)
                {
                    return Ok(Outcome::Built(plan.build(technique, lease, turn)?.into()));
                }
                let floor = plan.landmarks(lease, turn)?;
                Outcome::Planned(plan.into(), floor)
            }
        })
    }
}
