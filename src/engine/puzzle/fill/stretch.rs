//! The parts into which its given words divide a template.

use foldhash::HashMap;

use crate::{
    engine::{
        Node, Word, WordId,
        bfs::Bfs,
        index::{Component, Graph},
    },
    scheduler::work::WorkMeter,
};

/// The work of storing one distance, for [`WorkMeter`].
const STORE_WORK: usize = 12;

/// A ladder with blanks.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub begin: Word<'a>,
    /// `None` is a blank.
    pub between: &'a [Option<Word<'a>>],
    pub end: WordId,
}

/// A run of blanks, perhaps empty, and the given word after it.
pub struct Stretch {
    /// The given word before the blanks, unless it is an unlisted begin.
    pub from: Option<Node>,
    pub goal: Node,
    /// The positions in the template of the first blank and of the goal.
    pub first: usize,
    pub last: usize,
    /// The moves to the goal from each word that is free to fill a blank, short of the horizon.
    distances: HashMap<Node, u32>,
    /// Every other free word is at least this many moves from the goal.
    horizon: u32,
}

impl Stretch {
    /// Returns `None` if a given word is not in the end's component, bar an unlisted begin.
    pub fn divide(template: Template, graph: &Graph) -> Option<Vec<Self>> {
        let component = graph.place(template.end).component;
        let node = |word: Word| {
            let place = graph.place(word.id()?);
            (place.component == component).then_some(place.node)
        };
        let mut from = match template.begin {
            Word::Unlisted(_) => None,
            listed => Some(node(listed)?),
        };
        let entries = template.between.iter().copied().chain([Some(Word::Listed(template.end))]);
        let (mut stretches, mut first) = (Vec::new(), 1);
        for (last, entry) in (1..).zip(entries) {
            let Some(word) = entry else { continue };
            let (goal, distances) = (node(word)?, HashMap::default());
            stretches.push(Self { from, goal, first, last, distances, horizon: 1 });
            (from, first) = (Some(goal), last + 1);
        }
        Some(stretches)
    }

    /// Searches out from the goal through free words, and keeps up to `capacity` distances.
    pub async fn measure(
        &mut self,
        (component, bfs): (Component<'_>, &mut Bfs),
        is_free: impl Fn(Node) -> bool,
        capacity: usize,
        meter: &mut WorkMeter,
    ) {
        bfs.start(component, &[self.goal]);
        while self.horizon as usize <= self.last - self.first {
            let work = bfs.expand(component);
            meter.spend(work + STORE_WORK * bfs.level().len()).await;
            bfs.retain(&is_free);
            if self.distances.len() + bfs.level().len() > capacity {
                break;
            }
            self.distances.extend(bfs.level().iter().map(|&node| (node, self.horizon)));
            self.horizon = if bfs.level().is_empty() { u32::MAX } else { self.horizon + 1 };
        }
    }

    /// False if a free word at this position is known to be too far from the goal.
    #[inline]
    pub fn is_in_reach(&self, node: Node, position: usize) -> bool {
        self.distances.get(&node).copied().unwrap_or(self.horizon) as usize <= self.last - position
    }
}
