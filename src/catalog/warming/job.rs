//! Plans or builds the distances of one component.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use crate::{
    catalog::list::List,
    engine::distance::{Plan, Precomputed, Technique},
    memory::Lease,
    scheduler::{turn::Turn, work::Interrupted},
};

pub struct Job {
    pub list: Arc<List>,
    pub component: u32,
    /// Pays for a copy of the graph, and for working memory.
    pub working: Lease,
    /// What to build, and a lease of its forecast size. With none, the job makes a plan.
    pub build: Option<(Arc<Plan>, Technique, Lease)>,
}

pub enum Outcome {
    Planned(Plan),
    Built(Precomputed),
    Interrupted(Interrupted),
    Panicked,
}

impl Job {
    /// It works on a copy of the graph, so that a long build keeps no replaced list in memory.
    pub fn run(self, turn: &mut Turn) -> Outcome {
        let Self { list, component, working: _working, build } = self;
        let work = || {
            turn.check()?;
            let graph = list.index.graph.component(component).copy();
            drop(list);
            match build {
                None => Plan::make(graph.component(), turn).map(Outcome::Planned),
                Some((plan, technique, lease)) => {
                    plan.build(technique, graph.component(), lease, turn).map(Outcome::Built)
                }
            }
        };
        let result = catch_unwind(AssertUnwindSafe(work));
        result.map_or(Outcome::Panicked, |it| it.unwrap_or_else(Outcome::Interrupted))
    }
}
