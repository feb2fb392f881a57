//! Finds the row of the instruction table that does an operation, by its mnemonic and the types of its operands.

use heddle_plugin::{Function, Inst, Opcode as O, Type, Value};
use heddle_x86_isa::Class;
use heddle_x86_isa::table::{Operand, Row, rows_of};
use smallvec::{SmallVec, smallvec};

use crate::features::{Feature, Features};
use crate::vector::machine::is_wide;
use crate::vector::operations::rounding_control;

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

/// The form of a scalar operation that the baseline lacks, or takes longer over.
pub fn form_of(features: Features, function: &Function<'_>, inst: Inst, operands: &[Value]) -> Option<Form> {
    let (ty, first) = (inst.ty, *operands.first()?);
    let (mut inputs, mut imm) = (None, None);
    let by_floats = |names: [&'static str; 2]| Some(names[[Type::F32, Type::F64].iter().position(|&it| it == ty)?]);
    let mnemonic = match inst.opcode {
        O::Math => {
            imm = Some(rounding_control(inst.math())?);
            inputs = Some(smallvec![first, first]);
            by_floats(["vroundss", "vroundsd"])?
        }
        O::Fma | O::FMulAdd => {
            let [(left, is_left_negated), (right, is_right_negated), (addend, is_subtracted)] =
                [0, 1, 2].map(|index| without_negation(function, operands[index]));
            inputs = Some(smallvec![addend, left, right]);
            by_floats(match (is_left_negated != is_right_negated, is_subtracted) {
                (false, false) => ["vfmadd231ss", "vfmadd231sd"],
                (false, true) => ["vfmsub231ss", "vfmsub231sd"],
                (true, false) => ["vfnmadd231ss", "vfnmadd231sd"],
                (true, true) => ["vfnmsub231ss", "vfnmsub231sd"],
            })?
        }
        O::Ctpop if matches!(ty, Type::I32 | Type::I64) => "popcnt",
        _ => return None,
    };
    let inputs = inputs.unwrap_or_else(|| SmallVec::from_slice(operands));
    let types: SmallVec<[Type; 3]> = inputs.iter().map(|&input| function.ty(input)).collect();
    Some(Form { row: find(features, mnemonic, ty, &types, imm.is_some())?, inputs, imm })
}

fn without_negation(function: &Function<'_>, value: Value) -> (Value, bool) {
    let is_negated = function.opcode(value) == O::FNeg && function.use_count(value) == 1;
    (if is_negated { function.operand(value, 0) } else { value }, is_negated)
}
