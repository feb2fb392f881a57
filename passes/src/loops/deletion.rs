//! Loops that have no effect, and whose results can be computed without them.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{CountedLoop, Evolution, LoopHints, Trip, loop_form};
use heddle_plugin::{Function, Opcode, Remark, Value};

/// Cuts a loop down to a part of one trip if it is idle, for `simplify` to remove. Says whether it did.
///
/// An idle loop is innermost, is sure to end, and has one exit. Only affine values of a counted one are used after it.
pub fn delete_if_idle<'s>(
    function: &mut Function<'s>,
    evolution: &mut Evolution<'s>,
    loops: Loops<'s>,
    id: LoopId,
) -> bool {
    if loops.get(id).size != 1 || loops.get(id).irreducible != 0 {
        return false;
    }
    let is_outside = |value: Value| loops.is_invariant(function, id, value);
    let (mut exit, mut results) = (None, function.list());
    for &block in loops.blocks(id) {
        for value in function.instructions(block) {
            match function.opcode(value) {
                Opcode::Jump | Opcode::Branch | Opcode::Switch => {}
                _ if function.has_side_effects(value) => return false,
                _ if !function.users(value).any(is_outside) => {}
                opcode if may_be_affine(opcode) => results.push(value),
                _ => return false,
            }
        }
        for &target in function.successors(block).iter().filter(|&&target| !loops.contains(id, target)) {
            if exit.replace((block, target)).is_some() {
                return false;
            }
        }
    }
    let Some((test, target)) = exit else { return false };
    // The trip that is left must be sure to come to the exit.
    if !loop_form::back_operand(function, loops, id).is_some_and(|back| {
        let header = loops.get(id).header;
        test == header || test == function.predecessors(header)[back]
    }) {
        return false;
    }
    let counted = CountedLoop::of(function, loops, id);
    if results.is_empty() {
        if counted.is_none() && !LoopHints::of(function, loops, id).must_progress {
            return false;
        }
    } else if !counted.is_some_and(|counted| replace_results(function, evolution, loops, id, counted, &results)) {
        return false;
    }
    function.remark(Remark::Passed, function.terminator(test), "deleted a loop that does nothing");
    // What is left computes the first trip, and not the last.
    for &block in loops.blocks(id) {
        function.forget_assignments(&[block], block);
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            function.forget_value(value);
        }
    }
    function.forget_assignments(loops.blocks(id), target);
    function.set_jump(test, target);
    function.count("deleted", 1);
    true
}

/// Spares most loops that compute something an analysis of their values.
fn may_be_affine(opcode: Opcode) -> bool {
    opcode.is_int_binary() || opcode.is_cast() || matches!(opcode, Opcode::Phi | Opcode::PtrAdd)
}

/// Computes before a counted loop what these values are on its last trip, for their uses after it.
fn replace_results<'s>(
    function: &mut Function<'s>,
    evolution: &mut Evolution<'s>,
    loops: Loops<'s>,
    id: LoopId,
    counted: CountedLoop,
    results: &[Value],
) -> bool {
    evolution.analyse(function, id);
    if !results.iter().all(|&result| evolution.of(function, result).is_some()) {
        return false;
    }
    let Some(preheader) = loop_form::preheader(function, loops, id) else { return false };
    let repeats = counted.build_repeats(&mut function.at_end(preheader));
    for &result in results {
        let first = evolution.build(function, preheader, result, Trip::First);
        let step = evolution.build_step(function, preheader, result);
        let mut builder = function.at_end(preheader);
        let distance = builder.binary(Opcode::Mul, repeats, step);
        let last = match builder.ty(result) {
            ty if ty.is_ptr() => builder.index(first, distance, 1),
            ty => {
                let distance = builder.cast(Opcode::Trunc, distance, ty);
                builder.binary(Opcode::Add, first, distance)
            }
        };
        for found in function.collect(function.uses(result).filter(|it| loops.is_invariant(function, id, it.user))) {
            function.set_operand(found.user, found.index, last);
        }
    }
    true
}
