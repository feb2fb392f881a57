//! What an operation costs in 128-bit registers, counted in the instructions of SSE2, the poorest vector unit in use.

use heddle_plugin::{Function, Opcode, Type, Value};

pub const REGISTER_BITS: u32 = 128;

/// Whether a vector of these fills registers evenly, or is a mask.
pub fn is_lane(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

/// How many registers hold that many lanes.
pub fn registers(ty: Type, lanes: u32) -> u32 {
    (ty.bits() * lanes).div_ceil(REGISTER_BITS)
}

/// The cost of a pure instruction on that many lanes. `None` if it would only be taken apart again.
pub fn of(function: &Function<'_>, value: Value, lanes: u32, is_invariant: impl Fn(Value) -> bool) -> Option<u32> {
    use Opcode as O;
    let (inst, operands) = (function.inst(value), function.operands(value));
    let from = function.ty(*operands.last()?);
    let bits = from.bits();
    let by_width = |costs: [u32; 4]| costs[bits.max(8).ilog2() as usize - 3];
    if !is_lane(inst.ty) || !is_lane(from) {
        return None;
    }
    let each = match inst.opcode {
        O::And | O::Or | O::Xor | O::Freeze => 1,
        O::Select => 3,
        O::ZExt | O::SExt if from == Type::I1 => 2,
        _ if from == Type::I1 => return None,
        O::Add | O::Sub | O::Bitcast | O::ZExt | O::FCmp => 1,
        O::FAdd | O::FSub | O::FMul | O::FDiv | O::FNeg | O::FAbs | O::Sqrt => 1,
        O::FMulAdd | O::SExt => 2,
        O::Trunc => 2,
        O::Mul => by_width([6, 1, 5, 8]),
        O::Shl | O::LShr if is_invariant(operands[1]) => by_width([2, 1, 1, 1]),
        O::AShr if is_invariant(operands[1]) => by_width([4, 1, 1, 4]),
        O::FunnelShl | O::FunnelShr if function.is_constant(operands[2]) => by_width([5, 3, 3, 3]),
        O::ICmp => by_width([2, 2, 2, 8]),
        O::SMin | O::SMax | O::UMin | O::UMax => by_width([2, 2, 4, 11]),
        O::Abs => by_width([2, 2, 3, 4]),
        O::SAddSat | O::UAddSat | O::SSubSat | O::USubSat if bits <= 16 => 1,
        O::SiToFp | O::UiToFp if inst.ty == Type::F32 && bits <= 32 => by_width([3, 2, 2, 2]),
        O::FpToSi if from == Type::F32 && inst.ty.bits() <= 32 => 2,
        O::SiToFp | O::FpToSi | O::FpExt | O::FpTrunc if ![from, inst.ty].contains(&Type::I64) => 2,
        O::SiToFp | O::FpToSi => return Some(3 * lanes),
        _ => return None,
    };
    Some(each * registers(inst.ty, lanes).max(registers(from, lanes)))
}
