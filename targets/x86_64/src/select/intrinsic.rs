//! The intrinsics that reach the back end as calls, since the IR has no operation for them.

use heddle_machine::reg::{Class, RegSet};
use heddle_plugin::{Signature, Type, Value};

use super::Selector;
use super::build::{Virtual, size_of};
use crate::encode::{Alu, Cond, Op, Shift, Size, extension, op};
use crate::features::Feature;
use crate::isa::{Arg, Control, Step};
use crate::registers::{PRESERVED, RAX, RBP, RCX, RDI, RDX};

impl Selector<'_, '_> {
    /// `name` lacks its `llvm.`.
    pub(super) fn select_named_intrinsic(&mut self, call: Value, name: &str) {
        let (function, ty) = (self.function, self.function.ty(call));
        let is_sum = |left: Value, right: Value| {
            let sum = function.ty(left);
            matches!(sum, Type::I32 | Type::I64) && function.ty(right) == sum && ty.fields() == [Type::I8, sum]
        };
        match (name.trim_end_matches(|letter: char| letter.is_ascii_digit()), &function.operands(call)[1..]) {
            ("trap" | "debugtrap" | "ubsantrap", code) if ty.is_void() => self.trap(call, name, code.first().copied()),
            // Instructions and data are coherent.
            ("clear_cache", _) if ty.is_void() => {}
            ("x86.rdtsc" | "readcyclecounter", []) if ty == Type::I64 => self.read_in_halves(call, op!("rdtsc")),
            ("x86.rdtscp", []) if ty.is_aggregate() && ty.fields() == [Type::I64, Type::I32] => {
                let (counter, processor) = (self.member(call, 0), self.member(call, 1));
                self.write_at(processor, RCX);
                self.read_in_halves(counter, op!("rdtscp"));
            }
            ("x86.xgetbv", &[number]) if ty == Type::I64 && function.ty(number) == Type::I32 => {
                self.read_at(number, RCX);
                self.read_in_halves(call, op!("xgetbv"));
            }
            (stem @ ("x86.addcarry." | "x86.subborrow."), &[carry, left, right])
                if function.ty(carry) == Type::I8 && is_sum(left, right) =>
            {
                let alu = if stem == "x86.addcarry." { Alu::AddWithCarry } else { Alu::SubWithBorrow };
                self.carry_through(call, alu, carry, [left, right]);
            }
            ("get.rounding" | "flt.rounds", []) if ty == Type::I32 => self.read_rounding_mode(call),
            ("set.rounding", &[mode]) if ty.is_void() && function.ty(mode) == Type::I32 => self.set_rounding_mode(mode),
            ("thread.pointer" | "thread.pointer.p", []) if ty.is_ptr() => {
                let to = self.write(call);
                self.load_thread_pointer(to);
            }
            // Garbage collectors ask for this, to find on the stack what their callers hold in registers.
            ("eh.unwind.init", []) if ty.is_void() => {
                self.program.needs.frame_pointer = true;
                self.pending.clobbers |= PRESERVED - RegSet::single(RBP);
            }
            _ if self.select_extended_intrinsic(call, name) || self.select_system_intrinsic(call, name) => {}
            _ => self.refuse(format_args!("the intrinsic `llvm.{name}`")),
        }
    }

    fn trap(&mut self, call: Value, kind: &str, code: Option<Value>) {
        let (function, signature) = (self.function, self.function.inst(call).signature());
        self.program.needs.unique_calls |= self.program.call_options.get(function, signature).is_unique;
        if let Some(handler) = signature.attribute("trap-func-name") {
            return self.call_trap_handler(handler, code);
        }
        let code = code.and_then(|code| self.function.const_bits(code));
        self.step(match code {
            Some(code) => Step::FailCheck(code as u8),
            None => Step::plain(if kind == "debugtrap" { op!("int3") } else { op!("ud2") }),
        });
    }

    fn call_trap_handler(&mut self, name: &str, code: Option<Value>) {
        if let Some(code) = code {
            let code = self.extended(code, Size::Dword, false);
            self.read_at(code, RDI);
        }
        let callee = self.direct(self.function.declare(name, Signature::new(Type::VOID, &[])), false);
        self.mark_as_call();
        self.step(Control::Call { callee, unwind: None });
    }

    /// Runs an instruction that answers in `edx:eax`.
    fn read_in_halves(&mut self, result: impl Virtual, instruction: Op) {
        let (to, high) = (self.write_at(result, RAX), Arg::Reg(RDX));
        self.pending.clobbers.insert(RDX);
        self.encode(instruction, []);
        self.step(Step::Shift { shift: Shift::Left, size: Size::Qword, to: high, value: high, count: Some(32) });
        self.update(Alu::Or, Size::Qword, to, high);
    }

    /// C's `FLT_ROUNDS`, from bits 10 and 11 of the x87 control word.
    fn read_rounding_mode(&mut self, call: Value) {
        /// C's number for each of the processor's modes, from the right: to nearest, down, up and toward zero.
        const MODES: i32 = 0b00_10_11_01;
        let (control, count, to) = (self.scratch_memory(0), Arg::Reg(RCX), self.write_at(call, RAX));
        let (shift, size) = (Shift::Right, Size::Dword);
        self.pending.clobbers.insert(RCX);
        self.encode(op!("fnstcw m16"), [control]);
        self.encode(extension(Size::Word, size, false), [count, control]);
        self.step(Step::Shift { shift, size, to: count, value: count, count: Some(9) });
        self.update(Alu::And, size, count, Arg::Imm(0b110));
        self.copy(size, to, Arg::Imm(MODES));
        self.step(Step::Shift { shift, size, to, value: to, count: None });
        self.update(Alu::And, size, to, Arg::Imm(0b11));
    }

    /// In the x87 control word, and in bits 13 and 14 of MXCSR.
    fn set_rounding_mode(&mut self, mode: Value) {
        /// The processor's number for each of C's modes, from the right: toward zero, to nearest, up and down.
        const MODES: i32 = 0b01_10_00_11;
        let (mode, bits, control) = (self.read(mode), self.temporary(Class::Int), self.scratch_memory(0));
        let (count, size) = (Arg::Reg(RCX), Size::Dword);
        let mode = self.late(mode);
        self.pending.clobbers.insert(RCX);
        self.step(Step::Shift { shift: Shift::Left, size, to: count, value: mode, count: Some(1) });
        self.copy(size, bits, Arg::Imm(MODES));
        self.step(Step::Shift { shift: Shift::Right, size, to: bits, value: bits, count: None });
        self.update(Alu::And, size, bits, Arg::Imm(0b11));
        let units = [
            (Feature::X87, op!("fnstcw m16"), op!("fldcw m16"), 10),
            (Feature::Sse, op!("stmxcsr m32"), op!("ldmxcsr m32"), 13),
        ];
        for (feature, store, load, position) in units {
            if self.has(feature) {
                self.encode(store, [control]);
                self.step(Step::Shift { shift: Shift::Left, size, to: count, value: bits, count: Some(position) });
                self.update(Alu::And, size, control, Arg::Imm(!(0b11 << position)));
                self.update(Alu::Or, size, control, count);
                self.encode(load, [control]);
            }
        }
    }

    fn carry_through(&mut self, call: Value, alu: Alu, carry: Value, [left, right]: [Value; 2]) {
        let (size, sum) = (size_of(self.function.ty(left)), self.member(call, 1));
        let (carry, left, right) = (self.read(carry), self.read_tied(left), self.read_any(right));
        let (right, to, spare) = (self.late(right), self.write(sum), self.temporary(Class::Int));
        // Negation sets the carry flag for anything but zero.
        self.copy(Size::Dword, spare, carry);
        self.encode(op!("neg rV/mV", Size::Byte), [spare]);
        self.copy(size, to, left);
        self.update(alu, size, to, right);
        if let Some(carry) = self.demanded_member(call, 0) {
            let to = self.write(carry);
            self.set_if(Cond::BELOW, to);
        }
    }
}
