//! What passes are told of x86-64. A cost is about the number of instructions that the back end takes.

use heddle_plugin::target::{PatternKind, VectorOperation, VectorPattern};
use heddle_plugin::{Flags, Function, IntPredicate, Opcode as O, TargetInfo, Type};

use crate::features::{Feature, Features, shared_vector_bits};
use crate::vector::operations::rounding_control;

const SSE2: u8 = 0;
const SSE4: u8 = 1;
const AVX2: u8 = 2;

static WITHOUT_VECTORS: TargetInfo = with_vectors::<SSE2, false>(0);
static BASELINE: TargetInfo = with_vectors::<SSE2, false>(128);
static WITH_SSE4: TargetInfo = with_vectors::<SSE4, false>(128);
static WITH_AVX2: TargetInfo = with_vectors::<AVX2, false>(256);
static WITH_AVX2_AND_FMA: TargetInfo = with_vectors::<AVX2, true>(256);

const fn with_vectors<const LEVEL: u8, const HAS_FMA: bool>(bits: u32) -> TargetInfo {
    extern "C" fn operation<const LEVEL: u8, const HAS_FMA: bool>(operation: &VectorOperation) -> u32 {
        Costs { level: LEVEL, has_fma: HAS_FMA }.of_operation(operation).unwrap_or(0)
    }
    extern "C" fn pattern<const LEVEL: u8>(pattern: VectorPattern, lane: Type, lanes: u32) -> u32 {
        Costs { level: LEVEL, has_fma: false }.of_pattern(pattern, lane, lanes).unwrap_or(0)
    }
    let mut target = TargetInfo::GENERIC;
    (target.general_registers, target.vector_registers, target.vector_bits) = (15, 16, bits);
    (target.vector_cost, target.pattern_cost) = (operation::<LEVEL, HAS_FMA>, pattern::<LEVEL>);
    (target.index_scales, target.offset_bits, target.immediate_bits) = (1 | 2 | 4 | 8, 32, 32);
    (target.loop_instructions, target.has_c_library) = (16, 1);
    target.shared_vector_bits = shared_vector_bits;
    target
}

pub fn describe(function: &Function<'_>) -> &'static TargetInfo {
    match Features::of(function) {
        features if !features.allows_implicit_vectors() => &WITHOUT_VECTORS,
        features if features.has(Feature::Avx2) && features.has(Feature::Fma) => &WITH_AVX2_AND_FMA,
        features if features.has(Feature::Avx2) => &WITH_AVX2,
        features if features.has(Feature::Sse42) => &WITH_SSE4,
        _ => &BASELINE,
    }
}

/// Whether a vector of these fills registers evenly, or is a mask.
fn is_lane(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

/// Of the costs for lanes of 8 to 64 bits, the one for `lane`.
fn by_width(lane: Type, costs: [u32; 4]) -> u32 {
    costs[lane.bits().max(8).ilog2() as usize - 3]
}

#[derive(Clone, Copy)]
struct Costs {
    level: u8,
    has_fma: bool,
}

impl Costs {
    /// Of what holds with SSE2, SSE4 and AVX2, what holds here.
    fn by_level<T: Copy>(self, choices: [T; 3]) -> T {
        choices[usize::from(self.level)]
    }

    fn registers(self, lane: Type, lanes: u32) -> u32 {
        (lane.bits() * lanes).div_ceil(self.by_level([128, 128, 256]))
    }

    fn of_operation(self, operation: &VectorOperation) -> Option<u32> {
        let VectorOperation { inst, from, lanes, .. } = *operation;
        match inst.opcode {
            _ if !is_lane(inst.ty) || !is_lane(from) => None,
            opcode if opcode.is_cast() => self.of_conversion(opcode, from, inst.ty, lanes),
            O::Reduce => {
                let step = VectorOperation::new(heddle_plugin::Inst { opcode: inst.reduction(), ..inst }, from, 2);
                let (each, registers) = (self.of_operation(&step).unwrap_or(1), self.registers(from, lanes));
                Some(each * (registers - 1) + (each + 1) * (lanes / registers).max(1).ilog2() + 1)
            }
            _ => Some(self.per_register(operation).filter(|&cost| cost != 0)? * self.registers(from, lanes)),
        }
    }

    fn per_register(self, operation: &VectorOperation) -> Option<u32> {
        let VectorOperation { inst, from, is_last_uniform, is_last_constant, .. } = *operation;
        let always = |costs| by_width(from, costs);
        let each = |sse2, sse4, avx2| by_width(from, self.by_level([sse2, sse4, avx2]));
        let since_sse4 = |sse2, sse4| each(sse2, sse4, sse4);
        let select = self.by_level([3, 2, 1]);
        let multiply = since_sse4([6, 1, 6, 8], [6, 1, 2, 8]);
        let shift_left = each([12, 16, 4, 4], [10, 12, 4, 4], [10, 7, 1, 1]);
        let shift_right = each([17, 22, 12, 4], [12, 12, 11, 4], [12, 7, 1, 1]);
        Some(match inst.opcode {
            O::And | O::Or | O::Xor | O::Freeze => 1,
            O::Select => select,
            _ if from == Type::I1 => return None,
            O::Add | O::Sub | O::FCmp | O::FAdd | O::FSub | O::FMul | O::FNeg | O::FAbs => 1,
            // As a scalar one takes as long, counting it once keeps the comparison fair.
            O::FDiv | O::Sqrt => 1,
            O::Fma | O::FMulAdd if self.has_fma => 1,
            O::FMulAdd => 2,
            O::CopySign => 3,
            O::MinNum | O::MaxNum if inst.flags.contains(Flags::NO_NANS) => 1,
            O::MinNum | O::MaxNum => 2 + select,
            O::Minimum | O::Maximum => 5 + 2 * select,
            O::Math if self.level >= SSE4 && rounding_control(inst.math()).is_some() => 1,
            O::Mul => multiply,
            O::MulHiU => always([7, 1, 6, 0]),
            O::MulHiS => since_sse4([9, 1, 12, 0], [9, 1, 6, 0]),
            O::UDiv | O::SDiv if is_last_constant && is_last_uniform => since_sse4([10, 4, 12, 0], [10, 4, 9, 0]),
            O::URem | O::SRem if is_last_constant && is_last_uniform => since_sse4([17, 6, 19, 0], [17, 6, 12, 0]),
            O::Shl | O::LShr if is_last_uniform && (is_last_constant || from.bits() > 8) => always([2, 1, 1, 1]),
            O::AShr if is_last_uniform && (is_last_constant || from.bits() > 8) => always([4, 1, 1, 4]),
            O::Shl => shift_left,
            O::LShr => shift_right,
            O::AShr => shift_right + always([6, 0, 0, 3]),
            O::FunnelShl | O::FunnelShr if is_last_constant && is_last_uniform => always([5, 3, 3, 3]),
            O::FunnelShl | O::FunnelShr => shift_left + shift_right + 4,
            O::ICmp => match inst.int_predicate() {
                IntPredicate::Eq | IntPredicate::Ne => since_sse4([1, 1, 1, 3], [1; 4]),
                predicate if predicate.is_signed() => since_sse4([1, 1, 1, 7], [1; 4]),
                _ => since_sse4([2, 2, 2, 9], [2, 2, 2, 3]),
            },
            O::SMin | O::SMax => since_sse4([4, 1, 4, 10], [1, 1, 1, 3]),
            O::UMin | O::UMax => since_sse4([1, 2, 6, 12], [1, 1, 1, 5]),
            O::Abs => since_sse4([2, 2, 3, 4], [1, 1, 1, 3]),
            O::UAddSat | O::USubSat => since_sse4([1, 1, 5, 11], [1, 1, 3, 5]),
            O::SAddSat | O::SSubSat => since_sse4([1, 1, 10, 12], [1, 1, 8, 8]),
            O::Ctpop => since_sse4([10, 13, 14, 11], [6, 7, 8, 7]),
            O::Cttz => since_sse4([12, 15, 16, 13], [8, 9, 10, 9]),
            O::Ctlz => since_sse4([20, 22, 6, 24], [16, 16, 6, 20]),
            O::ByteSwap => since_sse4([0, 3, 5, 5], [0, 1, 1, 1]),
            O::BitReverse => since_sse4([15, 18, 20, 20], [6, 7, 7, 7]),
            _ => return None,
        })
    }

    fn of_conversion(self, opcode: O, from: Type, to: Type, lanes: u32) -> Option<u32> {
        let registers = |lane| self.registers(lane, lanes);
        let (sources, results) = (registers(from), registers(to));
        let then = |first, middle, second| {
            let step =
                |opcode, from, to| if from == to { Some(0) } else { self.of_conversion(opcode, from, to, lanes) };
            Some(step(first, from, middle)? + step(second, middle, to)?)
        };
        let is_double = from == Type::F64 || to == Type::F64;
        Some(match opcode {
            O::Bitcast | O::PtrToInt | O::IntToPtr if from.bits() == to.bits() => 1,
            O::ZExt | O::SExt if from == Type::I1 => results,
            O::Trunc if to == Type::I1 => 2 * sources,
            O::ZExt | O::SExt if self.level >= SSE4 => results,
            // Each doubling makes its own registers.
            O::ZExt => (2 * results).saturating_sub(2 * sources).max((to.bits() / from.bits()).ilog2()),
            O::SExt => self.of_conversion(O::ZExt, from, to, lanes)? + results,
            O::Trunc if to == Type::I32 => results * self.by_level([1, 1, 2]),
            O::Trunc => 2 * sources + self.by_level([0, 0, results]),
            O::FpExt => results + results / 2,
            O::FpTrunc => sources + sources / 2,
            O::SiToFp | O::UiToFp if from.bits() < 32 => then(O::SExt, Type::I32, O::SiToFp)?,
            O::FpToSi | O::FpToUi if to.bits() < 32 => then(O::FpToSi, Type::I32, O::Trunc)?,
            O::UiToFp | O::SiToFp if from == Type::I64 && is_double => 6 * results,
            O::SiToFp | O::FpToSi if from == Type::I64 || to == Type::I64 => 3 * lanes,
            _ if from == Type::I64 || to == Type::I64 => return None,
            O::SiToFp | O::FpToSi if is_double => sources + results,
            O::SiToFp | O::FpToSi => results,
            O::UiToFp if is_double => 3 * results,
            O::UiToFp | O::FpToUi => 6 * sources,
            _ => return None,
        })
    }

    fn of_pattern(self, VectorPattern { kind, factor }: VectorPattern, lane: Type, lanes: u32) -> Option<u32> {
        if !is_lane(lane) {
            return None;
        }
        let registers = self.registers(lane, lanes);
        // A vector that fits 128 bits has no halves to cross.
        let level = if lane.bits() * lanes <= 128 { self.level.min(SSE4) } else { self.level };
        let each = |sse2, sse4, avx2| by_width(lane, [sse2, sse4, avx2][usize::from(level)]);
        let has_masks = self.level == AVX2 && lane.bits() >= 32;
        let per_register = match (kind, factor) {
            (PatternKind::SPLAT, _) => return Some(each([4, 3, 2, 2], [2; 4], [2; 4])),
            (PatternKind::INSERT | PatternKind::EXTRACT, _) => return Some(each([3, 1, 2, 2], [1; 4], [2; 4])),
            (PatternKind::REVERSE, _) => each([6, 3, 1, 1], [1; 4], [2, 2, 1, 1]),
            (PatternKind::SPLICE, _) => each([3, 3, 2, 1], [1; 4], [2; 4]),
            (PatternKind::BLEND, _) => each([3, 3, 2, 1], [2, 1, 1, 1], [2, 1, 1, 1]),
            (PatternKind::PERMUTE, _) => each([24, 10, 1, 1], [1; 4], [4, 4, 1, 1]),
            (PatternKind::INTERLEAVE, 2) => 2 * each([1; 4], [1; 4], [2; 4]),
            (PatternKind::INTERLEAVE, 3) => 3 * each([30, 14, 3, 1], [5, 5, 3, 1], [7, 7, 5, 4]),
            (PatternKind::INTERLEAVE, 4) => 4 * each([2, 2, 2, 1], [2, 2, 2, 1], [3, 3, 3, 2]),
            (PatternKind::DEINTERLEAVE, 2) => 2 * each([3, 4, 1, 1], [3, 3, 1, 1], [4, 4, 2, 2]),
            (PatternKind::DEINTERLEAVE, 3) => 3 * each([36, 14, 3, 1], [5, 3, 3, 1], [6, 4, 3, 3]),
            (PatternKind::DEINTERLEAVE, 4) => 4 * each([6, 7, 2, 1], [6, 6, 2, 1], [7, 7, 3, 2]),
            (PatternKind::INTERLEAVE | PatternKind::DEINTERLEAVE, 5..=8) if lane.bits() >= 32 => {
                factor * each([0, 0, 3, 1], [0, 0, 3, 1], [0, 0, 2 * factor, 4])
            }
            (PatternKind::MASKED_LOAD, _) if has_masks => 2,
            // AMD's processors take far longer than Intel's.
            (PatternKind::MASKED_STORE, _) if has_masks => 8,
            (PatternKind::GATHER, _) if has_masks => return Some(2 * lanes + 2 * registers),
            (PatternKind::AVERAGE, _) if lane.bits() <= 16 => 1,
            (PatternKind::SATURATING_TRUNCATION, _) if matches!(lane, Type::I16 | Type::I32) => {
                return Some(registers.div_ceil(2) * each([1; 4], [1; 4], [2; 4]));
            }
            (PatternKind::SUM_OF_PRODUCTS, _) if lane == Type::I16 => 2,
            (PatternKind::SUM_OF_DISTANCES, _) if lane == Type::I8 => 2,
            _ => return None,
        };
        Some(per_register * registers)
    }
}
