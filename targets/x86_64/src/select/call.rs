//! Calls, returns and the function's own arguments.

use heddle_machine::attributes::{STACK_ALIGN, declared_attributes};
use heddle_machine::code::VReg;
use heddle_machine::reg::{Reg, RegSet};
use heddle_machine::select::Passed;
use heddle_plugin::{Attributes, Convention, Inst, Opcode, Param, ParamFlags, Signature, Tail, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use super::vector::zmm;
use super::x87::{fld, fstp};
use crate::abi::{Arguments, INT_ARGUMENTS, Returned, also_clobbered, also_preserved, can_place, results};
use crate::encode::{Alu, Size, op};
use crate::features::Feature;
use crate::frame::SAVES_ALL;
use crate::isa::{Address, Arg, Base, Callee, Control, Library};
use crate::registers::{R11, RAX, VOLATILE, xmm};

/// Keeps every offset among the arguments within a displacement.
const MAX_STACK_ARGUMENT_BYTES: u64 = 1 << 28;

impl Selector<'_, '_> {
    pub(super) fn receive_arguments(&mut self) {
        let (function, signature) = (self.function, self.function.signature());
        self.check_argument_area(self.incoming);
        self.check_convention(signature);
        self.save_variadic_registers();
        self.part_zmm(self.incoming.in_zmm);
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
        let callee = self.library(library);
        self.mark_as_call();
        self.step(Control::Call { callee, unwind: None });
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
            let attributes = self.check_callee(call, inst);
            let is_tail_call = self.cfg.tail_call(source) == Some(call);
            // An exception leaves the frame too, and the unwinder trusts what it finds there.
            let throws = attributes.contains(Attributes::NO_RETURN) && !attributes.contains(Attributes::NO_UNWIND);
            if is_tail_call || throws {
                self.check_canary();
            }
            let arguments = self.pass_arguments(call, inst);
            if is_tail_call {
                return self.leave_by_call(call, arguments);
            }
            let callee = self.callee(call, Self::source);
            let unwind = (inst.opcode == Opcode::Invoke).then(|| self.edge_to(function.successors(source)[1]));
            self.mark_as_call();
            self.pending.clobbers |= also_clobbered(signature.convention());
            self.step(Control::Call { callee, unwind });
            if self.options.tracks_branches && attributes.contains(Attributes::RETURNS_TWICE) {
                self.encode(op!("endbr64"), []);
            }
            self.receive_results(call, signature.result());
        }
        if inst.opcode != Opcode::Call {
            self.jump_to(function.successors(source)[0]);
        }
    }

    #[inline]
    fn check_convention(&mut self, signature: Signature) {
        match signature.convention() {
            Convention::C | Convention::Fast => {}
            convention if also_preserved(convention).is_none() => {
                self.refuse(format_args!("the calling convention `{convention}`"));
            }
            convention if !can_place(signature) => {
                self.refuse(format_args!("the calling convention `{convention}` with these arguments"));
            }
            _ => {}
        }
    }

    fn check_callee(&mut self, call: Value, inst: Inst) -> Attributes {
        let attributes = declared_attributes(self.function, call);
        self.check_convention(inst.signature());
        self.program.needs.returns_twice |= attributes.contains(Attributes::RETURNS_TWICE);
        attributes
    }

    /// `place` makes an operand of a pointer to the callee.
    fn callee(&mut self, call: Value, place: impl FnOnce(&mut Self, Value) -> Arg) -> Callee {
        self.named_callee(call).unwrap_or_else(|| {
            let pointer = place(self, self.function.operand(call, 0));
            self.indirect_callee(call, pointer)
        })
    }

    /// Stores the arguments that go on the stack, and starts an instruction that reads the others.
    fn pass_arguments(&mut self, call: Value, inst: Inst) -> Arguments {
        let (signature, mut arguments) = (inst.signature(), Arguments::new(inst.signature()));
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
        self.join_zmm(arguments.in_zmm);
        let (frame, needs) = (&mut self.selection.program.frame, &mut self.selection.program.needs);
        frame.outgoing = frame.outgoing.max(arguments.stack_bytes.next_multiple_of(STACK_ALIGN.into()));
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
        if function.inst(call).tail() == Tail::Must {
            let own = function.signature();
            if own.variadic_after().is_some() {
                self.refuse("`musttail` in a variadic function");
            } else if also_preserved(own.convention()) != Some(RegSet::EMPTY) {
                self.refuse(format_args!("`musttail` with the calling convention `{}`", own.convention().name()));
            } else if own.attribute(SAVES_ALL).is_some() {
                self.refuse(format_args!("`musttail` in a function with `{SAVES_ALL}`"));
            }
        }
        if arguments.stack_bytes > self.incoming.stack_bytes {
            return self.refuse("a `musttail` call with more arguments on the stack than its caller");
        }
        if arguments.stack_bytes != 0 && !self.has(Feature::Sse2) {
            return self.refuse("a `musttail` call with arguments on the stack in a function without SSE2");
        }
        // Only now, when nothing more is read from there, may the arguments take the place of our own.
        for offset in (0..arguments.stack_bytes as i32).step_by(8) {
            let [from, to] = [Base::Outgoing, Base::Incoming].map(|base| self.memory_from(Address::new(base, offset)));
            self.pending.clobbers.insert(xmm(15));
            self.copy(Size::Qword, Arg::Reg(xmm(15)), from);
            self.copy(Size::Qword, to, Arg::Reg(xmm(15)));
        }
        // The epilogue restores the preserved registers, so the address cannot be in one.
        let callee = self.callee(call, |this, pointer| this.read_at(pointer, R11));
        self.step(Control::TailCall(callee));
    }

    fn receive_results(&mut self, call: Value, result: Param) {
        let mut spare = (8..).map(xmm);
        self.part_zmm(zmm::result_set(result));
        for (index, (ty, place)) in results(result.ty).enumerate() {
            match (self.demanded_member(call, index), place) {
                (Some(vreg), Returned::Reg(reg)) => {
                    self.receive(vreg, zmm::result_register(result, reg), Param { ty, ..result })
                }
                (None, Returned::Reg(_)) => {}
                (vreg, Returned::X87) => {
                    let memory = self.scratch_memory(0);
                    self.encode(fstp(size_of(ty)), [memory]);
                    if let Some((vreg, reg)) = vreg.zip(spare.next()) {
                        let to = self.write_at(vreg, reg);
                        self.copy(size_of(ty), to, memory);
                    }
                }
            }
        }
    }

    pub(super) fn select_return(&mut self, ret: Value) {
        let (function, signature) = (self.function, self.function.signature());
        self.check_canary();
        if let Some(&result) = function.operands(ret).first() {
            let mut on_x87 = SmallVec::<[(Option<Value>, Size); 2]>::new();
            for (index, (ty, place)) in results(function.ty(result)).enumerate() {
                match (self.returned_member(result, index), place) {
                    (None, Returned::Reg(_)) => {}
                    (Some(member), Returned::Reg(reg)) => {
                        let member = self.as_passed(member, Param { ty, ..signature.result() });
                        self.read_at(member, zmm::result_register(signature.result(), reg));
                    }
                    (member, Returned::X87) => on_x87.push((member, size_of(ty))),
                }
            }
            self.join_zmm(zmm::result_set(signature.result()));
            for (member, size) in on_x87.into_iter().rev() {
                let memory = self.scratch_memory(0);
                if let Some(member) = member {
                    let member = self.read(member);
                    self.copy(size, memory, member);
                }
                self.encode(fld(size), [memory]);
            }
        } else if let Some(index) = signature.params().position(|param| param.flags.contains(ParamFlags::STRUCT_RETURN))
        {
            self.read_at(function.arguments()[index], RAX);
        }
        self.step(Control::Return);
    }
}

fn is_extended(param: Param) -> bool {
    param.flags.intersects(ParamFlags::ZERO_EXTEND | ParamFlags::SIGN_EXTEND) && param.ty.bits() < 32
}
