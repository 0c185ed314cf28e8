//! The parts into which its given words divide a template.

use foldhash::HashMap;

use crate::engine::{Node, Word, WordId, index::Graph};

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
    pub distances: HashMap<Node, u32>,
    /// Every other free word is at least this many moves from the goal.
    pub horizon: u32,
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

    /// False if a free word at this position is known to be too far from the goal.
    #[inline]
    pub fn is_in_reach(&self, node: Node, position: usize) -> bool {
        self.distances.get(&node).copied().unwrap_or(self.horizon) as usize <= self.last - position
    }
}
