//! Comparisons and differences that ask about the operands of what they compare.

use std::cmp::Ordering;

use heddle_plugin::{Flags, Inst, IntPredicate, Opcode, Type, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// Tests the result of a three-way comparison against a constant by comparing its operands.
pub fn compare_outcome(editor: &mut Editor, test: Term, outcome: Term, bound: Term) -> Option<Value> {
    let bound = bound.int()?;
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let passes = orders.map(|order| bound.with(order as i64 as u64).compare(test.int_predicate(), bound));
    let Some(&predicate) = IntPredicate::ALL.iter().find(|it| orders.map(|order| it.holds_for(order)) == passes) else {
        return Some(editor.function.bool(passes[0]));
    };
    let predicate = if outcome.opcode == Opcode::SCmp { predicate.to_signed() } else { predicate.to_unsigned() };
    let (left, right) = editor.pair(outcome);
    Some(editor.insert(Inst::icmp(predicate, left.ty), &[left.value, right.value]))
}

/// Tells whether two pointers into one array are equal from their indices.
pub fn compare_offsets(editor: &mut Editor, test: Term, left: Term, right: Term) -> Option<Value> {
    // Within an object no product wraps.
    let is_indexed = |it: Term| it.opcode == Opcode::PtrAdd && it.has(Flags::IN_BOUNDS) && it.imm != 0;
    let is_from = |it: Term, base: Term| is_indexed(it) && editor.operand(it, 0) == base;
    let (index, other) = match () {
        _ if !test.int_predicate().is_equality() => return None,
        _ if is_from(left, right) => (editor.operand(left, 1), None),
        _ if is_from(right, left) => (editor.operand(right, 1), None),
        _ if is_indexed(left) && is_from(right, editor.operand(left, 0)) && left.imm == right.imm => {
            (editor.has_one_use(left) && editor.has_one_use(right)).then_some(())?;
            (editor.operand(left, 1), Some(editor.operand(right, 1).value))
        }
        _ => return None,
    };
    let other = other.unwrap_or_else(|| editor.function.zero(Type::I64));
    Some(editor.insert(Inst::icmp(test.int_predicate(), Type::I64), &[index.value, other]))
}

/// The distance from a pointer to one of its elements. Unlike the rule for any offset, this knows that it does not wrap,
/// and so lets a division by the element's size cancel.
pub fn array_length(editor: &mut Editor, distance: Term, to: Term, from: Term) -> Option<Value> {
    let end = editor.operand(to, 0);
    let is_within = end.opcode == Opcode::PtrAdd && end.has(Flags::IN_BOUNDS) && (end.imm as i64) > 0;
    if !is_within
        || distance.ty != Type::I64
        || from.opcode != Opcode::PtrToInt
        || editor.operand(from, 0) != editor.operand(end, 0)
    {
        return None;
    }
    let (index, size) = (editor.operand(end, 1).value, editor.function.bits(Type::I64, end.imm));
    Some(
        editor.insert(
            Inst::new(Opcode::Mul, Type::I64).with_flags(Flags::NSW | distance.flags & Flags::NUW),
            &[index, size],
        ),
    )
}

/// A word has no bits set only if it is zero.
pub fn compare_population(editor: &mut Editor, test: Term, count: Term, bound: Term) -> Option<Value> {
    let word = editor.operand(count, 0).value;
    (bound.is(0) && test.int_predicate().is_equality()).then(|| editor.insert(test.inst, &[word, bound.value]))
}
