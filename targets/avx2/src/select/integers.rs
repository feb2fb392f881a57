//! Arithmetic and comparisons on integers and pointers.

use heddle_plugin::{Inst, IntPredicate as P, Math, Opcode as O, Type, Value};

use super::instructions::*;
use super::{Lanes, Part, Selector, is_wide, rounding_mode, sized};

impl Selector<'_> {
    pub(super) fn integer_operation(&self, inst: Inst, operands: &[Lanes]) -> Option<Part> {
        let (&first, &second) = (operands.first()?, operands.last()?);
        let ty = first.ty;
        let is_signed = matches!(inst.opcode, O::SDiv | O::SRem | O::AShr | O::SMin | O::SMax | O::Abs);
        let each = |op: &dyn Fn(Value, Value) -> Value, left: Part, right: Part| {
            Some(Part::from_fn(ty, |half| op(left.registers()[half], right.registers()[half])))
        };
        let plain = |vex| each(&|a, b| self.op(vex, [a, b]), first.part, second.part);
        let exact = |op: &dyn Fn(Value, Value) -> Value| {
            each(op, self.extended(first, is_signed), self.extended(second, is_signed))
        };
        match inst.opcode {
            O::Add => plain(sized(ADD, ty)),
            O::Sub => plain(sized(SUB, ty)),
            O::And => plain(AND),
            O::Or => plain(OR),
            O::Xor => plain(XOR),
            O::Mul => each(&|a, b| self.multiply(ty, a, b, second.constant), first.part, second.part),
            O::PtrAdd => {
                let scale = self.repeated(ty, inst.imm);
                each(&|a, b| self.op(ADD[1], [a, self.multiply(ty, b, scale, Some(inst.imm))]), first.part, second.part)
            }
            O::Shl => each(&|a, b| self.shift(inst, a, b, second.constant), first.part, self.extended(second, false)),
            O::LShr | O::AShr => exact(&|a, b| self.shift(inst, a, b, second.constant)),
            O::SMin | O::SMax | O::UMin | O::UMax => exact(&|a, b| self.extreme(inst.opcode, ty, a, b)),
            O::Abs if is_wide(ty) => {
                exact(&|a, _| self.extreme(O::SMax, ty, a, self.op(SUB[1], [self.repeated(ty, 0), a])))
            }
            O::Abs => exact(&|a, _| self.op(ABS, [a])),
            O::MulHiS | O::MulHiU if ty == Type::I32 => {
                exact(&|a, b| self.high_product(inst.opcode == O::MulHiS, a, b))
            }
            O::SDiv | O::UDiv if !is_wide(ty) => exact(&|a, b| self.divide(is_signed, a, b)),
            O::SRem | O::URem if !is_wide(ty) => {
                exact(&|a, b| self.op(SUB[0], [a, self.op(MUL, [self.divide(is_signed, a, b), b])]))
            }
            _ => None,
        }
    }

    /// With the garbage above an `i8` or an `i16` replaced.
    pub(super) fn extended(&self, lanes: Lanes, is_signed: bool) -> Part {
        let (ty, register) = (lanes.ty, lanes.part.first());
        let spare = 32u32.saturating_sub(ty.bits()) as u8;
        Part::Narrow(match lanes.constant {
            _ if spare == 0 || ty == Type::I1 && is_signed => return lanes.part,
            Some(bits) => self.repeated(ty, if is_signed { ty.sign_extend(bits) as u64 } else { bits }),
            None if is_signed => {
                self.op(SHIFT_RIGHT_SIGNED.imm(spare), [self.op(SHIFT_LEFT[0].imm(spare), [register])])
            }
            None => self.op(AND, [register, self.repeated(ty, ty.mask())]),
        })
    }

    fn multiply(&self, ty: Type, left: Value, right: Value, constant: Option<u64>) -> Value {
        let shifted = |factor: u64| match factor.ilog2() {
            0 => left,
            1 => self.op(sized(ADD, ty), [left, left]),
            count => self.op(sized(SHIFT_LEFT, ty).imm(count as u8), [left]),
        };
        let high = |register| self.op(SHIFT_RIGHT[1].imm(32), [register]);
        let product = |a, b| self.op(MUL_EVEN[0], [a, b]);
        match constant {
            Some(factor) if factor.is_power_of_two() => shifted(factor),
            Some(factor) if factor.count_ones() == 2 => {
                self.op(sized(ADD, ty), [shifted(factor), shifted(1 << factor.trailing_zeros())])
            }
            _ if !is_wide(ty) => self.op(MUL, [left, right]),
            _ => {
                let mut middle = product(high(left), right);
                if constant.is_none_or(|factor| factor >> 32 != 0) {
                    middle = self.op(ADD[1], [middle, product(left, high(right))]);
                }
                self.op(ADD[1], [product(left, right), self.op(SHIFT_LEFT[1].imm(32), [middle])])
            }
        }
    }

    fn shift(&self, inst: Inst, value: Value, counts: Value, constant: Option<u64>) -> Value {
        let ty = inst.ty;
        let by = |fixed: heddle_x86_64::vex::Vex, varying, value| match constant {
            Some(count) => self.op(fixed.imm(count as u8), [value]),
            None => self.op(varying, [value, counts]),
        };
        let logical = |value| by(sized(SHIFT_RIGHT, ty), sized(SHIFT_RIGHT_BY, ty), value);
        match inst.opcode {
            O::Shl => by(sized(SHIFT_LEFT, ty), sized(SHIFT_LEFT_BY, ty), value),
            O::LShr => logical(value),
            _ if !is_wide(ty) => by(SHIFT_RIGHT_SIGNED, SHIFT_RIGHT_SIGNED_BY, value),
            _ => {
                let sign = logical(self.repeated(ty, 1 << 63));
                self.op(SUB[1], [self.op(XOR, [logical(value), sign]), sign])
            }
        }
    }

    fn extreme(&self, opcode: O, ty: Type, left: Value, right: Value) -> Value {
        let (narrow, is_signed, [if_less, if_greater]) = match opcode {
            O::SMin => (SIGNED_MIN, true, [left, right]),
            O::UMin => (UNSIGNED_MIN, false, [left, right]),
            O::SMax => (SIGNED_MAX, true, [right, left]),
            _ => (UNSIGNED_MAX, false, [right, left]),
        };
        if is_wide(ty) {
            self.op(BLEND, [if_less, if_greater, self.is_greater(ty, is_signed, left, right)])
        } else {
            self.op(narrow, [left, right])
        }
    }

    fn is_greater(&self, ty: Type, is_signed: bool, left: Value, right: Value) -> Value {
        let top_bit = || self.repeated(ty, if is_wide(ty) { 1 << 63 } else { 1 << 31 });
        self.op(sized(GREATER, ty), [left, right].map(|it| if is_signed { it } else { self.op(XOR, [it, top_bit()]) }))
    }

    /// The mask of a comparison, and whether it is inverted.
    pub fn compare_integers(&self, predicate: P, left: Lanes, right: Lanes) -> (Value, bool) {
        let (ty, is_signed) = (left.ty, predicate.is_signed());
        let (left, right) = (self.extended(left, is_signed), self.extended(right, is_signed));
        let is_inverted = matches!(predicate.to_unsigned(), P::Ne | P::Ule | P::Uge);
        let mask = Part::from_fn(ty, |half| {
            let (left, right) = (left.registers()[half], right.registers()[half]);
            match predicate.to_unsigned() {
                P::Eq | P::Ne => self.op(sized(EQUAL, ty), [left, right]),
                P::Ugt | P::Ule => self.is_greater(ty, is_signed || ty.bits() < 32, left, right),
                _ => self.is_greater(ty, is_signed || ty.bits() < 32, right, left),
            }
        });
        (self.truncate(mask), is_inverted)
    }

    fn high_product(&self, is_signed: bool, left: Value, right: Value) -> Value {
        let (multiply, down) = (MUL_EVEN[usize::from(is_signed)], |it| self.op(SHIFT_RIGHT[1].imm(32), [it]));
        let (even, odd) = (self.op(multiply, [left, right]), self.op(multiply, [down(left), down(right)]));
        self.op(BLEND_FIXED.imm(0b1010_1010), [down(even), odd])
    }

    /// A `double` holds the quotient of two 32-bit integers closely enough, and its division does not trap.
    fn divide(&self, is_signed: bool, left: Value, right: Value) -> Value {
        let [left, right] = [left, right].map(|register| self.to_doubles(register, is_signed));
        let quotients =
            Part::from_fn(Type::F64, |half| self.op(FDIV[1], [left.registers()[half], right.registers()[half]]));
        self.truncate_doubles(quotients, is_signed)
    }

    pub(super) fn to_doubles(&self, register: Value, is_signed: bool) -> Part {
        if is_signed {
            return self.spread(INT_TO_FLOAT[1], register);
        }
        let (wide, bias) = (self.spread(ZERO_EXTEND, register), self.unit_in_last_place());
        Part::from_fn(Type::F64, |half| self.op(FSUB[1], [self.op(OR, [wide.registers()[half], bias]), bias]))
    }

    pub(super) fn truncate_doubles(&self, doubles: Part, is_signed: bool) -> Value {
        if is_signed {
            return self.collect(|half| self.op(FLOAT_TO_INT[1], [half]), doubles);
        }
        let round = ROUND[1].imm(rounding_mode(Math::Trunc).unwrap_or_default());
        let biased = |half| self.op(FADD[1], [self.op(round, [doubles.registers()[half]]), self.unit_in_last_place()]);
        self.truncate(Part::from_fn(Type::F64, biased))
    }

    /// The `double` whose low bits count in ones.
    fn unit_in_last_place(&self) -> Value {
        self.repeated(Type::F64, ((1u64 << 52) as f64).to_bits())
    }
}
