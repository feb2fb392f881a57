//! Operations that tell the compiler something, or ask it: `Expect`, `IsConstant`, `ObjectSize` and `Freeze`.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Opcode, Value};
use smallvec::SmallVec;

use crate::memory::object_sizes;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How often a value that the program expects is taken to turn up.
const LIKELY: f32 = 0.999;
/// How many instructions may stand between an expectation and its branch.
const DEPTH: u32 = 4;

pub fn simplify_hint(editor: &mut Editor, hint: Term) -> Option<Value> {
    let operand = editor.operand(hint, 0);
    match hint.opcode {
        Opcode::Expect => {
            weigh_branches(editor, hint.value, editor.operand(hint, 1).value, DEPTH);
            Some(operand.value)
        }
        // A question stays open for as long as inlining may bring a better answer.
        Opcode::IsConstant => fold::constant(editor.function, hint.inst, &[operand.value])
            .or_else(|| editor.is_late().then(|| editor.function.bool(false))),
        Opcode::ObjectSize if editor.is_late() => {
            Some(editor.function.bits(hint.ty, object_sizes::bound(editor.function, hint.value)))
        }
        Opcode::ObjectSize => {
            object_sizes::exact_size(editor, hint.value).map(|size| editor.function.bits(hint.ty, size))
        }
        _ if matches!(operand.opcode, Opcode::Freeze | Opcode::Alloca) => Some(operand.value),
        _ => fold::constant(editor.function, hint.inst, &[operand.value]),
    }
}

/// Marks the branches whose direction follows from `value` being `expected`.
fn weigh_branches(editor: &mut Editor, value: Value, expected: Value, depth: u32) {
    for user in editor.collect(editor.users(value)) {
        let inst = editor.inst(user);
        if let (Opcode::Branch, Some(truth)) = (inst.opcode, editor.const_bits(expected)) {
            let probability = if truth == 1 { LIKELY } else { 1.0 - LIKELY };
            editor.function.set_inst(user, inst.with_probability(Some(probability)));
        } else if depth > 0 && fold::is_lane_wise(inst.opcode) {
            let operands = editor.operands(user).iter().map(|&it| if it == value { expected } else { it });
            let operands: SmallVec<[Value; 3]> = operands.collect();
            if let Some(result) = fold::constant(editor.function, inst, &operands) {
                weigh_branches(editor, user, result, depth - 1);
            }
        }
    }
}
