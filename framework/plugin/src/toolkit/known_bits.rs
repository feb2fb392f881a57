//! Which bits of an integer are the same on every run.

use super::fold::Int;
use super::{Interval, promises};
use crate::{Flags, Function, Inst, Opcode, Type, Value};

/// How many instructions deep [`KnownBits::find`] looks.
const DEPTH: u32 = 6;

/// Whether [`KnownBits`] can describe values of this type: integers of at most 64 bits.
#[inline]
pub fn has_known_bits(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64
}

/// What is known of an integer's bits. It may rest on poison flags, and holds unless the value is poison.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// The bits that are always set, which is also the least unsigned value.
    pub sure: Int,
    /// The bits that may be set, which is also the greatest.
    pub possible: Int,
}

impl KnownBits {
    /// Nothing is known.
    #[inline]
    pub fn unknown(ty: Type) -> Self {
        Self { sure: Int::new(ty, 0), possible: Int::ones(ty) }
    }

    /// Every bit is known.
    #[inline]
    pub fn exactly(number: Int) -> Self {
        Self { sure: number, possible: number }
    }

    /// What holds of every number up to this one.
    #[inline]
    fn at_most(limit: Int) -> Self {
        Self { sure: limit.with(0), possible: Int::low_bits(limit.ty, 64 - limit.bits.leading_zeros()) }
    }

    /// What holds of every number in an interval.
    #[inline]
    pub fn within(Interval { first, last }: Interval) -> Self {
        let open = if first.bits <= last.bits { Self::at_most(first ^ last).possible } else { Int::ones(first.ty) };
        Self { sure: first & !open, possible: first | open }
    }

    /// The number, if every bit is known.
    #[inline]
    pub fn constant(self) -> Option<Int> {
        (self.sure == self.possible).then_some(self.sure)
    }

    /// The bits whose value is not known.
    #[inline]
    pub fn open(self) -> Int {
        self.sure ^ self.possible
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        Self { sure: self.sure & other.sure, possible: self.possible | other.possible }
    }

    /// Moves both sets of bits in the same way.
    #[inline]
    fn map(self, change: impl Fn(Int) -> Int) -> Self {
        Self { sure: change(self.sure), possible: change(self.possible) }
    }

    #[inline]
    fn inverted(self) -> Self {
        Self { sure: !self.possible, possible: !self.sure }
    }

    /// Whether the top bit is sure to be clear.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        !self.possible.is_negative()
    }

    #[inline]
    fn non_negative_if(self, condition: bool) -> Self {
        if condition { self.map(|bits| bits & Int::signed_max(bits.ty)) } else { self }
    }

    #[inline]
    fn with_trailing_zeros(self, count: u64) -> Self {
        self.map(|bits| bits & Int::ones(bits.ty) << count)
    }

    #[inline]
    fn add(self, other: Self, carry: u64) -> Self {
        let (least, most) = (self.sure + other.sure + carry, self.possible + other.possible + carry);
        // A carry that is the same in the least and the greatest sum is the same in all.
        let open_carries = (least ^ self.sure ^ other.sure) ^ (most ^ self.possible ^ other.possible);
        let open = self.open() | other.open() | open_carries;
        Self { sure: least & !open, possible: least | open }
    }

    /// What a short search shows of a value whose type [has known bits](has_known_bits).
    pub fn find(function: &Function<'_>, value: Value) -> Self {
        Self::find_within(function, value, DEPTH)
    }

    fn find_within(function: &Function<'_>, value: Value, depth: u32) -> Self {
        let inst = function.inst(value);
        match Int::of(function, value) {
            Some(number) => Self::exactly(number),
            None if !has_known_bits(inst.ty) => Self::unknown(inst.ty),
            None if let Some(range) = promises::range_of(function, value) => Self::within(range),
            None if depth == 0 => Self::unknown(inst.ty),
            None => Self::of(inst, |index| Self::find_within(function, function.operand(value, index), depth - 1)),
        }
    }

    /// What follows for an instruction from what is known of its operands. A pass that records the answer for each
    /// value, definitions first, sees arbitrarily far at the cost of one step.
    #[inline]
    pub fn of(inst: Inst, operand: impl Fn(usize) -> Self) -> Self {
        let unknown = Self::unknown(inst.ty);
        match inst.opcode {
            opcode if opcode.is_int_binary() => Self::of_binary(inst, operand(0), operand(1)),
            Opcode::Select => operand(1).either(operand(2)),
            Opcode::ZExt => operand(0).map(|bits| bits.zext(inst.ty)),
            Opcode::SExt => operand(0).map(|bits| bits.sext(inst.ty)),
            Opcode::Trunc
                if let wide = operand(0)
                    && has_known_bits(wide.sure.ty) =>
            {
                wide.map(|bits| bits.zext(inst.ty))
                    .non_negative_if(inst.flags.contains(Flags::NSW) && wide.is_non_negative())
            }
            Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => Self::at_most(Int::new(
                inst.ty,
                u64::from(inst.ty.bits()) - u64::from(inst.flags.contains(Flags::EDGE_POISON)),
            )),
            Opcode::Abs => unknown.non_negative_if(inst.flags.contains(Flags::EDGE_POISON)),
            _ => unknown,
        }
    }

    #[inline]
    fn of_binary(inst: Inst, a: Self, b: Self) -> Self {
        let unknown = Self::unknown(inst.ty);
        let both_non_negative = a.is_non_negative() && b.is_non_negative();
        let stays_non_negative = inst.flags.contains(Flags::NSW) && both_non_negative;
        let zeros_below = |known: Self| known.possible.trailing_zeros().bits;
        match (inst.opcode, b.constant()) {
            (Opcode::And, _) => Self { sure: a.sure & b.sure, possible: a.possible & b.possible },
            (Opcode::Or, _) => Self { sure: a.sure | b.sure, possible: a.possible | b.possible },
            (Opcode::Xor, _) => {
                let (bits, open) = (a.sure ^ b.sure, a.open() | b.open());
                Self { sure: bits & !open, possible: bits | open }
            }
            (Opcode::Add, _) => a.add(b, 0).non_negative_if(stays_non_negative),
            (Opcode::Sub, _) => a.add(b.inverted(), 1),
            (Opcode::Mul, _) => (a.possible.checked_mul(b.possible, false).map_or(unknown, Self::at_most))
                .with_trailing_zeros(zeros_below(a) + zeros_below(b))
                .non_negative_if(stays_non_negative),
            (Opcode::Shl, amount) => amount
                .map_or(unknown.with_trailing_zeros(zeros_below(a)), |amount| a.map(|bits| bits << amount))
                .non_negative_if(inst.flags.contains(Flags::NSW) && a.is_non_negative()),
            (Opcode::LShr, Some(amount)) => a.map(|bits| bits >> amount),
            (Opcode::AShr, Some(amount)) => a.map(|bits| bits.ashr(amount.bits)),
            (Opcode::LShr, None) => Self::at_most(a.possible >> b.sure),
            (Opcode::UDiv, _) => Self::at_most(a.possible.with(a.possible.bits / b.sure.bits.max(1))),
            (Opcode::URem, _) => Self::at_most(a.possible.with(a.possible.bits.min((b.possible - 1).bits))),
            (Opcode::SRem, _) if a.is_non_negative() => Self::at_most(a.possible),
            (Opcode::UMin, _) => Self::at_most(a.possible.with(a.possible.bits.min(b.possible.bits))),
            (Opcode::SMin, _) if both_non_negative => {
                Self::at_most(a.possible.with(a.possible.bits.min(b.possible.bits)))
            }
            (Opcode::SMax, _) => a.either(b).non_negative_if(a.is_non_negative() || b.is_non_negative()),
            (Opcode::SMin | Opcode::UMax, _) => a.either(b),
            _ => unknown,
        }
    }
}
