//! Building one function, and constructing SSA form for its variables.
//!
//! Reading a variable that its block has not set makes a phi. When the function is finished, all edges are known: each
//! phi reads the variable at the end of its predecessors, which may make more. Then the trivial ones are removed.

use std::ops::{Deref, DerefMut};

use heddle_plugin::{Access, Block, Builder, Function, Inst, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::source::{Named, Source};

/// A mutable local of one function. It is zero until it is set.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Variable {
    number: u32,
    /// `NONE` unless it has a name.
    slot: Value,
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
    source: Source,
}

impl<'s> FunctionBuilder<'s> {
    pub(super) fn new(function: Function<'s>) -> Self {
        let (definitions, phis, dead_blocks, source) = Default::default();
        Self { function, block: Block::ENTRY, variable_count: 0, definitions, phis, dead_blocks, source }
    }

    /// A new variable.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variable_count += 1;
        Variable { number: self.variable_count, slot: Value::NONE, ty }
    }

    /// Says which line of the source the instructions from here on come from. The first is the function's own.
    ///
    /// With that, and [`Options::debugger`](crate::Options::debugger), gdb can stop at lines and step through them.
    pub fn set_line(&mut self, line: u32) {
        self.source.lines.push((self.function.value_limit(), line));
    }

    /// A new variable that a debugger can show, if the function has [lines](Self::set_line).
    pub fn named_variable(&mut self, name: &str, ty: Type) -> Variable {
        let zero = self.function.zero(ty);
        self.named(name, zero, false)
    }

    /// The same for a parameter, which starts as that argument. A debugger lists them in the order of these calls.
    ///
    /// # Panics
    /// If the function has no such argument.
    pub fn parameter(&mut self, name: &str, position: usize) -> Variable {
        self.named(name, self.arguments()[position], true)
    }

    fn named(&mut self, name: &str, initial: Value, is_parameter: bool) -> Variable {
        let (ty, line) = (self.ty(initial), self.source.lines.last().map(|line| line.1));
        // It is set before anything else happens, which belongs to no line.
        line.into_iter().for_each(|_| self.set_line(0));
        let slot = self.function.add_slot(ty.size(), ty.align());
        let next = self.next(slot);
        let mut builder =
            if let Some(next) = next { self.function.before(next) } else { self.function.at_end(Block::ENTRY) };
        builder.store(slot, initial, Access::aligned(ty.align()));
        line.into_iter().for_each(|line| self.set_line(line));
        self.source.variables.push(Named { name: name.to_owned(), ty, slot, is_parameter });
        Variable { slot, ..self.variable(ty) }
    }

    /// The value that a variable has here.
    pub fn get(&mut self, variable: Variable) -> Value {
        if variable.slot != Value::NONE {
            return self.emit().load(variable.ty, variable.slot, Access::aligned(variable.ty.align()));
        }
        let block = self.open_block();
        self.value_in(block, variable)
    }

    /// Gives a variable a value of its type.
    ///
    /// # Panics
    /// If the value has another type.
    pub fn set(&mut self, variable: Variable, value: Value) {
        assert!(self.ty(value) == variable.ty, "a variable of type {} is set to a {}", variable.ty, self.ty(value));
        if variable.slot != Value::NONE {
            self.emit().store(variable.slot, value, Access::aligned(variable.ty.align()));
            return;
        }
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

    pub(super) fn finish(mut self) -> Source {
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
        self.source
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
