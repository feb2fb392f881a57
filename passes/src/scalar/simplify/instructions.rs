//! Visiting one instruction: choosing which rewrites to try on it.

use heddle_plugin::{Attributes, Block, Flags, Inst, IntPredicate, Opcode, Tail, Type, Value};

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::known_bits::KnownBits;
use super::rules::language::{Graph, Term, is_word};
use super::rules::{self, mirrored};
use crate::fold::{self, Int};

#[inline]
fn is_undefined(term: Term) -> bool {
    matches!(term.opcode, Opcode::Undef | Opcode::Poison)
}

impl Simplifier<'_, '_> {
    /// Whether an instruction has one of the commonest shapes, which no rule fits and which so need not be visited.
    #[inline(always)]
    pub(super) fn is_inert(&self, value: Value) -> bool {
        use Opcode as O;
        let inst = self.inst(value);
        let is_opaque = |operand| matches!(self.opcode(operand), O::Load | O::Argument | O::Call);
        let is_settled = match (inst.opcode, self.operands(value)) {
            (O::Store, _) => return !self.is_late,
            (O::LifetimeStart | O::LifetimeEnd, _) => return true,
            (O::Load, &[address]) => self.opcode(address) != O::Address,
            (O::PtrAdd, &[base, offset]) => {
                inst.imm == 1
                    && self.const_bits(offset).is_some_and(|offset| offset != 0)
                    && (is_opaque(base) || matches!(self.opcode(base), O::Phi | O::Alloca))
            }
            (O::ICmp, &[left, right]) => {
                is_opaque(left)
                    && self.ty(left) != Type::I1
                    && (self.opcode(right) == O::Const && inst.int_predicate().is_equality()
                        || is_opaque(right) && left != right)
            }
            _ => false,
        };
        is_settled && self.use_count(value) != 0
    }

    /// Makes at most one rewrite. Whatever that produces is queued.
    pub(super) fn visit(&mut self, value: Value) {
        use Opcode as O;
        let term = self.term(value);
        match term.opcode {
            O::Removed | O::LifetimeStart | O::LifetimeEnd => return,
            O::Store if self.is_late => return self.merge_stores(term),
            O::Store => return,
            O::Call => return self.simplify_call(term),
            opcode if opcode.is_terminator() => return self.revisit_block(self.home(value)),
            _ if self.use_count(value) == 0 && !self.has_side_effects(value) => return self.erase(value),
            _ => self.cursor = value,
        }
        let simpler = match term.opcode {
            O::Load => fold::constant(self.function, term.inst, &self.operand_array::<1>(value)),
            O::Phi => self.simplify_phi(term),

            O::MemCpy | O::MemMove | O::MemSet => return self.simplify_bulk_access(term),
            O::Alloca => return self.simplify_slot(term),
            O::Expect | O::IsConstant | O::ObjectSize | O::Freeze => self.simplify_hint(term),
            _ if self.operands(value).len() > 3 || self.operands(value).is_empty() => None,
            _ => self.simplify_expression(term),
        };
        // Only unreachable code can be its own simpler form.
        if let Some(simpler) = simpler.filter(|&simpler| simpler != value) {
            self.replace(value, simpler);
        }
    }

    #[inline]
    pub(super) fn home(&self, instruction: Value) -> Block {
        self.block_of(instruction).expect("an instruction stands in a block")
    }

    #[inline]
    fn simplify_expression(&mut self, mut term: Term) -> Option<Value> {
        let (mut operands, mut values) = ([term; 3], [term.value; 3]);
        let (mut are_words, mut are_constant, mut has_undefined) = (is_word(term.ty), true, false);
        let count = self.operands(term.value).len();
        for (index, &value) in self.operands(term.value).iter().enumerate() {
            let operand = self.term(value);
            (operands[index], values[index]) = (operand, value);
            are_words &= is_word(operand.ty);
            are_constant &= operand.opcode.is_constant();
            has_undefined |= is_undefined(operand);
        }
        if are_constant && let Some(folded) = fold::constant(self.function, term.inst, &values[..count]) {
            return Some(folded);
        }
        if has_undefined && let Some(chosen) = self.choose_undefined(term, &operands[..count]) {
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
            self.function.rewrite(term.value, mirror, &values[..2]);
        }
        if !are_words {
            return fold::identity(self, term.inst, &values[..count])
                .or_else(|| self.simplify_members(term))
                .or_else(|| self.simplify_structure(term, &operands));
        }
        if has_known_bits(term.ty) {
            let known = KnownBits::of(self, term);
            self.record_bits(term.value, known);
            if let Some(number) = known.constant() {
                return Some(number.intern(self.function));
            }
        }
        if let Some((rule, simpler)) = rules::apply(self, term, &operands) {
            self.did(rule);
            return Some(simpler.value);
        }
        self.simplify_structure(term, &operands)
    }

    /// The rewrites that look further than a pattern can.
    #[inline]
    fn simplify_structure(&mut self, term: Term, &[left, right, _]: &[Term; 3]) -> Option<Value> {
        use Opcode as O;
        match term.opcode {
            O::Trunc => self.narrow_integers(term, left),
            O::ZExt | O::SExt => self.widen_counter(term, left),
            O::FpTrunc | O::FpExt | O::FpToSi | O::FpToUi => self.change_precision(term, left),
            O::Add if left.opcode == O::Phi && right.is(1) => self.prove_no_wrap(term, left),
            O::Or | O::Add | O::Xor => self.assemble_bytes(term, left, right),
            O::URem | O::SRem => self.share_quotient(term, left, right),
            O::ICmp if right.ty == Type::PTR && right.is(0) => self.compare_with_null(term, left),
            O::Sub if left.opcode == O::PtrToInt && right.opcode == O::PtrToInt => self.distance(term, left, right),
            _ => None,
        }
    }

    /// Picks the most convenient value for an operand that is `undef` or `poison`.
    fn choose_undefined(&mut self, term: Term, operands: &[Term]) -> Option<Value> {
        // The other arm may be poison, which `undef` must not become.
        let yields_to = |gap: Term, other: Term| {
            gap.opcode == Opcode::Poison || gap.opcode == Opcode::Undef && other.opcode == Opcode::Const
        };
        match (term.opcode, operands) {
            (Opcode::Select, &[_, gap, other] | &[_, other, gap]) if yields_to(gap, other) => Some(other.value),
            (Opcode::Select, &[condition, _, no]) => is_undefined(condition).then_some(no.value),
            (opcode, &[left, right]) if opcode.is_int_binary() && !fold::is_division(opcode) => {
                let zero = self.function.zero(term.ty);
                let defined = |operand: Term| if is_undefined(operand) { zero } else { operand.value };
                Some(self.insert(Inst::new(opcode, term.ty), &[defined(left), defined(right)]))
            }
            _ => None,
        }
    }

    fn simplify_call(&mut self, call: Term) {
        let (attributes, is_unused) = (self.call_attributes(call.value), self.use_count(call.value) == 0);
        let goes_on = || self.next(call.value).is_some_and(|next| self.opcode(next) != Opcode::Unreachable);
        if is_unused && attributes.contains(Attributes::NO_WRITE) && !self.has_side_effects(call.value) {
            return self.erase(call.value);
        }
        if call.tail() == Tail::Must {
            return;
        }
        if attributes.contains(Attributes::NO_RETURN) && goes_on() {
            self.cut_after(call.value);
        } else if !call.ty.is_void() && !attributes.intersects(Attributes::NO_BUILTIN | Attributes::STRICT_FP) {
            self.cursor = call.value;
            self.simplify_library_call(call, attributes);
        }
    }

    /// Whether a pointer is sure not to be null, or is a few offsets into an object whose address is.
    pub(super) fn is_non_null(&self, mut pointer: Term) -> bool {
        for _ in 0..3 {
            if pointer.opcode == Opcode::PtrAdd && pointer.has(Flags::IN_BOUNDS) {
                pointer = self.operand(pointer, 0);
            }
        }
        fold::is_never_null(self, pointer.value)
    }

    fn compare_with_null(&mut self, comparison: Term, pointer: Term) -> Option<Value> {
        let predicate = comparison.int_predicate();
        (predicate.is_equality() && self.is_non_null(pointer))
            .then(|| self.function.bool(predicate == IntPredicate::Ne))
    }

    /// Derives a remainder from the quotient where the program wants both, so that value numbering leaves one division.
    fn share_quotient(&mut self, remainder: Term, dividend: Term, divisor: Term) -> Option<Value> {
        let division = if remainder.opcode == Opcode::URem { Opcode::UDiv } else { Opcode::SDiv };
        let is_quotient =
            |user| self.opcode(user) == division && self.operands(user) == [dividend.value, divisor.value];
        let is_mask = divisor.int().is_some_and(Int::is_power_of_two);
        let is_shared = !self.is_late
            && !is_mask
            && self.use_count(dividend.value) <= 16
            && self.users(dividend.value).any(is_quotient);
        is_shared.then(|| {
            let mut binary = |opcode, operands: [Value; 2]| self.insert(Inst::new(opcode, remainder.ty), &operands);
            let quotient = binary(division, [dividend.value, divisor.value]);
            let multiple = binary(Opcode::Mul, [quotient, divisor.value]);
            binary(Opcode::Sub, [dividend.value, multiple])
        })
    }

    /// The difference of two addresses in one symbol.
    fn distance(&mut self, difference: Term, to: Term, from: Term) -> Option<Value> {
        let symbolic =
            |number| Some(self.operand(number, 0)).filter(|it| it.opcode == Opcode::Address).map(|it| it.address());
        let ((symbol, end), (other, start)) = (symbolic(to)?, symbolic(from)?);
        (symbol == other).then(|| self.function.int(difference.ty, i64::from(end) - i64::from(start)))
    }

    /// A variable-length slot whose length has become known is an ordinary one.
    fn simplify_slot(&mut self, slot: Term) {
        let (size, align) = slot.slot();
        if let &[count] = self.operands(slot.value)
            && let Some(total) = self.const_bits(count).and_then(|count| count.checked_mul(size))
            && total < 1 << 31
        {
            self.function.rewrite(slot.value, Inst::alloca(total, align), &[]);
        }
    }
}
