//! Conversions between scalars: of widths, between integers and floats, and between floats.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Attributes, FloatPredicate as F, Inst, IntPredicate as P, Math, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::floats::{Format, is_short};
use crate::integers::negate_if;
use crate::term::Term;
use crate::types::TypeAction;

/// libgcc's machine mode for an integer of 32, 64 or 128 bits.
fn integer_mode(ty: Type) -> &'static str {
    match ty.bits() {
        32 => "si",
        64 => "di",
        _ => "ti",
    }
}

/// The integer type that a conversion goes through if it cannot use `ty` itself, and whether it is signed there. A
/// wider type holds every unsigned value as a signed one.
fn standard_integer(ty: Type, signed: bool) -> Option<(Type, bool)> {
    match ty.bits() {
        ..32 => Some((Type::I32, true)),
        32 if !signed => Some((Type::I64, true)),
        33..=63 => Some((Type::I64, true)),
        65..=127 => Some((Type::I128, signed)),
        _ => None,
    }
}

/// 2<sup>`exponent`</sup> in the type of a float, or infinity if that is too large.
fn power_of_two(like: Term<'_>, exponent: u32) -> Term<'_> {
    like.with_bits(Format::of(like.ty).power_of_two(exponent))
}

impl<'l> Legalizer<'l> {
    pub fn lower_conversion(&'l self, opcode: O, value: Term<'l>, to: Type) -> Term<'l> {
        match opcode {
            O::Trunc | O::ZExt | O::SExt => self.resize(opcode, value, to),
            _ if let Some(own) = self.target.lower_conversion(opcode, value, to) => own,
            O::PtrToInt if to != Type::I64 => value.to_int().unsigned(to),
            O::IntToPtr if value.ty != Type::I64 => value.unsigned(Type::I64).reinterpret(to),
            O::FpExt | O::FpTrunc => self.convert_float(opcode, value, to),
            O::SiToFp | O::UiToFp if is_short(to) => value.cast(opcode, Type::F32).cast(O::FpTrunc, to),
            O::SiToFp | O::UiToFp => self.integer_to_float(value, opcode == O::SiToFp, to),
            _ if is_short(value.ty) => value.cast(O::FpExt, Type::F32).cast(opcode, to),
            O::FpToSi | O::FpToUi => self.float_to_integer(value, opcode == O::FpToSi, to),
            O::FpToSiSat | O::FpToUiSat => saturate(value, opcode == O::FpToSiSat, to),
            _ => self.unsupported(Inst::new(opcode, to), &[value]),
        }
    }

    fn resize(&'l self, opcode: O, value: Term<'l>, to: Type) -> Term<'l> {
        let extension = if opcode == O::SExt { O::SExt } else { O::ZExt };
        match (value.action(), self.types().action(to)) {
            (_, TypeAction::Promote(container)) => {
                let held = value.resize(extension, container);
                self.whole(to, [if opcode == O::ZExt { held } else { held & held.low_ones(to.bits()) }])
            }
            (TypeAction::Promote(container), _) => {
                let (held, spare) = (value.parts()[0], container.bits() - value.bits());
                if opcode == O::SExt { (held << spare).ashr(spare) } else { held }.resize(extension, to)
            }
            (TypeAction::Expand, TypeAction::Legal) => value.parts()[0].unsigned(to),
            (TypeAction::Legal, TypeAction::Legal) => self.unsupported(Inst::new(opcode, to), &[value]),
            _ => {
                let limbs =
                    if self.types().is_register(value.ty) { value.resize(extension, Type::I64) } else { value }.parts();
                let top = limbs[limbs.len() - 1];
                let fill = std::iter::repeat(if opcode == O::SExt { top.sign() } else { top.like(0) });
                self.whole(to, limbs.iter().copied().chain(fill).take(to.bits() as usize / 64))
            }
        }
    }

    fn convert_float(&'l self, opcode: O, value: Term<'l>, to: Type) -> Term<'l> {
        match (value.ty, to) {
            (Type::BF16, Type::F32) => (value.to_int().unsigned(Type::I32) << 16).bitcast(to),
            (Type::BF16 | Type::F16, _) if to != Type::F32 => value.cast(O::FpExt, Type::F32).cast(O::FpExt, to),
            (Type::F16, _) if let Some((widen, ..)) = self.target.half_conversions() => {
                let halves = value.to_int().into_chunk(self.types().chunk_of(Type::I16));
                self.call_library(widen, self.types().chunk_of(to), &[halves]).lane(0)
            }
            (Type::F32, Type::F16) if let Some((_, narrow, mode)) = self.target.half_conversions() => {
                let arguments = [value.into_chunk(self.types().chunk_of(Type::F32)), self.int(Type::I32, mode)];
                self.call_library(narrow, self.types().chunk_of(Type::I16), &arguments).lane(0).bitcast(to)
            }
            (_, Type::BF16) => round_to_bfloat(value),
            (from, _) => {
                let verb = if opcode == O::FpExt { "extend" } else { "trunc" };
                self.call_library(&format!("__{verb}{}{}2", Format::of(from).mode, Format::of(to).mode), to, &[value])
            }
        }
    }

    fn integer_to_float(&'l self, value: Term<'l>, signed: bool, to: Type) -> Term<'l> {
        if let Some((through, as_signed)) = standard_integer(value.ty, signed) {
            let extended = if signed { value.signed(through) } else { value.unsigned(through) };
            return extended.cast(if as_signed { O::SiToFp } else { O::UiToFp }, to);
        }
        match (value.ty, to) {
            _ if value.bits() > 128 => wide_to_float(value, signed, to),
            (Type::I64, Type::F80) if !signed => {
                let exact = value.cast(O::SiToFp, to);
                exact.binary(O::FAdd, value.is_negative().select(power_of_two(exact, 64), exact.with_bits(0)))
            }
            (Type::I64, Type::F32 | Type::F64) if !signed => {
                // Half of a large value is in the signed range. Keeping its lowest bit keeps the rounding.
                let is_large = value.is_negative();
                let float = is_large.select(value >> 1 | value & 1, value).cast(O::SiToFp, to);
                is_large.select(float.binary(O::FAdd, float), float)
            }
            (from, _) => {
                let sign = if signed { "" } else { "un" };
                self.call_library(&format!("__float{sign}{}{}", integer_mode(from), Format::of(to).mode), to, &[value])
            }
        }
    }

    fn float_to_integer(&'l self, value: Term<'l>, signed: bool, to: Type) -> Term<'l> {
        if let Some((through, as_signed)) = standard_integer(to, signed) {
            return value.cast(if as_signed { O::FpToSi } else { O::FpToUi }, through).unsigned(to);
        }
        if to.bits() > 128 {
            return float_to_wide(value, to);
        }
        if to == Type::I64 && !signed && value.ty != Type::F128 {
            let limit = power_of_two(value, 63);
            if self.function().signature().attributes().contains(Attributes::STRICT_FP) {
                // One conversion, since that of the other case would raise an exception.
                let is_large = value.fcmp(F::Oge, limit);
                let reduced = value.binary(O::FSub, is_large.select(limit, value.with_bits(0)));
                return reduced.cast(O::FpToSi, to) ^ is_large.unsigned(to) << 63;
            }
            let (small, excess) = (value.cast(O::FpToSi, to), value.binary(O::FSub, limit).cast(O::FpToSi, to));
            return value.fcmp(F::Olt, limit).select(small, excess ^ excess.signed_min());
        }
        let sign = if signed { "" } else { "uns" };
        self.call_library(&format!("__fix{sign}{}{}", Format::of(value.ty).mode, integer_mode(to)), to, &[value])
    }
}

fn saturate(value: Term<'_>, signed: bool, to: Type) -> Term<'_> {
    let limit = power_of_two(value, to.bits() - u32::from(signed));
    let too_large = value.fcmp(F::Oge, limit);
    if !signed {
        let converted = value.cast(O::FpToUi, to);
        return too_large.select(converted.like(-1), value.fcmp(F::Ogt, value.like(0)).select(converted, 0));
    }
    let converted = value.cast(O::FpToSi, to);
    let least = value.with_bits(Format::of(value.ty).power_of_two(to.bits() - 1) | 1 << (value.bits() - 1));
    let bounded = value.fcmp(F::Ogt, least).select(converted, converted.signed_min());
    too_large.select(converted.signed_max(), value.fcmp(F::Ord, value).select(bounded, 0))
}

fn round_to_bfloat(value: Term<'_>) -> Term<'_> {
    let float = value.cast(O::FpTrunc, Type::F32);
    let mut bits = float.to_int();
    if value.ty != Type::F32 {
        // Rounding to odd first, toward zero and with a sticky bit, leaves the decision to the second rounding.
        let (rounded, exact) = (float.cast(O::FpExt, value.ty).unary(O::FAbs), value.unary(O::FAbs));
        bits = (bits - rounded.fcmp(F::Ogt, exact).unsigned(bits.ty)) | rounded.fcmp(F::One, exact).unsigned(bits.ty);
    }
    let (nearest_even, quiet_nan) = (bits + 0x7fff + (bits >> 16 & 1), bits | bits.bit(22));
    (float.fcmp(F::Uno, float).select(quiet_nan, nearest_even) >> 16).unsigned(Type::I16).bitcast(Type::BF16)
}

/// Converts the top 128 bits, with the rest as a sticky bit, and scales the result.
fn wide_to_float(value: Term<'_>, signed: bool, to: Type) -> Term<'_> {
    let magnitude = if signed { value.unary(O::Abs) } else { value };
    let leading = magnitude.unary(O::Ctlz).unsigned(Type::I32);
    let dropped = leading.like(value.bits() - 128).binary(O::USubSat, leading);
    let top = magnitude >> dropped.unsigned(value.ty);
    let sticky = (top << dropped.unsigned(value.ty)).icmp(P::Ne, magnitude);
    let float = (top.unsigned(Type::I128) | sticky.unsigned(Type::I128)).cast(O::UiToFp, to);
    let scaled = value.legalizer.emit(Inst::new(O::Math, to).with_imm(Math::Ldexp.to_raw().into()), &[float, dropped]);
    if signed { value.is_negative().select(scaled.unary(O::FNeg), scaled) } else { scaled }
}

/// Shifts the significand into place. Every float is exactly an `fp128`, so that is the one format to decode.
fn float_to_wide(value: Term<'_>, to: Type) -> Term<'_> {
    let Format { significand, bias, .. } = Format::of(Type::F128);
    let bits = value.cast(O::FpExt, Type::F128).to_int();
    let digits = bits & bits.low_ones(significand) | bits.bit(significand);
    let scale = ((bits & bits.signed_max()) >> significand).unsigned(Type::I32) - (bias + significand);
    let fraction_bits = (-scale).binary(O::SMax, 0).binary(O::SMin, 127);
    let magnitude = (digits >> fraction_bits.unsigned(bits.ty)).unsigned(to) << scale.binary(O::SMax, 0).unsigned(to);
    negate_if(magnitude, bits.sign().signed(to))
}
