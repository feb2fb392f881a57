//! Finds the forest of loops, irreducible ones included.
//!
//! A loop is a header with the blocks below it in a depth-first tree that can reach it again without leaving that
//! subtree (Havlak). One search finds them all: when a block is finished, the loops inside it are already collapsed
//! onto their headers, and a walk backwards from its back edges gathers the rest. An edge that is neither a tree edge
//! nor a back edge waits until the search has finished the nearest ancestor of both its ends. So an entry into the
//! side of a loop is looked at once, not once per loop that it enters (Ramalingam).

use heddle_plugin::analysis::{Loop, LoopId, LoopNode, Loops};
use heddle_plugin::{Block, Bump, Function, List, Pass};

use crate::chains::Chains;

pub fn pass() -> Pass {
    Pass::analysis(Loops::NAME, run)
        .help("Finds the loops and how they nest, irreducible ones included")
        .provides(&Loops::NODES)
        .provides(&Loops::LOOPS)
        .provides(&Loops::BLOCKS)
        .control_flow_only()
        .printer(print)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let forest = Forest::find(function.scratch(), function.block_limit(), |block| function.successors(block));
    function.set_component(&Loops::NODES, forest.nodes);
    function.set_component(&Loops::LOOPS, forest.loops);
    function.set_component(&Loops::BLOCKS, forest.blocks);
}

fn print(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    for &block in loops.blocks(LoopId::ROOT).iter().filter(|&&block| loops.depth(block) > 0) {
        let id = loops.innermost(block);
        let role = match loops.get(id) {
            found if found.header != block => "in",
            found if found.irreducible != 0 => "header of irreducible",
            _ => "header of",
        };
        function.annotate_block(block, &format!("{role} loop {}, depth {}", id.index(), loops.depth(block)));
    }
}

const UNSEEN: u32 = u32::MAX;

/// What the search knows of a block.
#[derive(Clone, Copy)]
struct Visit {
    preorder: u32,
    is_open: bool,
    is_header: bool,
    /// Whether a path leads from it to a back edge. If none does, it is in no loop, and edges into it do not matter.
    reaches_cycle: bool,
    tree_parent: Block,
    /// The header of the innermost loop that holds the block, other than the one that it heads.
    header: Block,
    /// Leads towards the outermost such header found so far.
    collapsed_into: Block,
    /// The least preorder of an ancestor at which a path to the block leaves the tree.
    entered_from: u32,
    /// The same for the other blocks of the loop that it heads.
    body_entered_from: u32,
    blocks_inside: u32,
    loops_inside: u32,
}

struct Search<'s> {
    visits: &'s mut [Visit],
    postorder: List<'s, Block>,
    /// Edges as `(source, target)`, kept at the nearest ancestor of both ends.
    waiting: Chains<'s, Block, (Block, Block)>,
    /// The sources of edges into a block or the loop that it heads, apart from tree edges and back edges.
    sources: Chains<'s, Block, Block>,
    body: List<'s, Block>,
}

impl<'s> Search<'s> {
    fn run<'g>(scratch: &'s Bump, block_limit: usize, successors: impl Fn(Block) -> &'g [Block]) -> Self {
        let unseen = Visit {
            preorder: UNSEEN,
            is_open: false,
            is_header: false,
            reaches_cycle: false,
            tree_parent: Block::NONE,
            header: Block::NONE,
            collapsed_into: Block::NONE,
            entered_from: UNSEEN,
            body_entered_from: UNSEEN,
            blocks_inside: 0,
            loops_inside: 0,
        };
        let mut search = Self {
            visits: scratch.alloc_slice_fill_copy(block_limit, unseen),
            postorder: List::with_capacity_in(block_limit, scratch),
            waiting: Chains::new(scratch, block_limit),
            sources: Chains::new(scratch, block_limit),
            body: List::new_in(scratch),
        };
        let mut path = List::with_capacity_in(block_limit, scratch);
        search.visits[0] = Visit { preorder: 0, is_open: true, ..unseen };
        path.push((Block::ENTRY, successors(Block::ENTRY)));
        let mut seen = 1;
        while let Some((block, rest)) = path.last_mut() {
            let block = *block;
            // Last successor first, so that the first comes first in reverse postorder.
            let Some(&target) = rest.split_off_last() else {
                path.pop();
                search.visits[block.index()].is_open = false;
                search.postorder.push(block);
                if search.visits[block.index()].reaches_cycle {
                    search.finish(block);
                }
                continue;
            };
            let visit = search.visits[target.index()];
            if visit.preorder == UNSEEN {
                search.visits[target.index()] = Visit { preorder: seen, is_open: true, tree_parent: block, ..unseen };
                seen += 1;
                path.push((target, successors(target)));
            } else if visit.is_open {
                search.visits[block.index()].reaches_cycle = true;
                search.waiting.push(target, (block, target));
            } else if visit.reaches_cycle {
                search.visits[block.index()].reaches_cycle = true;
                let older = path.partition_point(|(open, _)| search.visits[open.index()].preorder < visit.preorder);
                let ancestor = path[older - 1].0;
                search.waiting.push(ancestor, (block, target));
                search.visits[target.index()].entered_from =
                    visit.entered_from.min(search.visits[ancestor.index()].preorder);
            }
        }
        search
    }

    fn finish(&mut self, block: Block) {
        if let Some(parent) = self.visits[block.index()].tree_parent.some() {
            self.visits[parent.index()].reaches_cycle = true;
        }
        while let Some((source, target)) = self.waiting.pop(block) {
            if target == block {
                self.visits[block.index()].is_header = true;
                self.body.push(source);
            } else {
                let target = self.representative(target);
                self.sources.push(target, source);
            }
        }
        while let Some(member) = self.body.pop() {
            let member = self.representative(member);
            if member != block {
                let visit = &mut self.visits[member.index()];
                (visit.header, visit.collapsed_into) = (block, block);
                self.body.push(visit.tree_parent);
                self.body.extend(self.sources.iter(member));
            }
        }
    }

    /// The header of the outermost loop found so far that holds the block, or else the block.
    fn representative(&mut self, mut block: Block) -> Block {
        while let Some(above) = self.visits[block.index()].collapsed_into.some() {
            let Some(further) = self.visits[above.index()].collapsed_into.some() else { return above };
            self.visits[block.index()].collapsed_into = further;
            block = further;
        }
        block
    }

    /// Adds up each loop's contents at its header, and returns how many loops there are.
    fn total(&mut self) -> u32 {
        let mut loop_count = 0;
        for block in &self.postorder {
            let visit = self.visits[block.index()];
            loop_count += u32::from(visit.is_header);
            if let Some(header) = visit.header.some() {
                let header = &mut self.visits[header.index()];
                header.blocks_inside += visit.blocks_inside + 1;
                header.loops_inside += visit.loops_inside + u32::from(visit.is_header);
                header.body_entered_from =
                    header.body_entered_from.min(visit.entered_from).min(visit.body_entered_from);
            }
        }
        loop_count
    }
}

/// The contents of the three components.
struct Forest<'s> {
    nodes: &'s [LoopNode],
    loops: &'s [Loop],
    blocks: &'s [Block],
}

impl<'s> Forest<'s> {
    fn find<'g>(scratch: &'s Bump, block_limit: usize, successors: impl Fn(Block) -> &'g [Block]) -> Self {
        let mut search = Search::run(scratch, block_limit, successors);
        let has_loops = search.visits[0].reaches_cycle;
        let root = Loop {
            header: Block::ENTRY,
            parent: LoopId::ROOT,
            depth: 0,
            size: if has_loops { search.total() + 1 } else { 1 },
            first_block: 0,
            block_count: search.postorder.len() as u32,
            irreducible: 0,
        };
        let nodes = scratch.alloc_slice_fill_copy(block_limit, LoopNode { innermost: LoopId::ROOT, depth: 0 });
        let loops = scratch.alloc_slice_fill_copy(root.size as usize, root);
        if !has_loops {
            search.postorder.reverse();
            return Self { nodes, loops, blocks: search.postorder.into_bump_slice() };
        }
        let blocks = scratch.alloc_slice_fill_copy(search.postorder.len(), Block::NONE);
        // Where each loop puts its next block, and its next inner loop. A header reserves room for its whole loop.
        let cursors = scratch.alloc_slice_fill_copy(loops.len(), (0, 1));
        for &block in search.postorder.iter().rev() {
            let visit = &search.visits[block.index()];
            let parent = visit.header.some().map_or(LoopId::ROOT, |header| nodes[header.index()].innermost);
            let (position, id) = cursors[parent.index()];
            blocks[position as usize] = block;
            let (block_count, size) = (visit.blocks_inside + 1, visit.loops_inside + u32::from(visit.is_header));
            cursors[parent.index()] = (position + block_count, id + size);
            let mut node = LoopNode { innermost: parent, depth: loops[parent.index()].depth };
            if visit.is_header {
                node = LoopNode { innermost: LoopId::from_raw(id), depth: node.depth + 1 };
                cursors[id as usize] = (position + 1, id + 1);
                loops[id as usize] = Loop {
                    header: block,
                    parent,
                    depth: node.depth,
                    size,
                    first_block: position,
                    block_count,
                    irreducible: (visit.body_entered_from < visit.preorder).into(),
                };
            }
            nodes[block.index()] = node;
        }
        Self { nodes, loops, blocks }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    type Blocks = BTreeSet<Block>;

    /// The blocks that a path of at least one edge leads to from `start`, staying in `within`.
    fn reach(graph: &[Vec<Block>], start: Block, within: &Blocks) -> Blocks {
        let (mut found, mut pending) = (Blocks::new(), vec![start]);
        while let Some(block) = pending.pop() {
            pending.extend(graph[block.index()].iter().filter(|&&next| within.contains(&next) && found.insert(next)));
        }
        found
    }

    /// The loops directly inside one are the strongly connected components of its blocks without its header.
    fn check(graph: &[Vec<Block>], forest: &Forest<'_>) {
        let blocks_of = |found: &Loop| &forest.blocks[found.first_block as usize..][..found.block_count as usize];
        let set_of = |found: &Loop| blocks_of(found).iter().copied().collect::<Blocks>();
        let mut reachable = reach(graph, Block::ENTRY, &(0..graph.len()).map(Block::new).collect());
        reachable.insert(Block::ENTRY);
        assert_eq!(set_of(&forest.loops[0]), reachable);
        for (id, found) in forest.loops.iter().enumerate() {
            assert_eq!(blocks_of(found)[0], found.header);
            let body: Blocks = blocks_of(found)[1..].iter().copied().collect();
            let component = |&block: &Block| -> Blocks {
                let onward = reach(graph, block, &body).into_iter();
                onward.filter(|&other| reach(graph, other, &body).contains(&block)).collect()
            };
            let expected: BTreeSet<Blocks> = body.iter().map(component).filter(|set| !set.is_empty()).collect();
            let inside = &forest.loops[id + 1..id + found.size as usize];
            let children = || inside.iter().filter(|inner| inner.parent.index() == id);
            assert_eq!(children().map(set_of).collect::<BTreeSet<_>>(), expected);
            assert!(children().all(|inner| inner.depth == found.depth + 1));
            for block in set_of(found).into_iter().filter(|block| expected.iter().all(|set| !set.contains(block))) {
                let node = forest.nodes[block.index()];
                assert_eq!((node.innermost.index(), node.depth), (id, found.depth));
            }
            let enters_body = |block: &Block| graph[block.index()].iter().any(|next| body.contains(next));
            assert_eq!(found.irreducible != 0, reachable.difference(&set_of(found)).any(enters_body));
        }
        for (position, &block) in forest.blocks.iter().enumerate() {
            for next in graph[block.index()].iter().filter(|next| forest.blocks[..=position].contains(next)) {
                assert!(forest.loops.iter().any(|found| found.header == *next && blocks_of(found).contains(&block)));
            }
        }
    }

    #[test]
    fn agrees_with_nested_components_on_random_graphs() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut irreducible = 0;
        for _ in 0..1000 {
            let count = rng.usize(2..14);
            let graph: Vec<Vec<Block>> =
                (0..count).map(|_| (0..rng.usize(0..4)).map(|_| Block::new(rng.usize(1..count))).collect()).collect();
            let scratch = Bump::new();
            let forest = Forest::find(&scratch, count, |block| &graph[block.index()]);
            check(&graph, &forest);
            irreducible += forest.loops.iter().filter(|found| found.irreducible != 0).count();
        }
        assert!(irreducible > 100);
    }
}
