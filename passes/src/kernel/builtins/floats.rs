//! The builtins on floats.

use std::f64::consts::PI;

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{FloatPredicate as F, Math, Opcode as O, Type};

use super::{elementary, library};

/// All arguments have one type, which is that of the result.
pub fn expand<'s>(name: &str, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    // The quick variants may be as exact as the others.
    let name = ["native_", "half_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let (ty, one) = (arguments[0].ty, arguments[0].like(1.0));
    let clamp = |x: Term<'s>, low, high| x.binary(O::MaxNum, low).binary(O::MinNum, high);
    Some(match (name, arguments) {
        _ if ty != Type::F32 && ty != Type::F64 => return None,
        _ if ty == Type::F32
            && let Some(result) = elementary::expand(name, arguments) =>
        {
            result
        }
        ("fabs", &[x]) => x.unary(O::FAbs),
        ("sqrt", &[x]) => x.unary(O::Sqrt),
        ("rsqrt", &[x]) => one / x.unary(O::Sqrt),
        ("recip", &[x]) => one / x,
        ("floor" | "ceil" | "trunc", &[x]) => x.math(Math::from_name(name)?),
        ("rint", &[x]) => x.math(Math::RoundEven),
        ("round", &[x]) => {
            let whole = x.math(Math::Trunc);
            whole.unless((x - whole).unary(O::FAbs).fcmp(F::Oge, 0.5), whole + one.binary(O::CopySign, x))
        }
        ("sign", &[x]) => x.unless(x.fcmp(F::One, 0.0), one.binary(O::CopySign, x)).unless(x.fcmp(F::Uno, x), 0.0),
        ("degrees", &[x]) => x * (180.0 / PI),
        ("radians", &[x]) => x * (PI / 180.0),
        ("divide", &[x, y]) => x / y,
        ("fmin" | "min", &[x, y]) => x.binary(O::MinNum, y),
        ("fmax" | "max", &[x, y]) => x.binary(O::MaxNum, y),
        ("minmag" | "maxmag", &[x, y]) => {
            let (tie, order) = if name == "minmag" { (O::MinNum, F::Olt) } else { (O::MaxNum, F::Ogt) };
            let (left, right) = (x.unary(O::FAbs), y.unary(O::FAbs));
            x.binary(tie, y).unless(left.fcmp(order, right), x).unless(right.fcmp(order, left), y)
        }
        ("copysign", &[x, y]) => x.binary(O::CopySign, y),
        ("fdim", &[x, y]) => (x - y).unless(x.fcmp(F::Ole, y), 0.0),
        ("step", &[edge, x]) => one.unless(x.fcmp(F::Olt, edge), 0.0),
        ("powr", &[x, y]) => elementary::restrict_power(x, y, expand("pow", &[x.unary(O::FAbs), y])?),
        ("fma", &[x, y, z]) => x.ternary(O::Fma, y, z),
        ("mad", &[x, y, z]) => x * y + z,
        ("clamp", &[x, low, high]) => clamp(x, low, high),
        ("mix", &[x, y, share]) => x + (y - x) * share,
        ("smoothstep", &[low, high, x]) => {
            let t = clamp((x - low) / (high - low), x.like(0.0), one);
            t * t * (t.like(3.0) - t * 2.0)
        }
        _ => library::call(name, arguments)?,
    })
}

pub fn with_integer<'s>(name: &str, x: Term<'s>, power: Term<'s>) -> Option<Term<'s>> {
    match (name, x.ty) {
        ("pown", Type::F32) => Some(elementary::power(x, power.cast(O::SiToFp, Type::F64))),
        ("pown", Type::F64) => expand("pow", &[x, power.cast(O::SiToFp, Type::F64)]),
        ("ldexp", Type::F32) => {
            // No float is far enough from 1 for a larger power to matter.
            let exponent = power.binary(O::SMax, -300).binary(O::SMin, 300) + 1023;
            let factor = (exponent.unsigned(Type::I64) << 52).bitcast(Type::F64);
            Some((x.cast(O::FpExt, Type::F64) * factor).cast(O::FpTrunc, Type::F32))
        }
        ("ldexp", Type::F64) => library::call(name, &[x, power]),
        _ => None,
    }
}

/// The builtins that give a truth.
pub fn relation<'s>(name: &str, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let predicate = match name {
        "isequal" => Some(F::Oeq),
        "isnotequal" => Some(F::Une),
        "isgreater" => Some(F::Ogt),
        "isgreaterequal" => Some(F::Oge),
        "isless" => Some(F::Olt),
        "islessequal" => Some(F::Ole),
        "islessgreater" => Some(F::One),
        "isordered" => Some(F::Ord),
        "isunordered" => Some(F::Uno),
        _ => None,
    };
    Some(match (name, arguments) {
        (_, &[x, y]) => x.fcmp(predicate?, y),
        ("isnan", &[x]) => x.fcmp(F::Uno, x),
        ("isinf", &[x]) => x.unary(O::FAbs).fcmp(F::Oeq, f64::INFINITY),
        ("isfinite", &[x]) => x.unary(O::FAbs).fcmp(F::Olt, f64::INFINITY),
        ("isnormal", &[x]) => {
            let least = if x.ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
            x.unary(O::FAbs).fcmp(F::Oge, least) & relation("isfinite", &[x])?
        }
        ("signbit", &[x]) => x.to_int().is_negative(),
        _ => return None,
    })
}
