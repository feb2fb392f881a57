//! What a short look at the definition of a vector tells.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Flags, Function, Inst, Opcode as O, Type, Value};

use crate::vector::operations::{numbers, uniform_constant};

const MAX_DEPTH: u32 = 6;

/// Bounds on every lane that is not poison, as a signed number.
#[derive(Clone, Copy)]
pub struct Range(pub i128, pub i128);

impl Range {
    pub fn of_width(bits: u32, is_signed: bool) -> Self {
        if is_signed { Self(-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { Self(0, (1 << bits) - 1) }
    }

    pub fn fits(self, bits: u32, is_signed: bool) -> bool {
        let Self(least, most) = Self::of_width(bits, is_signed);
        least <= self.0 && self.1 <= most
    }

    fn around(numbers: impl IntoIterator<Item = i128>) -> Option<Self> {
        numbers.into_iter().map(|number| Self(number, number)).reduce(Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    /// For a value whose lanes have at most 64 bits.
    fn of(function: &Function<'_>, value: Value, depth: u32) -> Self {
        let any = Self::of_width(function.ty(value).bits(), true);
        let found = (depth != 0).then(|| Self::by_operation(function, value, depth - 1)).flatten();
        found.filter(|range| any.0 <= range.0 && range.1 <= any.1).unwrap_or(any)
    }

    /// As if the operation could not wrap round.
    fn by_operation(function: &Function<'_>, value: Value, depth: u32) -> Option<Self> {
        let (Inst { opcode, ty, .. }, operands) = (function.inst(value), function.operands(value));
        let of = |index: usize| Self::of(function, operands[index], depth);
        let as_unsigned =
            || Some(of(0)).filter(|it| it.0 >= 0).unwrap_or(Self::of_width(function.ty(operands[0]).bits(), false));
        let count = || uniform_constant(function, operands[1]).filter(|&count| count < ty.bits().into());
        let either = |indices: [usize; 2]| {
            indices
                .into_iter()
                .filter(|&index| function.opcode(operands[index]) != O::Poison)
                .map(of)
                .reduce(Self::union)
        };
        match opcode {
            O::Const => Self::around(function.const_signed(value).map(i128::from)),
            O::Zero | O::Composite => {
                let lanes: Option<Vec<u64>> = numbers(function, value).collect();
                Self::around(lanes?.into_iter().map(|bits| ty.sign_extend(bits).into()))
            }
            O::ZExt => Some(as_unsigned()),
            O::SExt => Some(of(0)),
            O::Trunc => (function.ty(operands[0]).bits() <= 64).then(|| of(0)),
            O::LShr => {
                count().map(|count| (as_unsigned(), count)).map(|(it, count)| Self(it.0 >> count, it.1 >> count))
            }
            O::AShr => count().map(|count| (of(0), count)).map(|(it, count)| Self(it.0 >> count, it.1 >> count)),
            O::Shl => count().map(|count| (of(0), count)).map(|(it, count)| Self(it.0 << count, it.1 << count)),
            O::Abs => Some(of(0)).map(|it| Self(0, it.1.max(-it.0))),
            O::Ctpop | O::Ctlz | O::Cttz => Some(Self(0, ty.bits().into())),
            O::Select => either([1, 2]),
            O::Shuffle | O::InsertElement => either([0, 1]),
            _ if opcode.is_int_binary() => Self::by_binary(opcode, of(0), of(1)),
            _ => None,
        }
    }

    fn by_binary(opcode: O, a: Self, b: Self) -> Option<Self> {
        let are_natural = a.0 >= 0 && b.0 >= 0;
        match opcode {
            O::Add => Some(Self(a.0 + b.0, a.1 + b.1)),
            O::Sub => Some(Self(a.0 - b.1, a.1 - b.0)),
            O::Mul => Self::around([a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1]),
            O::SMin => Some(Self(a.0.min(b.0), a.1.min(b.1))),
            O::SMax => Some(Self(a.0.max(b.0), a.1.max(b.1))),
            O::And | O::UMin => {
                [a, b].into_iter().filter(|it| it.0 >= 0).map(|it| it.1).min().map(|most| Self(0, most))
            }
            O::UMax if are_natural => Some(a.union(b)),
            O::Or | O::Xor if are_natural => Some(Self(0, ((a.1 | b.1) as u128 + 1).next_power_of_two() as i128 - 1)),
            _ => None,
        }
    }
}

/// Questions about a vector.
pub trait Tree: Expression {
    fn inst(self) -> Inst;

    /// Its operands, if it has that opcode.
    fn of<const N: usize>(self, opcode: O) -> Option<[Self; N]>;

    /// Likewise, if it has only one use.
    fn only_of<const N: usize>(self, opcode: O) -> Option<[Self; N]>;

    /// The constant in every lane.
    fn constant(self) -> Option<u64>;

    /// The scalar in every lane.
    fn splat(self) -> Option<Self>;

    /// The vectors of which it takes every `step`th lane, and the first that it takes.
    fn strided(self, step: u32) -> Option<([Self; 2], u32)>;

    fn range(self) -> Range;

    /// Whether its lanes fit so many bits, and [`Self::narrowed`] would cost nothing in a loop.
    fn is_extended(self, bits: u32, is_signed: bool) -> bool {
        let source = self.of(O::ZExt).or_else(|| self.of(O::SExt));
        let is_free =
            source.map_or_else(|| self.inst().opcode.is_constant() || self.splat().is_some(), |[it]| it.bits() <= bits);
        is_free && self.range().fits(bits, is_signed)
    }

    /// The low bits of each lane.
    fn narrowed(self, bits: u32) -> Self {
        let (lane, opcode) = (Type::int(bits), self.inst().opcode);
        match self.of(opcode).filter(|_| matches!(opcode, O::ZExt | O::SExt)) {
            Some([source]) => source.resize(opcode, lane),
            None => self
                .emit(Inst::new(O::Trunc, self.ty().with_lane(lane)).with_flags(self.truncation_flags(bits)), &[self]),
        }
    }

    /// What a truncation to so many bits may promise.
    fn truncation_flags(self, bits: u32) -> Flags {
        let range = self.range();
        let flag = |is_signed, flag| if range.fits(bits, is_signed) { flag } else { Flags::NONE };
        flag(true, Flags::NSW) | flag(false, Flags::NUW)
    }

    /// The lanes of this and another that `picks` numbers.
    fn shuffled(self, other: Self, picks: impl Iterator<Item = u32>) -> Self {
        let numbers = self.intern(|function| {
            let numbers: Vec<Value> = picks.map(|pick| function.int(Type::I32, pick.into())).collect();
            function.composite(Type::I32.vector(numbers.len() as u32), &numbers)
        });
        self.emit(Inst::new(O::Shuffle, numbers.ty().with_lane(self.ty().lane())), &[self, other, numbers])
    }

    /// With zeros after its lanes, up to so many.
    fn padded(self, lanes: u32) -> Self {
        let count = self.ty().lanes();
        if lanes <= count { self } else { self.shuffled(self.like(0), (0..lanes).map(|at| at.min(count))) }
    }
}

impl Tree for Term<'_> {
    fn inst(self) -> Inst {
        self.cursor.function().inst(self.value)
    }

    fn of<const N: usize>(self, opcode: O) -> Option<[Self; N]> {
        let fits = self.inst().opcode == opcode && self.cursor.function().operands(self.value).len() == N;
        fits.then(|| self.cursor.operands(self.value))
    }

    fn only_of<const N: usize>(self, opcode: O) -> Option<[Self; N]> {
        self.of(opcode).filter(|_| self.cursor.function().use_count(self.value) == 1)
    }

    fn constant(self) -> Option<u64> {
        uniform_constant(&self.cursor.function(), self.value)
    }

    fn splat(self) -> Option<Self> {
        let [source, _, picks] = self.of(O::Shuffle)?;
        let [_, scalar, at] = source.of(O::InsertElement)?;
        let function = self.cursor.function();
        let at = function.const_bits(at.value).filter(|&at| at < source.ty.lanes().into())?;
        numbers(&function, picks.value).flatten().all(|pick| pick == at).then_some(scalar)
    }

    fn strided(self, step: u32) -> Option<([Self; 2], u32)> {
        let [first, second, picks] = self.of(O::Shuffle)?;
        let function = self.cursor.function();
        let start = numbers(&function, picks.value).next()?.filter(|&start| start < step.into())?;
        let fits =
            numbers(&function, picks.value).zip(0..).all(|(pick, at)| pick == Some(start + at * u64::from(step)));
        fits.then_some(([first, second], start as u32))
    }

    fn range(self) -> Range {
        Range::of(&self.cursor.function(), self.value, MAX_DEPTH)
    }
}
