//! Assumptions, and comparisons with null that promises settle.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, promises};
use heddle_plugin::{Effects, Inst, IntPredicate, Opcode, Type, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::Test;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How far above an assumption the load may stand that takes it over.
const MAX_DISTANCE: usize = 12;

/// Removes an assumption that says nothing new, or that a load can say instead.
pub fn simplify_assumption(editor: &mut Editor, assumption: Term) {
    let condition = editor.operand(assumption, 0);
    if condition.is(0) {
        super::cut_after(editor, assumption.value);
    } else if rule_out_edge(editor, assumption, condition) {
        return editor.revisit(assumption.value);
    } else if !editor.is_late() && is_informative(editor, condition) && !move_to_load(editor, assumption, condition) {
        editor.has_assumptions = true;
        return;
    }
    editor.erase(assumption.value);
}

/// Removes one way into the block on which a phi would break the assumption, as the failure does in `unwrap_unchecked`.
fn rule_out_edge(editor: &mut Editor, assumption: Term, condition: Term) -> bool {
    let test = match condition.opcode {
        Opcode::Phi => Test::new(editor, IntPredicate::Ne, condition, Int::new(Type::I1, 0)),
        Opcode::Xor if editor.operand(condition, 1).is(1) => {
            Test::new(editor, IntPredicate::Eq, editor.operand(condition, 0), Int::new(Type::I1, 0))
        }
        _ => Test::of(editor, condition, true),
    };
    let (block, Some(Test { subject: phi, passing })) = (editor.home(assumption.value), test) else { return false };
    if phi.opcode != Opcode::Phi || editor.home(phi.value) != block || editor.is_header(block) {
        return false;
    }
    let breaks_it = |&incoming: &Value| editor.term(incoming).int().is_some_and(|number| !passing.contains(number));
    let Some(edge) = editor.operands(phi.value).iter().take(MAX_DISTANCE).position(breaks_it) else { return false };
    let source = editor.predecessors(block)[edge];
    if !is_sure_to_follow(editor, assumption, phi) {
        return false;
    }
    match (editor.opcode(editor.terminator(source)), editor.successors(source)) {
        (Opcode::Jump, _) => editor.set_terminator(source, Inst::new(Opcode::Unreachable, Type::VOID), &[], &[]),
        (Opcode::Branch, &[yes, no]) if yes != no => editor.set_jump(source, if yes == block { no } else { yes }),
        _ => return false,
    }
    if let Some(head) = editor.sole_predecessor(source) {
        editor.revisit_block(head);
    }
    editor.did("edge that breaks an assumption")
}

/// Whether an assumption runs shortly after each run of an instruction in its block.
fn is_sure_to_follow(editor: &Editor, assumption: Term, earlier: Term) -> bool {
    let above = std::iter::successors(editor.previous(assumption.value), |&value| editor.previous(value));
    let mut always_before = above.take(MAX_DISTANCE).take_while(|&it| !editor.effects(it).contains(Effects::DIVERGES));
    always_before.any(|value| value == earlier.value)
}

/// Whether any other instruction uses what the condition is about.
fn is_informative(editor: &Editor, condition: Term) -> bool {
    let is_shared = |&value: &Value| editor.is_constant(value) || editor.use_count(value) > 1;
    editor.use_count(condition.value) > 1
        || condition.opcode == Opcode::ICmp && editor.operands(condition.value).iter().all(is_shared)
}

fn move_to_load(editor: &mut Editor, assumption: Term, condition: Term) -> bool {
    let Some(Test { subject: load, passing }) = Test::of(editor, condition, true) else { return false };
    let is_expressible = promises::has_ranges(load.ty) && (load.ty.is_int() || passing == promises::non_null());
    if load.opcode != Opcode::Load || !is_expressible || !is_sure_to_follow(editor, assumption, load) {
        return false;
    }
    let known = promises::range_of_load(load.inst).unwrap_or(Interval::full(load.ty));
    let Some(promised) = known.intersection(passing).and_then(|range| promises::load_in_range(load.inst, range)) else {
        return false;
    };
    editor.function.set_inst(load.value, promised);
    editor.record_promise(load.value);
    editor.revisit_users(load.value);
    true
}

/// Settles `pointer == null`, or tells it from the condition under which the pointer is null.
pub fn compare_with_null(editor: &mut Editor, comparison: Term, pointer: Term) -> Option<Value> {
    let is_ne = comparison.int_predicate() == IntPredicate::Ne;
    if !comparison.int_predicate().is_equality() {
        return None;
    }
    if editor.is_non_null_at(pointer, comparison.value) {
        return Some(editor.function.bool(is_ne));
    }
    if pointer.opcode != Opcode::Select {
        return None;
    }
    let [condition, yes, no] = [0, 1, 2].map(|index| editor.operand(pointer, index));
    let other = if yes.is(0) { no } else { no.is(0).then_some(yes)? };
    if !editor.is_non_null_at(other, comparison.value) {
        return None;
    }
    let is_inverted = editor.function.bool(yes.is(0) == is_ne);
    Some(editor.insert(Inst::new(Opcode::Xor, condition.ty), &[condition.value, is_inverted]))
}
