//! Makes one branch of the two that `a && b` or `a || b` takes, where that leaves a diamond which only chooses
//! constants. Comparison functions have this shape, and their branches are as hard to predict as any.

use heddle_plugin::{Block, Inst, Opcode, Type, Value};

use super::diamonds::{MAX_PREDECESSORS, speculation_cost};
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::Graph;

/// What the second test, and each arm, may cost.
const BUDGET: u32 = 2;

/// Joins two tests that both lead to an arm which ends in this join.
pub fn join_conditions_above(editor: &mut Editor, join: Block) -> bool {
    let sources = editor.predecessors(join).len();
    sources <= MAX_PREDECESSORS && (0..sources).any(|edge| join_at(editor, join, edge).is_some())
}

fn join_at(editor: &mut Editor, join: Block, edge: usize) -> Option<()> {
    let shared = editor.predecessors(join)[edge];
    let &[one, other] = editor.predecessors(shared) else { return None };
    let (head, second) = if editor.sole_predecessor(one) == Some(other) { (other, one) } else { (one, other) };
    let [first_test, second_test] = [head, second].map(|block| editor.term(editor.terminator(block)));
    let is_plain = |test: Inst| test.opcode == Opcode::Branch && test.probability().is_none();
    if editor.sole_predecessor(second) != Some(head)
        || editor.jump_target(shared).is_none()
        || !(is_plain(first_test.inst) && is_plain(second_test.inst))
        || !(editor.is_forward_edge(head, second) && editor.is_forward_edge(second, shared))
    {
        return None;
    }
    let onward_edge = usize::from(editor.successors(second)[0] == shared);
    let onward = editor.successors(second)[onward_edge];
    let other_edge = match editor.jump_target(onward) {
        _ if onward == join => editor.predecessor_index(second, onward_edge),
        Some(target) if target == join && editor.predecessors(onward).len() == 1 && is_cheap(editor, onward) => {
            editor.predecessor_index(onward, 0)
        }
        _ => return None,
    };
    let chooses_constants = |phi: Value| {
        let [ours, theirs] = [edge, other_edge].map(|edge| editor.operands(phi)[edge]);
        ours == theirs || is_choice_of_constants(editor, ours) && is_choice_of_constants(editor, theirs)
    };
    if !(is_cheap(editor, second) && is_cheap(editor, shared) && editor.phis(join).all(chooses_constants)) {
        return None;
    }

    while let Some(value) = editor.first(second).filter(|&value| value != second_test.value) {
        if editor.opcode(value) == Opcode::Assume {
            editor.erase(value);
        } else {
            editor.function.move_before(value, first_test.value);
        }
    }
    editor.cursor = first_test.value;
    let tests = [(first_test, editor.successors(head)[0] == second), (second_test, onward_edge == 0)];
    let [first, then] = tests.map(|(test, goes_on_if)| {
        let inverts = editor.function.bool(!goes_on_if);
        editor.insert(Inst::new(Opcode::Xor, Type::I1), &[editor.operand(test, 0).value, inverts])
    });
    let never = editor.function.bool(false);
    let both = editor.insert(Inst::new(Opcode::Select, Type::I1), &[first, then, never]);
    editor.set_branch(head, both, [second, shared], None);
    editor.set_jump(second, onward);
    editor.revisit_block(join);
    editor.did("joined conditions").then_some(())
}

fn is_cheap(editor: &Editor, block: Block) -> bool {
    let mut body = editor.instructions_reversed(block).skip(1).enumerate();
    let add = |cost: u32, (position, value)| {
        Some(cost + speculation_cost(editor, value)?).filter(|&cost| cost <= BUDGET && position < 3 * BUDGET as usize)
    };
    editor.label(block).is_none() && body.try_fold(0, add).is_some()
}

fn is_choice_of_constants(editor: &Editor, value: Value) -> bool {
    let is_constant = |&value: &Value| editor.opcode(value) == Opcode::Const && editor.ty(value).is_int();
    match editor.opcode(value) {
        Opcode::Select => editor.operands(value)[1..].iter().all(is_constant),
        Opcode::ZExt | Opcode::SExt => editor.ty(editor.operands(value)[0]) == Type::I1,
        _ => is_constant(&value),
    }
}
