//! Two-way branches and invokes.

use heddle_plugin::{Attributes, Block, Inst, Opcode, Tail};

use super::Simplifier;
use super::rules::language::{Graph, Term};
use super::rules::{Test, membership};

impl Simplifier<'_, '_> {
    /// Makes at most one change to a block's terminator, and says whether it did.
    pub(super) fn simplify_terminator(&mut self, block: Block) -> bool {
        let Some(last) = self.last(block) else { return false };
        self.cursor = last;
        match self.opcode(last) {
            Opcode::Branch => self.simplify_branch(block, self.term(last)),
            Opcode::Switch => self.simplify_switch(block, self.term(last)),
            Opcode::Invoke => self.simplify_invoke(block, self.term(last)),
            Opcode::IndirectJump => self.simplify_indirect_jump(block, self.term(last)),
            _ => false,
        }
    }

    /// Whether coming to the block is undefined behaviour.
    pub(super) fn is_dead_end(&self, block: Block) -> bool {
        self.first(block).is_some_and(|first| self.opcode(first) == Opcode::Unreachable)
    }

    fn simplify_branch(&mut self, block: Block, branch: Term) -> bool {
        let (condition, yes, no) = (self.operand(branch, 0), self.successors(block)[0], self.successors(block)[1]);
        let target = match condition.opcode {
            Opcode::Const if condition.is(1) => yes,
            Opcode::Const | Opcode::Undef | Opcode::Poison => no,
            _ if yes == no || self.is_dead_end(no) => yes,
            _ if self.is_dead_end(yes) => no,
            Opcode::Xor if self.operand(condition, 1).is(1) => {
                let probability = branch.probability().map(|probability| 1.0 - probability);
                self.set_branch(block, self.operand(condition, 0).value, [no, yes], probability);
                return true;
            }
            _ => return false,
        };
        self.set_jump(block, target);
        self.did("decided branch")
    }

    fn simplify_invoke(&mut self, block: Block, invoke: Term) -> bool {
        if !self.call_attributes(invoke.value).contains(Attributes::NO_UNWIND) {
            return false;
        }
        let operands = self.collect(self.operands(invoke.value).iter().copied());
        let call = self.insert(Inst::call(Opcode::Call, invoke.signature(), Tail::None), &operands);
        self.function.copy_source(call, invoke.value);
        self.function.replace_uses(invoke.value, call);
        self.set_jump(block, self.successors(block)[0]);
        self.did("invoke that cannot unwind")
    }

    fn simplify_indirect_jump(&mut self, block: Block, jump: Term) -> bool {
        let address = self.operand(jump, 0);
        let is_named =
            |&target: &Block| self.label(target).is_some_and(|it| (self.symbol(), it) == address.block_address());
        let target = match *self.successors(block) {
            [only] => Some(only),
            ref targets if address.opcode == Opcode::BlockAddress => targets.iter().copied().find(is_named),
            _ => None,
        };
        target.inspect(|&target| self.set_jump(block, target)).is_some()
    }

    /// Makes one range check of `low <= x && x <= high` and its kin, where `block` holds only the second comparison.
    pub(super) fn join_tests(&mut self, block: Block) -> bool {
        let Some(head) = self.sole_predecessor(block) else { return false };
        let (first, second) = (self.term(self.terminator(head)), self.term(self.terminator(block)));
        if first.opcode != Opcode::Branch || second.opcode != Opcode::Branch || !self.is_forward_edge(head, block) {
            return false;
        }
        // Each branch has one edge to a block that they share.
        let first_exit = usize::from(self.successors(head)[0] == block);
        let shared = self.successors(head)[first_exit];
        let Some(second_exit) = self.successors(block).iter().position(|&it| it == shared) else { return false };
        let tests = Test::of(self, self.operand(first, 0), first_exit == 0).zip(Test::of(
            self,
            self.operand(second, 0),
            second_exit == 0,
        ));
        let Some(joint) = tests.and_then(|(first, second)| first.or(second)) else { return false };

        let condition = self.operand(second, 0);
        let is_part_of_test = |value| {
            value == second.value
                || (value == condition.value || value == self.operand(condition, 0).value)
                    && value != joint.subject.value
                    && self.use_count(value) == 1
        };
        let edges = [self.predecessor_index(head, first_exit), self.predecessor_index(block, second_exit)];
        if !self.instructions(block).all(is_part_of_test)
            || !self.phis(shared).map(|phi| self.operands(phi)).all(|it| it[edges[0]] == it[edges[1]])
        {
            return false;
        }
        self.cursor = first.value;
        let check = membership(self, joint, first_exit == 0);
        self.set_operand(first.value, 0, check.value);
        self.revisit_block(head);
        self.set_jump(block, self.successors(block)[1 - second_exit]);
        self.did("range check")
    }
}
