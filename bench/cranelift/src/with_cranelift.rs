//! Compiling through Cranelift's API, as a JIT in production would: without the verifier, and with one module and one
//! set of contexts for all functions.

use anyhow::Result;
use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};

use crate::functions::{Builder, Function, Operation};
use crate::{Code, Jit};

pub struct Cranelift {
    module: JITModule,
    context: Context,
    building: FunctionBuilderContext,
}

impl Cranelift {
    pub fn new() -> Result<Self> {
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        Ok(Self { context: module.make_context(), module, building: FunctionBuilderContext::new() })
    }
}

impl Jit for Cranelift {
    fn compile(&mut self, function: Function) -> Result<Code> {
        let Self { module, context, building } = self;
        let signature = &mut context.func.signature;
        signature.params.extend([AbiParam::new(I64); 2]);
        signature.returns.push(AbiParam::new(I64));
        let id = module.declare_anonymous_function(signature)?;

        let mut builder = FunctionBuilder::new(&mut context.func, building);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        function.build(&mut Building { builder: &mut builder, module, id, entry });
        builder.seal_all_blocks();
        builder.finalize(module.target_config());

        module.define_function(id, context)?;
        module.clear_context(context);
        module.finalize_definitions()?;
        // SAFETY: that is the function's type, and the module never frees its memory.
        Ok(unsafe { std::mem::transmute::<*const u8, Code>(module.get_finalized_function(id)) })
    }
}

struct Building<'b, 'f> {
    builder: &'b mut FunctionBuilder<'f>,
    module: &'b mut JITModule,
    id: FuncId,
    entry: Block,
}

impl Builder for Building<'_, '_> {
    type Value = Value;
    type Variable = Variable;
    type Block = Block;

    fn arguments(&mut self) -> [Value; 2] {
        [0, 1].map(|index| self.builder.block_params(self.entry)[index])
    }

    fn constant(&mut self, number: i64) -> Value {
        self.builder.ins().iconst(I64, number)
    }

    fn apply(&mut self, operation: Operation, left: Value, right: Value) -> Value {
        let emit = self.builder.ins();
        match operation {
            Operation::Add => emit.iadd(left, right),
            Operation::Subtract => emit.isub(left, right),
            Operation::Multiply => emit.imul(left, right),
            Operation::And => emit.band(left, right),
            Operation::Xor => emit.bxor(left, right),
            Operation::ShiftLeft => emit.ishl(left, right),
            Operation::ShiftRight => emit.ushr(left, right),
        }
    }

    fn load(&mut self, address: Value) -> Value {
        self.builder.ins().load(I64, MemFlagsData::trusted(), address, 0)
    }

    fn call_self(&mut self, arguments: [Value; 2]) -> Value {
        let callee = self.module.declare_func_in_func(self.id, self.builder.func);
        let call = self.builder.ins().call(callee, &arguments);
        self.builder.inst_results(call)[0]
    }

    fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.builder.declare_var(I64);
        self.set(variable, initial);
        variable
    }

    fn get(&mut self, variable: Variable) -> Value {
        self.builder.use_var(variable)
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.builder.def_var(variable, value);
    }

    fn block(&mut self) -> Block {
        self.builder.create_block()
    }

    fn switch_to(&mut self, block: Block) {
        self.builder.switch_to_block(block);
    }

    fn jump(&mut self, target: Block) {
        self.builder.ins().jump(target, &[]);
    }

    fn branch_if_less(&mut self, left: Value, right: Value, then: Block, otherwise: Block) {
        let is_less = self.builder.ins().icmp(IntCC::UnsignedLessThan, left, right);
        self.builder.ins().brif(is_less, then, &[], otherwise, &[]);
    }

    fn ret(&mut self, result: Value) {
        self.builder.ins().return_(&[result]);
    }
}
