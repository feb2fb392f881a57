//! The operations of the IR that are one instruction on a register. The legaliser leaves these, and the selector takes
//! them.

use heddle_plugin::{Function, Inst, Math, Opcode as O, Type, Value};
use heddle_x86_isa::table::Op;

use super::machine::{Machine, by_precision, by_width, is_wide, packed, row_for};
use crate::encode::op;
use crate::features::{Feature, Features};

/// Whether the selector takes an operation on vector registers.
pub fn selects(features: Features, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    match (inst.opcode, operands) {
        (O::Machine | O::MachineAccess, _) => Machine::of(inst).is_none_or(Machine::is_exact),
        (O::Shuffle, _) => Halves::of(function, inst, operands).is_some(),
        (O::ExtractElement | O::InsertElement, &[vector, .., index]) => {
            let ty = function.ty(vector);
            !is_wide(ty) && function.const_bits(index).is_some_and(|index| index < ty.lanes().into())
        }
        // A fused instruction can take a negation for nothing.
        (O::Fma | O::FMulAdd | O::FNeg, _) => features.has(Feature::Fma),
        _ => instruction_for(features, function, inst, operands).is_some(),
    }
}

/// The instruction for an operation, and its immediate. A shift by an immediate has no second input.
pub fn instruction_for(
    features: Features,
    function: &Function<'_>,
    inst: Inst,
    operands: &[Value],
) -> Option<(Op, Option<u8>)> {
    let (ty, from, mut imm) = (inst.ty, function.ty(operands[0]), None);
    if !ty.is_vector() || ty.bits() != from.bits() || ty.bits() < 8 {
        return None;
    }
    let constant = || uniform_constant(function, operands[1]);
    let op = match inst.opcode {
        O::Add => by_width(ty, packed!(paddb paddw paddd paddq)),
        O::Sub => by_width(ty, packed!(psubb psubw psubd psubq)),
        O::SAddSat => by_width(ty, packed!(paddsb paddsw _ _)),
        O::UAddSat => by_width(ty, packed!(paddusb paddusw _ _)),
        O::SSubSat => by_width(ty, packed!(psubsb psubsw _ _)),
        O::USubSat => by_width(ty, packed!(psubusb psubusw _ _)),
        O::SMin => by_width(ty, packed!(pminsb pminsw pminsd _)),
        O::SMax => by_width(ty, packed!(pmaxsb pmaxsw pmaxsd _)),
        O::UMin => by_width(ty, packed!(pminub pminuw pminud _)),
        O::UMax => by_width(ty, packed!(pmaxub pmaxuw pmaxud _)),
        O::Abs => by_width(ty, packed!(pabsb pabsw pabsd _)),
        O::Mul if constant().is_some_and(|factor| is_cheaper_by_shifts(ty, factor)) => return None,
        O::Mul => by_width(ty, packed!(_ pmullw pmulld _)),
        O::MulHiS => by_width(ty, packed!(_ pmulhw _ _)),
        O::MulHiU => by_width(ty, packed!(_ pmulhuw _ _)),
        O::And => bitwise(features, is_wide(ty), packed!(pand andps)),
        O::Or => bitwise(features, is_wide(ty), packed!(por orps)),
        O::Xor => bitwise(features, is_wide(ty), packed!(pxor xorps)),
        // A sum runs on more ports.
        O::Shl if constant() == Some(1) => return None,
        O::Shl | O::LShr | O::AShr if let Some(count) = constant() => {
            imm = Some(count.min(255) as u8);
            shift_by_immediate(inst.opcode, ty)
        }
        O::Shl => by_width(ty, packed!(_ _ vpsllvd vpsllvq)),
        O::LShr => by_width(ty, packed!(_ _ vpsrlvd vpsrlvq)),
        O::AShr => by_width(ty, packed!(_ _ vpsravd _)),
        O::FAdd => by_precision(ty, packed!(addps addpd)),
        O::FSub => by_precision(ty, packed!(subps subpd)),
        O::FMul => by_precision(ty, packed!(mulps mulpd)),
        O::FDiv => by_precision(ty, packed!(divps divpd)),
        O::Sqrt => by_precision(ty, packed!(sqrtps sqrtpd)),
        O::Math => {
            imm = Some(rounding_control(inst.math())?);
            by_precision(ty, packed!(roundps roundpd))
        }
        O::SiToFp => by_precision(ty, packed!(cvtdq2ps _)),
        O::FpToSi => by_precision(ty, packed!(cvttps2dq _)),
        _ => return None,
    };
    row_for(features, op, is_wide(ty)).map(|_| (op, imm))
}

/// `pmulld` is slow enough to lose to two shifts and a sum.
fn is_cheaper_by_shifts(ty: Type, factor: u64) -> bool {
    factor.is_power_of_two() || ty.bits() == 32 && (factor.count_ones() == 2 || (factor + 1).is_power_of_two())
}

/// Before AVX2 only floats have 256-bit instructions.
pub fn bitwise(features: Features, is_wide: bool, [for_integers, for_floats]: [Op; 2]) -> Op {
    if is_wide && !features.has(Feature::Avx2) { for_floats } else { for_integers }
}

fn shift_by_immediate(opcode: O, ty: Type) -> Op {
    let ops = match opcode {
        O::Shl => [Op::NONE, op!("psllw x/,i8"), op!("pslld x/,i8"), op!("psllq x/,i8")],
        O::LShr => [Op::NONE, op!("psrlw x/,i8"), op!("psrld x/,i8"), op!("psrlq x/,i8")],
        _ => [Op::NONE, op!("psraw x/,i8"), op!("psrad x/,i8"), Op::NONE],
    };
    by_width(ty, ops)
}

/// The shift of all lanes by the low 64 bits of a register.
pub fn shift_by_register(opcode: O, ty: Type) -> Op {
    let ops = match opcode {
        O::Shl => packed!(_ psllw pslld psllq),
        O::LShr => packed!(_ psrlw psrld psrlq),
        _ => packed!(_ psraw psrad _),
    };
    by_width(ty, ops)
}

/// The immediate of `roundps` and its kin.
pub fn rounding_control(math: Math) -> Option<u8> {
    const CURRENT_MODE: u8 = 4;
    const NEVER_INEXACT: u8 = 8;
    Some(match math {
        Math::RoundEven => NEVER_INEXACT,
        Math::Floor => NEVER_INEXACT | 1,
        Math::Ceil => NEVER_INEXACT | 2,
        Math::Trunc => NEVER_INEXACT | 3,
        Math::NearbyInt => NEVER_INEXACT | CURRENT_MODE,
        Math::Rint => CURRENT_MODE,
        _ => return None,
    })
}

/// The shuffles between a 256-bit register and its halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Halves {
    Join,
    Low,
    High,
}

impl Halves {
    pub fn of(function: &Function<'_>, inst: Inst, operands: &[Value]) -> Option<Self> {
        let counts_from = |first| {
            function.opcode(operands[2]) == O::Composite
                && numbers(function, operands[2]).zip(first..).all(|(number, at)| number.is_none_or(|it| it == at))
        };
        match (function.ty(operands[0]).total_bits(), inst.ty.total_bits()) {
            (128, 256) => counts_from(0).then_some(Self::Join),
            (256, 128) if counts_from(0) => Some(Self::Low),
            (256, 128) => counts_from(inst.ty.lanes().into()).then_some(Self::High),
            _ => None,
        }
    }
}

/// The members of a constant vector.
pub fn numbers<'a>(function: &'a Function<'_>, vector: Value) -> impl Iterator<Item = Option<u64>> + 'a {
    (0..function.ty(vector).lanes() as usize).map(move |index| match function.opcode(vector) {
        O::Composite => function.const_bits(function.operand(vector, index)),
        opcode => (opcode == O::Zero).then_some(0),
    })
}

/// The constant in every lane of a vector.
pub fn uniform_constant(function: &Function<'_>, vector: Value) -> Option<u64> {
    match (function.opcode(vector), function.operands(vector)) {
        (O::Zero, _) => Some(0),
        (O::Composite, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => function.const_bits(*first),
        _ => None,
    }
}
