//! Finds the dominator tree, by the algorithm that the verifier uses too.

use std::cell::RefCell;

use heddle_graph::dominators::{DominatorTree, Graph};
use heddle_plugin::analysis::Dominators;
use heddle_plugin::bytemuck::cast_slice;
use heddle_plugin::{Block, Function, Pass};

pub fn pass() -> Pass {
    Pass::analysis(Dominators::NAME, run)
        .help("Finds the blocks that every path to a block passes through")
        .provides(&Dominators::NODES)
        .provides(&Dominators::PREORDER)
        .provides(&Dominators::REVERSE_POSTORDER)
        .control_flow_only()
        .printer(print)
        .cacheable()
}

thread_local! {
    /// Kept only for its memory.
    static TREE: RefCell<DominatorTree> = RefCell::default();
}

fn run(function: &mut Function<'_>) {
    TREE.with_borrow_mut(|tree| {
        tree.compute(&Edges(function), Block::ENTRY.to_raw());
        function.set_component(&Dominators::NODES, cast_slice(tree.nodes()));
        function.set_component(&Dominators::PREORDER, cast_slice(tree.preorder()));
        function.set_component(&Dominators::REVERSE_POSTORDER, cast_slice(tree.reverse_postorder()));
    });
}

fn print(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    for block in function.collect(function.blocks()) {
        let text = match dominators.parent(block) {
            _ if !dominators.is_reachable(block) => "unreachable".to_owned(),
            None => continue,
            Some(parent) => format!("dominated by {}", function.block_name(parent)),
        };
        function.annotate_block(block, &text);
    }
}

struct Edges<'f, 's>(&'f Function<'s>);

impl Graph for Edges<'_, '_> {
    fn node_count(&self) -> usize {
        self.0.block_limit()
    }

    #[inline]
    fn successors(&self, node: u32) -> &[u32] {
        cast_slice(self.0.successors(Block::from_raw(node)))
    }

    #[inline]
    fn predecessors(&self, node: u32) -> &[u32] {
        cast_slice(self.0.predecessors(Block::from_raw(node)))
    }
}
