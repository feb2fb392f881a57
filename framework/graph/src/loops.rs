//! The forest of loops, irreducible ones included.
//!
//! A loop is a header with the nodes below it in a depth-first tree that can reach it again without leaving that
//! subtree (Havlak). One search finds them all: when a node is finished, the loops inside it are already collapsed
//! onto their headers, and a walk backwards from its back edges gathers the rest. An edge that is neither a tree edge
//! nor a back edge waits until the search has finished the nearest ancestor of both its ends. So an entry into the
//! side of a loop is looked at once, not once per loop that it enters (Ramalingam).

use bytemuck::{Pod, Zeroable};

use crate::dominators::NONE;

/// The loop that stands for the whole graph. The others are numbered from 1, each followed by those inside it.
pub const ROOT: u32 = 0;

/// A node's place among the loops. An unreachable node is in the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub innermost: u32,
    /// How many loops hold it.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Loop {
    /// The node through which it is entered, or the first of several.
    pub header: u32,
    /// The root is its own parent.
    pub parent: u32,
    pub depth: u32,
    /// How many loops it holds, itself included.
    pub size: u32,
    /// Where its nodes start in [`Forest::order`].
    pub start: u32,
    /// How many nodes it holds, with those of inner loops.
    pub len: u32,
    /// Not 0 if it can be entered at a node other than its header.
    pub irreducible: u32,
}

impl Loop {
    /// Its part of [`Forest::order`].
    #[inline]
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The loops of a graph.
#[derive(Clone, Copy)]
pub struct Forest<'a> {
    pub nodes: &'a [Node],
    /// The root, and then each loop.
    pub loops: &'a [Loop],
    /// The reachable nodes in a reverse postorder that keeps each loop together, header first. Only an edge to the
    /// header of a loop around its source goes backwards. Where there is a choice, a first successor comes first.
    pub order: &'a [u32],
}

impl Forest<'_> {
    /// Whether a loop holds a node, directly or in an inner loop.
    #[inline]
    pub fn contains(&self, id: u32, node: u32) -> bool {
        self.nodes[node as usize].innermost.wrapping_sub(id) < self.loops[id as usize].size
    }
}

/// What the search knows of a node.
#[derive(Clone, Copy)]
struct Visit {
    preorder: u32,
    is_open: bool,
    is_header: bool,
    /// Whether a path leads from it to a back edge. If none does, it is in no loop, and edges into it do not matter.
    reaches_cycle: bool,
    tree_parent: u32,
    /// The header of the innermost loop that holds the node, other than the one that it heads.
    header: u32,
    /// Leads towards the outermost such header found so far.
    collapsed_into: u32,
    /// The least preorder of an ancestor at which a path to the node leaves the tree.
    entered_from: u32,
    /// The same for the other nodes of the loop that it heads.
    body_entered_from: u32,
    nodes_inside: u32,
    loops_inside: u32,
    /// The list of edges whose ends have this node as their nearest common ancestor.
    waiting: u32,
    /// The list of edges into the node or the loop that it heads, apart from tree edges and back edges.
    entries: u32,
}

const UNSEEN: Visit = Visit {
    preorder: NONE,
    is_open: false,
    is_header: false,
    reaches_cycle: false,
    tree_parent: NONE,
    header: NONE,
    collapsed_into: NONE,
    entered_from: NONE,
    body_entered_from: NONE,
    nodes_inside: 0,
    loops_inside: 0,
    waiting: NONE,
    entries: NONE,
};

/// An edge, in one of a [`Visit`]'s lists.
#[derive(Clone, Copy)]
struct Edge {
    source: u32,
    target: u32,
    next: u32,
}

/// Keep one and [`find`](Self::find) again to reuse its memory.
#[derive(Default)]
pub struct LoopFinder {
    visits: Vec<Visit>,
    edges: Vec<Edge>,
    /// Each open node, with how many of its successors are still to be tried.
    path: Vec<(u32, u32)>,
    postorder: Vec<u32>,
    body: Vec<u32>,
    /// Where each loop puts its next node, and its next inner loop.
    cursors: Vec<(u32, u32)>,
    nodes: Vec<Node>,
    loops: Vec<Loop>,
    order: Vec<u32>,
}

impl LoopFinder {
    /// Node 0 is the entry, and has no predecessors. Repeated edges are harmless.
    pub fn find<'g>(&mut self, node_count: usize, successors: impl Fn(u32) -> &'g [u32]) -> Forest<'_> {
        self.search(node_count, successors);
        self.number();
        self.forest()
    }

    /// What was found last.
    pub fn forest(&self) -> Forest<'_> {
        Forest { nodes: &self.nodes, loops: &self.loops, order: &self.order }
    }

    fn search<'g>(&mut self, node_count: usize, successors: impl Fn(u32) -> &'g [u32]) {
        self.visits.clear();
        self.visits.resize(node_count, UNSEEN);
        self.edges.clear();
        self.postorder.clear();
        (self.visits[0].preorder, self.visits[0].is_open) = (0, true);
        let mut seen = 1;
        let (mut node, mut untried) = (0, successors(0));
        loop {
            // Last successor first, so that the first comes first in reverse postorder.
            let Some(&target) = untried.split_off_last() else {
                self.visits[node as usize].is_open = false;
                self.postorder.push(node);
                if self.visits[node as usize].reaches_cycle {
                    self.finish(node);
                }
                let Some((parent, count)) = self.path.pop() else { return };
                (node, untried) = (parent, if count == 0 { &[] } else { &successors(parent)[..count as usize] });
                continue;
            };
            let visit = &mut self.visits[target as usize];
            if visit.preorder == NONE {
                (visit.preorder, visit.is_open, visit.tree_parent) = (seen, true, node);
                seen += 1;
                self.path.push((node, untried.len() as u32));
                (node, untried) = (target, successors(target));
            } else if visit.is_open {
                self.defer(node, target, target);
            } else if visit.reaches_cycle {
                let ancestor = self.open_ancestor(node, target);
                self.defer(node, target, ancestor);
                let fork = self.visits[ancestor as usize].preorder;
                let visit = &mut self.visits[target as usize];
                visit.entered_from = visit.entered_from.min(fork);
            }
        }
    }

    /// The nearest ancestor of a finished node that is `current` or lies on the path to it.
    fn open_ancestor(&self, current: u32, finished: u32) -> u32 {
        let is_older = |open: u32| self.visits[open as usize].preorder < self.visits[finished as usize].preorder;
        if is_older(current) {
            current
        } else {
            self.path[self.path.partition_point(|&(open, _)| is_older(open)) - 1].0
        }
    }

    fn defer(&mut self, source: u32, target: u32, until: u32) {
        self.visits[source as usize].reaches_cycle = true;
        let next = std::mem::replace(&mut self.visits[until as usize].waiting, self.edges.len() as u32);
        self.edges.push(Edge { source, target, next });
    }

    fn finish(&mut self, node: u32) {
        let Visit { tree_parent, mut waiting, .. } = self.visits[node as usize];
        if tree_parent != NONE {
            self.visits[tree_parent as usize].reaches_cycle = true;
        }
        while let Some(&Edge { source, target, next }) = self.edges.get(waiting as usize) {
            if target == node {
                self.visits[node as usize].is_header = true;
                self.body.push(source);
            } else {
                let target = self.representative(target);
                self.edges[waiting as usize].next =
                    std::mem::replace(&mut self.visits[target as usize].entries, waiting);
            }
            waiting = next;
        }
        while let Some(member) = self.body.pop() {
            let member = self.representative(member);
            if member == node {
                continue;
            }
            let visit = &mut self.visits[member as usize];
            (visit.header, visit.collapsed_into) = (node, node);
            self.body.push(visit.tree_parent);
            let mut entry = visit.entries;
            while let Some(edge) = self.edges.get(entry as usize) {
                self.body.push(edge.source);
                entry = edge.next;
            }
        }
    }

    /// The header of the outermost loop found so far that holds the node, or else the node.
    fn representative(&mut self, mut node: u32) -> u32 {
        loop {
            let above = self.visits[node as usize].collapsed_into;
            if above == NONE {
                return node;
            }
            let further = self.visits[above as usize].collapsed_into;
            if further == NONE {
                return above;
            }
            self.visits[node as usize].collapsed_into = further;
            node = further;
        }
    }

    /// Adds up each loop's contents at its header, and returns how many loops there are.
    fn total(&mut self) -> u32 {
        let mut loop_count = 0;
        for &node in &self.postorder {
            let visit = self.visits[node as usize];
            loop_count += u32::from(visit.is_header);
            if let Some(header) = self.visits.get_mut(visit.header as usize) {
                header.nodes_inside += visit.nodes_inside + 1;
                header.loops_inside += visit.loops_inside + u32::from(visit.is_header);
                header.body_entered_from =
                    header.body_entered_from.min(visit.entered_from).min(visit.body_entered_from);
            }
        }
        loop_count
    }

    /// Numbers the loops and orders the nodes.
    fn number(&mut self) {
        let size = if self.visits[0].reaches_cycle { self.total() + 1 } else { 1 };
        let len = self.postorder.len() as u32;
        self.nodes.clear();
        self.nodes.resize(self.visits.len(), Node { innermost: ROOT, depth: 0 });
        self.loops.clear();
        self.loops
            .resize(size as usize, Loop { header: 0, parent: ROOT, depth: 0, size, start: 0, len, irreducible: 0 });
        self.order.clear();
        self.order.extend(self.postorder.iter().rev());
        if size == 1 {
            return;
        }
        // A header reserves room for its whole loop.
        self.cursors.clear();
        self.cursors.resize(size as usize, (0, 1));
        for &node in self.postorder.iter().rev() {
            let visit = &self.visits[node as usize];
            let parent = self.nodes.get(visit.header as usize).map_or(ROOT, |header| header.innermost);
            let (start, id) = self.cursors[parent as usize];
            let (len, size) = (visit.nodes_inside + 1, visit.loops_inside + u32::from(visit.is_header));
            self.order[start as usize] = node;
            self.cursors[parent as usize] = (start + len, id + size);
            let depth = self.loops[parent as usize].depth + u32::from(visit.is_header);
            self.nodes[node as usize] = Node { innermost: if visit.is_header { id } else { parent }, depth };
            if visit.is_header {
                let irreducible = (visit.body_entered_from < visit.preorder).into();
                self.cursors[id as usize] = (start + 1, id + 1);
                self.loops[id as usize] = Loop { header: node, parent, depth, size, start, len, irreducible };
            }
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::collections::BTreeSet;

    use super::*;

    type Nodes = BTreeSet<u32>;

    /// Each node's successors.
    pub fn random_graph(rng: &mut fastrand::Rng) -> Vec<Vec<u32>> {
        let count = rng.u32(2..14);
        (0..count).map(|_| (0..rng.usize(0..4)).map(|_| rng.u32(1..count)).collect()).collect()
    }

    /// The nodes that a path of at least one edge leads to from `start`, staying in `within`.
    fn reach(graph: &[Vec<u32>], start: u32, within: &Nodes) -> Nodes {
        let (mut found, mut pending) = (Nodes::new(), vec![start]);
        while let Some(node) = pending.pop() {
            pending.extend(graph[node as usize].iter().filter(|&&next| within.contains(&next) && found.insert(next)));
        }
        found
    }

    /// The loops directly inside one are the strongly connected components of its nodes without its header.
    fn check(graph: &[Vec<u32>], forest: Forest<'_>) {
        let nodes_of = |found: &Loop| &forest.order[found.range()];
        let set_of = |found: &Loop| nodes_of(found).iter().copied().collect::<Nodes>();
        let mut reachable = reach(graph, 0, &(0..graph.len() as u32).collect());
        reachable.insert(0);
        assert_eq!(set_of(&forest.loops[0]), reachable);
        for (id, found) in forest.loops.iter().enumerate() {
            assert_eq!(nodes_of(found)[0], found.header);
            let body: Nodes = nodes_of(found)[1..].iter().copied().collect();
            let component = |&node: &u32| -> Nodes {
                let onward = reach(graph, node, &body).into_iter();
                onward.filter(|&other| reach(graph, other, &body).contains(&node)).collect()
            };
            let expected: BTreeSet<Nodes> = body.iter().map(component).filter(|set| !set.is_empty()).collect();
            let inside = &forest.loops[id + 1..id + found.size as usize];
            let children = || inside.iter().filter(|inner| inner.parent as usize == id);
            assert_eq!(children().map(set_of).collect::<BTreeSet<_>>(), expected);
            assert!(children().all(|inner| inner.depth == found.depth + 1));
            for node in set_of(found).into_iter().filter(|node| expected.iter().all(|set| !set.contains(node))) {
                assert_eq!(forest.nodes[node as usize], Node { innermost: id as u32, depth: found.depth });
            }
            let enters_body = |&node: &u32| graph[node as usize].iter().any(|next| body.contains(next));
            assert_eq!(found.irreducible != 0, reachable.difference(&set_of(found)).any(enters_body));
        }
        for (position, &node) in forest.order.iter().enumerate() {
            for next in graph[node as usize].iter().filter(|next| forest.order[..=position].contains(next)) {
                assert!(forest.loops.iter().any(|found| found.header == *next && nodes_of(found).contains(&node)));
            }
        }
    }

    #[test]
    fn agrees_with_nested_components_on_random_graphs() {
        let (mut rng, mut finder) = (fastrand::Rng::with_seed(1), LoopFinder::default());
        let mut irreducible = 0;
        for _ in 0..1000 {
            let graph = random_graph(&mut rng);
            let forest = finder.find(graph.len(), |node| &graph[node as usize]);
            check(&graph, forest);
            irreducible += forest.loops.iter().filter(|found| found.irreducible != 0).count();
        }
        assert!(irreducible > 100);
    }
}
