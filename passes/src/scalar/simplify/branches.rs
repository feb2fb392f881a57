//! Two-way branches and invokes.

use heddle_plugin::{Attributes, Block, Effects, Inst, Opcode, Tail, Type, Value};

use super::rules::language::{Graph, Term};
use super::{Simplifier, State};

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
    #[inline]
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
            Opcode::Select if self.is_late => {
                self.unfinished.push(branch.value);
                return false;
            }
            _ => return false,
        };
        self.set_jump(block, target);
        self.did("decided branch")
    }

    /// Ends the block after a call that never returns.
    pub(super) fn cut_after(&mut self, call: Value) {
        let block = self.home(call);
        while let Some(last) = self.previous(self.terminator(block)).filter(|&last| last != call) {
            self.erase(last);
        }
        self.set_terminator(block, Inst::new(Opcode::Unreachable, Type::VOID), &[], &[]);
        self.did("call that never returns");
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

    /// Moves what both sides of a branch begin with to just before the branch.
    pub(super) fn hoist_common_code(&mut self, head: Block) -> bool {
        let &[yes, no] = self.successors(head) else { return false };
        let mut hoisted = false;
        while let (Some(kept), Some(twin)) = (self.first(yes), self.first(no))
            && self.inst(kept) == self.inst(twin)
            && self.operands(kept) == self.operands(twin)
            && [yes, no].iter().all(|&side| self.predecessors(side).len() == 1 && self.info[side].state != State::Ahead)
            && !self.effects(kept).contains(Effects::PINNED)
        {
            self.function.move_before(kept, self.terminator(head));
            self.replace(twin, kept);
            self.revisit_block(yes);
            hoisted = self.did("hoisted common code");
        }
        hoisted
    }
}
