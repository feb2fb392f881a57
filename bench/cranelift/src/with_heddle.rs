//! Compiling through Heddle's API, with its default options.

use anyhow::{Context, Result};
use heddle::build::{
    Access, Block, FunctionBuilder, IntPredicate, ModuleBuilder, Opcode, Signature, Symbol, Type, Value, Variable,
};
use heddle::{Compiler, Imports};

use crate::functions::{Builder, Function, Operation};
use crate::{Code, Jit};

#[derive(Default)]
pub struct Heddle {
    compiler: Compiler,
    imports: Imports,
    compiled: Vec<heddle::Jit>,
}

impl Jit for Heddle {
    fn compile(&mut self, function: Function) -> Result<Code> {
        let mut module = ModuleBuilder::new("comparison");
        let symbol = module.declare("function", Signature::new(Type::I64, &[Type::I64; 2]))?;
        module.define(symbol, |builder| function.build(&mut Building { builder, symbol }))?;
        let jit = self.compiler.jit(module.finish(), &self.imports)?;
        // SAFETY: that is the function's type, and `self` keeps its memory.
        let code = unsafe { jit.function("function") }.context("the function is not exported");
        self.compiled.push(jit);
        code
    }
}

struct Building<'b, 's> {
    builder: &'b mut FunctionBuilder<'s>,
    symbol: Symbol,
}

impl Builder for Building<'_, '_> {
    type Value = Value;
    type Variable = Variable;
    type Block = Block;

    fn arguments(&mut self) -> [Value; 2] {
        [0, 1].map(|index| self.builder.arguments()[index])
    }

    fn constant(&mut self, number: i64) -> Value {
        self.builder.int(Type::I64, number)
    }

    fn apply(&mut self, operation: Operation, left: Value, right: Value) -> Value {
        let opcode = match operation {
            Operation::Add => Opcode::Add,
            Operation::Subtract => Opcode::Sub,
            Operation::Multiply => Opcode::Mul,
            Operation::And => Opcode::And,
            Operation::Xor => Opcode::Xor,
            Operation::ShiftLeft => Opcode::Shl,
            Operation::ShiftRight => Opcode::LShr,
        };
        self.builder.emit().binary(opcode, left, right)
    }

    fn load(&mut self, address: Value) -> Value {
        let pointer = self.builder.emit().cast(Opcode::IntToPtr, address, Type::PTR);
        self.builder.emit().load(Type::I64, pointer, Access::aligned(8))
    }

    fn call_self(&mut self, arguments: [Value; 2]) -> Value {
        self.builder.emit().call(self.symbol, &arguments)
    }

    fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.builder.variable(Type::I64);
        self.set(variable, initial);
        variable
    }

    fn get(&mut self, variable: Variable) -> Value {
        self.builder.get(variable)
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.builder.set(variable, value);
    }

    fn block(&mut self) -> Block {
        self.builder.add_block()
    }

    fn switch_to(&mut self, block: Block) {
        self.builder.switch_to(block);
    }

    fn jump(&mut self, target: Block) {
        self.builder.jump(target);
    }

    fn branch_if_less(&mut self, left: Value, right: Value, then: Block, otherwise: Block) {
        let is_less = self.builder.emit().icmp(IntPredicate::Ult, left, right);
        self.builder.branch(is_less, then, otherwise);
    }

    fn ret(&mut self, result: Value) {
        self.builder.ret(Some(result));
    }
}
