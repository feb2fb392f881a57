//! Finds the row of the instruction table that does an operation, by its mnemonic and the types of its operands.

use heddle_plugin::{Function, Inst, Math, Opcode as O, Type, Value};
use heddle_x86_isa::Class;
use heddle_x86_isa::table::{Operand, Row, rows_of};
use smallvec::{SmallVec, smallvec};

use super::known::uniform_amount;
use crate::features::{Feature, Features};

/// Whether a vector fills a 256-bit register.
#[inline]
pub fn is_wide(ty: Type) -> bool {
    ty.is_vector() && ty.total_bits() == 256
}

/// The operands of a row that are registers or memory.
pub fn places(row: &Row) -> &[Operand] {
    match row.operands() {
        [places @ .., Operand::Immediate(_)] | places => places,
    }
}

fn class_of(ty: Type) -> Option<Class> {
    match ty {
        Type::F32 | Type::F64 => Some(Class::Xmm),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => Some(Class::general(ty.size() as u8)),
        _ if !ty.is_vector() || ty.bits() < 8 => None,
        _ if is_wide(ty) => Some(Class::Ymm),
        _ => (ty.total_bits() == 128).then_some(Class::Xmm),
    }
}

fn fits((&operand, &ty): (&Operand, &Type)) -> bool {
    match operand {
        Operand::Register(class, _) | Operand::Either(class, _) | Operand::Gather(class) => class_of(ty) == Some(class),
        Operand::Fixed(register) => class_of(ty) == Some(register.class),
        Operand::Memory(_) => ty.is_ptr(),
        _ => false,
    }
}

/// The first row that the function may use. A vector instruction goes by the name of its VEX form, and takes its SSE
/// form without AVX. The first place of the row holds the result, unless that is `VOID`; it holds the first input too
/// if there would be too few places otherwise.
pub fn find(features: Features, mnemonic: &str, result: Type, inputs: &[Type], has_imm: bool) -> Option<&'static Row> {
    let mnemonic = mnemonic.strip_prefix('v').filter(|_| !features.has(Feature::Avx)).unwrap_or(mnemonic);
    rows_of(mnemonic).iter().find(|row| {
        let places = places(row);
        features.has(row.feature)
            && has_imm == (places.len() != row.operands().len())
            && (places.len() == inputs.len() || !result.is_void() && places.len() == inputs.len() + 1)
            && (result.is_void() || places.first().is_some_and(|first| fits((first, &result))))
            && places.iter().rev().zip(inputs.iter().rev()).all(fits)
    })
}

/// One instruction that does all of an operation.
pub struct Form {
    pub row: &'static Row,
    pub inputs: SmallVec<[Value; 3]>,
    pub imm: Option<u8>,
}

/// The form of an operation that the baseline lacks, or takes longer over.
pub fn form_of(features: Features, function: &Function<'_>, inst: Inst, operands: &[Value]) -> Option<Form> {
    let (ty, first) = (inst.ty, *operands.first()?);
    let (mut inputs, mut imm) = (None, None);
    let by_lanes = |names: [&'static str; 4]| names.get(ty.bits().ilog2().checked_sub(3)? as usize).copied();
    // For `float` and `double`, then for their vectors.
    let by_floats = |names: [&'static str; 4]| {
        let precision = [Type::F32, Type::F64].iter().position(|&lane| lane == ty.lane())?;
        Some(names[2 * usize::from(ty.is_vector()) + precision])
    };
    let mnemonic = match inst.opcode {
        O::Math => {
            imm = Some(rounding_control(inst.math())?);
            inputs = ty.is_scalar().then(|| smallvec![first, first]);
            by_floats(["vroundss", "vroundsd", "vroundps", "vroundpd"])?
        }
        O::Fma | O::FMulAdd => {
            let [(left, is_left_negated), (right, is_right_negated), (addend, is_subtracted)] =
                [0, 1, 2].map(|index| without_negation(function, operands[index]));
            inputs = Some(smallvec![addend, left, right]);
            by_floats(match (is_left_negated != is_right_negated, is_subtracted) {
                (false, false) => ["vfmadd231ss", "vfmadd231sd", "vfmadd231ps", "vfmadd231pd"],
                (false, true) => ["vfmsub231ss", "vfmsub231sd", "vfmsub231ps", "vfmsub231pd"],
                (true, false) => ["vfnmadd231ss", "vfnmadd231sd", "vfnmadd231ps", "vfnmadd231pd"],
                (true, true) => ["vfnmsub231ss", "vfnmsub231sd", "vfnmsub231ps", "vfnmsub231pd"],
            })?
        }
        opcode if !ty.is_vector() => match opcode {
            _ if ty != Type::I32 && ty != Type::I64 => return None,
            O::Ctpop => "popcnt",
            O::Ctlz => "lzcnt",
            O::Cttz => "tzcnt",
            O::Shl | O::LShr | O::AShr if function.is_constant(operands[1]) => return None,
            O::Shl => "shlx",
            O::LShr => "shrx",
            O::AShr => "sarx",
            O::And if features.has(Feature::Bmi) => {
                let (mnemonic, found) =
                    bit_trick(function, first, operands[1]).or_else(|| bit_trick(function, operands[1], first))?;
                inputs = Some(found);
                mnemonic
            }
            _ => return None,
        },
        O::Abs => by_lanes(["vpabsb", "vpabsw", "vpabsd", ""])?,
        O::SMin => by_lanes(["vpminsb", "", "vpminsd", ""])?,
        O::SMax => by_lanes(["vpmaxsb", "", "vpmaxsd", ""])?,
        O::UMin => by_lanes(["", "vpminuw", "vpminud", ""])?,
        O::UMax => by_lanes(["", "vpmaxuw", "vpmaxud", ""])?,
        O::Shl | O::LShr | O::AShr if uniform_amount(function, operands[1]) => return None,
        O::Shl => by_lanes(["", "", "vpsllvd", "vpsllvq"])?,
        O::LShr => by_lanes(["", "", "vpsrlvd", "vpsrlvq"])?,
        O::AShr => by_lanes(["", "", "vpsravd", ""])?,
        // Before AVX2 only floats have 256-bit instructions.
        O::And | O::Or | O::Xor if features.has(Feature::Avx2) || !is_wide(ty) => return None,
        O::And => "vandps",
        O::Or => "vorps",
        O::Xor => "vxorps",
        // The conversions between a 128-bit register and a 256-bit one.
        opcode => match (opcode, function.ty(first).lane(), ty.lane()) {
            (O::ZExt, Type::I8, Type::I16) => "vpmovzxbw",
            (O::ZExt, Type::I16, Type::I32) => "vpmovzxwd",
            (O::ZExt, Type::I32, Type::I64) => "vpmovzxdq",
            (O::SExt, Type::I8, Type::I16) => "vpmovsxbw",
            (O::SExt, Type::I16, Type::I32) => "vpmovsxwd",
            (O::SExt, Type::I32, Type::I64) => "vpmovsxdq",
            (O::FpExt, Type::F32, Type::F64) => "vcvtps2pd",
            (O::FpTrunc, Type::F64, Type::F32) => "vcvtpd2ps",
            (O::SiToFp, Type::I32, Type::F64) => "vcvtdq2pd",
            (O::FpToSi, Type::F64, Type::I32) => "vcvttpd2dq",
            _ => return None,
        },
    };
    let inputs = inputs.unwrap_or_else(|| SmallVec::from_slice(operands));
    let types: SmallVec<[Type; 3]> = inputs.iter().map(|&input| function.ty(input)).collect();
    Some(Form { row: find(features, mnemonic, ty, &types, imm.is_some())?, inputs, imm })
}

/// The immediate of `roundss` and its kin.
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

fn without_negation(function: &Function<'_>, value: Value) -> (Value, bool) {
    let is_negated =
        function.opcode(value) == O::FNeg && function.use_count(value) == 1 && function.ty(value).is_scalar();
    (if is_negated { function.operand(value, 0) } else { value }, is_negated)
}

/// The instruction of BMI1 for `derived & other`, and its inputs.
fn bit_trick(function: &Function<'_>, derived: Value, other: Value) -> Option<(&'static str, SmallVec<[Value; 3]>)> {
    let &[left, right] = function.operands(derived) else { return None };
    if function.use_count(derived) != 1 || function.is_constant(other) {
        return None;
    }
    let is_all_ones = function.const_bits(right) == Some(function.ty(derived).mask());
    match function.opcode(derived) {
        O::Xor if is_all_ones => Some(("andn", smallvec![left, other])),
        O::Add if is_all_ones && left == other => Some(("blsr", smallvec![other])),
        O::Sub if function.const_bits(left) == Some(0) && right == other => Some(("blsi", smallvec![other])),
        _ => None,
    }
}
