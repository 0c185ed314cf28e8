//! Answers a block of warm queries, a step of every query at a time.
//!
//! Precomputed distances are far larger than the processor's cache, and one read of them costs as
//! much as the rest of a query several times over. Reads that do not depend on each other overlap
//! when nothing comes between them, so each step first works out every address, and then only reads.

use std::{iter::zip, slice};

use crate::{
    engine::{
        Node, WordId,
        distance::{
            Distances, Effect, FAR, LabelScratch, LabelSteps, Labels, Oracle, Patch, StepTable,
        },
        index::{Component, Graph, Place},
        prefetch::prefetch,
    },
    scheduler::work::WorkMeter,
};

/// The most queries in a block.
pub const BLOCK: usize = 64;

/// The labels of this many queries stay in the processor's nearest cache together.
const LABELS_AT_ONCE: usize = 4;

/// The start of a ladder that was not needed.
const NO_LADDER: u16 = u16::MAX;

/// The part of each answer that a block's lookup must give.
#[derive(Clone, Copy, PartialEq)]
pub enum BlockNeed<'a> {
    Lengths,
    /// A length needs its ladder too, unless the distances rule out that any of these words is on it.
    LengthsAvoiding(&'a [WordId]),
    Ladders,
}

/// What the precomputed distances say about one query.
pub enum BlockResult<'a> {
    /// `ladder` is its first ladder if that is needed, and otherwise empty.
    Found { length: u32, ladder: &'a [WordId] },
    /// Its words are in different components.
    Disconnected,
}

/// The answers to the last block of queries.
pub struct BlockLookup {
    /// For each query: its moves or [`FAR`], and where its ladder starts in `words`.
    moves: [u8; BLOCK],
    first_words: [u16; BLOCK],
    disconnected: [bool; BLOCK],
    words: Vec<WordId>,
    labels: [LabelScratch; LABELS_AT_ONCE],
}

impl Default for BlockLookup {
    fn default() -> Self {
        let (words, labels) = Default::default();
        Self {
            moves: [FAR; BLOCK],
            first_words: [0; BLOCK],
            disconnected: [false; BLOCK],
            words,
            labels,
        }
    }
}

/// A ladder that is being followed through a table, and the word that it has reached.
#[derive(Clone, Copy)]
struct Walk<'a> {
    table: &'a StepTable,
    component: Component<'a>,
    node: Node,
    end: Node,
    query: usize,
}

/// A query in a component that has labels.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    labels: &'a Labels,
    /// `None` if ladders were not asked for.
    steps: Option<&'a LabelSteps>,
    /// The component's own number and patch, which place an avoided word in these labels.
    origin: (u32, Option<&'a Patch>),
    component: Component<'a>,
    begin: Node,
    end: Node,
    query: usize,
}

/// A query in a patched component, which is first looked up in the base.
struct Patched<'a> {
    patch: &'a Patch,
    component: Component<'a>,
    begin: Node,
    end: Node,
    query: usize,
}

impl BlockLookup {
    /// Looks up at most [`BLOCK`] queries as if there were no filter. With `may_stop`, it leaves some
    /// out once half of the slice is spent.
    pub fn look_up(
        &mut self,
        graph: &Graph,
        distances: Distances,
        pairs: &[[Option<WordId>; 2]],
        (need, may_stop): (BlockNeed, bool),
        meter: &mut WorkMeter,
    ) {
        let with_ladders = need != BlockNeed::Lengths;
        let (mut cells, mut compact, mut labelled) = ([&FAR; BLOCK], Vec::new(), Vec::new());
        let mut walks = Vec::with_capacity(if with_ladders { pairs.len() } else { 0 });
        let mut patched = Vec::new();
        self.disconnected = [false; BLOCK];
        for (query, pair) in pairs.iter().enumerate() {
            let [Some(begin), Some(end)] = *pair else { continue };
            let (begin, end) = (graph.place(begin), graph.place(end));
            if begin.component != end.component {
                self.disconnected[query] = true;
                continue;
            }
            let number = end.component;
            let Some((precomputed, patch)) = distances.of(number) else { continue };
            let (mut begin, mut end) = (begin.node, end.node);
            if let Some(patch) = patch {
                patched.reserve(pairs.len() - query);
                patched.push(Patched {
                    patch,
                    component: graph.component(number),
                    begin,
                    end,
                    query,
                });
                let Some(old) = patch.old_node(begin).zip(patch.old_node(end)) else { continue };
                patch.prefetch(begin, old.0);
                patch.prefetch(end, old.1);
                (begin, end) = old;
            }
            let component = || match patch {
                Some(_) => precomputed.snapshot.component(),
                None => graph.component(number),
            };
            match &precomputed.oracle {
                Oracle::StepTable(table) => {
                    cells[query] = &table.row(end)[begin];
                    prefetch(slice::from_ref(cells[query]));
                    if with_ladders {
                        walks.push(Walk { table, component: component(), node: begin, end, query });
                    }
                }
                Oracle::CompactTable(table) if !with_ladders => {
                    compact.reserve(pairs.len() - query);
                    compact.push((table.row(end).cells(begin), query))
                }
                Oracle::Labels(labels, steps) if !with_ladders || steps.is_some() => {
                    labels.prefetch_address(begin);
                    labels.prefetch_address(end);
                    let steps = steps.as_ref().filter(|_| with_ladders);
                    labelled.push(Labelled {
                        labels,
                        steps,
                        origin: (number, patch),
                        component: component(),
                        begin,
                        end,
                        query,
                    })
                }
                _ => continue,
            }
            distances.count_demand(number, precomputed.search_work as u64);
        }
        read(&cells[..pairs.len()], &mut self.moves);
        compact.iter().for_each(|&(cells, query)| self.moves[query] = cells.moves());

        walks.retain(|walk| self.moves[walk.query] < FAR);
        let mut words = 0;
        for walk in &walks {
            self.first_words[walk.query] = words;
            words += u16::from(self.moves[walk.query]) + 1;
        }
        self.words.resize(words.into(), WordId(0));
        self.walk(walks);
        meter.charge(16 * compact.len() + 12 * usize::from(words));
        let avoided = match need {
            BlockNeed::LengthsAvoiding(ids) => {
                Some(Vec::from_iter(ids.iter().map(|&id| graph.place(id))))
            }
            _ => None,
        };
        for queries in labelled.chunks(LABELS_AT_ONCE) {
            meter.charge(self.read_labels(queries, avoided.as_deref()));
            if may_stop && meter.is_half_spent() {
                break;
            }
        }
        meter.charge(16 * patched.len());
        patched.into_iter().for_each(|query| self.apply_patch(query, with_ladders));
    }

    /// Turns the base's answer to a query into the component's own, or else leaves it to a search.
    #[inline]
    fn apply_patch(&mut self, patched: Patched, with_ladders: bool) {
        let Patched { patch, component, begin, end, query } = patched;
        let moves = &mut self.moves[query];
        if !with_ladders {
            *moves = patch.moves(begin, end, *moves);
        } else if self.first_words[query] == NO_LADDER {
            if patch.effect(begin, end, *moves) != Effect::Unchanged {
                *moves = FAR;
            }
        } else if let Effect::Unchanged | Effect::Blocked = patch.effect(begin, end, *moves) {
            for word in &mut self.words[self.first_words[query].into()..][..=usize::from(*moves)] {
                match patch.new_node(Node(word.0)) {
                    Some(node) => *word = component.word(node),
                    None => *moves = FAR,
                }
            }
        } else {
            *moves = FAR;
        }
    }

    /// Answers the queries whose components have labels, and returns the work done.
    fn read_labels(&mut self, queries: &[Labelled], avoided: Option<&[Place]>) -> usize {
        for Labelled { labels, begin, end, .. } in queries {
            labels.prefetch(*begin);
            labels.prefetch(*end);
        }
        let mut walks = Vec::new();
        for (labelled, scratch) in zip(queries, &mut self.labels) {
            let Labelled { labels, steps, origin: (number, patch), component, begin, end, query } =
                *labelled;
            let to_end = labels.towards(end, scratch);
            let moves = to_end.moves(begin);
            self.moves[query] = moves;
            let is_clear = |place: &Place| {
                let node = Some(place.node).filter(|_| place.component == number);
                let node = node.and_then(|node| patch.map_or(Some(node), |it| it.old_node(node)));
                node.is_none_or(|node| !to_end.may_pass(begin, node, moves))
            };
            if avoided.is_some_and(|avoided| avoided.iter().all(is_clear)) {
                self.first_words[query] = NO_LADDER;
            } else if let Some(steps) = steps.filter(|_| moves < FAR) {
                self.first_words[query] = self.words.len() as u16;
                self.words.resize(self.words.len() + usize::from(moves) + 1, component.word(end));
                walks.push((labelled, steps.walk(begin, moves, &to_end), to_end));
            }
        }
        // The walks take turns, so that each one's next record arrives while the others work.
        let mut reads = 2 * queries.len();
        walks.iter().for_each(|(_, walk, _)| walk.prefetch());
        while !walks.is_empty() {
            reads += walks.len();
            walks.retain_mut(|(Labelled { component, query, .. }, walk, to_end)| {
                let at = self.first_words[*query] + u16::from(self.moves[*query] - walk.moves);
                self.words[usize::from(at)] = component.word(walk.node);
                if walk.moves <= 1 {
                    return false;
                } else if !walk.advance(to_end) {
                    self.moves[*query] = FAR;
                    return false;
                }
                walk.prefetch();
                true
            });
        }
        reads * Labels::COST + 48 * queries.len() * avoided.map_or(0, <[_]>::len)
    }

    fn walk(&mut self, mut walks: Vec<Walk>) {
        // With the longest first, those still going are always at the front.
        walks.sort_unstable_by_key(|walk| !self.moves[walk.query]);
        for step in 0..FAR {
            for walk in &walks {
                self.words[usize::from(self.first_words[walk.query]) + usize::from(step)] =
                    walk.component.word(walk.node);
            }
            while walks.pop_if(|walk| walk.node == walk.end).is_some() {}
            if walks.is_empty() {
                return;
            }
            advance(&mut walks);
        }
    }

    /// Returns `None` if the query needs a search.
    #[inline]
    pub fn get(&self, query: usize) -> Option<BlockResult<'_>> {
        match self.moves[query] {
            FAR => self.disconnected[query].then_some(BlockResult::Disconnected),
            moves => {
                let first = usize::from(self.first_words[query]);
                let ladder = self.words.get(first..=first + usize::from(moves)).unwrap_or_default();
                Some(BlockResult::Found { length: u32::from(moves) + 1, ladder })
            }
        }
    }
}

fn advance(walks: &mut [Walk]) {
    let (mut cells, mut steps) = ([&FAR; BLOCK], [0; BLOCK]);
    zip(&mut cells, &*walks).for_each(|(cell, walk)| *cell = walk.table.step(walk.node, walk.end));
    read(&cells[..walks.len()], &mut steps);
    zip(walks, steps)
        .for_each(|(walk, step)| walk.node = walk.component.edges(walk.node)[usize::from(step)]);
}

#[inline(never)]
fn read(cells: &[&u8], values: &mut [u8]) {
    zip(values, cells).for_each(|(value, cell)| *value = **cell);
}
