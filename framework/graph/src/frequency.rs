//! Estimates how often each node and edge runs.
//!
//! Edge weights become probabilities, after the edges into cold code and out of loops are made unlikely. Each loop,
//! innermost first, then learns what share of one trip comes round again, which gives its trip count (Wu and Larus).
//! A last pass over the whole graph multiplies these out.

use crate::loops::{Forest, ROOT};

const COLD_WEIGHT: f32 = 1.0 / 2048.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 15.0;
const MAX_TRIPS: f32 = 4096.0;
/// Each level of nesting costs a pass over the loop's nodes, so deeper loops count as running once.
const MAX_DEPTH: u32 = 12;
/// An edge in a tangle of `goto`s may enter thousands of loops at once. It is credited to the outermost of so many.
const MAX_ENTERED: usize = 32;
const MIN_FREQUENCY: f32 = 1e-12;
const MAX_FREQUENCY: f32 = 1e18;

/// A graph, and what is known of its branches.
pub trait Branches {
    fn successors(&self, node: u32) -> &[u32];
    /// Changes the weights, which start as 1, of the edges of a node that has several. They are positive, and relative
    /// to each other. Returns whether the program itself gave them, so that no guess should change them.
    fn weigh(&self, node: u32, weights: &mut [f32]) -> bool;
    /// Whether the node is expected never to run.
    fn is_cold(&self, node: u32) -> bool;
}

#[derive(Clone, Copy)]
struct Node {
    first_edge: u32,
    edge_count: u32,
    is_cold: bool,
}

/// Keep one and [`estimate`](Self::estimate) again to reuse its memory.
#[derive(Default)]
pub struct Frequencies {
    nodes: Vec<Node>,
    frequencies: Vec<f32>,
    probabilities: Vec<f32>,
    /// The node that each edge's flow is credited to: for a side entry into a loop, that loop's header.
    credited: Vec<u32>,
    trips: Vec<f32>,
}

impl Frequencies {
    pub fn estimate(&mut self, graph: &impl Branches, forest: Forest<'_>) {
        self.nodes.clear();
        self.nodes.resize(forest.nodes.len(), Node { first_edge: 0, edge_count: 0, is_cold: false });
        self.probabilities.clear();
        self.credited.clear();
        for &node in forest.order.iter().rev() {
            self.weigh_edges(graph, forest, node);
        }
        self.frequencies.clear();
        self.frequencies.resize(forest.nodes.len(), 0.0);
        self.trips.clear();
        self.trips.resize(forest.loops.len(), 1.0);
        for (id, found) in forest.loops.iter().enumerate().rev() {
            if found.depth <= MAX_DEPTH {
                let repeated = self.spread_one_trip(forest, id as u32);
                self.trips[id] = 1.0 / (1.0 - repeated).max(1.0 / MAX_TRIPS);
            }
        }
    }

    /// How often each node runs for one run of the entry; 0 if it is unreachable.
    #[inline]
    pub fn of_nodes(&self) -> &[f32] {
        &self.frequencies
    }

    /// How likely a reachable node is to take each of its edges.
    #[inline]
    pub fn probabilities(&self, node: u32) -> &[f32] {
        let Node { first_edge, edge_count, .. } = self.nodes[node as usize];
        &self.probabilities[first_edge as usize..][..edge_count as usize]
    }

    /// How often a loop's header runs each time that the loop is entered.
    #[inline]
    pub fn trips(&self, id: u32) -> f32 {
        self.trips[id as usize]
    }

    /// Whether every path from the node meets a cold one.
    #[inline]
    pub fn is_cold(&self, node: u32) -> bool {
        self.nodes[node as usize].is_cold
    }

    #[inline]
    fn weigh_edges(&mut self, graph: &impl Branches, forest: Forest<'_>, node: u32) {
        let (successors, first_edge) = (graph.successors(node), self.probabilities.len());
        let mut leads_to_cold = !successors.is_empty();
        for &target in successors {
            leads_to_cold &= self.is_cold(target);
            self.probabilities.push(1.0);
            self.credited.push(entry_towards(forest, node, target));
        }
        let is_cold = leads_to_cold || graph.is_cold(node);
        self.nodes[node as usize] =
            Node { first_edge: first_edge as u32, edge_count: successors.len() as u32, is_cold };
        if successors.len() < 2 {
            return;
        }
        let weights = &mut self.probabilities[first_edge..];
        if !graph.weigh(node, weights) {
            let own = forest.nodes[node as usize].innermost;
            let leaves = own != ROOT && successors.iter().any(|&target| !forest.contains(own, target));
            for (weight, &target) in weights.iter_mut().zip(successors) {
                if self.nodes[target as usize].is_cold {
                    *weight = COLD_WEIGHT;
                } else if leaves {
                    // Leaving the loop says more than what the branch tests.
                    let guess = if successors.len() == 2 { 1.0 } else { *weight };
                    *weight = if forest.contains(own, target) { guess } else { guess * LOOP_EXIT_WEIGHT };
                }
            }
        }
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }

    /// Sets the frequencies in a loop for one run of its header, and returns how much flows back to the header.
    fn spread_one_trip(&mut self, forest: Forest<'_>, id: u32) -> f32 {
        let found = &forest.loops[id as usize];
        let members = &forest.order[found.range()];
        members.iter().for_each(|&node| self.frequencies[node as usize] = 0.0);
        self.frequencies[found.header as usize] = 1.0;
        let mut repeated = 0.0;
        for &node in members {
            let own = forest.nodes[node as usize].innermost;
            let trips = if forest.loops[own as usize].header == node { self.trips[own as usize] } else { 1.0 };
            let frequency = (self.frequencies[node as usize] * trips).clamp(MIN_FREQUENCY, MAX_FREQUENCY);
            self.frequencies[node as usize] = frequency;
            let Node { first_edge, edge_count, .. } = self.nodes[node as usize];
            for edge in first_edge as usize..(first_edge + edge_count) as usize {
                let (target, flow) = (self.credited[edge], frequency * self.probabilities[edge]);
                let there = forest.nodes[target as usize].innermost;
                let goes_back = forest.loops[there as usize].header == target && forest.contains(there, node);
                if target == found.header {
                    repeated += flow;
                } else if !goes_back && forest.contains(id, target) {
                    self.frequencies[target as usize] += flow;
                }
            }
        }
        repeated
    }
}

/// The header of the outermost loop that an edge enters, or its target if it enters none.
#[inline]
fn entry_towards(forest: Forest<'_>, source: u32, mut target: u32) -> u32 {
    let mut id = forest.nodes[target as usize].innermost;
    for _ in 0..MAX_ENTERED {
        if id == ROOT || forest.contains(id, source) {
            break;
        }
        let entered = &forest.loops[id as usize];
        (target, id) = (entered.header, entered.parent);
    }
    target
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loops::LoopFinder;
    use crate::loops::tests::random_graph;

    struct Even<'g> {
        successors: &'g [Vec<u32>],
        cold: Option<u32>,
    }

    impl Branches for Even<'_> {
        fn successors(&self, node: u32) -> &[u32] {
            &self.successors[node as usize]
        }
        fn weigh(&self, _: u32, _: &mut [f32]) -> bool {
            false
        }
        fn is_cold(&self, node: u32) -> bool {
            self.cold == Some(node)
        }
    }

    fn estimate(successors: &[Vec<u32>], cold: Option<u32>) -> (Frequencies, Vec<u32>) {
        let (mut finder, mut frequencies) = (LoopFinder::default(), Frequencies::default());
        let forest = finder.find(successors.len(), |node| &successors[node as usize]);
        frequencies.estimate(&Even { successors, cold }, forest);
        (frequencies, forest.order.to_vec())
    }

    #[test]
    fn nested_loops_multiply_and_the_exit_runs_once() {
        let (found, _) = estimate(&[vec![1], vec![2], vec![2, 3], vec![1, 4], vec![]], None);
        let expected = [1.0, 16.0, 256.0, 16.0, 1.0];
        assert!(found.of_nodes().iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < 0.01));
    }

    #[test]
    fn what_only_leads_to_cold_code_is_cold() {
        let (found, _) = estimate(&[vec![1, 3], vec![2], vec![], vec![]], Some(2));
        assert!(found.is_cold(1) && !found.is_cold(0));
        assert!(found.of_nodes()[1] < 0.001 && found.of_nodes()[3] > 0.999);
    }

    #[test]
    fn every_reachable_node_runs_finitely_often() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let (found, reachable) = estimate(&random_graph(&mut rng), None);
            for (node, &frequency) in (0..).zip(found.of_nodes()) {
                assert!(frequency.is_finite() && (frequency > 0.0) == reachable.contains(&node));
            }
        }
    }
}
