//! Assumptions, and comparisons with null that promises settle.

use heddle_plugin::toolkit::{Interval, promises};
use heddle_plugin::{Effects, Inst, IntPredicate, Opcode, Value};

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
    } else if !editor.is_late() && is_informative(editor, condition) && !move_to_load(editor, assumption, condition) {
        editor.has_assumptions = true;
        return;
    }
    editor.erase(assumption.value);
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
    if load.opcode != Opcode::Load || !is_expressible {
        return false;
    }
    let above = std::iter::successors(editor.previous(assumption.value), |&value| editor.previous(value));
    let mut always_before = above.take(MAX_DISTANCE).take_while(|&it| !editor.effects(it).contains(Effects::DIVERGES));
    if !always_before.any(|value| value == load.value) {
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
