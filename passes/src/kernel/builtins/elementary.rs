//! Exponentials, logarithms and trigonometry for `float`, without a library, so that they run in all lanes at once.
//!
//! Each is computed in `double` to well over 24 bits and rounded once, which keeps it within one unit in the last place.
//! Only plain arithmetic is used, so every target gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_10, LOG2_E, LOG10_2};

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{FloatPredicate as F, IntPredicate, Math, Opcode as O, Type};

use super::unless_cold;

/// Adding this rounds a small `double` to an integer, and leaves that in its low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// The binary digits of 2/π, so few at a time that their product with a `float` is exact.
const TWO_OVER_PI: [u32; 7] = [0xa2f_9836, 0xe4e_4415, 0x29f_c275, 0x7d1_f534, 0xddc_0db6, 0x295_993c, 0x439_041f];
const DIGITS: i32 = 28;
/// Below this, three pieces of 2/π are enough.
const MODEST_ANGLE: f64 = 1e6;

pub fn expand<'s>(name: &str, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let wide = |term: Term<'s>| term.cast(O::FpExt, Type::F64);
    let result = match (name, arguments) {
        ("exp2", &[x]) => exp2(wide(x)),
        ("exp", &[x]) => exp2(wide(x) * LOG2_E),
        ("exp10", &[x]) => exp2(wide(x) * LOG2_10),
        ("log2", &[x]) => log2(wide(x)),
        ("log", &[x]) => log2(wide(x)) * LN_2,
        ("log10", &[x]) => log2(wide(x)) * LOG10_2,
        ("sin", &[x]) => sine(quarter_turns(wide(x)), 0).unless(x.fcmp(F::Oeq, 0.0), wide(x)),
        ("cos", &[x]) => sine(quarter_turns(wide(x)), 1),
        ("tan", &[x]) => {
            let angle = quarter_turns(wide(x));
            (sine(angle, 0) / sine(angle, 1)).unless(x.fcmp(F::Oeq, 0.0), wide(x))
        }
        ("pow", &[x, y]) => return Some(power(x, wide(y))),
        _ => return None,
    };
    Some(result.cast(O::FpTrunc, Type::F32))
}

/// The coefficients come from the constant term up.
fn polynomial<'s>(x: Term<'s>, coefficients: impl DoubleEndedIterator<Item = f64>) -> Term<'s> {
    let terms = coefficients.rev().map(|coefficient| x.like(coefficient));
    terms.reduce(|sum, next| sum * x + next).expect("a coefficient")
}

/// `base` to the power `n`, over `n` factorial.
fn taylor(base: f64, n: u32) -> f64 {
    (1..=n).map(|factor| base / f64::from(factor)).product()
}

fn exp2<'s>(x: Term<'s>) -> Term<'s> {
    // Beyond these a `float` is zero or infinite. A NaN passes.
    let x = x.unless(x.fcmp(F::Ogt, 200.0), 200.0).unless(x.fcmp(F::Olt, -200.0), -200.0);
    let biased = x + (ROUNDER + 1023.0);
    let fraction = x - (biased - (ROUNDER + 1023.0));
    polynomial(fraction, (0..9).map(|n| taylor(LN_2, n))) * (biased.to_int() << 52).bitcast(Type::F64)
}

/// `x` was a `float`, and so is not subnormal.
fn log2<'s>(x: Term<'s>) -> Term<'s> {
    // Splits it into a power of two and a factor between the square roots of a half and of two.
    let one = 1f64.to_bits() as i64;
    let biased = (x.to_int() + (one - FRAC_1_SQRT_2.to_bits() as i64)) >> 52;
    let factor = (x.to_int() - (biased << 52) + one).bitcast(Type::F64);
    let exponent = (biased | ROUNDER.to_bits() as i64).bitcast(Type::F64) - (ROUNDER + 1023.0);
    let ratio = (factor - 1.0) / (factor + 1.0);
    let series = polynomial(ratio * ratio, (0..8).map(|n| 2.0 * LOG2_E / f64::from(2 * n + 1)));
    (exponent + ratio * series)
        .unless(x.fcmp(F::Oeq, f64::INFINITY), x)
        .unless(x.fcmp(F::Oeq, 0.0), f64::NEG_INFINITY)
        .unless(x.fcmp(F::Ult, 0.0), f64::NAN)
}

/// A `float` to the power of a `double`.
pub fn power<'s>(x: Term<'s>, y: Term<'s>) -> Term<'s> {
    let base = x.cast(O::FpExt, Type::F64);
    let magnitude = base.unary(O::FAbs);
    let is_whole = |y: Term<'s>| y.math(Math::Trunc).fcmp(F::Oeq, y);
    let is_one = y.fcmp(F::Oeq, 0.0) | base.fcmp(F::Oeq, 1.0) | magnitude.fcmp(F::Oeq, 1.0) & is_whole(y);
    let size = exp2(log2(magnitude) * y).unless(is_one, 1.0);
    let is_complex = base.fcmp(F::Olt, 0.0) & base.fcmp(F::Ogt, f64::NEG_INFINITY) & !is_whole(y);
    let signed = size.unless(is_whole(y) & !is_whole(y * 0.5), size.binary(O::CopySign, base));
    signed.unless(is_complex, f64::NAN).cast(O::FpTrunc, Type::F32)
}

/// `powr`, from `pow` of the magnitude: it has no answer wherever `exp(y * log(x))` has none.
pub fn restrict_power<'s>(x: Term<'s>, y: Term<'s>, power: Term<'s>) -> Term<'s> {
    let is_extreme = x.fcmp(F::Oeq, 0.0) | x.fcmp(F::Oeq, f64::INFINITY);
    let is_undecided =
        is_extreme & y.fcmp(F::Oeq, 0.0) | x.fcmp(F::Oeq, 1.0) & y.unary(O::FAbs).fcmp(F::Oeq, f64::INFINITY);
    power.unless(x.fcmp(F::Ult, 0.0) | y.fcmp(F::Uno, y) | is_undecided, f64::NAN)
}

/// An angle as a whole number of quarter turns, plus [`ROUNDER`], and a rest of at most half a quarter.
#[derive(Clone, Copy)]
struct Angle<'s> {
    quarters: Term<'s>,
    rest: Term<'s>,
}

fn quarter_turns<'s>(x: Term<'s>) -> Angle<'s> {
    let piece = |index: usize| x * (f64::from(TWO_OVER_PI[index]) * 2f64.powi(-DIGITS * (index as i32 + 1)));
    let quarters = piece(0) + piece(1) + ROUNDER;
    let rest = piece(0) - (quarters - ROUNDER) + piece(1) + piece(2);

    // Whole turns are dropped from each piece, and whole quarters from each sum, so that nothing that matters is rounded.
    let reduce_slowly = || {
        (0..TWO_OVER_PI.len()).fold(Angle { quarters: x.like(ROUNDER), rest: x.like(0.0) }, |angle, index| {
            let sum = angle.rest + (piece(index) - (piece(index) * 0.25).math(Math::RoundEven) * 4.0);
            let whole = sum.math(Math::RoundEven);
            Angle { quarters: angle.quarters + whole, rest: sum - whole }
        })
    };
    let is_large = x.unary(O::FAbs).fcmp(F::Ogt, MODEST_ANGLE);
    let merged = unless_cold(&[quarters, rest], is_large, || {
        let Angle { quarters, rest } = reduce_slowly();
        vec![quarters, rest]
    });
    Angle { quarters: merged[0], rest: merged[1] }
}

/// The sine of an angle and so many more quarter turns.
fn sine<'s>(Angle { quarters, rest }: Angle<'s>, more: i64) -> Term<'s> {
    let series = |first: u32| {
        let sign = |n: u32| if n.is_multiple_of(2) { 1.0 } else { -1.0 };
        polynomial(rest * rest, (0..6).map(move |n| sign(n) * taylor(FRAC_PI_2, 2 * n + first)))
    };
    let quarters = quarters.to_int() + more;
    let value = (rest * series(1)).unless((quarters & 1).icmp(IntPredicate::Eq, 1), series(0));
    (value.to_int() ^ (quarters & 2) << 62).bitcast(Type::F64)
}
