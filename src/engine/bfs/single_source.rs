//! One breadth-first search, advanced a level at a time, in space that is reused without clearing.

use std::ops::Range;

use crate::engine::{Node, index::Component};

/// Edges are visited this many at a time, which stays in the processor's nearest cache.
const EDGE_BUFFER: usize = 1024;

/// A breadth-first search whose caller advances it, and may prune it, a level at a time.
///
/// A node's mark is `top - depth`, or `top + 1` once it is pruned. Each search has a higher
/// `floor` than any earlier mark, so old marks read as unvisited, and since deeper is lower, a
/// visit is a `max` with no branch to mispredict.
#[derive(Default)]
pub struct Bfs {
    marks: Vec<u32>,
    group_marks: Vec<u32>,
    floor: u32,
    top: u32,
    /// The nodes reached, by depth, as far as `level.end`. One spare slot takes repeat visits.
    queue: Vec<Node>,
    level: Range<usize>,
    depth: u32,
    edge_buffer: Vec<Node>,
}

impl Bfs {
    pub fn start(&mut self, component: Component, sources: &[Node]) {
        let size = component.len();
        if self.marks.len() < size {
            self.marks.resize(size, 0);
            self.queue.resize(size + 1, Node(0));
        }
        if self.group_marks.len() < component.group_count() {
            self.group_marks.resize(component.group_count(), 0);
        }
        if self.top > u32::MAX - size as u32 - 3 {
            self.marks.fill(0);
            self.group_marks.fill(0);
            self.top = 0;
        }
        self.floor = self.top + 2;
        self.top = self.floor + size as u32;
        (self.level, self.depth) = (0..0, 0);
        self.visit(sources);
    }

    /// Starts the next level, empty. Returns the positions, for [`Bfs::reached`], of the last.
    pub fn next_level(&mut self) -> Range<usize> {
        self.depth += 1;
        let end = self.level.end;
        std::mem::replace(&mut self.level, end..end)
    }

    /// Adds to the current level those of `nodes` that are new, and returns the work done.
    #[inline]
    pub fn visit(&mut self, nodes: &[Node]) -> usize {
        let (marks, queue) = (&mut self.marks[..], &mut self.queue[..]);
        let (mark, floor, mut end) = (self.top - self.depth, self.floor, self.level.end);
        for &node in nodes {
            let old = marks[node];
            marks[node] = old.max(mark);
            queue[end] = node;
            end += usize::from(old < floor);
        }
        self.level.end = end;
        nodes.len()
    }

    /// Moves on to the next level, and returns the work done.
    pub fn expand(&mut self, component: Component) -> usize {
        // A loop over each node's few edges would mispredict its end every time. Copying them
        // together first, a fixed number at a go, leaves one long loop.
        let (mut edge_buffer, level) = (std::mem::take(&mut self.edge_buffer), self.next_level());
        edge_buffer.resize(EDGE_BUFFER, Node(0));
        let (mut len, mut work) = (0, 2 * level.len());
        for at in level.clone() {
            let node = self.queue[at];
            let (count, padded) = component.padded_edges(node);
            if count > padded.len() {
                work += self.visit(&component.edges(node)[padded.len()..]);
            }
            if len + padded.len() > EDGE_BUFFER {
                work += self.visit(&edge_buffer[..std::mem::take(&mut len)]);
            }
            edge_buffer[len..][..padded.len()].copy_from_slice(padded);
            len += count.min(padded.len());
        }
        work += self.visit(&edge_buffer[..len]);
        self.edge_buffer = edge_buffer;

        for at in level.filter(|_| component.group_count() > 0) {
            for &group in component.groups(self.queue[at]) {
                if std::mem::replace(&mut self.group_marks[group as usize], self.top) < self.floor {
                    work += self.visit(component.members(group));
                }
            }
        }
        work
    }

    /// Prunes the other nodes from the current level: they get no depth and lead nowhere.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(Node) -> bool) {
        let mut end = self.level.start;
        for at in self.level.clone() {
            let node = self.queue[at];
            let kept = keep(node);
            self.marks[node] = if kept { self.top - self.depth } else { self.top + 1 };
            self.queue[end] = node;
            end += usize::from(kept);
        }
        self.level.end = end;
    }

    /// Carries this search on to the sources of `other`, along shortest paths only. Its current
    /// level must meet `other` at `depth`. Returns the work done.
    pub fn trace_back(&mut self, component: Component, other: &Self, depth: u32) -> usize {
        let mut work = 0;
        for depth in (0..=depth).rev() {
            self.retain(|node| other.is_at(node, depth));
            if depth > 0 {
                work += self.expand(component);
            }
        }
        work
    }

    /// Searches to the last level, and returns the work done.
    pub fn run_to_end(&mut self, component: Component) -> usize {
        let mut work = 0;
        while !self.level.is_empty() {
            work += self.expand(component);
        }
        work
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.marks) + size_of_val(&*self.queue)
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn level(&self) -> &[Node] {
        &self.queue[self.level.clone()]
    }

    /// Every node that has been reached so far, nearest first.
    pub fn reached(&self) -> &[Node] {
        &self.queue[..self.level.end]
    }

    /// The depth of the last level that was not empty.
    pub fn radius(&self) -> u32 {
        self.reached().last().and_then(|&node| self.depth_of(node)).unwrap_or(0)
    }

    #[inline]
    pub fn depth_of(&self, node: Node) -> Option<u32> {
        Some(self.top.wrapping_sub(self.marks[node])).filter(|&depth| depth <= self.depth)
    }

    #[inline]
    pub fn is_at(&self, node: Node, depth: u32) -> bool {
        self.marks[node] == self.top - depth
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{testing, word::Rules};

    #[test]
    fn marks_survive_their_counter_wrapping() {
        let index = testing::index(&testing::chain(10), Rules::default());
        let chain = index.graph.component(0);
        let mut bfs = Bfs { top: u32::MAX - 40, ..Bfs::default() };
        for _ in 0..8 {
            bfs.start(chain, &[Node(0)]);
            assert_eq!(bfs.depth_of(Node(5)), None);
            bfs.run_to_end(chain);
            assert_eq!((bfs.depth_of(Node(5)), bfs.radius()), (Some(5), 9));
        }
        assert!(bfs.top < 100);
    }
}
