//! Gives blocks a twin, which takes some of their incoming edges. The later steps disguise each twin differently.

use fastrand::Rng;
use heddle_plugin::{Attributes, Block, Cloner, Function, Opcode};

use crate::by_chance;

pub fn run(function: &mut Function, random: &mut Rng, percent: u64) {
    let mut cloner = Cloner::new(function);
    for block in function.block_list() {
        if function.predecessors(block).len() < 2 || !by_chance(random, percent) || !can_clone(function, block) {
            continue;
        }
        let sources = function.predecessors(block).iter().enumerate();
        let mut edges = function.collect(sources.map(|(index, &from)| (from, function.successor_index(block, index))));
        random.shuffle(&mut edges);
        edges.truncate(edges.len() / 2);
        cloner.clone_blocks(function, &[block], &edges);
        function.count("blocks cloned", 1);
    }
}

fn can_clone(function: &Function, block: Block) -> bool {
    let unique = Attributes::CONVERGENT | Attributes::NO_DUPLICATE | Attributes::RETURNS_TWICE;
    // Assembly may define a label.
    let is_unique = |call| {
        function.call_attributes(call).intersects(unique)
            || function.opcode(function.operand(call, 0)) == Opcode::InlineAsm
    };
    let is_by_address =
        |&from: &Block| matches!(function.opcode(function.terminator(from)), Opcode::IndirectJump | Opcode::CallBranch);
    !function.predecessors(block).iter().any(is_by_address)
        && !function.instructions(block).any(|value| function.opcode(value).is_call() && is_unique(value))
}
