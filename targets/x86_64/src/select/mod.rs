//! Instruction selection.
//!
//! Blocks and instructions are visited last first, so every use of a value is met before its definition. A use either
//! *folds* the value into its own instruction (an address, a load, a comparison) or *demands* it in a virtual register.
//! An instruction without effects that nothing has demanded by the time it is reached needs no code.
//!
//! In a register, the bits above an integer's width are garbage unless [`values`] knows them to be zero. An `i1` is 0
//! or 1 in its low byte.

mod address;
mod assembly;
mod atomic;
mod build;
mod call;
mod canary;
mod carry;
mod compare;
mod constants;
mod control;
mod distant;
mod float;
mod integer;
mod intrinsic;
mod memory;
mod shift;
mod stack;
mod switch;
mod values;
mod vector;
mod vex;
mod x87;

pub use atomic::EXCHANGE_PAIR;
use heddle_machine::attributes::{CodeOptions, diagnose_call};
use heddle_machine::frame::Object;
use heddle_machine::{Code, Flow, NONE};
use heddle_plugin::{Block, Error, Function, Inst, List, Opcode, Result, Symbol, Type, Value};
pub use vector::intrinsics::sse_intrinsic;
pub use vector::takes_vector;

use crate::abi::{Arguments, Passed};
use crate::steps::{Library, Program};
use crate::survey::Survey;

pub struct Selector<'a, 's> {
    function: &'a Function<'s>,
    survey: &'a Survey<'a, 's>,
    flow: &'a Flow,
    code: &'a mut Code,
    program: &'a mut Program,
    options: &'a CodeOptions,
    /// Whether the code may be loaded anywhere, far from the symbols that other modules define.
    is_pic: bool,
    /// By value.
    known: &'s mut [values::Known],
    /// By block: the latest edge into it that selection has met.
    edge_into: &'s mut [u32],
    /// Where each of the function's own arguments arrives, and what they take together.
    passed: &'s [Passed],
    incoming: Arguments,
    /// The block and the instruction being selected.
    block: u32,
    root: Value,
    pending: build::Pending,
    /// How many more blocks values may cross: see [`distant`].
    span_budget: usize,
    /// A division that is yet to be reached, and a later one whose result it is to give as well.
    divisions: Option<(Value, Value)>,
    /// The lifetime markers with their blocks, last first.
    markers: List<'s, (u32, Value)>,
    scratch_object: Option<Object>,
    register_save_area: Option<Object>,
    canary: Option<canary::Canary>,
    /// Indexed by [`Library`]; `Symbol::NONE` until it is called.
    libraries: [Symbol; Library::COUNT],
    /// The calls that the user is to hear of, last first.
    diagnosed_calls: List<'s, Value>,
    refusal: Option<Error>,
}

/// Fills `code` and `program` with the function's instructions.
pub fn select<'s>(
    function: &Function<'s>,
    survey: &Survey<'_, 's>,
    flow: &Flow,
    code: &mut Code,
    program: &mut Program,
    options: &CodeOptions,
    is_pic: bool,
) -> Result {
    code.start(flow);
    program.start(flow.blocks.len());
    let (scratch, mut incoming) = (function.scratch(), Arguments::default());
    let mut selector = Selector {
        function,
        survey,
        flow,
        code,
        program,
        options,
        is_pic,
        known: scratch.alloc_slice_fill_copy(function.value_limit(), values::Known::NOTHING),
        edge_into: scratch.alloc_slice_fill_copy(flow.blocks.len(), NONE),
        passed: scratch.alloc_slice_fill_iter(function.signature().params().map(|param| incoming.place(param))),
        incoming,
        block: 0,
        root: Value::NONE,
        pending: build::Pending::default(),
        span_budget: distant::budget(flow.blocks.len()),
        divisions: None,
        markers: function.list(),
        scratch_object: None,
        register_save_area: None,
        canary: None,
        libraries: [Symbol::NONE; Library::COUNT],
        diagnosed_calls: function.list(),
        refusal: None,
    };
    selector.canary = selector.place_canary()?;
    if options.optimize {
        selector.find_clean_phis();
    } else if function.has_locations() {
        selector.place_variables();
    }
    for block in (0..flow.blocks.len() as u32).rev() {
        selector.select_block(block)?;
    }
    selector.share_slots();
    selector.code.finish();
    selector.diagnosed_calls.iter().rev().for_each(|&call| diagnose_call(function, call));
    Ok(())
}

impl Selector<'_, '_> {
    fn select_block(&mut self, block: u32) -> Result {
        let (function, source) = (self.function, Block::from_raw(self.flow.blocks[block as usize].source));
        self.block = block;
        self.root = function.terminator(source);
        self.pass_phi_arguments(source);
        let mut upcoming = self.survey.tail_call(source).or(Some(self.root));
        while let Some(value) = upcoming {
            let inst = function.inst(value);
            if inst.opcode == Opcode::Phi {
                break;
            }
            upcoming = function.previous(value);
            self.store_if_parked(value);
            if self.needs_code(value, inst) {
                self.root = value;
                self.select_instruction(value, inst);
                self.finish();
                self.code.end_group();
                self.check()?;
            }
        }
        if block == 0 {
            self.root = function.first(source).unwrap_or(self.root);
            function.arguments().iter().for_each(|&argument| self.store_if_parked(argument));
            self.receive_arguments();
            self.store_canary();
        }
        self.start_block(source);
        self.finish();
        self.code.end_block(block);
        self.check()
    }

    #[inline]
    fn select_instruction(&mut self, value: Value, inst: Inst) {
        match inst.opcode {
            Opcode::Jump | Opcode::Branch | Opcode::IndirectJump | Opcode::Unreachable => self.select_jump(value, inst),
            Opcode::Switch => self.select_switch(value),
            Opcode::Ret => self.select_return(value),
            Opcode::Call | Opcode::Invoke | Opcode::CallBranch => self.select_call(value, inst),
            Opcode::LandingPad => self.select_landing_pad(value, inst),
            Opcode::EhTypeId => self.select_type_id(value),
            Opcode::Load if inst.ty != Type::F80 => self.select_load(value, inst),
            Opcode::Store if self.operand_type(value, 1) != Type::F80 => self.select_store(value, inst),
            Opcode::Load | Opcode::Store => self.select_x87(value, inst),
            Opcode::PtrAdd => self.select_pointer_add(value),
            Opcode::MemCpy | Opcode::MemMove => self.select_copy(value, inst),
            Opcode::MemSet => self.select_fill(value, inst),
            Opcode::MachineAccess if inst.imm == EXCHANGE_PAIR => self.exchange_pair(value),
            Opcode::Machine | Opcode::MachineAccess => self.select_vex(value, inst),
            Opcode::Prefetch => self.select_prefetch(value, inst),
            Opcode::ThreadLocal => self.select_thread_local(value),
            Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence => self.select_atomic(value, inst),
            Opcode::Alloca
            | Opcode::StackSave
            | Opcode::StackRestore
            | Opcode::FrameAddress
            | Opcode::ReturnAddress
            | Opcode::VaStart
            | Opcode::VaCopy => self.select_stack(value, inst),
            Opcode::Select if self.operand_type(value, 0) == Type::I1 => self.select_choice(value, inst),
            Opcode::LifetimeStart | Opcode::LifetimeEnd if self.options.optimize => {
                self.markers.push((self.block, value))
            }
            Opcode::LifetimeStart | Opcode::LifetimeEnd | Opcode::VaEnd => {}
            Opcode::Trap => self.bytes(&control::UD2),
            Opcode::DebugTrap => self.bytes(&control::INT3),
            Opcode::IsConstant => self.define_number(value, 0),
            Opcode::ObjectSize => self.define_number(value, if inst.imm == 0 { inst.ty.mask() } else { 0 }),
            _ if self.is_alias(value, inst) => self.define_copy(value, self.function.operand(value, 0)),
            _ => self.select_operation(value, inst),
        }
    }

    fn select_operation(&mut self, value: Value, inst: Inst) {
        let operand = self.function.operands(value).first().map_or(inst.ty, |&first| self.function.ty(first));
        let either = |test: fn(Type) -> bool| test(inst.ty) || test(operand);
        if either(Type::is_vector) || inst.opcode == Opcode::Reduce {
            self.select_vector(value, inst);
        } else if !either(Type::is_float) {
            self.select_integer(value, inst);
        } else if either(|ty| ty == Type::F80) {
            self.select_x87(value, inst);
        } else {
            self.select_float(value, inst);
        }
    }

    #[inline]
    fn operand_type(&self, value: Value, index: usize) -> Type {
        self.function.ty(self.function.operand(value, index))
    }

    /// Gives up on the function once the current instruction is done.
    #[cold]
    fn refuse(&mut self, what: impl std::fmt::Display) {
        self.refusal
            .get_or_insert_with(|| Error::at(self.root, format!("the x86-64 back end does not support {what}")));
    }

    #[cold]
    fn refuse_operation(&mut self, inst: Inst) {
        let operands = self.function.operands(self.root);
        let ty = operands.first().map_or(inst.ty, |&first| self.function.ty(first));
        self.refuse(format_args!("`{}` on `{ty}`", inst.opcode.name()));
    }

    #[inline]
    fn check(&mut self) -> Result {
        self.refusal.take().map_or(Ok(()), Err)
    }
}
