//! Edits of instructions that queue whatever they may have made simpler.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{KnownBits, fold, has_known_bits};
use heddle_plugin::{Block, Inst, Opcode, TargetInfo, Type, Value};
use smallvec::SmallVec;

use super::{Editor, State};
use crate::scalar::simplify::rules::language::{Graph, Term};

impl Graph for Editor<'_, '_> {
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

    fn is_tiny(&self) -> bool {
        self.minimizes_size()
    }

    fn machine(&self) -> &TargetInfo {
        self.target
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

impl Editor<'_, '_> {
    #[inline]
    pub fn term(&self, value: Value) -> Term {
        Term { value, inst: self.inst(value) }
    }

    #[inline]
    pub fn home(&self, instruction: Value) -> Block {
        self.block_of(instruction).expect("an instruction stands in a block")
    }

    /// Adds an instruction before the cursor, unless it folds.
    pub fn insert(&mut self, inst: Inst, operands: &[Value]) -> Value {
        if let Some(folded) = fold::value(self.function, inst, operands) {
            return folded;
        }
        let value = self.function.before(self.cursor).insert(inst, operands);
        if has_known_bits(inst.ty) {
            self.record_bits(value, self.derive_bits(self.term(value)));
        }
        self.enqueue(value);
        value
    }

    pub fn convert(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.insert(Inst::new(opcode, to), &[value]) }
    }

    pub fn add_phi(&mut self, block: Block, ty: Type, incoming: &[Value]) -> Value {
        let phi = self.function.add_phi(block, ty, incoming);
        self.enqueue(phi);
        phi
    }

    #[inline]
    pub fn record_bits(&mut self, value: Value, known: KnownBits) {
        self.bits[value] = [(!known.possible).bits, known.sure.bits];
    }

    /// Replaces an instruction everywhere, and removes it.
    pub fn replace(&mut self, old: Value, new: Value) {
        if self.use_count(new) == 0 && new > old && self.block_of(new).is_some() {
            self.function.copy_source(new, old);
        }
        self.revisit_users(old);
        self.function.replace_uses(old, new);
        self.erase(old);
    }

    pub fn set_operand(&mut self, user: Value, index: usize, operand: Value) {
        self.release(self.function.operand(user, index));
        self.function.set_operand(user, index, operand);
        self.revisit(user);
    }

    pub fn erase(&mut self, value: Value) {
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
    pub fn release(&mut self, value: Value) {
        if !self.is_constant(value) {
            self.lost_use.push(value);
        }
    }

    pub fn release_operands(&mut self, user: Value) {
        for &operand in self.function.operands(user) {
            if !self.is_constant(operand) {
                self.lost_use.push(operand);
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

    pub fn enqueue(&mut self, value: Value) {
        self.states[value] = State::Queued;
        self.queued_values.push(value);
    }

    #[inline]
    pub fn revisit(&mut self, value: Value) {
        if self.states[value] == State::Settled {
            self.enqueue(value);
        }
    }

    pub fn revisit_users(&mut self, value: Value) {
        for user in self.function.users(value) {
            if self.states[user] == State::Settled {
                self.states[user] = State::Queued;
                self.queued_values.push(user);
            }
        }
    }
}
