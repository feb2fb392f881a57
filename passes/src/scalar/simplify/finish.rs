//! What the late run does last, because it adds branches that the other rewrites would only take out again.

use heddle_plugin::{FloatPredicate, Function, Opcode, Value};

use crate::scalar::simplify::editor::copy_incoming;

/// How often a square root is taken to be of a negative number.
const RARELY: f32 = 0.001;

/// Takes branches on selections, and calls of `sqrt` whose results are unused, in the order of the sweep.
pub(super) fn finish(function: &mut Function, unfinished: &[Value]) {
    // From the last, so that splitting a block moves each instruction once.
    let mut pending = function.collect(unfinished.iter().copied());
    while let Some(value) = pending.pop() {
        match function.opcode(value) {
            Opcode::Branch => pending.extend(short_circuit(function, value).into_iter().flatten()),
            Opcode::Call => guard_square_root(function, value),
            _ => {}
        }
    }
}

/// Makes two branches of one on `a && b` or `a || b`, and gives them.
fn short_circuit(function: &mut Function, branch: Value) -> Option<[Value; 2]> {
    let (inst, block, condition) = (function.inst(branch), function.block_of(branch)?, function.operand(branch, 0));
    let (Opcode::Select, 1, &[first, if_true, if_false]) =
        (function.opcode(condition), function.use_count(condition), function.operands(condition))
    else {
        return None;
    };
    let (second, onward) = match (function.const_bits(if_true), function.const_bits(if_false)) {
        (None, Some(0)) => (if_true, 0),
        (Some(1), None) => (if_false, 1),
        _ => return None,
    };
    let targets = [function.successors(block)[0], function.successors(block)[1]];
    if targets[0] == targets[1] || function.block_of(condition) != Some(block) {
        return None;
    }
    let middle = function.split_edge(block, onward);
    let later = function.set_terminator(middle, inst, &[second], &targets);
    let early_exit = 1 - onward;
    let (from, to) = (function.predecessor_index(block, early_exit), function.predecessor_index(middle, early_exit));
    copy_incoming(function, targets[early_exit], from, to);
    // Only an unlikely early exit is known to be unlikely from the first test too.
    function.set_inst(branch, inst.with_probability(inst.probability().filter(|&it| (it < 0.5) == (early_exit == 0))));
    function.set_operand(branch, 0, first);
    function.remove(condition);
    Some([branch, later])
}

/// The call is there only to set `errno`, which it does only for a negative number.
fn guard_square_root(function: &mut Function, call: Value) {
    let (Some(head), Some(next)) = (function.block_of(call), function.next(call)) else { return };
    let (rest, rare) = (function.split_block(next), function.split_block(call));
    let number = function.operand(call, 1);
    let zero = function.zero(function.ty(number));
    let is_negative = function.at_end(head).fcmp(FloatPredicate::Olt, number, zero);
    let branch = function.set_branch(head, is_negative, rare, rest);
    function.set_inst(branch, function.inst(branch).with_probability(Some(RARELY)));
}
