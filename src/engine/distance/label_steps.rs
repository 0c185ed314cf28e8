//! First steps for hub labels, so that a step of a ladder reads one word's record and not the
//! labels of all its neighbors.
//!
//! If a neighbor is on a shortest ladder to the end, some hub in its label is too. So each word
//! keeps those hubs of its neighbors' labels to which that neighbor is the first step.

use std::{iter::zip, sync::atomic::Ordering::Relaxed};

use super::{
    FAR, hubs,
    label_build::{LabelBuild, NODES_PER_PIECE, boxed_bytes},
    labels::{Cell, Entry, Labels, LabelsToEnd, entries, is_tail_within},
    rows::{find_steps, steps_fit_a_byte, through},
};
use crate::{
    engine::{Node, prefetch::prefetch},
    scheduler::{turn::Turn, work::Interrupted},
};

/// The step from a hub to itself. It comes after every edge.
const NO_STEP: u8 = u8::MAX;
/// A step reads half of a record on average, and the processor follows a longer read by itself.
const PREFETCHED_CELLS: usize = 192;
/// How many of a word's edges can be ruled out by the word before it.
const MASK_BITS: u32 = u32::BITS;
const SAMPLED_RECORDS: usize = 256;

/// For each word, the first step towards each hub that can matter.
pub struct LabelSteps {
    /// The cells of a head.
    head_len: usize,
    /// A word's record starts with the step towards each head hub. Then come its edges in order,
    /// each as the neighbor, a [`LabelWalk::ruled_out`] for that neighbor, a count, and that many
    /// tail hubs with their distances from the word. The last edge has no hubs, since it is the
    /// step if no other is. A word whose steps do not fit in a byte has an empty record.
    records: Vec<Box<[Cell]>>,
}

/// A ladder that is being followed through labels, and the word that it has reached.
pub struct LabelWalk<'a> {
    steps: &'a LabelSteps,
    pub node: Node,
    /// The moves from `node` to the end.
    pub moves: u8,
    /// A bit for each edge that leads to the word before or to a neighbor of it, and so no nearer.
    ruled_out: u32,
    /// The head hubs that are on a shortest ladder from here. A step can only rule some out.
    head_hubs: Vec<u16>,
}

impl LabelSteps {
    /// Returns `None` if a sample of the records shows that they would take more work than is left.
    pub fn build(
        build: &LabelBuild,
        labels: &Labels,
        turn: &mut Turn,
    ) -> Result<Option<Self>, Interrupted> {
        let (mut writer, mut read) = (RecordWriter::default(), 0);
        for node in hubs::sample(build.component, 5).take(SAMPLED_RECORDS) {
            turn.check()?;
            writer.write(build, labels, node, &mut read);
        }
        if (read / SAMPLED_RECORDS * labels.len()) as u64 > build.work_left.load(Relaxed) {
            return Ok(None);
        }
        let nodes = Vec::from_iter(build.component.nodes());
        let pieces = turn.map(nodes.chunks(NODES_PER_PIECE), |nodes, writer, turn| {
            let (mut records, mut read) = (Vec::with_capacity(nodes.len()), 0);
            for &node in nodes {
                turn.check()?;
                records.push(RecordWriter::write(writer, build, labels, node, &mut read));
            }
            build.spend(read)?;
            build.memory.take(records.iter().map(|it| boxed_bytes(size_of_val(&**it))).sum())?;
            Ok(records)
        })?;
        Ok(Some(Self {
            head_len: labels.head_len,
            records: pieces.into_iter().flatten().collect(),
        }))
    }

    /// Starts at `node`, which is `moves` from the end.
    #[inline]
    pub fn walk(&self, node: Node, moves: u8, to_end: &LabelsToEnd) -> LabelWalk<'_> {
        let (head, mut head_hubs) = (to_end.labels.head(node), Vec::new());
        // Few hubs are on a ladder, so most of the heads are ruled out a vector at a time.
        for (part, (a, b)) in zip(head.chunks(32), to_end.head.chunks(32)).enumerate() {
            if through(a, b) == moves {
                let sums = zip(32 * part as u16.., zip(a, b).map(|(a, b)| a.saturating_add(*b)));
                head_hubs.extend(sums.filter(|&(_, sum)| sum == moves).map(|(hub, _)| hub));
            }
        }
        self.prefetch_address(node);
        LabelWalk { steps: self, node, moves, ruled_out: 0, head_hubs }
    }

    #[inline]
    fn prefetch_address(&self, node: Node) {
        prefetch(&self.records[node.index()..][..1]);
    }
}

impl<'a> LabelWalk<'a> {
    /// The word's steps towards the head hubs, and its edges, if it has a record.
    #[inline]
    fn record(&self) -> Option<(&'a [u8], &'a [Cell])> {
        let (steps, edges) = self.steps.records[self.node].split_at_checked(self.steps.head_len)?;
        Some((steps.as_flattened(), edges))
    }

    /// Prepares for [`LabelWalk::advance`].
    #[inline]
    pub fn prefetch(&self) {
        if let Some((steps, edges)) = self.record().filter(|_| self.moves > 1) {
            prefetch(&edges[..edges.len().min(PREFETCHED_CELLS)]);
            self.head_hubs.iter().for_each(|&hub| prefetch(&steps[hub.into()..][..1]));
        }
    }

    /// Moves on to the first neighbor that is nearer to the end. Returns false, and does not, if no
    /// steps are kept for this word.
    #[inline]
    pub fn advance(&mut self, to_end: &LabelsToEnd) -> bool {
        let Some((steps, mut edges)) = self.record() else { return false };
        let step_to = |hub: &u16| steps[usize::from(*hub)];
        let (by_head, mut edge) = (self.head_hubs.iter().map(step_to).min(), 0);
        while let Some((&header, rest)) = edges.split_first_chunk() {
            let [neighbor, ruled_out, count] = header;
            let (neighbor, hubs) = (Node(u32::from_le_bytes(neighbor)), u32::from_le_bytes(count));
            let (hubs, later) = rest.split_at(hubs as usize);
            self.steps.prefetch_address(neighbor);
            if Some(edge) == by_head
                || later.is_empty()
                || self.ruled_out & 1 == 0 && is_tail_within(to_end.by_hub, hubs, self.moves)
            {
                self.head_hubs.retain(|hub| step_to(hub) == edge);
                (self.node, self.ruled_out) = (neighbor, u32::from_le_bytes(ruled_out));
                self.moves -= 1;
                return true;
            }
            (edges, edge, self.ruled_out) = (later, edge + 1, self.ruled_out >> 1);
        }
        false
    }
}

/// Working memory for making one word's record after another's.
#[derive(Default)]
struct RecordWriter {
    record: Vec<Cell>,
    /// The longest way to each head hub that is of no use, because a shorter one exists or an
    /// earlier edge has one as short.
    head: Vec<u8>,
    /// The longest useless way to each tail hub, as far as it is known.
    by_hub: Vec<u8>,
    /// By hub, whether it is in the word's own tail, so that its distance is known exactly.
    is_own: Vec<bool>,
    /// One edge's offers of other hubs, whose labels have to be read.
    unsettled: Vec<Cell>,
}

impl RecordWriter {
    /// Adds the bytes of labels that it reads to `read`.
    fn write(
        &mut self,
        build: &LabelBuild,
        labels: &Labels,
        node: Node,
        read: &mut usize,
    ) -> Box<[Cell]> {
        if !steps_fit_a_byte(build.component, node) {
            return Box::default();
        }
        let Self { record, head, by_hub, is_own, unsettled } = self;
        record.clear();
        record.resize(labels.head_len, [NO_STEP; 4]);
        find_steps(build.component, node, |node| labels.head(node), record.as_flattened_mut());

        head.clear();
        head.extend(labels.head(node).iter().map(|moves| moves.saturating_add(1)));
        by_hub.resize(labels.len().next_power_of_two(), FAR);
        is_own.resize(labels.len(), false);
        for Entry { hub, moves } in entries(labels.tail(node)) {
            (by_hub[hub], is_own[hub]) = (moves + 1, true);
        }
        let neighbors = build.component.edges(node);
        for (edge, &neighbor) in neighbors.iter().enumerate() {
            let is_near = |other: &Node| *other == node || neighbors.binary_search(other).is_ok();
            let shared = zip(0..MASK_BITS, build.component.edges(neighbor))
                .map(|(bit, other)| u32::from(is_near(other)) << bit);
            record.extend([neighbor.0, shared.sum(), 0].map(u32::to_le_bytes));
            if edge + 1 == neighbors.len() {
                break;
            }
            let first = record.len();
            let offers =
                entries(labels.tail(neighbor)).map(|it| Entry { moves: it.moves + 1, ..it });
            unsettled.clear();
            for offer in offers.clone().filter(|offer| offer.moves < by_hub[offer.hub]) {
                if is_own[offer.hub] { &mut *record } else { &mut *unsettled }.push(offer.pack());
            }
            *read += size_of_val(labels.tail(neighbor));
            *read += build.keep_shortest(unsettled, labels, (head, by_hub), record);
            record[first - 1] = ((record.len() - first) as u32).to_le_bytes();

            offers.for_each(|Entry { hub, moves }| by_hub[hub] = by_hub[hub].min(moves));
            zip(&mut *head, labels.head(neighbor))
                .for_each(|(a, b)| *a = b.saturating_add(1).min(*a));
        }
        for &near in neighbors.iter().chain([&node]) {
            entries(labels.tail(near))
                .for_each(|it| (by_hub[it.hub], is_own[it.hub]) = (FAR, false));
        }
        record[..].into()
    }
}
