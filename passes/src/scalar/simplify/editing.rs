//! Edits that queue whatever they may have made simpler.

use heddle_plugin::{Block, Function, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::rules::known_bits::KnownBits;
use super::rules::language::{Graph, Term};
use super::{BlockInfo, Simplifier, State};
use crate::fold::{self, Int};

impl Graph for Simplifier<'_, '_> {
    #[inline(always)]
    fn operand(&self, term: Term, index: usize) -> Term {
        self.term(self.function.operand(term.value, index))
    }

    #[inline]
    fn has_one_use(&self, term: Term) -> bool {
        self.use_count(term.value) == 1
    }

    fn is_next_value(&self, next: Term, phi: Term) -> bool {
        phi.opcode == Opcode::Phi
            && self.block_of(next.value) != self.block_of(self.cursor)
            && self.operands(phi.value).iter().take(8).any(|&incoming| incoming == next.value)
    }

    #[inline(always)]
    fn known(&self, term: Term) -> KnownBits {
        if let Some(number) = term.int() {
            return KnownBits::exactly(number);
        }
        let [clear, set] = self.bits[term.value];
        KnownBits { sure: Int { bits: set, ty: term.ty }, possible: Int::new(term.ty, !clear) }
    }

    fn is_late(&self) -> bool {
        self.is_late
    }

    fn constant(&mut self, number: Int) -> Term {
        let value = number.intern(self.function);
        self.term(value)
    }

    fn emit(&mut self, inst: Inst, operands: &[Term]) -> Term {
        let operands: SmallVec<[Value; 3]> = operands.iter().map(|operand| operand.value).collect();
        let value = self.insert(inst, &operands);
        self.term(value)
    }
}

/// Instructions.
impl Simplifier<'_, '_> {
    #[inline]
    pub(super) fn term(&self, value: Value) -> Term {
        Term { value, inst: self.inst(value) }
    }

    /// Adds an instruction before the cursor, unless it folds.
    pub(super) fn insert(&mut self, inst: Inst, operands: &[Value]) -> Value {
        if let Some(folded) = fold::value(self.function, inst, operands) {
            return folded;
        }
        let value = self.function.before(self.cursor).insert(inst, operands);
        if has_known_bits(inst.ty) {
            self.record_bits(value, KnownBits::of(self, self.term(value)));
        }
        self.enqueue(value);
        value
    }

    pub(super) fn convert(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.insert(Inst::new(opcode, to), &[value]) }
    }

    pub(super) fn add_phi(&mut self, block: Block, ty: Type, incoming: &[Value]) -> Value {
        let phi = self.function.add_phi(block, ty, incoming);
        self.enqueue(phi);
        phi
    }

    #[inline]
    pub(super) fn record_bits(&mut self, value: Value, known: KnownBits) {
        self.bits[value] = [(!known.possible).bits, known.sure.bits];
    }

    /// Replaces an instruction everywhere, and removes it.
    pub(super) fn replace(&mut self, old: Value, new: Value) {
        if self.use_count(new) == 0 && new > old && self.block_of(new).is_some() {
            self.function.copy_source(new, old);
        }
        self.revisit_users(old);
        self.function.replace_uses(old, new);
        self.erase(old);
    }

    pub(super) fn set_operand(&mut self, user: Value, index: usize, operand: Value) {
        self.release(self.function.operand(user, index));
        self.function.set_operand(user, index, operand);
        self.revisit(user);
    }

    pub(super) fn erase(&mut self, value: Value) {
        if value == self.upcoming {
            self.upcoming = self.next(value).unwrap_or(Value::NONE);
        }
        self.release_operands(value);
        if let Some(block) = self.block_of(value) {
            self.revisit_block(block);
        }
        self.function.remove(value);
    }

    #[inline]
    pub(super) fn release(&mut self, value: Value) {
        if !self.is_constant(value) {
            self.released.push(value);
        }
    }

    pub(super) fn release_operands(&mut self, user: Value) {
        for &operand in self.function.operands(user) {
            if !self.is_constant(operand) {
                self.released.push(operand);
            }
        }
    }

    /// Removes a value that has lost its last use. With one use left, rules that want only one may fit.
    pub(super) fn check_needed(&mut self, value: Value) {
        match self.use_count(value) {
            _ if self.block_of(value).is_none() => {}
            0 if !self.has_side_effects(value) => self.erase(value),
            1 => self.revisit_users(value),
            _ => {}
        }
    }

    pub(super) fn enqueue(&mut self, value: Value) {
        self.states[value] = State::Queued;
        self.queued_values.push(value);
    }

    #[inline]
    pub(super) fn revisit(&mut self, value: Value) {
        if self.states[value] == State::Settled {
            self.enqueue(value);
        }
    }

    pub(super) fn revisit_users(&mut self, value: Value) {
        for user in self.function.users(value) {
            if self.states[user] == State::Settled {
                self.states[user] = State::Queued;
                self.queued_values.push(user);
            }
        }
    }
}

/// Whether bits are recorded for values of this type.
#[inline]
pub(super) fn has_known_bits(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64
}

/// Blocks and edges.
impl Simplifier<'_, '_> {
    #[inline]
    pub(super) fn revisit_block(&mut self, block: Block) {
        if self.info[block].state == State::Settled {
            self.info[block].state = State::Queued;
            self.queued_blocks.push_back(block);
        }
    }

    /// Adds a block that takes the place of `model` on some paths, and is no header.
    pub(super) fn add_block_like(&mut self, model: Block) -> Block {
        let block = self.function.add_block();
        self.info[block] = BlockInfo { rank: self.info[model].rank, is_header: false, state: State::Settled };
        self.revisit_block(block);
        block
    }

    /// Adds a block for `head` to lead to. Ranks start out even, which leaves one before each old successor's.
    pub(super) fn add_block_after(&mut self, head: Block) -> Block {
        let block = self.add_block_like(head);
        self.info[block].rank += 1;
        block
    }

    /// To be called before an edge is removed or sent elsewhere.
    pub(super) fn release_edge(&mut self, block: Block, successor: usize) {
        let (target, edge) = (self.successors(block)[successor], self.predecessor_index(block, successor));
        self.bereaved.push(target);
        self.revisit_block(target);
        let mut walk = self.walk(target);
        while let Some(phi) = walk.next(self).filter(|&it| self.opcode(it) == Opcode::Phi) {
            self.release(self.function.operand(phi, edge));
            self.revisit(phi);
        }
    }

    /// Replaces a block's terminator. Phis keep their values in the blocks that it still leads to.
    pub(super) fn set_terminator(&mut self, block: Block, inst: Inst, operands: &[Value], successors: &[Block]) {
        self.release_operands(self.terminator(block));
        (0..self.successors(block).len()).for_each(|successor| self.release_edge(block, successor));
        self.function.set_terminator(block, inst, operands, successors);
        self.revisit_block(block);
    }

    pub(super) fn set_jump(&mut self, block: Block, target: Block) {
        self.set_terminator(block, Inst::new(Opcode::Jump, Type::VOID), &[], &[target]);
    }

    pub(super) fn set_branch(&mut self, block: Block, condition: Value, targets: [Block; 2], probability: Option<f32>) {
        let branch = Inst::new(Opcode::Branch, Type::VOID).with_probability(probability);
        self.set_terminator(block, branch, &[condition], &targets);
    }

    pub(super) fn delete_block(&mut self, block: Block) {
        (0..self.successors(block).len()).for_each(|successor| self.release_edge(block, successor));
        let mut walk = self.walk(block);
        while let Some(value) = walk.next(self) {
            if value == self.upcoming {
                self.upcoming = Value::NONE;
            }
            self.release_operands(value);
        }
        self.function.remove_block(block);
    }
}

/// Gives the phis at the end of one edge the values that they have on another edge to the same block.
pub(super) fn copy_incoming(function: &mut Function, target: Block, from: usize, to: usize) {
    let mut walk = function.walk(target);
    while let Some(phi) = walk.next(function).filter(|&it| function.opcode(it) == Opcode::Phi) {
        function.set_operand(phi, to, function.operand(phi, from));
    }
}
