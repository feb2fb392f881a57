//! Operations that tell the compiler something, or ask it: `Expect`, `IsConstant`, `ObjectSize` and `Freeze`.

use heddle_plugin::{Opcode, SymbolKind, Value};
use smallvec::SmallVec;

use super::Simplifier;
use super::rules::language::{Graph, Term};
use crate::fold;

/// How often a value that the program expects is taken to turn up.
const LIKELY: f32 = 0.999;
/// How many instructions may stand between an expectation and its branch.
const DEPTH: u32 = 4;

impl Simplifier<'_, '_> {
    pub(super) fn simplify_hint(&mut self, hint: Term) -> Option<Value> {
        let operand = self.operand(hint, 0);
        match hint.opcode {
            Opcode::Expect => {
                self.weigh_branches(hint.value, self.operand(hint, 1).value, DEPTH);
                Some(operand.value)
            }
            // A question stays open for as long as inlining may bring a better answer.
            Opcode::IsConstant => fold::constant(self.function, hint.inst, &[operand.value])
                .or_else(|| self.is_late.then(|| self.function.bool(false))),
            Opcode::ObjectSize => {
                let unknown = if hint.imm & 1 == 1 { 0 } else { u64::MAX };
                let size = self.bytes_left(operand).filter(|&size| size <= hint.ty.mask());
                size.or(self.is_late.then_some(unknown)).map(|size| self.function.bits(hint.ty, size))
            }
            _ if matches!(operand.opcode, Opcode::Freeze | Opcode::Alloca) => Some(operand.value),
            _ => fold::constant(self.function, hint.inst, &[operand.value]),
        }
    }

    /// Marks the branches whose direction follows from `value` being `expected`.
    fn weigh_branches(&mut self, value: Value, expected: Value, depth: u32) {
        for user in self.collect(self.users(value)) {
            let inst = self.inst(user);
            if let (Opcode::Branch, Some(truth)) = (inst.opcode, self.const_bits(expected)) {
                let probability = if truth == 1 { LIKELY } else { 1.0 - LIKELY };
                self.function.set_inst(user, inst.with_probability(Some(probability)));
            } else if depth > 0 && fold::is_lane_wise(inst.opcode) {
                let operands = self.operands(user).iter().map(|&it| if it == value { expected } else { it });
                let operands: SmallVec<[Value; 3]> = operands.collect();
                if let Some(result) = fold::constant(self.function, inst, &operands) {
                    self.weigh_branches(user, result, depth - 1);
                }
            }
        }
    }

    /// How many bytes lie between a pointer and the end of its object, if that is plain to see.
    fn bytes_left(&mut self, pointer: Term) -> Option<u64> {
        let (base, offset) = self.split_offset(pointer);
        let base = self.term(base);
        let size = match base.opcode {
            Opcode::Alloca if self.operands(base.value).is_empty() => base.slot().0,
            Opcode::Address => {
                let info = self.symbol_info(base.address().0);
                let is_certain =
                    info.kind == SymbolKind::Variable && info.is_defined() && !info.linkage.is_replaceable();
                is_certain.then_some(info.size).filter(|_| base.address().1 == 0)?
            }
            _ => return None,
        };
        Some(size.saturating_sub(offset as u64))
    }
}
