//! What passes are told of x86-64.

use heddle_plugin::target::VectorOperation;
use heddle_plugin::{Function, Opcode, TargetInfo, Type};

use crate::features::{Feature, Features};
use crate::select::forms::rounding_control;

static WITHOUT_VECTORS: TargetInfo = with_vectors(0, sse2_cost);
/// The first x86-64 processors.
static BASELINE: TargetInfo = with_vectors(128, sse2_cost);
static SSE4: TargetInfo = with_vectors(128, sse4_cost);
static AVX2: TargetInfo = with_vectors(256, avx2_cost);

const fn with_vectors(bits: u32, cost: extern "C" fn(&VectorOperation) -> u32) -> TargetInfo {
    let mut target = TargetInfo::GENERIC;
    (target.general_registers, target.vector_registers) = (15, 16);
    (target.vector_bits, target.vector_cost) = (bits, cost);
    (target.index_scales, target.offset_bits, target.immediate_bits) = (1 | 2 | 4 | 8, 32, 32);
    target
}

pub fn describe(function: &Function<'_>) -> &'static TargetInfo {
    match Features::of(function) {
        features if !features.allows_implicit_vectors() => &WITHOUT_VECTORS,
        features if features.has(Feature::Avx2) => &AVX2,
        features if features.has(Feature::Sse42) => &SSE4,
        _ => &BASELINE,
    }
}

/// The most 128-bit registers that an operand or the result takes.
fn registers(operation: &VectorOperation) -> u32 {
    let of = |ty| BASELINE.registers_for(ty, operation.lanes);
    of(operation.inst.ty).max(of(operation.from))
}

extern "C" fn avx2_cost(operation: &VectorOperation) -> u32 {
    use Opcode as O;
    let (opcode, bits) = (operation.inst.opcode, operation.from.bits());
    let by_halves = match (opcode, sse4_cost(operation)) {
        (O::Shl | O::LShr, 0) if matches!(operation.from, Type::I32 | Type::I64) => registers(operation),
        (O::AShr, 0) if operation.from == Type::I32 => registers(operation),
        (_, cost) => cost,
    };
    // Some operations on a 256-bit register still go by halves.
    let is_whole = match opcode {
        O::Trunc => false,
        O::SiToFp | O::FpToSi => ![operation.from, operation.inst.ty].contains(&Type::I64),
        O::Mul => bits > 8,
        _ => true,
    };
    if is_whole && registers(operation) >= 2 { by_halves.div_ceil(2) } else { by_halves }
}

extern "C" fn sse4_cost(operation: &VectorOperation) -> u32 {
    use Opcode as O;
    let (inst, from) = (operation.inst, operation.from);
    let each = match inst.opcode {
        _ if !is_lane(from) || from == Type::I1 => return sse2_cost(operation),
        O::Mul if from == Type::I32 => 2,
        O::ICmp => 2,
        O::SMin | O::SMax | O::UMin | O::UMax | O::Abs if from.bits() <= 32 => 1,
        O::SMin | O::SMax | O::UMin | O::UMax => 5,
        O::Math if rounding_control(inst.math()).is_some() => 1,
        _ => return sse2_cost(operation),
    };
    each * registers(operation)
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
    each * registers(operation)
}

/// Whether a vector of these fills registers evenly, or is a mask.
fn is_lane(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}
