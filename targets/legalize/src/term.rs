//! Values of any type, with operators that make legal instructions. They let a rule read like its formula.

use std::ops;

use heddle_plugin::{FloatPredicate, Inst, IntPredicate, Opcode, Type, Value};

use crate::emit::Legalizer;
use crate::form::Form;

/// A value of a register type, a constant of any type, or the parts that stand for any other value.
#[derive(Clone, Copy)]
pub struct Term<'l> {
    pub legalizer: &'l Legalizer<'l>,
    pub ty: Type,
    /// `NONE` if it is held in parts.
    pub value: Value,
    pub held: &'l [Term<'l>],
}

/// The right side of an operator: a term, or a number that takes the type of the left side.
pub trait Operand<'l> {
    fn beside(self, left: Term<'l>) -> Term<'l>;
}

impl<'l> Operand<'l> for Term<'l> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl<'l> Operand<'l> for $number {
            fn beside(self, left: Term<'l>) -> Term<'l> {
                left.legalizer.int(left.ty, self as i64)
            }
        }
    )*};
}
numbers!(i32, u32, u64, usize);

macro_rules! operators {
    ($($operator:ident $method:ident $opcode:ident,)*) => {$(
        impl<'l, Right: Operand<'l>> ops::$operator<Right> for Term<'l> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.binary(Opcode::$opcode, right)
            }
        }
    )*};
}
operators! {
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl Shl,
    Shr shr LShr,
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.binary(Opcode::Xor, -1)
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

/// Operations.
impl<'l> Term<'l> {
    pub fn unary(self, opcode: Opcode) -> Self {
        self.legalizer.emit(Inst::new(opcode, self.ty), &[self])
    }

    pub fn binary(self, opcode: Opcode, right: impl Operand<'l>) -> Self {
        self.legalizer.emit(Inst::new(opcode, self.ty), &[self, right.beside(self)])
    }

    pub fn ashr(self, amount: impl Operand<'l>) -> Self {
        self.binary(Opcode::AShr, amount)
    }

    /// The top bit, copied into all the others.
    pub fn sign(self) -> Self {
        self.ashr(self.bits() - 1)
    }

    pub fn icmp(self, predicate: IntPredicate, right: impl Operand<'l>) -> Self {
        self.legalizer.emit(Inst::icmp(predicate, self.ty), &[self, right.beside(self)])
    }

    pub fn is_negative(self) -> Self {
        self.icmp(IntPredicate::Slt, 0)
    }

    pub fn fcmp(self, predicate: FloatPredicate, right: Self) -> Self {
        self.legalizer.emit(Inst::fcmp(predicate, self.ty), &[self, right])
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<'l>) -> Self {
        self.legalizer.emit(Inst::new(Opcode::Select, if_true.ty), &[self, if_true, if_false.beside(if_true)])
    }

    /// Converts a scalar, or each lane, to the lane type of `to`.
    pub fn cast(self, opcode: Opcode, to: Type) -> Self {
        self.legalizer.emit(Inst::new(opcode, self.ty.with_lane(to.lane())), &[self])
    }

    /// Truncates, or extends with `ZExt` or `SExt`.
    pub fn resize(self, extension: Opcode, to: Type) -> Self {
        self.cast(if self.bits() > to.bits() { Opcode::Trunc } else { extension }, to)
    }

    /// Truncates, or extends with zeros.
    pub fn unsigned(self, to: Type) -> Self {
        self.resize(Opcode::ZExt, to)
    }

    /// Truncates, or extends with the sign.
    pub fn signed(self, to: Type) -> Self {
        self.resize(Opcode::SExt, to)
    }

    pub fn bitcast(self, to: Type) -> Self {
        self.legalizer.emit(Inst::new(Opcode::Bitcast, to), &[self])
    }

    /// A scalar, or each lane, as an integer of the same width.
    pub fn to_int(self) -> Self {
        let opcode = if self.ty.lane().is_ptr() { Opcode::PtrToInt } else { Opcode::Bitcast };
        self.cast(opcode, Type::int(self.bits()))
    }

    /// The inverse of [`Self::to_int`].
    pub fn reinterpret(self, to: Type) -> Self {
        self.cast(if to.lane().is_ptr() { Opcode::IntToPtr } else { Opcode::Bitcast }, to)
    }

    /// An address `bytes` further on.
    pub fn offset(self, bytes: impl Operand<'l>) -> Self {
        let bytes = bytes.beside(self.legalizer.int(Type::I64, 0));
        self.legalizer.emit(Inst::new(Opcode::PtrAdd, self.ty).with_imm(1), &[self, bytes])
    }

    pub fn lane(self, index: u32) -> Self {
        let index = self.legalizer.int(Type::I32, index.into());
        self.legalizer.emit(Inst::new(Opcode::ExtractElement, self.ty.lane()), &[self, index])
    }

    pub fn lanes(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..self.ty.lanes()).map(move |index| self.lane(index))
    }

    pub fn with_lane(self, index: u32, lane: Self) -> Self {
        let index = self.legalizer.int(Type::I32, index.into());
        self.legalizer.emit(Inst::new(Opcode::InsertElement, self.ty), &[self, lane, index])
    }
}

/// Constants of the same type.
impl Term<'_> {
    pub fn like(self, number: i64) -> Self {
        self.legalizer.int(self.ty, number)
    }

    /// The one whose 64-bit words, lowest first, `word` gives.
    pub fn with_words(self, word: impl FnMut(u32) -> u64) -> Self {
        let words = self.legalizer.collect((0..self.bits().div_ceil(64)).map(word));
        self.legalizer.make(|function| function.words(self.ty, words))
    }

    pub fn with_bits(self, bits: u128) -> Self {
        self.with_words(|index| bits.checked_shr(64 * index).unwrap_or(0) as u64)
    }

    /// The one with only this bit set.
    pub fn bit(self, position: u32) -> Self {
        self.with_words(|index| u64::from(index == position / 64) << (position % 64))
    }

    /// The one with its low `count` bits set.
    pub fn low_ones(self, count: u32) -> Self {
        self.with_words(|index| ((1u128 << count.saturating_sub(64 * index).min(64)) - 1) as u64)
    }

    pub fn signed_min(self) -> Self {
        self.bit(self.bits() - 1)
    }

    pub fn signed_max(self) -> Self {
        self.low_ones(self.bits() - 1)
    }
}

/// Questions.
impl<'l> Term<'l> {
    /// The width of a scalar, or of each lane.
    pub fn bits(self) -> u32 {
        self.ty.bits()
    }

    /// Whether the two are certainly the same value.
    pub fn is(self, other: Self) -> bool {
        self.value == other.value && self.value != Value::NONE
    }

    /// What the value is, unless it is held in parts.
    pub fn opcode(self) -> Option<Opcode> {
        Some(self.legalizer.function().opcode(self.value.some()?))
    }

    pub fn is_undefined(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Undef | Opcode::Poison))
    }

    /// The operands of the instruction that gives this value, if it has that opcode.
    pub fn operands_of<const N: usize>(self, opcode: Opcode) -> Option<[Self; N]> {
        let operands = (self.opcode()? == opcode).then(|| self.legalizer.function().operand_array(self.value))?;
        Some(operands.map(|operand| self.legalizer.term(operand)))
    }

    /// The bits of a constant that fits 64 of them, or of a vector with that constant in every lane.
    pub fn constant(self) -> Option<u64> {
        if let Some(value) = self.value.some() {
            let function = self.legalizer.function();
            match function.opcode(value) {
                Opcode::Const => return function.const_bits(value),
                Opcode::Zero => return Some(0),
                Opcode::Composite if self.ty.is_vector() => {
                    let lanes = function.operands(value);
                    return function.const_bits(lanes[0]).filter(|_| lanes.iter().all(|&lane| lane == lanes[0]));
                }
                Opcode::WideConst => {}
                _ => return None,
            }
        }
        let rest_are = |bits| self.parts()[1..].iter().all(|part| part.constant() == Some(bits));
        match Form::of(self.ty) {
            Form::Promoted(_) | Form::Limbs => self.parts()[0].constant().filter(|_| rest_are(0)),
            Form::Chunks(_) => self.parts()[0].constant().filter(|&bits| rest_are(bits)),
            _ => None,
        }
    }
}
