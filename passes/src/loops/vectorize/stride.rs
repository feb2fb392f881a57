//! How a value changes from one trip of a loop to the next.

use heddle_plugin::{Flags, Function, Opcode, Value};

use crate::counted::Induction;

const NO_WRAP: Flags = Flags::NSW.with(Flags::NUW);

/// A value that grows by a constant on each trip, in the wrapping arithmetic of its type.
#[derive(Clone, Copy)]
pub struct Stride {
    pub step: i64,
    /// `NSW` or `NUW` if it never wraps in that sense, so that the matching extension has the same stride.
    exact: Flags,
    /// Whether it says nothing of a trip on which a flag makes the value poison. An address is never poison, but
    /// another value may be on just those trips that do not select it.
    pub rests_on_flags: bool,
}

impl Stride {
    pub const INVARIANT: Self = Self { step: 0, exact: NO_WRAP, rests_on_flags: false };

    pub fn of_induction(function: &Function<'_>, induction: Induction) -> Self {
        let possible = if induction.step > 0 { NO_WRAP } else { Flags::NSW };
        Self { step: induction.step, exact: function.flags(induction.next) & possible, rests_on_flags: false }
    }

    /// The stride of an instruction, given those of its operands.
    pub fn of(function: &Function<'_>, value: Value, stride_of: impl Fn(Value) -> Option<Self>) -> Option<Self> {
        let (inst, operands) = (function.inst(value), function.operands(value));
        let first = stride_of(*operands.first()?).filter(|_| inst.ty.is_scalar() && inst.ty.bits() <= 64)?;
        let exact = first.exact & inst.flags;
        let sum = |scale: i64, flags: Flags| {
            let second = stride_of(operands[1])?;
            let step = first.step.checked_add(second.step.checked_mul(scale)?)?;
            let rests_on_flags = first.rests_on_flags || second.rests_on_flags;
            Some(Self { step, exact: flags & second.exact, rests_on_flags })
        };
        let times = |factor: i64| {
            let exact = if factor < 0 { exact.without(Flags::NUW) } else { exact };
            Some(Self { step: first.step.checked_mul(factor)?, exact, ..first })
        };
        let found = match inst.opcode {
            Opcode::Add => sum(1, exact),
            Opcode::Or if inst.flags.contains(Flags::DISJOINT) => sum(1, first.exact),
            Opcode::Sub => sum(-1, exact),
            Opcode::PtrAdd => sum(inst.imm as i64, Flags::NONE),
            Opcode::Mul => times(function.const_signed(operands[1])?),
            Opcode::Shl => times(1 << function.const_bits(operands[1]).filter(|&amount| amount < 31)?),
            Opcode::Trunc => Some(Self { exact, ..first }),
            Opcode::ZExt if first.exact.contains(Flags::NUW) => Some(Self { exact: NO_WRAP, ..first }),
            Opcode::ZExt if first.exact.contains(Flags::NSW) && inst.flags.contains(Flags::NON_NEGATIVE) => {
                Some(Self { exact: NO_WRAP, ..first })
            }
            Opcode::SExt if first.exact.contains(Flags::NSW) => Some(Self { exact: Flags::NSW, ..first }),
            _ => None,
        }?;
        let rests_on_flags = found.rests_on_flags || matches!(inst.opcode, Opcode::Or | Opcode::ZExt | Opcode::SExt);
        i32::try_from(found.step).is_ok().then_some(Self { rests_on_flags, ..found })
    }
}
