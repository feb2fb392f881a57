//! Building one function, and constructing SSA form for its variables.
//!
//! Reading a variable that its block has not set makes a phi. When the function is finished, all edges are known: each
//! phi reads the variable at the end of its predecessors, which may make more. Then the trivial ones are removed.

use std::ops::{Deref, DerefMut};

use heddle_plugin::{Block, Builder, Function, Inst, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// A mutable local of one function. It is zero until it is set.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Variable {
    number: u32,
    ty: Type,
}

/// Builds a function block by block, starting in its entry.
///
/// It also stands for its [`Function`], which has the arguments, and makes blocks, constants, strings and globals.
/// What is emitted after a block has ended, such as statements after a `return`, is unreachable and is dropped.
pub struct FunctionBuilder<'s> {
    function: Function<'s>,
    block: Block,
    variable_count: u32,
    /// The value that a variable has at the end of a block, as far as the block is built.
    definitions: FxHashMap<(Block, Variable), Value>,
    phis: Vec<(Value, Block, Variable)>,
    /// The blocks made for code that follows a terminator.
    dead_blocks: Vec<Block>,
}

impl<'s> FunctionBuilder<'s> {
    pub(super) fn new(function: Function<'s>) -> Self {
        let (definitions, phis, dead_blocks) = Default::default();
        Self { function, block: Block::ENTRY, variable_count: 0, definitions, phis, dead_blocks }
    }

    /// A new variable.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variable_count += 1;
        Variable { number: self.variable_count, ty }
    }

    /// The value that a variable has here.
    pub fn get(&mut self, variable: Variable) -> Value {
        let block = self.open_block();
        self.value_in(block, variable)
    }

    /// Gives a variable a value of its type.
    ///
    /// # Panics
    /// If the value has another type.
    pub fn set(&mut self, variable: Variable, value: Value) {
        assert!(self.ty(value) == variable.ty, "a variable of type {} is set to a {}", variable.ty, self.ty(value));
        let block = self.open_block();
        self.definitions.insert((block, variable), value);
    }

    /// Adds instructions to the end of the current block.
    pub fn emit(&mut self) -> Builder<'_, 's> {
        let block = self.open_block();
        self.function.at_end(block)
    }

    /// Goes on building in another block, from [`Function::add_block`].
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, target: Block) {
        let block = self.open_block();
        self.function.set_jump(block, target);
    }

    /// Ends the current block with a branch on an `i1`.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let block = self.open_block();
        self.function.set_branch(block, condition, if_true, if_false);
    }

    /// Ends the current block with a choice among cases, each for a different number.
    pub fn switch(&mut self, selector: Value, cases: &[(i64, Block)], default: Block) {
        let (block, ty) = (self.open_block(), self.ty(selector));
        let (mut operands, mut successors) = (vec![selector], vec![default]);
        for &(number, target) in cases {
            operands.push(self.int(ty, number));
            successors.push(target);
        }
        self.function.set_terminator(block, Inst::new(Opcode::Switch, Type::VOID), &operands, &successors);
    }

    /// Ends the current block by returning.
    pub fn ret(&mut self, result: Option<Value>) {
        let block = self.open_block();
        self.function.set_terminator(block, Inst::new(Opcode::Ret, Type::VOID), result.as_slice(), &[]);
    }

    /// Ends the current block with the promise that control never gets there.
    pub fn unreachable(&mut self) {
        let block = self.open_block();
        self.function.set_unreachable(block);
    }

    fn has_ended(&self, block: Block) -> bool {
        self.last(block).is_some_and(|last| self.opcode(last).is_terminator())
    }

    fn open_block(&mut self) -> Block {
        if self.has_ended(self.block) {
            self.block = self.function.add_block();
            self.dead_blocks.push(self.block);
        }
        self.block
    }

    fn value_in(&mut self, block: Block, variable: Variable) -> Value {
        *self.definitions.entry((block, variable)).or_insert_with(|| {
            if block == Block::ENTRY {
                return self.function.zero(variable.ty);
            }
            let phi = self.function.add_phi(block, variable.ty, &[]);
            self.phis.push((phi, block, variable));
            phi
        })
    }

    pub(super) fn finish(mut self) {
        let is_unreachable =
            |block| block != Block::ENTRY && self.predecessors(block).is_empty() && !self.has_ended(block);
        for block in self.collect(self.blocks().filter(|&block| is_unreachable(block))) {
            self.function.set_unreachable(block);
        }
        let mut filled = 0;
        while let Some(&(phi, block, variable)) = self.phis.get(filled) {
            for index in 0..self.predecessors(block).len() {
                let incoming = self.value_in(self.predecessors(block)[index], variable);
                self.function.set_operand(phi, index, incoming);
            }
            filled += 1;
        }
        for block in std::mem::take(&mut self.dead_blocks) {
            self.function.remove_block(block);
        }
        self.remove_trivial_phis();
    }

    fn remove_trivial_phis(&mut self) {
        let mut pending = self.collect(self.phis.iter().map(|&(phi, ..)| phi));
        while let Some(phi) = pending.pop() {
            if self.opcode(phi) != Opcode::Phi {
                continue;
            }
            let mut incoming = self.operands(phi).iter().copied().filter(|&value| value != phi);
            let first = incoming.next();
            if incoming.all(|value| Some(value) == first) {
                pending.extend(self.users(phi));
                let ty = self.ty(phi);
                let only = first.unwrap_or_else(|| self.function.zero(ty));
                self.function.replace(phi, only);
            }
        }
    }
}

impl<'s> Deref for FunctionBuilder<'s> {
    type Target = Function<'s>;

    fn deref(&self) -> &Function<'s> {
        &self.function
    }
}

impl DerefMut for FunctionBuilder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.function
    }
}
