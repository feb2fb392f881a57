//! Floating-point arithmetic in every format, rounded to nearest.
//!
//! It is done in software, so the result does not depend on the host. Only functions that are correctly rounded are
//! folded: `sin` and its kin are left to the program's own library. Nor is anything folded that depends on a
//! floating-point environment which the function says may not be the default.

use std::cmp::Ordering;

use crate::{Attributes, Function, Inst, Math, Opcode, Type, TypeKind, Value};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::int::{Int, is_signed};

/// Evaluates `$body` with `$format` naming the software float of a type.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format, $body, Half Half, BFloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($ty:expr, $format:ident, $body:expr, $($kind:ident $software:ident),*) => {
        match $ty.kind() {
            $(TypeKind::$kind => {
                type $format = $software;
                $body
            })*
            _ => None,
        }
    };
}

/// A lane-wise operation on constant numbers, one of which, or whose result, is a float.
pub(super) fn fold(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let bits = |&operand| match function.const_words(operand)?[..] {
        [low] => Some(u128::from(low)),
        [low, high] => Some(u128::from(low) | u128::from(high) << 64),
        _ => None,
    };
    let numbers: Vec<u128> = operands.iter().map(bits).collect::<Option<_>>()?;
    let result = evaluate(inst, function.ty(operands[0]), &numbers)?;
    if !matches!(inst.opcode, Opcode::FNeg | Opcode::FAbs | Opcode::CopySign | Opcode::IsFpClass) {
        let has_denormal = is_denormal(inst.ty, result)
            || operands.iter().zip(&numbers).any(|(&operand, &bits)| is_denormal(function.ty(operand), bits));
        let is_strict = function.signature().attributes().contains(Attributes::STRICT_FP);
        if is_strict || has_denormal && may_flush_denormals(function) {
            return None;
        }
    }
    Some(function.words(inst.ty, &[result as u64, (result >> 64) as u64]))
}

fn is_denormal(ty: Type, bits: u128) -> bool {
    with_format!(ty, F => Some(F::from_bits(bits).is_denormal())) == Some(true)
}

fn may_flush_denormals(function: &Function) -> bool {
    function.signature().named_attributes().any(|(key, value)| match value {
        Some(modes) => key.starts_with("denormal-fp-math") && modes.split(',').any(|mode| mode != "ieee"),
        None => key.starts_with("denormal_fpenv"),
    })
}

/// The bits of the result, perhaps with others above them, given those of operands whose first has type `from`.
pub fn evaluate(inst: Inst, from: Type, operands: &[u128]) -> Option<u128> {
    match inst.opcode {
        _ if inst.ty.bits() > 128 => None,
        Opcode::FpExt | Opcode::FpTrunc => convert(operands[0], from, inst.ty).map(|(bits, _)| bits),
        Opcode::UiToFp => with_format!(inst.ty, F => Some(F::from_u128(operands[0]).value.to_bits())),
        Opcode::SiToFp => {
            let unused = 128 - from.bits();
            with_format!(inst.ty, F => Some(F::from_i128((operands[0] << unused) as i128 >> unused).value.to_bits()))
        }
        _ => with_format!(from, F => arithmetic::<F>(inst, operands)),
    }
}

/// A float in another format, and whether it is the very same number there.
fn convert(bits: u128, from: Type, to: Type) -> Option<(u128, bool)> {
    // Every format is a subset of the widest, so going through that rounds only once.
    let widest: Quad = with_format!(from, F => Some(F::from_bits(bits).convert(&mut false).value))?;
    with_format!(to, F => {
        let mut lost = false;
        let converted: F = widest.convert(&mut lost).value;
        Some((converted.to_bits(), !lost && !widest.is_nan()))
    })
}

fn arithmetic<F: Float>(inst: Inst, operands: &[u128]) -> Option<u128> {
    use Opcode as O;
    let operand = |index: usize| F::from_bits(operands[index.min(operands.len() - 1)]);
    let (a, b) = (operand(0), operand(1));
    let sign = 1 << (F::BITS - 1);
    let result = match inst.opcode {
        O::FAdd => (a + b).value,
        O::FSub => (a - b).value,
        O::FMul => (a * b).value,
        O::FDiv => (a / b).value,
        O::FRem => a.c_fmod(b).value,
        O::Fma => a.mul_add(b, operand(2)).value,
        O::FMulAdd => ((a * b).value + operand(2)).value,
        O::MinNum | O::MaxNum if a.is_nan() => b,
        O::MinNum | O::MaxNum if b.is_nan() => a,
        O::MinNum | O::Minimum => a.minimum(b),
        O::MaxNum | O::Maximum => a.maximum(b),
        O::FNeg => return Some(operands[0] ^ sign),
        O::FAbs => return Some(operands[0] & !sign),
        O::CopySign => return Some(operands[0] & !sign | operands[1] & sign),
        O::Sqrt => return square_root(inst.ty, operands[0]).filter(|_| !a.is_negative() && !a.is_nan()),
        O::FCmp => return Some(inst.float_predicate().holds_for(a.partial_cmp(&b)).into()),
        O::IsFpClass => return Some((inst.imm >> class(a) & 1).into()),
        O::FpToSi | O::FpToUi | O::FpToSiSat | O::FpToUiSat => return to_integer(inst, a),
        O::Math => a.round_to_integral(rounding(inst.math())?).value,
        _ => return None,
    };
    Some(result.to_bits())
}

/// IEEE 754 fixes the result for a non-negative number, so the host's will do.
fn square_root(ty: Type, bits: u128) -> Option<u128> {
    match ty {
        Type::F32 => Some(f32::from_bits(bits as u32).sqrt().to_bits().into()),
        Type::F64 => Some(f64::from_bits(bits as u64).sqrt().to_bits().into()),
        _ => None,
    }
}

fn to_integer<F: Float>(inst: Inst, number: F) -> Option<u128> {
    let width = inst.ty.bits() as usize;
    // The library needs a bit beside the sign.
    if is_signed(inst) && width == 1 {
        return None;
    }
    let result = if is_signed(inst) { number.to_i128(width).map(|it| it as u128) } else { number.to_u128(width) };
    let saturates = matches!(inst.opcode, Opcode::FpToSiSat | Opcode::FpToUiSat);
    (saturates || !result.status.contains(Status::INVALID_OP)).then_some(result.value)
}

fn rounding(function: Math) -> Option<Round> {
    match function {
        Math::Floor => Some(Round::TowardNegative),
        Math::Ceil => Some(Round::TowardPositive),
        Math::Trunc => Some(Round::TowardZero),
        Math::Round => Some(Round::NearestTiesToAway),
        Math::RoundEven | Math::Rint | Math::NearbyInt => Some(Round::NearestTiesToEven),
        _ => None,
    }
}

/// The number's bit in the mask of `llvm.is.fpclass`: the two NaNs, then the others from the lowest to the highest.
fn class<F: Float>(number: F) -> u32 {
    let magnitude = match number.abs().partial_cmp(&F::smallest_normalized()) {
        None => return u32::from(!number.is_signaling()),
        _ if number.is_zero() => 0,
        _ if number.is_infinite() => 3,
        Some(Ordering::Less) => 1,
        Some(_) => 2,
    };
    if number.is_negative() { 5 - magnitude } else { 6 + magnitude }
}

/// Whether a `float` or `double` constant is this number, with this sign.
pub fn is(constant: Int, number: f64) -> bool {
    constant == if constant.ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
}

/// The same number in another format of at most 64 bits, if it has one.
pub fn exactly(constant: Int, ty: Type) -> Option<Int> {
    let (bits, is_exact) = convert(constant.bits.into(), constant.ty, ty)?;
    is_exact.then(|| Int::new(ty, bits as u64))
}

/// One over a constant, if multiplying by that is the same as dividing.
pub fn exact_inverse(constant: Int) -> Option<Int> {
    let inverse =
        with_format!(constant.ty, F => F::from_bits(constant.bits.into()).get_exact_inverse().map(F::to_bits));
    inverse.map(|bits| constant.with(bits as u64))
}
