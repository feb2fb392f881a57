//! The `convert_` builtins.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{FloatPredicate, IntPredicate, Math, Opcode as O, Type};

use super::integers::{extension, saturate};

/// `suffix` is what follows `convert_`, such as `uchar4_sat_rte`.
pub fn convert<'s>(suffix: &str, is_signed: bool, from: Term<'s>, to: Type) -> Option<Term<'s>> {
    let (is_to_signed, saturates) = (!suffix.starts_with('u'), suffix.contains("_sat"));
    let rounding = match suffix.rsplit('_').next() {
        Some("rte") => Math::RoundEven,
        Some("rtp") => Math::Ceil,
        Some("rtn") => Math::Floor,
        Some("rtz") => Math::Trunc,
        _ if to.is_float() => Math::RoundEven,
        _ => Math::Trunc,
    };
    let to_int = |saturates, is_signed| {
        [[O::FpToUi, O::FpToSi], [O::FpToUiSat, O::FpToSiSat]][usize::from(saturates)][usize::from(is_signed)]
    };
    Some(match (from.ty.is_int(), to.is_int()) {
        _ if from.ty.is_ptr() || !to.is_int() && !to.is_float() || from.ty.bits().max(to.bits()) > 64 => return None,
        (true, true) if saturates => saturate(from, is_signed, to, is_to_signed),
        (true, true) => from.resize(extension(is_signed), to),
        (false, true) => {
            let whole = if rounding == Math::Trunc { from } else { from.math(rounding) };
            // A value out of range gives some result, where LLVM's conversion gives poison.
            whole.cast(to_int(saturates, is_to_signed), to).unary(O::Freeze)
        }
        (false, false) if to.bits() >= from.ty.bits() => from.cast(O::FpExt, to),
        (false, false) => {
            let nearest = from.cast(O::FpTrunc, to);
            let back = nearest.cast(O::FpExt, from.ty);
            redirect(nearest, rounding, || {
                [FloatPredicate::Olt, FloatPredicate::Ogt].map(|order| back.fcmp(order, from))
            })
        }
        (true, false) => {
            let nearest = from.cast(if is_signed { O::SiToFp } else { O::UiToFp }, to);
            redirect(nearest, rounding, || {
                let back = nearest.cast(to_int(true, is_signed), from.ty);
                let limit = 2f64.powi((from.ty.bits() - u32::from(is_signed)) as i32);
                let orders = [IntPredicate::Ult, IntPredicate::Ugt];
                let [is_below, is_above] =
                    orders.map(|it| back.icmp(if is_signed { it.to_signed() } else { it }, from));
                [is_below, is_above | nearest.fcmp(FloatPredicate::Oge, limit)]
            })
        }
    })
}

/// Moves the nearest float one step if it lies on the wrong side. `sides` tells whether it is below or above the truth.
fn redirect<'s>(nearest: Term<'s>, rounding: Math, sides: impl FnOnce() -> [Term<'s>; 2]) -> Term<'s> {
    if rounding == Math::RoundEven {
        return nearest;
    }
    let ([is_below, is_above], bits) = (sides(), nearest.to_int());
    let is_negative = bits.is_negative();
    let (inward, outward) = (bits - 1, bits + 1);
    let moved = match rounding {
        Math::Ceil => bits.unless(is_below, outward.unless(is_negative, inward)),
        Math::Floor => bits.unless(is_above, inward.unless(is_negative, outward)),
        _ => bits.unless(is_above.unless(is_negative, is_below), inward),
    };
    moved.bitcast(nearest.ty)
}
