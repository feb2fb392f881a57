//! Calls, returns and the function's own arguments.

use heddle_machine::code::VReg;
use heddle_machine::reg::Reg;
use heddle_plugin::{Attributes, Block, Convention, Inst, Opcode, Param, ParamFlags, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use super::constants::STACK_ALIGN;
use crate::abi::{Arguments, INT_ARGUMENTS, Passed, results};
use crate::encode::{Alu, Op, Size};
use crate::registers::{R11, RAX, VOLATILE, xmm};
use crate::steps::{Address, Arg, Base, Callee, Goal, Library, Step};
use crate::survey::declared_attributes;

const LOAD_EXTENDED: Op = Op::plain(0xdb).digit(5);
const POP_EXTENDED: Op = Op::plain(0xdb).digit(7);
/// Keeps every offset among the arguments within a displacement.
const MAX_STACK_ARGUMENT_BYTES: u64 = 1 << 28;

/// Whether a function of this convention is called, and may be compiled, as a C function.
fn is_like_c(convention: Convention) -> bool {
    matches!(convention, Convention::C | Convention::Fast | Convention::Cold | Convention::SystemV | Convention::Tail)
}

/// Whether it is like C, except that it saves more registers than its caller here counts on.
fn preserves_more(convention: Convention) -> bool {
    matches!(convention, Convention::PreserveMost | Convention::PreserveAll)
}

impl Selector<'_, '_> {
    pub(super) fn receive_arguments(&mut self) {
        let (function, signature) = (self.function, self.function.signature());
        let (convention, is_local) =
            (signature.convention(), function.symbol_info(function.symbol()).linkage.is_local());
        if !(is_like_c(convention) || is_local && preserves_more(convention)) {
            self.refuse(format_args!("the calling convention `{}`", convention.name()));
        }
        if signature.attributes().contains(Attributes::NAKED) {
            self.refuse("`naked` functions");
        }
        self.check_argument_area(self.incoming);
        self.save_variadic_registers();
        let arguments = || function.arguments().iter().zip(self.passed).zip(signature.params());
        let mut truths_on_stack = SmallVec::<[_; 2]>::new();
        for ((&argument, &passed), param) in arguments() {
            match passed {
                _ if !self.is_demanded(argument) => {}
                Passed::Reg(reg) => {
                    let vreg = self.vreg(argument);
                    self.receive(vreg, reg, param);
                }
                Passed::Stack(offset) if param.ty == Type::I1 => truths_on_stack.push((argument, offset)),
                Passed::Stack(_) => {}
            }
        }
        for (argument, offset) in truths_on_stack {
            self.finish();
            let (from, to) = (self.memory_from(Address::new(Base::Incoming, offset as i32)), self.write(argument));
            self.copy(Size::Byte, to, from);
            self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
        }
    }

    /// Defines a value that other code has left in a register.
    fn receive(&mut self, vreg: VReg, reg: Reg, param: Param) {
        let to = self.write_at(vreg, reg);
        if param.ty == Type::I1 && !param.flags.contains(ParamFlags::ZERO_EXTEND) {
            self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
        }
    }

    /// A value extended as its parameter asks.
    fn as_passed(&mut self, value: Value, param: Param) -> VReg {
        if is_extended(param) {
            self.extended(value, Size::Dword, param.flags.contains(ParamFlags::SIGN_EXTEND))
        } else {
            self.find_vreg(value, false)
        }
    }

    fn check_argument_area(&mut self, arguments: Arguments) {
        if arguments.stack_bytes > MAX_STACK_ARGUMENT_BYTES {
            self.refuse(format_args!("{} bytes of arguments", arguments.stack_bytes));
        }
    }

    pub(super) fn mark_as_call(&mut self) {
        (self.pending.clobbers, self.pending.is_call, self.program.needs.calls) = (VOLATILE, true, true);
    }

    pub(super) fn call_library(&mut self, library: Library, arguments: [Value; 3]) {
        for (argument, reg) in arguments.into_iter().zip(INT_ARGUMENTS) {
            let argument = self.find_vreg(argument, false);
            self.read_at(argument, reg);
        }
        self.program.needs.libraries[library as usize] = true;
        self.mark_as_call();
        self.step(Step::Call { callee: Callee::Library(library), unwind: None });
    }

    pub(super) fn select_call(&mut self, call: Value, inst: Inst) {
        let (function, signature) = (self.function, inst.signature());
        let (source, pointer) = (self.source_block(), function.operand(call, 0));
        if function.opcode(pointer) == Opcode::InlineAsm {
            self.select_assembly(call, inst);
        } else if let Some(callee) = function.direct_callee(call)
            && let Some(name) = function.symbol_name(callee).strip_prefix("llvm.")
        {
            self.select_named_intrinsic(call, name);
        } else {
            self.check_callee(call, inst);
            let arguments = self.pass_arguments(call, inst);
            if self.survey.tail_call(source) == Some(call) {
                return self.leave_by_call(call, arguments);
            }
            let callee =
                function.direct_callee(call).map_or_else(|| Callee::Indirect(self.source(pointer)), Callee::Symbol);
            let unwind = (inst.opcode == Opcode::Invoke).then(|| self.edge_to(function.successors(source)[1]));
            self.mark_as_call();
            self.step(Step::Call { callee, unwind });
            self.receive_results(call, signature.result());
        }
        if inst.opcode != Opcode::Call {
            self.step(Step::Jump(Goal::Edge(self.edge_to(function.successors(source)[0]))));
        }
    }

    fn check_callee(&mut self, call: Value, inst: Inst) {
        let (function, convention) = (self.function, inst.signature().convention());
        if !is_like_c(convention) && !preserves_more(convention) {
            self.refuse(format_args!("the calling convention `{}`", convention.name()));
        }
        self.program.needs.returns_twice |= declared_attributes(function, call).contains(Attributes::RETURNS_TWICE);
    }

    /// Stores the arguments that go on the stack, and starts an instruction that reads the others.
    fn pass_arguments(&mut self, call: Value, inst: Inst) -> Arguments {
        let (signature, mut arguments) = (inst.signature(), Arguments::default());
        let mut in_registers = SmallVec::<[(VReg, Reg); 16]>::new();
        for (&value, param) in self.function.operands(call)[1..].iter().zip(signature.params()) {
            match arguments.place(param) {
                Passed::Reg(_)
                    if matches!(self.function.opcode(value), Opcode::Undef | Opcode::Poison)
                        && param.ty != Type::I1 => {}
                Passed::Reg(reg) => in_registers.push((self.as_passed(value, param), reg)),
                Passed::Stack(_) if arguments.stack_bytes > MAX_STACK_ARGUMENT_BYTES => {}
                Passed::Stack(offset) => self.pass_on_stack(value, param, Address::new(Base::Outgoing, offset as i32)),
            }
        }
        self.check_argument_area(arguments);
        if signature.variadic_after().is_some() {
            in_registers.push((self.number(arguments.floats.into()), RAX));
        }
        for (vreg, reg) in in_registers {
            self.read_at(vreg, reg);
        }
        let (frame, needs) = (&mut self.program.frame, &mut self.program.needs);
        frame.outgoing = frame.outgoing.max(arguments.stack_bytes.next_multiple_of(STACK_ALIGN));
        needs.outgoing_align = needs.outgoing_align.max(arguments.stack_align);
        arguments
    }

    fn pass_on_stack(&mut self, value: Value, param: Param, place: Address<VReg>) {
        if param.flags.contains(ParamFlags::BY_VALUE) {
            let from = self.address_of(value);
            self.copy_bytes(place, from, param.size.into());
        } else if is_extended(param) {
            let value = self.as_passed(value, param);
            let (from, to) = (self.read(value), self.memory(place));
            self.copy(Size::Dword, to, from);
        } else {
            self.store(place, value);
        }
        self.finish();
    }

    fn leave_by_call(&mut self, call: Value, arguments: Arguments) {
        let function = self.function;
        if function.inst(call).tail() == heddle_plugin::Tail::Must && function.signature().variadic_after().is_some() {
            self.refuse("`musttail` in a variadic function");
        }
        if arguments.stack_bytes > self.incoming.stack_bytes {
            return self.refuse("a `musttail` call with more arguments on the stack than its caller");
        }
        // Only now, when nothing more is read from there, may the arguments take the place of our own.
        for offset in (0..arguments.stack_bytes as i32).step_by(8) {
            let [from, to] = [Base::Outgoing, Base::Incoming].map(|base| self.memory_from(Address::new(base, offset)));
            self.copy(Size::Qword, Arg::Reg(xmm(15)), from);
            self.copy(Size::Qword, to, Arg::Reg(xmm(15)));
        }
        // The epilogue restores the preserved registers, so the address cannot be in one.
        let indirect = |this: &mut Self| Callee::Indirect(this.read_at(function.operand(call, 0), R11));
        let callee = function.direct_callee(call).map_or_else(|| indirect(self), Callee::Symbol);
        self.step(Step::TailCall(callee));
    }

    fn receive_results(&mut self, call: Value, result: Param) {
        let mut spare = (8..).map(xmm);
        for (index, (ty, reg)) in results(result.ty).enumerate() {
            match (self.demanded_member(call, index), reg) {
                (Some(vreg), Some(reg)) => self.receive(vreg, reg, Param { ty, ..result }),
                (None, Some(_)) => {}
                (vreg, None) => {
                    let memory = self.scratch_memory(0);
                    self.encode(POP_EXTENDED, Arg::NONE, memory);
                    if let Some((vreg, reg)) = vreg.zip(spare.next()) {
                        let to = self.write_at(vreg, reg);
                        self.copy(Size::Xmm, to, memory);
                    }
                }
            }
        }
    }

    pub(super) fn select_return(&mut self, ret: Value) {
        let (function, signature) = (self.function, self.function.signature());
        if let Some(&result) = function.operands(ret).first() {
            let mut on_x87 = SmallVec::<[Value; 2]>::new();
            for (index, (ty, reg)) in results(function.ty(result)).enumerate() {
                match (self.returned_member(result, index), reg) {
                    (None, Some(_)) => {}
                    (Some(member), Some(reg)) => {
                        let member = self.as_passed(member, Param { ty, ..signature.result() });
                        self.read_at(member, reg);
                    }
                    (member, None) => on_x87.push(member.unwrap_or(Value::NONE)),
                }
            }
            for member in on_x87.into_iter().rev() {
                let memory = self.scratch_memory(0);
                if let Some(member) = member.some() {
                    let member = self.read(member);
                    self.copy(size_of(Type::F80), memory, member);
                }
                self.encode(LOAD_EXTENDED, Arg::NONE, memory);
            }
        } else if let Some(index) = signature.params().position(|param| param.flags.contains(ParamFlags::STRUCT_RETURN))
        {
            self.read_at(function.arguments()[index], RAX);
        }
        self.step(Step::Return);
    }

    /// One member of what is returned, unless it is undefined.
    fn returned_member(&mut self, mut result: Value, index: usize) -> Option<Value> {
        let function = self.function;
        loop {
            let inst = function.inst(result);
            match inst.opcode {
                Opcode::Undef | Opcode::Poison => return None,
                _ if !inst.ty.is_aggregate() => return Some(result),
                Opcode::InsertValue if inst.imm == index as u64 => return Some(function.operand(result, 1)),
                Opcode::InsertValue => result = function.operand(result, 0),
                _ => {
                    self.refuse(format_args!("returning a whole `{}`", inst.ty));
                    return None;
                }
            }
        }
    }

    #[inline]
    pub(super) fn source_block(&self) -> Block {
        Block::from_raw(self.flow.blocks[self.block as usize].source)
    }
}

fn is_extended(param: Param) -> bool {
    param.flags.intersects(ParamFlags::ZERO_EXTEND | ParamFlags::SIGN_EXTEND) && param.ty.bits() < 32
}
