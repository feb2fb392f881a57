//! Adding or subtracting the outcome of an unsigned comparison, which is how wide integers carry.

use heddle_plugin::{Inst, IntPredicate, Opcode, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::Alu;
use crate::isa::{Arg, Step};

impl Selector<'_, '_> {
    /// `[a, b]` if `value` is `zext (a < b)`, which is the carry flag after `cmp a, b`.
    fn as_carry(&self, value: Value) -> Option<[Value; 2]> {
        let function = self.function;
        let comparison = self.is_sole(value, Opcode::ZExt).then(|| function.operand(value, 0))?;
        let [left, right] = self.is_sole(comparison, Opcode::ICmp).then(|| function.operand_array(comparison))?;
        match function.inst(comparison).int_predicate() {
            IntPredicate::Ult => Some([left, right]),
            IntPredicate::Ugt if !function.is_constant(right) => Some([right, left]),
            _ => None,
        }
    }

    /// Selects an `Add` as `adc` or a `Sub` as `sbb`, if it can.
    pub(super) fn select_with_carry(&mut self, value: Value, inst: Inst) -> bool {
        let (function, is_sum) = (self.function, inst.opcode == Opcode::Add);
        let [first, second] = function.operand_array(value);
        let (rest, [below, above]) = match (self.as_carry(second), is_sum) {
            (Some(compared), _) => (first, compared),
            (None, true) if let Some(compared) = self.as_carry(first) => (second, compared),
            _ => return false,
        };
        let operand = |this: &mut Self, value| this.immediate(value).map_or_else(|| this.read_any(value), Arg::Imm);
        let (left, right) = (self.read(below), operand(self, above));
        self.step(Step::TestBelow { size: size_of(function.ty(below)), left, right });

        let (left, right) = match *function.operands(rest) {
            [left, right]
                if self.is_sole(rest, inst.opcode) && self.as_carry(left).or(self.as_carry(right)).is_none() =>
            {
                (left, operand(self, right))
            }
            _ => (rest, Arg::Imm(0)),
        };
        let (right, left, to) = (self.late(right), self.read_tied(left), self.write(value));
        let size = size_of(inst.ty).full();
        self.copy(size, to, left);
        self.update(if is_sum { Alu::AddWithCarry } else { Alu::SubWithBorrow }, size, to, right);
        true
    }
}
