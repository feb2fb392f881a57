//! Checks the links that the host maintains.

use heddle_plugin::{Function, Value};

use super::{Check, require};

pub fn check(function: &Function<'_>) -> Check {
    let mut uses = function.value_map(0);
    let mut instruction_count = 0;
    for block in function.blocks() {
        let mut previous = None;
        for value in function.instructions(block).take(function.value_limit()) {
            let is_linked = function.block_of(value) == Some(block) && function.previous(value) == previous;
            require!(is_linked, "{value:?} is wrongly linked into {block:?}");
            function.operands(value).iter().for_each(|&operand| uses[operand] += 1);
            (previous, instruction_count) = (Some(value), instruction_count + 1);
        }
        require!(function.last(block) == previous, "{block:?} has the wrong last instruction");

        for (index, &to) in function.successors(block).iter().enumerate() {
            let twin = function.predecessor_index(block, index);
            let agrees =
                function.predecessors(to).get(twin) == Some(&block) && function.successor_index(to, twin) == index;
            require!(agrees && !function.is_block_removed(to), "{to:?} does not know its edge from {block:?}");
        }
        for (index, &from) in function.predecessors(block).iter().enumerate() {
            let agrees = function.successors(from).get(function.successor_index(block, index)) == Some(&block);
            require!(agrees && !function.is_block_removed(from), "{from:?} does not know its edge to {block:?}");
        }
    }
    require!(instruction_count == function.instruction_count(), "the count of instructions is wrong");

    for value in (0..function.value_limit()).map(Value::new).filter(|&value| !function.is_constant(value)) {
        let listed = function.uses(value).take(uses[value] + 1);
        let right = listed.clone().filter(|used| function.operands(used.user).get(used.index) == Some(&value)).count();
        let counts = [listed.count(), right, function.use_count(value)];
        require!(counts == [uses[value]; 3], "the use list of {value:?} is wrong");
    }
    Ok(())
}
