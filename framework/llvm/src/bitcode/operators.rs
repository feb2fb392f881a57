//! The numbers that instructions and constant expressions have in common.

use heddle_plugin::{Flags, FloatPredicate, IntPredicate, Opcode, Type};

use super::unknown;
use crate::error::Result;

#[inline]
pub fn cast(number: u64) -> Result<Opcode> {
    use Opcode as O;
    #[rustfmt::skip]
    const CASTS: [Opcode; 14] = [
        O::Trunc, O::ZExt, O::SExt, O::FpToUi, O::FpToSi, O::UiToFp, O::SiToFp, O::FpTrunc, O::FpExt, O::PtrToInt,
        O::IntToPtr, O::Bitcast, O::AddrSpaceCast, O::PtrToInt,
    ];
    CASTS.get(number as usize).copied().ok_or_else(|| unknown("cast", number))
}

/// One number serves for integers and for floats.
#[inline]
pub fn binary(number: u64, ty: Type) -> Result<Opcode> {
    use Opcode as O;
    const INTEGER: [Opcode; 13] =
        [O::Add, O::Sub, O::Mul, O::UDiv, O::SDiv, O::URem, O::SRem, O::Shl, O::LShr, O::AShr, O::And, O::Or, O::Xor];
    const FLOAT: [Opcode; 7] = [O::FAdd, O::FSub, O::FMul, O::UDiv, O::FDiv, O::URem, O::FRem];
    let table: &[Opcode] = if ty.lane().is_float() { &FLOAT } else { &INTEGER };
    table.get(number as usize).copied().ok_or_else(|| unknown("operation", number))
}

/// The opcode and the immediate for a predicate.
#[inline]
pub fn comparison(number: u64) -> Result<(Opcode, u8)> {
    use IntPredicate as P;
    const INTEGER: [IntPredicate; 10] = [P::Eq, P::Ne, P::Ugt, P::Uge, P::Ult, P::Ule, P::Sgt, P::Sge, P::Slt, P::Sle];
    match number {
        0..16 => Ok((Opcode::FCmp, FloatPredicate::from_raw(number as u8).to_raw())),
        32..42 => Ok((Opcode::ICmp, INTEGER[number as usize - 32].to_raw())),
        _ => Err(unknown("predicate", number)),
    }
}

/// What the bits of an operation's optional flags mean.
#[inline]
pub fn flags(opcode: Opcode, bits: u64) -> Flags {
    use {Flags as F, Opcode as O};
    if bits == 0 {
        return F::NONE;
    }
    let meanings: &[Flags] = match opcode {
        O::Add | O::Sub | O::Mul | O::Shl | O::Trunc => &[F::NUW, F::NSW],
        O::UDiv | O::SDiv | O::LShr | O::AShr => &[F::EXACT],
        O::Or => &[F::DISJOINT],
        O::ZExt | O::UiToFp => &[F::NON_NEGATIVE],
        O::PtrAdd => &[F::IN_BOUNDS, F::NONE, F::NUW],
        O::ICmp => &[],
        _ => &[
            F::FAST_MATH,
            F::NO_NANS,
            F::NO_INFINITIES,
            F::NO_SIGNED_ZEROS,
            F::RECIPROCAL,
            F::CONTRACT,
            F::APPROXIMATE,
            F::REASSOCIATE,
        ],
    };
    (0..).zip(meanings).filter(|&(bit, _)| bits >> bit & 1 != 0).fold(F::NONE, |all, (_, &flag)| all | flag)
}
