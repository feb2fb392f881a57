//! The quick look that turns most loops down: whether each block and each instruction has a vector form at all.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Function, Math, Opcode as O, Type, Value};

use super::Verdict;
use super::trips::UNKNOWN;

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
        if leaves {
            check_exit(function, loops, id, function.operand(terminator, 0))?;
        }
    }
    Ok(())
}

/// Why a loop that a condition ends plainly cannot be counted, if that is so.
fn check_exit(function: &Function<'_>, loops: Loops<'_>, id: LoopId, condition: Value) -> Verdict {
    let opcode = |value| if loops.is_invariant(function, id, value) { O::Argument } else { function.opcode(value) };
    let bare = |value| if opcode(value).is_cast() { function.operand(value, 0) } else { value };
    let is_phi = |&value: &Value| opcode(bare(value)) == O::Phi;
    let is_element = |value| {
        let address = (opcode(value) == O::Load).then(|| function.operand(value, 0));
        address.is_some_and(|it| is_phi(&it) || opcode(it) == O::PtrAdd && function.operands(it).iter().any(is_phi))
    };
    let is_geometric = |value| {
        let feeds_back = |&phi: &Value| opcode(phi) == O::Phi && function.operands(phi).contains(&value);
        matches!(opcode(value), O::Shl | O::LShr | O::AShr | O::Mul | O::UDiv | O::SDiv)
            && feeds_back(&function.operand(value, 0))
    };
    for &compared in function.operands(condition).iter().filter(|_| opcode(condition) == O::ICmp) {
        let compared = bare(compared);
        let sources = if opcode(compared) == O::Phi { function.operands(compared) } else { &[compared] };
        if sources.iter().any(|&source| is_element(bare(source))) {
            return Err("its exit depends on what it loads");
        }
        if sources.iter().any(|&source| is_geometric(source)) {
            return Err(UNKNOWN);
        }
    }
    Ok(())
}

/// Whether the loop shifts by an amount that outgrows the word within a few trips, as one that refills a buffer of bits does.
pub fn soon_shifts_out(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> bool {
    const FEW_TRIPS: u64 = 8;
    let step_of = |phi: Value| {
        function.operands(phi).iter().find_map(|&next| match (function.opcode(next), function.operands(next)) {
            (O::Add, &[base, step]) if base == phi => function.const_signed(step),
            _ => None,
        })
    };
    loops.blocks(id).iter().flat_map(|&block| function.instructions(block)).any(|value| {
        if !matches!(function.opcode(value), O::Shl | O::LShr | O::AShr) {
            return false;
        }
        let mut amount = function.operand(value, 1);
        if matches!(function.opcode(amount), O::ZExt | O::SExt) {
            amount = function.operand(amount, 0);
        }
        let is_counter = function.opcode(amount) == O::Phi && function.block_of(amount) == Some(loops.get(id).header);
        let bits = u64::from(function.ty(value).bits());
        is_counter && step_of(amount).is_some_and(|step| step.unsigned_abs() >= bits.div_ceil(FEW_TRIPS))
    })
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
