//! From Tiny's syntax tree to a Heddle module.

use std::collections::HashMap;
use std::error::Error;

use heddle::Module;
use heddle::build::{
    Block, FunctionBuilder, IntPredicate, ModuleBuilder, Opcode, Signature, Symbol, Type, Value, Variable,
};

use crate::syntax::{Body, Definition, Expression, Statement};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub fn module(file: &str, definitions: &[Definition<'_>]) -> Result<Module> {
    let mut module = ModuleBuilder::new("tiny");
    module.set_source_file(file);
    let mut functions = HashMap::new();
    let defined = definitions.iter().map(|definition| (definition.name, definition.parameters.len()));
    for (name, arity) in defined.chain([("print", 1), ("main", 0)]) {
        functions.insert(name, module.declare(name, Signature::new(Type::I64, &vec![Type::I64; arity]))?);
    }
    for definition in definitions {
        module.try_define(functions[definition.name], |builder| {
            Lowering { builder, functions: &functions, variables: HashMap::new() }.function(definition)
        })?;
    }
    Ok(module.finish())
}

struct Lowering<'a, 's> {
    builder: &'a mut FunctionBuilder<'s>,
    functions: &'a HashMap<&'a str, Symbol>,
    variables: HashMap<&'a str, Variable>,
}

impl<'a> Lowering<'a, '_> {
    fn variable(&mut self, name: &'a str) -> Variable {
        *self.variables.entry(name).or_insert_with(|| self.builder.named_variable(name, Type::I64))
    }

    fn function(&mut self, definition: &Definition<'a>) -> Result {
        self.builder.set_line(definition.line);
        for (position, name) in definition.parameters.iter().enumerate() {
            self.variables.insert(name, self.builder.parameter(name, position));
        }
        self.body(&definition.body)?;
        self.statement(&Statement::Return(Expression::Number(0)))
    }

    fn body(&mut self, body: &Body<'a>) -> Result {
        body.iter().try_for_each(|(line, statement)| {
            self.builder.set_line(*line);
            self.statement(statement)
        })
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result {
        match statement {
            Statement::Assign(name, expression) => {
                let (variable, value) = (self.variable(name), self.expression(expression)?);
                self.builder.set(variable, value);
            }
            Statement::If(condition, then, otherwise) => {
                let [then_block, else_block, join] = [(); 3].map(|()| self.builder.add_block());
                self.branch(condition, then_block, else_block)?;
                self.block(then_block, then, join)?;
                self.block(else_block, otherwise, join)?;
                self.builder.switch_to(join);
            }
            Statement::While(condition, body) => {
                let [header, body_block, exit] = [(); 3].map(|()| self.builder.add_block());
                self.builder.jump(header);
                self.builder.switch_to(header);
                self.branch(condition, body_block, exit)?;
                self.block(body_block, body, header)?;
                self.builder.switch_to(exit);
            }
            Statement::Return(expression) => {
                let result = self.expression(expression)?;
                self.builder.ret(Some(result));
            }
            Statement::Evaluate(expression) => _ = self.expression(expression)?,
        }
        Ok(())
    }

    fn block(&mut self, block: Block, body: &Body<'a>, next: Block) -> Result {
        self.builder.switch_to(block);
        self.body(body)?;
        self.builder.jump(next);
        Ok(())
    }

    fn branch(&mut self, condition: &Expression<'a>, if_true: Block, if_false: Block) -> Result {
        let (value, zero) = (self.expression(condition)?, self.builder.zero(Type::I64));
        let holds = self.builder.emit().icmp(IntPredicate::Ne, value, zero);
        self.builder.branch(holds, if_true, if_false);
        Ok(())
    }

    fn expression(&mut self, expression: &Expression<'a>) -> Result<Value> {
        Ok(match expression {
            Expression::Number(number) => self.builder.int(Type::I64, *number),
            Expression::Variable(name) => {
                let variable = self.variable(name);
                self.builder.get(variable)
            }
            Expression::Call(name, arguments) => {
                let callee = *self.functions.get(name).ok_or(format!("there is no function `{name}`"))?;
                let arguments =
                    arguments.iter().map(|argument| self.expression(argument)).collect::<Result<Vec<_>>>()?;
                self.builder.emit().call(callee, &arguments)
            }
            Expression::Binary(operator, operands) => {
                let (left, right) = (self.expression(&operands[0])?, self.expression(&operands[1])?);
                let mut emit = self.builder.emit();
                match *operator {
                    "+" => emit.binary(Opcode::Add, left, right),
                    "-" => emit.binary(Opcode::Sub, left, right),
                    "*" => emit.binary(Opcode::Mul, left, right),
                    "/" => emit.binary(Opcode::SDiv, left, right),
                    "%" => emit.binary(Opcode::SRem, left, right),
                    _ => {
                        let predicate = if *operator == "<" { IntPredicate::Slt } else { IntPredicate::Eq };
                        let holds = emit.icmp(predicate, left, right);
                        emit.cast(Opcode::ZExt, holds, Type::I64)
                    }
                }
            }
        })
    }
}
