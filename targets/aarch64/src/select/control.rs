//! Jumps and branches.

use heddle_aarch64_isa::op;
use heddle_machine::Isa;
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Opcode, Value};

use super::Selector;
use super::intrinsic::TRAP;
use crate::isa::{Arg, Arm, Control, Goal, Step};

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
            Opcode::IndirectJump => {
                let address = self.read(function.operand(value, 0));
                let spare = if self.cfg.indirect_jumps > 1 { self.temporary(Class::Int) } else { Arg::NONE };
                self.step(Control::IndirectJump { address, spare });
            }
            _ => match function.previous(value).map(|before| function.opcode(before)) {
                Some(Opcode::Call | Opcode::Trap) => self.step(Step::Nothing),
                _ => self.act(op::BRK.at(5, TRAP), []),
            },
        }
    }

    fn select_branch(&mut self, condition: Value, if_true: u32, if_false: u32) {
        if let Some(operation) = self.overflow_before_branch(condition) {
            self.known[operation.index()].is_absorbed = true;
            let cond = self.overflowing(operation, self.function.inst(operation)).into();
            return self.step(Control::Branch { cond, if_true, if_false });
        }
        let (mut tests, is_conjunction) = self.tests_of_branch(condition);
        let last = tests.pop().unwrap_or(condition);
        for test in tests {
            let test = self.test(test);
            let (test, edge) = if is_conjunction { (Arm::inverse(test), if_false) } else { (test, if_true) };
            self.step(Control::JumpIf(test, Goal::Edge(edge)));
        }
        let cond = self.test(last);
        self.step(Control::Branch { cond, if_true, if_false });
    }
}
