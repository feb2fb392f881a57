//! Rewrites of one instruction, and the choice of which to try on it.

mod accesses;
mod comparisons;
mod copies;
pub mod dead;
mod fortified;
mod hints;
mod lanes;
pub mod library;
mod library_effects;
mod members;
mod narrow;
mod phis;
mod promises;
mod vectors;
mod widen;

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::promises::range_of;
use heddle_plugin::toolkit::{fold, has_known_bits};
use heddle_plugin::{Attributes, Flags, Inst, Opcode, Tail, Type, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules;
use crate::scalar::simplify::rules::language::{Graph, Term, is_word};
use crate::scalar::simplify::rules::mirrored;

#[inline]
fn is_undefined(term: Term) -> bool {
    matches!(term.opcode, Opcode::Undef | Opcode::Poison)
}

/// Whether an instruction has one of the commonest shapes, which no rule fits and which so need not be visited.
#[inline(always)]
pub fn is_inert(editor: &Editor, value: Value) -> bool {
    use Opcode as O;
    let inst = editor.inst(value);
    let is_opaque = |operand| matches!(editor.opcode(operand), O::Load | O::Argument | O::Call);
    let is_settled = match (inst.opcode, editor.operands(value)) {
        (O::Store, &[_, stored]) => return !editor.is_late() && !fold::is_undefined(editor, stored),
        (O::LifetimeStart | O::LifetimeEnd, _) => return true,
        (O::Load, &[address]) => editor.opcode(address) != O::Address && !inst.flags.contains(Flags::IN_RANGE),
        (O::PtrAdd, &[base, offset]) => {
            inst.imm == 1
                && editor.const_bits(offset).is_some_and(|offset| offset != 0)
                && (is_opaque(base) || matches!(editor.opcode(base), O::Phi | O::Alloca))
        }
        (O::ICmp, &[left, right]) => {
            is_opaque(left)
                && editor.ty(left) != Type::I1
                && range_of(editor, left).is_none()
                && (editor.opcode(right) == O::Const && inst.int_predicate().is_equality()
                    || is_opaque(right) && left != right)
        }
        _ => false,
    };
    is_settled && editor.use_count(value) != 0
}

/// Makes at most one rewrite. Whatever that produces is queued.
pub fn visit(editor: &mut Editor, value: Value) {
    use Opcode as O;
    let term = editor.term(value);
    match term.opcode {
        O::Removed | O::LifetimeStart | O::LifetimeEnd => return,
        O::Assume => return promises::simplify_assumption(editor, term),
        O::Store if is_undefined(editor.operand(term, 1)) && term.is_plain_access() => return editor.erase(value),
        O::Store if editor.is_late() => return accesses::merge_stores(editor, term),
        O::Store => return,
        O::Call => return simplify_call(editor, term),
        opcode if opcode.is_terminator() => return editor.revisit_block(editor.home(value)),
        _ if editor.use_count(value) == 0 && !editor.has_side_effects(value) => return editor.erase(value),
        _ => editor.cursor = value,
    }
    let simpler = match term.opcode {
        O::Load => {
            editor.record_promise(value);
            fold::constant(editor.function, term.inst, &editor.operand_array::<1>(value))
        }
        O::Restrict => Some(editor.operands(value)[0]).filter(|&it| editor.is_late() || editor.is_constant(it)),
        O::Phi => phis::simplify_phi(editor, term),

        O::MemCpy | O::MemMove | O::MemSet => return copies::simplify_bulk_access(editor, term),
        O::Alloca => return simplify_slot(editor, term),
        O::Expect | O::IsConstant | O::ObjectSize | O::Freeze => hints::simplify_hint(editor, term),
        _ if editor.operands(value).len() > 3 || editor.operands(value).is_empty() => None,
        _ => simplify_expression(editor, term),
    };
    // Only unreachable code can be its own simpler form.
    if let Some(simpler) = simpler.filter(|&simpler| simpler != value) {
        editor.replace(value, simpler);
    }
}

#[inline]
fn simplify_expression(editor: &mut Editor, mut term: Term) -> Option<Value> {
    let (mut operands, mut values) = ([term; 3], [term.value; 3]);
    let (mut are_words, mut are_constant, mut has_undefined) = (is_word(term.ty), true, false);
    let count = editor.operands(term.value).len();
    for (index, &value) in editor.operands(term.value).iter().enumerate() {
        let operand = editor.term(value);
        (operands[index], values[index]) = (operand, value);
        are_words &= is_word(operand.ty);
        are_constant &= operand.opcode.is_constant();
        has_undefined |= is_undefined(operand);
    }
    if are_constant && let Some(folded) = fold::constant(editor.function, term.inst, &values[..count]) {
        return Some(folded);
    }
    // A division of numbers that does not fold traps, and is left to do so.
    if fold::is_division(term.opcode) && operands[..count].iter().all(|operand| operand.opcode == Opcode::Const) {
        return None;
    }
    if has_undefined && let Some(chosen) = choose_undefined(editor, term, &operands[..count]) {
        return Some(chosen);
    }
    if count == 2
        && operands[0].opcode.is_constant()
        && (!operands[1].opcode.is_constant() || operands[0].int().is_some())
        && let Some(mirror) = mirrored(term.inst)
    {
        operands.swap(0, 1);
        values.swap(0, 1);
        term.inst = mirror;
        editor.function.rewrite(term.value, mirror, &values[..2]);
    }
    if !are_words {
        return fold::identity(editor, term.inst, &values[..count])
            .or_else(|| members::simplify_members(editor, term))
            .or_else(|| vectors::simplify_vector(editor, term))
            .or_else(|| simplify_structure(editor, term, &operands));
    }
    if has_known_bits(term.ty) {
        let known = editor.derive_bits(term);
        editor.record_bits(term.value, known);
        if let Some(number) = known.constant() {
            return Some(number.intern(editor.function));
        }
    }
    if term.opcode == Opcode::Sub
        && operands[0].opcode == Opcode::PtrToInt
        && let Some(length) = comparisons::array_length(editor, term, operands[0], operands[1])
    {
        return Some(length);
    }
    if let Some((rule, simpler)) = rules::apply(editor, term, &operands) {
        editor.did(rule);
        return Some(simpler.value);
    }
    simplify_structure(editor, term, &operands)
}

/// The rewrites that look further than a pattern can.
#[inline]
fn simplify_structure(editor: &mut Editor, term: Term, &[left, right, _]: &[Term; 3]) -> Option<Value> {
    use Opcode as O;
    match term.opcode {
        O::Trunc if left.opcode == O::Phi => phis::narrow_phi(editor, term, left),
        O::Trunc => narrow::narrow_integers(editor, term, left),
        O::ZExt | O::SExt => {
            widen::widen_counter(editor, term, left);
            None
        }
        O::FpTrunc | O::FpExt | O::FpToSi | O::FpToUi => narrow::change_precision(editor, term, left),
        O::Add if left.opcode == O::Phi && right.is(1) => {
            widen::prove_no_wrap(editor, term, left);
            None
        }
        O::Or | O::Add | O::Xor => accesses::assemble_bytes(editor, term, left, right),
        O::URem | O::SRem => share_quotient(editor, term, left, right),
        O::ICmp if right.ty == Type::PTR && right.is(0) => promises::compare_with_null(editor, term, left),
        O::ICmp if matches!(left.opcode, O::SCmp | O::UCmp) => comparisons::compare_outcome(editor, term, left, right),
        O::ICmp if matches!(left.opcode, O::Phi | O::Select) && left.ty == Type::I8 && right.int().is_some() => {
            comparisons::compare_chosen_outcome(editor, term, left, right)
        }
        O::Select if right.is(0) => comparisons::recognize_outcome(editor, term, left),
        O::ICmp if left.opcode == O::Ctpop => comparisons::compare_population(editor, term, left, right),
        O::ICmp if right.ty == Type::PTR => comparisons::compare_offsets(editor, term, left, right),
        O::Sub if left.opcode == O::PtrToInt && right.opcode == O::PtrToInt => distance(editor, term, left, right),
        _ => None,
    }
}

/// Picks the most convenient value for an operand that is `undef` or `poison`.
fn choose_undefined(editor: &mut Editor, term: Term, operands: &[Term]) -> Option<Value> {
    // The other arm may be poison, which `undef` must not become.
    let yields_to = |gap: Term, other: Term| {
        gap.opcode == Opcode::Poison || gap.opcode == Opcode::Undef && other.opcode == Opcode::Const
    };
    match (term.opcode, operands) {
        (Opcode::Select, &[_, gap, other] | &[_, other, gap]) if yields_to(gap, other) => Some(other.value),
        (Opcode::Select, &[condition, _, no]) => is_undefined(condition).then_some(no.value),
        (opcode, &[left, right]) if opcode.is_int_binary() && !fold::is_division(opcode) => {
            let zero = editor.function.zero(term.ty);
            let defined = |operand: Term| if is_undefined(operand) { zero } else { operand.value };
            Some(editor.insert(Inst::new(opcode, term.ty), &[defined(left), defined(right)]))
        }
        _ => None,
    }
}

fn simplify_call(editor: &mut Editor, call: Term) {
    editor.record_promise(call.value);
    let (attributes, is_unused) = (editor.call_attributes(call.value), editor.use_count(call.value) == 0);
    let goes_on = || editor.next(call.value).is_some_and(|next| editor.opcode(next) != Opcode::Unreachable);
    if is_unused && attributes.contains(Attributes::NO_WRITE) && !editor.has_side_effects(call.value) {
        return editor.erase(call.value);
    }

    if call.tail() == Tail::Must {
        return;
    }
    if attributes.contains(Attributes::NO_RETURN) && goes_on() {
        cut_after(editor, call.value);
    } else {
        editor.cursor = call.value;
        library::simplify_library_call(editor, call);
    }
}

/// Ends the block after an instruction that control never gets past.
fn cut_after(editor: &mut Editor, call: Value) {
    let block = editor.home(call);
    while let Some(last) = editor.previous(editor.terminator(block)).filter(|&last| last != call) {
        editor.erase(last);
    }
    editor.set_terminator(block, Inst::new(Opcode::Unreachable, Type::VOID), &[], &[]);
    editor.did("call that never returns");
}

/// Derives a remainder from the quotient where the program wants both, so that value numbering leaves one division.
fn share_quotient(editor: &mut Editor, remainder: Term, dividend: Term, divisor: Term) -> Option<Value> {
    let division = if remainder.opcode == Opcode::URem { Opcode::UDiv } else { Opcode::SDiv };
    let is_quotient =
        |user| editor.opcode(user) == division && editor.operands(user) == [dividend.value, divisor.value];
    let is_mask = divisor.int().is_some_and(Int::is_power_of_two);
    let is_shared = !editor.is_late()
        && !is_mask
        && editor.use_count(dividend.value) <= 16
        && editor.users(dividend.value).any(is_quotient);
    if !is_shared {
        return None;
    }
    let mut binary = |opcode, operands: [Value; 2]| editor.insert(Inst::new(opcode, remainder.ty), &operands);
    let quotient = binary(division, [dividend.value, divisor.value]);
    let multiple = binary(Opcode::Mul, [quotient, divisor.value]);
    Some(binary(Opcode::Sub, [dividend.value, multiple]))
}

/// The difference of two addresses in one symbol.
fn distance(editor: &mut Editor, difference: Term, to: Term, from: Term) -> Option<Value> {
    let symbolic =
        |number| Some(editor.operand(number, 0)).filter(|it| it.opcode == Opcode::Address).map(|it| it.address());
    let ((symbol, end), (other, start)) = (symbolic(to)?, symbolic(from)?);
    (symbol == other).then(|| editor.function.int(difference.ty, i64::from(end) - i64::from(start)))
}

/// A variable-length slot whose length has become known is an ordinary one.
fn simplify_slot(editor: &mut Editor, slot: Term) {
    let (size, align) = slot.slot();
    if let &[count] = editor.operands(slot.value)
        && let Some(total) = editor.const_bits(count).and_then(|count| count.checked_mul(size))
        && total < 1 << 31
    {
        editor.function.rewrite(slot.value, Inst::alloca(total, align), &[]);
    }
}
