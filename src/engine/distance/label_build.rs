//! Builds hub labels by distance, on many threads (Li, Qiao, Qin, Zhang, Chang and Lin, 2019).
//!
//! A hub is in a word's label if it outranks every other word on the shortest ladders between the
//! two. It is then also in the label of a neighbor, one move nearer. So each round offers every
//! word the hubs that its neighbors gained in the round before, and the word keeps those to which
//! the labels so far know no way as short. Words do not depend on each other within a round, and
//! the result is the same on any number of threads.

use std::{
    iter::zip,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use super::{
    FAR,
    hubs::Hubs,
    labels::{Cell, Entry, LabelScratch, Labels, entries, is_tail_within},
    rows::{each_distance, through},
};
use crate::{
    engine::{Node, bfs::MultiSourceBfs, index::Component},
    memory::Allowance,
    scheduler::{turn::Turn, work::Interrupted},
};

/// The nodes that a thread takes at a time.
pub const NODES_PER_PIECE: usize = 256;
/// How many offers ahead a hub's label is prefetched.
const LOOKAHEAD: usize = 2;

/// The memory that a boxed slice of this many bytes takes, with its address and the allocator's waste.
pub fn boxed_bytes(bytes: usize) -> usize {
    32 + bytes + bytes / 4
}

/// The inputs and the limits of a build of labels and their steps.
pub struct LabelBuild<'a> {
    pub component: Component<'a>,
    pub hubs: &'a Hubs,
    pub memory: &'a Allowance,
    /// The bytes of labels that may still be read. The build fails when they run out.
    pub work_left: AtomicU64,
}

/// The entries that some consecutive words gain in a round, and how many of them each word has.
#[derive(Default)]
struct Gains {
    cells: Vec<Cell>,
    counts: Vec<u32>,
}

/// The hubs that each word and each group has on offer: those that it gained in the last round.
struct Offers<'a> {
    labels: &'a Labels,
    /// How many entries that is, at the end of each word's tail.
    counts: &'a [u32],
    of_groups: Vec<Vec<Cell>>,
}

impl Offers<'_> {
    #[inline]
    fn of(&self, node: Node) -> &[Cell] {
        match self.counts[node] as usize {
            0 => &[],
            count => &self.labels.cells[node][self.labels.cells[node].len() - count..],
        }
    }
}

impl LabelBuild<'_> {
    /// Builds the labels, with the best `width` hubs as their heads.
    pub fn labels(&self, width: usize, turn: &mut Turn) -> Result<Labels, Interrupted> {
        let mut labels = self.heads(width, turn)?;
        let nodes = Vec::from_iter(self.component.nodes());
        let mut counts = Vec::from_iter(nodes.iter().map(|&node| labels.tail(node).len() as u32));
        for moves in 1..FAR {
            let offers = self.offers(&labels, &counts, turn)?;
            let gains = turn.map(nodes.chunks(NODES_PER_PIECE), |nodes, space, turn| {
                self.gains(nodes, &offers, moves, space, turn)
            })?;
            self.memory.give_back(offers.of_groups.iter().map(|it| size_of_val(&**it)).sum());
            if gains.iter().all(|gains| gains.cells.is_empty()) {
                break;
            }
            counts.clear();
            counts.extend(gains.iter().flat_map(|gains| &gains.counts));
            turn.map(
                zip(labels.cells.chunks_mut(NODES_PER_PIECE), gains),
                |(labels, gains), (), _| {
                    let mut rest = &gains.cells[..];
                    for (label, count) in zip(labels, gains.counts).filter(|(_, count)| *count > 0)
                    {
                        let gained;
                        (gained, rest) = rest.split_at(count as usize);
                        *label = [label, gained].concat().into();
                    }
                    Ok(())
                },
            )?;
        }
        Ok(labels)
    }

    /// Labels with whole heads, and in each tail only the word itself, unless it is a head hub.
    fn heads(&self, width: usize, turn: &mut Turn) -> Result<Labels, Interrupted> {
        let Hubs { by_rank, ranks } = self.hubs;
        let width = width.min(ranks.len());
        let head_len = width.div_ceil(size_of::<Cell>());
        let search_bytes = ranks.len() * MultiSourceBfs::BYTES_PER_NODE;
        let label_bytes = boxed_bytes((head_len + 1) * size_of::<Cell>());
        self.memory.take(ranks.len() * label_bytes + search_bytes)?;
        let label = |&rank: &u32| {
            let own =
                (rank as usize >= width).then(|| Entry { hub: rank as usize, moves: 0 }.pack());
            turn.check().map(|()| std::iter::repeat_n([FAR; 4], head_len).chain(own).collect())
        };
        let mut cells: Vec<Box<[Cell]>> = ranks.iter().map(label).collect::<Result<_, _>>()?;
        let set = |hub: usize, node: Node, moves| cells[node].as_flattened_mut()[hub] = moves;
        each_distance(
            self.component,
            &by_rank[..width],
            &mut MultiSourceBfs::default(),
            turn,
            set,
        )?;
        self.memory.give_back(search_bytes);
        Ok(Labels { head_len, cells })
    }

    fn offers<'a>(
        &self,
        labels: &'a Labels,
        counts: &'a [u32],
        turn: &mut Turn,
    ) -> Result<Offers<'a>, Interrupted> {
        let mut offers = Offers { labels, counts, of_groups: Vec::new() };
        let groups = 0..self.component.group_count() as u32;
        offers.of_groups = turn.map(groups, |group, is_taken: &mut Vec<bool>, _| {
            is_taken.resize(labels.len(), false);
            let members = self.component.members(group).iter();
            let all = members.flat_map(|&member| offers.of(member)).copied();
            let take =
                |cell: &Cell| !std::mem::replace(&mut is_taken[Entry::unpack(cell).hub], true);
            let distinct = Vec::from_iter(all.filter(take));
            entries(&distinct).for_each(|entry| is_taken[entry.hub] = false);
            self.memory.take(size_of_val(&*distinct))?;
            Ok(distinct)
        })?;
        Ok(offers)
    }

    /// Finds the entries of `nodes` that are `moves` long.
    fn gains(
        &self,
        nodes: &[Node],
        offers: &Offers,
        moves: u8,
        (scratch, offered): &mut (LabelScratch, Vec<Cell>),
        turn: &mut Turn,
    ) -> Result<Gains, Interrupted> {
        let (labels, mut gains, mut read) = (offers.labels, Gains::default(), 0);
        offered.resize(labels.len() + 1, Cell::default());
        for &node in nodes {
            let by_edge = self.component.edges(node).iter().map(|&near| offers.of(near));
            let groups = self.component.groups(node).iter();
            let lists = by_edge.chain(groups.map(|&group| &offers.of_groups[group as usize][..]));
            let (before, bytes) =
                (gains.cells.len(), lists.clone().map(size_of_val).sum::<usize>());
            if bytes > 0 {
                turn.check()?;
                let (own, rank) = (labels.towards(node, scratch), self.hubs.ranks[node] as usize);
                // A hub is marked once it is taken. This loop has no branch to mispredict.
                let mut len = 0;
                lists.flat_map(entries).for_each(|Entry { hub, .. }| {
                    let is_new = (own.by_hub[hub] == FAR) & (hub < rank);
                    own.by_hub[hub] -= u8::from(is_new);
                    offered[len] = Entry { hub, moves }.pack();
                    len += usize::from(is_new);
                });
                entries(&offered[..len]).for_each(|entry| own.by_hub[entry.hub] = FAR);
                read += bytes + size_of_val(labels.tail(node));
                read += self.keep_shortest(
                    &offered[..len],
                    labels,
                    (own.head, own.by_hub),
                    &mut gains.cells,
                );
            }
            gains.counts.push((gains.cells.len() - before) as u32);
        }
        self.spend(read)?;
        self.memory.take(boxed_bytes(size_of_val(&*gains.cells)) - boxed_bytes(0))?;
        gains.cells.shrink_to_fit();
        Ok(gains)
    }

    /// Adds to `kept` the offers that are shorter than every way to their hub through a known one.
    /// The known ones are a head, and a tail that is spread out. Returns the bytes of labels read.
    pub fn keep_shortest(
        &self,
        offers: &[Cell],
        labels: &Labels,
        (head, by_hub): (&[u8], &[u8]),
        kept: &mut Vec<Cell>,
    ) -> usize {
        let hub = |offer| self.hubs.by_rank[Entry::unpack(offer).hub];
        let mut read = offers.len() * head.len();
        for (at, offer) in offers.iter().enumerate() {
            if let Some(later) = offers.get(at + 2 * LOOKAHEAD) {
                labels.prefetch_address(hub(later));
            }
            if let Some(later) = offers.get(at + LOOKAHEAD) {
                labels.prefetch(hub(later));
            }
            let (node, moves) = (hub(offer), Entry::unpack(offer).moves);
            if through(head, labels.head(node)) > moves {
                read += size_of_val(labels.tail(node));
                if !is_tail_within(by_hub, labels.tail(node), moves) {
                    kept.push(*offer);
                }
            }
        }
        read
    }

    /// Counts bytes of labels that were read.
    pub fn spend(&self, bytes: usize) -> Result<(), Interrupted> {
        let spend = |left: u64| left.checked_sub(bytes as u64);
        self.work_left.fetch_update(Relaxed, Relaxed, spend).map_err(|_| Interrupted::Overran)?;
        Ok(())
    }
}
