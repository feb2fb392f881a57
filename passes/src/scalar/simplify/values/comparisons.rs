//! Comparisons and differences that ask about the operands of what they compare.

use std::cmp::Ordering;

use heddle_plugin::{Flags, Inst, IntPredicate, Opcode, Type, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How many three-way comparisons a phi may choose among, for a test to be made of each.
const MAX_OUTCOMES: usize = 8;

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

/// `a == b ? 0 : a < b ? -1 : 1`, which is what clang makes of `a <=> b`.
pub fn recognize_outcome(editor: &mut Editor, select: Term, equality: Term) -> Option<Value> {
    let unequal = editor.operand(select, 2);
    if unequal.opcode != Opcode::Select || equality.opcode != Opcode::ICmp || !select.ty.is_int() || select.is_bool() {
        return None;
    }
    let [order, if_less, if_greater] = [0, 1, 2].map(|index| editor.operand(unequal, index));
    if order.opcode != Opcode::ICmp || !if_less.is(-1) || !if_greater.is(1) {
        return None;
    }
    let (left, right) = editor.pair(order);
    let opcode = match order.int_predicate() {
        IntPredicate::Slt => Opcode::SCmp,
        IntPredicate::Ult => Opcode::UCmp,
        _ => return None,
    };
    (equality.int_predicate() == IntPredicate::Eq && editor.pair(equality) == (left, right) && left.ty.is_int())
        .then(|| editor.insert(Inst::new(opcode, select.ty), &[left.value, right.value]))
}

/// Tuples are ordered by the first of several three-way comparisons that is not equal. Tests each of those instead.
pub fn compare_chosen_outcome(editor: &mut Editor, test: Term, choice: Term, bound: Term) -> Option<Value> {
    let (block, is_phi) = (editor.home(choice.value), choice.opcode == Opcode::Phi);
    let choices = &editor.operands(choice.value)[usize::from(!is_phi)..];
    let is_outcome = |&value: &Value| matches!(editor.opcode(value), Opcode::SCmp | Opcode::UCmp);
    let may_fold =
        |value| is_outcome(value) || matches!(editor.opcode(*value), Opcode::Const | Opcode::Phi | Opcode::Select);
    let is_test = |user| editor.opcode(user) == Opcode::ICmp && editor.is_constant(editor.operands(user)[1]);
    if choices.len() > MAX_OUTCOMES
        || !choices.iter().any(is_outcome)
        || !choices.iter().all(may_fold)
        || editor.use_count(choice.value) > 2
        || !editor.users(choice.value).all(is_test)
        || is_phi && editor.is_header(block)
    {
        return None;
    }
    let mut operands = editor.collect(editor.operands(choice.value).iter().copied());
    for index in usize::from(!is_phi)..operands.len() {
        if is_phi {
            // Edges from one block carry the same value.
            let sources = editor.predecessors(block);
            if let Some(twin) = sources[..index].iter().position(|&earlier| earlier == sources[index]) {
                operands[index] = operands[twin];
                continue;
            }
            editor.cursor = editor.terminator(sources[index]);
        }
        operands[index] = editor.insert(test.inst, &[operands[index], bound.value]);
    }
    editor.did("test of an order");
    if !is_phi {
        return Some(editor.insert(Inst::new(Opcode::Select, Type::I1), &operands));
    }
    editor.revisit_block(block);
    Some(editor.add_phi(block, Type::I1, &operands))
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
