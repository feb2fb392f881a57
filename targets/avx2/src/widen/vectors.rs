//! The vector that stands for a scalar. A pointer's lanes are `i64`. Lanes that are not active hold anything, so nothing
//! here may trap, and no operation keeps its promises.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Inst, IntPredicate, Opcode as O, Signature, Type, Value};

use super::Widener;
use crate::legal::is_rounding;

/// The lanes of two vectors that `picks` numbers.
pub fn shuffle<'s>(first: Term<'s>, second: Term<'s>, picks: impl Iterator<Item = u32>) -> Term<'s> {
    let numbers = first.intern(|function| {
        let numbers: Vec<Value> = picks.map(|pick| function.int(Type::I32, pick.into())).collect();
        function.composite(Type::I32.vector(numbers.len() as u32), &numbers)
    });
    first.emit(Inst::new(O::Shuffle, numbers.ty.with_lane(first.ty.lane())), &[first, second, numbers])
}

/// The lanes of one vector after another. They are of one type, and a power of two in number.
pub fn concatenate<'s>(vectors: &[Term<'s>]) -> Term<'s> {
    if let &[only] = vectors {
        return only;
    }
    let (low, high) = vectors.split_at(vectors.len() / 2);
    let low = concatenate(low);
    shuffle(low, concatenate(high), 0..2 * low.ty.lanes())
}

impl<'s> Widener<'s> {
    pub(super) fn vector_type(&self, scalar: Type) -> Type {
        if scalar.is_ptr() { Type::I64 } else { scalar }.vector(self.lane_count)
    }

    /// A constant vector of that type.
    pub(super) fn constants(&self, ty: Type, lane: impl Fn(i64) -> i64) -> Term<'s> {
        self.cursor.make(|function| {
            let lanes: Vec<Value> = (0..ty.lanes()).map(|at| function.int(ty.lane(), lane(at.into()))).collect();
            function.composite(ty, &lanes)
        })
    }

    /// A scalar of any type in every lane.
    pub(super) fn splat(&self, scalar: Term<'s>) -> Term<'s> {
        let empty = self.cursor.make(|function| function.poison(scalar.ty.vector(self.lane_count)));
        shuffle(empty.with_lane(0, scalar), empty, (0..self.lane_count).map(|_| 0))
    }

    /// The sequence that starts at a scalar.
    pub(super) fn stepped(&self, start: Value, stride: i64) -> Term<'s> {
        let (scalar, constant) = (self.cursor.term(start), self.cursor.function().const_bits(start));
        let ty = self.vector_type(scalar.ty);
        let first = match constant {
            _ if matches!(self.inst(start).opcode, O::Undef | O::Poison) => {
                self.cursor.make(|function| function.poison(ty))
            }
            Some(bits) => self.constants(ty, |_| bits as i64),
            None if scalar.ty == Type::I1 => self.splat(scalar.signed(Type::I32)).is_negative(),
            None => self.splat(if scalar.ty.is_ptr() { scalar.to_int() } else { scalar }),
        };
        if stride == 0 { first } else { first + self.constants(ty, |lane| lane.wrapping_mul(stride)) }
    }

    /// An operation on the vectors of its operands, unless it has to go lane by lane.
    pub(super) fn operation(&self, value: Value) -> Option<Term<'s>> {
        let (inst, operands) = (self.inst(value), self.operands(value));
        let (ty, opcode) = (self.vector_type(Some(inst.ty).filter(|ty| ty.is_scalar())?), inst.opcode);
        let alike = |operands: &[Term<'s>]| operands[0].emit(Inst::new(opcode, ty).with_imm(inst.imm), operands);
        let vector = |index: usize| self.vector(operands[index]);
        Some(match opcode {
            O::Freeze | O::Expect | O::AddrSpaceCast => vector(0),
            O::PtrToInt | O::IntToPtr => vector(0).unsigned(ty),
            O::Bitcast => vector(0).bitcast(ty),
            O::PtrAdd => vector(0) + vector(1) * inst.imm,
            O::Select => self.choose(operands[0], [operands[1], operands[2]]),
            O::ICmp if self.inst(operands[0]).ty == Type::I1 => alike(&[0, 1].map(|at| vector(at).signed(Type::I32))),
            // The vector of an exchange holds what it found.
            O::ExtractValue if inst.imm == 0 => vector(0),
            O::ExtractValue => vector(0).icmp(IntPredicate::Eq, self.vector(self.operands(operands[0])[1])),
            O::UDiv | O::SDiv | O::URem | O::SRem | O::MulHiS | O::MulHiU if ty.bits() == 64 => return None,
            O::Math if !is_rounding(inst) => return None,
            O::FRem => return None,
            O::ICmp | O::FCmp | O::Abs | O::FNeg | O::FAbs | O::Sqrt | O::Fma | O::Math => {
                alike(&Vec::from_iter((0..operands.len()).map(vector)))
            }
            _ if opcode.is_cast() => alike(&[vector(0)]),
            _ if opcode.is_int_binary() || opcode.is_float_binary() => alike(&[vector(0), vector(1)]),
            _ => return None,
        })
    }

    fn choose(&self, condition: Value, arms: [Value; 2]) -> Term<'s> {
        let (test, compared, [if_true, if_false]) =
            (self.inst(condition), self.operands(condition), arms.map(|it| self.vector(it)));
        // A choice between two floats by their own order is one instruction, if it is seen to compare those vectors.
        let mask = match test.opcode {
            O::FCmp if compared == arms => if_true.fcmp(test.float_predicate(), if_false),
            O::FCmp if compared == [arms[1], arms[0]] => if_false.fcmp(test.float_predicate(), if_true),
            _ => self.vector(condition),
        };
        mask.select(if_true, if_false)
    }

    /// Calls `llvm.masked.KIND` for the vector that is loaded or stored.
    pub(super) fn masked(&self, kind: &str, accessed: Type, result: Type, arguments: [Term<'s>; 3]) -> Term<'s> {
        let name = format!(
            "llvm.masked.{kind}.v{}{}{}",
            accessed.lanes(),
            if accessed.lane().is_float() { 'f' } else { 'i' },
            accessed.bits()
        );
        self.cursor.make(|builder| {
            let callee = builder.declare(&name, Signature::new(result, &arguments.map(|argument| argument.ty)));
            builder.call(callee, &arguments.map(|argument| argument.value))
        })
    }

    /// The lanes that a mask leaves out are zero.
    pub(super) fn masked_load(&self, ty: Type, address: Term<'s>, mask: Term<'s>) -> Term<'s> {
        self.masked("load", ty, ty, [address.cast(O::AddrSpaceCast, Type::PTR), mask, self.constants(ty, |_| 0)])
    }
}
