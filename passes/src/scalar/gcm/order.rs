//! Arranges the instructions of one block, whose operands already come before their users.

use heddle_plugin::analysis::Loops;
use heddle_plugin::{Block, Function, Opcode, Value};

use super::{is_movable, is_tied};

/// Each step costs a walk over its block.
const MAX_STEPS: usize = 16;

pub fn arrange(function: &mut Function<'_>, loops: Loops<'_>, block: Block) {
    // A counter that is stepped after the last use of its old value needs no second register.
    if loops.depth(block) > 0 {
        let header = loops.get(loops.innermost(block)).header;
        if let Some(edge) = function.successors(block).iter().position(|&target| target == header) {
            let operand = function.predecessor_index(block, edge);
            let steps = function.phis(header).map(|phi| (phi, function.operand(phi, operand)));
            let mut steps = function.collect(steps.filter(|&(phi, step)| is_step(function, phi, step, block)));
            steps.truncate(MAX_STEPS);
            for (_, step) in steps {
                delay(function, step);
            }
        }
    }
    // The branch can then use the flags that its condition sets.
    let terminator = function.terminator(block);
    if function.opcode(terminator) == Opcode::Branch {
        let condition = function.operand(terminator, 0);
        if function.block_of(condition) == Some(block)
            && is_movable(function.effects(condition))
            && !is_tied(function, condition)
        {
            delay(function, condition);
        }
    }
}

fn is_step(function: &Function<'_>, phi: Value, step: Value, block: Block) -> bool {
    matches!(function.opcode(step), Opcode::Add | Opcode::Sub | Opcode::PtrAdd)
        && function.block_of(step) == Some(block)
        && function.operand(step, 0) == phi
        && function.block_of(function.operand(step, 1)) != Some(block)
}

/// Moves an instruction down to just before its first user in the block, or else before the terminator.
fn delay(function: &mut Function<'_>, value: Value) {
    let mut later = std::iter::successors(function.next(value), |&later| function.next(later));
    let stop = later.find(|&later| function.next(later).is_none() || function.operands(later).contains(&value));
    if let Some(stop) = stop.filter(|&stop| function.next(value) != Some(stop)) {
        function.move_before(value, stop);
    }
}
