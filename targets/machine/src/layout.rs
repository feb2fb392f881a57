//! Puts the allocated blocks in order.
//!
//! The *nodes* are the blocks and the edges that have code of their own. Blocks that only jump are bypassed, and edges
//! that do the same on the way to the same block share one node. The order grows in traces: each node is followed by
//! its likeliest successor, unless much of that successor's flow comes from nodes that are still to be placed. When a
//! trace ends, the earliest node left starts the next, which keeps loops together. Cold nodes go last.

use crate::flow::{Edge, Flow};
use crate::{NONE, refill};

/// A node that runs this much less often than its loop is entered is moved out of the way.
const COLD_RATIO: f32 = 1.0 / 256.0;
/// How many distinct edges into one block are remembered as candidates for sharing.
const MAX_SHARED: usize = 8;

/// What there is to emit.
pub trait Contents {
    /// Whether the block does nothing but jump to its one successor.
    fn only_jumps(&self, block: u32) -> bool;
    fn edge_has_code(&self, edge: u32) -> bool;
    /// Whether two edges into one block have the same code.
    fn edges_agree(&self, first: u32, second: u32) -> bool;
    /// Whether the edge's code ends by leaving the function, and so never reaches the edge's target.
    fn edge_returns(&self, edge: u32) -> bool;
    /// Whether the edge's target could be reached by running on from the end of its source.
    fn can_fall_through(&self, edge: u32) -> bool;
}

/// A block's number, or the number of blocks plus an edge's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Node(pub u32);

#[derive(Clone, Copy)]
struct State {
    /// The node that stands in for this one.
    forward: u32,
    frequency: f32,
    /// The flow from earlier nodes that are not placed yet.
    waiting: f32,
    is_cold: bool,
    is_reached: bool,
    is_listed: bool,
    is_placed: bool,
}

#[derive(Default)]
pub struct Layout {
    pub order: Vec<Node>,
    states: Vec<State>,
    /// The nodes in the order of the flow graph.
    natural: Vec<u32>,
    block_count: u32,
}

impl Layout {
    /// Without `optimize`, nodes keep the order of the flow graph.
    pub fn compute(&mut self, flow: &Flow, contents: &impl Contents, optimize: bool) {
        self.block_count = flow.blocks.len() as u32;
        let unreached = State {
            forward: NONE,
            frequency: 0.0,
            waiting: 0.0,
            is_cold: false,
            is_reached: false,
            is_listed: false,
            is_placed: false,
        };
        refill(&mut self.states, flow.blocks.len() + flow.edges.len(), unreached);
        self.bypass(flow, contents);
        self.list_nodes(flow, contents);
        self.order.clear();
        if !optimize {
            return self.order.extend(self.natural.iter().map(|&node| Node(node)));
        }
        for take_cold in [false, true] {
            for index in 0..self.natural.len() {
                let state = self.states[self.natural[index] as usize];
                if !state.is_placed && (take_cold || !state.is_cold) {
                    self.place_trace(flow, contents, self.natural[index]);
                }
            }
        }
    }

    pub fn node_count(&self) -> usize {
        self.states.len()
    }

    /// Where to go to take an edge.
    #[inline]
    pub fn target(&self, edge: u32) -> Node {
        Node(self.states[(self.block_count + edge) as usize].forward)
    }

    /// Where to go to run a block.
    #[inline]
    pub fn start_of(&self, block: u32) -> Node {
        Node(self.states[block as usize].forward)
    }

    /// The edge that a node stands for, unless it is a block.
    #[inline]
    pub fn edge_of(&self, node: Node) -> Option<u32> {
        node.0.checked_sub(self.block_count)
    }

    fn bypass(&mut self, flow: &Flow, contents: &impl Contents) {
        // Headers are never bypassed, so the edges that go backwards can be settled first.
        for region in &flow.regions[1..] {
            self.states[region.blocks.start as usize].forward = region.blocks.start;
            self.forward_edges_into(flow, contents, region.blocks.start);
        }
        for block in (0..self.block_count).rev().filter(|&block| !flow.is_loop_header(block)) {
            let is_bypassed = block != 0 && contents.only_jumps(block);
            self.states[block as usize].forward =
                if is_bypassed { self.target(flow.blocks[block as usize].edges.start).0 } else { block };
            self.forward_edges_into(flow, contents, block);
        }
    }

    fn forward_edges_into(&mut self, flow: &Flow, contents: &impl Contents, block: u32) {
        let (mut distinct, mut count) = ([NONE; MAX_SHARED], 0);
        // The latest edge stands for those like it, so that the shared node comes after all its predecessors.
        for &edge in flow.incoming(block).iter().rev() {
            let is_backward = |edge: u32| flow.edges[edge as usize].from >= block;
            let is_alike = |&other: &u32| is_backward(other) == is_backward(edge) && contents.edges_agree(edge, other);
            self.states[(self.block_count + edge) as usize].forward = if !contents.edge_has_code(edge) {
                self.states[block as usize].forward
            } else if let Some(other) = distinct[..count.min(MAX_SHARED)].iter().copied().find(is_alike) {
                self.block_count + other
            } else {
                distinct[count % MAX_SHARED] = edge;
                count += 1;
                self.block_count + edge
            };
        }
    }

    /// Calls `visit(successor, frequency, can fall through)`.
    #[inline]
    fn for_successors(
        &mut self,
        flow: &Flow,
        contents: &impl Contents,
        node: u32,
        mut visit: impl FnMut(&mut Self, u32, f32, bool),
    ) {
        match self.edge_of(Node(node)) {
            Some(edge) if contents.edge_returns(edge) => {}
            Some(edge) => {
                visit(self, self.start_of(flow.edges[edge as usize].to).0, self.states[node as usize].frequency, true)
            }
            None => {
                for edge in flow.blocks[node as usize].edges.range() {
                    visit(
                        self,
                        self.target(edge as u32).0,
                        flow.edges[edge].frequency,
                        contents.can_fall_through(edge as u32),
                    );
                }
            }
        }
    }

    fn list_nodes(&mut self, flow: &Flow, contents: &impl Contents) {
        self.natural.clear();
        self.states[0].is_reached = true;
        for (index, block) in (0..).zip(&flow.blocks) {
            for &edge in flow.incoming(index).iter().filter(|&&edge| flow.edges[edge as usize].from < index) {
                self.list_node(flow, contents, self.block_count + edge, index);
            }
            self.list_node(flow, contents, index, index);
            for edge in block.edges.range().filter(|&edge| flow.edges[edge].to <= index) {
                self.list_node(flow, contents, self.block_count + edge as u32, index);
            }
        }
    }

    #[inline]
    fn list_node(&mut self, flow: &Flow, contents: &impl Contents, node: u32, block: u32) {
        let state = &mut self.states[node as usize];
        if !state.is_reached {
            return;
        }
        let expected = flow.region_of(block).entry_frequency.min(1.0);
        state.is_cold = node != 0 && (flow.blocks[block as usize].cold || state.frequency < expected * COLD_RATIO);
        state.is_listed = true;
        self.natural.push(node);
        self.for_successors(flow, contents, node, |layout, successor, frequency, _| {
            let state = &mut layout.states[successor as usize];
            if !state.is_listed {
                state.is_reached = true;
                state.frequency += frequency;
                state.waiting += frequency;
            }
        });
    }

    /// The node that is best put just before a loop's header: the moves on a conditional way back to it. That saves a
    /// jump on each trip, and costs one on entry.
    fn prelude(&self, flow: &Flow, contents: &impl Contents, header: u32) -> Option<Node> {
        if header >= self.block_count || !flow.is_loop_header(header) {
            return None;
        }
        let back = flow.incoming(header).iter().filter(|&&edge| flow.edges[edge as usize].from >= header);
        let &edge = back.max_by_key(|&&edge| flow.edges[edge as usize].frequency.to_bits())?;
        let Edge { from, frequency, .. } = flow.edges[edge as usize];
        let is_worth_it = flow.outgoing(from).len() > 1 && frequency > 2.0 * flow.region_of(header).entry_frequency;
        (is_worth_it && contents.edge_has_code(edge)).then(|| self.target(edge))
    }

    fn place_trace(&mut self, flow: &Flow, contents: &impl Contents, mut node: u32) {
        while node != NONE {
            if let Some(prelude) = self.prelude(flow, contents, node) {
                self.states[prelude.0 as usize].is_placed = true;
                self.order.push(prelude);
            }
            self.states[node as usize].is_placed = true;
            self.order.push(Node(node));
            let is_cold = self.states[node as usize].is_cold;
            let (mut best, mut best_frequency, mut open) = (NONE, 0.0, 0.0);
            self.for_successors(flow, contents, node, |layout, successor, frequency, can_fall_through| {
                let state = &mut layout.states[successor as usize];
                if state.is_placed {
                    return;
                }
                state.waiting -= frequency;
                open += frequency;
                let is_ready = 1.5 * state.waiting <= frequency && (is_cold || !state.is_cold);
                if can_fall_through && is_ready && (best == NONE || frequency > best_frequency) {
                    (best, best_frequency) = (successor, frequency);
                }
            });
            let is_two_way = self.edge_of(Node(node)).is_none() && flow.outgoing(node).len() == 2;
            node = if is_two_way || 5.0 * best_frequency >= open { best } else { NONE };
        }
    }
}
