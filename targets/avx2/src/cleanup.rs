//! What `simplify` would do, were the code not legal already: it could undo that.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Function, Opcode, Value};

/// Removes what no side effect depends on, cycles of phis included.
pub fn remove_dead_code(function: &mut Function<'_>) {
    let all = function.instruction_list();
    let mut is_needed = function.value_map(false);
    let mut pending = function.collect(all.iter().copied().filter(|&value| function.has_side_effects(value)));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_needed[value], true) {
            pending.extend(function.operands(value));
        }
    }
    all.iter().rev().filter(|&&value| !is_needed[value]).for_each(|&value| function.remove(value));
}

/// Appends each block to its only predecessor, if that leads nowhere else.
pub fn merge_blocks(function: &mut Function<'_>) {
    for block in function.block_list() {
        if matches!(function.predecessors(block), &[before] if function.successors(before).len() == 1) {
            function.merge_into_predecessor(block);
        }
    }
}

/// Folds scalar arithmetic on constants, and identities such as `x + 0`.
pub fn fold_constants(function: &mut Function<'_>) {
    let mut pending = function.instruction_list();
    while let Some(value) = pending.pop() {
        let inst = function.inst(value);
        let is_arithmetic = inst.opcode.is_int_binary()
            || matches!(inst.opcode, Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::PtrAdd);
        if !is_arithmetic || inst.ty.is_vector() {
            continue;
        }
        let operands: &[Value] = function.scratch().alloc_slice_copy(function.operands(value));
        if let Some(folded) = fold::value(function, inst, operands) {
            pending.extend(function.users(value));
            function.replace(value, folded);
        }
    }
}
