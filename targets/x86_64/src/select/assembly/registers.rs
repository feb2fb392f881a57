//! Decides which operands of inline assembly get a fixed register.
//!
//! The allocator keeps each flexible operand apart from all others, and cannot make two share a register. So an operand
//! is *pinned* here if it matches another or may have only some registers, and all are if there are few to spare.

use heddle_machine::reg::{Reg, RegSet};

use super::constraints::{Choice, LEGACY, Role};
use super::{Operand, Statement};
use crate::registers::{GENERAL, PRESERVED, RBP, VECTOR};

impl Operand<'_> {
    /// The registers of which it needs one.
    fn candidates(&self) -> RegSet {
        match self.choice {
            Choice::Register(registers) => registers,
            Choice::Flag(_) => GENERAL,
            Choice::Memory if self.address_registers() != 0 => GENERAL,
            _ => RegSet::EMPTY,
        }
    }

    fn is_flexible(&self) -> bool {
        self.pinned.is_none() && !self.candidates().is_empty()
    }
}

impl Statement<'_> {
    /// The registers that hold something while the text reads its inputs, and those that hold its results.
    fn taken(&self) -> (RegSet, RegSet) {
        let (mut inputs, mut outputs) = (self.clobbers, self.clobbers);
        for operand in &self.operands {
            let is_result = operand.constraint.role == Role::Output && operand.choice != Choice::Memory;
            if is_result {
                outputs.insert(operand.pinned);
            }
            if !is_result || operand.constraint.is_early || operand.matched.is_some() {
                inputs.insert(operand.pinned);
            }
        }
        (inputs, outputs)
    }

    /// Returns false if there are too few registers. `reserved` are those that the frame needs.
    pub(super) fn pin_registers(&mut self, reserved: RegSet) -> bool {
        for operand in &mut self.operands {
            let candidates = operand.candidates();
            operand.pinned = candidates.first().filter(|_| candidates.size() == 1).unwrap_or(Reg::NONE);
        }
        let (inputs, outputs) = self.taken();
        // It is not yet known whether there will be a frame pointer.
        let spare = (GENERAL | VECTOR) - inputs - outputs - reserved - RegSet::single(RBP);
        self.is_crowded = [GENERAL, VECTOR].into_iter().any(|class| {
            let flexible = self.operands.iter().filter(|it| it.is_flexible() && !(it.candidates() & class).is_empty());
            let wanted: u32 = flexible.map(|it| it.address_registers().max(1) + u32::from(it.matched.is_some())).sum();
            wanted != 0 && wanted >= (spare & class).size()
        });
        // An instruction with a high byte can name only the old registers.
        self.is_crowded |= self.names_high_byte;

        // One matching pair can be left to the allocator, as for any instruction that overwrites an operand.
        let is_restricted = |operand: &Operand| ![GENERAL, VECTOR].contains(&operand.candidates());
        let matched = self.operands.iter().filter(|it| it.is_flexible() && it.matched.is_some()).count();
        let pins_matches =
            matched > 1 || self.operands.iter().any(|it| !it.candidates().is_empty() && is_restricted(it));
        let mut order: Vec<usize> = (0..self.operands.len()).collect();
        order.retain(|&index| {
            let operand = &self.operands[index];
            operand.is_flexible()
                && (self.is_crowded || is_restricted(operand) || pins_matches && operand.matched.is_some())
        });
        // Plain results come last, since they alone can take the register of an input.
        order.sort_by_key(|&index| (self.operands[index].candidates().size(), self.operands[index].is_plain_result()));
        order.into_iter().all(|index| self.pin(index, reserved))
    }

    fn pin(&mut self, index: usize, reserved: RegSet) -> bool {
        let ((inputs, outputs), operand) = (self.taken(), &self.operands[index]);
        // `"+m"` is two operands at one address.
        let is_same_memory = |other: &&Operand| {
            operand.choice == Choice::Memory && other.choice == Choice::Memory && other.argument == operand.argument
        };
        let shared = self.operands.iter().filter(is_same_memory).map(|other| other.pinned).find(|reg| reg.is_some());
        let closed = match operand.constraint.role {
            Role::Output if operand.is_plain_result() => outputs,
            Role::Output if operand.choice != Choice::Memory => inputs | outputs,
            _ => inputs,
        };
        let free = (operand.candidates() - closed - reserved).avoiding(RegSet::single(RBP)).avoiding(inputs | outputs);
        let free = if self.names_high_byte { free.avoiding(GENERAL - LEGACY) } else { free };
        self.operands[index].pinned = shared.or(free.avoiding(PRESERVED).first()).unwrap_or(Reg::NONE);
        self.operands[index].pinned.is_some()
    }
}
