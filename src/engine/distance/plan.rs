//! Finds the techniques that are faster than searching a component, from a few sampled searches.
//!
//! Every cost is counted and not timed, so a busy machine chooses the same. A graph that suits
//! nothing is found out before anything large is built.

use super::{
    CompactTable, FAR, LabelSteps, LandmarkPlan, Landmarks, Oracle, Precomputed, StepTable,
    hubs::{self, Hubs},
    label_build::{LabelBuild, boxed_bytes},
    labels::MAX_NODES,
    rows::Rows,
};
use crate::{
    engine::{
        Node,
        bfs::BidirectionalBfs,
        index::{Component, Snapshot},
    },
    memory::{Allowance, Lease},
    scheduler::{
        turn::Turn,
        work::{self, Interrupted, WorkMeter},
    },
};

/// Up to this size a table with steps (128 MiB) builds in a fraction of a second, and is far
/// quicker to read than anything else.
pub const SMALL_TABLE_NODES: usize = 8192;
/// A compact table of this size takes 320 MiB, and a few seconds of one core.
pub const MAX_TABLE_NODES: usize = 1 << 15;
/// A large table may hold this many pairs for each unit of work that a search costs.
const TABLE_PAIRS_PER_UNIT: usize = 1 << 20;
/// Building a table passes over the whole graph once for each move, which long ladders make too slow.
const MAX_MOVES_FOR_LARGE_TABLE: usize = 32;
/// A table gives way to a smaller technique unless there is room for it this many times over, so
/// that one component leaves most of the memory to the others.
const TABLES_OF_ROOM: usize = 4;
/// Labels are built only if a length takes this many times less work than a search. A search misses
/// the cache more often, so in time the gain is about twice that.
const MIN_LENGTH_SPEEDUP: usize = 3;
/// Labels are preferred to a large table if they make even whole ladders this many times cheaper.
const MIN_LADDER_SPEEDUP: usize = 8;
/// Landmarks are kept only if they make a search take this many times less work.
const MIN_LANDMARK_SPEEDUP: f64 = 1.5;
/// A search that takes less work than this is too quick for hubs to gain anything.
const MIN_WORK_FOR_HUBS: usize = 192;
/// The most bytes that building labels may be forecast to read: about five minutes of one core.
const MAX_LABEL_WORK: u64 = 1 << 40;
/// A build stops once it has done this many times its forecast work. Real lists stay under 2.
const MAX_OVERRUN: u64 = 3;
/// The numbers of hubs that the head of a label may hold.
pub const HEAD_WIDTHS: [usize; 5] = [32, 64, 128, 256, 512];
const SAMPLED_SEARCHES: usize = 64;

/// The kinds of distances, in the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Technique {
    StepTable,
    CompactTable,
    LabelsWithSteps,
    Labels,
}

/// A technique that is faster than searching, with the memory that it needs.
#[derive(Clone, Copy)]
pub struct Choice {
    pub technique: Technique,
    /// The forecast size at the peak of the build.
    pub bytes: usize,
    /// How much memory must be free for this to be chosen.
    pub room: usize,
}

/// What could be built for one component.
pub struct Plan {
    /// The techniques that are faster than searching, if any. The best comes first, and each needs
    /// less room than the one before.
    pub choices: Vec<Choice>,
    pub snapshot: Snapshot,
    pub(super) search_work: usize,
    pub(super) hubs: Option<Hubs>,
    pub(super) labels: Option<LabelForecast>,
}

impl Plan {
    /// The memory that [`Plan::make`] takes for a component of this size.
    pub fn working_bytes(nodes: usize, threads: usize) -> usize {
        nodes * hubs::BYTES_PER_NODE * if nodes > SMALL_TABLE_NODES { threads } else { 1 }
    }

    /// The memory that [`Plan::landmarks`] takes for a component of this size.
    pub fn landmark_bytes(nodes: usize) -> usize {
        if nodes > SMALL_TABLE_NODES { Rows::bytes(nodes, Landmarks::COUNT) } else { 0 }
    }

    pub fn make(snapshot: Snapshot, turn: &mut Turn) -> Result<Self, Interrupted> {
        let component = snapshot.component();
        let search = SearchCost::of(component, turn, |bfs, (begin, end), meter| {
            work::finish(bfs.search(component, &[begin], end, None::<fn(Node) -> bool>, meter))
        })?;
        let (size, mut sizes, mut hubs, mut labels) = (component.len(), Vec::new(), None, None);
        let table = (Technique::CompactTable, CompactTable::usual_bytes(size, turn));
        if search.moves >= FAR.into() {
            // The usual ladder is too long for a distance to fit in a byte.
        } else if size <= SMALL_TABLE_NODES {
            let step_table = (Technique::StepTable, StepTable::bytes(size, turn));
            sizes.extend(StepTable::suits(component).then_some(step_table));
            sizes.push(table);
        } else {
            if size <= MAX_NODES && search.work >= MIN_WORK_FOR_HUBS {
                let hubs = hubs.insert(hubs::rank(component, turn)?);
                labels = LabelForecast::make(component, hubs, &search, turn)?;
            }
            let table_is_best = size <= MAX_TABLE_NODES
                && search.moves <= MAX_MOVES_FOR_LARGE_TABLE
                && size * size / TABLE_PAIRS_PER_UNIT <= search.work
                && labels
                    .as_ref()
                    .is_none_or(|it| it.ladder_work * MIN_LADDER_SPEEDUP > search.work);
            sizes.extend(table_is_best.then_some(table));
            if let Some(LabelForecast { label_bytes, step_bytes, .. }) = labels {
                sizes.push((Technique::LabelsWithSteps, label_bytes + step_bytes));
                sizes.push((Technique::Labels, label_bytes));
            }
        }
        let mut choices = Vec::<Choice>::new();
        for (at, &(technique, bytes)) in sizes.iter().enumerate() {
            let is_table = matches!(technique, Technique::StepTable | Technique::CompactTable);
            let bytes = bytes + snapshot.memory();
            let room =
                if is_table && at + 1 < sizes.len() { TABLES_OF_ROOM * bytes } else { bytes };
            if choices.last().is_none_or(|better| room < better.room) {
                choices.push(Choice { technique, bytes, room });
            }
        }
        Ok(Self { choices, snapshot, search_work: search.work, hubs, labels })
    }

    /// Builds landmarks within `lease`, and keeps them if they shorten the sampled searches enough.
    pub fn landmarks(
        &self,
        lease: Lease,
        turn: &mut Turn,
    ) -> Result<Option<Landmarks>, Interrupted> {
        let Some(Hubs { by_rank, .. }) = &self.hubs else { return Ok(None) };
        let words = by_rank[..Landmarks::COUNT].iter().map(|&hub| self.snapshot.word(hub).into());
        let plan = LandmarkPlan { words: words.collect(), helps_ladders: false };
        let component = self.snapshot.component();
        let mut landmarks = Landmarks::build(&self.snapshot, plan, lease, turn)?;
        let mut helps = |keeps_ladders| {
            let cost = SearchCost::of(component, turn, |bfs, (begin, end), meter| {
                work::finish(landmarks.search((component, begin, end), keeps_ladders, bfs, meter))
            });
            cost.map(|cost| cost.work as f64 * MIN_LANDMARK_SPEEDUP <= self.search_work as f64)
        };
        let (helps_lengths, helps_ladders) = (helps(false)?, helps(true)?);
        landmarks.plan.helps_ladders = helps_ladders;
        Ok(helps_lengths.then_some(landmarks))
    }

    /// Builds one of the choices within `lease`, which grows if the forecast was too low.
    pub fn build(
        self,
        technique: Technique,
        lease: Lease,
        turn: &mut Turn,
    ) -> Result<Precomputed, Interrupted> {
        let (memory, mut beats_search) = (Allowance::new(lease), true);
        let component = self.snapshot.component();
        memory.take(self.snapshot.memory())?;
        let oracle = match technique {
            Technique::StepTable => Oracle::StepTable(StepTable::build(component, &memory, turn)?),
            Technique::CompactTable => {
                Oracle::CompactTable(CompactTable::build(component, &memory, turn)?)
            }
            Technique::LabelsWithSteps | Technique::Labels => {
                let forecast = self.hubs.as_ref().zip(self.labels.as_ref());
                let (hubs, LabelForecast { width, build_work, ladder_work, .. }) =
                    forecast.expect("labels are a choice only if they were forecast");
                beats_search = *ladder_work < self.search_work;
                let work_left = build_work.saturating_mul(MAX_OVERRUN).into();
                let build = LabelBuild { component, hubs, memory: &memory, work_left };
                let labels = build.labels(*width, turn)?;
                let steps = (technique == Technique::LabelsWithSteps)
                    .then(|| LabelSteps::build(&build, &labels, turn));
                Oracle::Labels(labels, steps.transpose()?.flatten())
            }
        };
        let (Self { snapshot, search_work, .. }, lease) = (self, memory.into_lease().into());
        Ok(Precomputed { oracle, search_work, beats_search, snapshot, lease })
    }
}

/// The mean work and length of a bidirectional search between random words.
struct SearchCost {
    work: usize,
    moves: usize,
}

impl SearchCost {
    /// Measures `search`. Every call uses the same pairs, so that the results can be compared.
    fn of(
        component: Component,
        turn: &mut Turn,
        search: impl Fn(&mut BidirectionalBfs, (Node, Node), &mut WorkMeter) -> Option<u32>,
    ) -> Result<Self, Interrupted> {
        let (mut searches, mut meter, mut moves) =
            (BidirectionalBfs::default(), WorkMeter::unlimited(), 0);
        for pair in
            hubs::sample(component, 3).zip(hubs::sample(component, 4)).take(SAMPLED_SEARCHES)
        {
            turn.check()?;
            moves += search(&mut searches, pair, &mut meter).unwrap_or(0) as usize;
        }
        Ok(Self {
            work: meter.spent() as usize / SAMPLED_SEARCHES,
            moves: moves / SAMPLED_SEARCHES,
        })
    }
}

/// The estimated shape and cost of labels that would be worth building.
pub(super) struct LabelForecast {
    pub width: usize,
    pub label_bytes: usize,
    pub step_bytes: usize,
    /// The bytes that building the labels and their steps reads.
    pub build_work: u64,
    /// The work of walking one ladder by testing the labels of each word's neighbors.
    pub ladder_work: usize,
}

impl LabelForecast {
    fn make(
        component: Component,
        hubs: &Hubs,
        search: &SearchCost,
        turn: &mut Turn,
    ) -> Result<Option<Self>, Interrupted> {
        // Reading a label misses the cache once; then 16 head bytes cost as much as a tail entry.
        let read = |width: usize, tail: usize| 32 + width / 16 + tail;
        let is_fast_enough = |read: usize| 2 * read * MIN_LENGTH_SPEEDUP <= search.work;
        let size = component.len();
        let tails = hubs::mean_tails(component, hubs, HEAD_WIDTHS, turn)?;
        // A tail entry takes four times the space of a head byte, and far more of the time.
        let shapes = HEAD_WIDTHS.into_iter().zip(tails);
        let (width, tail) = shapes.min_by_key(|(width, tail)| width + 8 * tail).unwrap_or_default();
        let degree = component.nodes().map(|node| component.degree(node)).sum::<usize>() / size;

        // Each entry is offered along every edge, and about two offers for each have a label read.
        let build_work =
            (size * (tail + 1)) as u64 * (2 * width + 4 * tail + 8 * degree + 256) as u64;
        let read = read(width, tail);
        Ok((is_fast_enough(read) && build_work <= MAX_LABEL_WORK).then(|| Self {
            width,
            label_bytes: size * boxed_bytes(width + 4 * tail),
            step_bytes: size * boxed_bytes(width + 5 * tail + 12 * degree.min(u8::MAX.into())),
            build_work,
            ladder_work: read + search.moves * (degree / 2 + 1) * read / 2,
        }))
    }
}
