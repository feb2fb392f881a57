//! Jumps and branches.

use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Opcode, Value};

use super::Selector;
use crate::encode::op;
use crate::isa::{Arg, Control, Goal, Step};

impl Selector<'_, '_> {
    pub(super) fn select_jump(&mut self, value: Value, inst: Inst) {
        let function = self.function;
        let successors = function.successors(self.source_block());
        match inst.opcode {
            Opcode::Branch if successors[0] != successors[1] => {
                self.select_branch(
                    function.operand(value, 0),
                    self.edge_to(successors[0]),
                    self.edge_to(successors[1]),
                );
            }
            Opcode::Jump | Opcode::Branch => self.jump_to(successors[0]),
            Opcode::IndirectJump if self.cfg.indirect_jumps > 1 => {
                let (address, spare) = (self.read(function.operand(value, 0)), self.temporary(Class::Int));
                self.step(Control::IndirectJump { address, spare });
            }
            Opcode::IndirectJump => {
                let address = self.source(function.operand(value, 0));
                self.step(Control::IndirectJump { address, spare: Arg::NONE });
            }
            _ => {
                let is_past_the_end = |before| matches!(function.opcode(before), Opcode::Call | Opcode::Trap);
                let is_unreached = function.previous(value).is_some_and(is_past_the_end);
                self.step(if is_unreached { Step::Nothing } else { Step::plain(op!("ud2")) });
            }
        }
    }

    fn select_branch(&mut self, condition: Value, if_true: u32, if_false: u32) {
        if let Some(operation) = self.overflow_before_branch(condition) {
            self.known[operation.index()].is_absorbed = true;
            let cond = self.overflowing(operation, self.function.inst(operation));
            return self.step(Control::Branch { cond, if_true, if_false });
        }
        let (mut tests, is_conjunction) = self.tests_of_branch(condition);
        let last = tests.pop().unwrap_or(condition);
        for test in tests {
            let cond = self.condition(test, true);
            let (cond, edge) = if is_conjunction { (cond.inverse(), if_false) } else { (cond, if_true) };
            self.step(Control::JumpIf(cond, Goal::Edge(edge)));
        }
        let cond = self.condition(last, true);
        self.step(Control::Branch { cond, if_true, if_false });
    }
}
