//! Integer operations in terms of simpler ones, or of the same one on a wider type.
//!
//! The formulas of [`expand`] hold at every width and for vectors. Most are from Warren's *Hacker's Delight*.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;
use crate::wide;

impl<'l> Legalizer<'l> {
    pub fn lower_integer(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let ty = operands[0].ty;
        let direct = match self.types().action(ty) {
            TypeAction::Expand => wide::by_limbs(inst, operands),
            TypeAction::Promote(container) => widen(inst, operands, container),
            _ if ty.bits() < 32 => widen(inst, operands, Type::I32),
            _ => None,
        };
        direct.or_else(|| expand(inst, operands)).unwrap_or_else(|| self.unsupported(inst, operands))
    }
}

/// Does an operation in a wider type.
fn widen<'l>(inst: Inst, operands: &[Term<'l>], wide: Type) -> Option<Term<'l>> {
    let (first, opcode) = (operands[0], inst.opcode);
    let (ty, spare) = (first.ty, wide.bits() - first.bits());
    let both = |extension| first.resize(extension, wide).binary(opcode, operands[1].resize(extension, wide));
    let unary = |value: Term<'l>, flags| first.legalizer.emit(Inst::new(opcode, wide).with_flags(flags), &[value]);
    let small = match opcode {
        O::ICmp => {
            let extension = if inst.int_predicate().is_signed() { O::SExt } else { O::ZExt };
            return Some(first.resize(extension, wide).icmp(inst.int_predicate(), operands[1].resize(extension, wide)));
        }
        O::Add | O::Sub | O::Mul | O::Shl => return Some(both(O::ZExt).unsigned(ty)),
        O::SDiv | O::SRem | O::SMin | O::SMax => return Some(both(O::SExt).unsigned(ty)),
        O::AShr => return Some(first.signed(wide).ashr(operands[1].unsigned(wide)).unsigned(ty)),
        O::And | O::Or | O::Xor | O::LShr | O::UDiv | O::URem | O::UMin | O::UMax => both(O::ZExt),
        O::Ctpop => unary(first.unsigned(wide), Flags::NONE),
        O::Ctlz => unary(first.unsigned(wide), Flags::NONE) - spare,
        O::Cttz => {
            let extended = first.unsigned(wide);
            unary(extended | extended.bit(ty.bits()), Flags::EDGE_POISON)
        }
        O::ByteSwap | O::BitReverse => unary(first.unsigned(wide), Flags::NONE) >> spare,
        _ => return None,
    };
    // These results have no bits above the narrow type's, so a promoted one needs no mask.
    Some(if matches!(first.action(), TypeAction::Promote(_)) {
        first.legalizer.whole(ty, [small])
    } else {
        small.unsigned(ty)
    })
}

/// States an operation in simpler ones of the same type.
pub fn expand<'l>(inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
    let opcode = inst.opcode;
    Some(match (opcode, operands) {
        (O::SMin, &[a, b]) => a.icmp(P::Slt, b).select(a, b),
        (O::SMax, &[a, b]) => a.icmp(P::Sgt, b).select(a, b),
        (O::UMin, &[a, b]) => a.icmp(P::Ult, b).select(a, b),
        (O::UMax, &[a, b]) => a.icmp(P::Ugt, b).select(a, b),
        (O::SCmp, &[a, b]) => a.icmp(P::Sgt, b).unsigned(inst.ty) - a.icmp(P::Slt, b).unsigned(inst.ty),
        (O::UCmp, &[a, b]) => a.icmp(P::Ugt, b).unsigned(inst.ty) - a.icmp(P::Ult, b).unsigned(inst.ty),
        (O::Abs, &[a]) => negate_if(a, a.sign()),

        (_, &[a, b]) if opcode.is_overflowing() => a.legalizer.whole(inst.ty, with_overflow(opcode, a, b)),
        (O::UAddSat, &[a, b]) => a.binary(O::UMin, !b) + b,
        (O::USubSat, &[a, b]) => a.icmp(P::Ugt, b).select(a - b, 0),
        (O::SAddSat | O::SSubSat, &[a, b]) => {
            let checked = if opcode == O::SAddSat { O::SAddOverflow } else { O::SSubOverflow };
            let ty = Type::structure(&[a.ty, a.ty.with_lane(Type::I1)], false);
            let result = a.legalizer.emit(Inst::new(checked, ty), &[a, b]).parts();
            result[1].select(result[0].sign() ^ a.signed_min(), result[0])
        }
        (O::UShlSat, &[a, b]) => {
            let shifted = a << b;
            (shifted >> b).icmp(P::Eq, a).select(shifted, -1)
        }
        (O::SShlSat, &[a, b]) => {
            let shifted = a << b;
            shifted.ashr(b).icmp(P::Eq, a).select(shifted, a.sign() ^ a.signed_max())
        }

        (O::MulHiS, &[a, b]) if a.bits() >= 64 || a.bits() == 32 && a.ty.is_vector() => {
            a.binary(O::MulHiU, b) - (a.sign() & b) - (b.sign() & a)
        }
        (O::MulHiS | O::MulHiU, &[a, b]) if a.bits() != 64 => {
            let (double, extension) = (Type::int(2 * a.bits()), if opcode == O::MulHiS { O::SExt } else { O::ZExt });
            ((a.resize(extension, double) * b.resize(extension, double)) >> a.bits()).unsigned(a.ty)
        }
        (O::FunnelShl | O::FunnelShr, &[high, low, amount]) => funnel(opcode, high, low, amount),

        (O::Ctpop, &[a]) => population(a),
        (O::Cttz, &[a]) => (!a & (a - 1)).unary(O::Ctpop),
        (O::Ctlz, &[a]) => (!powers_below(1, a.bits()).fold(a, |smear, by| smear | smear >> by)).unary(O::Ctpop),
        (O::ByteSwap, &[a]) => powers_below(8, a.bits()).fold(a, swap_neighbours),
        (O::BitReverse, &[a]) => {
            powers_below(1, 8).fold(if a.bits() > 8 { a.unary(O::ByteSwap) } else { a }, swap_neighbours)
        }
        _ => return None,
    })
}

/// `-value` where `sign` is all ones, and `value` where it is zero.
pub fn negate_if<'l>(value: Term<'l>, sign: Term<'l>) -> Term<'l> {
    (value ^ sign) - sign
}

/// Division by a positive constant: by shifts if it is a power of two, or else, up to 32 bits, by its reciprocal. The
/// method is Granlund and Montgomery's, from *Division by Invariant Integers using Multiplication*.
pub fn divide_by_constant<'l>(opcode: O, dividend: Term<'l>, divisor: Term<'l>) -> Option<Term<'l>> {
    let (bits, is_signed) = (dividend.bits(), matches!(opcode, O::SDiv | O::SRem));
    let by = divisor.constant().filter(|&by| by > 1 && by.ilog2() < bits - u32::from(is_signed))?;
    let log = (by - 1).ilog2() + 1;
    let quotient = match (is_signed, by.is_power_of_two()) {
        (false, true) if opcode == O::URem => return Some(dividend & dividend.low_ones(log)),
        (false, true) => dividend >> log,
        (true, true) => (dividend + (dividend.sign() >> (bits - log))).ashr(log),
        _ if bits > 32 => return None,
        // A reciprocal that fits a lane may be exact enough, and then needs no correction.
        (false, false) if let Some((factor, shift)) = short_reciprocal(by, bits, bits) => {
            dividend.binary(O::MulHiU, factor) >> shift
        }
        (true, false) if let Some((factor, shift)) = short_reciprocal(by, bits, bits - 1) => {
            dividend.binary(O::MulHiS, factor).ashr(shift) - dividend.sign()
        }
        (false, false) => {
            let high = dividend.binary(O::MulHiU, (((1 << log) - by) << bits) / by + 1);
            (high + ((dividend - high) >> 1)) >> (log - 1)
        }
        (true, false) => {
            let high = dividend.binary(O::MulHiS, (1u64 << (bits + log - 1)) / by + 1);
            (dividend + high).ashr(log - 1) - dividend.sign()
        }
    };
    Some(if matches!(opcode, O::UDiv | O::SDiv) { quotient } else { dividend - quotient * divisor })
}

/// A factor below 2<sup>`precision`</sup> and a shift of the high product that divide numbers of that precision.
fn short_reciprocal(divisor: u64, bits: u32, precision: u32) -> Option<(u64, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1u64 << (bits + shift);
        let factor = power / divisor + 1;
        (factor >> precision == 0 && factor * divisor - power <= power >> precision).then_some((factor, shift))
    })
}

fn with_overflow<'l>(opcode: O, a: Term<'l>, b: Term<'l>) -> [Term<'l>; 2] {
    let result = match opcode {
        O::SAddOverflow | O::UAddOverflow => a + b,
        O::SSubOverflow | O::USubOverflow => a - b,
        _ => a * b,
    };
    let overflowed = match opcode {
        O::UAddOverflow => result.icmp(P::Ult, a),
        O::USubOverflow => a.icmp(P::Ult, b),
        O::SAddOverflow => ((a ^ result) & (b ^ result)).is_negative(),
        O::SSubOverflow => ((a ^ result) & (a ^ b)).is_negative(),
        O::UMulOverflow => a.binary(O::MulHiU, b).icmp(P::Ne, 0),
        _ => a.binary(O::MulHiS, b).icmp(P::Ne, result.sign()),
    };
    [result, overflowed]
}

pub fn funnel<'l>(opcode: O, high: Term<'l>, low: Term<'l>, amount: Term<'l>) -> Term<'l> {
    let (bits, leftward) = (high.bits(), opcode == O::FunnelShl);
    let amount = if bits.is_power_of_two() { amount & (bits - 1) } else { amount.binary(O::URem, bits) };
    match amount.constant().map(|amount| amount as u32) {
        Some(0) if leftward => high,
        Some(0) => low,
        Some(by) if leftward => high << by | low >> (bits - by),
        Some(by) => high << (bits - by) | low >> by,
        // The other half moves in two steps, so that neither is by the whole width.
        None if leftward => high << amount | low >> 1 >> (amount.like(bits - 1) - amount),
        None => high << 1 << (amount.like(bits - 1) - amount) | low >> amount,
    }
}

fn powers_below(first: u32, limit: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(first), |power| Some(2 * power)).take_while(move |&power| power < limit)
}

/// The constant with the lower of every two groups of `width` bits set: `0x5555..` for 1, `0x3333..` for 2.
fn lower_groups(like: Term<'_>, width: u32) -> Term<'_> {
    like.with_words(|_| u64::MAX / ((1 << width) + 1))
}

fn swap_neighbours(value: Term<'_>, width: u32) -> Term<'_> {
    if 2 * width == value.bits() {
        return value << width | value >> width;
    }
    let lower = lower_groups(value, width);
    (value & lower) << width | (value >> width) & lower
}

fn population(value: Term<'_>) -> Term<'_> {
    let pairs = value - ((value >> 1) & lower_groups(value, 1));
    let nibbles = (pairs & lower_groups(value, 2)) + ((pairs >> 2) & lower_groups(value, 2));
    let bytes = (nibbles + (nibbles >> 4)) & lower_groups(value, 4);
    let sum_on_top = if value.ty.is_vector() {
        powers_below(8, value.bits()).fold(bytes, |sum, by| sum + (sum << by))
    } else {
        bytes * value.with_words(|_| u64::MAX / 0xff)
    };
    sum_on_top >> (value.bits() - 8)
}
