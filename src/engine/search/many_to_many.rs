//! The distances between every word of one set and every word of another, in one component.

use super::{route::DistancesToEnd, tree::SEARCHES_PER_TREE};
use crate::{
    engine::{
        Node,
        bfs::{Bfs, MultiSourceBfs, SourceSet},
        distance::{FAR, LabelBatch, LabelScratch, Labels, Oracle, Patch},
        index::Component,
    },
    scheduler::work::WorkMeter,
};

/// The work of a whole search for each word of a real list's component.
pub const WORK_PER_NODE: usize = 16;
/// A batch of sources passes over the component once for each move, so it costs about this many searches.
const SEARCHES_PER_BATCH: usize = 32;

/// How many whole searches it costs to search from this many sources together.
pub fn searches_together(sources: usize) -> usize {
    sources.min(SEARCHES_PER_BATCH) * sources.div_ceil(MultiSourceBfs::WIDTH)
}

/// A row or a column of a matrix.
#[derive(Clone, Copy)]
pub struct Line {
    pub node: Node,
    /// The index of a cell in the output is its row's offset plus its column's offset.
    pub offset: usize,
}

/// A matrix's cell that holds no length yet, and needs a search of its own.
pub const UNKNOWN: u32 = u32::MAX;

/// The cells where some rows and columns cross. Ladders can be reversed, so the shorter of the two
/// sides is taken as the sources.
pub struct ManyToMany<'a> {
    component: Component<'a>,
    sources: &'a [Line],
    targets: &'a [Line],
    /// Cells hold 0, for no ladder, until they are given a length or [`UNKNOWN`].
    cells: &'a mut [u32],
}

impl<'a> ManyToMany<'a> {
    /// Each side is in the order of its nodes.
    pub fn new(component: Component<'a>, mut sides: [&'a [Line]; 2], cells: &'a mut [u32]) -> Self {
        sides.sort_by_key(|side| side.len());
        Self { component, sources: sides[0], targets: sides[1], cells }
    }

    /// The most bytes that one takes in a component of this size.
    pub fn memory(nodes: usize) -> usize {
        nodes * size_of::<u32>()
            + nodes.min(MultiSourceBfs::MAX_NODES) * MultiSourceBfs::BYTES_PER_NODE
    }

    /// Returns the number of cells that it leaves [`UNKNOWN`].
    pub async fn read(
        &mut self,
        (oracle, patch): (&Oracle, Option<&Patch>),
        meter: &mut WorkMeter,
    ) -> usize {
        // The patch ignores the base's distance from a word that the base lacks, so any node will do.
        let old =
            |line: &Line| patch.map_or(line.node, |it| it.old_node(line.node).unwrap_or_default());
        let (mut unknown, patch_work) = (0, patch.map_or(0, |_| 8));
        let mut set = |source: &Line, target: &Line, moves| {
            let moves = patch.map_or(moves, |patch| patch.moves(source.node, target.node, moves));
            unknown += usize::from(moves == FAR);
            self.cells[source.offset + target.offset] =
                if moves < FAR { u32::from(moves) + 1 } else { UNKNOWN };
        };
        if let Oracle::Labels(labels, _) = oracle {
            for sources in self.sources.chunks(LabelBatch::WIDTH) {
                let batch = LabelBatch::new(labels, sources.iter().map(old));
                meter.charge(8 * Labels::COST * sources.len() + labels.len() / 8);
                for target in self.targets {
                    for (source, moves) in sources.iter().zip(batch.moves(old(target))) {
                        set(source, target, moves);
                    }
                    meter.spend(4 * Labels::COST + sources.len() * patch_work).await;
                }
            }
            return unknown;
        }
        let mut unused = LabelScratch::default();
        for source in self.sources {
            let row = DistancesToEnd::new(oracle, old(source), &mut unused);
            self.targets.iter().for_each(|target| set(source, target, row.moves(old(target))));
            meter.spend(32 + self.targets.len() * (row.cost() + patch_work)).await;
        }
        unknown
    }

    /// Whether this many cells are quicker to search for one at a time than all are together.
    /// `guided_work` is the work of one pair, if it can be guided.
    pub fn is_quicker_by_pairs(&self, cells: usize, guided_work: Option<usize>) -> bool {
        let whole_search = WORK_PER_NODE * self.component.len();
        let together = whole_search * searches_together(self.sources.len());
        cells * guided_work.unwrap_or(whole_search / SEARCHES_PER_TREE) < together
    }

    /// Makes every cell [`UNKNOWN`].
    pub fn leave_to_pairs(self) {
        for source in self.sources {
            self.targets.iter().for_each(|it| self.cells[source.offset + it.offset] = UNKNOWN);
        }
    }

    /// A node that `allowed` refuses can still be either end of a ladder.
    pub async fn search(
        mut self,
        allowed: impl Fn(Node) -> bool,
        bfs: &mut Bfs,
        meter: &mut WorkMeter,
    ) {
        let targets = TargetsByNode::new(self.component, self.targets);
        let mut multi_source = MultiSourceBfs::default();
        for mut sources in self.sources.chunks(MultiSourceBfs::WIDTH) {
            while let Some(source) = sources.split_off_first() {
                self.search_from_one(source, &targets, &allowed, bfs, meter).await;
                // Searching from many at once passes over the whole component once for each move.
                let passes = bfs.depth() as usize * self.component.len();
                if passes < sources.len() * bfs.reached().len()
                    && self.component.len() <= MultiSourceBfs::MAX_NODES
                {
                    self.search_from_many(sources, &targets, &allowed, &mut multi_source, meter)
                        .await;
                    break;
                }
            }
        }
    }

    async fn search_from_one(
        &mut self,
        source: &Line,
        targets: &TargetsByNode<'_>,
        allowed: impl Fn(Node) -> bool,
        bfs: &mut Bfs,
        meter: &mut WorkMeter,
    ) {
        bfs.start(self.component, &[source.node]);
        while !bfs.level().is_empty() {
            let length = bfs.depth() + 1;
            bfs.retain(|node| {
                targets
                    .at(node)
                    .iter()
                    .for_each(|it| self.cells[source.offset + it.offset] = length);
                length == 1 || allowed(node)
            });
            meter.spend(bfs.expand(self.component)).await;
        }
        meter.charge(self.targets.len());
    }

    async fn search_from_many(
        &mut self,
        sources: &[Line],
        targets: &TargetsByNode<'_>,
        allowed: impl Fn(Node) -> bool,
        bfs: &mut MultiSourceBfs,
        meter: &mut WorkMeter,
    ) {
        let nodes: Vec<_> = sources.iter().map(|source| source.node).collect();
        bfs.start(self.component, &nodes, |node| allowed(node) || !targets.at(node).is_empty());
        let dead_ends = self.targets.iter().map(|it| it.node).filter(|&node| !allowed(node));
        let dead_ends: Vec<_> = dead_ends.collect();
        for source in sources {
            targets.at(source.node).iter().for_each(|it| self.cells[source.offset + it.offset] = 1);
        }
        for length in 2.. {
            let arrive = |node, from: SourceSet| {
                for target in targets.at(node) {
                    from.for_each(|source| {
                        self.cells[sources[source].offset + target.offset] = length
                    });
                }
            };
            let Some(work) = bfs.advance(self.component, arrive) else { return };
            dead_ends.iter().for_each(|&node| bfs.stop_at(node));
            meter.spend(work).await;
        }
    }
}

/// Finds the targets that are a given node. A matrix may repeat a word.
struct TargetsByNode<'a> {
    targets: &'a [Line],
    starts: Vec<u32>,
}

impl<'a> TargetsByNode<'a> {
    fn new(component: Component, targets: &'a [Line]) -> Self {
        let mut starts = Vec::with_capacity(component.len() + 1);
        (0..).zip(targets).for_each(|(at, target)| starts.resize(target.node.index() + 1, at));
        starts.resize(component.len() + 1, targets.len() as u32);
        Self { targets, starts }
    }

    #[inline]
    fn at(&self, node: Node) -> &'a [Line] {
        &self.targets[self.starts[node] as usize..self.starts[node.index() + 1] as usize]
    }
}
