//! Calls, returns and the function's own arguments.

use heddle_aarch64_isa::op;
use heddle_machine::attributes::{STACK_ALIGN, declared_attributes};
use heddle_machine::code::VReg;
use heddle_machine::reg::{Reg, RegSet, bytes_of};
use heddle_machine::select::Passed;
use heddle_plugin::{Attributes, Inst, Opcode, Param, ParamFlags, Signature, Tail, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::abi::{Arguments, also_preserved, results};
use crate::isa::{Address, Arg, Base, Callee, Control};
use crate::registers::VOLATILE;

/// Keeps every offset among the arguments within a displacement.
const MAX_STACK_ARGUMENT_BYTES: u64 = 1 << 28;
/// A jump through this register may land where a call may, and the epilogue leaves it alone.
const TAIL_CALLEE: Reg = Reg(17);
/// No argument is in this one.
const TRANSIT: Reg = Reg(14);

impl Selector<'_, '_> {
    pub(super) fn receive_arguments(&mut self) {
        let (function, signature) = (self.function, self.function.signature());
        self.check_signature(signature, self.incoming);
        self.save_variadic_registers();
        let mut truths_on_stack = SmallVec::<[_; 2]>::new();
        for ((&argument, &passed), param) in function.arguments().iter().zip(self.passed).zip(signature.params()) {
            match passed {
                _ if !self.is_demanded(argument) => {}
                Passed::Reg(reg) => {
                    let vreg = self.vreg(argument);
                    self.receive(vreg, reg, param.ty);
                }
                Passed::Stack(offset) if param.ty == Type::I1 => truths_on_stack.push((argument, offset)),
                Passed::Stack(_) => {}
            }
        }
        for (argument, offset) in truths_on_stack {
            self.finish();
            let to = self.write(argument);
            self.access(op::LDRB, to, Address::new(Base::Incoming, offset as i32));
            self.keep_lowest_bit(to);
        }
    }

    pub(super) fn keep_lowest_bit(&mut self, register: Arg) {
        self.op(op::UBFM.extracting(false, 0, 1), [register, register]);
    }

    /// Defines a value that other code has left in a register. That code need not have cleared its upper bits.
    fn receive(&mut self, vreg: VReg, reg: Reg, ty: Type) {
        let to = self.write_at(vreg, reg);
        if ty == Type::I1 {
            self.keep_lowest_bit(to);
        }
    }

    /// A value extended as its parameter asks.
    fn as_passed(&mut self, value: Value, param: Param) -> VReg {
        if is_extended(param) {
            self.extended(value, false, param.flags.contains(ParamFlags::SIGN_EXTEND))
        } else {
            self.find_vreg(value, false)
        }
    }

    fn check_signature(&mut self, signature: Signature, arguments: Arguments) {
        if also_preserved(signature.convention()).is_none() {
            self.refuse(format_args!("the calling convention `{}`", signature.convention()));
        } else if arguments.stack_bytes > MAX_STACK_ARGUMENT_BYTES {
            self.refuse(format_args!("{} bytes of arguments", arguments.stack_bytes));
        }
    }

    pub(super) fn mark_as_call(&mut self) {
        (self.pending.clobbers, self.pending.is_call, self.program.needs.calls) = (VOLATILE, true, true);
    }

    /// Calls a function of integers and pointers, whose result is not wanted.
    pub(super) fn call_plainly(&mut self, callee: Callee, arguments: &[Value]) {
        for (&argument, reg) in arguments.iter().zip(0..) {
            let argument = self.find_vreg(argument, false);
            self.read_at(argument, Reg(reg));
        }
        self.mark_as_call();
        self.step(Control::Call { callee, unwind: None });
    }

    pub(super) fn select_call(&mut self, call: Value, inst: Inst) {
        let (function, source) = (self.function, self.source_block());
        let pointer = function.operand(call, 0);
        if function.opcode(pointer) == Opcode::InlineAsm {
            self.select_assembly(call, inst);
        } else if let Some(callee) = function.direct_callee(call)
            && let Some(name) = function.symbol_name(callee).strip_prefix("llvm.")
        {
            self.select_named_intrinsic(call, name);
        } else {
            let (attributes, is_tail_call) =
                (declared_attributes(function, call), self.cfg.tail_call(source) == Some(call));
            self.program.needs.returns_twice |= attributes.contains(Attributes::RETURNS_TWICE);
            // An exception leaves the frame too, and the unwinder trusts what it finds there.
            if is_tail_call || attributes.contains(Attributes::NO_RETURN) && !attributes.contains(Attributes::NO_UNWIND)
            {
                self.check_canary();
            }
            let arguments = self.pass_arguments(call, inst.signature());
            if is_tail_call {
                return self.leave_by_call(call, arguments);
            }
            let callee = self.named_callee(call).unwrap_or_else(|| Callee::Indirect(self.read(pointer)));
            let unwind = (inst.opcode == Opcode::Invoke).then(|| self.edge_to(function.successors(source)[1]));
            self.mark_as_call();
            self.step(Control::Call { callee, unwind });
            if self.options.tracks_branches && attributes.contains(Attributes::RETURNS_TWICE) {
                self.act(op::BTI_J, []);
            }
            for (index, (ty, reg)) in results(inst.ty).enumerate() {
                if let Some(member) = self.demanded_member(call, index) {
                    self.receive(member, reg, ty);
                }
            }
        }
        if inst.opcode != Opcode::Call {
            self.jump_to(function.successors(source)[0]);
        }
    }

    /// Stores the arguments that go on the stack, and starts an instruction that reads the others.
    fn pass_arguments(&mut self, call: Value, signature: Signature) -> Arguments {
        let (mut arguments, mut in_registers) = (Arguments::new(signature), SmallVec::<[(VReg, Reg); 16]>::new());
        for (&value, param) in self.function.operands(call)[1..].iter().zip(signature.params()) {
            match arguments.place(param) {
                _ if matches!(self.function.opcode(value), Opcode::Undef | Opcode::Poison) => {}
                Passed::Reg(reg) => in_registers.push((self.as_passed(value, param), reg)),
                Passed::Stack(_) if arguments.stack_bytes > MAX_STACK_ARGUMENT_BYTES => {}
                Passed::Stack(offset) => self.pass_on_stack(value, param, Address::new(Base::Outgoing, offset as i32)),
            }
        }
        self.check_signature(signature, arguments);
        for (vreg, reg) in in_registers {
            self.read_at(vreg, reg);
        }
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
            let from = self.read(value);
            self.access(op::STR_W, from, place);
        } else {
            let is_element = param.flags.contains(ParamFlags::CONSECUTIVE);
            self.store_bytes(place, value, if is_element { param.size as u8 } else { bytes_of(param.ty).max(8) });
        }
        self.finish();
    }

    fn leave_by_call(&mut self, call: Value, arguments: Arguments) {
        let own = self.function.signature();
        if self.function.inst(call).tail() == Tail::Must {
            if own.variadic_after().is_some() {
                self.refuse("`musttail` in a variadic function");
            } else if also_preserved(own.convention()) != Some(RegSet::EMPTY) {
                self.refuse(format_args!("`musttail` with the calling convention `{}`", own.convention()));
            }
        }
        if arguments.stack_bytes > self.incoming.stack_bytes {
            return self.refuse("a `musttail` call with more arguments on the stack than its caller");
        }
        // Only now, when nothing more is read from there, may the arguments take the place of our own.
        for offset in (0..arguments.stack_bytes as i32).step_by(8) {
            self.pending.clobbers.insert(TRANSIT);
            self.access(op::LDR_X, Arg::Reg(TRANSIT), Address::new(Base::Outgoing, offset));
            self.access(op::STR_X, Arg::Reg(TRANSIT), Address::new(Base::Incoming, offset));
        }
        let pointer = self.function.operand(call, 0);
        let callee = self.named_callee(call).unwrap_or_else(|| Callee::Indirect(self.read_at(pointer, TAIL_CALLEE)));
        self.step(Control::TailCall(callee));
    }

    pub(super) fn select_return(&mut self, ret: Value) {
        let function = self.function;
        self.check_canary();
        for &result in function.operands(ret) {
            for (index, (ty, reg)) in results(function.ty(result)).enumerate() {
                if let Some(member) = self.returned_member(result, index) {
                    let member = self.as_passed(member, Param { ty, ..function.signature().result() });
                    self.read_at(member, reg);
                }
            }
        }
        self.step(Control::Return);
    }
}

fn is_extended(param: Param) -> bool {
    param.flags.intersects(ParamFlags::ZERO_EXTEND | ParamFlags::SIGN_EXTEND) && param.ty.bits() < 32
}
