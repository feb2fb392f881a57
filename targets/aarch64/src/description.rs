//! What passes are told of AArch64. A cost is about the number of instructions that the back end takes.

use heddle_plugin::target::{PatternKind, VectorOperation, VectorPattern};
use heddle_plugin::{FloatPredicate, Function, Inst, Opcode as O, TargetInfo, Type};

use crate::features::Features;
use crate::vector::operations::row_of;

static WITHOUT_VECTORS: TargetInfo = with_vectors(0);
static WITH_NEON: TargetInfo = with_vectors(128);

const fn with_vectors(bits: u32) -> TargetInfo {
    extern "C" fn operation(operation: &VectorOperation) -> u32 {
        cost_of_operation(operation).unwrap_or(0)
    }
    extern "C" fn pattern(pattern: VectorPattern, lane: Type, lanes: u32) -> u32 {
        cost_of_pattern(pattern, lane, lanes).unwrap_or(0)
    }
    let mut target = TargetInfo::GENERIC;
    (target.general_registers, target.vector_registers, target.vector_bits) = (28, 32, bits);
    (target.vector_cost, target.pattern_cost) = (operation, pattern);
    // An index is scaled by the size of the access or not at all, and then the address has no offset.
    (target.index_scales, target.offset_bits, target.immediate_bits) = (1 | 2 | 4 | 8, 13, 13);
    (target.loop_instructions, target.has_c_library) = (16, 1);
    target
}

pub fn describe(function: &Function<'_>) -> &'static TargetInfo {
    if Features::of(function).allows_implicit_vectors { &WITH_NEON } else { &WITHOUT_VECTORS }
}

/// Whether a vector of these fills registers evenly, or is a mask.
fn is_lane(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

fn registers(bits: u32, lanes: u32) -> u32 {
    (bits * lanes).div_ceil(128)
}

fn cost_of_operation(operation: &VectorOperation) -> Option<u32> {
    let VectorOperation { inst, from, lanes, is_last_uniform, is_last_constant, .. } = *operation;
    let (count, is_fixed) = (registers(from.bits(), lanes), is_last_uniform && is_last_constant);
    let each = match inst.opcode {
        _ if !is_lane(inst.ty) || !is_lane(from) => return None,
        opcode if opcode.is_cast() => return cost_of_conversion(opcode, from, inst.ty, lanes),
        O::Reduce => {
            let step = VectorOperation::new(Inst { opcode: inst.reduction(), ..inst }, from, 2);
            let is_across = matches!(inst.reduction(), O::Add | O::SMin | O::SMax | O::UMin | O::UMax | O::FAdd);
            let (each, levels) = (cost_of_operation(&step).unwrap_or(1), (lanes / count).max(1).ilog2());
            return Some(each * (count - 1) + if is_across { 2 } else { (each + 1) * levels } + 1);
        }
        O::And | O::Or | O::Xor | O::Freeze | O::Select => 1,
        _ if from == Type::I1 => return None,
        O::FCmp if matches!(inst.float_predicate(), FloatPredicate::One | FloatPredicate::Ueq) => 3,
        O::FCmp if matches!(inst.float_predicate(), FloatPredicate::Ord | FloatPredicate::Uno) => 3,
        O::ICmp | O::FCmp | O::Fma | O::FMulAdd | O::CopySign => 1,
        _ if row_of(inst, from).is_some() => 1,
        O::LShr | O::AShr => 2 - u32::from(is_last_uniform),
        O::FunnelShl | O::FunnelShr => 2 + if is_fixed { 0 } else { 5 },
        O::SMin | O::SMax | O::UMin | O::UMax | O::BitReverse => 2,
        O::Ctpop => from.bits().ilog2() - 2,
        O::Cttz => from.bits().ilog2(),
        // Both lanes go to general registers and back.
        O::Mul => 8,
        O::MulHiS | O::MulHiU if from.bits() < 64 => 3,
        O::UDiv | O::SDiv if is_fixed && from.bits() < 64 => 5,
        O::URem | O::SRem if is_fixed && from.bits() < 64 => 6,
        _ => return None,
    };
    Some(each * count)
}

fn cost_of_conversion(opcode: O, from: Type, to: Type, lanes: u32) -> Option<u32> {
    let (narrow, wide) = (from.bits().min(to.bits()), from.bits().max(to.bits()));
    // Lanes change their width by a factor of two at a time, and each step makes its own registers.
    let steps = (narrow.ilog2()..wide.ilog2()).map(|log| registers(1 << (log + u32::from(to.bits() == wide)), lanes));
    Some(match opcode {
        O::Bitcast | O::PtrToInt | O::IntToPtr if narrow == wide => 1,
        O::ZExt | O::SExt | O::Trunc if narrow == 1 => registers(wide, lanes),
        _ if narrow == 1 => return None,
        O::ZExt | O::SExt | O::Trunc => steps.sum(),
        O::FpExt | O::FpTrunc => registers(wide, lanes),
        O::SiToFp | O::UiToFp if from.bits() > to.bits() => return None,
        O::SiToFp | O::UiToFp | O::FpToSi | O::FpToUi => steps.sum::<u32>() + registers(wide, lanes),
        O::FpToSiSat | O::FpToUiSat if narrow == wide => registers(wide, lanes),
        _ => return None,
    })
}

fn cost_of_pattern(VectorPattern { kind, factor }: VectorPattern, lane: Type, lanes: u32) -> Option<u32> {
    let each = match (kind, factor) {
        _ if !is_lane(lane) => return None,
        (PatternKind::SPLAT | PatternKind::INSERT | PatternKind::EXTRACT, _) => return Some(1),
        (PatternKind::REVERSE | PatternKind::SPLICE | PatternKind::BLEND | PatternKind::PERMUTE, _) => 1,
        (PatternKind::INTERLEAVE | PatternKind::DEINTERLEAVE, 2) => 2,
        (PatternKind::INTERLEAVE | PatternKind::DEINTERLEAVE, 4) => 8,
        // Each result takes a step for each of its sources.
        (PatternKind::INTERLEAVE | PatternKind::DEINTERLEAVE, 3..=8) => factor * factor.min(128 / lane.bits().max(8)),
        _ => return None,
    };
    Some(each * registers(lane.bits(), lanes))
}
