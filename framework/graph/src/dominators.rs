//! Dominator trees, by the semi-NCA algorithm of Georgiadis, Tarjan and Werneck. Nothing recurses.
//!
//! A depth-first search numbers the nodes. Semidominators are then found in reverse order of number, over a forest with
//! path compression. A node's immediate dominator is the nearest ancestor of its search parent, in the part of the tree
//! built so far, whose number is at most that of its semidominator.

use bytemuck::{Pod, Zeroable};

/// Stands for "no node".
pub const NONE: u32 = u32::MAX;

/// A directed graph whose nodes are dense numbers. Repeated edges are harmless.
pub trait Graph {
    fn node_count(&self) -> usize;
    fn successors(&self, node: u32) -> &[u32];
    fn predecessors(&self, node: u32) -> &[u32];
}

/// A node's place in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The immediate dominator; [`NONE`] for the entry and for unreachable nodes.
    pub parent: u32,
    /// Its position in [`DominatorTree::preorder`].
    pub preorder: u32,
    /// How many nodes it dominates, itself included; 0 if it is unreachable.
    pub size: u32,
    pub depth: u32,
    /// Its position in [`DominatorTree::reverse_postorder`].
    pub rank: u32,
}

const UNREACHABLE: Node = Node { parent: NONE, preorder: NONE, size: 0, depth: 0, rank: NONE };

/// A reachable node. All fields but `node` are search numbers.
#[derive(Clone, Copy)]
struct Vertex {
    node: u32,
    /// The search parent, and in the end the immediate dominator.
    dominator: u32,
    semidominator: u32,
    /// An ancestor in the forest, and the least semidominator on the way up to it.
    ancestor: u32,
    least: u32,
}

/// Keep one and [`compute`](Self::compute) again to reuse its memory.
#[derive(Default)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    preorder: Vec<u32>,
    order: DepthFirst,
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

impl DominatorTree {
    pub fn compute(&mut self, graph: &impl Graph, entry: u32) {
        let vertices = &mut self.vertices;
        vertices.clear();
        self.order.search(graph, entry, |node, parent| {
            let number = vertices.len() as u32;
            vertices.push(Vertex { node, dominator: parent, semidominator: number, ancestor: parent, least: number });
        });
        self.find_semidominators(graph);
        self.find_dominators(graph.node_count());
        self.number_tree();
    }

    /// Each node's place.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The reachable nodes; each is followed by all that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// See [`DepthFirst::reverse_postorder`].
    pub fn reverse_postorder(&self) -> &[u32] {
        &self.order.finished
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].size != 0
    }

    /// Whether `node` is reachable, and only through `dominator`.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let (above, below) = (&self.nodes[dominator as usize], &self.nodes[node as usize]);
        below.preorder.wrapping_sub(above.preorder) < above.size && below.size != 0
    }

    fn find_semidominators(&mut self, graph: &impl Graph) {
        for number in (1..self.vertices.len() as u32).rev() {
            let Vertex { node, dominator: mut semidominator, .. } = self.vertices[number as usize];
            for &predecessor in graph.predecessors(node) {
                semidominator = semidominator.min(match self.order.numbers[predecessor as usize] {
                    from if from <= number || from == NONE => from,
                    from => self.least_above(from, number),
                });
            }
            let vertex = &mut self.vertices[number as usize];
            (vertex.semidominator, vertex.least) = (semidominator, semidominator);
        }
    }

    /// The least semidominator among `start` and its ancestors that are numbered above `current`.
    fn least_above(&mut self, start: u32, current: u32) -> u32 {
        let mut top = start;
        while self.vertices[top as usize].ancestor > current {
            self.path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[top as usize];
        while let Some(below) = self.path.pop() {
            let vertex = &mut self.vertices[below as usize];
            least = least.min(vertex.least);
            (vertex.ancestor, vertex.least) = (ancestor, least);
        }
        least
    }

    fn find_dominators(&mut self, node_count: usize) {
        self.nodes.clear();
        self.nodes.resize(node_count, UNREACHABLE);
        for number in 1..self.vertices.len() {
            let Vertex { node, mut dominator, semidominator, .. } = self.vertices[number];
            while dominator > semidominator {
                dominator = self.vertices[dominator as usize].dominator;
            }
            self.vertices[number].dominator = dominator;
            self.nodes[node as usize].parent = self.vertices[dominator as usize].node;
        }
    }

    fn number_tree(&mut self) {
        let order = &self.order.finished;
        for &node in order.iter().rev() {
            self.nodes[node as usize].size += 1;
            let Node { parent, size, .. } = self.nodes[node as usize];
            if parent != NONE {
                self.nodes[parent as usize].size += size;
            }
        }
        self.preorder.clear();
        self.preorder.resize(order.len(), NONE);
        // The search numbers are no longer needed, so they make room for where each node's next child goes.
        let next_child = &mut self.order.numbers;
        for (rank, &node) in (0..).zip(order) {
            let Node { parent, size, .. } = self.nodes[node as usize];
            let (mut preorder, mut depth) = (0, 0);
            if parent != NONE {
                (preorder, depth) = (next_child[parent as usize], self.nodes[parent as usize].depth + 1);
                next_child[parent as usize] += size;
            }
            next_child[node as usize] = preorder + 1;
            self.nodes[node as usize] = Node { parent, preorder, size, depth, rank };
            self.preorder[preorder as usize] = node;
        }
    }
}

/// A depth-first search whose memory can be reused.
#[derive(Default)]
pub struct DepthFirst {
    numbers: Vec<u32>,
    finished: Vec<u32>,
    /// Each open node, with how many of its successors are still to be tried.
    stack: Vec<(u32, u32)>,
}

impl DepthFirst {
    /// The reachable nodes; each comes before its successors, except along an edge that closes a cycle. Where there is
    /// a choice, a first successor comes before a second.
    pub fn reverse_postorder(&mut self, graph: &impl Graph, entry: u32) -> &[u32] {
        self.search(graph, entry, |_, _| {});
        &self.finished
    }

    /// Whether the entry leads to a cycle.
    pub fn finds_cycle(&mut self, graph: &impl Graph, entry: u32) -> bool {
        let nodes = 0..graph.node_count() as u32;
        if nodes.into_iter().all(|node| graph.successors(node).iter().all(|&next| next > node)) {
            return false;
        }
        self.search(graph, entry, |_, _| {});
        self.finished.iter().any(|&node| {
            self.numbers[node as usize] = NONE;
            graph.successors(node).iter().any(|&next| self.numbers[next as usize] == NONE)
        })
    }

    /// Calls `discover` with each node and its parent's number.
    fn search(&mut self, graph: &impl Graph, entry: u32, mut discover: impl FnMut(u32, u32)) {
        self.numbers.clear();
        self.numbers.resize(graph.node_count(), NONE);
        self.finished.clear();
        let mut count = 1;
        self.numbers[entry as usize] = 0;
        discover(entry, 0);
        self.stack.push((entry, graph.successors(entry).len() as u32));
        while let Some((node, untried)) = self.stack.last_mut() {
            let is_new = |&successor: &u32| self.numbers[successor as usize] == NONE;
            let successors = &graph.successors(*node)[..*untried as usize];
            if let Some(index) = successors.iter().rposition(is_new) {
                let next = successors[index];
                *untried = index as u32;
                discover(next, self.numbers[*node as usize]);
                self.numbers[next as usize] = count;
                count += 1;
                self.stack.push((next, graph.successors(next).len() as u32));
            } else {
                self.finished.push(*node);
                self.stack.pop();
            }
        }
        self.finished.reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Lists {
        successors: Vec<Vec<u32>>,
        predecessors: Vec<Vec<u32>>,
    }

    impl Graph for Lists {
        fn node_count(&self) -> usize {
            self.successors.len()
        }
        fn successors(&self, node: u32) -> &[u32] {
            &self.successors[node as usize]
        }
        fn predecessors(&self, node: u32) -> &[u32] {
            &self.predecessors[node as usize]
        }
    }

    fn reachable_avoiding(graph: &Lists, avoided: u32) -> Vec<bool> {
        let (mut seen, mut stack) = (vec![false; graph.node_count()], vec![0]);
        while let Some(node) = stack.pop() {
            if node != avoided && !std::mem::replace(&mut seen[node as usize], true) {
                stack.extend(graph.successors(node));
            }
        }
        seen
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut tree = DominatorTree::default();
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.u32(1..24);
            let empty = vec![Vec::new(); count as usize];
            let mut graph = Lists { successors: empty.clone(), predecessors: empty };
            for _ in 0..random.u32(0..3 * count) {
                let (from, to) = (random.u32(..count), random.u32(..count));
                graph.successors[from as usize].push(to);
                graph.predecessors[to as usize].push(from);
            }
            tree.compute(&graph, 0);
            let reachable = reachable_avoiding(&graph, NONE);
            for above in 0..count {
                let without = reachable_avoiding(&graph, above);
                for below in 0..count {
                    let expected = reachable[below as usize] && !without[below as usize];
                    assert_eq!(tree.dominates(above, below), expected, "seed {seed}: {above} over {below}");
                }
            }
            for (rank, &node) in tree.reverse_postorder().iter().enumerate() {
                let place = tree.nodes()[node as usize];
                assert_eq!((place.rank as usize, tree.preorder()[place.preorder as usize]), (rank, node));
            }
        }
    }
}
