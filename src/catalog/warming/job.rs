//! Plans or builds the distances of one component.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Weak,
};

use crate::{
    catalog::list::Content,
    engine::distance::{Plan, Precomputed, Technique},
    memory::Lease,
    scheduler::{turn::Turn, work::Interrupted},
};

pub struct Job {
    pub content: Weak<Content>,
    pub component: u32,
    /// Pays for a copy of the graph, and for working memory.
    pub working: Lease,
    /// The plan, if one has just been made. A later build makes it again.
    pub plan: Option<Plan>,
    /// What to build, and a lease of its forecast size. With none, the job only makes a plan.
    pub build: Option<(Technique, Lease)>,
}

pub enum Outcome {
    Planned(Plan),
    Built(Precomputed),
    /// Its list was gone before it began, though another may have the same graph.
    Orphaned,
    Interrupted(Interrupted),
    Panicked,
}

impl Job {
    /// It works on a copy of the graph, so that a long build keeps no replaced list in memory.
    pub fn run(self, turn: &mut Turn) -> Outcome {
        let Self { content, component, working: _working, plan, build } = self;
        let work = || {
            turn.check()?;
            let graph = content.upgrade().map(|it| it.index.graph.component(component).copy());
            let Some(graph) = graph else { return Ok(Outcome::Orphaned) };
            let plan = plan.map_or_else(|| Plan::make(graph.component(), turn), Ok)?;
            let Some((technique, lease)) = build else { return Ok(Outcome::Planned(plan)) };
            plan.build(technique, graph.component(), lease, turn).map(Outcome::Built)
        };
        let result = catch_unwind(AssertUnwindSafe(work));
        result.map_or(Outcome::Panicked, |it| it.unwrap_or_else(Outcome::Interrupted))
    }
}
