//! Finds the loops of a graph and numbers its blocks.
//!
//! A depth-first search gives the reverse postorder. The target of an edge to an ancestor in that search heads a loop,
//! whose body is the header's descendants that reach such an edge. Loops are collapsed into their headers from the
//! inside out (Havlak's method), which also gives a cycle with several entries one header.

use super::{Block, Region, Source};
use crate::{NONE, Run, refill};

#[derive(Clone, Copy)]
struct Node {
    successors: Run,
    /// Its descendants are the nodes whose preorder number lies in `preorder..subtree_end`.
    preorder: u32,
    subtree_end: u32,
    /// The head of a list in `links`. For a collapsed loop it holds every edge that enters the loop.
    predecessors: u32,
    /// The header of the innermost loop around it, not counting its own.
    header: u32,
    /// The outermost loop that it has been collapsed into so far.
    collapsed: u32,
    is_header: bool,
    /// How many blocks it stands for, and for a header the region and the next free number in it.
    size: u32,
    region: u32,
    cursor: u32,
    /// Its latest entry in `successors`, to merge repeated edges.
    latest_edge: u32,
}

#[derive(Default)]
pub(super) struct Search {
    nodes: Vec<Node>,
    successors: Vec<(u32, f32)>,
    /// `(predecessor, next link)`.
    links: Vec<(u32, u32)>,
    preorder: Vec<u32>,
    postorder: Vec<u32>,
    stack: Vec<(u32, u32)>,
    body: Vec<u32>,
}

impl Search {
    pub(super) fn run(&mut self, source: &impl Source) {
        let unseen = Node {
            successors: Run::default(),
            preorder: NONE,
            subtree_end: NONE,
            predecessors: NONE,
            header: 0,
            collapsed: NONE,
            is_header: false,
            size: 1,
            region: 0,
            cursor: 1,
            latest_edge: NONE,
        };
        refill(&mut self.nodes, source.block_count(), unseen);
        self.successors.clear();
        self.links.clear();
        self.preorder.clear();
        self.postorder.clear();
        self.discover(source, 0);
        // Successors are taken last first, so that the first comes first in reverse postorder.
        while let Some((block, cursor)) = self.stack.last_mut() {
            let node = &mut self.nodes[*block as usize];
            if *cursor == node.successors.start {
                node.subtree_end = self.preorder.len() as u32;
                self.postorder.push(*block);
                self.stack.pop();
                continue;
            }
            *cursor -= 1;
            let next = self.successors[*cursor as usize].0;
            let next_node = &mut self.nodes[next as usize];
            next_node.is_header |= next_node.preorder != NONE && next_node.subtree_end == NONE;
            if next_node.preorder == NONE {
                self.discover(source, next);
            }
        }
        for index in (1..self.preorder.len()).rev() {
            if self.nodes[self.preorder[index] as usize].is_header {
                self.collapse_loop(self.preorder[index]);
            }
        }
    }

    /// The distinct successors of a reachable block, with their summed weights.
    pub(super) fn successors(&self, block: u32) -> &[(u32, f32)] {
        &self.successors[self.nodes[block as usize].successors.range()]
    }

    fn discover(&mut self, source: &impl Source, block: u32) {
        let start = self.successors.len();
        source.successors(block, |to, weight| {
            let target = &mut self.nodes[to as usize];
            if target.latest_edge != NONE && target.latest_edge as usize >= start {
                self.successors[target.latest_edge as usize].1 += weight;
                return;
            }
            target.latest_edge = self.successors.len() as u32;
            self.successors.push((to, weight));
            let next = std::mem::replace(&mut target.predecessors, self.links.len() as u32);
            self.links.push((block, next));
        });
        let node = &mut self.nodes[block as usize];
        node.successors = Run::new(start, self.successors.len());
        node.preorder = self.preorder.len() as u32;
        self.preorder.push(block);
        self.stack.push((block, node.successors.end));
    }

    fn representative(&mut self, block: u32) -> u32 {
        let mut root = block;
        while self.nodes[root as usize].collapsed != NONE {
            root = self.nodes[root as usize].collapsed;
        }
        let mut walker = block;
        while walker != root {
            walker = std::mem::replace(&mut self.nodes[walker as usize].collapsed, root);
        }
        root
    }

    fn collapse_loop(&mut self, header: u32) {
        let subtree = self.nodes[header as usize].preorder..self.nodes[header as usize].subtree_end;
        let mut entries = NONE;
        self.body.push(header);
        while let Some(member) = self.body.pop() {
            let mut link = self.nodes[member as usize].predecessors;
            while link != NONE {
                let (predecessor, next) = self.links[link as usize];
                if subtree.contains(&self.nodes[predecessor as usize].preorder) {
                    let inner = self.representative(predecessor);
                    if inner != header {
                        let node = &mut self.nodes[inner as usize];
                        (node.collapsed, node.header) = (header, header);
                        self.nodes[header as usize].size += self.nodes[inner as usize].size;
                        self.body.push(inner);
                    }
                } else {
                    self.links[link as usize].1 = std::mem::replace(&mut entries, link);
                }
                link = next;
            }
        }
        self.nodes[header as usize].predecessors = entries;
    }

    /// Numbers blocks in reverse postorder, except that each loop's blocks are drawn up behind its header.
    pub(super) fn number_blocks(&mut self, blocks: &mut Vec<Block>, regions: &mut Vec<Region>) {
        let count = self.postorder.len();
        let empty = Run::default();
        let entry = Block { source: 0, edges: empty, incoming: empty, region: 0, frequency: 1.0, cold: false };
        refill(blocks, count, entry);
        let whole = Region {
            blocks: Run::new(0, count),
            parent: 0,
            depth: 0,
            is_innermost: true,
            entered_from: NONE,
            entry_frequency: 1.0,
        };
        refill(regions, 1, whole);
        for &source in self.postorder.iter().rev().skip(1) {
            let Node { header, size, is_header, .. } = self.nodes[source as usize];
            let around = &mut self.nodes[header as usize];
            let (index, mut region) = (around.cursor, around.region);
            around.cursor += size;
            if is_header {
                let (blocks, depth) = (Run { start: index, end: index + size }, regions[region as usize].depth + 1);
                regions[region as usize].is_innermost = false;
                regions.push(Region { blocks, parent: region, depth, ..whole });
                region = regions.len() as u32 - 1;
                let node = &mut self.nodes[source as usize];
                (node.region, node.cursor) = (region, index + 1);
            }
            blocks[index as usize] = Block { source, region, ..entry };
        }
    }
}
