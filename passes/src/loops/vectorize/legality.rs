//! The quick look that turns most loops down: whether each block and each instruction has a vector form at all.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Function, Math, Opcode as O, Type, Value};

use super::Verdict;

/// A set of blocks is one word.
const MAX_BLOCKS: usize = 64;
const MAX_INSTRUCTIONS: usize = 400;
/// Each pair is compared.
const MAX_ACCESSES: usize = 96;
const MAX_CASES: usize = 8;

/// Whether an array of these is laid out as a vector of them is.
fn is_element(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

pub fn is_lane(ty: Type) -> bool {
    is_element(ty) || ty == Type::I1
}

/// Whether no run of the program gets to a block.
pub fn is_dead_end(function: &Function<'_>, block: Block) -> bool {
    function.opcode(function.first_insertion_point(block)) == O::Unreachable
}

/// Looks at an innermost loop.
pub fn check(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Verdict {
    let (found, blocks) = (loops.get(id), loops.blocks(id));
    let is_inside = |block: &&Block| loops.contains(id, **block);
    if found.irreducible != 0 || function.predecessors(found.header).iter().filter(is_inside).count() != 1 {
        return Err("it has several ways in or round");
    }
    if blocks.len() > MAX_BLOCKS {
        return Err("it is too large");
    }
    let (mut instructions, mut accesses) = (0, 0);
    for &block in blocks {
        for value in function.instructions(block) {
            instructions += 1;
            accesses += usize::from(matches!(function.opcode(value), O::Load | O::Store));
            if instructions > MAX_INSTRUCTIONS || accesses > MAX_ACCESSES {
                return Err("it is too large");
            }
            check_instruction(function, value)?;
        }
        let stays = |target: &Block| is_inside(&target) || is_dead_end(function, *target);
        let (terminator, leaves) = (function.terminator(block), !function.successors(block).iter().all(stays));
        if leaves && function.opcode(terminator) == O::Switch {
            return Err("a switch leaves it");
        }
        if leaves && searches(function, loops, id, function.operand(terminator, 0)) {
            return Err("its exit depends on what it loads");
        }
    }
    Ok(())
}

/// Whether a condition plainly compares what the loop loads from a moving address.
fn searches(function: &Function<'_>, loops: Loops<'_>, id: LoopId, condition: Value) -> bool {
    let is_inside = |value, opcode| function.opcode(value) == opcode && !loops.is_invariant(function, id, value);
    let is_phi = |&value: &Value| is_inside(value, O::Phi);
    let is_element = |&compared: &Value| {
        let Some(&address) = function.operands(compared).first().filter(|_| is_inside(compared, O::Load)) else {
            return false;
        };
        is_phi(&address) || is_inside(address, O::PtrAdd) && function.operands(address).iter().any(is_phi)
    };
    is_inside(condition, O::ICmp) && function.operands(condition).iter().any(is_element)
}

fn check_instruction(function: &Function<'_>, value: Value) -> Verdict {
    let (inst, operands) = (function.inst(value), function.operands(value));
    let has_lanes = || operands.iter().all(|&operand| is_lane(function.ty(operand)));
    let is_supported = match inst.opcode {
        O::Jump | O::Branch => true,
        O::Switch if operands.len() > 1 + MAX_CASES => return Err("it has a switch with many cases"),
        O::Switch => has_lanes(),
        O::Load | O::Store if !inst.is_plain_access() => return Err("it has a volatile or atomic access"),
        O::Load => is_element(inst.ty) && has_lanes(),
        O::Store => is_element(function.ty(operands[1])) && has_lanes(),
        O::Math if matches!(inst.math(), Math::PowI | Math::Ldexp) => false,
        O::Phi | O::Bitcast | O::Freeze | O::Restrict => is_lane(inst.ty) && has_lanes(),
        opcode if opcode.is_call() => return Err("it makes a call"),
        opcode => fold::is_lane_wise(opcode) && is_lane(inst.ty) && has_lanes(),
    };
    if is_supported { Ok(()) } else { Err("it has an instruction or a type with no vector form") }
}
