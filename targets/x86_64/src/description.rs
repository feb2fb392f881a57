//! What passes are told of x86-64.

use heddle_plugin::target::VectorOperation;
use heddle_plugin::{Function, Opcode, TargetInfo, Type};

/// The first x86-64 processors.
static BASELINE: TargetInfo = {
    let mut target = TargetInfo::GENERIC;
    (target.general_registers, target.vector_registers) = (15, 16);
    (target.vector_bits, target.vector_cost) = (128, sse2_cost);
    (target.index_scales, target.offset_bits, target.immediate_bits) = (1 | 2 | 4 | 8, 32, 32);
    target
};

pub fn describe(_: &Function<'_>) -> &'static TargetInfo {
    &BASELINE
}

extern "C" fn sse2_cost(operation: &VectorOperation) -> u32 {
    use Opcode as O;
    let VectorOperation { inst, from, lanes, is_last_uniform, is_last_constant, .. } = *operation;
    if !is_lane(inst.ty) || !is_lane(from) {
        return 0;
    }
    let bits = from.bits();
    let by_width = |costs: [u32; 4]| costs[bits.max(8).ilog2() as usize - 3];
    let each = match inst.opcode {
        O::And | O::Or | O::Xor | O::Freeze => 1,
        O::Select => 3,
        O::ZExt | O::SExt if from == Type::I1 => 2,
        _ if from == Type::I1 => 0,
        O::Add | O::Sub | O::Bitcast | O::ZExt | O::FCmp => 1,
        O::FAdd | O::FSub | O::FMul | O::FDiv | O::FNeg | O::FAbs | O::Sqrt => 1,
        O::FMulAdd | O::SExt | O::Trunc => 2,
        O::Mul => by_width([6, 1, 5, 8]),
        O::Shl | O::LShr if is_last_uniform => by_width([2, 1, 1, 1]),
        O::AShr if is_last_uniform => by_width([4, 1, 1, 4]),
        O::FunnelShl | O::FunnelShr if is_last_constant => by_width([5, 3, 3, 3]),
        O::ICmp => by_width([2, 2, 2, 8]),
        O::SMin | O::SMax | O::UMin | O::UMax => by_width([2, 2, 4, 11]),
        O::Abs => by_width([2, 2, 3, 4]),
        O::SAddSat | O::UAddSat | O::SSubSat | O::USubSat if bits <= 16 => 1,
        O::SiToFp | O::UiToFp if inst.ty == Type::F32 && bits <= 32 => by_width([3, 2, 2, 2]),
        O::FpToSi if from == Type::F32 && inst.ty.bits() <= 32 => 2,
        O::SiToFp | O::FpToSi | O::FpExt | O::FpTrunc if ![from, inst.ty].contains(&Type::I64) => 2,
        O::SiToFp | O::FpToSi => return 3 * lanes,
        _ => 0,
    };
    each * BASELINE.registers_for(inst.ty, lanes).max(BASELINE.registers_for(from, lanes))
}

/// Whether a vector of these fills registers evenly, or is a mask.
fn is_lane(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}
