//! Division by a constant as multiplication (Granlund and Montgomery, 1994).
//!
//! With `m = floor(2^p / d) + 1`, the product `x * m / 2^p` overshoots `x / d` by `x * e / (d * 2^p)`, where
//! `e = m * d - 2^p`. The floors agree while `x * e < 2^p`, so the smallest such `p` gives the smallest multiplier.
//! The arithmetic is done in 64 bits at every width, where a narrow product needs no high half.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::{Opcode, Type};

use super::language::*;

const WIDE: Type = Type::I64;

/// The multiplier and the `p`, from `least_shift` up, that divide every number up to `largest` by a number below 2^63
/// that is no power of two.
fn reciprocal(divisor: u64, largest: u64, least_shift: u32) -> (u128, u64) {
    let candidate = |shift: u32| {
        let multiplier = (1u128 << shift) / u128::from(divisor) + 1;
        let excess = multiplier * u128::from(divisor) - (1 << shift);
        (excess * u128::from(largest) < 1 << shift).then_some((multiplier, shift.into()))
    };
    (least_shift..128).find_map(candidate).expect("the widths of both numbers together are enough")
}

/// `x / divisor`, for a divisor that is neither zero nor a power of two.
pub(super) fn unsigned(g: &mut impl Graph, x: Term, divisor: Int) -> Term {
    if divisor.is_negative() {
        return term!(g, x.ty; (ZExt (ICmp[Uge] x divisor)));
    }
    let largest = g.possible(x).bits;
    let wide = term!(g, WIDE; (ZExt x));
    let quotient = unsigned_wide(g, wide, divisor.bits, largest);
    term!(g, x.ty; (Trunc quotient))
}

fn unsigned_wide(g: &mut impl Graph, x: Term, divisor: u64, largest: u64) -> Term {
    let (multiplier, shift) = reciprocal(divisor, largest, 0);
    if shift < 64 && (multiplier * u128::from(largest)) >> 64 == 0 {
        return term!(g, WIDE; (LShr (Mul x {multiplier as u64}) shift));
    }
    let (multiplier, shift) = reciprocal(divisor, largest, 64);
    let twos = divisor.trailing_zeros();
    if multiplier >> 64 == 0 {
        term!(g, WIDE; (LShr (MulHiU x {multiplier as u64}) {shift - 64}))
    } else if twos != 0 {
        let reduced = term!(g, WIDE; (LShr x {u64::from(twos)}));
        unsigned_wide(g, reduced, divisor >> twos, largest >> twos)
    } else {
        // The multiplier's 65th bit adds `x` once more, and halving the difference keeps that sum from overflowing.
        let high = term!(g, WIDE; (MulHiU x {multiplier as u64}));
        term!(g, WIDE; (LShr (Add (LShr (Sub x high) 1) high) {shift - 65}))
    }
}

/// `x / divisor`, rounded towards zero, for a divisor other than 0, 1 and -1.
pub(super) fn signed(g: &mut impl Graph, x: Term, divisor: Int) -> Term {
    let (magnitude, width) = (divisor.signed().unsigned_abs(), x.width());
    let quotient = if magnitude.is_power_of_two() {
        let shift = u64::from(magnitude.trailing_zeros());
        let sign = if shift == 1 { x } else { term!(g, x.ty; (AShr x {width - 1})) };
        term!(g, x.ty; (AShr (Add x (LShr sign {width - shift})) shift))
    } else {
        let (multiplier, shift) = reciprocal(magnitude, 1 << (width - 1), 0);
        let wide = term!(g, WIDE; (SExt x));
        let floor = if width <= 32 && multiplier >> 32 == 0 {
            term!(g, WIDE; (AShr (Mul wide {multiplier as u64}) shift))
        } else {
            let (multiplier, shift) = reciprocal(magnitude, 1 << (width - 1), 64);
            let high = term!(g, WIDE; (MulHiS wide {multiplier as u64}));
            // A multiplier with its top bit set was read as 2^64 less.
            let high = if multiplier >> 63 == 0 { high } else { term!(g, WIDE; (Add high wide)) };
            term!(g, WIDE; (AShr high {shift - 64}))
        };
        term!(g, x.ty; (Sub (Trunc floor) (AShr x {width - 1})))
    };
    if divisor.is_negative() { term!(g, x.ty; (Sub 0 quotient)) } else { quotient }
}

/// A division that leaves no remainder: the odd part of the divisor has an inverse.
pub(super) fn exact(g: &mut impl Graph, division: Opcode, x: Term, divisor: Int) -> Term {
    let twos = divisor.trailing_zeros();
    let (shift, odd) = if division == SDiv { (AShr, divisor.ashr(twos.bits)) } else { (LShr, divisor >> twos) };
    term!(g, x.ty; (Mul (shift[EXACT] x twos) {odd.inverse()}))
}
