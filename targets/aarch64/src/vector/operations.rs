//! The vector operations that the selector takes as they are.

use heddle_aarch64_isa::{Word, op};
use heddle_plugin::{Function, Inst, Math, Opcode as O, Type, Value};

use super::machine::Extension;

/// The one instruction that does an operation to a whole register of lanes of type `lane`.
pub fn row_of(inst: Inst, lane: Type) -> Option<Word> {
    let bits = lane.bits();
    let (integers, floats) = (|row: Word| row.lanes(bits), |row: Word| row.double(bits == 64));
    let row = match inst.opcode {
        O::And => op::VAND,
        O::Or => op::VORR,
        O::Xor => op::VEOR,
        O::Add => integers(op::VADD),
        O::Sub => integers(op::VSUB),
        O::Shl => integers(op::VUSHL),
        O::Abs => integers(op::VABS),
        O::SAddSat => integers(op::VSQADD),
        O::UAddSat => integers(op::VUQADD),
        O::SSubSat => integers(op::VSQSUB),
        O::USubSat => integers(op::VUQSUB),
        O::Mul if bits < 64 => integers(op::VMUL),
        O::SMin if bits < 64 => integers(op::VSMIN),
        O::SMax if bits < 64 => integers(op::VSMAX),
        O::UMin if bits < 64 => integers(op::VUMIN),
        O::UMax if bits < 64 => integers(op::VUMAX),
        O::Ctlz if bits < 64 => integers(op::VCLZ),
        O::Ctpop if bits == 8 => op::VCNT,
        O::BitReverse if bits == 8 => op::VRBIT,
        O::ByteSwap if bits > 8 => [op::VREV16, op::VREV32, op::VREV64][bits.ilog2() as usize - 4],
        O::FAdd => floats(op::VFADD),
        O::FSub => floats(op::VFSUB),
        O::FMul => floats(op::VFMUL),
        O::FDiv => floats(op::VFDIV),
        O::FNeg => floats(op::VFNEG),
        O::FAbs => floats(op::VFABS),
        O::Sqrt => floats(op::VFSQRT),
        O::MinNum => floats(op::VFMINNM),
        O::MaxNum => floats(op::VFMAXNM),
        O::Minimum => floats(op::VFMIN),
        O::Maximum => floats(op::VFMAX),
        _ if inst.ty.bits() != bits => return None,
        O::FpToSi | O::FpToSiSat => floats(op::VFCVTZS),
        O::FpToUi | O::FpToUiSat => floats(op::VFCVTZU),
        O::SiToFp => floats(op::VSCVTF),
        O::UiToFp => floats(op::VUCVTF),
        O::Math => floats(match inst.math() {
            Math::Floor => op::VFRINTM,
            Math::Ceil => op::VFRINTP,
            Math::Trunc => op::VFRINTZ,
            Math::Round => op::VFRINTA,
            Math::RoundEven => op::VFRINTN,
            Math::Rint => op::VFRINTX,
            Math::NearbyInt => op::VFRINTI,
            _ => return None,
        }),
        _ => return None,
    };
    Some(row.whole(true))
}

/// The bits of every lane of a constant.
pub fn uniform(function: &Function<'_>, vector: Value) -> Option<u64> {
    match (function.opcode(vector), function.operands(vector)) {
        (O::Zero, _) => Some(0),
        (O::Composite, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => function.const_bits(*first),
        _ => None,
    }
}

/// Whether the selector takes an operation whose first operand is a vector register.
pub fn selects(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    let from = function.ty(operands[0]);
    let is_lane = |index| function.const_bits(index).is_some_and(|index| index < from.lanes().into());
    match (inst.opcode, operands) {
        (O::ExtractElement, &[_, index]) | (O::InsertElement, &[_, _, index]) => is_lane(index),
        (O::LShr | O::AShr, &[_, count]) => uniform(function, count).is_some(),
        (O::Fma | O::FMulAdd, _) => true,
        // Lanes of 64 bits can only be the product of lanes of 32.
        (O::Mul, &[left, right]) if from.bits() == 64 => Extension::of(function, left).is_some_and(|(extension, _)| {
            Extension::of(function, right).is_some_and(|other| other.0 == extension)
                || uniform(function, right).is_some_and(|lane| extension.narrowed(lane).is_some())
        }),
        _ => inst.ty.is_vector() && row_of(inst, from.lane()).is_some(),
    }
}
