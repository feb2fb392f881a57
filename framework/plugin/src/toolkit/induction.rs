//! Phis that a loop updates in the same way on each trip.

use crate::{Function, Opcode, Value};

/// A phi whose next value is `phi OPCODE step`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Recurrence {
    /// `Add`, `Sub`, `Mul` or `PtrAdd`.
    pub opcode: Opcode,
    /// The other operand, which need not be invariant.
    pub step: Value,
}

impl Recurrence {
    /// How `next`, one of the phi's operands, follows from the phi.
    #[inline]
    pub fn of(function: &Function<'_>, phi: Value, next: Value) -> Option<Self> {
        let opcode @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::PtrAdd) = function.opcode(next) else {
            return None;
        };
        match function.operand_array(next) {
            [left, step] if left == phi => Some(Self { opcode, step }),
            [step, right] if right == phi && opcode.is_commutative() => Some(Self { opcode, step }),
            _ => None,
        }
    }
}

/// A header phi that changes by the same constant on each trip.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Induction {
    /// Its value on this trip.
    pub phi: Value,
    /// The `Add` or `PtrAdd` that gives its value on the next.
    pub next: Value,
    /// In bytes for a pointer. It is not 0, and fits 32 bits.
    pub step: i64,
}

impl Induction {
    /// `back_operand` says which of the phi's operands comes from the latch.
    pub fn of(function: &Function<'_>, phi: Value, back_operand: usize) -> Option<Self> {
        let next = function.operand(phi, back_operand);
        let recurrence = Recurrence::of(function, phi, next)?;
        let scale = match recurrence.opcode {
            Opcode::Add => 1,
            Opcode::PtrAdd => function.inst(next).imm as i64,
            _ => return None,
        };
        let step = function.const_signed(recurrence.step)?.checked_mul(scale)?;
        (step != 0 && i32::try_from(step).is_ok()).then_some(Self { phi, next, step })
    }
}
