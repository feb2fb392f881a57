//! Comparisons, and what reads their flags.
//!
//! The flags never outlive a machine instruction, so each user of a comparison makes it again. Emission leaves out one
//! that has just been made.

use heddle_aarch64_isa::{Cond, Extend, Word, op};
use heddle_legalize::SIGNALING;
use heddle_plugin::{FloatPredicate as F, Inst, IntPredicate as P, Opcode as O, Type, Value};

use super::Selector;
use super::build::{ZERO, is_wide};
use super::integer::Term;
use crate::isa::{Arg, Test};

/// How many comparisons one chain of `ccmp` may hold. Each keeps two registers.
const MAX_CHAIN: u32 = 4;

fn cond_of(predicate: P) -> Cond {
    match predicate {
        P::Eq => Cond::EQ,
        P::Ne => Cond::NE,
        P::Ugt => Cond::HI,
        P::Uge => Cond::HS,
        P::Ult => Cond::LO,
        P::Ule => Cond::LS,
        P::Sgt => Cond::GT,
        P::Sge => Cond::GE,
        P::Slt => Cond::LT,
        _ => Cond::LE,
    }
}

impl Selector<'_, '_> {
    pub(super) fn select_comparison(&mut self, value: Value, inst: Inst) {
        let [left, right] = self.function.operand_array(value);
        let bits = self.function.ty(left).bits();
        if inst.opcode == O::ICmp && inst.int_predicate() == P::Slt && self.function.const_bits(right) == Some(0) {
            let left = self.read(left);
            return self.define(value, op::UBFM.extracting(bits == 64, bits - 1, 1), [left]);
        }
        let cond = self.compare(value, inst);
        self.define_truth(value, cond);
    }

    /// Whether a truth is a comparison that its user had better make itself.
    #[inline]
    fn is_near_comparison(&self, truth: Value) -> bool {
        let function = self.function;
        let is_near = || {
            function.block_of(truth) == Some(self.source_block())
                || function.use_count(truth) == 1 && self.is_in_this_loop(truth)
        };
        match function.opcode(truth) {
            O::ICmp => is_near(),
            O::FCmp => !self.is_strict && is_near(),
            _ => false,
        }
    }

    pub(super) fn folds_into_flags(&self, truth: Value) -> bool {
        self.is_near_comparison(truth) || self.is_sole_combination(truth, MAX_CHAIN)
    }

    /// The comparison that a value extends in that way, if nothing else uses the value.
    pub(super) fn extended_comparison(&self, value: Value, extension: O) -> Option<Value> {
        let truth = self.is_sole(value, extension).then(|| self.function.operand(value, 0))?;
        (self.function.ty(truth) == Type::I1 && self.folds_into_flags(truth)).then_some(truth)
    }

    /// The parts of an "and", or else of an "or", and which it is. The last can be made by `ccmp`.
    fn as_chain(&self, truth: Value, length: u32) -> Option<([Value; 2], bool)> {
        let function = self.function;
        let (parts, is_conjunction) = match (function.opcode(truth), function.operands(truth)) {
            (opcode @ (O::And | O::Or), &[first, second]) => ([first, second], opcode == O::And),
            (O::Select, &[first, second, decided]) if function.const_bits(decided) == Some(0) => {
                ([first, second], true)
            }
            (O::Select, &[first, decided, second]) if function.const_bits(decided) == Some(1) => {
                ([first, second], false)
            }
            _ => return None,
        };
        let can_follow = |part| function.opcode(part) == O::ICmp && self.is_near_comparison(part);
        let can_lead = |part| self.is_near_comparison(part) || length > 2 && self.is_sole_combination(part, length - 1);
        let ordered =
            [parts, [parts[1], parts[0]]].into_iter().find(|parts| can_follow(parts[1]) && can_lead(parts[0]));
        Some((ordered?, is_conjunction))
    }

    fn is_sole_combination(&self, truth: Value, length: u32) -> bool {
        self.is_sole(truth, self.function.opcode(truth)) && self.as_chain(truth, length).is_some()
    }

    pub(super) fn combines_comparisons(&self, truth: Value) -> bool {
        self.as_chain(truth, MAX_CHAIN).is_some()
    }

    pub(super) fn combined_flags(&mut self, truth: Value) -> Cond {
        let ([first, second], is_conjunction) = self.as_chain(truth, MAX_CHAIN).expect("it combines comparisons");
        let (earlier, predicate) = (self.flags(first), self.function.inst(second).int_predicate());
        let [left, right] = self.function.operand_array(second);
        let (cond, wide) = (cond_of(predicate), is_wide(self.function.ty(left)));
        // Where the first has decided, the flags are set to say the same of the second.
        let (goes_on, decided) = if is_conjunction { (earlier, cond) } else { (earlier.inverse(), cond.inverse()) };
        let left = self.extended(left, false, predicate.is_signed());
        let (row, right) = match self.comparand(right, predicate.is_signed()) {
            Some(number @ 0..32) => (op::CCMP_IMM.at(16, number as u32), Arg::NONE),
            Some(number @ -31..0) => (op::CCMN_IMM.at(16, -number as u32), Arg::NONE),
            _ => {
                let right = self.extended(right, false, predicate.is_signed());
                (op::CCMP, self.read(right))
            }
        };
        let left = self.read(left);
        self.act(row.wide(wide).cond(goes_on).at(0, decided.failing_flags()), [Arg::NONE, left, right]);
        cond
    }

    /// Sets the flags, and gives the condition under which an `i1` is true.
    pub(super) fn flags(&mut self, truth: Value) -> Cond {
        if self.is_near_comparison(truth) {
            return self.compare(truth, self.function.inst(truth));
        }
        if self.is_sole_combination(truth, MAX_CHAIN) {
            return self.combined_flags(truth);
        }
        let (of, bit) = self.as_bit(truth).unwrap_or((truth, 0));
        self.test_mask(of, bit >= 32, 1 << bit).inverse()
    }

    /// The bit of a wider value that an `i1` is.
    fn as_bit(&self, truth: Value) -> Option<(Value, u32)> {
        let from = self.is_sole(truth, O::Trunc).then(|| self.function.operand(truth, 0))?;
        Some(self.shifted_by_constant(from, O::LShr).unwrap_or((from, 0)))
    }

    /// The branch that is taken if an `i1` is true.
    pub(super) fn test(&mut self, mut truth: Value) -> Test {
        let (function, mut is_inverted) = (self.function, false);
        for _ in 0..4 {
            match (function.opcode(truth), function.operands(truth)) {
                (O::Expect, &[inner, _]) => truth = inner,
                (O::Xor, &[inner, one]) if function.const_bits(one) == Some(1) => {
                    (truth, is_inverted) = (inner, !is_inverted)
                }
                _ => break,
            }
        }
        let test = if self.is_demanded(truth) || !self.folds_into_flags(truth) {
            let (of, bit) = self.as_bit(truth).unwrap_or((truth, 0));
            self.on_register(if of == truth { op::CBNZ } else { op::TBNZ.testing(bit) }, of)
        } else {
            self.test_register(truth).unwrap_or_else(|| self.flags(truth).into())
        };
        if is_inverted { Test { word: test.word.opposite(), ..test } } else { test }
    }

    fn on_register(&mut self, word: Word, value: Value) -> Test {
        Test { word, register: self.read(value).into() }
    }

    /// A comparison that a branch can make itself: with zero, or of one bit.
    fn test_register(&mut self, truth: Value) -> Option<Test> {
        let (function, inst) = (self.function, self.function.inst(truth));
        let [left, right] = (inst.opcode == O::ICmp).then(|| function.operand_array(truth))?;
        let ty = function.ty(left);
        let (word, value) = match (inst.int_predicate(), ty.sign_extend(function.const_bits(right)?)) {
            (P::Slt, 0) => (op::TBNZ.testing(ty.bits() - 1), left),
            (P::Sgt, -1) | (P::Sge, 0) => (op::TBZ.testing(ty.bits() - 1), left),
            (predicate @ (P::Eq | P::Ne), 0) => {
                let (word, value) = match self.masked(left) {
                    Some((from, mask)) if mask.is_power_of_two() => match self.shifted_by_constant(from, O::LShr) {
                        Some((from, count)) if mask.ilog2() + count < ty.bits() => {
                            (op::TBZ.testing(mask.ilog2() + count), from)
                        }
                        _ => (op::TBZ.testing(mask.ilog2()), from),
                    },
                    _ if ty.bits() < 32 && !self.is_zero_extended(left) => return None,
                    _ => (op::CBZ.wide(is_wide(ty)), left),
                };
                (if predicate == P::Eq { word } else { word.opposite() }, value)
            }
            _ => return None,
        };
        Some(self.on_register(word, value))
    }

    fn compare(&mut self, comparison: Value, inst: Inst) -> Cond {
        let (function, predicate) = (self.function, inst.int_predicate());
        let [left, right] = function.operand_array(comparison);
        if inst.opcode == O::FCmp {
            return self.compare_floats(inst, left, right);
        }
        let (ty, wide) = (function.ty(left), is_wide(function.ty(left)));
        if predicate.is_equality() && function.const_bits(right) == Some(0) {
            if let Some((from, mask)) = self.masked(left) {
                self.test_mask(from, wide, mask);
                return cond_of(predicate);
            } else if self.is_sole(left, O::And) && ty.bits() >= 32 {
                let [first, second] = function.operand_array(left);
                let (first, term) = self.commuted(first, second, ty, false);
                let (first, (word, second)) = (self.read(first), self.with_term(op::TST.wide(wide), term));
                self.set_flags(word, first, second);
                return cond_of(predicate);
            } else if ty.bits() < 32 && !self.is_zero_extended(left) {
                self.test_mask(left, false, ty.mask());
                return cond_of(predicate);
            }
        }
        let has_term = |value| ty.bits() >= 32 && !self.term(value, ty, true).is_plain();
        if function.is_constant(left) && !function.is_constant(right)
            || has_term(left) && !has_term(right) && !function.is_constant(right)
        {
            self.compare_in_order(predicate.swapped(), right, left);
            return cond_of(predicate.swapped());
        }
        self.compare_in_order(predicate, left, right);
        cond_of(predicate)
    }

    /// A constant as it stands in a register, once it is extended for a comparison.
    fn comparand(&self, value: Value, is_signed: bool) -> Option<i64> {
        let (ty, bits) = (self.function.ty(value), self.function.const_bits(value)?);
        Some(if is_signed || ty.bits() >= 32 { ty.sign_extend(bits) } else { bits as i64 })
    }

    /// Sets the flags for `left - right`, as any predicate of this one's kind reads them.
    pub(super) fn compare_in_order(&mut self, predicate: P, left: Value, right: Value) {
        let (ty, is_signed) = (self.function.ty(left), predicate.is_signed());
        let (wide, left) = (is_wide(ty), self.extended(left, false, is_signed));
        if let Some(word) = self.comparand(right, is_signed).and_then(|number| op::CMP_IMM.with_addend(number)) {
            let left = self.read(left);
            return self.set_flags(word.wide(wide), left, Arg::NONE);
        }
        let is_free = self.function.is_constant(right)
            || if is_signed { self.foldable_load(right).is_some() } else { self.is_zero_extended(right) };
        let (word, right) = if ty.bits() >= 32 {
            self.with_term(op::CMP.wide(wide), self.term(right, ty, true))
        } else if is_free || ty == Type::I1 {
            let right = self.extended(right, false, is_signed);
            (op::CMP, self.read(right))
        } else {
            self.with_term(op::CMP, Term::Extended(right, Extend::new(ty.bits(), is_signed), 0))
        };
        let left = self.read(left);
        self.set_flags(word, left, right);
    }

    fn compare_floats(&mut self, inst: Inst, left: Value, right: Value) -> Cond {
        let (predicate, is_double) = (inst.float_predicate(), self.function.ty(left) == Type::F64);
        let signals = u32::from(inst.flags.contains(SIGNALING)) << 4;
        let needs_two = matches!(predicate, F::One | F::Ueq);
        let (row, right) = match self.function.const_bits(right) {
            Some(0) if !needs_two => (op::FCMP_ZERO, Arg::NONE),
            _ => (op::FCMP, self.read(right)),
        };
        let (word, left) = (row.double(is_double).at(0, signals), self.read(left));
        if self.is_strict {
            self.act(word, [Arg::NONE, left, right])
        } else {
            self.set_flags(word, left, right)
        }
        match predicate {
            F::False | F::True => {
                self.set_flags(op::CMP, ZERO, ZERO);
                return if predicate == F::True { Cond::EQ } else { Cond::NE };
            }
            // Equal numbers are made to look unordered.
            F::One | F::Ueq => {
                let again = op::FCCMP.double(is_double).cond(Cond::NE).at(0, Cond::VC.failing_flags());
                self.act(again, [Arg::NONE, left, right]);
            }
            _ => {}
        }
        let ordered = |predicate| match predicate {
            F::Oeq => Some(Cond::EQ),
            F::Ogt => Some(Cond::GT),
            F::Oge => Some(Cond::GE),
            F::Olt => Some(Cond::MI),
            F::Ole => Some(Cond::LS),
            F::One | F::Ord => Some(Cond::VC),
            _ => None,
        };
        ordered(predicate)
            .or_else(|| Some(ordered(predicate.inverse())?.inverse()))
            .expect("it or its inverse is ordered")
    }

    pub(super) fn select_choice(&mut self, value: Value, inst: Inst) {
        let [truth, if_true, if_false] = self.function.operand_array(value);
        if inst.ty == Type::I1 && self.combines_comparisons(value) {
            let cond = self.combined_flags(value);
            return self.define_truth(value, cond);
        }
        let cond = self.flags(truth);
        if inst.ty.is_float() {
            let sources = [self.read_tied(if_true), self.read_tied(if_false)];
            return self.define(value, op::FCSEL.double(inst.ty == Type::F64).cond(cond), sources);
        }
        let (cond, kept, (row, changed)) = match (self.as_alternative(if_true), self.as_alternative(if_false)) {
            (_, Some(alternative)) => (cond, if_true, alternative),
            (Some(alternative), _) => (cond.inverse(), if_false, alternative),
            _ => (cond, if_true, (op::CSEL, Some(if_false))),
        };
        let sources = [Some(kept), changed].map(|source| {
            let source = source.map_or(ZERO, |source| self.source(source));
            self.tie(source)
        });
        self.define(value, row.wide(is_wide(inst.ty)).cond(cond), sources);
    }

    /// The row that makes a value as the second arm of a choice, and from what. `None` is zero.
    fn as_alternative(&self, value: Value) -> Option<(Word, Option<Value>)> {
        let (function, inst) = (self.function, self.function.inst(value));
        let is = |operand, number| function.const_signed(operand) == Some(number);
        Some(match (inst.opcode, function.operands(value)) {
            (O::Const, _) if inst.imm == 1 => (op::CSINC, None),
            // A narrow value may be counted on to have zeros above it.
            _ if inst.ty.bits() < 32 => return None,
            (O::Const, _) if inst.imm == inst.ty.mask() => (op::CSINV, None),
            (opcode, _) if !self.is_sole(value, opcode) => return None,
            (O::Add, &[from, one]) if is(one, 1) => (op::CSINC, Some(from)),
            (O::Xor, &[from, ones]) if is(ones, -1) => (op::CSINV, Some(from)),
            (O::Sub, &[zero, from]) if is(zero, 0) => (op::CSNEG, Some(from)),
            _ => return None,
        })
    }
}
