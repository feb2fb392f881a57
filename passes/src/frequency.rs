//! A quick guess at how often each block runs, for weighing one place against another.
//!
//! One walk spreads each block's frequency over its edges. A loop makes a fixed number of trips, and what enters it is
//! shared among its exits, so code after a loop is as frequent as code before it.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::{Attributes, Block, BlockMap, Function, Opcode};

const TRIPS: f32 = 8.0;
const COLD_WEIGHT: f32 = 1.0 / 1024.0;
const LEAST: f32 = 1e-12;
const GREATEST: f32 = 1e24;

/// How often each reachable block runs for one call of the function.
pub fn estimate<'s>(function: &Function<'s>, loops: Loops<'s>) -> BlockMap<'s, f32> {
    let order = loops.blocks(LoopId::ROOT);
    let mut is_cold = function.block_map(false);
    for &block in order.iter().rev() {
        let successors = function.successors(block);
        is_cold[block] =
            gives_up(function, block) || (!successors.is_empty() && successors.iter().all(|&s| is_cold[s]));
    }
    let weight = |block: Block, edge: usize| match function.inst(function.terminator(block)) {
        inst if inst.opcode == Opcode::Branch
            && let Some(taken) = inst.probability() =>
        {
            [taken, 1.0 - taken][edge]
        }
        _ if is_cold[function.successors(block)[edge]] => COLD_WEIGHT,
        _ => 1.0,
    };

    let exit_weights = function.scratch().alloc_slice_fill_copy(loops.ids().len() + 1, 0.0);
    for &block in order.iter().filter(|&&block| loops.depth(block) > 0) {
        for (edge, &target) in function.successors(block).iter().enumerate() {
            if let Some(left) = outermost_left(loops, block, target) {
                exit_weights[left.index()] += weight(block, edge);
            }
        }
    }

    let mut frequencies = function.block_map(0.0f32);
    let mut is_final = function.block_map(false);
    frequencies[Block::ENTRY] = 1.0;
    for &block in order {
        let trips = if loops.is_header(block) { TRIPS } else { 1.0 };
        let frequency = (frequencies[block] * trips).clamp(LEAST, GREATEST);
        (frequencies[block], is_final[block]) = (frequency, true);
        let edges = || function.successors(block).iter().copied().enumerate();
        let staying = edges().filter(|&(_, target)| loops.contains(loops.innermost(block), target));
        let staying_weight: f32 = staying.map(|(edge, _)| weight(block, edge)).sum();
        for (edge, target) in edges().filter(|&(_, target)| !is_final[target]) {
            let per_weight = match outermost_left(loops, block, target) {
                Some(left) => frequencies[loops.get(left).header] / TRIPS / exit_weights[left.index()],
                None => frequency / staying_weight,
            };
            frequencies[target] += per_weight * weight(block, edge);
        }
    }
    frequencies
}

/// The outermost loop that an edge leaves.
fn outermost_left(loops: Loops<'_>, source: Block, target: Block) -> Option<LoopId> {
    let around = std::iter::successors(Some(loops.innermost(source)), |&id| Some(loops.get(id).parent));
    around.take_while(|&id| !loops.contains(id, target)).last()
}

/// Whether the block handles an exception, ends the program, or ends in a call that is declared rare.
fn gives_up(function: &Function<'_>, block: Block) -> bool {
    let terminator = function.terminator(block);
    let is_cold_call =
        |value| function.opcode(value) == Opcode::Call && function.call_attributes(value).contains(Attributes::COLD);
    let is_pad = |&source: &Block| {
        function.opcode(function.terminator(source)) == Opcode::Invoke && function.successors(source)[1] == block
    };
    matches!(function.opcode(terminator), Opcode::Unreachable | Opcode::Resume)
        || function.previous(terminator).is_some_and(is_cold_call)
        || function.predecessors(block).first().is_some_and(is_pad)
}
