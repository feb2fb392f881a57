//! Integer arithmetic. Anything narrower than 32 bits is computed in 32, with garbage above its width.

use heddle_aarch64_isa::{Cond, Extend, Shift, Word, op};
use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, IntPredicate, Opcode as O, Type, Value};

use super::Selector;
use super::build::{Virtual, ZERO, is_wide};
use crate::isa::{Arg, Recipe};

/// How far before a remainder its quotient is looked for.
const MAX_DIVISION_DISTANCE: usize = 8;
/// The rows that multiply 32 bits by 32 bits, and whether they are signed.
const LONG_PRODUCTS: [(bool, Word); 2] = [(true, op::SMADDL), (false, op::UMADDL)];

/// The last operand of an arithmetic or logical instruction, which can do some work on it.
#[derive(Clone, Copy)]
pub enum Term {
    Plain(Value),
    Shifted(Value, Shift, u32),
    /// And then shifted left. In this form the first operand cannot be the zero register.
    Extended(Value, Extend, u32),
}

impl Term {
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Plain(_))
    }
}

impl Selector<'_, '_> {
    pub(super) fn select_integer(&mut self, value: Value, inst: Inst) {
        let (function, ty, wide) = (self.function, inst.ty, is_wide(inst.ty));
        match (inst.opcode, function.operands(value)) {
            (O::Add, &[left, right]) => self.select_sum(value, ty, left, right),
            (O::Sub, &[left, right]) => self.select_difference(value, ty, left, right),
            (O::Mul, &[left, right]) => self.select_product(value, ty, left, right),
            (O::And | O::Or | O::Xor, &[left, right]) => self.select_logic(value, inst, left, right),
            (O::Shl | O::LShr | O::AShr, &[left, right]) => self.select_shift(value, inst, left, right),
            (O::ZExt | O::SExt | O::IntToPtr, &[from]) => self.extend(value, from, wide, inst.opcode == O::SExt),
            (O::Trunc | O::PtrToInt, &[from]) => {
                let (from, low) = self.shifted_by_constant(from, O::LShr).unwrap_or((from, 0));
                let from = self.read(from);
                self.define(value, op::UBFM.extracting(true, low, 1), [from]);
            }
            (O::UDiv | O::SDiv | O::URem | O::SRem, &[left, right]) => self.select_division(value, inst, left, right),
            (O::MulHiS | O::MulHiU, &[left, right]) => {
                let (is_signed, factors) =
                    (inst.opcode == O::MulHiS, |this: &mut Self| [this.read(left), this.read(right)]);
                if wide {
                    let factors = factors(self);
                    return self.define(value, if is_signed { op::SMULH } else { op::UMULH }, factors);
                }
                let product = self.read_new(Type::I64, |this, product| {
                    let factors = factors(this);
                    this.define(product, if is_signed { op::SMULL } else { op::UMULL }, factors);
                });
                self.define(value, op::UBFM.extracting(true, 32, 32), [product]);
            }
            (O::SMin | O::SMax | O::UMin | O::UMax, &[left, right]) => self.select_extreme(value, inst, left, right),
            (O::USubSat, &[left, right]) => {
                let (left, right, to) = (self.read(left), self.read(right), self.write(value));
                self.act(op::SUBS.wide(wide), [to, left, right]);
                self.op(op::CSEL.wide(wide).cond(Cond::HS), [to, to, ZERO]);
            }
            (O::Abs, &[number]) => {
                let number = self.read(number);
                self.set_flags(op::CMP_IMM.wide(wide), number, Arg::NONE);
                self.define(value, op::CSNEG.wide(wide).cond(Cond::PL), [number, number]);
            }
            (O::SCmp | O::UCmp, &[left, right]) => {
                let is_signed = inst.opcode == O::SCmp;
                let (greater, at_least) = if is_signed { (Cond::GT, Cond::GE) } else { (Cond::HI, Cond::HS) };
                self.compare_in_order(if is_signed { IntPredicate::Sgt } else { IntPredicate::Ugt }, left, right);
                let to = self.write(value);
                self.op(op::CSET.cond(greater.inverse()), [to]);
                self.op(op::CSINV.wide(wide).cond(at_least), [to, to, ZERO]);
            }
            (opcode, _) if opcode.is_overflowing() => {
                let cond = self.overflowing(value, inst);
                if let Some(flag) = self.demanded_member(value, 1) {
                    self.define_truth(flag, cond);
                }
            }
            _ => self.select_bits(value, inst),
        }
    }

    /// `(x, n)` if only the asking instruction uses the value, and it is `x` shifted so by `n`.
    #[inline]
    pub(super) fn shifted_by_constant(&self, value: Value, opcode: O) -> Option<(Value, u32)> {
        let [shifted, count] = self.is_sole(value, opcode).then(|| self.function.operand_array(value))?;
        let count = self.function.const_bits(count).filter(|&count| count < self.function.ty(value).bits().into())?;
        Some((shifted, count as u32))
    }

    /// What a value extends, if its user had better do that. An extension of a load is part of the load.
    #[inline]
    pub(super) fn as_extension(&self, value: Value) -> Option<(Value, Extend)> {
        let (function, opcode) = (self.function, self.function.opcode(value));
        if !matches!(opcode, O::ZExt | O::SExt | O::And) {
            return None;
        }
        let (from, is_once) = (function.operand(value, 0), function.use_count(value) == 1);
        let bits = match opcode {
            O::And => match function.const_bits(function.operand(value, 1))? {
                mask @ (0xff | 0xffff | 0xffff_ffff) if is_once && !self.is_sole(from, O::LShr) => mask.count_ones(),
                _ => return None,
            },
            O::ZExt if self.is_zero_extended(from) => return None,
            O::SExt if function.opcode(from) == O::Load && function.use_count(from) == 1 => return None,
            _ => function.ty(from).bits(),
        };
        let is_near = is_once || function.block_of(value) == Some(self.source_block());
        (is_near && bits >= 8 && bits < function.ty(value).bits()).then(|| (from, Extend::new(bits, opcode == O::SExt)))
    }

    /// A logical instruction can rotate its operand, and an arithmetic one can extend it.
    #[inline]
    pub(super) fn term(&self, value: Value, ty: Type, is_arithmetic: bool) -> Term {
        let (function, opcode) = (self.function, self.function.opcode(value));
        let shifted =
            |shift| self.shifted_by_constant(value, opcode).map(|(from, count)| Term::Shifted(from, shift, count));
        let term = match opcode {
            O::Shl => self.shifted_by_constant(value, opcode).map(|(from, count)| match self.as_extension(from) {
                Some((from, extend)) if is_arithmetic && count <= 4 => Term::Extended(from, extend, count),
                _ => Term::Shifted(from, Shift::Left, count),
            }),
            O::LShr if ty.bits() >= 32 => shifted(Shift::Right),
            O::AShr if ty.bits() >= 32 => shifted(Shift::RightSigned),
            O::FunnelShl | O::FunnelShr if !is_arithmetic && self.is_sole(value, opcode) => {
                let [high, low, count] = function.operand_array(value);
                let count = function.const_bits(count).filter(|_| high == low).map(|count| count as u32);
                let rightward =
                    |count: u32| if opcode == O::FunnelShl { count.wrapping_neg() } else { count } % ty.bits();
                count.map(|count| Term::Shifted(low, Shift::Rotate, rightward(count)))
            }
            _ if is_arithmetic => self.as_extension(value).map(|(from, extend)| Term::Extended(from, extend, 0)),
            _ => None,
        };
        term.unwrap_or(Term::Plain(value))
    }

    /// The form of a row that takes the term, and its register.
    #[inline]
    pub(super) fn with_term(&mut self, word: Word, term: Term) -> (Word, Arg) {
        match term {
            Term::Plain(value) => (word, self.source(value)),
            Term::Shifted(value, shift, count) => (word.shifted(shift, count), self.source(value)),
            Term::Extended(value, extend, count) => (word.extended(extend, count), self.source(value)),
        }
    }

    #[inline]
    pub(super) fn define_with_term(&mut self, result: impl Virtual, word: Word, left: Arg, term: Term) {
        let (word, right) = self.with_term(word, term);
        self.define(result, word, [left, right]);
    }

    /// The operands of an operation that commutes, with the one that makes the better term last.
    #[inline]
    pub(super) fn commuted(&self, left: Value, right: Value, ty: Type, is_arithmetic: bool) -> (Value, Term) {
        match self.term(right, ty, is_arithmetic) {
            Term::Plain(_)
                if let term = self.term(left, ty, is_arithmetic)
                    && !term.is_plain() =>
            {
                (right, term)
            }
            term => (left, term),
        }
    }

    /// `result = left + number`, unless the number had better be in a register.
    fn add_number(&mut self, result: Value, wide: bool, left: Value, number: i64) -> bool {
        let (add, low) = (op::ADD_IMM.wide(wide), number % (1 << 12));
        match (add.with_addend(number), add.with_addend(number - low), add.with_addend(low)) {
            (Some(word), ..) => {
                let left = self.read_tied(left);
                self.define(result, word, [left]);
            }
            // Outside a loop this is as short as making the number.
            (_, Some(high), Some(low)) if self.constant_scope().1 == heddle_machine::NONE => {
                let (left, to) = (self.read_tied(left), self.write(result));
                self.op(high, [to, left]);
                self.op(low, [to, to]);
            }
            _ => return false,
        }
        true
    }

    fn select_sum(&mut self, sum: Value, ty: Type, left: Value, right: Value) {
        let (function, wide) = (self.function, is_wide(ty));
        if function.const_signed(right).is_some_and(|number| self.add_number(sum, wide, left, number)) {
            return;
        }
        for (term, other) in [(right, left), (left, right)] {
            if self.is_fused_product(term) {
                let [first, second] = function.operand_array(term);
                return self.multiply(sum, wide, [first, second], Some((other, false)));
            }
            if let Some(truth) = self.extended_comparison(term, O::ZExt) {
                let (cond, other) = (self.flags(truth), self.source(other));
                return self.define(sum, op::CSINC.wide(wide).cond(cond.inverse()), [other, other]);
            }
        }
        let (left, term) = self.commuted(left, right, ty, true);
        let left = self.read_tied(left);
        self.define_with_term(sum, op::ADD.wide(wide), left, term);
    }

    fn select_difference(&mut self, difference: Value, ty: Type, left: Value, right: Value) {
        let (function, wide) = (self.function, is_wide(ty));
        if function.const_signed(right).is_some_and(|it| self.add_number(difference, wide, left, it.wrapping_neg())) {
            return;
        }
        if self.is_fused_product(right) {
            return self.multiply(difference, wide, function.operand_array(right), Some((left, true)));
        }
        let term = self.term(right, ty, true);
        let left = if matches!(term, Term::Extended(..)) { self.read(left) } else { self.source(left) };
        let left = self.tie(left);
        self.define_with_term(difference, op::SUB.wide(wide), left, term);
    }

    /// The `n` of a factor that is 2<sup>`n`</sup> + 1.
    fn shift_and_add(&self, factor: Value) -> Option<u32> {
        self.function.const_bits(factor)?.checked_sub(1).filter(|it| it.is_power_of_two()).map(u64::ilog2)
    }

    fn is_fused_product(&self, value: Value) -> bool {
        self.is_sole(value, O::Mul) && self.shift_and_add(self.function.operand(value, 1)).is_none()
    }

    fn select_product(&mut self, product: Value, ty: Type, left: Value, right: Value) {
        let wide = is_wide(ty);
        if let Some(count) = self.shift_and_add(right) {
            let left = self.read(left);
            self.define(product, op::ADD.wide(wide).shifted(Shift::Left, count), [left, left]);
        } else if let Some(count) = self.function.const_bits(right).filter(|it| it.is_power_of_two()).map(u64::ilog2) {
            self.shift_left(product, ty, left, count);
        } else {
            self.multiply(product, wide, [left, right], None);
        }
    }

    /// The 32 bits that a 64-bit factor extends, signed or unsigned.
    fn half_factor(&self, factor: Value, is_signed: bool) -> Option<Value> {
        let function = self.function;
        match function.const_signed(factor) {
            Some(number) => (if is_signed { i32::try_from(number).is_ok() } else { u32::try_from(number).is_ok() })
                .then_some(factor),
            None => self.as_extension(factor).filter(|it| it.1 == Extend::new(32, is_signed)).map(|it| it.0),
        }
    }

    /// `sum` is what the product is added to, or else subtracted from.
    fn multiply(&mut self, result: Value, wide: bool, factors: [Value; 2], sum: Option<(Value, bool)>) {
        let halves =
            |is_signed| Some([self.half_factor(factors[0], is_signed)?, self.half_factor(factors[1], is_signed)?]);
        let long =
            LONG_PRODUCTS.into_iter().filter(|_| wide).find_map(|(is_signed, row)| Some((row, halves(is_signed)?)));
        let (row, factors) = long.unwrap_or((op::MADD.wide(wide), factors));
        let [left, right] = factors.map(|factor| self.read(factor));
        let (addend, subtracts) = sum.map_or((ZERO, false), |(addend, subtracts)| (self.source(addend), subtracts));
        let addend = self.tie(addend);
        self.define(result, row.at(15, subtracts.into()), [left, right, addend]);
    }

    /// `result = base + index * scale`.
    pub(super) fn multiply_add(&mut self, result: Value, base: Value, index: Value, scale: u64) {
        let long =
            LONG_PRODUCTS.into_iter().find_map(|(is_signed, row)| Some((row, self.half_factor(index, is_signed)?)));
        let (row, index) = long.filter(|_| scale >> 31 == 0).unwrap_or((op::MADD.wide(true), index));
        let available_after = self.constant_scope().1;
        let scale = self.new_constant(Class::Int, 8, Recipe::Number(scale), available_after);
        let sources = [self.read(index), self.read(scale), self.source(base)];
        self.define(result, row, sources);
    }

    fn select_division(&mut self, value: Value, inst: Inst, left: Value, right: Value) {
        let (function, wide, is_signed) = (self.function, is_wide(inst.ty), matches!(inst.opcode, O::SDiv | O::SRem));
        let (row, opcode) = if is_signed { (op::SDIV, O::SDiv) } else { (op::UDIV, O::UDiv) };
        let operands = [left, right].map(|operand| self.extended(operand, false, is_signed));
        let divide = |this: &mut Self, quotient: VReg| {
            let operands = operands.map(|operand| this.read(operand));
            this.define(quotient, row.wide(wide), operands);
        };
        if inst.opcode == opcode {
            let quotient = self.vreg(value);
            return divide(self, quotient);
        }
        let before = std::iter::successors(function.previous(value), |&at| function.previous(at));
        let is_quotient = |&at: &Value| function.opcode(at) == opcode && function.operands(at) == [left, right];
        let quotient = match before.take(MAX_DIVISION_DISTANCE).find(is_quotient) {
            Some(known) => self.read(known),
            None => self.read_new(inst.ty, divide),
        };
        let sources = [quotient, self.read(operands[1]), self.read(operands[0])];
        self.define(value, op::MSUB.wide(wide), sources);
    }

    fn select_extreme(&mut self, value: Value, inst: Inst, left: Value, right: Value) {
        let (wide, is_signed) = (is_wide(inst.ty), matches!(inst.opcode, O::SMin | O::SMax));
        let number = if is_signed {
            self.function.const_signed(right)
        } else {
            self.function.const_bits(right).map(u64::cast_signed)
        };
        let left = self.extended(left, false, is_signed);
        let left = self.read(left);
        if is_signed && number == Some(0) {
            let row = if inst.opcode == O::SMax { op::BIC } else { op::AND };
            return self.define(
                value,
                row.wide(wide).shifted(Shift::RightSigned, if wide { 63 } else { 31 }),
                [left, left],
            );
        }
        let right = self.extended(right, false, is_signed);
        let right = self.read(right);
        self.set_flags(op::CMP.wide(wide), left, right);
        let cond = match inst.opcode {
            O::SMin => Cond::LT,
            O::SMax => Cond::GT,
            O::UMin => Cond::LO,
            _ => Cond::HI,
        };
        self.define(value, op::CSEL.wide(wide).cond(cond), [left, right]);
    }

    /// Defines the result of an operation that may overflow, and gives the condition under which it has.
    pub(super) fn overflowing(&mut self, value: Value, inst: Inst) -> Cond {
        let [left, right] = self.function.operand_array(value);
        let (wide, number) = (is_wide(self.function.ty(left)), self.function.const_signed(right));
        let result = self.member(value, 0);
        let (row, immediate, cond) = match inst.opcode {
            O::SAddOverflow => (op::ADDS, op::ADDS_IMM, Cond::VS),
            O::UAddOverflow => (op::ADDS, op::ADDS_IMM, Cond::HS),
            O::SSubOverflow => (op::SUBS, op::SUBS_IMM, Cond::VS),
            O::USubOverflow => (op::SUBS, op::SUBS_IMM, Cond::LO),
            opcode => return self.overflowing_product(result, [left, right], opcode == O::SMulOverflow),
        };
        let left = self.read_tied(left);
        // Adding a number and subtracting its negation set the flags alike.
        let (word, right) = match number.and_then(|number| immediate.with_addend(number)) {
            Some(word) => (word, Arg::NONE),
            None => (row, self.read(right)),
        };
        let to = self.write(result);
        self.act(word.wide(wide), [to, left, right]);
        cond
    }

    fn overflowing_product(&mut self, result: VReg, factors: [Value; 2], is_signed: bool) -> Cond {
        let wide = is_wide(self.function.ty(factors[0]));
        let ([left, right], to) = (factors.map(|factor| self.read(factor)), self.write(result));
        if wide {
            let high = self.temporary(Class::Int);
            self.op(if is_signed { op::SMULH } else { op::UMULH }, [high, left, right]);
            self.op(op::MUL.wide(true), [to, left, right]);
            self.set_flags(op::CMP.wide(true).shifted(Shift::RightSigned, 63), high, if is_signed { to } else { ZERO });
        } else {
            self.op(if is_signed { op::SMULL } else { op::UMULL }, [to, left, right]);
            self.set_flags(op::CMP.wide(true).extended(Extend::new(32, is_signed), 0), to, to);
        }
        Cond::NE
    }
}
