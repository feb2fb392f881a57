//! Finds the post-dominator tree: the dominator tree of the reversed graph, from one more node that every end leads to.

use heddle_graph::dominators::{DominatorTree, Graph, Node};
use heddle_plugin::analysis::{DominatorNode, PostDominators};
use heddle_plugin::bytemuck::cast_slice;
use heddle_plugin::{Block, Function, Pass};

pub fn pass() -> Pass {
    Pass::analysis(PostDominators::NAME, run)
        .help("Finds the blocks that every path from a block passes through")
        .provides(&PostDominators::NODES)
        .control_flow_only()
        .printer(print)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let end = function.block_limit() as u32;
    let last_blocks = function.collect(function.blocks().filter(|&block| function.successors(block).is_empty()));
    let mut tree = DominatorTree::default();
    tree.compute(&Reversed { function, last_blocks: &last_blocks, end }, end);
    let nodes = tree.nodes()[..end as usize].iter().map(|&Node { parent, preorder, size, depth, rank }| {
        let parent = if parent == end { Block::NONE } else { Block::from_raw(parent) };
        DominatorNode { parent, preorder, size, depth, rank }
    });
    function.set_component(&PostDominators::NODES, function.scratch().alloc_slice_fill_iter(nodes));
}

fn print(function: &mut Function<'_>) {
    let post_dominators = PostDominators::of(function);
    for block in function.collect(function.blocks()) {
        let Some(parent) = post_dominators.parent(block) else { continue };
        let text = format!("post-dominated by {}", function.block_name(parent));
        function.annotate_block(block, &text);
    }
}

struct Reversed<'f, 's> {
    function: &'f Function<'s>,
    last_blocks: &'f [Block],
    end: u32,
}

impl Graph for Reversed<'_, '_> {
    fn node_count(&self) -> usize {
        self.end as usize + 1
    }

    fn successors(&self, node: u32) -> &[u32] {
        cast_slice(if node == self.end { self.last_blocks } else { self.function.predecessors(Block::from_raw(node)) })
    }

    fn predecessors(&self, node: u32) -> &[u32] {
        if node == self.end {
            return &[];
        }
        match self.function.successors(Block::from_raw(node)) {
            [] => std::slice::from_ref(&self.end),
            successors => cast_slice(successors),
        }
    }
}
