//! Finds the forest of loops, irreducible ones included, by the algorithm that the back ends use too.

use std::cell::RefCell;

use heddle_graph::loops::LoopFinder;
use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::bytemuck::cast_slice;
use heddle_plugin::{Block, Function, Pass};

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

thread_local! {
    /// Kept only for its memory.
    static FINDER: RefCell<LoopFinder> = RefCell::default();
}

fn run(function: &mut Function<'_>) {
    FINDER.with_borrow_mut(|finder| {
        let forest = finder.find(function.block_limit(), |node| cast_slice(function.successors(Block::from_raw(node))));
        function.set_component(&Loops::NODES, cast_slice(forest.nodes));
        function.set_component(&Loops::LOOPS, cast_slice(forest.loops));
        function.set_component(&Loops::BLOCKS, cast_slice(forest.order));
    });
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
