//! The builtins on integers.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Opcode as O, Type};

/// All arguments have one type.
pub fn expand<'s>(name: &str, is_signed: bool, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let pick = |signed, unsigned| if is_signed { signed } else { unsigned };
    let (min, max, halve) = (pick(O::SMin, O::UMin), pick(O::SMax, O::UMax), pick(O::AShr, O::LShr));
    let bits = arguments[0].ty.bits();
    let widen = |term: Term<'s>| term.resize(extension(is_signed), Type::int(2 * bits));
    Some(match (name, arguments) {
        _ if !matches!(bits, 8 | 16 | 32 | 64) => return None,
        ("abs", &[a]) if is_signed => a.unary(O::Abs),
        ("abs", &[a]) => a,
        ("clz", &[a]) => a.unary(O::Ctlz),
        ("ctz", &[a]) => a.unary(O::Cttz),
        ("popcount", &[a]) => a.unary(O::Ctpop),
        ("min", &[a, b]) => a.binary(min, b),
        ("max", &[a, b]) => a.binary(max, b),
        ("abs_diff", &[a, b]) => a.binary(max, b) - a.binary(min, b),
        ("add_sat", &[a, b]) => a.binary(pick(O::SAddSat, O::UAddSat), b),
        ("sub_sat", &[a, b]) => a.binary(pick(O::SSubSat, O::USubSat), b),
        ("hadd", &[a, b]) => (a & b) + (a ^ b).binary(halve, 1),
        ("rhadd", &[a, b]) => (a | b) - (a ^ b).binary(halve, 1),
        ("mul24", &[a, b]) => a * b,
        ("mul_hi", &[a, b]) => a.binary(pick(O::MulHiS, O::MulHiU), b),
        ("rotate", &[a, count]) => a.ternary(O::FunnelShl, a, count),
        ("upsample", &[high, low]) => widen(high) << bits | low.unsigned(Type::int(2 * bits)),
        ("clamp", &[a, low, high]) => a.binary(max, low).binary(min, high),
        ("mad24", &[a, b, c]) => a * b + c,
        ("mad_hi", &[a, b, c]) => a.binary(pick(O::MulHiS, O::MulHiU), b) + c,
        ("mad_sat", &[a, b, c]) => saturate(widen(a) * widen(b) + widen(c), is_signed, a.ty, is_signed),
        _ => return None,
    })
}

pub fn extension(is_signed: bool) -> O {
    if is_signed { O::SExt } else { O::ZExt }
}

/// The value of type `to` that is nearest to an integer.
pub fn saturate<'s>(mut from: Term<'s>, is_signed: bool, to: Type, is_to_signed: bool) -> Term<'s> {
    let (bits, room) = (from.ty.bits() - u32::from(is_signed), to.bits() - u32::from(is_to_signed));
    if is_signed && (!is_to_signed || room < bits) {
        from = from.binary(O::SMax, if is_to_signed { i64::MIN >> (63 - room) } else { 0 });
    }
    if room < bits {
        let largest = from.intern(|function| function.bits(from.ty, u64::MAX >> (64 - room)));
        from = from.binary(if is_signed { O::SMin } else { O::UMin }, largest);
    }
    from.resize(extension(is_signed), to)
}
