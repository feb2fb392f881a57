//! Integer arithmetic at widths of up to 64 bits.

use std::cmp::Ordering;
use std::ops;

use crate::{Function, Inst, IntPredicate, Opcode, Type, Value};

/// The bits of a constant scalar of at most 64 bits. Operators wrap at its width, and read it as unsigned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Int {
    /// Zero-extended.
    pub bits: u64,
    /// Its type.
    pub ty: Type,
}

impl Int {
    /// The number with these low bits.
    #[inline]
    pub fn new(ty: Type, bits: u64) -> Self {
        Self { bits: bits & ty.mask(), ty }
    }

    /// A value, if it is such a constant.
    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        function.const_bits(value).map(|bits| Self { bits, ty: function.ty(value) })
    }

    /// As a value of a function.
    pub fn intern(self, function: &mut Function) -> Value {
        function.bits(self.ty, self.bits)
    }

    /// Every bit set.
    #[inline]
    pub fn ones(ty: Type) -> Self {
        Self::new(ty, u64::MAX)
    }

    /// The `count` lowest bits set, for a `count` of at most 64.
    #[inline]
    pub fn low_bits(ty: Type, count: u32) -> Self {
        Self::new(ty, ((1u128 << count) - 1) as u64)
    }

    /// The least signed number.
    #[inline]
    pub fn signed_min(ty: Type) -> Self {
        Self::new(ty, 1 << (ty.bits() - 1))
    }

    /// The greatest signed number.
    #[inline]
    pub fn signed_max(ty: Type) -> Self {
        !Self::signed_min(ty)
    }

    /// Another number of the same type.
    #[inline]
    pub fn with(self, bits: u64) -> Self {
        Self::new(self.ty, bits)
    }

    /// How many bits it has.
    #[inline]
    pub fn width(self) -> u64 {
        self.ty.bits().into()
    }

    /// Read with a sign.
    #[inline]
    pub fn signed(self) -> i64 {
        self.ty.sign_extend(self.bits)
    }

    /// The number that it stands for.
    pub fn exact(self, signed: bool) -> i128 {
        if signed { self.signed().into() } else { self.bits.into() }
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(self, ty: Type) -> Self {
        Self::new(ty, self.bits)
    }

    /// Sign-extends or truncates.
    #[inline]
    pub fn sext(self, ty: Type) -> Self {
        Self::new(ty, self.signed() as u64)
    }

    /// The same number in a type of any width, if it can be had there.
    pub fn fit(self, ty: Type, signed: bool) -> Option<Self> {
        Self::from_exact(ty, self.exact(signed), signed)
    }

    /// A number in a type, if it can be had there.
    pub fn from_exact(ty: Type, number: i128, signed: bool) -> Option<Self> {
        Some(Self::new(ty, number as u64)).filter(|fitted| fitted.exact(signed) == number)
    }

    /// The sum, unless it overflows.
    pub fn checked_add(self, other: Self, signed: bool) -> Option<Self> {
        Self::from_exact(self.ty, self.exact(signed) + other.exact(signed), signed)
    }

    /// The difference, unless it overflows.
    pub fn checked_sub(self, other: Self, signed: bool) -> Option<Self> {
        Self::from_exact(self.ty, self.exact(signed) - other.exact(signed), signed)
    }

    /// The product, unless it overflows.
    pub fn checked_mul(self, other: Self, signed: bool) -> Option<Self> {
        Self::from_exact(self.ty, self.exact(signed).checked_mul(other.exact(signed))?, signed)
    }

    /// Shifts right, copying the sign.
    pub fn ashr(self, amount: u64) -> Self {
        self.with((self.signed() >> amount.min(63)) as u64)
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.signed() < 0
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_ones(self) -> bool {
        self.bits == self.ty.mask()
    }

    /// Whether only the top bit is set.
    #[inline]
    pub fn is_signed_min(self) -> bool {
        self == Self::signed_min(self.ty)
    }

    /// Whether exactly one bit is set.
    pub fn is_power_of_two(self) -> bool {
        self.bits.is_power_of_two()
    }

    /// Whether it is a defined shift amount for its own type.
    #[inline]
    pub fn is_shift_amount(self) -> bool {
        self.bits < self.width()
    }

    /// How many of the lowest bits are clear.
    #[inline]
    pub fn trailing_zeros(self) -> Self {
        self.with(u64::from(self.bits.trailing_zeros()).min(self.width()))
    }

    /// Whether `self PREDICATE other` holds.
    pub fn compare(self, predicate: IntPredicate, other: Self) -> bool {
        predicate.evaluate(self.ty, self.bits, other.bits)
    }

    /// The number that gives 1 when multiplied by this odd one.
    pub fn inverse(self) -> Self {
        // Newton's iteration doubles the three correct bits of the first guess each time.
        (0..5).fold(self, |guess, _| guess * (-(self * guess) + 2))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $compute:expr;)*) => {$(
        impl ops::$trait<u64> for Int {
            type Output = Self;
            #[inline]
            fn $method(self, other: u64) -> Self {
                self.with($compute(self.bits, other))
            }
        }

        impl ops::$trait for Int {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                ops::$trait::$method(self, other.bits)
            }
        }
    )*};
}

operators! {
    Add add u64::wrapping_add;
    Sub sub u64::wrapping_sub;
    Mul mul u64::wrapping_mul;
    BitAnd bitand u64::bitand;
    BitOr bitor u64::bitor;
    BitXor bitxor u64::bitxor;
    Shl shl |bits: u64, amount: u64| bits.unbounded_shl(amount.min(64) as u32);
    Shr shr |bits: u64, amount: u64| bits.unbounded_shr(amount.min(64) as u32);
}

impl ops::Neg for Int {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self.with(self.bits.wrapping_neg())
    }
}

impl ops::Not for Int {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        self.with(!self.bits)
    }
}

impl PartialEq<u64> for Int {
    #[inline]
    fn eq(&self, other: &u64) -> bool {
        self.bits == *other
    }
}

impl PartialOrd<u64> for Int {
    #[inline]
    fn partial_cmp(&self, other: &u64) -> Option<Ordering> {
        Some(self.bits.cmp(other))
    }
}

/// Whether an operation reads its operands as signed numbers.
pub(super) fn is_signed(inst: Inst) -> bool {
    use Opcode as O;
    match inst.opcode {
        O::ICmp => inst.int_predicate().is_signed(),
        O::SDiv | O::SRem | O::AShr | O::SMin | O::SMax | O::SAddSat | O::SSubSat | O::SShlSat => true,
        O::MulHiS | O::SCmp | O::Abs | O::SExt | O::SiToFp | O::FpToSi | O::FpToSiSat => true,
        _ => false,
    }
}

/// A lane-wise operation on integers or pointers. `None` if it traps or shifts too far. Panics for another opcode.
pub fn evaluate(inst: Inst, operands: &[Int]) -> Option<Int> {
    use Opcode as O;
    let (first, second) = (operands[0], operands[1.min(operands.len() - 1)]);
    let (width, signed) = (first.ty.bits(), is_signed(inst));
    let (a, b) = (first.exact(signed), second.exact(signed));
    let amount = second.is_shift_amount().then_some(second.bits as u32);
    let saturate = |number: i128| match signed {
        true => number.clamp(Int::signed_min(inst.ty).exact(true), Int::signed_max(inst.ty).exact(true)),
        false => number.clamp(0, inst.ty.mask().into()),
    };
    let result = match inst.opcode {
        O::Add => a + b,
        O::Sub => a - b,
        O::Mul => a.wrapping_mul(b),
        O::PtrAdd => a.wrapping_add(b.wrapping_mul(inst.imm.into())),
        O::UDiv | O::SDiv | O::URem | O::SRem if b == 0 || b == -1 && first.is_signed_min() => return None,
        O::UDiv | O::SDiv => a / b,
        O::URem | O::SRem => a % b,
        O::Shl => a << amount?,
        O::LShr | O::AShr => a >> amount?,
        O::And => a & b,
        O::Or => a | b,
        O::Xor => a ^ b,
        O::SMin | O::UMin => a.min(b),
        O::SMax | O::UMax => a.max(b),
        O::SAddSat | O::UAddSat => saturate(a + b),
        O::SSubSat | O::USubSat => saturate(a - b),
        O::SShlSat | O::UShlSat => saturate(a << amount?),
        O::MulHiS | O::MulHiU => a.wrapping_mul(b) >> width,
        O::FunnelShl => (a << width | b) >> (width - (operands[2].bits % first.width()) as u32),
        O::FunnelShr => (a << width | b) >> (operands[2].bits % first.width()),
        O::ICmp => inst.int_predicate().holds_for(a.cmp(&b)).into(),
        O::SCmp | O::UCmp => a.cmp(&b) as i128,
        O::Abs => a.abs(),
        O::Ctlz => (first.bits.leading_zeros() - (64 - width)).into(),
        O::Cttz => first.trailing_zeros().bits.into(),
        O::Ctpop => first.bits.count_ones().into(),
        O::ByteSwap => (first.bits.swap_bytes() >> (64 - width)).into(),
        O::BitReverse => (first.bits.reverse_bits() >> (64 - width)).into(),
        O::Trunc | O::ZExt | O::SExt | O::PtrToInt | O::IntToPtr | O::Bitcast => a,
        other => unreachable!("{other:?} is not integer arithmetic"),
    };
    Some(Int::new(inst.ty, result as u64))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A number that is more often an edge case than not.
    pub fn interesting(random: &mut fastrand::Rng, ty: Type) -> Int {
        let power = Int::new(ty, 1 << random.u32(..ty.bits()));
        let number = match random.u32(..8) {
            0 | 1 => Int::new(ty, random.u64(..3)),
            2 => Int::new(ty, random.u64(..=u64::from(ty.bits()))),
            3 => power,
            4 => power - 1,
            5 => Int::signed_min(ty) + random.u64(..3) - 1,
            6 => Int::new(ty, random.u64(..) >> random.u32(..64)),
            _ => Int::new(ty, random.u64(..)),
        };
        if random.u32(..4) == 0 { -number } else { number }
    }

    #[test]
    fn traps_and_long_shifts_have_no_result() {
        let run = |opcode, left: i64, right: i64| {
            evaluate(Inst::new(opcode, Type::I8), &[left, right].map(|number| Int::new(Type::I8, number as u64)))
        };
        assert_eq!(run(Opcode::SDiv, -128, -1), None);
        assert_eq!(run(Opcode::SRem, -128, -1), None);
        assert_eq!(run(Opcode::URem, 1, 0), None);
        assert_eq!(run(Opcode::Shl, 1, 8), None);
        assert_eq!(run(Opcode::SRem, -7, 2).map(Int::signed), Some(-1));
    }
}
