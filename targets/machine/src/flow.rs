//! The machine's control-flow graph, with its loops and estimated frequencies.
//!
//! Blocks are renumbered so that every later phase can work on ranges: unreachable blocks are gone, a block follows
//! its dominators, the blocks of a loop are contiguous with the header first, and only an edge to a loop header goes
//! backwards. There is at most one edge between two blocks.

use heddle_graph::frequency::{Branches, Frequencies};
use heddle_graph::loops::LoopFinder;
use smallvec::SmallVec;

use crate::{NONE, Run, refill};

/// The graph that a [`Flow`] is built from. Block 0 is the entry and has no predecessors.
pub trait Source {
    /// Some of the blocks may be unreachable.
    fn block_count(&self) -> usize;
    /// Calls `visit(successor, weight)` for each edge. Weights are positive, and relative to each other.
    fn successors(&self, block: u32, visit: impl FnMut(u32, f32));
    /// Whether the program itself gave the weights, so that no guess should change them.
    fn has_stated_weights(&self, block: u32) -> bool;
    /// Whether the block is expected never to run.
    fn is_cold(&self, block: u32) -> bool;
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Its number in the [`Source`].
    pub source: u32,
    /// Its outgoing edges, in the order in which the source first named them.
    pub edges: Run,
    incoming: Run,
    /// The innermost loop around it.
    pub region: u32,
    /// How often it runs for each call of the function.
    pub frequency: f32,
    /// Whether every path from here meets a cold block.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub frequency: f32,
}

/// A loop. Region 0 is the whole function, and a region's number is above its parent's.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Its blocks, those of inner loops included. The first is the header.
    pub blocks: Run,
    pub parent: u32,
    pub depth: u32,
    /// Whether it holds no loop.
    pub is_innermost: bool,
    /// The source of the only edge into the loop, or [`NONE`] if there are several.
    pub entered_from: u32,
    /// How often it is entered.
    pub entry_frequency: f32,
}

impl Region {
    #[inline]
    pub fn contains(&self, block: u32) -> bool {
        (self.blocks.start..self.blocks.end).contains(&block)
    }
}

#[derive(Default)]
pub struct Flow {
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    pub regions: Vec<Region>,
    incoming: Vec<u32>,
    index_of: Vec<u32>,
    successors: Successors,
    loops: LoopFinder,
    frequencies: Frequencies,
}

/// The source's edges, by its own numbers. Those between the same two blocks are one, with the sum of their weights.
#[derive(Default)]
struct Successors {
    /// Where each block's edges start; the next entry is where they end.
    starts: Vec<u32>,
    targets: Vec<u32>,
    weights: Vec<f32>,
    /// By block: the latest edge into it.
    latest: Vec<u32>,
}

impl Successors {
    fn gather(&mut self, source: &impl Source) {
        let Self { starts, targets, weights, latest } = self;
        refill(starts, 1, 0);
        targets.clear();
        weights.clear();
        refill(latest, source.block_count(), NONE);
        for block in 0..source.block_count() as u32 {
            let start = targets.len();
            source.successors(block, |to, weight| {
                let edge = &mut latest[to as usize];
                if *edge != NONE && *edge as usize >= start {
                    weights[*edge as usize] += weight;
                } else {
                    *edge = targets.len() as u32;
                    targets.push(to);
                    weights.push(weight);
                }
            });
            starts.push(targets.len() as u32);
        }
    }

    #[inline]
    fn range(&self, block: u32) -> std::ops::Range<usize> {
        self.starts[block as usize] as usize..self.starts[block as usize + 1] as usize
    }

    #[inline]
    fn of(&self, block: u32) -> &[u32] {
        &self.targets[self.range(block)]
    }
}

struct Weighted<'a, S>(&'a Successors, &'a S);

impl<S: Source> Branches for Weighted<'_, S> {
    #[inline]
    fn successors(&self, block: u32) -> &[u32] {
        self.0.of(block)
    }

    fn weigh(&self, block: u32, weights: &mut [f32]) -> bool {
        weights.copy_from_slice(&self.0.weights[self.0.range(block)]);
        self.1.has_stated_weights(block)
    }

    #[inline]
    fn is_cold(&self, block: u32) -> bool {
        self.1.is_cold(block)
    }
}

impl Flow {
    /// Replaces the graph by that of `source`. Until [`Self::estimate_frequencies`], every block runs once.
    pub fn build(&mut self, source: &impl Source) {
        self.successors.gather(source);
        let forest = self.loops.find(source.block_count(), |block| self.successors.of(block));
        refill(&mut self.index_of, source.block_count(), NONE);
        self.blocks.clear();
        self.blocks.extend(forest.order.iter().zip(0..).map(|(&source, index)| {
            self.index_of[source as usize] = index;
            let (region, empty) = (forest.nodes[source as usize].innermost, Run::default());
            Block { source, edges: empty, incoming: empty, region, frequency: 1.0, cold: false }
        }));
        self.regions.clear();
        self.regions.extend(forest.loops.iter().map(|found| Region {
            blocks: Run { start: found.start, end: found.start + found.len },
            parent: found.parent,
            depth: found.depth,
            is_innermost: found.size == 1,
            entered_from: NONE,
            entry_frequency: 1.0,
        }));
        self.link_edges();
    }

    pub fn estimate_frequencies(&mut self, source: &impl Source) {
        let frequencies = &mut self.frequencies;
        frequencies.estimate(&Weighted(&self.successors, source), self.loops.forest());
        for block in &mut self.blocks {
            (block.frequency, block.cold) =
                (frequencies.of_nodes()[block.source as usize], frequencies.is_cold(block.source));
            for (edge, probability) in
                self.edges[block.edges.range()].iter_mut().zip(frequencies.probabilities(block.source))
            {
                edge.frequency = probability * block.frequency;
            }
        }
        for (region, id) in self.regions.iter_mut().zip(0..) {
            region.entry_frequency = self.blocks[region.blocks.start as usize].frequency / frequencies.trips(id);
        }
        if self.regions.len() > 1 {
            self.find_loop_entries();
        }
    }

    fn find_loop_entries(&mut self) {
        const SEVERAL: u32 = NONE - 1;
        // An edge may enter thousands of loops at once, so it skips those of which nothing more can be learnt.
        let mut above: SmallVec<[u32; 16]> = self.regions.iter().map(|region| region.parent).collect();
        for edge in &self.edges {
            let mut id = self.blocks[edge.to as usize].region as usize;
            while !self.regions[id].contains(edge.from) {
                let (entered_from, next) = (&mut self.regions[id].entered_from, above[id] as usize);
                *entered_from = if *entered_from == NONE { edge.from } else { SEVERAL };
                if self.regions[next].entered_from == SEVERAL {
                    above[id] = above[next];
                }
                id = next;
            }
        }
        self.regions
            .iter_mut()
            .filter(|region| region.entered_from == SEVERAL)
            .for_each(|region| region.entered_from = NONE);
    }

    /// The block made from the source's block, unless that cannot be reached.
    #[inline]
    pub fn block_of(&self, source: u32) -> Option<u32> {
        Some(self.index_of[source as usize]).filter(|&index| index != NONE)
    }

    /// The numbers of the edges into `block`, ordered by where they come from.
    #[inline]
    pub fn incoming(&self, block: u32) -> &[u32] {
        &self.incoming[self.blocks[block as usize].incoming.range()]
    }

    #[inline]
    pub fn outgoing(&self, block: u32) -> &[Edge] {
        &self.edges[self.blocks[block as usize].edges.range()]
    }

    #[inline]
    pub fn frequency(&self, block: u32) -> f32 {
        self.blocks[block as usize].frequency
    }

    #[inline]
    pub fn region_of(&self, block: u32) -> &Region {
        &self.regions[self.blocks[block as usize].region as usize]
    }

    #[inline]
    pub fn is_loop_header(&self, block: u32) -> bool {
        block != 0 && self.region_of(block).blocks.start == block
    }

    /// Leaves each edge's weight in its frequency.
    fn link_edges(&mut self) {
        self.edges.clear();
        for from in 0..self.blocks.len() {
            let start = self.edges.len();
            for edge in self.successors.range(self.blocks[from].source) {
                let (target, weight) = (self.successors.targets[edge], self.successors.weights[edge]);
                let to = self.index_of[target as usize];
                self.edges.push(Edge { from: from as u32, to, frequency: weight });
                self.blocks[to as usize].incoming.end += 1;
            }
            self.blocks[from].edges = Run::new(start, self.edges.len());
        }
        let mut start = 0;
        for block in &mut self.blocks {
            let count = block.incoming.len();
            block.incoming = Run::new(start, start);
            start += count;
        }
        refill(&mut self.incoming, start, 0);
        for (index, edge) in self.edges.iter().enumerate() {
            let incoming = &mut self.blocks[edge.to as usize].incoming;
            self.incoming[incoming.end as usize] = index as u32;
            incoming.end += 1;
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Each block's successors.
    pub struct Graph(pub Vec<Vec<u32>>);

    impl Graph {
        pub fn build_into(&self, flow: &mut Flow) {
            flow.build(self);
            flow.estimate_frequencies(self);
        }

        pub fn random(rng: &mut fastrand::Rng) -> Self {
            let count = rng.u32(2..16);
            Self(
                (0..count)
                    .map(|_| (0..[0, 1, 1, 2, 2, 2, 3][rng.usize(..7)]).map(|_| rng.u32(1..count)).collect())
                    .collect(),
            )
        }
    }

    impl Source for Graph {
        fn block_count(&self) -> usize {
            self.0.len()
        }
        fn successors(&self, block: u32, mut visit: impl FnMut(u32, f32)) {
            self.0[block as usize].iter().for_each(|&to| visit(to, 1.0));
        }
        fn has_stated_weights(&self, _: u32) -> bool {
            false
        }
        fn is_cold(&self, _: u32) -> bool {
            false
        }
    }

    #[test]
    fn only_edges_to_an_enclosing_header_go_backwards() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut flow = Flow::default();
        for _ in 0..2000 {
            Graph::random(&mut rng).build_into(&mut flow);
            for edge in flow.edges.iter().filter(|edge| edge.to <= edge.from) {
                assert!(flow.is_loop_header(edge.to) && flow.region_of(edge.to).contains(edge.from));
            }
            for block in 1..flow.blocks.len() as u32 {
                assert!(flow.edges[flow.incoming(block)[0] as usize].from < block);
                assert!(flow.frequency(block) > 0.0 && flow.frequency(block).is_finite());
            }
        }
    }

    #[test]
    fn nested_loops_multiply_and_the_exit_runs_once() {
        let mut flow = Flow::default();
        Graph(vec![vec![1], vec![2], vec![2, 3], vec![1, 4], vec![]]).build_into(&mut flow);
        let frequency = |source| flow.frequency(flow.block_of(source).unwrap());
        assert!(frequency(1) > 4.0 && frequency(2) > 4.0 * frequency(1));
        assert!((frequency(4) - 1.0).abs() < 0.01);
    }
}
