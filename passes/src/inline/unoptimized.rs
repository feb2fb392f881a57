//! Keeps `alwaysinline` affordable at `-O0`, where no other pass tidies what is copied.
//!
//! Programs use it as templates: a large body, specialised by constant arguments, on top of many tiny ones. Most of a
//! tiny body only moves its arguments through stack slots, and most of a large one is cut off by those constants.
//! Both go here, in one scan and with no analysis.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Function, Opcode, Value};

use crate::memory::sroa;

#[derive(Clone, Copy)]
struct Variable {
    is_set_only_in_entry: bool,
    /// The last store that the scan has met.
    store: Option<Value>,
}

/// Replaces the loads of local variables that follow a store in their own block or in the entry. A function that makes no
/// call also loses the variables that are then never read; any other keeps them for a backtrace to show.
pub fn forward_variables(function: &mut Function<'_>) {
    let is_variable = |&slot: &Value| function.is_static_slot(slot) && sroa::only_type(function, slot).is_some();
    let slots = function.collect(function.instructions(Block::ENTRY).filter(is_variable));
    let mut variables = function.value_map(None);
    for &slot in &slots {
        let mut stores = function.users(slot).filter(|&user| function.opcode(user) == Opcode::Store);
        let is_set_only_in_entry = stores.all(|store| function.block_of(store) == Some(Block::ENTRY));
        variables[slot] = Some(Variable { is_set_only_in_entry, store: None });
    }
    let mut is_leaf = true;
    for block in function.collect(function.blocks()) {
        let mut upcoming = function.first(block);
        while let Some(value) = upcoming {
            upcoming = function.next(value);
            is_leaf &= !function.opcode(value).is_call();
            let opcode @ (Opcode::Load | Opcode::Store) = function.opcode(value) else { continue };
            let Some(variable) = &mut variables[function.operand(value, 0)] else { continue };
            let reaches = |&store: &Value| variable.is_set_only_in_entry || function.block_of(store) == Some(block);
            if opcode == Opcode::Store {
                variable.store = Some(value);
            } else if let Some(content) = variable.store.filter(reaches).map(|store| function.operand(store, 1))
                // Unreachable code may store a value before defining it.
                && content != value
            {
                function.replace(value, content);
            }
        }
    }
    for slot in slots {
        if is_leaf && function.users(slot).all(|user| function.opcode(user) != Opcode::Load) {
            for user in function.collect(function.users(slot)) {
                if let (Opcode::Store, &[_, stored]) = (function.opcode(user), function.operands(user)) {
                    function.bind_slot(slot, 0..function.ty(stored).size(), Some(stored), user);
                }
                function.remove(user);
            }
            function.remove(slot);
        }
    }
}

/// Folds what is constant in the blocks from `first` on. Back ends pass over those that are then unreachable.
pub fn fold_from(function: &mut Function<'_>, first: Block) {
    for block in (first.index()..function.block_limit()).map(Block::new) {
        let mut upcoming = function.first(block);
        while let Some(value) = upcoming {
            upcoming = function.next(value);
            let (inst, operands) = (function.inst(value), function.operands(value));
            if !operands.first().is_some_and(|&first| function.is_constant(first)) {
                continue;
            }
            let operands = function.collect(operands.iter().copied());
            if let Some(taken) = fold::successor_taken(function, value, operands[0]) {
                function.set_jump(block, function.successors(block)[taken]);
            } else if let Some(result) = fold::constant(function, inst, &operands) {
                function.replace(value, result);
            }
        }
    }
}
